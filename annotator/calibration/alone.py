"""What a judge may do alone on one task: its rule, and how that rule did on blind gold."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from msgspec import structs, to_builtins

from annotator.calibration.judge_agreement import side
from annotator.calibration.limits import TaskLimits
from annotator.calibration.values import CaseValues
from annotator.model.gold import slices_before_judge
from annotator.model.records import Item, Rater
from annotator.model.rules import NOTHING, JudgeLabel, Rule, RuleSide, grade_sureness
from annotator.model.tasks import FAIL, PASS, Task
from annotator.stats.bands import Band, JudgedItems, find_bands
from annotator.stats.separation import plain_between
from annotator.stats.verdict import FAILS, PASSES
from annotator.store.judge_files import Calibration


class LabelOnGold(NamedTuple):
    case: CaseValues
    item: Item
    gold: str | None  # None is an open dispute
    label: JudgeLabel


@dataclass(frozen=True)
class Alone:
    task: Task
    rule: Rule = NOTHING
    items: int = 0  # those with gold or a dispute that the judge was asked
    taken: int = 0  # those of them that the rule leaves to the judge
    agreed: int = 0  # those of the taken that gold puts on the same side
    is_panel: bool = False

    @property
    def share(self) -> float:
        return self.taken / self.items if self.items else 0.0

    @property
    def except_slices(self) -> list[str]:
        sides = filter(None, (self.rule.passes, self.rule.fails))
        return sorted({name for each in sides for name in each.except_slices})

    def as_json(self) -> dict[str, Any]:
        counts = {"items": self.items, "taken": self.taken, "agreed": self.agreed}
        return {"share": self.share, **to_builtins(self.rule), **counts}


def labels_on_gold(cases: Iterable[CaseValues], task: Task, judge: Rater) -> list[LabelOnGold]:
    return [
        LabelOnGold(case, item, case.blind[item], label)
        for case in cases
        for item, label in case.judge_labels(judge.key, task.name).items()
        if item in case.blind
    ]


def measure(task: Task, rule: Rule, labels: Sequence[LabelOnGold], *, is_panel: bool) -> Alone:
    taken = [each for each in labels if rule.decides(task, each.label, slices_before_judge(each.case.whole))]
    agreed = sum(side(task, each.gold) == side(task, each.label.value) for each in taken)
    return Alone(task, rule, len(labels), len(taken), agreed, is_panel)


def find_rule(
    task: Task, labels: Sequence[LabelOnGold], limits: TaskLimits, lower_is_better: bool | None
) -> Rule:
    """`lower_is_better` is None for a judge whose scores have no known direction."""
    given = [each.label for each in labels if each.label.value]
    by_score = lower_is_better is not None and all(label.score is not None for label in given)
    order = _Order(task, given, by_score, by_score and bool(lower_is_better))
    bands = find_bands(_as_arrays(labels, order), limits.whole, limits.by_slice)
    passes, fails = (
        order.rule_side(each, bands[each]) if each in bands else None for each in (PASSES, FAILS)
    )
    rule = Rule(passes, fails, order.lower_is_better) if bands else NOTHING
    # These come last, so they cannot flatter the judge.
    return _without_slices(rule, [*limits.kept, *(limits.by_slice.keys() & _late_slices(labels))])


def _late_slices(labels: Sequence[LabelOnGold]) -> set[str]:
    """The slices that got a case after a judge was seen on it. Their own limits were not tested on it."""
    dossiers = {each.case.key: each.case.whole for each in labels}.values()
    return {name for each in dossiers for name in each.case.slices if name not in slices_before_judge(each)}


def brought_rule(brought: Calibration, limits: TaskLimits, alarms: Iterable[str]) -> Rule:
    """A rule from another project, without the slices for which it does not hold here."""
    stricter = [name for name, limit in limits.by_slice.items() if limit < brought.limit]
    return _without_slices(brought.alone, [*stricter, *alarms, *limits.kept])


def _without_slices(rule: Rule, names: Collection[str]) -> Rule:
    def narrowed(each: RuleSide | None) -> RuleSide | None:
        return each and structs.replace(each, except_slices=tuple(sorted({*each.except_slices, *names})))

    return structs.replace(rule, passes=narrowed(rule.passes), fails=narrowed(rule.fails))


class _Order:
    """A judge's distinct labels on each side of the pass line, from the least sure to the surest."""

    def __init__(
        self, task: Task, labels: Sequence[JudgeLabel], by_score: bool, lower_is_better: bool
    ) -> None:
        self.task, self.by_score, self.lower_is_better = task, by_score, lower_is_better
        self._is_graded = all(label.value in task.scale for label in labels)
        self._levels: dict[int, list[JudgeLabel]] = {PASSES: [], FAILS: []}
        self._ranks: dict[tuple[int, tuple[float, ...]], int] = {}
        for key, label in sorted({self._key(label): label for label in labels}.items()):
            self._ranks[key] = len(self._levels[key[0]])
            self._levels[key[0]].append(label)

    def rank(self, label: JudgeLabel) -> int:
        return self._ranks[self._key(label)] if label.value else 0

    def rule_side(self, which: int, band: Band) -> RuleSide:
        if not band.least:
            return RuleSide(self._nearest_grade(which), band.except_slices)
        left_out, kept = self._levels[which][band.least - 1 : band.least + 1]
        if self.by_score:
            sign = self._sign(which)
            low, high = sign * (left_out.score or 0.0), sign * (kept.score or 0.0)
            return RuleSide(
                sign * (high if high.is_integer() else plain_between(low, high)), band.except_slices
            )
        splits_a_grade = grade_sureness(self.task, left_out)[0] == grade_sureness(self.task, kept)[0]
        return RuleSide(kept.value or "", band.except_slices, kept.confidence if splits_a_grade else None)

    def _nearest_grade(self, which: int) -> str:
        if not self._is_graded:
            return PASS if which == PASSES else FAIL
        return self.task.scale[self.task.scale.index(self.task.pass_from) - (which == FAILS)]

    def _sign(self, which: int) -> int:
        return 1 if (which == PASSES) != self.lower_is_better else -1

    def _key(self, label: JudgeLabel) -> tuple[int, tuple[float, ...]]:
        which = side(self.task, label.value)
        if self.by_score:
            return which, (self._sign(which) * (label.score or 0.0),)
        return which, grade_sureness(self.task, label)


def _as_arrays(labels: Sequence[LabelOnGold], order: _Order) -> JudgedItems:
    rows = [
        (
            each.case.key,
            side(order.task, each.gold),
            side(order.task, each.label.value),
            order.rank(each.label),
        )
        for each in labels
    ]
    keys, gold, said, sureness = np.array(rows, np.intp).reshape(-1, 4).T
    members: dict[str, list[int]] = {}
    for case in {each.case.key: each.case for each in labels}.values():
        for name in slices_before_judge(case.whole):
            members.setdefault(name, []).append(case.key)
    slices = {name: np.isin(keys, cases) for name, cases in members.items()}
    return JudgedItems(np.unique(keys, return_inverse=True)[1], gold, said, sureness, slices)
