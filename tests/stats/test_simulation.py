import numpy as np
import pytest

from tests.benchmarks import simulation


@pytest.mark.parametrize("cases", simulation.SIZES)
def test_intervals_hold_the_truth(cases):
    # 600 runs a figure leave a standard error of one point; the full simulation is held to 93%.
    for name, shares in simulation.coverage(cases, runs=25).items():
        assert np.mean(shares) >= 0.91, name


@pytest.mark.parametrize("cases", simulation.SIZES)
def test_a_judge_that_passes_a_quarter_of_the_bad_items_is_hardly_ever_trusted(cases):
    assert np.mean(simulation.trusted(0.25, cases, runs=100)) <= 0.02


def test_a_good_judge_is_trusted_given_enough_cases():
    assert np.mean(simulation.trusted(0.02, 100, runs=25)) >= 0.9
