// The expert's key points and expected answer, and the highlighting of words in passages.

import { leftOver, save } from "./outbox.js";

const LETTER = /[\p{L}\p{N}]/gu;
const WORD = /(\p{Script=Han})(?=(\p{Script=Han}))|(?:(?!\p{Script=Han})[\p{L}\p{N}])+/gu;
const PARTICLE = /[的了是在和吗呢]/; // a pair of characters with one of these is seldom a word
const COMMON = new Set(
  `about also and any are been but can could does for from had has have how into its many may much must not one our
   should such than that the their them then there these they this was were what when where which who why will with
   would you your 什么 怎么 如何 可以 多少 哪些 我们 一个`.split(/\s+/),
);

const letterCount = (text) => text.match(LETTER)?.length ?? 0;
const textNodes = (node) => (node instanceof Text ? [node] : [...node.childNodes].flatMap(textNodes));

function* wordsIn(text) {
  for (const match of text.matchAll(WORD)) {
    const word = (match[0] + (match[2] ?? "")).toLowerCase();
    if ((match[1] || word.length > 2 || /\d/.test(word)) && !COMMON.has(word) && !PARTICLE.test(word)) {
      yield { word: word.replace(/(?<=...)s$/, ""), start: match.index, end: match.index + word.length };
    }
  }
}

// Highlights are ranges laid over the text, which stays as it is.
function highlight(name, passages, spansIn) {
  if (!CSS.highlights) return;
  const ranges = new Highlight();
  for (const passage of passages) {
    for (const node of textNodes(passage)) {
      for (const { start, end } of spansIn(node.data, passage)) {
        const endOffset = Math.min(end, node.length);
        ranges.add(new StaticRange({ startContainer: node, startOffset: start, endContainer: node, endOffset }));
      }
    }
  }
  CSS.highlights.set(name, ranges);
}

// Gives how many of the text's words each passage has.
export function highlightShared(name, text, passages) {
  const wanted = new Set([...wordsIn(text.replace(/[[【][\d\s,，^-]+[\]】]/g, ""))].map(({ word }) => word));
  const found = new Map([...passages].map((passage) => [passage, new Set()]));
  highlight(name, passages, (data, passage) => [...wordsIn(data)].filter(({ word }) => wanted.has(word) && found.get(passage).add(word)));
  return (passage) => found.get(passage)?.size ?? 0;
}

// Selecting without a mouse: the passage's first sentence, then each next one.
export function selectNextSentence(passage) {
  const selection = getSelection();
  const sentences = textNodes(passage).flatMap((node) =>
    [...new Intl.Segmenter(undefined, { granularity: "sentence" }).segment(node.data)]
      .filter(({ segment }) => letterCount(segment))
      .map(({ segment, index }) => [node, index, node, index + segment.length]),
  );
  const place = sentences.findIndex(([node, start]) => !selection.isCollapsed && node === selection.anchorNode && start === selection.anchorOffset);
  if (sentences.length) selection.setBaseAndExtent(...sentences[(place + 1) % sentences.length]);
}

// Its `start` counts the letters before it: the server finds the offsets in the stored text from that.
function selectedQuote() {
  const selection = getSelection();
  if (selection.isCollapsed) return null;
  const range = selection.getRangeAt(0).cloneRange();
  const passage = [...document.querySelectorAll("[data-passage] .passage")].find((one) => range.intersectsNode(one));
  if (!passage) return null;
  if (!passage.contains(range.startContainer)) range.setStart(passage, 0);
  if (!passage.contains(range.endContainer)) range.setEnd(passage, passage.childNodes.length);
  const before = new Range();
  before.setStart(passage, 0);
  before.setEnd(range.startContainer, range.startOffset);
  const text = range.toString().trim();
  const chunk = Number(passage.closest("[data-passage]").dataset.passage);
  return text ? { text, chunk, start: letterCount(before.toString()), end: null } : null;
}

