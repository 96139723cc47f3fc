import pytest

from annotator.model.gold import blind_gold, people_values
from annotator.store import dossiers
from tests.experts import trace


@pytest.fixture
def labelled(load):
    """Import each person's labels for one task, on claims or chunks 1, 2, ..."""
    load("run", [trace(chunks=3, claims=2)], "--name", "v1")

    def run(task, **by_rater):
        def about(n):
            return {"chunk_id": f"c1-{n}"} if task == "relevance" else {"claim": n}

        rows = [
            {"case_id": "c1", "task": task, "rater": rater, "label": value, **about(n)}
            for rater, values in by_rater.items()
            for n, value in enumerate(values.split(), 1)
        ]
        load("labels", rows, "--as", "human")

    return run


@pytest.mark.parametrize(
    ("given", "gold"),
    [
        ({"a": "complete"}, "complete"),
        ({"a": "complete", "b": "partial"}, "partial"),
        ({"a": "complete", "b": "partial", "c": "complete"}, "complete"),
        ({"a": "topical", "b": "irrelevant"}, "irrelevant"),
        ({"a": "topical", "b": "partial", "c": "partial"}, "disputed"),
        ({"a": "unsure", "b": "complete"}, "disputed"),
    ],
)
def test_gold_is_the_lower_median_on_one_side_of_the_pass_line(labelled, gold_of, given, gold):
    labelled("relevance", **given)
    assert gold_of("relevance") == [gold]


def test_a_doc_has_its_best_passing_chunks_grade_and_unlabelled_is_not_irrelevant(labelled, gold_of):
    labelled("relevance", a="partial topical")
    assert gold_of("doc_relevance") == ["partial"]


@pytest.mark.parametrize(
    ("support", "faithfulness"),
    [
        ("supported supported", ["faithful"]),
        ("supported not_factual", ["faithful"]),
        ("partial", ["unfaithful"]),
        ("supported", []),
        ("supported unsure", []),
        ("not_factual not_factual", []),
    ],
)
def test_faithfulness_follows_from_the_claims(labelled, gold_of, support, faithfulness):
    labelled("support", a=support)
    assert gold_of("faithfulness") == faithfulness


def test_a_claim_that_is_not_factual_leaves_every_denominator(project, labelled, gold_of):
    labelled("citation", a="full wrong")
    labelled("support", a="supported not_factual")
    assert (gold_of("citation"), gold_of("sufficiency"), gold_of("support")) == (
        ["full"],
        ["sufficient"],
        ["supported"],
    )
    (values,) = people_values(dossiers.one(project, 1)).values()
    assert {item.claim for item in values} == {1, None}


def test_a_case_files_gold_stands_until_a_person_labels_the_item(project, load, labelled, gold_of):
    load("cases", [{"id": "c1", "question": trace()["question"], "relevant_chunk_ids": ["c1-1", "c1-2"]}])
    assert people_values(dossiers.one(project, 1)) == {}
    labelled("relevance", a="irrelevant")
    assert gold_of("relevance") == gold_of("relevance", kind=blind_gold) == ["irrelevant", "complete"]


def test_neither_a_judge_nor_a_synthetic_case_makes_gold(load, gold_of):
    load("cases", [{"id": "c1", "question": "Leave?", "source": "synthetic", "relevant_chunk_ids": ["k"]}])
    load("labels", [{"case_id": "c1", "chunk_id": "k", "label": "complete"}], "--as", "judge", "--rater", "j")
    assert gold_of("relevance") == []
