// The expert's key points and expected answer, and selecting and highlighting words in passages.

import { leftOver, save } from "./outbox.js";

const LETTER = /[\p{L}\p{N}\u2e80-\u2fd5]/gu; // as the server counts them: PDFs give radicals for characters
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

// In text that was wrapped by hand, a line that fills most of the width runs on, unless a list item follows.
function unwrapped(text) {
  const width = Math.max(...text.split("\n").map((line) => line.length));
  return text.replace(/(.+)\n(?=[ \t]*\S)(?![ \t]*(?:[-*•]|\d+[.)、]))/g, (whole, line) => (line.length > width / 2 ? `${line} ` : whole));
}

// Each sentence of a block, as the arguments of `setBaseAndExtent`.
function sentencesIn(block) {
  const nodes = textNodes(block);
  const position = (offset, isEnd) => {
    for (const node of nodes) {
      if (offset < node.length + isEnd) return [node, offset];
      offset -= node.length;
    }
  };
  const text = block.matches("tr") ? block.textContent.replaceAll("\n", " ") : unwrapped(block.textContent);
  return [...new Intl.Segmenter(undefined, { granularity: "sentence" }).segment(text)]
    .filter(({ segment }) => letterCount(segment))
    .map(({ segment, index }) => [...position(index, 0), ...position(index + segment.trimEnd().length, 1)]);
}

// Selecting without a mouse: the first sentence in these blocks, then each next one.
export function selectNextSentence(blocks) {
  const selection = getSelection();
  const sentences = [...blocks].flatMap(sentencesIn);
  const place = sentences.findIndex(([node, start]) => !selection.isCollapsed && node === selection.anchorNode && start === selection.anchorOffset);
  if (sentences.length) selection.setBaseAndExtent(...sentences[(place + 1) % sentences.length]);
}

// The selected words in the first of these passages that has some. `start` counts the letters before
// them, from which the server finds their offsets in the stored text.
export function selectedIn(passages) {
  const selection = getSelection();
  if (selection.isCollapsed) return null;
  const range = selection.getRangeAt(0).cloneRange();
  const passage = [...document.querySelectorAll(passages)].find((one) => range.intersectsNode(one));
  if (!passage) return null;
  if (!passage.contains(range.startContainer)) range.setStart(passage, 0);
  if (!passage.contains(range.endContainer)) range.setEnd(passage, passage.childNodes.length);
  const before = new Range();
  before.setStart(passage, 0);
  before.setEnd(range.startContainer, range.startOffset);
  const wordsOf = (part) => {
    const copy = part.cloneContents();
    for (const ours of copy.querySelectorAll(".at-claim, .cite, details")) ours.remove();
    return copy.textContent.trim();
  };
  const text = wordsOf(range);
  return text ? { card: passage.closest(".card"), text, start: letterCount(wordsOf(before)) } : null;
}

const joined = ({ points }) => points.map(({ text }) => text.trim()).filter(Boolean).join("\n");
const followsPoints = (list) => list.expected_answer.replace(/\s/g, "") === joined(list).replace(/\s/g, "");

export class KeyPoints {
  constructor(root, list, { step, remember, quote }) {
    Object.assign(this, { root, step, remember, quote });
    this.list = structuredClone(leftOver.findLast((change) => change.points && change.digest === step.digest)?.points ?? list);
    this.newPoint = root.querySelector("#new-point");
    this.expected = root.querySelector("#expected textarea");
    this.expected.addEventListener("typed", () => this.change((list) => (list.expected_answer = this.expected.value), false));
    root.querySelector("#add-point").addEventListener("click", () => this.addTyped() || quote());
    this.draw();
  }

  // The expected answer follows the key points, until the expert writes it themselves.
  change(edit, redraw = true) {
    const before = structuredClone(this.list);
    edit(this.list);
    if (JSON.stringify(before) === JSON.stringify(this.list)) return;
    if (followsPoints(before) && this.list.expected_answer === before.expected_answer) {
      this.expected.value = this.list.expected_answer = joined(this.list);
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

  // The server applies only the difference, so that what was done in another tab holds.
  store(before) {
    save({ ...this.step, points: structuredClone(this.list), before });
  }

  add(text, evidence) {
    this.change(({ points }) => points.push({ id: "", text, required: true, terms: [], evidence }));
    this.root.querySelector(".point:last-child").scrollIntoView({ block: "nearest" });
  }

  addTyped() {
    const text = this.newPoint.value.trim();
    this.newPoint.value = "";
    if (text) this.add(text, []);
    return !!text;
  }

  // To the point at `place`, or as a new point.
  addQuote(quote, place = null) {
    if (this.list.points.length && place !== null) this.change(({ points }) => points.at(place).evidence.push(quote));
    else this.add(quote.text.replace(/\s+/g, " "), [quote]);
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
    card.querySelector("[name=quote]").addEventListener("click", () => this.quote(place));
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
