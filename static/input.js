// What a key press or a click means, alike on every page.

const CONTROL = "button, a[href], summary, label, [type=checkbox], [type=submit]";
const DOUBLE_TAP_MS = 350;
const FINGER_PX = 24;
const RESEND_MS = 3000; // a form that starts a download stays on screen, and may be sent again later

// 229 is an input method at work: its Enter confirms a word, and its digits choose one.
export const isComposing = (event) => event.isComposing || event.keyCode === 229;

// The top row goes by position, since some keyboards need Shift for its digits.
// The number pad goes by what it types, since without NumLock its keys are arrows.
export const digitOf = ({ code, key }) => (/^Digit([1-9])$/.exec(code) ?? /^([1-9])$/.exec(key))?.[1];

export const isCommand = (event) => event.ctrlKey || event.metaKey;

export const isField = (element) => element.matches("textarea, select, input:not([type=checkbox])");

// A double click acts once. The first click may scroll the page or bring another, so the second is
// dropped wherever it lands. On plain text it still selects a word.
let controlClick = null;

function isSecondClick({ detail, target, timeStamp, x, y }) {
  if (detail > 1) return controlClick || target.closest(CONTROL);
  // Safari does not count taps.
  const soon = detail === 1 && controlClick && timeStamp - controlClick.timeStamp < DOUBLE_TAP_MS;
  return soon && matchMedia("(pointer: coarse)").matches && Math.hypot(x - controlClick.x, y - controlClick.y) < FINGER_PX;
}

function dropSecondClick(event) {
  // A label passes its click on to its field, which is no second click.
  if (event.detail < 2 && event.target === controlClick?.target.closest("label")?.control) return;
  if (isSecondClick(event)) {
    event.preventDefault();
    event.stopImmediatePropagation();
  } else if (event.type === "click" && event.detail) {
    controlClick = event.target.closest(CONTROL) ? event : null;
  }
}
addEventListener("mousedown", dropSecondClick, true);
addEventListener("click", dropSecondClick, true);

// Nor is a form sent twice, by a slower click or by Enter, while its reply is on the way.
let lastSent = null;

addEventListener("submit", (event) => {
  const { target: form, submitter, timeStamp } = event;
  if (event.defaultPrevented || form.getAttribute("method") !== "post") return;
  const fields = String(new URLSearchParams(new FormData(form, submitter)));
  const same = lastSent?.form === form && lastSent.submitter === submitter && lastSent.fields === fields;
  if (same && timeStamp - lastSent.timeStamp < RESEND_MS) event.preventDefault();
  else lastSent = { form, submitter, fields, timeStamp };
});

// A menu closes on a click elsewhere.
addEventListener("click", ({ target }) => {
  for (const menu of document.querySelectorAll(".menu[open]")) menu.open = menu.contains(target);
});
