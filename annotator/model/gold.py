"""Gold, and each rater's own values. Both are worked out from a dossier and never stored.

An item's gold is its latest ruling. Without one it is the people's value (the lower median) as long
as they fall on one side of the pass line; otherwise it is disputed. A case file's gold stands in until
a person labels the item.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cache
from typing import Literal

from msgspec.structs import replace

from annotator.model.corpus_versions import points_for
from annotator.model.items import DERIVATIONS, RATER_DERIVATIONS, derive, wholes
from annotator.model.key_points import rival_lists, working_list
from annotator.model.records import Dossier, Item, Label, Ruling, Threshold
from annotator.model.reuse import can_reuse, donors
from annotator.model.tasks import FAIL, NOT_FACTUAL, PASS, UNSURE, Task


@dataclass(slots=True)
class Gold:
    values: dict[Item, str] = field(default_factory=dict)  # grades on the task's scale, derived ones too
    disputed: list[Item] = field(default_factory=list)  # people differ, or one is unsure
    undecided: list[Item] = field(default_factory=list)  # it would follow from parts that are disputed
    not_factual: set[int] = field(default_factory=set)  # claims; none of their items is above
    labels: dict[Item, list[Label]] = field(default_factory=dict)  # what each item rests on
    rulings: dict[Item, Ruling] = field(default_factory=dict)
    donors: dict[Item, Item] = field(default_factory=dict)  # for a reused label, the item that it is from

    def was_given(self, item: Item) -> bool:
        """Whether somebody gave its value, as against its following from others."""
        return item in self.labels or item in self.rulings


def final_gold(dossier: Dossier, tasks: Mapping[str, Task], corpus: int | None = None) -> Gold:
    """Gold with everything in it, for one corpus version: the current one unless another is named."""
    return _settle(dossier, tasks, blind=False, corpus=corpus or dossier.corpus)


def blind_gold(dossier: Dossier, tasks: Mapping[str, Task]) -> Gold:
    """Gold that no judge has influenced. The verdict on a judge rests on this."""
    return _settle(dossier, tasks, blind=True, corpus=None)


def reviewed_gold(dossier: Dossier, tasks: Mapping[str, Task]) -> Gold:
    """`blind_gold` with every later ruling and change."""
    return _settle(dossier, tasks, blind=False, corpus=None)


def slices_before_judge(dossier: Dossier) -> list[str]:
    """The case's slices when a judge was first seen beside its gold. Only these may shape a judge's rule.

    Otherwise a lead could gather the judge's errors in a new slice, and the rule would except them.
    """
    return list(next((e.slices for e in dossier.exposures if e.slices is not None), dossier.case.slices))


def as_judges_were_seen(dossier: Dossier) -> Dossier:
    """The case with the claims, key points and slices that it had when a judge was seen beside its gold.

    Otherwise a lead could take a judge's errors out of its verdict by editing the items that it got wrong.
    """
    slices = list(dict.fromkeys([*dossier.case.slices, *slices_before_judge(dossier)]))
    if slices != dossier.case.slices:
        dossier = replace(dossier, case=replace(dossier.case, slices=slices))
    seen = [exposure for exposure in dossier.exposures if exposure.claims or exposure.points]
    if not seen:
        return dossier
    claims_then = {exposure.step.answer: exposure.claims for exposure in reversed(seen)}
    answers = []
    for answer in dossier.answers:
        ever = {claim.key: claim for claim in answer.claims + answer.replaced_claims}
        then = [ever[key] for key in claims_then.get(answer.key, ())]
        answers.append(replace(answer, claims=then) if then else answer)

    now, written = working_list(dossier), {p.id: p for each in dossier.point_lists for p in each.points}
    dropped = {id for exposure in seen for id in exposure.points} - {point.id for point in now.points}
    return replace(dossier, answers=answers, dropped_points=[written[id] for id in sorted(dropped)])


CaseState = Literal["gold", "no_gold", "disputed", "waiting"]


def case_state(dossier: Dossier, gold: Gold) -> CaseState:
    """Whether a case can be exported. A dispute about one answer holds back only that answer."""
    if dossier.waiting:
        return "waiting"
    if any(item.answer is None for item in gold.disputed) or rival_lists(dossier):
        return "disputed"
    return "gold" if gold.values or not working_list(dossier).is_empty else "no_gold"


def _settle(dossier: Dossier, tasks: Mapping[str, Task], *, blind: bool, corpus: int | None) -> Gold:
    """With a `corpus` it is final gold, which also takes labels that were carried over or can be reused."""
    labels: dict[Item, list[Label]] = {}
    for label in submitted_labels(dossier, blind=blind):
        labels.setdefault(label.item, []).append(label)
    stand_ins = ("fallback", "carried") if corpus else ("fallback",)
    latest = {la.item: la for la in dossier.labels if la.origin in stand_ins and (la.blind or not blind)}
    for item, label in latest.items():
        if label.value:
            labels.setdefault(item, [label])
    rulings = {ruling.item: ruling for ruling in dossier.rulings if ruling.blind or not blind}

    settled = {item: _consensus(tasks[item.task], given) for item, given in labels.items()}
    for item, ruling in list(rulings.items()):
        if ruling.value and _is_outdated(ruling, tasks[item.task], labels.get(item, [])):
            settled[item] = None
            del rulings[item]
        elif ruling.value:
            settled[item] = ruling.value
    reused = donors(dossier, tasks, settled) if corpus and can_reuse(dossier) else {}
    for item, donor in reused.items():
        ruled = rulings.get(donor)
        author = ruled.lead if ruled and ruled.value else labels[donor][0].rater
        settled[item] = settled[donor]
        labels[item] = [Label(item, author, settled[donor], "reused", blind=False)]

    is_current = _is_current(dossier, corpus)
    gold = Gold(
        labels={item: given for item, given in labels.items() if is_current(item)},
        rulings={item: ruling for item, ruling in rulings.items() if ruling.value and is_current(item)},
        donors={item: donor for item, donor in reused.items() if is_current(item)},
    )
    kept = {item: value for item, value in settled.items() if item in gold.labels or item in gold.rulings}
    _complete(gold, kept, wholes(dossier, corpus))
    return gold


def _is_outdated(ruling: Ruling, task: Task, labels: list[Label]) -> bool:
    """A ruling is open again once somebody contradicts it under a newer guideline."""
    newer = (label for label in labels if label.guideline > ruling.guideline and label.origin != "carried")
    return any(task.passes(label.value) != task.passes(ruling.value) for label in newer)


def _consensus(task: Task, labels: list[Label]) -> str | None:
    values = [label.value for label in labels]
    if UNSURE in values:
        return None
    if values.count(values[0]) == len(values):
        return values[0]
    if NOT_FACTUAL in values or len(set(map(task.passes, values))) > 1:
        return None
    return sorted(values, key=task.scale.index)[(len(values) - 1) // 2]


def _complete(gold: Gold, settled: dict[Item, str | None], parts_of: dict[Item, list[Item]]) -> None:
    gold.not_factual = _not_factual(settled)
    for item, value in (derive(parts_of, settled, DERIVATIONS) | settled).items():
        if item.claim not in gold.not_factual:
            if value is None:
                gold.disputed.append(item)
            else:
                gold.values[item] = value
    if disputed := set(gold.disputed):
        open_wholes = (whole for whole in parts_of if whole not in gold.values and whole not in disputed)
        gold.undecided = [whole for whole in open_wholes if disputed.intersection(parts_of[whole])]


def _not_factual(values: Mapping[Item, str | None]) -> set[int]:
    return {item.claim for item, value in values.items() if value == NOT_FACTUAL and item.claim}


def _is_current(dossier: Dossier, corpus: int | None = None) -> Callable[[Item], bool]:
    """Labels on replaced claims, dropped key points and other versions' chunks are only history."""
    claims = {None, *(claim.key for answer in dossier.answers for claim in answer.claims)}
    points = cache(lambda answer: {p.id for p in points_for(dossier, answer).points + dossier.dropped_points})
    retired = {key for key, chunk in dossier.chunks.items() if corpus and chunk.corpus != corpus}
    return lambda item: (
        item.claim in claims
        and (item.point is None or item.point in points(item.answer))
        and (bool(item.answer) or item.source not in retired)
    )


