"""Judges that give a number: how well it separates what people pass from what they fail."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from annotator.blindness import tuning
from annotator.calibration import shares
from annotator.calibration.reporting import Report
from annotator.calibration.values import CaseValues
from annotator.errors import Refused
from annotator.language import _
from annotator.model.records import Item, Label, Rater, Threshold
from annotator.model.tasks import Task
from annotator.stats import separation
from annotator.stats.intervals import Array, Estimate, Flags, mean
from annotator.store import Project, labels, raters


def latest_labels(case: CaseValues, judge: Rater) -> dict[Item, Label]:
    return case.latest_labels.get(judge.key, {})


def scored_tasks(report: Report) -> dict[Rater, list[Task]]:
    """Each judge that gave scores, with a threshold or without."""
    names = defaultdict(set)
    for case in report.cases:
        for label in case.whole.judged:
            if label.score is not None and label.rater not in report.panels:
                names[label.rater].add(label.item.task)
    return {
        report.raters[judge]: [task for task in report.tasks.values() if task.name in names[judge]]
        for judge in sorted(names)
    }


class ShareFit(NamedTuple):
    points: list[tuple[float, float]]  # gold's share and the judge's score
    correlation: float | None
    error: Estimate  # the score minus gold's share
    distance: Estimate  # the same without its sign


@dataclass
class Scores:
    report: Report
    judge: Rater
    task: Task
    hidden: Collection[int]  # the test split, which must have no say in a threshold and so is in no figure
    assume_lower: bool | None = None  # the direction that the lead names, where no threshold settles it

    @property
    def threshold(self) -> Threshold | None:
        return self.report.thresholds.get((self.judge.key, self.task.name))

    @cached_property
    def lower_is_better(self) -> bool:
        if self.threshold:
            return self.threshold.lower_is_better
        if self.assume_lower is not None:
            return self.assume_lower
        return any(label.details.get("lower_is_better") for label in self._labels)

    @property
    def _labels(self) -> list[Label]:
        every = (label for case in self.report.cases for label in latest_labels(case, self.judge).values())
        return [label for label in every if label.item.task == self.task.name]

    @property
    def items(self) -> int:
        return len(self._compared)

    @cached_property
    def auc(self) -> float | None:
        upward, passes, _cases = self._columns
        return separation.auc(upward, passes)

    @cached_property
    def bins(self) -> list[separation.Bin]:
        """In the judge's own numbers, lowest first."""
        upward, passes, cases = self._columns
        return separation.reliability(upward * self._sign, passes, cases)

    @cached_property
    def suggestion(self) -> separation.SuggestedThreshold | None:
        found = separation.suggest_threshold(*self._columns)
        return found and found._replace(value=found.value * self._sign)

    def span(self, passed: bool) -> dict[str, float]:
        """The lowest and highest score among those that the suggestion passes, or fails."""
        cut = self._suggested()
        side = [score for score, _passes, _case in self._compared if cut.passes(score) == passed]
        return {"low": min(side), "high": max(side)} if side else {}

    @cached_property
    def share(self) -> ShareFit | None:
        """Where the score is really a share, how close it comes to the same share from gold."""
        points, errors = [], defaultdict(list)
        for case, item, score in self._scores():
            gold = shares.of(case, item)
            if not 0 <= score <= 1:
                return None
            if gold is not None:
                points.append((gold, 1 - score if self.lower_is_better else score))
                errors[case.key].append(points[-1][1] - gold)
        if not points:
            return None
        signed, unsigned = ([np.mean(form(each)) for each in errors.values()] for form in (np.array, np.abs))
        correlation = separation.rank_correlation(*np.array(points).T)
        return ShareFit(points, correlation, mean(signed, (-1, 1)), mean(unsigned, (0, 1)))

    def adopt_suggestion(self, project: Project) -> Rater:
        """Make a new judge of the same scores, under the suggested threshold."""
        threshold, task = self._suggested(), self.task.name
        name = f"{self.judge.name} ({task} {'≤' if threshold.lower_is_better else '≥'} {threshold.value:g})"
        with project.writing():
            if raters.named(project, name):
                raise Refused(_("There is already a judge called “%(name)s”.", name=name))
            copy = raters.ensure(project, name, "judge")
            tuning.set_threshold(project, copy, task, threshold)
            labels.add(project, (replace(label, rater=copy.key, value=None) for label in self._labels))
        return copy

    def _suggested(self) -> Threshold:
        if self.suggestion is None:
            raise Refused(_("There is too little gold to suggest a threshold."))
        return Threshold(self.suggestion.value, self.lower_is_better)

    @property
    def _sign(self) -> int:
        return -1 if self.lower_is_better else 1

    def _scores(self) -> Iterator[tuple[CaseValues, Item, float]]:
        for case in (case for case in self.report.cases if case.key not in self.hidden):
            for item, label in case.in_run(latest_labels(case, self.judge)).items():
                if item.task == self.task.name and label.score is not None:
                    yield case, item, label.score

    @cached_property
    def _compared(self) -> list[tuple[float, bool, int]]:
        return [
            (score, self.task.passes(gold), case.key)
            for case, item, score in self._scores()
            if (gold := case.blind.get(item))
        ]

    @property
    def _columns(self) -> tuple[Array, Flags, separation.Cases]:
        """The scores are turned so that higher is better."""
        values, passes, cases = np.array(self._compared, float).reshape(-1, 3).T
        return values * self._sign, passes.astype(bool), cases.astype(np.intp)
