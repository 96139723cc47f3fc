// The labelling page: keys and clicks, saying whether work is saved, and going from step to step.

import { highlightShared, KeyPoints, selectNextSentence } from "./key-points.js";
import { digitOf, isCommand, isComposing, isField } from "./keys.js";
import { failure, flush, get, leftOver, outbox, post } from "./outbox.js";
import { Questions } from "./questions.js";

const TYPING_PAUSE_MS = 400;
const SEARCH_PAUSE_MS = 150;
const root = document.querySelector("#step");
const dialog = document.querySelector("#dialog");
const find = (selector) => root.querySelector(selector);

let questions, keyPoints, undoStack, busy, typing, searching;

function begin() {
  const address = find("[data-address]").dataset.address;
  const languageLink = new URL(document.querySelector("#language").href);
  languageLink.searchParams.set("page", address);
  document.querySelector("#language").href = languageLink;
  questions = keyPoints = null;
  if (!find("#state")) return address;

  // A question that would fill much of the window scrolls away with the page.
  const head = find(".page-head").offsetHeight;
  find(".page-head").classList.toggle("pinned", head < innerHeight / 4);
  root.style.setProperty("--head", `${head < innerHeight / 4 ? head : 0}px`);
  const state = JSON.parse(find("#state").textContent);
  undoStack = [];
  const remember = (undo) => undoStack.push(undo);
  questions = new Questions(root, state.questions, { remember, onFocus: showBeside });
  if (find("#points")) {
    keyPoints = new KeyPoints(root, state.points, { remember });
    highlightShared("shared", find("#asked").textContent, root.querySelectorAll("[data-passage] .passage"));
  }
  const added = questions.all.find(({ row }) => row.dataset.chunk === String(state.focus));
  questions.focus(added ?? questions.unanswered[0] ?? questions.all.find(({ visible }) => visible));
  return address;
}

// Puts the question's guideline, and what it is judged against, next to it.
function showBeside({ row, card, task }) {
  for (const guideline of root.querySelectorAll("[data-guideline]")) guideline.hidden = guideline.dataset.guideline !== task;
  const side = find(".beside");
  if (!side) return;
  const wanted = (row.parentElement.dataset.source || card.dataset.cites || "").split(" ");
  const shared = highlightShared("shared", card.querySelector(".passage")?.textContent ?? "", side.querySelectorAll(".passage"));
  // What is cited comes first or, without a citation, the likeliest passage; then the guideline; then the rest.
  const likeness = (source) => (source.dataset.shown === "whole" ? -1 : shared(source.querySelector(".passage")));
  const sources = [...side.querySelectorAll("[data-shown]")].sort((one, other) => likeness(other) - likeness(one));
  // A whole document has a passage for each claim, and the likeliest stands for it.
  const isOutdone = ({ dataset }, place) => dataset.shown !== "whole" && sources.slice(0, place).some((other) => other.dataset.shown === dataset.shown);
  const cited = sources.filter((source, place) => wanted.includes(source.dataset.shown) && !isOutdone(source, place));
  sources.forEach((source, place) => {
    source.classList.toggle("wanted", cited.includes(source));
    source.style.order = (cited.length ? cited.includes(source) : place === 0) ? 0 : place + 2;
  });
  side.scrollTop = 0;
}

function say(state) {
  const status = find("#status");
  if (!status) return;
  status.dataset.state = state;
  status.textContent = status.getAttribute(`data-${state}`);
}

outbox.addEventListener("state", ({ detail: { state, refusals } }) => {
  say(state);
  if (refusals.length) find("#problem").replaceChildren(Object.assign(document.createElement("p"), { className: "notice bad", role: "alert", textContent: refusals.join(" ") }));
});

// Everything typed is saved first. The reply is the step to show next.
async function act(address, body = {}) {
  if (busy) return;
  finishTyping();
  keyPoints?.addTyped();
  busy = root.inert = true; // what was typed now would be lost with this step
  say("saving");
  const saved = await flush();
  const response = saved && (await post(address, body).catch(() => null));
  const html = response && (await response.text().catch(() => null));
  busy = root.inert = false;
  if (html && response.ok) return show(html);
  const refused = html && response.status === 422;
  if (refused) (dialog.open ? dialog.lastElementChild : find("#problem")).innerHTML = html;
  if (saved) say(refused ? "saved" : failure(response) === "signed-out" ? "signed-out" : "unsent");
}

function show(html) {
  const query = find("#search input")?.value;
  const before = find("[data-address]").dataset.address;
  leftOver.length = 0;
  dialog.close();
  root.innerHTML = html;
  if (find("[data-address]").dataset.address !== before) {
    history.pushState(null, "", find("[data-address]").dataset.address);
    scrollTo(0, 0);
  } else if (query) {
    search(Object.assign(find("#search input"), { value: query }));
  }
  begin();
}

function submit() {
  const [first] = questions.unanswered;
  if (!first) return act(find("[data-address]").dataset.address);
  questions.focus(first);
  say("unanswered");
}

// Shows the server's reply or its refusal, and says whether one came.
async function fill(element, address) {
  const html = await get(address).catch(() => null);
  if (html === null) say("unsent");
  else element.innerHTML = html;
  return html !== null;
}

async function open(button) {
  if (!button || !(await fill(document.querySelector("#dialog-content"), button.dataset.open))) return;
  dialog.lastElementChild.replaceChildren();
  dialog.showModal();
  dialog.querySelector(".opened")?.scrollIntoView({ block: "center" });
}

