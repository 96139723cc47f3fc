// The labelling page: keys and clicks, saying whether work is saved, and going from step to step.

import { highlightShared, KeyPoints, selectedIn, selectNextSentence } from "./key-points.js";
import { digitOf, isCommand, isComposing, isField } from "./input.js";
import { failure, flush, get, leftOver, outbox, post, save, waiting } from "./outbox.js";
import { Questions } from "./questions.js";

const TYPING_PAUSE_MS = 400;
const SEARCH_PAUSE_MS = 150;
const root = document.querySelector("#step");
const dialog = document.querySelector("#dialog");
const find = (selector) => root.querySelector(selector);

let state, questions, keyPoints, undoStack, busy, typing, searching;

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
  root.style.setProperty("--bar", `${find(".bar").offsetHeight}px`);
  state = JSON.parse(find("#state").textContent);
  undoStack = [];
  const remember = (undo) => undoStack.push(undo);
  const { step, focus } = state;
  questions = new Questions(root, state.questions, { step, remember, onFocus: showBeside });
  if (find("#points")) {
    keyPoints = new KeyPoints(root, state.points, { step, remember, quote: quoteSelection });
    highlightShared("shared", find("#asked").textContent, root.querySelectorAll("[data-passage] .passage"));
  }
  const added = questions.all.find(({ item: [, , , claim, source], visible }) => visible && (claim === focus.claim || source === focus.source));
  questions.focus(added ?? questions.unanswered[0] ?? questions.all.find(({ visible }) => visible));
  return address;
}

