"""One judge against gold, on one task and slice."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from annotator.calibration.values import CaseValues, Reference
from annotator.model.records import Item, Rater
from annotator.model.tasks import FAIL, PASS, Task
from annotator.stats.agreement import AC1, ALPHA, KAPPA, WEIGHTED_KAPPA, Coefficient
from annotator.stats.intervals import Array, Estimate, Rate, rate
from annotator.stats.verdict import FAILS, OPEN, PASSES, Assessment, Verdict, assess
from annotator.store.judge_files import Calibration

NOT_JUDGED = ""  # the judge was never asked, which is not the same as giving no label


def gold_rows(task: Task) -> tuple[str | None, ...]:
    """The rows of a tally. None is an open dispute."""
    return (*task.scale, None)


def judge_columns(task: Task) -> tuple[str | None, ...]:
    """The columns of a tally. None is no label."""
    return (*task.scale, FAIL, PASS, None, NOT_JUDGED)


def side(task: Task, value: str | None) -> int:
    return OPEN if value is None else PASSES if task.passes(value) else FAILS


@dataclass(frozen=True)
class Tally:
    """For each case, how often each of `gold_rows` met each of `judge_columns`."""

    cases: Mapping[int, int]  # each case's key, and its place in `counts`
    counts: Array

    def within(self, keys: Iterable[int]) -> "Tally":
        kept = sorted(filter(self.cases.__contains__, keys))
        counts = self.counts[[self.cases[key] for key in kept]]
        return Tally({key: place for place, key in enumerate(kept)}, counts)


def tally(
    cases: Iterable[CaseValues], judge: int, tasks: Mapping[str, Task], *, reviewed: bool = False
) -> dict[str, Tally]:
    """By task, over the cases that have gold for it."""
    cells = {
        name: {
            (gold, said): (row, column)
            for row, gold in enumerate(gold_rows(task))
            for column, said in enumerate(judge_columns(task))
        }
        for name, task in tasks.items()
    }
    found: dict[str, dict[int, int]] = defaultdict(dict)
    entries: dict[str, list[tuple[int, int, int, int]]] = defaultdict(list)
    for case in cases:
        met = _meetings(case.reviewed if reviewed else case.blind, case.judges.get(judge, {}))
        for (name, gold, said), count in met.items():
            if name in tasks:
                place = found[name].setdefault(case.key, len(found[name]))
                entries[name].append((place, *cells[name][gold, said], count))
    tallies = {}
    for name, task in tasks.items():
        counts = np.zeros((len(found[name]), len(gold_rows(task)), len(judge_columns(task))))
        index, row, column, times = np.array(entries[name], int).reshape(-1, 4).T
        counts[index, row, column] = times
        tallies[name] = Tally(found[name], counts)
    return tallies


def _meetings(
    gold: Reference, said: Mapping[Item, str | None]
) -> Counter[tuple[str, str | None, str | None]]:
    return Counter([(item.task, value, said.get(item, NOT_JUDGED)) for item, value in gold.items()])


@dataclass
class JudgeRow:
    judge: Rater
    task: Task
    slice: str | None
    limit: float
    tally: Tally
    mixed: bool = False  # several models answered under one name
    brought: Calibration | None = None  # measured in another project; it stands in where data is lacking

    @cached_property
    def outcomes(self) -> Array:
        """For each case, the 3 x 3 counts of FAILS, PASSES and OPEN, gold against judge."""
        rows = np.eye(3)[[side(self.task, value) for value in gold_rows(self.task)]]
        columns = np.eye(3)[[side(self.task, value) for value in judge_columns(self.task)[:-1]]]
        return np.asarray(rows.T @ self.tally.counts[:, :, :-1] @ columns)

    @cached_property
    def assessment(self) -> Assessment:
        found = assess(self.outcomes, self.limit)
        if self.mixed and found.verdict == "trusted":
            return replace(found, verdict="not_enough_data")
        return found

    @property
    def verdict(self) -> Verdict:
        if self.brought is None:
            return self.assessment.verdict
        if self.slice is None:
            return self.brought.figures.verdict
        return self.brought.slices.get(self.slice, "not_enough_data")

    @property
    def false_pass(self) -> Rate:
        return self.assessment.false_pass

    @property
    def false_fail(self) -> Rate:
        return self.assessment.false_fail

    @property
    def worst_rate(self) -> float:
        return max(self.false_pass.value or 0, self.false_fail.value or 0)

    @property
    def leans_lenient(self) -> bool:
        """Whether false passes are the graver error: the one that alarms, or else the larger."""
        leniency = self.assessment.too_lenient, self.false_pass.value or 0
        strictness = self.assessment.too_strict, self.false_fail.value or 0
        return leniency >= strictness

    @property
    def errors(self) -> int:
        return round(self.false_pass.events + self.false_fail.events)

    @property
    def cases(self) -> int:
        return len(self._binary)

    @property
    def items(self) -> int:
        return int(self._binary.sum())

    @property
    def no_verdict(self) -> int:
        return int(self.outcomes[:, :OPEN, OPEN].sum())

    @property
    def disputed(self) -> int:
        return int(self.outcomes[:, OPEN].sum())

    @property
    def not_judged(self) -> int:
        return int(self.tally.counts[:, :-1, -1].sum())

    @cached_property
    def graded(self) -> bool:
        """Whether the judge used the task's scale throughout. If not, only the pass line is compared."""
        return not self.tally.counts[:, :-1, len(self.task.scale) : -2].any()

    @property
    def scale(self) -> tuple[str, ...]:
        """The rows and columns of `confusion`."""
        return self.task.scale if self.graded else (FAIL, PASS)

    @cached_property
    def confusion(self) -> list[list[int]]:
        """The rows are gold."""
        return [list(map(int, row)) for row in (self._full if self.graded else self._binary).sum(0)]

    @cached_property
    def agreement(self) -> Estimate:
        return _agreement(self._full) if self.graded else Estimate()

    @cached_property
    def kappa(self) -> Estimate:
        return self._on_scale(KAPPA)

    @cached_property
    def weighted_kappa(self) -> Estimate:
        return self._on_scale(WEIGHTED_KAPPA)

    @cached_property
    def alpha(self) -> Estimate:
        return self._on_scale(ALPHA)

    @cached_property
    def ac1(self) -> Estimate:
        return self._on_scale(AC1)

    @cached_property
    def binary_agreement(self) -> Estimate:
        return _agreement(self._binary)

    @cached_property
    def binary_kappa(self) -> Estimate:
        return KAPPA.between(self._binary)

    @cached_property
    def binary_alpha(self) -> Estimate:
        return ALPHA.between(self._binary)

    def _on_scale(self, coefficient: Coefficient) -> Estimate:
        return coefficient.between(self._full) if self.graded else Estimate()

    @cached_property
    def _binary(self) -> Array:
        return _compared(self.outcomes[:, :OPEN, :OPEN])

    @cached_property
    def _full(self) -> Array:
        return _compared(self.tally.counts[:, :-1, : len(self.task.scale)])

    def figures(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in _FIGURES}


_FIGURES = (
    *("cases", "items", "no_verdict", "disputed", "not_judged", "false_pass", "false_fail"),
    *("agreement", "kappa", "weighted_kappa", "alpha", "ac1"),
    *("binary_agreement", "binary_kappa", "binary_alpha", "scale", "confusion"),
)


def _compared(confusions: Array) -> Array:
    return confusions[np.flatnonzero(confusions.sum((1, 2)))]


def _agreement(confusions: Array) -> Rate:
    return rate(np.trace(confusions, axis1=1, axis2=2), confusions.sum((1, 2)))
