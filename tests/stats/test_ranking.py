import ir_measures
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from ir_measures import AP, RR, Judged, P, R, Success, nDCG

from annotator.stats.ranking import at_k

ids = st.sampled_from("abcdefghijkl")


@settings(max_examples=200)
@given(
    ranked=st.lists(ids, min_size=1, unique=True),
    grades=st.dictionaries(ids, st.integers(0, 3)).filter(
        lambda grades: max(grades.values(), default=0) >= 2
    ),
    k=st.integers(1, 14),
)
def test_it_equals_ir_measures(ranked, grades, k):
    measures = [Success(rel=2), P(rel=2), R(rel=2), RR(rel=2), AP(rel=2), nDCG, Judged]
    run = {"q": {item: float(-rank) for rank, item in enumerate(ranked)}}
    oracle = ir_measures.calc_aggregate([measure @ k for measure in measures], {"q": grades}, run)
    assert tuple(at_k(ranked, grades, 2, k)) == pytest.approx([oracle[measure @ k] for measure in measures])


def test_a_repeat_keeps_its_place_and_earns_nothing():
    found = at_k(["a", "a", "b"], {"a": 3, "b": 3}, 2, 3)
    assert (found.precision, found.recall, found.map) == pytest.approx((2 / 3, 1, (1 + 2 / 3) / 2))


def test_an_empty_result_scores_zero():
    assert set(at_k([], {"a": 3}, 2, 5)) == {0}


def test_a_case_with_nothing_relevant_has_no_score():
    assert at_k(["a"], {"a": 1}, 2, 5) is None
