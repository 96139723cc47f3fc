from itertools import pairwise

import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from scipy.stats import spearmanr
from sklearn.metrics import roc_auc_score

from annotator.stats.separation import auc, rank_correlation, reliability, suggest_threshold


@settings(derandomize=True, deadline=None, max_examples=50)
@given(st.lists(st.tuples(st.integers(0, 6), st.booleans()), min_size=2, max_size=30))
def test_figures_equal_scikit_learn_and_scipy(rows):
    scores, passes = (np.array(column) for column in zip(*rows, strict=True))
    assume(passes.any() and not passes.all() and np.ptp(scores))
    assert auc(scores, passes) == pytest.approx(roc_auc_score(passes, scores))
    assert rank_correlation(scores, passes) == pytest.approx(spearmanr(scores, passes).statistic)
    bins = reliability(scores, passes, np.arange(len(rows)))
    assert sum(each.passing.events for each in bins) == passes.sum()
    assert all(low.highest < high.lowest for low, high in pairwise(bins))


def test_one_kind_of_item_leaves_all_undefined():
    scores, passes = np.arange(9.0), np.ones(9, bool)
    assert auc(scores, passes) is rank_correlation(scores, passes) is None
    assert suggest_threshold(scores, passes, np.arange(9)) is None


def test_the_threshold_lies_in_the_gap():
    scores = np.tile([0.1, 0.2, 0.8, 0.9], 10)
    found = suggest_threshold(scores, scores > 0.5, np.arange(40) // 4)
    assert (found.value, found.false_pass.value, found.false_fail.value) == (0.5, 0, 0)


def test_a_threshold_does_not_flatter_scores_that_are_noise():
    random = np.random.default_rng(3)
    found = [suggest_threshold(random.random(20), np.arange(20) < 10, np.arange(20)) for _ in range(100)]
    assert np.mean([each.false_pass.value + each.false_fail.value for each in found]) > 0.97
