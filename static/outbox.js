// Every change waits in the browser's storage until the server has it, and goes out in order.
// It therefore outlives a reload, a closed tab, a lapsed sign-in and a server that is down.

const { project, person, csrf, changes: address } = document.body.dataset;
const prefix = `outbox ${project} ${person} `;
export const RETRY_MS = 1500;
const TIMEOUT_MS = 15000;
const BATCH = 200;
const FRAGMENT = { "HX-Request-Type": "partial" };

const mine = new Map(); // this page's own changes, which go out even if storage is full or switched off
let lastTime = 0;
let sending = null;
let retry = null;

export const outbox = new EventTarget();
const announce = (state, refusals = []) =>
  outbox.dispatchEvent(new CustomEvent("state", { detail: { state, refusals } }));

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
  return [...all.keys()].sort().map((id) => all.get(id));
}

export function save(change) {
  lastTime = Math.max(Date.now(), lastTime + 1);
  const id = `${lastTime}-${Math.random().toString(36).slice(2)}`;
  mine.set(id, { ...change, id });
  stored((storage) => storage.setItem(prefix + id, JSON.stringify(mine.get(id))));
  flush();
}

export const inTime = () => AbortSignal.timeout(TIMEOUT_MS);

export const get = (url) => fetch(url, { headers: FRAGMENT, signal: inTime() }).then((response) => response.text());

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

// Resolves to whether everything is saved.
export function flush() {
  if (!sending && !waiting().length) return Promise.resolve(true);
  return (sending ??= send());
}

async function send() {
  clearTimeout(retry);
  if (!retry) announce("saving");
  const refusals = [];
  for (let changes; (changes = waiting().slice(0, BATCH)).length; ) {
    const response = await post(address, { changes }).catch(() => null);
    const reply = response?.ok && (await response.json().catch(() => null));
    if (!reply) {
      sending = null;
      retry = setTimeout(() => (waiting().length ? flush() : announce("saved")), RETRY_MS);
      announce(failure(response));
      return false;
    }
    refusals.push(...reply.refusals);
    for (const { id } of changes) {
      mine.delete(id);
      stored((storage) => storage.removeItem(prefix + id));
    }
  }
  sending = retry = null;
  announce("saved", refusals);
  return true;
}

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
flush();
