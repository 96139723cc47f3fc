// The questions on a step: their answers, what follows from those, and which one has the focus.

import { leftOver, save } from "./outbox.js";

const UNGRADED = [null, "unsure", "not_factual"];
const keyOf = (item) => JSON.stringify(item);

// The server's `follows`, on the server's rules.
function follows(rules, parts) {
  const holds = ([, some, every, single]) =>
    parts.some((part) => some.includes(part)) &&
    (!every.length || parts.every((part) => every.includes(part))) &&
    (!single || parts.filter((part) => part === single).length <= 1);
  return rules.find(holds)?.[0] ?? null;
}

// A claim's questions stand in a slot after its words in the answer.
const slotOf = (card) => card.closest(".at-claim");
const wordsOf = (card) => [...document.querySelectorAll(`#answer [data-claim="${slotOf(card)?.dataset.claim}"]:not(.at-claim)`)];

export class Questions {
  current = null;

  constructor(root, questions, { step, remember, onFocus }) {
    Object.assign(this, { root, about: step.about, remember, onFocus, inRuleOrder: questions });
    this.all = [...root.querySelectorAll(".question")].map((row) => {
      const question = questions[row.dataset.place];
      return Object.assign(question, { row, task: question.item[0], card: row.closest(".card") });
    });
    this.claims = new Map([...root.querySelectorAll(".claim")].map((card) => [card, wordsOf(card)]));
    for (const { item, digest, ...change } of leftOver.filter((change) => change.item)) {
      const question = this.all.find((other) => keyOf(other.item) === keyOf(item) && other.digest === digest);
      if (question) Object.assign(question, change);
    }
    for (const question of this.all) if (question.note) this.noteField(question);
    this.draw();
  }

  at(element) {
    return this.all.find(({ row }) => row.contains(element));
  }

  // A click or the Tab key has gone there, so the digits must follow.
  notice(element) {
    const isAbout = (question) => [question.card, ...this.claimWords(question)].some((part) => part.contains(element));
    const candidates = [this.current, ...this.all.filter((question) => question.visible || this.isStruck(question))];
    const question = this.at(element) ?? candidates.find((one) => one && isAbout(one));
    if (question && question !== this.current && !element.closest("summary, input")) this.focus(question, { scroll: false });
  }

  claimWords({ card }) {
    return this.claims.get(card) ?? [];
  }

  get unanswered() {
    return this.all.filter((question) => question.asked && question.visible && question.shown === null);
  }

  draw() {
    const struck = new Set(this.all.filter(this.isStruck).map(({ card }) => card));
    for (const question of this.inRuleOrder) {
      const { row, value, card } = question;
      const parts = question.parts.map((place) => this.inRuleOrder[place].shown);
      question.shown = value ?? question.reused ?? follows(question.rules, parts);
      const waiting = question.waits && question.shown === null && parts.some((part) => UNGRADED.includes(part));
      const obvious = question.task === "sufficiency" && value === null && !question.reused && question.shown !== null;
      question.visible = !struck.has(card) && !waiting && !obvious && !!row.querySelector("button");
      row.hidden = !question.visible;
      row.classList.toggle("followed", value === null && question.shown !== null);
      for (const button of row.querySelectorAll("[data-value]")) {
        button.ariaPressed = button.dataset.value === question.shown;
      }
    }
    for (const button of this.root.querySelectorAll(".strike")) {
      button.ariaPressed = struck.has(button.closest(".card"));
    }
    for (const doc of this.root.querySelectorAll(".doc")) {
      const marked = this.all.filter(({ card, value }) => card === doc && value === "yes");
      doc.querySelector(".marks").textContent = marked.map(({ row }) => row.firstElementChild.textContent).join(" · ");
    }
    for (const [card, words] of this.claims) {
      const rows = this.all.filter((question) => question.card === card && question.visible);
      const passes = ({ row }) => row.querySelector(".passes[aria-pressed=true]");
      const open = rows.some(({ asked, shown }) => asked && shown === null);
      const state = struck.has(card) ? "struck" : open || !rows.length ? null : rows.every(passes) ? "good" : "bad";
      for (const name of ["struck", "good", "bad"]) for (const element of words) element.classList.toggle(name, name === state);
    }
    const asked = this.all.filter(({ asked, visible }) => asked && visible).length;
    const progress = this.root.querySelector("#progress");
    if (progress) progress.textContent = `${asked - this.unanswered.length} / ${asked}`;
  }

