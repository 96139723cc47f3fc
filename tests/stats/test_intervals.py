import numpy as np
import pytest
from scipy import stats

from annotator.stats.correction import corrected_rate
from annotator.stats.intervals import Estimate, Rate, mean, paired_mean, paired_rate, rate


@pytest.mark.parametrize("events", [0, 3, 20])
def test_one_item_a_case_gives_wilsons_interval(events):
    found = rate([1] * events + [0] * (20 - events), [1] * 20)
    expected = stats.binomtest(events, 20).proportion_ci
    assert (found.low, found.high) == pytest.approx(expected(0.95, "wilson"), abs=1e-6)
    assert (found.lower_bound, found.upper_bound) == pytest.approx(expected(0.9, "wilson"), abs=1e-4)


def test_items_of_one_case_are_worth_less():
    assert rate([0] * 5, [6] * 5).effective_total == pytest.approx(30 / (1 + 0.2 * 5))
    assert rate([6, 0, 0, 0, 0], [6] * 5).effective_total == pytest.approx(5)


def test_too_little_data():
    assert rate([], []) == rate([0] * 9, [0] * 9) == Rate()
    few = rate([1] * 4, [2] * 4)
    assert (few.value, few.low, few.upper_bound, few.total) == (0.5, None, None, 8)
    assert mean([]) == paired_rate([], []) == Estimate()
    assert mean([1, 2, 3]) == mean([2] * 9) == Estimate(2)


def test_means_equal_scipy():
    first, second = np.random.default_rng(1).random((2, 12))
    found, paired = mean(first), paired_mean(first, second)
    assert (found.low, found.high) == pytest.approx(stats.ttest_1samp(first, 0).confidence_interval())
    assert (paired.low, paired.high) == pytest.approx(stats.ttest_rel(first, second).confidence_interval())
    assert mean([0, 0, 0, 0, 1], within=(0, 1)).low == 0
    assert paired_mean([0] * 6, [1] * 6).sign == -1


def test_paired_rate_by_hand():
    # M = 22 and delta = 5/22, so each of the five residuals is 1 - 20/22.
    half = stats.t.ppf(0.975, 4) * (5 / 4 * 5 * (2 / 22) ** 2 + 1) ** 0.5 / 22
    found = paired_rate([1] * 5, [4] * 5)
    assert (found.value, found.low, found.sign) == pytest.approx((5 / 20, 5 / 22 - half, 1))


def test_correction_takes_a_lenient_judges_bias_away_and_narrows_the_interval():
    people = np.random.default_rng(2).integers(0, 9, 1030)
    labelled, judged = (np.column_stack([passes, np.full(1030, 10.0)]) for passes in (people, people + 2))
    found, alone = (corrected_rate(labelled[:30], judged[:30], rest) for rest in (judged[30:], judged[:0]))
    assert found.value == pytest.approx(people.mean() / 10, abs=0.01)
    assert alone.value == pytest.approx(people[:30].mean() / 10)
    assert found.high - found.low < (alone.high - alone.low) / 3
    assert corrected_rate(labelled[:9], judged[:9], judged[9:]).low is None
    assert corrected_rate(labelled[:0], judged[:0], judged) == Estimate()
