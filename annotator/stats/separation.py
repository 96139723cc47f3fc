"""Figures for judges that give a number. A higher score is better, and one at the threshold passes."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from annotator.stats.intervals import MIN_CASES, Array, Flags, Rate, rate

Cases = NDArray[np.intp]  # each item's case
FOLDS = 5
BINS = 10


class Bin(NamedTuple):
    lowest: float
    highest: float
    score: float  # the mean
    passing: Rate


class SuggestedThreshold(NamedTuple):
    """The error rates are those on cases that had no part in choosing the threshold."""

    value: float
    false_pass: Rate
    false_fail: Rate


def auc(scores: Array, passes: Flags) -> float | None:
    """The chance that a passing item outscores a failing one, a tie counting half (Mann and Whitney, 1947).

    Undefined unless gold has both kinds.
    """
    from scipy.stats import mannwhitneyu

    good, bad = scores[passes], scores[~passes]
    if not len(good) or not len(bad):
        return None
    return float(mannwhitneyu(good, bad, method="asymptotic").statistic) / (len(good) * len(bad))


def rank_correlation(first: Array, second: Array) -> float | None:
    """Spearman (1904). Undefined where either side is constant."""
    from scipy.stats import spearmanr

    if len(np.unique(first)) < 2 or len(np.unique(second)) < 2:
        return None
    return float(spearmanr(first, second).statistic)


def _rate_by_case(events: Flags, among: Flags, cases: Cases) -> Rate:
    index = np.unique(cases, return_inverse=True)[1]
    return rate(np.bincount(index, events & among), np.bincount(index, among))


def reliability(scores: Array, passes: Flags, cases: Cases) -> list[Bin]:
    """How often gold passes, by score, in up to BINS groups of like size. Ties stay together."""
    from scipy.stats import rankdata

    groups = ((rankdata(scores) - 0.5) * BINS // max(len(scores), 1)).astype(int)
    bins = []
    for group in np.unique(groups):
        inside = groups == group
        passing = _rate_by_case(passes[inside], inside[inside], cases[inside])
        held = scores[inside]
        bins.append(Bin(float(held.min()), float(held.max()), float(held.mean()), passing))
    return bins


def _best_threshold(scores: Array, passes: Flags) -> float:
    """Both error rates have one limit, so the larger is made least; then their sum."""
    levels, index = np.unique(scores, return_inverse=True)
    good, bad = np.bincount(index, passes), np.bincount(index, ~passes)
    false_fail = (good.cumsum() - good) / max(good.sum(), 1)
    false_pass = bad[::-1].cumsum()[::-1] / max(bad.sum(), 1)
    best = np.lexsort((false_pass + false_fail, np.maximum(false_pass, false_fail)))[0]
    return plain_between(float(levels[max(best - 1, 0)]), float(levels[best]))


def plain_between(low: float, high: float) -> float:
    """The midpoint, with as few digits as keep it above `low` and not above `high`."""
    rounded = (float(f"{(low + high) / 2:.{digits}g}") for digits in range(1, 18))
    return next((value for value in rounded if low < value <= high), high)


def suggest_threshold(scores: Array, passes: Flags, cases: Cases) -> SuggestedThreshold | None:
    """The best threshold, with its error rates by cross-validation over cases.

    None below MIN_CASES cases, for a constant score, or unless gold has both kinds of item.
    """
    distinct, index = np.unique(cases, return_inverse=True)
    if len(distinct) < MIN_CASES or passes.all() or not passes.any() or not np.ptp(scores):
        return None
    passed = np.zeros_like(passes)
    for fold in range(FOLDS):
        held = index % FOLDS == fold
        passed[held] = scores[held] >= _best_threshold(scores[~held], passes[~held])
    errors = _rate_by_case(passed, ~passes, cases), _rate_by_case(~passed, passes, cases)
    return SuggestedThreshold(_best_threshold(scores, passes), *errors)