export class KeyPoints {
  constructor(root, list, { remember }) {
    Object.assign(this, { root, remember });
    this.list = structuredClone(leftOver.findLast((change) => change.points && change.case === list.case) ?? list);
    this.known = new Set();
    this.newPoint = root.querySelector("#new-point");
    this.expected = root.querySelector("#expected textarea");
    this.expected.addEventListener("typed", () => this.change((list) => (list.expected_answer = this.expected.value), false));
    root.querySelector("#add-point").addEventListener("click", () => this.addTyped() || this.addSelected());
    this.draw();
  }

  get joined() {
    return this.list.points.map(({ text }) => text).join("\n");
  }

  // The expected answer starts from the key points, until the expert writes it themselves.
  change(edit, redraw = true) {
    const before = structuredClone(this.list);
    const joined = this.joined;
    edit(this.list);
    if (JSON.stringify(before) === JSON.stringify(this.list)) return;
    if (before.expected_answer === joined && this.list.expected_answer === joined) {
      this.expected.value = this.list.expected_answer = this.joined;
    }
    this.store(before);
    if (redraw) this.draw();
    this.remember(() => {
      const undone = this.list;
      this.list = before;
      this.store(undone);
      this.draw();
    });
  }

  // The server keeps what this page has never held: that was written in another tab.
  store(before) {
    for (const text of [before.expected_answer, ...before.points.map(({ text }) => text)]) this.known.add(text);
    save({ ...structuredClone(this.list), known: [...this.known] });
  }

  add(text, evidence) {
    this.change(({ points }) => points.push({ text, required: true, terms: [], evidence }));
    this.root.querySelector(".point:last-child").scrollIntoView({ block: "nearest" });
  }

  addTyped() {
    const text = this.newPoint.value.trim();
    this.newPoint.value = "";
    if (text) this.add(text, []);
    return !!text;
  }

  addSelected(place = null) {
    const quote = selectedQuote();
    if (!quote) return this.newPoint.focus();
    if (this.list.points.length && place !== null) this.change(({ points }) => points.at(place).evidence.push(quote));
    else this.add(quote.text.replace(/\s+/g, " "), [quote]);
    getSelection().removeAllRanges();
  }

  draw() {
    this.expected.value = this.list.expected_answer;
    this.root.querySelector("#points").replaceChildren(...this.list.points.map((point, place) => this.card(point, place)));
    const quotes = this.list.points.flatMap(({ evidence }) => evidence);
    highlight("quoted", quotes.length ? this.root.querySelectorAll("[data-passage] .passage") : [], (data, passage) =>
      quotes
        .filter(({ chunk, text }) => chunk === Number(passage.closest("[data-passage]").dataset.passage) && data.includes(text))
        .map(({ text }) => ({ start: data.indexOf(text), end: data.indexOf(text) + text.length })),
    );
  }

  copy(template) {
    return this.root.querySelector(template).content.firstElementChild.cloneNode(true);
  }

  card(point, place) {
    const card = this.copy("#point");
    const on = (name, event, edit, redraw) => {
      const field = card.querySelector(`[name=${name}]`);
      field.addEventListener(event, () => this.change(({ points }) => edit(points, field), redraw));
      return field;
    };
    const terms = (text) => text.split(/[;；]/).map((term) => term.trim()).filter(Boolean);
    on("text", "typed", (points, { value }) => (points[place].text = value), false).value = point.text;
    on("terms", "typed", (points, { value }) => (points[place].terms = terms(value)), false).value = point.terms.join("; ");
    on("required", "change", (points, { checked }) => (points[place].required = checked), false).checked = point.required;
    on("remove", "click", (points) => points.splice(place, 1));
    card.querySelector("[name=quote]").addEventListener("click", () => this.addSelected(place));
    card.querySelector(".quotes").append(...point.evidence.map((quote, index) => this.quoteLine(quote, place, index)));
    return card;
  }

  quoteLine({ text, chunk }, place, index) {
    const line = this.copy("#quote");
    const [words, source, remove] = line.children;
    words.textContent = text;
    source.textContent = this.root.querySelector(`[data-passage="${chunk}"] .name`)?.textContent ?? "";
    remove.addEventListener("click", () => this.change(({ points }) => points[place].evidence.splice(index, 1)));
    return line;
  }
}
