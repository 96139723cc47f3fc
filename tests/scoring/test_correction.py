import numpy as np
import pytest
from scipy import stats

from annotator.stats.correction import CorrectedMean, joint_sign
from annotator.stats.intervals import Estimate, mean

CHANCE = np.random.default_rng(3)
PEOPLE = CHANCE.uniform(0, 0.8, 1000)
JUDGE = PEOPLE + 0.2 + CHANCE.normal(0, 0.1, 1000)


def checked(cases, people=PEOPLE, judge=JUDGE):
    return CorrectedMean(people[:cases], judge[:cases], judge[cases:])


def test_a_good_judge_multiplies_a_check_and_a_useless_one_costs_nothing():
    assert checked(30).estimate.low < PEOPLE.mean() < checked(30).estimate.high
    assert checked(30).worth > 90
    useless = checked(30, judge=np.ones(1000))
    assert (useless.estimate.value, useless.worth) == (pytest.approx(PEOPLE[:30].mean()), 30)


def test_few_cases_give_no_interval_and_equal_ones_no_certainty():
    assert checked(9).estimate.low is None
    assert checked(10, np.ones(1000)).estimate.low == pytest.approx(
        stats.binomtest(10, 10).proportion_ci(0.95, "wilson").low
    )


def test_the_check_that_is_said_to_settle_a_difference_is_about_large_enough():
    people, judge = PEOPLE - PEOPLE.mean() + 0.05, JUDGE - JUDGE.mean()
    small = checked(15, people, judge)
    more = small.more_to_settle(2)
    assert joint_sign(small.estimate, 15, 2) == 0
    assert joint_sign(checked(2 * (15 + more), people, judge).estimate, 2 * (15 + more), 2) == 1
    assert checked(15, people - small.estimate.value, judge).more_to_settle(2) is None


@pytest.mark.parametrize("among", [2, 6, 40])
def test_a_joint_sign_is_bonferroni_s(among):
    for values in CHANCE.normal(0.6, 1, (50, 20)):
        is_clear = stats.ttest_1samp(values, 0).pvalue < 0.05 / among
        assert bool(joint_sign(mean(values), 20, among)) == is_clear
    assert joint_sign(Estimate(0, 0, 0), 20, among) == joint_sign(Estimate(1), 3, among) == 0
