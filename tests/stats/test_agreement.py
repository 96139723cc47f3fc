import json
from pathlib import Path

import krippendorff
import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from sklearn.metrics import cohen_kappa_score

from annotator.stats.agreement import AC1, ALPHA, FLEISS, KAPPA, WEIGHTED_KAPPA, agreeing_share
from annotator.stats.intervals import Estimate

EXAMPLES = json.loads((Path(__file__).parent / "reference_values.json").read_text())["examples"]
OURS = {
    "kappa": KAPPA,
    "kappa_quadratic": WEIGHTED_KAPPA,
    "alpha_ordinal": ALPHA,
    "fleiss": FLEISS,
    "ac1": AC1,
}
seeded = settings(derandomize=True, deadline=None, max_examples=60)
grade = st.integers(0, 3)
pairs = st.lists(st.tuples(grade, grade), min_size=1, max_size=40)


def counts(ratings, grades):
    return np.array([[row.count(each) for each in grades] for row in ratings], float)


def confusions(ratings, grades=range(4)):
    return np.array([[[(a, b) == tuple(row) for b in grades] for a in grades] for row in ratings], float)


def estimate(coefficient, ratings, grades=range(4)):
    if coefficient.tabulate:
        return coefficient.estimate(coefficient.tabulate(counts(ratings, grades)))
    return coefficient.between(confusions(ratings, grades))


def references():
    for example in EXAMPLES:
        for name, expected in example["expected"].items():
            # On two grades, every metric of alpha is the same.
            ours = "alpha_ordinal" if name == "alpha_nominal" and len(example["categories"]) == 2 else name
            if ours in OURS:
                yield pytest.param(OURS[ours], example, expected, id=f"{example['id']}-{name}")


@pytest.mark.parametrize(("coefficient", "example", "expected"), list(references()))
def test_textbook_values(coefficient, example, expected):
    found = estimate(coefficient, example["ratings"], example["categories"])
    assert found.value == pytest.approx(expected, abs=1e-9)


@seeded
@given(pairs)
def test_kappas_equal_scikit_learn(ratings):
    assume(len({each for row in ratings for each in row}) > 1)
    for coefficient, weights in ((KAPPA, None), (WEIGHTED_KAPPA, "quadratic")):
        expected = cohen_kappa_score(*zip(*ratings, strict=True), labels=range(4), weights=weights)
        assert estimate(coefficient, ratings).value == pytest.approx(expected, abs=1e-9)


@seeded
@given(st.lists(st.lists(grade | st.none(), min_size=4, max_size=4), min_size=1, max_size=25))
def test_alpha_equals_krippendorff(ratings):
    table = counts(ratings, range(4))
    assume(np.count_nonzero(table[table.sum(1) > 1].sum(0)) > 1)
    expected = krippendorff.alpha(value_counts=table.astype(int), level_of_measurement="ordinal")
    assert estimate(ALPHA, ratings).value == pytest.approx(expected, abs=1e-9)


@seeded
@given(pairs, st.sampled_from(list(OURS.values())))
def test_an_interval_holds_its_value_and_has_a_width_from_five_cases_on(ratings, coefficient):
    found = coefficient.between(confusions(ratings))
    assert found.value == pytest.approx(estimate(coefficient, ratings).value)
    if len(ratings) < 5 or found.value is None:
        assert found.low is found.high is None
    else:
        assert -1 - 1e-9 <= found.low <= found.value <= found.high <= 1
        assert found.low < found.high


@pytest.mark.parametrize("coefficient", OURS.values())
def test_nothing_compared_is_undefined(coefficient):
    assert coefficient.between(np.zeros((0, 3, 3))) == coefficient.between(np.zeros((6, 3, 3))) == Estimate()


def test_copies_of_an_item_within_its_case_buy_no_certainty():
    cases = confusions([(0, 0)] * 8 + [(1, 1)] * 8 + [(0, 1)] * 4, range(2))
    copied, independent = KAPPA.between(cases * 10), KAPPA.between(np.tile(cases, (10, 1, 1)))
    assert copied.high - copied.low > 3 * (independent.high - independent.low)


def test_share_of_agreeing_pairs():
    assert agreeing_share(np.array([[3.0, 0], [2, 1], [1, 0]])) == pytest.approx([1, 1 / 3, 0])