  focus(question, { scroll = true } = {}) {
    if (!this.current?.card.matches(".doc")) this.beforeDoc = this.current;
    this.current = this.resumeAt = question ?? null;
    this.justAnswered = null;
    for (const element of this.root.querySelectorAll(".current")) element.classList.remove("current");
    for (const [card, words] of this.claims) {
      slotOf(card).hidden = card !== question?.card;
      for (const element of words) element.classList.toggle("focus", card === question?.card);
    }
    if (!question) return this.root.querySelector("#submit").focus({ preventScroll: true });
    const { row, card } = question;
    card.open = true;
    for (const element of [row, card]) element.classList.add("current");
    this.onFocus(question);
    if (!scroll) return;
    row.focus({ preventScroll: true });
    // A passage taller than the window is shown from its start; a claim's question must be in view.
    const tall = card.offsetHeight > innerHeight - 170;
    card.scrollIntoView({ block: tall ? "start" : "nearest" });
    this.claimWords(question)[0]?.scrollIntoView({ block: "nearest" });
    if (!card.dataset.passage) row.scrollIntoView({ block: "nearest" });
  }

  leaveDoc() {
    if (this.current?.card.matches(".doc")) this.focus(this.beforeDoc ?? this.unanswered[0]);
  }

  step(by) {
    const reachable = this.all.filter((q) => q === this.current || (q.visible && q.card.open !== false) || this.isStruck(q));
    const place = this.current ? reachable.indexOf(this.current) : reachable.length;
    this.focus(reachable[Math.max(place + by, 0)]);
  }

  isStruck(question) {
    return (question.value ?? question.reused) === "not_factual";
  }

  // Past what follows from other answers, but always by way of whether the question can be answered.
  // It stops at the person's earlier answers only while they are going over those.
  goOn(revising) {
    const later = this.all.slice(this.all.indexOf(this.current) + 1);
    const inSameDoc = (q) => q.card === this.current.card && q.card.matches(".doc");
    const wanted = (q) => (q.value === null ? q.shown === null || q.task === "answerable" : revising);
    this.focus(later.find((q) => q.visible && (inSameDoc(q) || (q.asked && wanted(q)))) ?? this.unanswered[0]);
  }

  set(questions, value) {
    const before = questions.map((question) => question.value);
    const apply = (values) => {
      questions.forEach((question, place) => this.store(question, { value: values[place] }));
      this.draw();
    };
    apply(questions.map(() => value));
    this.remember(() => {
      apply(before);
      this.focus(questions[0]);
    });
  }

  store(question, change) {
    const { item, digest, guideline } = Object.assign(question, change);
    save({ item, digest, guideline, about: this.about, ...change });
  }

  answer(question, value, { clicked = false } = {}) {
    const revising = question.value !== null;
    this.current = question;
    this.set([question], value);
    this.goOn(revising);
    if (clicked || value === "unsure") this.justAnswered = question;
    this.lastAnswered = question;
  }

  // After a click, "unsure" or the last question, a note is about what was answered and not about the next.
  writeNote() {
    const question = this.justAnswered ?? this.current ?? this.lastAnswered ?? this.all.findLast(({ visible }) => visible);
    if (!question) return;
    const interrupted = this.current;
    this.focus(question, { scroll: false });
    this.resumeAt = interrupted;
    this.noteField(question).focus();
  }

  leaveField() {
    this.focus(this.resumeAt);
  }

  answerByDigit(digit) {
    const button = this.current?.visible && this.current.row.querySelectorAll("[data-value]:not(.aside)")[digit - 1];
    if (button) this.answer(this.current, button.dataset.value);
  }

  strike(card = this.current?.card) {
    const support = this.all.find((question) => question.card === card && question.task === "support");
    if (!support) return;
    if (!this.isStruck(support)) return this.answer(support, "not_factual");
    // Only the person's own grade overrules an earlier answer's label, so nothing may fill it in.
    if (support.reused === "not_factual") Object.assign(support, { reused: null, rules: [] });
    this.set([support], null);
    this.focus(this.all.find((question) => question.card === card && question.visible));
  }

  restIrrelevant() {
    const rest = this.unanswered.filter(({ task }) => task === "relevance" || task === "doc_relevance");
    if (!rest.length) return;
    this.set(rest, "irrelevant");
    this.focus(this.all.find(({ task }) => task === "answerable") ?? this.unanswered[0]);
  }

  noteField(question) {
    if (!question.noteField) {
      const field = (question.noteField = this.root.querySelector("#note").content.firstChild.cloneNode());
      field.value = question.note;
      field.addEventListener("typed", () => field.value !== question.note && this.store(question, { note: field.value }));
      question.row.after(field);
    }
    return question.noteField;
  }
}
