// Works the review pages by keyboard. Their form goes through the outbox, so a ruling outlives a server
// that is down and a closed tab. The server draws every state.

import { digitOf, isCommand, isComposing, isField } from "./input.js";
import { inTime, leftOver, outbox, RETRY_MS, save } from "./outbox.js";

const byId = (id) => document.getElementById(id);
const pressed = []; // keys of the controls that were used during a save; they follow it in order
// While a form is being saved: the page to show afterwards, and the reason that was sent.
let busy = leftOver.length && byId("review") ? { then: "show" } : null;

const control = (key) => document.querySelector(`[data-key="${CSS.escape(key)}"]`);

// A change of ruling need not wait, since the outbox keeps the order.
const mustWait = (element) => busy && (element?.name !== "value" || pressed.length || busy.then !== "show");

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
  if (key !== "n" && mustWait(element)) pressed.push(key);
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
  if (mustWait(button)) return pressed.push(button.dataset.key);
  const { pathname, search } = new URL(button.getAttribute("formaction") ?? form.getAttribute("action"), location);
  busy = { then: button.name === "then" ? button.value : "show", reason: byId("reason")?.value };
  byId("status").textContent = form.dataset.saving;
  const fields = String(new URLSearchParams(new FormData(form, button)));
  const about = document.querySelector("h1").textContent;
  save({ action: pathname.split("/").pop(), query: search.slice(1), form: fields, about }, form.dataset.changes);
});

outbox.addEventListener("state", ({ detail: { state } }) => {
  if (!busy || state === "saving") return;
  if (state === "saved") return showNext(busy);
  const { signedOut, unreachable } = byId("review").dataset;
  const textContent = state === "signed-out" ? signedOut : unreachable;
  Object.assign(byId("failure"), { textContent, hidden: state === "refused" });
  byId("status").textContent = "";
  pressed.length = 0;
  if (state === "refused") busy = null; // the outbox says why, and what was typed stays
});

async function showNext(saved) {
  const response = await fetch(byId("review").dataset[saved.then], { signal: inTime() }).catch(() => null);
  const html = await response?.text().catch(() => null);
  if (busy !== saved) return; // a newer ruling is on its way
  if (!html) return setTimeout(() => showNext(saved), RETRY_MS);
  busy = null;
  const page = new DOMParser().parseFromString(html, "text/html");
  if (page.getElementById("review")?.dataset.show !== byId("review").dataset.show) {
    pressed.length = 0; // they were meant for this item
    return leave(response.url, page);
  }
  redraw(page, saved.reason ?? byId("reason")?.value);
  while (pressed.length && !busy) use(control(pressed.shift()));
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
  if (reason && reason.value !== (busy?.reason ?? reason.defaultValue)) event.preventDefault();
});
