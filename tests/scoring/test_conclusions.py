"""What a report says above its figures."""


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