def submitted_labels(dossier: Dossier, *, blind: bool = False) -> list[Label]:
    """Each person's last submitted label on each item, or their last blind one."""
    latest = {}
    for label in dossier.labels:
        item, rater, origin = label.item, label.rater, label.origin
        if origin in ("page", "filled"):
            counts = label.key <= dossier.submissions.get((rater, item.step), 0)
        else:
            counts = origin == "imported"
        if counts and (label.blind or not blind):
            latest[rater, item] = label
    return [label for label in latest.values() if label.value]


def people_values(dossier: Dossier) -> dict[int, dict[Item, str]]:
    """Each person's blind grades with what follows from them, for agreement between people."""
    is_current, parts_of = _is_current(dossier), wholes(dossier)
    given: dict[int, dict[Item, str]] = {}
    for label in submitted_labels(dossier, blind=True):
        if label.value and label.value != UNSURE and is_current(label.item):
            given.setdefault(label.rater, {})[label.item] = label.value
    graded = {}
    for rater, values in given.items():
        dropped = _not_factual(values)
        with_derived = values | derive(parts_of, values, RATER_DERIVATIONS)
        graded[rater] = {item: value for item, value in with_derived.items() if item.claim not in dropped}
    return graded


def judge_values(
    dossier: Dossier, thresholds: Mapping[tuple[int, str], Threshold]
) -> dict[int, dict[Item, str | None]]:
    """Each judge's latest values with what follows from them: a grade, pass, fail, or None for no label.

    A score counts only once it has a threshold. A whole that a failure leaves open has no label either.
    """
    is_current, parts_of = _is_current(dossier), wholes(dossier)
    given: dict[int, dict[Item, str | None]] = {}
    for label in dossier.judged:
        value = label.value
        if value is None and label.score is not None:
            threshold = thresholds.get((label.rater, label.item.task))
            if threshold is None:
                continue
            value = PASS if threshold.passes(label.score) else FAIL
        if is_current(label.item):
            given.setdefault(label.rater, {})[label.item] = value
    for values in given.values():
        derived = derive(parts_of, values, RATER_DERIVATIONS)
        failed = {item for item, value in values.items() if value in (None, UNSURE, NOT_FACTUAL)}
        for whole, parts in parts_of.items():
            if whole not in values and not failed.isdisjoint(parts):
                values[whole] = None
        values.update(dict.fromkeys(failed) | derived)
    return given
