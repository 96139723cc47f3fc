import json

import pytest


@pytest.fixture
def removed(load, version):
    version("1", a_leave="Five days carry over.", b_pay="Pay comes monthly.")
    load(
        "cases",
        [{"id": "q", "question": "Leave?", "relevant_doc_ids": ["leave", "pay"], "must_cite": ["leave"]}],
    )
    load("run", [{"case_id": "q", "retrieved_doc_ids": ["pay"]}], "--name", "old")
    return version("2", b_pay="Pay comes monthly.")


def test_its_case_waits_and_then_stops_asking_for_it(removed, state, lead, load, annotator, gold_of):
    assert "q: leave (its document was removed)" in removed and state()[2] == 1
    assert "A whole document" in lead.read("/runs/evidence/")
    assert "Five days carry over." in lead.read("/runs/evidence/1")
    lead.post("/runs/evidence/1", data={"gone": ""})
    assert (state()[2], gold_of("doc_relevance"), gold_of("must_cite")) == (
        0,
        ["irrelevant", "complete"],
        ["no"],
    )
    load("run", [{"case_id": "q", "retrieved_doc_ids": ["pay"]}], "--name", "new")
    scores = (json.loads(annotator("score", run, "--json").stdout) for run in ("old", "new"))
    assert [score["cases"][0]["metrics"]["recall@10"] for score in scores] == [0.5, 1]


def test_it_leaves_the_queue_when_a_later_file_brings_it(removed, version, state):
    version("2", c_other="Lunch is at noon.")
    assert state()[2] == 1
    version("2", a_leave="Five days carry over.")
    assert state()[2] == 0


def test_undoing_its_review_asks_for_it_again(removed, lead, gold_of):
    before = gold_of("doc_relevance"), gold_of("must_cite")
    lead.post("/runs/evidence/1", data={"gone": ""})
    lead.post("/runs/evidence/1/undo")
    assert (gold_of("doc_relevance"), gold_of("must_cite")) == before
