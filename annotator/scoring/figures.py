"""A metric over many cases: people's figure, a judge's, or a judge's as a check has corrected it."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal, NamedTuple

import numpy as np

from annotator.metrics import catalog
from annotator.metrics.gaps import Gap, GapReason
from annotator.model.items import related_tasks
from annotator.scoring.case_score import CaseScore
from annotator.scoring.samples import CheckedMetric, Sample
from annotator.stats.correction import corrected_rate
from annotator.stats.intervals import MIN_CASES, Estimate, mean, rate
from annotator.stats.verdict import Verdict

RestsOn = Literal["human", "judge", "corrected", "trace"]


class Reliance(NamedTuple):
    """A judge that a figure rests on, and how far calibration trusts it there."""

    judge: str
    task: str
    verdict: Verdict  # on the figure's slice
    overall: Verdict


class Lean(NamedTuple):
    """One metric by the judge and by people, on the answers that both labelled."""

    judge: float
    people: float
    answers: int


class CheckSummary(NamedTuple):
    checked: int  # the cases that people labelled as a random sample
    worth: int  # how many they would have had to label, without the judge, for the same interval
    uncorrected: float | None  # the judge's own figure


@dataclass(frozen=True)
class Figure:
    name: catalog.Name
    estimate: Estimate  # without a value where no case is measured
    cases: int  # those that it speaks for
    gaps: list[Gap]  # one for each case that the metric applies to and that is left out
    judged_cases: int = 0
    judges: list[Reliance] = field(default_factory=list)
    correction: CheckSummary | None = None
    lean: Lean | None = None
    awaited: int = 0  # the cases of an unfinished check that still lack people's labels

    @property
    def rests_on(self) -> RestsOn:
        if self.name.is_of_trace:
            return "trace"
        return "human" if not self.judges else "corrected" if self.correction else "judge"

    @property
    def left_out(self) -> dict[GapReason, int]:
        return count_reasons(self.gaps)

    def as_json(self) -> dict[str, Any]:
        return self.estimate.as_json() | {
            "cases": self.cases,
            "judged_cases": self.judged_cases,
            "left_out": {reason.key: count for reason, count in self.left_out.items()},
            "rests_on": self.rests_on,
            "judges": [judge._asdict() for judge in self.judges],
            "lean": self.lean and self.lean._asdict(),
            "check": self.correction and self.correction._asdict(),
        }


def count_reasons(gaps: Iterable[Gap]) -> dict[GapReason, int]:
    return dict(Counter(gap.reason for gap in gaps).most_common())


def clipped(estimate: Estimate, least: float, most: float) -> Estimate:
    numbers = estimate.value, estimate.low, estimate.high
    return Estimate(*(None if number is None else min(most, max(least, number)) for number in numbers))


def is_patchy(cases: int, gaps: Iterable[Gap]) -> bool:
    """Whether so many cases lack labels that a check says more. The labelled ones are no random sample."""
    return 10 * sum(gap.reason.awaits_labels for gap in gaps) > cases


def only_blanks_are_measured(name: str, scores: Iterable[CaseScore]) -> bool:
    """Blank answers are wrong without any label, and say nothing of the answers that have none."""
    metric = catalog.parse(name).metric
    measured = (score for score in scores if isinstance(score.get(name), float))
    return metric.group == "answer" and bool(metric.tasks) and all(s.graded.is_blank for s in measured)


def without_reused(name: str, figure: Figure, scores: Sequence[CaseScore]) -> Figure:
    """The figure as not measured, where reused labels would stand for answers that have changed."""
    tasks = {part for task in figure.name.metric.tasks for part in related_tasks(task)}
    measured = [(score, value) for score in scores if isinstance(value := score.get(name), float)]
    reused = sum(score.graded.only_reuses(tasks) for score, _value in measured)
    if 2 * reused <= len(measured):
        return figure
    # Once the run has labels of its own, a case that was never labelled is no sign of a change.
    changed = (s for s in scores if reused == len(measured) or s.graded.is_labelled_elsewhere(tasks))
    if not is_patchy(len(measured), (gap for s in changed if isinstance(gap := s.get(name), Gap))):
        return figure
    withheld = [Gap(GapReason.UNCHANGED, value, value) for _score, value in measured]
    return Figure(figure.name, Estimate(), 0, figure.gaps + withheld, awaited=figure.awaited)


def plain(name: str, scores: Sequence[CaseScore]) -> Figure:
    """The mean over the cases that are measured."""
    parsed, found = catalog.parse(name), [score.get(name) for score in scores]
    values = [value for value in found if isinstance(value, float)]
    gaps = [value for value in found if isinstance(value, Gap)]
    if gaps and only_blanks_are_measured(name, scores):
        return Figure(parsed, Estimate(), 0, gaps + [Gap(GapReason.BLANK, v, v) for v in values])
    estimate = rate(values, [1] * len(values)) if parsed.metric.yes_no else mean(values, parsed.limits)
    return Figure(parsed, estimate, len(values), gaps)


def corrected(name: str, figure: Figure, scores: Sequence[CaseScore], samples: Sequence[Sample]) -> Figure:
    """The figure by the finished checks, or as it is while they hold too few cases."""
    check = CheckedMetric(name, [[score] for score in scores], samples)
    if not check.can_correct:
        return replace(figure, awaited=check.awaited)
    found = check.mean()
    estimate = found.estimate
    if figure.name.metric.yes_no:
        sides = found.labelled, found.judged, found.rest
        estimate = corrected_rate(*(np.column_stack([side, np.ones(len(side))]) for side in sides))
    uncorrected = plain(name, [score.by_judge for score in scores]).estimate.value if figure.judges else None
    return replace(
        figure,
        estimate=clipped(estimate, *figure.name.limits),
        cases=check.speaks_for,
        gaps=[gap for s in scores if (gap := check.gap(s.case.key, s.get(name)))],
        correction=CheckSummary(len(check.checked), found.worth, uncorrected),
        awaited=check.awaited,
    )


def lean(name: str, scores: Iterable[CaseScore]) -> Lean | None:
    """None for fewer than MIN_CASES answers, whose totals would give their labels away."""
    parsed = catalog.parse(name)
    both = (
        (score.by_judge.get(name), score.by_people.get(name))
        for score in scores
        if score.by_judge.judged_tasks(parsed)
    )
    pairs = [pair for pair in both if all(isinstance(value, float) for value in pair)]
    if len(pairs) < MIN_CASES:
        return None
    judge, people = np.array(pairs, float).mean(0)
    return Lean(float(judge), float(people), len(pairs))
