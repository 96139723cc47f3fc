"""How often a judge's rule breaks its limit, and how much work it gives the judge. Seeded.

python -m tests.benchmarks.rule_simulation [RUNS]
"""

import sys
from itertools import product
from typing import NamedTuple

import numpy as np
from scipy.special import ndtr, ndtri

from annotator.stats.bands import JudgedItems, find_bands
from annotator.stats.verdict import DEFAULT_LIMIT, FAILS, PASSES

SIZES = (30, 45, 100)
SLICES = [f"slice {number}" for number in range(7)]


class Judge(NamedTuple):
    false_pass: float
    false_fail: float
    in_first_slice: float | None = None  # its false passes there, if they differ
    scores: bool = False  # otherwise it says only pass or fail


class Scenario(NamedTuple):
    judge: Judge
    items: int  # in a case
    passing: float
    correlation: float  # within a case, of the normal variables behind gold and behind the errors

    def error_rates(self):
        """By slice and by the side of gold."""
        rates = np.tile([self.judge.false_pass, self.judge.false_fail], (len(SLICES), 1))
        rates[0, FAILS] = self.judge.in_first_slice or self.judge.false_pass
        return rates

    def draw(self, random, count):
        """The items, and the distance from the pass line that each rank of sureness stands for."""
        cases = np.repeat(np.arange(count), self.items)
        slices = cases % len(SLICES)

        def normal():
            shared, own = random.normal(size=count)[cases], random.normal(size=len(cases))
            return self.correlation**0.5 * shared + (1 - self.correlation) ** 0.5 * own

        gold = (normal() < ndtri(self.passing)).astype(int)
        wrongness = normal() + ndtri(self.error_rates()[slices, gold])
        said = gold ^ (wrongness > 0)
        distance = np.abs(wrongness).clip(max=9) * self.judge.scores
        distances, sureness = np.unique(distance, return_inverse=True)
        members = {name: slices == number for number, name in enumerate(SLICES)}
        return JudgedItems(cases, gold, said, sureness, members), distances

    def true_error(self, side, distance, except_slices):
        """Of all the items that gold puts on the other side, the share that such a band takes."""
        by_slice = ndtr(ndtri(self.error_rates()[:, 1 - side]) - distance)
        return np.mean(by_slice * [name not in except_slices for name in SLICES])


class Outcome(NamedTuple):
    broken: float
    gets_a_share: float
    gets_the_rest: float  # every label outside the first slice, and no pass inside it


def trial(scenario, random, cases):
    items, distances = scenario.draw(random, cases)
    bands = find_bands(items, DEFAULT_LIMIT, {})
    taken, broken = np.zeros(len(items.cases), bool), False
    for side, band in bands.items():
        taken |= items.inside(side, band)
        # At its worst, a cut lies just above the last label that the band leaves out.
        cut = distances[items.sureness[(items.said == side) & (items.sureness < band.least)]].max(initial=0)
        broken |= scenario.true_error(side, cut, band.except_slices) > DEFAULT_LIMIT
    first = items.slices[SLICES[0]]
    gets_the_rest = taken[~first].all() and not taken[first & (items.said == PASSES)].any()
    return Outcome(broken, taken.any(), gets_the_rest)


def outcomes(judge, cases, runs, items=(1, 3, 10)):
    """The mean outcome of each scenario with this judge."""
    random = np.random.default_rng(cases)
    scenarios = (Scenario(judge, *rest) for rest in product(items, (0.5, 0.8), (0.1, 0.5)))
    return [Outcome(*np.mean([trial(each, random, cases) for _ in range(runs)], 0)) for each in scenarios]


NEAR_THE_LIMIT = {
    "21% false passes, 4% false fails": Judge(0.21, 0.04),
    # The hardest for setting slices aside: without one of seven, this judge is still just above the limit.
    "23.5% false passes, 4% false fails": Judge(0.235, 0.04),
    "25% false passes, 4% false fails": Judge(0.25, 0.04),
    "21% of both": Judge(0.21, 0.21),
    "21% of both, with scores": Judge(0.21, 0.21, scores=True),
    "30% of both, with scores": Judge(0.3, 0.3, scores=True),
    "70% false passes in one slice, 13% in the others": Judge(0.13, 0.04, 0.7),
}
USELESS = {
    "A coin": Judge(0.5, 0.5),
    "A coin with scores": Judge(0.5, 0.5, scores=True),
    "It always passes": Judge(1, 0),
}
BAD_IN_ONE_SLICE = Judge(0.04, 0.04, 0.7)


def main(runs=1000):
    def row(name, judge, figure):
        times = runs * 3 // 10 if judge.scores else runs  # a trial with scores takes far longer
        found = ([100 * getattr(each, figure) for each in outcomes(judge, n, times)] for n in SIZES)
        print("|", name, "|", *(f"{np.mean(each):.1f} / {max(each):.1f} |" for each in found), flush=True)

    print(f"In %, mean / worst of the scenarios, at {SIZES} cases\nThe rule breaks its limit")
    for name, judge in NEAR_THE_LIMIT.items():
        row(name, judge, "broken")
    print("It gets a share")
    for name, judge in USELESS.items():
        row(name, judge, "gets_a_share")
    print("A judge with 70% false passes in one slice, and 4% errors elsewhere, gets the rest, by scenario")
    for cases, items in product(SIZES, (1, 3, 5, 10)):
        found = (100 * each.gets_the_rest for each in outcomes(BAD_IN_ONE_SLICE, cases, runs, items=[items]))
        print(f"| {cases} | {items} |", *(f"{each:.1f} |" for each in found), flush=True)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
