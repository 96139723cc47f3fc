import json

import pytest

from annotator.model.key_points import working_list
from annotator.store import dossiers

OLD, NEW = "Staff get 15 days of leave. <b>Enjoy.</b>", "Staff get 10 days of leave. <b>Enjoy.</b>"
PAGE, NEW_CHUNK = "/runs/evidence/1", 2
KEPT = {"chunk": NEW_CHUNK, f"grade-{NEW_CHUNK}": "complete", f"quote-{NEW_CHUNK}": "get 10 days"}
CORRECTED = KEPT | {"point-p0": "get 10 days"}


@pytest.fixture(autouse=True)
def edited(version, case, load):
    version("v1", a=OLD)
    case({"a": "complete"}, [("a", "get 15 days")], must_terms=["15 days", "staff"])
    load(
        "run",
        [{"case_id": "q", "answer": "Staff get 15 days.", "retrieved_chunk_ids": ["a"]}],
        "--name",
        "old",
    )
    row = {"case_id": "q", "run": "old", "task": "coverage", "key_point": "p0", "label": "covered"}
    load("labels", [row], "--as", "human", "--rater", "ann")
    version("v2", a=NEW, b="Lunch is at noon.")


def test_the_queue_shows_the_closest_passage_with_a_diff(lead):
    assert "1 piece of evidence waits" in lead.read("/runs/evidence/")
    assert "Lunch" not in lead.read(PAGE)
    page = lead.get(PAGE).text
    assert "<del>15 </del><ins>10 </ins>" in page and "<b>Enjoy" not in page


def test_a_search_keeps_what_was_typed_and_ticked(lead, state):
    lead.read(PAGE)
    page = lead.post(PAGE, data=KEPT | {"point-p0": "my new words", "q": "noon", "search": ""}).text
    assert "Lunch" in page and "my new words" in page and f'value="{NEW_CHUNK}" checked' in page
    assert state() == ({}, [], 1)


@pytest.mark.parametrize(("before", "after"), [("get 15 days", "get 10 days"), ("See HR.", "See HR.")])
def test_an_expected_answer_follows_the_key_points_unless_someone_wrote_it(
    project, lead, load, before, after
):
    point = {"id": "p0", "text": "get 15 days"}
    load("cases", [{"question": "How much leave?", "key_points": [point], "expected_answer": before}])
    lead.post(PAGE, data=KEPT | {"point-p0": "get 10 days", "expected_answer": before})
    assert working_list(dossiers.load(project)[0]).expected_answer == after


def test_a_forgotten_version_is_pointed_out(load):
    rows = [
        {"id": id, "doc_id": "leave", "text": text} for id, text in [("a", NEW), ("x", NEW), ("y", "More.")]
    ]
    assert "1 chunk repeats a known text" in load("corpus", rows).stderr


def test_keeping_a_passage_moves_the_grade_and_the_quote(lead, state):
    lead.post(PAGE, data=CORRECTED)
    assert state() == ({"a": "complete"}, [("a", "get 10 days")], 0)
    assert "reviewed already" in lead.post(PAGE, data={"gone": ""}, follow_redirects=True).text
    assert state()[0] == {"a": "complete"}


def test_evidence_that_is_gone_frees_its_case(lead, state, version):
    lead.post(PAGE, data={"gone": ""})
    version("v2", c="More to come.")
    assert state() == ({}, [], 0)


def test_a_corrected_key_point_leaves_the_old_run_its_scores(project, lead, annotator):
    before = json.loads(annotator("score", "old", "--json").stdout)["cases"]
    lead.post(PAGE, data=KEPT | {"point-p0": "get 10 days"})
    working = working_list(dossiers.load(project)[0])
    assert ([point.text for point in working.points], working.must_terms) == (["get 10 days"], ("staff",))
    assert json.loads(annotator("score", "old", "--json").stdout)["cases"] == before
    assert before[0]["metrics"]["key_point_coverage"] == before[0]["metrics"]["key_point_recall@10"] == 1


def test_a_waiting_case_has_no_retrieval_scores(load, annotator):
    load("run", [{"case_id": "q", "retrieved_chunk_ids": ["a"]}], "--name", "new")
    result = annotator("score", "new", "--json")
    assert json.loads(result.stdout)["cases"][0]["metrics"] == {} and "reviewed: 1" in result.stderr


@pytest.mark.parametrize(
    ("form", "message"),
    [
        ({}, "Tick the passages"),
        (KEPT | {f"quote-{NEW_CHUNK}": "get 15 days"}, "is not in that passage"),
        (KEPT | {f"quote-{NEW_CHUNK}": "0 days"}, "within a number"),
        (KEPT | {f"grade-{NEW_CHUNK}": "banana"}, "part of the answer or all"),
        ({"chunk": 1, "grade-1": "partial"}, "not in the current corpus"),
    ],
)
def test_a_slip_changes_nothing_and_keeps_what_was_typed(lead, state, form, message):
    lead.read(PAGE)
    response = lead.post(PAGE, data=form | {"point-p0": "my new words"})
    assert response.status_code == 422 and message in response.text and "my new words" in response.text
    assert state() == ({}, [], 1)


@pytest.mark.parametrize("form", [{"gone": "", "point-p0": ""}, CORRECTED])
def test_a_review_can_be_undone(project, lead, state, form):
    before = working_list(dossiers.load(project)[0])
    lead.post(PAGE, data=form)
    assert state()[2] == 0 and "Undo" in lead.read("/runs/evidence/")
    lead.post(PAGE + "/undo")
    assert (working_list(dossiers.load(project)[0]), state()) == (before, ({}, [], 1))
    assert "undone already" in lead.post(PAGE + "/undo", follow_redirects=True).text
    lead.post(PAGE, data=CORRECTED)
    assert state() == ({"a": "complete"}, [("a", "get 10 days")], 0)
