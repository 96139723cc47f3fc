"""A metric over many cases: people's figure, a judge's, or a judge's as a check has corrected it."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal, NamedTuple

import numpy as np

from annotator.metrics import catalog
from annotator.metrics.gaps import UNKNOWN, Gap, GapReason, MetricValue
from annotator.scoring.case_score import CaseScore
from annotator.stats.correction import CorrectedMean, corrected_rate
from annotator.stats.intervals import MIN_CASES, Array, Estimate, mean, rate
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


class Sample(NamedTuple):
    """A check's cases."""

    cases: frozenset[int]
    drawn_from: frozenset[int]
    is_tuned_on: bool  # the judge was made to fit these cases after the draw, so people's labels stand alone

    def speaks_for(self, key: int) -> bool:
        return key in self.drawn_from and key not in self.cases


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


def plain(name: str, scores: Sequence[CaseScore]) -> Figure:
    """The mean over the cases that are measured."""
    parsed, found = catalog.parse(name), [score.get(name) for score in scores]
    values = [value for value in found if isinstance(value, float)]
    gaps = [value for value in found if isinstance(value, Gap)]
    if gaps and parsed.metric.tasks and sum(score.graded.is_blank for score in scores) >= len(values):
        # Blank answers are wrong without any label, and say nothing of the answers that have none.
        measured = (s for s, value in zip(scores, found, strict=True) if isinstance(value, float))
        if parsed.metric.group == "answer" and all(score.graded.is_blank for score in measured):
            return Figure(parsed, Estimate(), 0, gaps + [Gap(GapReason.BLANK, v, v) for v in values])
    estimate = rate(values, [1] * len(values)) if parsed.metric.yes_no else mean(values, parsed.limits)
    return Figure(parsed, estimate, len(values), gaps)


def by_people(score: CaseScore, name: str) -> MetricValue:
    """People's value in a check, for which they must also have graded every passage that was ranked."""
    found, parsed = score.by_people.get(name), catalog.parse(name)
    if (
        isinstance(found, float)
        and "relevance" in parsed.metric.tasks
        and score.graded.unjudged_top(parsed.k)
    ):
        return UNKNOWN[GapReason.INCOMPLETE]
    return found


def awaits_labels(found: MetricValue) -> bool:
    return isinstance(found, Gap) and found.reason.awaits_labels


def finished(samples: Iterable[Sample], awaited: set[int]) -> Sample:
    """The finished checks as one. The cases of a check that get labelled first are no random sample."""
    done = [sample for sample in samples if awaited.isdisjoint(sample.cases)]
    drawn_from = max((sample.drawn_from for sample in done), key=len, default=frozenset[int]())
    alike = [sample for sample in done if sample.drawn_from == drawn_from]
    cases = frozenset[int]().union(*(sample.cases for sample in alike))
    return Sample(cases, drawn_from, any(sample.is_tuned_on for sample in alike))


def predicted(scores: Iterable[CaseScore], name: str) -> Array:
    """The judge's value for each case. Any stand-in for a missing one will do: the check corrects it too."""
    found = (score.by_judge.get(name) for score in scores)
    ranges = (UNKNOWN[GapReason.UNLABELLED] if each is None else each for each in found)
    return np.array([(each.low + each.high) / 2 if isinstance(each, Gap) else each for each in ranges], float)


def could_be_checked(score: CaseScore, name: str) -> bool:
    """Whether people could give the case a value, so that a check speaks for it."""
    found = score.get(name)
    return isinstance(found, float) or awaits_labels(found)


def correct(
    name: str, sample: Sample, checked: Sequence[CaseScore], rest: Sequence[CaseScore]
) -> CorrectedMean:
    labelled = np.array([score.by_people.get(name) for score in checked], float)
    judged = np.zeros(len(checked)) if sample.is_tuned_on else predicted(checked, name)
    return CorrectedMean(labelled, judged, predicted(rest, name))


def beyond(sample: Sample, key: int, found: MetricValue) -> Gap | None:
    """The gap of a case that the check does not speak for."""
    if isinstance(found, Gap) and not found.reason.awaits_labels:
        return found
    return None if found is None or key in sample.drawn_from else UNKNOWN[GapReason.UNLABELLED]


def corrected(name: str, figure: Figure, scores: Sequence[CaseScore], samples: Sequence[Sample]) -> Figure:
    """The figure by the finished checks, or as it is while they hold too few cases."""
    sampled = [score for score in scores if any(score.case.key in sample.cases for sample in samples)]
    awaited = {score.case.key for score in sampled if awaits_labels(by_people(score, name))}
    sample = finished(samples, awaited)
    checked = [s for s in sampled if s.case.key in sample.cases and isinstance(s.by_people.get(name), float)]
    if len(checked) < MIN_CASES:
        return replace(figure, awaited=len(awaited))
    rest = [s for s in scores if sample.speaks_for(s.case.key) and could_be_checked(s, name)]
    found = correct(name, sample, checked, rest)
    estimate = found.estimate
    if figure.name.metric.yes_no:
        sides = found.labelled, found.judged, found.rest
        estimate = corrected_rate(*(np.column_stack([side, np.ones(len(side))]) for side in sides))
    uncorrected = plain(name, [score.by_judge for score in scores]).estimate.value if figure.judges else None
    return replace(
        figure,
        estimate=clipped(estimate, *figure.name.limits),
        cases=len(checked) + len(rest),
        gaps=[gap for s in scores if (gap := beyond(sample, s.case.key, s.get(name)))],
        correction=CheckSummary(len(checked), found.worth, uncorrected),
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
