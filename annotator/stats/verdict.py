"""May a judge run alone? Both of its error rates must be shown to lie within a limit."""

from dataclasses import dataclass
from math import ceil
from typing import Literal

import numpy as np

from annotator.stats.intervals import MIN_CASES, Z_ONE_SIDED, Array, Rate, rate

DEFAULT_LIMIT = 0.2
ALARMING_CASES = 3  # errors in so many cases are a pattern, and no longer one bad case

# The rows (gold) and columns (judge) of a case's outcomes. OPEN is a dispute, or no label.
FAILS, PASSES, OPEN = range(3)

Verdict = Literal["trusted", "needs_review", "not_enough_data"]


@dataclass(frozen=True)
class Needs:
    """What would settle a verdict that lacks data. Zero is nothing of that kind."""

    disputes: int = 0
    verdicts: int = 0  # items on which the judge gave no label
    failing_examples: int = 0
    passing_examples: int = 0
    cases: int = 0


@dataclass(frozen=True)
class Assessment:
    verdict: Verdict
    false_pass: Rate
    false_fail: Rate
    too_lenient: bool = False  # which of the two rates is the ground for `needs_review`
    too_strict: bool = False
    needs: Needs | None = None


def assess(outcomes: Array, limit: float = DEFAULT_LIMIT) -> Assessment:
    """The verdict from each case's 3 x 3 counts of FAILS, PASSES and OPEN, gold against judge.

    With fewer than MIN_CASES compared cases it is `not_enough_data`. A judge is never trusted where
    gold has no failing item, or no passing one.
    """
    compared = outcomes[outcomes[:, :OPEN, :OPEN].any((1, 2)), :OPEN, :OPEN]
    passed_wrongly, failed_wrongly = compared[:, FAILS, PASSES], compared[:, PASSES, FAILS]
    rates = rate(passed_wrongly, compared[:, FAILS].sum(1)), rate(failed_wrongly, compared[:, PASSES].sum(1))
    lenient, strict = (
        is_alarming(rates[0], passed_wrongly, limit),
        is_alarming(rates[1], failed_wrongly, limit),
    )
    if lenient or strict:
        return Assessment("needs_review", *rates, lenient, strict)
    within = all(is_within(found, limit) for found in rates)
    if within and all(is_within(_at_worst(outcomes, gold), limit) for gold in (FAILS, PASSES)):
        return Assessment("trusted", *rates)
    return Assessment("not_enough_data", *rates, needs=_needs(outcomes.sum(0), len(compared), rates, limit))


def least_examples(limit: float) -> int:
    """How many independent items, all judged rightly, first bring the upper bound within the limit."""
    return ceil(Z_ONE_SIDED**2 * (1 - limit) / limit)


def is_within(found: Rate, limit: float) -> bool:
    return found.upper_bound is not None and found.upper_bound <= limit


def is_alarming(found: Rate, errors: Array, limit: float) -> bool:
    if found.value is None or found.lower_bound is None:
        return False
    is_pattern = int(np.count_nonzero(errors)) >= ALARMING_CASES
    return found.lower_bound > limit or (found.value > limit and is_pattern)


def _at_worst(outcomes: Array, gold: int) -> Rate:
    """The error rate on one side of gold if all that is open went against the judge."""
    errors = outcomes[:, [gold, OPEN]][:, :, [1 - gold, OPEN]].sum((1, 2))
    return rate(errors, errors + outcomes[:, gold, gold])


def _needs(counts: Array, cases: int, rates: tuple[Rate, Rate], limit: float) -> Needs:
    failing, passing = (max(0, ceil(least_examples(limit) - found.effective_total - 1e-9)) for found in rates)
    more = max(MIN_CASES - cases, *(_more_cases(found, cases, limit) for found in rates))
    return Needs(int(counts[OPEN].sum()), int(counts[:OPEN, OPEN].sum()), failing, passing, more)


def _more_cases(found: Rate, cases: int, limit: float) -> int:
    """About how many more cases like these would bring the bound within the limit, if the rate holds."""
    if found.value is None or found.value >= limit:
        return 0
    size = Z_ONE_SIDED**2 * limit * (1 - limit) / (limit - found.value) ** 2
    return max(0, ceil(cases * (size / found.effective_total - 1)))
