// Every change waits in the browser's storage until the server has it, and goes out in order.
// It therefore outlives a reload, a closed tab, a lapsed sign-in and a server that is down.
//
// `save(change, to)` queues a change for the address `to`, which `annotator.web.outbox` answers.
// `outbox` then announces a "state": saving, saved, unsaved, signed-out or refused. A refusal is shown
// in a dialog, on whichever page is open, until the person closes it: then `outbox` says "dismissed".

import "./input.js"; // every page has the outbox, and so no page acts twice on a double click

const { project, person, csrf, changes: labelling } = document.body.dataset;
const prefix = `outbox ${project} ${person} `;
const REFUSALS = `refusals ${project} ${person}`;
export const RETRY_MS = 1500;
const TIMEOUT_MS = 15000;
const BATCH = 200;
const FRAGMENT = { "HX-Request-Type": "partial" };

const mine = new Map(); // this page's own changes, which go out even if storage is full or switched off
let sending = null;
let retry = null;
let refusals = [];

export const outbox = new EventTarget();

function announce(state, lastSent) {
  if (state === "saved" && refusals.length) state = "refused";
  outbox.dispatchEvent(new CustomEvent("state", { detail: { state, lastSent } }));
}

function stored(use) {
  try {
    return use(localStorage);
  } catch {
    return undefined;
  }
}

export function waiting() {
  const all = new Map(mine);
  for (const [key, json] of stored(Object.entries) ?? []) {
    if (key.startsWith(prefix)) all.set(key.slice(prefix.length), JSON.parse(json));
  }
  return [...all.values()].sort((one, other) => parseInt(one.id) - parseInt(other.id));
}

export function save(change, to) {
  // After all that waits, from any tab, whatever the clock says.
  const id = `${parseInt(waiting().at(-1)?.id ?? 0) + 1}-${crypto.getRandomValues(new BigUint64Array(1))[0].toString(36)}`;
  mine.set(id, { ...change, id, to });
  stored((storage) => storage.setItem(prefix + id, JSON.stringify(mine.get(id))));
  flush();
}

export const inTime = () => AbortSignal.timeout(TIMEOUT_MS);

export const get = (url) => fetch(url, { headers: FRAGMENT, signal: inTime() });

export function post(url, body) {
  // The newest page's token: it is the one that works after signing in again in another tab.
  const token = stored((storage) => storage.getItem(`csrf ${project}`)) ?? csrf;
  return fetch(url, {
    method: "POST",
    headers: { "Content-Type": "application/json", "X-CSRFToken": token, ...FRAGMENT },
    body: JSON.stringify({ person: Number(person), ...body }),
    signal: inTime(),
  });
}

export const failure = (response) => ([400, 401, 403].includes(response?.status) ? "signed-out" : "unsaved");

// Resolves to whether the server has had everything.
export function flush() {
  if (!sending && !waiting().length) return Promise.resolve(true);
  return (sending ??= send());
}

// The oldest changes that go to one address.
function nextBatch() {
  const changes = waiting().slice(0, BATCH);
  const end = changes.findIndex(({ to }) => to !== changes[0].to);
  return end < 0 ? changes : changes.slice(0, end);
}

async function send() {
  clearTimeout(retry);
  if (!retry) announce("saving");
  let lastSent;
  for (let changes; (changes = nextBatch()).length; lastSent = changes.at(-1)) {
    const response = await post(changes[0].to ?? labelling, { changes }).catch(() => null);
    const reply = response?.ok && (await response.json().catch(() => null));
    if (!reply) {
      sending = null;
      retry = setTimeout(() => (waiting().length ? flush() : announce("saved")), RETRY_MS);
      announce(failure(response));
      return false;
    }
    showRefusals(reply.refusals);
    for (const { id } of changes) {
      mine.delete(id);
      stored((storage) => storage.removeItem(prefix + id));
    }
  }
  sending = retry = null;
  announce("saved", lastSent);
  return true;
}

const element = (tag, properties) => Object.assign(document.createElement(tag), properties);
const dialog = element("dialog", { id: "refusals", role: "alertdialog", ariaLabel: document.title, tabIndex: -1 });

// Shows these with those that are stored: another tab, or a page that was closed, may have had them.
function showRefusals(added = []) {
  const unread = JSON.parse(stored((storage) => storage.getItem(REFUSALS)) ?? "[]");
  if (!added.length && !unread.length) return;
  refusals = [...new Set([...unread, ...refusals, ...added])];
  if (added.length) stored((storage) => storage.setItem(REFUSALS, JSON.stringify(refusals)));
  const form = element("form", { method: "dialog", className: "stack" });
  form.append(...refusals.map((textContent) => element("p", { className: "notice bad", textContent })), element("button", { textContent: "OK" }));
  dialog.replaceChildren(form);
  if (!dialog.open) document.body.appendChild(dialog).showModal();
  dialog.focus(); // and not its button, which someone who is typing would press unread
}

dialog.addEventListener("close", () => {
  refusals = [];
  stored((storage) => storage.removeItem(REFUSALS));
  outbox.dispatchEvent(new Event("dismissed"));
});
addEventListener("storage", ({ key }) => key === REFUSALS && showRefusals());

// What was left from before, as this page found it: the server drew the page without these.
export const leftOver = waiting();

stored((storage) => storage.setItem(`csrf ${project}`, csrf));
addEventListener("beforeunload", (event) => {
  const onlyInMemory = [...mine.keys()].some((id) => !stored((storage) => storage.getItem(prefix + id)));
  if (onlyInMemory) event.preventDefault();
});
document.addEventListener("htmx:config:request", ({ detail }) => {
  detail.ctx.request.headers["X-CSRFToken"] = csrf;
});
showRefusals();
flush();
