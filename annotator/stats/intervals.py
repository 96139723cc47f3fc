"""95% intervals for rates, means and paired differences. Every argument has one number per case."""

from dataclasses import dataclass
from functools import cache
from math import sqrt

import numpy as np
from numpy.typing import ArrayLike, NDArray

Array = NDArray[np.float64]
Flags = NDArray[np.bool_]

MIN_CASES = 5  # below this there are values and counts, but no intervals
Z_TWO_SIDED = 1.959964
Z_ONE_SIDED = 1.645
LEAST_CORRELATION = 0.2  # assumed within a case, because a few errors cannot reveal it


@dataclass(frozen=True)
class Estimate:
    """A value with its two-sided 95% interval. None is undefined; nothing is ever NaN."""

    value: float | None = None
    low: float | None = None
    high: float | None = None

    @property
    def sign(self) -> int:
        """1 or -1 where the whole interval lies on that side of zero, else 0."""
        if self.low is None or self.high is None:
            return 0
        return (self.low > 0) - (self.high < 0)

    def as_json(self) -> dict[str, float | None]:
        return {"value": self.value, "low": self.low, "high": self.high}


@dataclass(frozen=True)
class Rate(Estimate):
    lower_bound: float | None = None  # one-sided 95%: these two are held against a limit
    upper_bound: float | None = None
    events: float = 0
    total: int = 0
    effective_total: float = 0  # how many independent items the total is worth


@cache
def student_t(degrees: int) -> float:
    """The multiplier of a two-sided 95% interval."""
    from scipy.special import stdtrit

    return float(stdtrit(degrees, 0.975))


def wilson(share: float, size: float, z: float) -> tuple[float, float]:
    """The score interval of Wilson (1927). It always holds the share, also at 0 and 1."""
    pull = z * z / size
    centre = (share + pull / 2) / (1 + pull)
    half = sqrt(pull * share * (1 - share) + pull * pull / 4) / (1 + pull)
    return max(0.0, min(share, centre - half)), min(1.0, max(share, centre + half))


def rate(events: ArrayLike, totals: ArrayLike) -> Rate:
    """The pooled share of events among items: Wilson's interval on an effective size (Kish, 1965).

    Undefined without items. With fewer than MIN_CASES entries there is no interval; an entry
    without items counts as a case that was looked at.
    """
    x, m = np.asarray(events, float), np.asarray(totals, float)
    count, total = float(x.sum()), float(m.sum())
    if not total:
        return Rate()
    share = min(1.0, count / total)
    size = total / _design_effect(x, m, share, total)
    if len(m) < MIN_CASES:
        return Rate(share, events=count, total=round(total), effective_total=size)
    two_sided, one_sided = wilson(share, size, Z_TWO_SIDED), wilson(share, size, Z_ONE_SIDED)
    return Rate(share, *two_sided, *one_sided, count, round(total), size)


def _design_effect(events: Array, totals: Array, share: float, total: float) -> float:
    cases = int(np.count_nonzero(totals))
    case_size = float(totals @ totals) / total
    seen = 0.0
    if cases > 1 and 0 < share < 1:
        residuals = events - share * totals
        seen = cases / (cases - 1) * float(residuals @ residuals) / (total * share * (1 - share))
    return min(case_size, max(seen, 1 + LEAST_CORRELATION * (case_size - 1)))


def mean(values: ArrayLike, within: tuple[float, float] = (-np.inf, np.inf)) -> Estimate:
    """The mean with Student's t interval, cut to the range that the metric lies `within`.

    Undefined without values. There is no interval below MIN_CASES, nor where all values are equal:
    an interval of no width would claim a certainty that the cases do not give.
    """
    x = np.asarray(values, float)
    if not len(x):
        return Estimate()
    value = float(x.mean())
    if len(x) < MIN_CASES or np.ptp(x) < 1e-12:
        return Estimate(value)
    half = student_t(len(x) - 1) * float(x.std(ddof=1)) / sqrt(len(x))
    return Estimate(value, max(within[0], value - half), min(within[1], value + half))


def paired_mean(first: ArrayLike, second: ArrayLike) -> Estimate:
    """The mean of first minus second over the same cases, with the paired t interval.

    Where every case moved by the same amount, that amount is the whole interval.
    """
    differences = np.asarray(first, float) - np.asarray(second, float)
    found = mean(differences)
    if found.low is None and len(differences) >= MIN_CASES:
        return Estimate(found.value, found.value, found.value)
    return found


def paired_rate(differences: ArrayLike, totals: ArrayLike) -> Estimate:
    """The difference of two rates on the same items, from each case's difference in events.

    The adjusted Wald interval of Agresti and Min (2005), with its variance taken by case. Two items
    are added for the interval, so it always has a width. The value is the plain difference.
    Undefined without items, and without an interval where fewer than MIN_CASES cases have any.
    """
    d, m = np.asarray(differences, float), np.asarray(totals, float)
    cases = int(np.count_nonzero(m))
    if not cases:
        return Estimate()
    total = float(m.sum()) + 2
    value, delta = float(d.sum() / m.sum()), float(d.sum()) / total
    if cases < MIN_CASES:
        return Estimate(value)
    residuals = d - delta * m
    half = student_t(cases - 1) * sqrt(cases / (cases - 1) * float(residuals @ residuals) + 1) / total
    return Estimate(value, min(value, max(-1.0, delta - half)), max(value, min(1.0, delta + half)))
