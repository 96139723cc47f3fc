"""Which of a judge's passes, and which of its fails, can stand without a person.

A band is the labels on one side of the pass line that are at least so sure, outside some slices. The bands
are nested and their errors only grow inward, so trying several costs no confidence (Bates et al., 2021).
docs/statistics.md gives the steps, and how often they break the limit in simulation.
"""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from math import sqrt
from statistics import NormalDist
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from annotator.stats.intervals import Array, Flags, Rate, rate, wilson
from annotator.stats.verdict import ALARMING_CASES, FAILS, OPEN, PASSES, assess, is_alarming, is_within

MOST_BANDS = 8  # on each side
SET_ASIDE_LEVEL = (
    0.05  # shared among the slices: the chance that a test sets aside one that is merely unlucky
)
Z_LIKELY = 1.282  # one-sided, 90%
SIDES = (PASSES, FAILS)


class Band(NamedTuple):
    least: int  # the sureness that a label needs; 0 takes the whole side
    except_slices: tuple[str, ...]


@dataclass(frozen=True)
class JudgedItems:
    """Arrays with one entry for each item that has gold or a dispute, and that the judge was asked."""

    cases: NDArray[np.intp]  # numbered from 0
    gold: NDArray[np.intp]  # FAILS, PASSES, or OPEN for a dispute
    said: NDArray[np.intp]  # FAILS, PASSES, or OPEN for no label
    sureness: NDArray[np.intp]  # the label's rank on its side, from 0 at the pass line
    slices: Mapping[str, Flags]

    def outside(self, names: Iterable[str]) -> Flags:
        kept = np.ones(len(self.cases), bool)
        for name in self.slices.keys() & names:
            kept &= ~self.slices[name]
        return kept

    def inside(self, side: int, band: Band) -> Flags:
        return np.asarray(
            (self.said == side) & (self.sureness >= band.least) & self.outside(band.except_slices)
        )

    def errors(self, side: int, taken: Flags, among: Flags, *, at_worst: bool) -> tuple[Rate, Array]:
        """Of the items that gold puts on the other side, the share that is taken; and each case's errors.

        `at_worst` counts a disputed item that is taken as an error.
        """
        other_side = among & (self.gold == 1 - side)
        wrong = taken & (other_side | (among & (self.gold == OPEN) & at_worst))
        present = self._by_case(among) > 0
        errors = self._by_case(wrong)[present]
        return rate(errors, self._by_case(other_side | wrong)[present]), errors

    def outcomes(self, among: Flags) -> Array:
        """Each case's 3 x 3 counts, as `assess` takes them."""
        cells = self.cases * 9 + self.gold * 3 + self.said
        return np.bincount(cells, among, self._case_count * 9).reshape(-1, 3, 3).astype(float)

    def _by_case(self, chosen: Flags) -> Array:
        return np.asarray(np.bincount(self.cases, chosen, self._case_count), float)

    @cached_property
    def _case_count(self) -> int:
        return int(self.cases.max(initial=0)) + 1


def find_bands(items: JudgedItems, limit: float, slice_limits: Mapping[str, float]) -> dict[int, Band]:
    """The band that the judge may take on each side that has one. `slice_limits` are slices' own limits."""
    if not len(items.cases):
        return {}
    bad_slices = tuple(
        name
        for name in items.slices
        if any(_is_shown_worse(items, side, items.said == side, name, limit) for side in SIDES)
    )
    rest = items.outside(bad_slices) & (items.said != OPEN)  # an item without a label goes to people
    trusted = assess(items.outcomes(rest), limit).verdict == "trusted"
    found = {}
    for side in SIDES:
        bands = [Band(0, bad_slices)] if trusted else _qualifying(items, side, limit)
        protected = [_protect_slices(items, side, band, limit, slice_limits) for band in bands]
        sizes = [items.inside(side, band).sum() for band in protected]
        if any(sizes):
            found[side] = protected[np.argmax(sizes)]
    return found


def _is_shown_worse(items: JudgedItems, side: int, taken: Flags, name: str, limit: float) -> bool:
    """Whether a slice is clearly above the limit, or likely above it and clearly worse than the others.

    "Clearly" is strict, since dropping the slices that were merely unlucky would flatter the rest.
    """
    found, by_case = items.errors(side, taken, items.slices[name], at_worst=False)
    if found.value is None or len(by_case) < ALARMING_CASES:
        return False
    if wilson(found.value, found.effective_total, Z_LIKELY)[0] <= limit:
        return False
    z = NormalDist().inv_cdf(1 - SET_ASIDE_LEVEL / len(items.slices))
    others, _by_case = items.errors(side, taken, ~items.slices[name], at_worst=False)
    return wilson(found.value, found.effective_total, z)[0] > limit or _exceeds(found, others, z)


def _exceeds(first: Rate, second: Rate, z: float) -> bool:
    """The pooled score test of two proportions, on their effective sizes."""
    if first.value is None or second.value is None:
        return False
    m, n = first.effective_total, second.effective_total
    pooled = (m * first.value + n * second.value) / (m + n)
    return first.value - second.value > z * sqrt(max(0, pooled * (1 - pooled)) * (1 / m + 1 / n))


def _qualifying(items: JudgedItems, side: int, limit: float) -> Iterator[Band]:
    """The bands that keep within the limit, and make at most half the mistakes of guessing."""
    ranks = items.sureness[items.said == side]
    cuts = np.unique(ranks)
    if len(cuts) > MOST_BANDS:
        cuts = np.unique(np.sort(ranks)[np.arange(MOST_BANDS) * len(ranks) // MOST_BANDS])
    for cut in cuts:
        band = Band(int(cut), ())
        taken = items.inside(side, band)
        found, _by_case = items.errors(side, taken, items.outside(()), at_worst=True)
        # Either side could break the limit, so each gets half of the 5%: the end of the two-sided interval.
        if found.high is not None and found.high <= limit and is_within(found, float(taken.mean()) / 2):
            yield band


def _protect_slices(
    items: JudgedItems, side: int, band: Band, limit: float, slice_limits: Mapping[str, float]
) -> Band:
    """Leave out the slices in which the band's errors alarm, or whose stricter limit is not shown to hold."""
    taken = items.inside(side, band)

    def is_unsafe(name: str) -> bool:
        own = slice_limits.get(name, limit)
        if name not in items.slices:
            return own < limit
        members = items.slices[name]
        if own < limit:
            return not is_within(items.errors(side, taken, members, at_worst=True)[0], own)
        alarms = is_alarming(*items.errors(side, taken, members, at_worst=False), own)
        return alarms or _is_shown_worse(items, side, taken, name, own)

    unsafe = filter(is_unsafe, {*items.slices, *slice_limits})
    return band._replace(except_slices=tuple(sorted({*band.except_slices, *unsafe})))