// Puts the question's guideline, and what it is judged against, next to it.
function showBeside({ row, card, task }) {
  for (const guideline of root.querySelectorAll("[data-guideline]")) guideline.hidden = guideline.dataset.guideline !== task;
  const side = find(".beside");
  if (!side) return;
  const wanted = (row.parentElement.dataset.source || card.dataset.cites || "").split(" ");
  const shared = highlightShared("shared", card.dataset.words ?? "", side.querySelectorAll(".passage, .answer"));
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

function say(what) {
  const status = find("#status");
  if (!status) return;
  status.dataset.state = what;
  status.textContent = status.getAttribute(`data-${what}`);
}

const submitsThisStep = (change) => change?.submit && change.digest === state?.step.digest;

outbox.addEventListener("state", ({ detail }) => {
  say(detail.state === "unsaved" && waiting().some(submitsThisStep) ? "unsubmitted" : detail.state);
  if (detail.state === "saved" && submitsThisStep(detail.lastSent)) goTo(() => get(root.dataset.next));
});
// The page may show what was not saved, or text that has changed since.
outbox.addEventListener("dismissed", () => location.reload());

// Saves everything typed, makes the request, and shows the step that comes back.
// Resolves to "shown", "refused" or "failed", or to nothing while another is under way.
async function goTo(request) {
  if (busy) return;
  finishTyping();
  keyPoints?.addTyped();
  const focused = document.activeElement;
  busy = root.inert = true; // what was typed now would be lost with this step
  say("saving");
  const saved = await flush();
  const refusal = document.querySelector("#refusals[open]");
  const response = saved && !refusal && (await request().catch(() => null));
  const html = response && (await response.text().catch(() => null));
  busy = root.inert = false;
  if (html && response.ok) {
    show(html);
    return "shown";
  }
  if (refusal) {
    say("refused");
    return "refused";
  }
  focused.focus({ preventScroll: true });
  const refused = html && response.status === 422;
  if (refused) complain(html);
  if (saved) say(refused ? "saved" : failure(response) === "signed-out" ? "signed-out" : "unsent");
  return refused ? "refused" : "failed";
}

const act = (address, body) => goTo(() => post(address, { ...state.step, ...body }));

function complain(html) {
  (dialog.open ? document.querySelector("#dialog-problem") : find("#problem")).innerHTML = html;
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

async function submit() {
  const [first] = questions.unanswered;
  if (first) {
    questions.focus(first);
    return say("unanswered");
  }
  if (submitsThisStep(waiting().at(-1))) return flush();
  if ((await act(find("[data-address]").dataset.address)) === "failed") save({ ...state.step, submit: true });
}

// Shows the server's reply or its refusal, and says whether one came.
async function fill(element, address) {
  const html = await get(address).then((response) => response.text(), () => null);
  if (html === null) say("unsent");
  else element.innerHTML = html;
  return html !== null;
}

async function open(button) {
  if (!button || !(await fill(document.querySelector("#dialog-content"), button.dataset.open))) return;
  document.querySelector("#dialog-problem").replaceChildren();
  dialog.showModal();
  dialog.querySelector(".opened")?.scrollIntoView({ block: "center" });
}

const focusedHit = () => document.activeElement.closest("#hits .card");

// A passage that was found joins the case before it is graded or quoted. It then has the focus.
const joins = async (found) => (await act(found.dataset.add)) === "shown";

async function grade(answer) {
  if (!focusedHit() || (await joins(focusedHit()))) answer();
}

// The selected words become a quote of the key point at `place`, or a new key point.
async function quoteSelection(place = null) {
  if (!keyPoints) return;
  const { card, text, start } = selectedIn(":is([data-passage], [data-add]) .passage") ?? {};
  if (!card) return find("#new-point").focus();
  if (card.dataset.add && !(await joins(card))) return;
  keyPoints.addQuote({ text, start, end: null, chunk: card.dataset.add ? state.focus.source : Number(card.dataset.passage) }, place);
  getSelection().removeAllRanges();
}

function claimSelection() {
  if (!find("#answer")) return;
  const { text, start } = selectedIn("#answer .answer") ?? {};
  if (text) act(find("#answer").dataset.claims, { text, start });
  else say("unselected");
}

function selectSentence() {
  // In an answer, it goes through what is no claim yet.
  const card = focusedHit() ?? find("[data-passage].current, #answer");
  selectNextSentence(card?.querySelectorAll(".passage :is(p, header, tr), .unclaimed") ?? []);
}

function goToDocument() {
  const doc = questions.current?.card.dataset.doc;
  const question = questions.all.find(({ card }) => card.matches(".doc") && card.dataset.doc === doc);
  if (question) questions.focus(question);
}

function move(by) {
  const hit = focusedHit();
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
  u: () => grade(() => questions.current?.visible && questions.answer(questions.current, "unsure")),
  Escape: () => (focusedHit() ? questions.leaveField() : questions.leaveDoc()),
  n: () => focusedHit() || questions.writeNote(),
  w: () => find(".point:last-child textarea")?.focus(),
  x: () => questions.strike(),
  r: () => questions.restIrrelevant(),
  k: (shift) => quoteSelection(shift ? -1 : null),
  c: claimSelection,
  s: selectSentence,
  PageDown: () => turnPage(1),
  PageUp: () => turnPage(-1),
  d: () => focusedHit() || goToDocument(),
  o: () => open(focusedHit()?.querySelector("[data-open]") ?? find(".current [data-key=o], .wanted [data-key=o]")),
  e: () => open(find(".current [data-key=e]")),
  "/": () => find("#search input")?.focus(),
  "?": () => document.querySelector("#help").showModal(),
};

function keyInField(event) {
  const { key, target } = event;
  const back = () => questions.leaveField();
  if (key === "Escape") back();
  else if (key === "Enter" && target.matches("#new-point")) keyPoints.addTyped() || back();
  else if (key === "Enter" && target.matches(".note, .point *")) back();
  else if (["Enter", "ArrowDown"].includes(key) && target.matches("#search input")) goToHits(target);
  else return;
  event.preventDefault();
}

document.addEventListener("keydown", (event) => {
  if (isComposing(event) || !questions) return;
  const command = isCommand(event);
  const modal = [...document.querySelectorAll("dialog[open]")].at(-1);
  if (modal && (command || event.key.toLowerCase() !== "k" || !modal.querySelector("[data-add]"))) return;
  if (command && event.key === "Enter") {
    event.preventDefault();
    if (!event.repeat) submit();
    return;
  }
  if (isField(event.target)) return keyInField(event);
  if (busy || event.altKey || (command && event.key !== "z")) return;
  const digit = !(event.shiftKey && /\D/.test(event.key)) && digitOf(event);
  const action = digit ? () => grade(() => questions.answerByDigit(digit)) : (KEYS[event.key] ?? KEYS[event.key.toLowerCase()]);
  if (!action) return;
  event.preventDefault();
  if (!event.repeat || event.key.startsWith("Arrow")) action(event.shiftKey);
});

document.addEventListener("click", ({ target }) => {
  const button = target.closest("button");
  if (!questions || busy) return;
  if (button?.dataset.value) return questions.answer(questions.at(button), button.dataset.value, { clicked: true });
  questions.notice(target);
  if (button?.dataset.open) open(button);
  else if (button?.dataset.post) act(button.dataset.post);
  else if (button?.dataset.key) KEYS[button.dataset.key]();
  else if (button?.matches(".strike")) questions.strike(button.closest(".card"));
  else if (button?.matches("#submit")) submit();
});
root.addEventListener("focusin", ({ target }) => {
  // Only by keyboard: under a mouse button that is still down, the page must not move.
  if (!target.matches(":focus-visible")) return;
  questions?.notice(target);
  target.closest("#hits .card")?.scrollIntoView({ block: "nearest" });
});

// Pressing a button must not drop the selection that it is about to use.
// A tap drops it all the same in some browsers, so it is put back.
const USES_SELECTION = "#add-point, [name=quote], [data-key=k], [data-key=c]";
let selected = null;
document.addEventListener("pointerdown", () => (selected = getSelection().isCollapsed ? null : getSelection().getRangeAt(0).cloneRange()));
document.addEventListener("mousedown", (event) => event.target.closest(USES_SELECTION) && event.preventDefault());
document.addEventListener("click", ({ target, detail }) => {
  if (!detail || !selected || !target.closest(USES_SELECTION)) return;
  getSelection().setBaseAndExtent(selected.startContainer, selected.startOffset, selected.endContainer, selected.endOffset);
}, true);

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
function noteTyping({ target, isComposing }) {
  clearTimeout(typing?.timer);
  // What an input method is still composing is no text yet.
  const pause = target.dataset.search ? SEARCH_PAUSE_MS : TYPING_PAUSE_MS;
  typing = { field: target, timer: isComposing ? null : setTimeout(finishTyping, pause) };
}
root.addEventListener("input", noteTyping);
root.addEventListener("compositionend", noteTyping);
root.addEventListener("focusout", finishTyping);
root.addEventListener("pointerdown", finishTyping);
root.addEventListener("typed", ({ target }) => target.dataset.search && (searching = Promise.resolve(searching).then(() => search(target))), true);
addEventListener("pagehide", () => {
  finishTyping();
  keyPoints?.addTyped();
});
addEventListener("popstate", () => location.reload());

history.replaceState(null, "", begin());
if (document.querySelector("#refusals[open]")) say("refused");
else if (waiting().length) say("unsaved");
