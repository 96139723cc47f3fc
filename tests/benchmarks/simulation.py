"""How often the intervals hold the truth, and how often a bad judge is trusted. Seeded.

python -m tests.benchmarks.simulation [RUNS]
"""

import sys
from collections import defaultdict
from itertools import product
from typing import NamedTuple

import numpy as np

from annotator.stats.agreement import AC1, ALPHA, KAPPA
from annotator.stats.correction import corrected_rate
from annotator.stats.intervals import paired_rate, rate
from annotator.stats.verdict import FAILS, PASSES, assess

SIZES = (10, 30, 100)
COEFFICIENTS = {"kappa": KAPPA, "alpha": ALPHA, "AC1": AC1}
UNLABELLED = 300  # cases that only the judge has seen, for the corrected pass rate


class Scenario(NamedTuple):
    items: int  # in a case
    passing: float
    false_pass: float
    false_fail: float
    correlation: float  # of a judge's errors within a case

    def gold(self, random, cases):
        passing = _beta_binomial(random, np.full(cases, self.items), self.passing, self.correlation)
        return self.items - passing, passing

    def judge(self, random, failing, passing):
        """One confusion matrix for each case."""
        lenient = _beta_binomial(random, failing, self.false_pass, self.correlation)
        strict = _beta_binomial(random, passing, self.false_fail, self.correlation)
        return np.stack([failing - lenient, lenient, strict, passing - strict], 1).reshape(-1, 2, 2) * 1.0

    def truth(self):
        failing = (1 - self.passing) * np.array([1 - self.false_pass, self.false_pass])
        shares = np.array([failing, self.passing * np.array([self.false_fail, 1 - self.false_fail])])
        return {
            **{name: each.between(shares[None] * 1e9).value for name, each in COEFFICIENTS.items()},
            "agreement": np.trace(shares),
            "false pass": self.false_pass,
            "false fail": self.false_fail,
            "difference of two judges": 0,
            "corrected pass rate": self.passing,
        }


SCENARIOS = [
    Scenario(items, passing, *errors, correlation)
    for items, passing, errors, correlation in product(
        (5, 10), (0.6, 0.9), ((0.25, 0.08), (0.1, 0.03), (0.02, 0.005)), (0.05, 0.3)
    )
]


def _beta_binomial(random, sizes, share, correlation):
    weight = 1 / correlation - 1
    return random.binomial(sizes, random.beta(share * weight, (1 - share) * weight, len(sizes)))


def _assess(confusions):
    return assess(np.pad(confusions, ((0, 0), (0, 1), (0, 1))))


def _estimates(scenario, random, cases):
    failing, passing = scenario.gold(random, cases)
    judge, twin = (scenario.judge(random, failing, passing) for _ in range(2))
    rest = scenario.judge(random, *scenario.gold(random, UNLABELLED))
    items, assessment = failing + passing, _assess(judge)
    return {
        **{name: each.between(judge) for name, each in COEFFICIENTS.items()},
        "agreement": rate(np.trace(judge, axis1=1, axis2=2), items),
        "false pass": assessment.false_pass,
        "false fail": assessment.false_fail,
        "difference of two judges": paired_rate((judge - twin)[:, FAILS, PASSES], failing),
        "corrected pass rate": corrected_rate(
            np.column_stack([passing, items]),
            np.column_stack([judge[:, :, PASSES].sum(1), items]),
            np.column_stack([rest[:, :, PASSES].sum(1), rest.sum((1, 2))]),
        ),
    }


def coverage(cases, runs):
    """For each figure and scenario, the share of its intervals that hold the truth."""
    random, shares = np.random.default_rng(cases), defaultdict(list)
    for scenario in SCENARIOS:
        truth, held = scenario.truth(), defaultdict(list)
        for _ in range(runs):
            for name, found in _estimates(scenario, random, cases).items():
                if found.low is not None:
                    held[name].append(found.low <= truth[name] <= found.high)
        for name, hits in held.items():
            shares[name].append(np.mean(hits))
    return shares


def trusted(false_pass, cases, runs):
    """For each scenario with that share of false passes, the share of runs that trust the judge."""
    random = np.random.default_rng(cases)

    def verdict(scenario):
        return _assess(scenario.judge(random, *scenario.gold(random, cases))).verdict

    chosen = [scenario for scenario in SCENARIOS if scenario.false_pass == false_pass]
    return [np.mean([verdict(scenario) == "trusted" for _ in range(runs)]) for scenario in chosen]


def main(runs=1000):
    by_size = [coverage(cases, runs) for cases in SIZES]
    print(f"Coverage in %, mean / worst of {len(SCENARIOS)} scenarios, at {SIZES} cases")
    for name in SCENARIOS[0].truth():
        cells = (f"{100 * np.mean(found[name]):.1f} / {100 * min(found[name]):.1f}" for found in by_size)
        print("|", " | ".join([name, *cells]), "|")
    print("Runs that trust the judge in %, mean / highest of its scenarios")
    for false_pass in (0.25, 0.1, 0.02):
        shares = [trusted(false_pass, cases, runs) for cases in SIZES]
        cells = (f"{100 * np.mean(found):.1f} / {100 * max(found):.1f}" for found in shares)
        print("|", " | ".join([f"{false_pass:.0%} false passes", *cells]), "|")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
