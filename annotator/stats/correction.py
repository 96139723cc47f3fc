"""A judge's figure, corrected by people's labels on a random sample of the same run.

Prediction-powered inference with power tuning (Angelopoulos, Duchi and Zrnic, 2023), taken by case.
"""

from dataclasses import dataclass
from functools import cached_property
from math import sqrt

import numpy as np
from numpy.typing import ArrayLike

from annotator.stats.intervals import Z_TWO_SIDED, Array, Estimate, student_t, wilson

MIN_SAMPLE = 10


@dataclass(frozen=True)
class CorrectedMean:
    """The mean that people would give all cases. It holds only if the sample was drawn at random.

    `labelled` and `judged` are people's and the judge's values on the sampled cases, and `rest` the
    judge's on the others. For two runs, each is the difference on the same cases.
    """

    labelled: Array
    judged: Array
    rest: Array

    def minus(self, other: "CorrectedMean") -> "CorrectedMean":
        return CorrectedMean(
            self.labelled - other.labelled, self.judged - other.judged, self.rest - other.rest
        )

    @cached_property
    def weight(self) -> float:
        """How much of the judge is used: 0 where it is constant or tells nothing about people."""
        if len(self.labelled) < 2 or len(self.rest) < 2:
            return 0
        spread = float(self.judged.var(ddof=1) + len(self.labelled) / len(self.rest) * self.rest.var(ddof=1))
        return (
            float(np.clip(np.cov(self.labelled, self.judged)[0, 1] / spread, 0, 1)) if spread > 1e-12 else 0
        )

    def value_at(self, weight: float) -> float:
        shift = float(self.rest.mean() - self.judged.mean()) if weight else 0
        return float(self.labelled.mean()) + weight * shift

    @property
    def estimate(self) -> Estimate:
        """Without an interval below MIN_SAMPLE cases.

        Where the sample shows no spread at all, the interval is Wilson's for an event that was never seen.
        """
        value, cases = self.value_at(self.weight), len(self.labelled)
        if cases < MIN_SAMPLE:
            return Estimate(value)
        if (variance := self._variance(cases)) < 1e-12:
            half = wilson(0, cases, Z_TWO_SIDED)[1]
        else:
            half = student_t(cases - 1) * sqrt(variance * (cases - 1) / (cases - 2))
        return Estimate(value, value - half, value + half)

    @property
    def worth(self) -> int:
        """How many labelled cases would give as narrow an interval without the judge."""
        cases = len(self.labelled)
        if not self.weight:
            return cases
        worth = float(self.labelled.var(ddof=1)) / max(self._variance(cases), 1e-12)
        return round(min(max(worth, cases), cases + len(self.rest)))

    def more_to_settle(self, among: int) -> int | None:
        """How many more sampled cases would make a difference of this size clear. None if all would not."""
        cases, size = len(self.labelled), abs(self.value_at(self.weight))
        larger = np.arange(max(cases + 1, MIN_SAMPLE), cases + len(self.rest) + 1)
        if cases < MIN_SAMPLE or not len(larger):
            return None
        residual, between = self._spreads
        variance = (residual / larger + between / (cases + len(self.rest))) * (larger - 1) / (larger - 2)
        enough = larger[_joint_t(larger - 1, among) * np.sqrt(variance) < size]
        return int(enough[0]) - cases if len(enough) else None

    @cached_property
    def _spreads(self) -> tuple[float, float]:
        between = self.weight**2 * float(self.rest.var(ddof=1)) if self.weight else 0
        return float((self.labelled - self.weight * self.judged).var(ddof=1)), between

    def _variance(self, cases: int) -> float:
        residual, between = self._spreads
        return residual / cases + between / max(1, len(self.rest))


def joint_sign(change: Estimate, cases: int, among: int) -> int:
    """The sign of a t interval once it is widened to hold for `among` differences together (Bonferroni)."""
    if change.value is None or change.high is None:
        return 0
    half = (change.high - change.value) * float(_joint_t(cases - 1, among)) / student_t(cases - 1)
    return Estimate(change.value, change.value - half - 1e-9, change.value + half + 1e-9).sign


def _joint_t(degrees: ArrayLike, among: int) -> Array:
    """At least two are assumed, since on few cases a t interval misses slightly more often than it says."""
    from scipy.special import stdtrit

    return np.asarray(stdtrit(degrees, 1 - 0.025 / max(2, among)))


def corrected_rate(labelled: Array, judged: Array, rest: Array) -> Estimate:
    """The share of items that people would pass. It holds only if the sample was drawn at random.

    Each argument has a row per case: the items passed, and all items. `labelled` and `judged` are people's
    and the judge's counts on the sample, and `rest` the judge's on the other cases. Each side has its own
    totals, since people drop claims that are not factual and the judge may give no label.

    Undefined without a labelled item, and without an interval below MIN_SAMPLE cases. Where the judge
    is constant, or there is no rest, it is the people's own rate.
    """
    used = labelled[:, 1] + judged[:, 1] > 0
    labelled, judged, rest = labelled[used], judged[used], rest[rest[:, 1] > 0]
    cases, items = len(labelled), float(labelled[:, 1].sum())
    if not items:
        return Estimate()
    people, by_people = _pooled(labelled)
    by_judge = np.zeros(cases)
    weight = shift = rest_variance = 0.0
    if cases > 1 and len(rest) > 1 and judged.any():
        (judge, by_judge), (elsewhere, by_rest) = _pooled(judged), _pooled(rest)
        shift, rest_variance = elsewhere - judge, float(by_rest.var(ddof=1)) / len(rest)
        spread = float(by_judge.var(ddof=1)) + cases * rest_variance
        if spread > 1e-12:
            weight = float(np.clip(np.cov(by_people, by_judge)[0, 1] / spread, 0, 1))
    value = float(np.clip(people + weight * shift, 0, 1))
    if cases < MIN_SAMPLE:
        return Estimate(value)
    variance = float((by_people - weight * by_judge).var(ddof=1)) / cases + weight**2 * rest_variance
    variance = variance * (cases - 1) / (cases - 2) + 1 / items**2
    smoothed = (value * items + 0.5) / (items + 1)
    return Estimate(value, *wilson(value, smoothed * (1 - smoothed) / variance, student_t(cases - 1)))


def _pooled(counts: Array) -> tuple[float, Array]:
    """The pooled rate, and each case's residual from it."""
    passes, items = counts.T
    share = float(passes.sum() / items.sum())
    return share, (passes - share * items) / items.mean()
