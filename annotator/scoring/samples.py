"""What a run's checks say about one metric: which cases people labelled, and which those speak for."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from annotator.metrics import catalog
from annotator.metrics.gaps import UNKNOWN, Gap, GapReason, MetricValue
from annotator.scoring.case_score import CaseScore
from annotator.stats.correction import MIN_SAMPLE, CorrectedMean
from annotator.stats.intervals import MIN_CASES, Array

Sides = Sequence[CaseScore]  # one case's score in a run, or in each of two runs


class Sample(NamedTuple):
    """A check's cases."""

    cases: Collection[int]  # one check's are in the order of the draw
    drawn_from: frozenset[int]
    is_tuned_on: bool  # the judge was made to fit these cases after the draw, so people's labels stand alone
    runs: frozenset[int] = frozenset()
    tasks: frozenset[str] = frozenset()  # what people are asked on those runs


@dataclass
class CheckedMetric:
    name: str
    cases: Sequence[Sides]
    samples: Sequence[Sample]

    @cached_property
    def _unlabelled(self) -> set[int]:
        """The sampled cases that still lack people's labels."""
        sampled = set[int]().union(*(sample.cases for sample in self.samples))
        return {
            _key(sides)
            for sides in self.cases
            if _key(sides) in sampled and any(_awaits_people(score, self.name) for score in sides)
        }

    @property
    def awaited(self) -> int:
        """How many of those cases people have been asked for."""
        runs = {score.graded.answer.run.key for sides in self.cases[:1] for score in sides}
        tasks = catalog.parse(self.name).metric.tasks
        asking = (each for each in self.samples if runs <= each.runs and not each.tasks.isdisjoint(tasks))
        return len(self._unlabelled & set[int]().union(*(sample.cases for sample in asking)))

    @cached_property
    def sample(self) -> Sample:
        """The finished checks as one. The cases of a check that get labelled first are no random sample."""
        done = [part for sample in self.samples if (part := self._finished_part(sample)).cases]
        drawn_from = max((sample.drawn_from for sample in done), key=len, default=frozenset[int]())
        alike = [sample for sample in done if sample.drawn_from == drawn_from]
        cases = frozenset[int]().union(*(sample.cases for sample in alike))
        return Sample(cases, drawn_from, any(sample.is_tuned_on for sample in alike))

    def _finished_part(self, sample: Sample) -> Sample:
        """Its first cases are a random sample too. They count in tens, so that no hard case picks the end."""
        for place, case in enumerate(sample.cases):
            if case in self._unlabelled:
                return sample._replace(cases=list(sample.cases)[: place - place % MIN_SAMPLE])
        return sample

    @cached_property
    def checked(self) -> list[Sides]:
        return [
            sides
            for sides in self.cases
            if _key(sides) in self.sample.cases
            and all(isinstance(score.by_people.get(self.name), float) for score in sides)
        ]

    @cached_property
    def rest(self) -> list[Sides]:
        """The other cases that could have been drawn, and to which people could give a value."""
        others = self.sample.drawn_from.difference(self.sample.cases)
        return [
            sides
            for sides in self.cases
            if _key(sides) in others
            and all(isinstance(found := s.get(self.name), float) or _awaits_labels(found) for s in sides)
        ]

    @property
    def can_correct(self) -> bool:
        return len(self.checked) >= MIN_CASES

    @property
    def speaks_for(self) -> int:
        return len(self.checked) + len(self.rest)

    def mean(self, side: int = 0) -> CorrectedMean:
        labelled = np.array([sides[side].by_people.get(self.name) for sides in self.checked], float)
        # People's labels outside the check are no random sample, so without a judge the check stands alone.
        judges = self.checked[0][side].method.judges
        stands_alone = self.sample.is_tuned_on or judges.keys().isdisjoint(
            catalog.parse(self.name).metric.tasks
        )
        judged = np.zeros(len(labelled)) if stands_alone else self._predicted(self.checked, side)
        return CorrectedMean(labelled, judged, self._predicted(self.rest, side))

    def gap(self, case: int, found: MetricValue) -> Gap | None:
        """Why the corrected figure leaves this case out, if it does."""
        if isinstance(found, Gap) and not found.reason.awaits_labels:
            return found
        return None if found is None or case in self.sample.drawn_from else UNKNOWN[GapReason.UNLABELLED]

    def _predicted(self, cases: list[Sides], side: int) -> Array:
        """The judge's values. Any guess will do for a missing one, since the check corrects that too."""
        found = (sides[side].by_judge.get(self.name) for sides in cases)
        ranges = (UNKNOWN[GapReason.UNLABELLED] if each is None else each for each in found)
        return np.array([(r.low + r.high) / 2 if isinstance(r, Gap) else r for r in ranges], float)


def _key(sides: Sides) -> int:
    return sides[-1].case.key


def _awaits_labels(found: MetricValue) -> bool:
    return isinstance(found, Gap) and found.reason.awaits_labels


def _awaits_people(score: CaseScore, name: str) -> bool:
    """In a check an ungraded passage is not taken for irrelevant: people must grade all that was ranked."""
    found, parsed = score.by_people.get(name), catalog.parse(name)
    if isinstance(found, float) and parsed.reads_grades:
        return bool(score.graded.unjudged_top(parsed.k))
    return _awaits_labels(found)
