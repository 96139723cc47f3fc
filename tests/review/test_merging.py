import re

import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace

from annotator.model.key_points import rival_lists, working_list
from annotator.model.records import KeyPoint, PointList, Quote
from annotator.review import merging, point_matching
from annotator.store import dossiers, raters
from tests.experts import trace
from tests.review.scene import act, counts, first_item

DAYS = KeyPoint("k1", "At most five days carry over.", terms=("five",), evidence=(Quote("Five days"),))
DAYS_AGAIN = KeyPoint("k2", "Up to 5 days can carry over.", terms=("days",), evidence=(Quote("carry over"),))
DEADLINE = KeyPoint("k1", "The deadline is 31 March.")


def proposal(first, second):
    return point_matching.propose({"B1": KeyPoint("b", second)}, {"A1": KeyPoint("a", first)}).get("B1")


@pytest.mark.parametrize(
    ("first", "second"),
    [
        (DAYS.text, DAYS_AGAIN.text),
        ("每年有十五天年假", "员工每年享有年假１５天"),
        ("The limit is €1,500.", "the limit is 1500 euros"),
        ("Unused leave isn't paid out.", "Unused leave is never paid out."),
    ],
)
def test_the_same_point_in_other_words_is_proposed(first, second):
    assert proposal(first, second) == ("A1", False)


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("Staff get 15 days of leave.", "Staff get 10 days of leave."),
        ("年假最多结转五天", "年假最多结转十天"),
        ("Internet is reimbursed.", "Internet is not reimbursed."),
        ("年假可以结转", "年假不可以结转"),
    ],
)
def test_points_that_differ_in_a_number_or_a_negation_conflict(first, second):
    assert proposal(first, second) == ("A1", True)


@pytest.mark.parametrize(
    ("first", "second"), [(DAYS.text, DEADLINE.text), ("年假最多结转五天", "需要经理批准")]
)
def test_unlike_points_are_not_matched(first, second):
    assert proposal(first, second) is None


@given(st.lists(st.lists(st.text("ab 1年", min_size=1, max_size=8), max_size=4), min_size=2, max_size=3))
def test_a_proposal_shows_every_point_once(texts):
    lists = {
        letter: PointList(1, 1, "submitted", [KeyPoint(text, text) for text in each])
        for letter, each in zip("ABC", texts, strict=False)
    }
    rows = [[row.name, *row.matches] for row in merging.propose(lists)]
    assert sorted(name for row in rows for name in row) == sorted(merging.points_of(lists))
    assert all(len({name[0] for name in row}) == len(row) for row in rows)


@pytest.fixture
def rivals(scene, lead):
    """The merge's address, and its form as the page proposes it."""
    scene.write_points("ann", [DAYS], "Five.", ("leave",))
    scene.label("ann", "covered", task="coverage", key_point="k1")
    scene.write_points("bob", [DEADLINE, DAYS_AGAIN], "Five, by March.", ("March",))
    item = first_item(lead)
    page = lead.get(f"/review/item?{item}").text
    assert not re.search(r"\b(ann|bob)\b", lead.read(f"/review/item?{item}"))
    form = dict(re.findall(r'<select name="(\w+)".*?value="(\w+)" selected', page, re.DOTALL))
    assert form == {"A1": "keep", "B1": "keep", "B2": "A1"}
    revision = re.search(r'name="revision" value="(\d+)"', page)[1]
    return item, form | {"revision": revision, "required": ["A1"], "expected_answer": "Five."}


def test_a_merge_keeps_ids_and_labels_and_pools_quotes_and_terms(scene, lead, rivals):
    item, form = rivals
    for _ in range(2):
        act(lead, "merge", item, **form)
    merged = working_list(scene.dossier())
    days, deadline = merged.points
    assert days == replace(DAYS, terms=("five", "days"), evidence=DAYS.evidence + DAYS_AGAIN.evidence)
    assert (deadline.text, deadline.required) == (DEADLINE.text, False) and deadline.id != "k1"
    assert merged.must_terms == ("leave", "March")
    assert scene.golds("coverage") == ("covered", "covered")
    assert counts(lead)[0] == 0
    assert f"bob {DEADLINE.text}" in lead.read(f"/review/item?{item}")
    assert lead.read("/review/history").count("Merged") == 1


def test_an_added_point_does_not_inherit_the_labels_of_a_dropped_one_until_undone(scene, lead, rivals):
    item, form = rivals
    act(lead, "merge", item, **form | {"A1": "drop", "B2": "drop"})
    assert scene.golds("coverage") == (None, None)
    act(lead, "undo", item, merge=working_list(scene.dossier()).key)
    assert scene.golds("coverage") == ("covered", "covered")
    assert counts(lead)[0] == 1
    assert "Taken back" in lead.read("/review/history")


def test_an_unclear_or_stale_merge_is_refused(scene, lead, rivals):
    item, form = rivals
    assert "B2 is the same as A1, which is dropped" in act(lead, "merge", item, 422, **form | {"A1": "drop"})
    assert "Choose what becomes of B1" in act(lead, "merge", item, 422, **form | {"B1": ""})
    scene.write_points("carol", [KeyPoint("k9", "Ask your manager.")])
    assert "changed while you were merging" in act(lead, "merge", item, 422, **form)
    assert len(rival_lists(scene.dossier())) == 2


def test_an_expected_answer_that_only_lists_the_points_follows_the_merge(project, load, expert):
    load("run", [trace()], "--name", "v1")
    for name, text in (("a", "One day"), ("b", "Paid")):
        writer = expert(name)
        writer.points["expected_answer"] = text
        writer.write_points(text).do_evidence()
    revision = merging.revision(dossiers.one(project, 1))
    chosen = merging.Merge(revision, {"A1": "keep", "B1": "keep"}, ["A1", "B1"], "One day")
    merging.merge(project, raters.named(project, "a"), 1, chosen)
    assert working_list(dossiers.one(project, 1)).expected_answer == "One day\nPaid"
