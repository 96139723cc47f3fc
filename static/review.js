// Works the review pages by keyboard, and sends their form without leaving the page, so that a ruling
// which fails to save can say so and try again. The server draws every state.

import { digitOf, isCommand, isComposing, isField } from "./input.js";
import { failure, inTime, RETRY_MS } from "./outbox.js";

const byId = (id) => document.getElementById(id);
const pressed = []; // keys of the controls that were used during a save; they follow it in order
let busy = false;
let retry = null;
let unsaved = null; // the button whose request the server has yet to take

const control = (key) => document.querySelector(`[data-key="${CSS.escape(key)}"]`);

function use(element) {
  if (element?.matches("textarea")) {
    element.focus();
    element.setSelectionRange(element.value.length, element.value.length);
  } else element?.click();
}

document.addEventListener("keydown", (event) => {
  if (isComposing(event) || event.altKey) return;
  const key = digitOf(event) ?? event.key.toLowerCase();
  const { target } = event;
  if (isCommand(event)) {
    if (key !== "enter") return;
  } else if (key === "enter") {
    const ownMeaning = target.matches("textarea, a, button, summary") || (target.form && target.form.id !== "review");
    if (ownMeaning) return;
  } else if (isField(target)) {
    if (key !== "escape") return;
    target.blur();
  }
  const element = control(key);
  if (!element && !busy) return;
  if (element) event.preventDefault();
  if (event.repeat) return;
  if (busy && key !== "n") pressed.push(key);
  else use(element);
});

document.addEventListener("click", ({ target }) => {
  const { fills } = target.dataset;
  if (fills) byId(fills).value = target.value;
});

document.addEventListener("input", ({ target }) => {
  if (target.id === "reason") showReasonUnsaved();
});

function showReasonUnsaved() {
  const button = control("escape");
  if (button) button.hidden = false;
  if (!busy) byId("status").textContent = "";
}

document.addEventListener("submit", (event) => {
  const { target: form, submitter: button } = event;
  if (form.id !== "review") return;
  event.preventDefault();
  // Only another ruling may take the place of something that is not saved yet.
  const waits = busy || (unsaved && unsaved !== button && button.name !== "value");
  if (waits) pressed.push(button.dataset.key);
  if (!busy) send(form, waits ? unsaved : button);
});

async function send(form, button) {
  clearTimeout(retry);
  busy = true;
  unsaved = button;
  byId("status").textContent = form.dataset.saving;
  const reason = byId("reason")?.value;
  const { response, page } = await post(form, button);
  busy = false;
  if (!response?.redirected) return fail(form, button, response, page);
  unsaved = null;
  if (response.url !== location.href || !page.getElementById("review")) {
    pressed.length = 0; // they were meant for this item
    return leave(response.url, page);
  }
  redraw(page, reason);
  while (pressed.length && !busy) use(control(pressed.shift()));
}

async function post(form, button) {
  try {
    const response = await fetch(button.getAttribute("formaction") ?? form.action, {
      method: "POST",
      body: new URLSearchParams(new FormData(form, button)),
      signal: inTime(),
    });
    return { response, page: new DOMParser().parseFromString(await response.text(), "text/html") };
  } catch {
    return {};
  }
}

function fail(form, button, response, page) {
  const status = response?.status;
  const { refused, signedOut, unreachable } = form.dataset;
  const cause = page?.querySelector("main [role=alert]")?.textContent;
  let message = failure(response) === "signed-out" ? signedOut : unreachable;
  if (cause && (status === 422 || status === 503)) message = `${refused} ${cause}`;
  Object.assign(byId("failure"), { textContent: message, hidden: false });
  byId("status").textContent = "";
  // Of the keys that waited, only a change of mind still makes sense.
  const changed = pressed.splice(0).map(control).findLast((element) => element?.name === "value");
  unsaved = status === 422 ? null : (changed ?? button);
  if (unsaved) retry = setTimeout(() => send(form, unsaved), RETRY_MS);
}

// The same item in its new state. What was typed during the save stays.
function redraw(page, sentReason) {
  const before = byId("reason");
  const typing = before && document.activeElement === before;
  const scrolled = scrollY;
  byId("main").replaceWith(page.getElementById("main"));
  const after = byId("reason");
  if (before && after && before.value !== sentReason) {
    after.value = before.value;
    showReasonUnsaved();
  }
  if (typing && after) use(after);
  scrollTo(0, scrolled);
  byId("cause")?.scrollIntoView({ block: "nearest" });
}

function leave(address, page) {
  const reason = byId("reason");
  if (reason) reason.defaultValue = reason.value;
  if (!page.querySelector("script[src$='/review.js']")) return location.assign(address);
  history.pushState(null, "", address);
  document.title = page.title;
  byId("main").replaceWith(page.getElementById("main"));
  byId("language").replaceWith(page.getElementById("language"));
  document.querySelector("[autofocus], h1[tabindex]")?.focus();
  scrollTo(0, 0);
}

addEventListener("popstate", () => location.reload());
addEventListener("beforeunload", (event) => {
  const reason = byId("reason");
  if (unsaved || (reason && reason.value !== reason.defaultValue)) event.preventDefault();
});
