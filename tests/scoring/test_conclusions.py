"""What a report says above its figures."""

from tests.experts import trace


def scored(load, annotator, *rows):
    load("run", [{"question": f"Q{n}?", **row} for n, row in enumerate(rows)], "--name", "v1")
    return annotator("score", "v1")


def test_cases_graded_by_doc_are_counted_beside_the_others(corpus, load, annotator):
    found = {"retrieved_chunk_ids": ["a"], "answer": "Five."}
    told = scored(
        load, annotator, found | {"relevant_chunk_ids": ["a"]}, found | {"relevant_doc_ids": ["leave"]}
    )
    assert "--level doc: 1." in told.stderr
    assert "1 of 2 cases" in told.stdout and "Left out: the gold names only documents (1)" in told.stdout
    assert "empty_answer" in told.stdout and "feedback" not in told.stdout


def test_a_zero_is_not_headed_by_no_fault(corpus, load, annotator):
    row = {"relevant_chunk_ids": ["a"], "retrieved_chunk_ids": ["a", "w"], "answer": "Five [2]."}
    assert scored(load, annotator, row).stdout.startswith("Citation precision is 0 in 1 case,")


def test_a_tie_names_each_layer(corpus, load, annotator):
    missed = {"relevant_chunk_ids": ["a"], "retrieved_chunk_ids": ["w"]}
    late = missed | {"retrieved_chunk_ids": [*"wxyza"]}
    told = scored(load, annotator, missed, late).stdout
    assert told.startswith("Faults begin equally often in Retrieval, Ranking: 2 of 2 cases.")


def test_faults_are_counted_among_the_measured_cases(corpus, load, annotator):
    unlabelled = {"retrieved_chunk_ids": ["w"]}
    rows = [unlabelled | {"relevant_chunk_ids": [id]} for id in "aw"]
    told = scored(load, annotator, *rows, unlabelled).stdout
    assert told.startswith("Retrieval breaks most often: 1 of 2 measured cases.")


def test_a_run_that_cites_nothing_has_no_count_of_bad_citations(corpus, load, annotator, lead):
    scored(load, annotator, {"relevant_chunk_ids": ["a"], "retrieved_chunk_ids": ["a"], "answer": "Five."})
    assert "0 Retrieval" in lead.read("/runs/1") and "– Citation" in lead.read("/runs/1")


def test_a_case_with_labels_on_its_claims_alone_counts_as_measured(load, label, annotator):
    load("run", [trace(id) for id in "abc"], "--name", "v1")
    label("a", support=["supported"])
    label("b", support=["unsupported"])
    assert "1 of 2 measured cases." in annotator("score", "v1").stdout
