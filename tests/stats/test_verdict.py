import numpy as np
import pytest

from annotator.stats.verdict import FAILS, OPEN, PASSES, Needs, assess


def outcomes(bad=0, good=30, others=()):
    """One item a case: so many judged rightly, then the other (gold, judge) pairs."""
    pairs = [(FAILS, FAILS)] * bad + [(PASSES, PASSES)] * good + list(others)
    table = np.zeros((len(pairs), 3, 3))
    for case, pair in enumerate(pairs):
        table[case][pair] = 1
    return table


def test_eleven_failing_examples_are_the_least():
    assert assess(outcomes(bad=11)).verdict == "trusted"
    assert assess(outcomes(bad=10)).needs == Needs(failing_examples=1, cases=4)
    assert assess(outcomes(bad=0)).needs == Needs(failing_examples=11)


@pytest.mark.parametrize(
    ("extra", "needs"),
    [
        ((OPEN, PASSES), Needs(disputes=1)),
        ((OPEN, OPEN), Needs(disputes=1)),
        ((FAILS, OPEN), Needs(verdicts=1)),
    ],
)
def test_what_is_open_counts_against_the_judge(extra, needs):
    assert assess(outcomes(bad=11, others=[extra])).needs == needs
    assert assess(outcomes(bad=40, others=[extra])).verdict == "trusted"


def test_a_high_rate_alarms_from_three_cases_on():
    assert assess(outcomes(bad=7, others=[(FAILS, PASSES)] * 2)).verdict == "not_enough_data"
    found = assess(outcomes(bad=7, others=[(FAILS, PASSES)] * 3))
    assert (found.verdict, found.too_lenient, found.too_strict) == ("needs_review", True, False)


def test_four_cases_settle_nothing():
    assert assess(outcomes(good=0, others=[(FAILS, PASSES)] * 4) * 50).verdict == "not_enough_data"
    assert assess(outcomes(good=0)).needs.cases == 5


def test_the_cases_asked_for_settle_it():
    cases = outcomes(bad=9, others=[(FAILS, PASSES)])
    assert assess(cases).needs.cases == 134  # 40 (1.645² · 0.16 / (0.01 · 10) - 1)
    assert assess(np.tile(cases, (4, 1, 1))).verdict == "not_enough_data"
    assert assess(np.tile(cases, (5, 1, 1))).verdict == "trusted"
    assert assess(cases, limit=0.4).verdict == "trusted"
