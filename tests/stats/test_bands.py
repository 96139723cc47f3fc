import numpy as np
import pytest

from tests.benchmarks import rule_simulation as simulation


def mean(judge, figure, runs, **options):
    return np.mean([getattr(each, figure) for each in simulation.outcomes(judge, 45, runs, **options)])


@pytest.mark.parametrize("name", simulation.NEAR_THE_LIMIT)
def test_a_rule_seldom_breaks_its_limit(name):
    assert mean(simulation.NEAR_THE_LIMIT[name], "broken", runs=15) <= 0.05


@pytest.mark.parametrize("name", simulation.USELESS)
def test_a_useless_judge_gets_no_work(name):
    assert mean(simulation.USELESS[name], "gets_a_share", runs=10) <= 0.02


def test_a_judge_that_is_bad_on_one_slice_gets_the_rest():
    assert mean(simulation.BAD_IN_ONE_SLICE, "gets_the_rest", runs=40, items=[3]) >= 0.6
