import pytest

from annotator.model.records import KeyPoint, PointList
from annotator.store import cases, raters


def test_one_grade_only_is_undefined_and_explained(study, lead):
    study.answers(5)
    study.say("ann", "CCCCC")
    study.say("bob", "CCCCC")
    row = study.people()
    assert (row["items"], row["agreement"]["value"], row["alpha"]["value"]) == (5, 1, None)
    assert "undefined: every label was “Right”" in lead.read("/calibration/")


def test_a_constant_person_is_explained(study, lead):
    study.answers(20)
    study.say("ann", "W" + "C" * 19)
    study.say("bob", "C" * 20)
    assert (study.people()["agreement"]["value"], study.people()["pairs"][0]["kappa"]["value"]) == (0.95, 0)
    assert "bob said “Right” every time" in lead.read("/calibration/people")


def test_a_missing_label_leaves_its_item_out(study):
    study.answers(4)
    study.say("ann", "CCWW")
    study.say("bob", "C.WW")
    assert (study.people()["items"], study.people()["alpha"]) == (3, {"value": 1, "low": None, "high": None})


def test_other_cases_are_no_overlap(study, lead):
    study.answers(2)
    study.say("ann", "C.")
    study.say("bob", ".C")
    assert (study.people()["items"], study.people()["agreement"]["value"]) == (0, None)
    assert "No item has two labels" in lead.read("/calibration/people")


def test_the_strict_person_is_named_and_the_guideline_blamed_before_the_judge(study, lead):
    study.answers(30)
    for name, fails in {"ann": 24, "bob": 6, "cy": 6, "judge": 6}.items():
        study.say(name, ("W" * fails).ljust(30, "C"))
    by_person = {each["rater"]: each["fails_more_by"]["value"] for each in study.people()["strictness"]}
    assert by_person == {"ann": 18 / 30, "bob": -9 / 30, "cy": -9 / 30}
    page = lead.read("/calibration/people")
    assert "People disagree on correctness" in page and page.count("Stricter") == 1
    assert "Work on the guideline" in lead.read("/calibration/")


def test_relevant_sets_overlap_by_what_either_found(study):
    study.answers(2)
    for name, chunks in {"ann": ["a", "b", "c"], "bob": ["b", "c", "d"], "cy": ["c"]}.items():
        study.rows(name, [{"case_id": "c0", "chunk_id": chunk, "label": "complete"} for chunk in chunks])
    study.rows("ann", [{"case_id": "c1", "chunk_id": "e", "label": "complete"}])
    assert study.people("relevance")["passing_overlap"]["value"] == pytest.approx((2 + 1 + 1) / (4 + 3 + 3))


def test_key_points_with_other_numbers_do_not_overlap(study, lead, project):
    study.answers(1)
    written = {
        "ann": ["Leave is 15 days", "Ask your manager"],
        "bob": ["Leave is 10 days", "Ask the manager"],
    }
    with project.writing():
        for name, texts in written.items():
            points = [KeyPoint(text, text) for text in texts]
            author = raters.ensure(project, name, "person").key
            cases.add_point_lists(project, [PointList(1, author, "submitted", points)])
    assert "Key points 33%" in lead.read("/calibration/people")
    assert "Only one wrote Leave is 15 days Leave is 10 days" in lead.read("/calibration/people/key-points")


def test_one_weak_slice_is_named_with_its_next_step(study, lead):
    study.answers(100, slice=lambda case: "tables" if case < 10 else "text")
    study.say("ann", "WC" * 50)
    study.say("bob", "CWCW" + "WC" * 48)
    for page in ("people", "report.html"):
        assert "People differ on correctness in tables (alpha 0.24). Add what" in lead.read(
            f"/calibration/{page}"
        )
    assert "/tasks/correctness/guideline" in lead.get("/calibration/people").text
