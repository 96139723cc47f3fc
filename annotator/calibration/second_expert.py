"""People's own error rates, beside a judge's on the same items.

On each item with two blind labels or more, each person is taken in turn as the judge and each other person
as gold. The judge is set against those same single people. Every item weighs the same.
"""

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np

from annotator.calibration.values import CaseValues
from annotator.model.records import Rater
from annotator.model.tasks import Task
from annotator.stats.intervals import Array, Estimate, Rate, paired_rate, rate
from annotator.stats.verdict import is_alarming


class ErrorPair(NamedTuple):
    people: Rate
    judge: Rate
    difference: Estimate  # above zero, the judge errs more
    people_miss_limit: bool


class SecondExpert(NamedTuple):
    cases: int
    items: int
    false_pass: ErrorPair
    false_fail: ErrorPair

    @property
    def people_miss_limit(self) -> bool:
        return self.false_pass.people_miss_limit or self.false_fail.people_miss_limit

    def as_json(self) -> dict[str, Any]:
        return self._asdict() | {name: getattr(self, name)._asdict() for name in ("false_pass", "false_fail")}


def measure(cases: Iterable[CaseValues], task: Task, judge: Rater, limit: float) -> SecondExpert | None:
    """None where the judge labelled no item that two people did."""
    rows = []
    for case in cases:
        for item, label in case.judge_labels(judge.key, task.name).items():
            passes = [task.passes(values[item]) for values in case.people.values() if item in values]
            if label.value and len(passes) > 1:
                rows.append((case.key, len(passes), sum(passes), task.passes(label.value)))
    if not rows:
        return None
    keys, people, passing, judge_passes = np.array(rows, float).T
    index = np.unique(keys, return_inverse=True)[1]
    # The share of ordered pairs of people in which one fails the item and the other passes it.
    split = passing * (people - passing) / (people * (people - 1))

    def pair(gold_share: Array, judge_errs: Array) -> ErrorPair:
        totals, by_people, by_judge = (
            np.bincount(index, each).astype(float) for each in (gold_share, split, gold_share * judge_errs)
        )
        own, difference = rate(by_people, totals), paired_rate(by_judge - by_people, totals)
        return ErrorPair(own, rate(by_judge, totals), difference, is_alarming(own, by_people, limit))

    false_pass, false_fail = (
        pair(1 - passing / people, judge_passes),
        pair(passing / people, 1 - judge_passes),
    )
    return SecondExpert(int(index.max()) + 1, len(rows), false_pass, false_fail)
