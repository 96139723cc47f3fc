"""One person's questionnaire for one step: the questions, their answers so far, and what is still open."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from annotator.model.gold import Gold, final_gold
from annotator.model.items import DERIVATIONS, Derivation, follows, items_of, wholes
from annotator.model.key_points import own_list, working_list
from annotator.model.records import Ask, Dossier, Item, Label, PointList, Step, text_hash
from annotator.model.reuse import can_reuse
from annotator.model.tasks import EVIDENCE_LEVELS, NOT_FACTUAL, UNSURE, Task

# What is filled in for the expert: the task, the task of its parts, and the rule. Unlike a value that
# follows, it is only a likely answer, so it is shown, can be changed, and is stored as theirs.
FILL_INS = {
    "answerable": ("relevance", Derivation("yes", ("complete",))),
    "support": ("citation", Derivation("supported", ("full",))),
    "answer_relevance": ("correctness", Derivation("direct", ("correct",))),
    "answered": ("support", Derivation("yes", ("contradicted", "unsupported", "partial", "supported"))),
}


class Question(NamedTuple):
    item: Item
    asked: bool  # or else only offered
    parts: tuple[Item, ...] = ()
    rules: tuple[Derivation, ...] = ()
    waits: bool = False  # asked only when its parts are all graded and still leave it open


@dataclass
class Questionnaire:
    dossier: Dossier
    step: Step
    tasks: Mapping[str, Task]
    rater: int
    only_first: bool = False  # only what goes before the person's other work, such as a check

    @cached_property
    def _items(self) -> list[Item]:
        asked, answer = {ask.task for ask in self.asks}, self.step.answer
        items = [
            item
            for task in self.tasks.values()
            if (task.enabled or task.name in asked) and (task.level in EVIDENCE_LEVELS) == (answer is None)
            for item in items_of(self.dossier, task)
            if item.answer == answer and (self._is_wanted(item) or self._is_there_to_read(item))
        ]
        return items if answer else sorted(items, key=self._evidence_order)

    @cached_property
    def questions(self) -> list[Question]:
        """Parts come before what follows from them."""
        parts_of, present = wholes(self.dossier), set(self._items)

        def question(item: Item) -> Question:
            asked = self._is_asked(item)
            if item in self._sent_back:  # nothing may fill it in over what the person had said
                return Question(item, asked)
            if item.task in DERIVATIONS:
                parts = tuple(filter(present.__contains__, parts_of.get(item, ())))
                return Question(item, asked, parts, DERIVATIONS[item.task], waits=bool(item.answer))
            if item.task in FILL_INS:
                return Question(item, asked, self._filling(item), FILL_INS[item.task][1:])
            return Question(item, asked)

        claims = dict.fromkeys(item.claim for item in self._items if item.claim)
        # A claim can be called not factual even where its support is not asked.
        to_strike = (Item("support", self.step.case, self.step.answer, claim) for claim in claims)
        offered = [Question(item, asked=False) for item in to_strike if item not in present]
        return [*map(question, self._items), *offered]

    @cached_property
    def asks(self) -> list[Ask]:
        """What is wanted of this person on the step. Whoever has a case is asked all of its evidence."""
        on_step = [ask for ask in self.dossier.asks if ask.step == self.step]
        if self.only_first:
            return [ask for ask in on_step if ask.first]
        if self.step.answer is None and self.dossier.case.log is None:
            return [Ask(self.step)]
        return list(filter(self._is_theirs, on_step))

    def _is_theirs(self, ask: Ask) -> bool:
        return not ask.first or ask.rater == self.rater

    @cached_property
    def _is_all_wanted(self) -> bool:
        """A step that nobody asked for shows all its questions to whoever opens it."""
        return not self.asks or any(not (ask.task or ask.item) for ask in self.asks)

    def _is_wanted(self, item: Item) -> bool:
        return self._is_all_wanted or any(ask.covers(item) for ask in self.asks)

    def _is_there_to_read(self, item: Item) -> bool:
        """A check that asks for key points, or whether the case can be answered, needs its passages too."""
        return item.task == "relevance" and any(ask.task in ("coverage", "answerable") for ask in self.asks)

    def _evidence_order(self, item: Item) -> tuple[int, str]:
        """Shuffled, so that the order hides the ranking and who found what, but the same at each visit."""
        level = ("chunk", "doc", "case").index(self.tasks[item.task].level)
        name = self.dossier.chunks[item.source].id if isinstance(item.source, int) else item.source
        return level, text_hash(f"{self.dossier.case.id} {name}")

    def _is_asked(self, item: Item) -> bool:
        if self.tasks[item.task].mark or item in self._needs_no_answer or not self._is_wanted(item):
            return False
        if item.answer or item.source is None:
            return True
        if isinstance(item.source, int):
            return bool(self.dossier.text_of(item.source))
        # A doc is asked by its name where no passage of it can be read.
        readable = (self.dossier.doc_of(s) for s in self.dossier.pool if self.dossier.text_of(s))
        return item.source in self.dossier.pool or item.task != "doc_relevance" or item.source not in readable

    def _filling(self, item: Item) -> tuple[Item, ...]:
        """The items whose values may fill this one in."""
        if item.task == "answerable" and self.dossier.case.asker:
            return ()  # the asker may not be allowed to read the passage that answers
        task = FILL_INS[item.task][0]
        parts = [part for part in self._items if part.task == task and item.claim in (None, part.claim)]
        if item.task == "support" and item.answer:
            seen = self.dossier.answer(item.answer).context
            parts = [part for part in parts if isinstance(part.source, int) and part.source in seen]
        return tuple(parts)

    @cached_property
    def gold(self) -> Gold:
        return final_gold(self.dossier, self.tasks)

    @cached_property
    def _needs_no_answer(self) -> set[Item]:
        """Gold that was carried over, and in a check whatever others have answered: it needs one label."""
        carried = {label.item for label in self.dossier.labels if label.origin == "carried"}
        if not self.only_first:
            return carried
        gold = self.gold
        struck = (item for item in self._items if item.claim in gold.not_factual)
        from_files = {item for item, given in gold.labels.items() if given[0].origin == "fallback"}
        answered = {*gold.values, *gold.disputed, *gold.undecided, *struck} - from_files | set(gold.rulings)
        return carried | answered - self.own.keys() - self.reused.keys()

    @cached_property
    def own(self) -> dict[Item, Label]:
        """The person's latest label on each item, submitted or not."""
        labels = (label for label in self.dossier.labels if label.rater == self.rater)
        return {label.item: label for label in labels if label.item.answer == self.step.answer}

    def was_sent_back(self, label: Label) -> bool:
        return label.guideline < self.tasks[label.item.task].oldest_guideline

    @cached_property
    def _sent_back(self) -> set[Item]:
        own = (label for label in self.own.values() if label.value and label.origin != "filled")
        return {label.item for label in own if self.was_sent_back(label)}

    @cached_property
    def chosen(self) -> dict[Item, str]:
        """What the person has chosen themselves and need not look at again."""
        return {
            item: label.value
            for item, label in self.own.items()
            if label.value and label.origin != "filled" and item not in self._sent_back
        }

    @cached_property
    def reused(self) -> dict[Item, str]:
        """Gold that was given on the same text in another answer. It is filled in, and can be changed."""
        if self.step.answer is None or not can_reuse(self.dossier):
            return {}
        here = (item for item in self.gold.donors if item.answer == self.step.answer)
        labels = (self.gold.labels[item][0] for item in here if item not in self.chosen)
        return {label.item: label.value for label in labels if label.value}

    @property
    def donors(self) -> list[Item]:
        """The items of other answers whose gold this page gives away, unless the person alone gave it."""
        shown = (self.gold.donors[item] for item in self._items if item in self.reused)

        def is_own(item: Item) -> bool:
            raters = {label.rater for label in self.gold.labels.get(item, [])}
            return raters == {self.rater} and item not in self.gold.rulings

        return [item for item in shown if item.step != self.step and not is_own(item)]

    @cached_property
    def values(self) -> dict[Item, str]:
        """`chosen` and `reused`, with all that follows from them."""
        values = self.reused | self.chosen
        for item, _, parts, rules, _ in self.questions:
            if rules and item not in values and (value := follows(rules, list(map(values.get, parts)))):
                values[item] = value
        return values

    @cached_property
    def to_fill(self) -> list[Item]:
        """Where what is filled in now is not what is stored, or what is stored was sent back."""

        def is_stored(item: Item) -> bool:
            label = self.own.get(item)
            if label is None or label.value is None:
                return item not in self.values
            return label.value == self.values.get(item) and not self.was_sent_back(label)

        fillable = (question.item for question in self.questions if question.item.task in FILL_INS)
        return [
            item
            for item in fillable
            if item not in self.chosen and item not in self.reused and not is_stored(item)
        ]

    @cached_property
    def unanswered(self) -> list[Item]:
        struck = {item.claim for item, value in self.values.items() if value == NOT_FACTUAL}
        return [
            item
            for item, asked, parts, _, waits in self.questions
            if asked
            and item not in self.values
            and item.claim not in struck
            and not (waits and any(self.values.get(part) in (None, UNSURE, NOT_FACTUAL) for part in parts))
        ]

    @cached_property
    def points(self) -> PointList | None:
        """The person's own key points, or else the draft that a file suggests."""
        if self.step.answer:
            return None
        suggested = (points for points in reversed(self.dossier.point_lists) if points.state == "suggested")
        return own_list(self.dossier, self.rater) or next(suggested, None)

    @property
    def was_submitted(self) -> bool:
        imported = any(label.origin == "imported" for label in self.own.values())
        return imported or (self.rater, self.step) in self.dossier.submissions

    @property
    def has_unsubmitted_work(self) -> bool:
        last_label = self.dossier.submissions.get((self.rater, self.step), 0)
        drafted = self.points is not None and self.points.state == "draft"
        return drafted or any(
            label.origin == "page" and label.key > last_label for label in self.own.values()
        )

    @property
    def is_open(self) -> bool:
        return bool(self.has_unsubmitted_work or self.unanswered or self.to_fill or self._waits_for_points)

    @property
    def _waits_for_points(self) -> bool:
        """Everyone who has a case is asked for its key points. A check asks only where nobody has been."""
        if self.step.answer or self.was_submitted:
            return False
        if Ask(self.step) in self.asks:
            return self.tasks["coverage"].enabled
        return (
            any(ask.task == "coverage" for ask in self.asks)
            and not working_list(self.dossier).points
            and all(step != self.step for _rater, step in self.dossier.submissions)
        )


def first_open(dossier: Dossier, tasks: Mapping[str, Task], rater: int) -> Questionnaire | None:
    steps = (Questionnaire(dossier, step, tasks, rater) for step in dossier.steps())
    return next((each for each in steps if each.asks and each.is_open), None)
