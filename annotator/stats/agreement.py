"""Agreement corrected for chance.

Each case is kept as one additive table, so that a slice is a sum of rows and nothing is resampled.
Grades are numbered from 0, worst first. Their count comes from the task, never from the data.
Formulas take any stack of tables at once, and give NaN where a table leaves them undefined.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from math import sqrt, tanh

import numpy as np

from annotator.stats.intervals import MIN_CASES, Array, Estimate, student_t

STEP = 1e-5  # of the numerical derivative


def coincidences(counts: Array) -> Array:
    """Each item's coincidence matrix, from its count of labels per grade. One label alone gives zeros."""
    pairs = counts[:, :, None] * (counts[:, None, :] - np.eye(counts.shape[1]))
    return np.asarray(pairs / np.maximum(counts.sum(1) - 1, 1)[:, None, None])


def pair_shares(counts: Array) -> Array:
    """Each item's shares of ordered pairs of grades, and in one more row its shares of grades."""
    table = np.concatenate([coincidences(counts), counts[:, None, :]], axis=1)
    return np.asarray(table / np.maximum(counts.sum(1), 1)[:, None, None])


def agreeing_share(counts: Array) -> Array:
    """Each item's share of pairs of labels that agree; 0 for an item without a pair."""
    labels = counts.sum(1)
    return np.asarray((counts * (counts - 1)).sum(1) / np.maximum(labels * (labels - 1), 1))


def _corrected(observed: Array, expected: Array) -> Array:
    """1 - observed / expected disagreement."""
    return 1 - observed / np.where(expected > 1e-12, expected, np.nan)


def _cohen(confusion: Array, distance: Array) -> Array:
    rows, columns = confusion.sum(-1), confusion.sum(-2)
    observed = (confusion * distance).sum((-2, -1)) * rows.sum(-1)
    return _corrected(observed, (rows @ distance * columns).sum(-1))


def kappa(confusion: Array) -> Array:
    """Cohen (1960). Undefined where both raters gave one and the same grade; 0 where one is constant."""
    return _cohen(confusion, 1 - np.eye(confusion.shape[-1]))


def weighted_kappa(confusion: Array) -> Array:
    """Cohen (1968), with quadratic weights. Degenerate as `kappa` is."""
    grades = np.arange(confusion.shape[-1], dtype=float)
    return _cohen(confusion, (grades[:, None] - grades) ** 2)


def alpha(coincidence: Array) -> Array:
    """Krippendorff (2011), with his ordinal metric. Undefined where all paired labels are one grade."""
    totals = coincidence.sum(-1)
    ranks = totals.cumsum(-1) - totals / 2
    distance = (ranks[..., :, None] - ranks[..., None, :]) ** 2
    observed = (coincidence * distance).sum((-2, -1)) * (totals.sum(-1) - 1)
    return _corrected(observed, (totals[..., :, None] * totals[..., None, :] * distance).sum((-2, -1)))


def _disagreement_and_spread(shares: Array) -> tuple[Array, Array]:
    """The share of pairs that differ, and the chance that two labels drawn at random do."""
    pairs, grades = shares[..., :-1, :], shares[..., -1, :]
    differing = _corrected(np.trace(pairs, axis1=-2, axis2=-1), pairs.sum((-2, -1)))
    return differing, _corrected((grades**2).sum(-1), grades.sum(-1) ** 2)


def fleiss(shares: Array) -> Array:
    """Fleiss (1971), for any number of raters per item as in Gwet (2014). Undefined for one grade only."""
    return _corrected(*_disagreement_and_spread(shares))


def ac1(shares: Array) -> Array:
    """Gwet (2008). It stays defined where one grade dominates, and is 1 where there is no other."""
    differing, spread = _disagreement_and_spread(shares)
    return _corrected(differing, 1 - spread / (shares.shape[-1] - 1))


@cache
def _one_item_tables(tabulate: Callable[[Array], Array] | None, grades: int) -> Array:
    """The table of one item with each pair of grades, in the order of a flattened confusion matrix."""
    if tabulate is None:
        return np.eye(grades * grades).reshape(-1, grades, grades)
    single = np.eye(grades)
    return tabulate((single[:, None] + single).reshape(-1, grades))


@cache
def _smoothing_weights(grades: int) -> Array:
    """One item's worth of agreement and one of disagreement, each spread evenly."""
    return np.where(np.eye(grades), 1 / grades, 1 / (grades * (grades - 1))).ravel()


@dataclass(frozen=True)
class Coefficient:
    formula: Callable[[Array], Array]
    tabulate: Callable[[Array], Array] | None = None  # None: the formula takes confusion matrices

    def between(self, confusions: Array) -> Estimate:
        """For two raters, from one confusion matrix per case."""
        grades = confusions.shape[-1]
        one_item = _one_item_tables(self.tabulate, grades).reshape(grades, grades, -1, grades)
        return self.estimate(np.tensordot(confusions, one_item))

    def estimate(self, tables: Array) -> Estimate:
        """From one table per case. There is no interval where fewer than MIN_CASES cases have a pair."""
        value = float(self.formula(tables.sum(0)))
        if np.isnan(value):
            return Estimate()
        paired = int(tables[:, : tables.shape[-1]].any((1, 2)).sum())
        if paired < MIN_CASES:
            return Estimate(value)
        centre, error = self._smoothed_jackknife(tables[tables.any((1, 2))])
        half = student_t(paired - 1) * error
        return Estimate(value, min(value, tanh(centre - half)), max(value, tanh(centre + half)))

    def _smoothed_jackknife(self, tables: Array) -> tuple[float, float]:
        """Fisher's z of the coefficient, and its standard error from leaving out each case in turn.

        It joins standard parts and has no published name. Two imagined items keep z finite and give the
        interval a width where the raters never differed.
        """
        cases, grades = len(tables), tables.shape[-1]
        imagined, weights = _one_item_tables(self.tabulate, grades), _smoothing_weights(grades)
        smoothed = tables.sum(0) + (weights[:, None, None] * imagined).sum(0)
        stack = np.concatenate([smoothed[None], smoothed - tables, smoothed + STEP * imagined])
        z = np.arctanh(self.formula(stack).clip(-1 + 1e-12, 1 - 1e-12))
        left_out, slopes = z[1 : cases + 1], (z[cases + 1 :] - z[0]) / STEP
        return float(z[0]), sqrt((cases - 1) * left_out.var() + weights @ slopes**2)


KAPPA = Coefficient(kappa)
WEIGHTED_KAPPA = Coefficient(weighted_kappa)
ALPHA = Coefficient(alpha, coincidences)
FLEISS = Coefficient(fleiss, pair_shares)
AC1 = Coefficient(ac1, pair_shares)