function goToDocument() {
  const doc = questions.current?.card.dataset.doc;
  const question = questions.all.find(({ card }) => card.matches(".doc") && card.dataset.doc === doc);
  if (question) questions.focus(question);
}

function move(by) {
  const hit = document.activeElement.closest("#hits .card");
  if (!hit) return questions.step(by);
  const next = by > 0 ? (hit.nextElementSibling ?? hit) : hit.previousElementSibling;
  (next?.querySelector("button") ?? find("#search input")).focus();
}

async function search(field) {
  if (!field.isConnected) return; // its step was left while this search waited for the one before
  await fill(find("#hits"), `${field.dataset.search}?${new URLSearchParams({ q: field.value })}`);
  highlightShared("found", field.value, root.querySelectorAll("#hits .passage"));
}

async function goToHits(field) {
  finishTyping();
  await searching;
  find("#hits button")?.focus();
}

function turnPage(direction) {
  const side = find(".beside");
  (side?.scrollHeight > side?.clientHeight ? side : window).scrollBy(0, direction * 0.6 * innerHeight);
}

const KEYS = {
  ArrowDown: () => move(1),
  ArrowUp: () => move(-1),
  z: () => undoStack.pop()?.(),
  u: () => questions.current?.visible && questions.answer(questions.current, "unsure"),
  Escape: () => questions.leaveDoc(),
  n: () => questions.writeNote(),
  w: () => find(".point:last-child textarea")?.focus(),
  x: () => questions.strike(),
  r: () => questions.restIrrelevant(),
  k: (shift) => keyPoints?.addSelected(shift ? -1 : null),
  s: () => find("[data-passage].current .passage") && selectNextSentence(find(".current .passage")),
  PageDown: () => turnPage(1),
  PageUp: () => turnPage(-1),
  d: goToDocument,
  o: () => open(find(".current [data-key=o], .wanted [data-key=o]")),
  e: () => open(find(".current [data-key=e]")),
  "/": () => find("#search input")?.focus(),
  "?": () => document.querySelector("#help").showModal(),
};

function keyInField(event) {
  const { key, target } = event;
  const back = () => questions.focus(questions.current);
  if (key === "Escape") back();
  else if (key === "Enter" && target.matches("#new-point")) keyPoints.addTyped() || back();
  else if (key === "Enter" && target.matches(".note, .point *")) back();
  else if (["Enter", "ArrowDown"].includes(key) && target.matches("#search input")) goToHits(target);
  else return;
  event.preventDefault();
}

document.addEventListener("keydown", (event) => {
  if (isComposing(event) || !questions || document.querySelector("dialog[open]")) return;
  const command = isCommand(event);
  if (command && event.key === "Enter") {
    event.preventDefault();
    if (!event.repeat) submit();
    return;
  }
  if (isField(event.target)) return keyInField(event);
  if (busy || event.altKey || (command && event.key !== "z")) return;
  const digit = !event.shiftKey && digitOf(event);
  const action = digit ? () => questions.answerByDigit(digit) : (KEYS[event.key] ?? KEYS[event.key.toLowerCase()]);
  if (!action) return;
  event.preventDefault();
  if (!event.repeat || event.key.startsWith("Arrow")) action(event.shiftKey);
});

document.addEventListener("click", ({ target }) => {
  const button = target.closest("button");
  if (!questions || busy) return;
  if (button?.dataset.value) questions.answer(questions.at(button), button.dataset.value);
  else if (button?.dataset.open) open(button);
  else if (button?.dataset.post) act(button.dataset.post);
  else if (button?.dataset.key) KEYS[button.dataset.key]();
  else if (button?.matches(".strike")) questions.strike(button.closest(".card"));
  else if (button?.matches("#submit")) submit();
  else questions.notice(target);
});
root.addEventListener("focusin", ({ target }) => {
  questions?.notice(target);
  if (target.matches(":focus-visible")) target.closest("#hits .card")?.scrollIntoView({ block: "nearest" });
});

// Pressing a button must not drop the selection that it is about to use.
document.addEventListener("mousedown", (event) => event.target.closest("#add-point, [name=quote], [data-key=k]") && event.preventDefault());

dialog.addEventListener("keydown", (event) => {
  if (event.key === "Enter" && isCommand(event) && !isComposing(event)) event.target.form?.requestSubmit();
});
dialog.addEventListener("submit", (event) => {
  if (!event.target.dataset.post) return;
  event.preventDefault();
  const fields = new FormData(event.target);
  act(event.target.dataset.post, Object.fromEntries([...fields.keys()].map((name) => [name, fields.getAll(name)])));
});

// A field says "typed" after a pause, and before anything else can happen to its text.
function finishTyping() {
  clearTimeout(typing?.timer);
  const field = typing?.field;
  typing = null;
  field?.dispatchEvent(new Event("typed"));
}
root.addEventListener("input", ({ target }) => {
  clearTimeout(typing?.timer);
  typing = { field: target, timer: setTimeout(finishTyping, target.dataset.search ? SEARCH_PAUSE_MS : TYPING_PAUSE_MS) };
});
root.addEventListener("focusout", finishTyping);
root.addEventListener("pointerdown", finishTyping);
root.addEventListener("typed", ({ target }) => target.dataset.search && (searching = Promise.resolve(searching).then(() => search(target))), true);
addEventListener("pagehide", () => {
  finishTyping();
  keyPoints?.addTyped();
});
addEventListener("popstate", () => location.reload());

history.replaceState(null, "", begin());
if (leftOver.length) flush().then((saved) => saved || say("unsaved"));
