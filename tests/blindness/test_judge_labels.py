"""A judge's label on a single item is never shown unrecorded, and never on the test split."""

import json

import pytest

from annotator.api import Annotator
from annotator.blindness import test_split
from annotator.labelling import claim_edits
from annotator.model.records import Step
from annotator.store import dossiers, raters
from tests.experts import trace
from tests.review.scene import act, first_item
from tests.stored import hide

CASES = range(1, 9)
HIDDEN = (2, 4, 6, 8)


@pytest.fixture(autouse=True)
def judged(load):
    """People fail each first claim, and the judge passes it. On correctness only the judge has spoken."""
    load("run", [trace(f"c{n}", claims=2, slice="all") for n in CASES], "--name", "v1")
    claims = [
        {"case_id": f"c{n}", "task": "support", "claim": claim, "n": n} for n in CASES for claim in (1, 2)
    ]
    people = [row | {"label": ("unsupported", "supported")[row["claim"] - 1]} for row in claims]
    load("labels", people, "--as", "human", "--rater", "ann")
    by_judge = [row | {"label": "supported", "reason": f"CANARY-{row['n']}."} for row in claims]
    by_judge += [
        {"case_id": f"c{n}", "task": "correctness", "label": "wrong", "reason": f"CANARY-{n}."} for n in CASES
    ]
    load("labels", by_judge, "--as", "judge", "--rater", "j")


def support_row(project, judge="j", slice=None):
    rows = Annotator(project).calibrate()["judges"]
    return next(row for row in rows if (row["judge"], row["task"], row["slice"]) == (judge, "support", slice))


def false_passes(project):
    row = support_row(project)
    return row["false_pass"]["errors"], row["false_pass"]["of"]


def seen_cases(project):
    return {each.case.key for each in dossiers.load(project) if any(e.judge for e in each.exposures)}


def test_run_pages_and_the_command_give_no_judges_value_on_the_test_split(project, lead, annotator):
    hide(project, *HIDDEN)
    cases = json.loads(annotator("score", "v1", "--json").stdout)["cases"]
    assert [n for n, case in enumerate(cases, 1) if "correctness" in case["metrics"]] == [1, 3, 5, 7]
    assert seen_cases(project) == {1, 3, 5, 7}
    assert "Wrong" in lead.read("/runs/1/cases/1")
    assert "Wrong" not in lead.read("/runs/1/cases/2")


def test_exporting_labels_draws_the_split_unless_told_not_to(project, annotator):
    exported = annotator("export", "labels", "-o", "-")
    hidden = test_split.hidden_cases(project)
    assert {n for n in CASES if f"CANARY-{n}." not in exported.stdout} == hidden
    assert (len(hidden), "test split" in exported.stderr) == (4, True)


def test_exporting_labels_without_a_split_gives_all(project, annotator):
    assert annotator("export", "labels", "--no-split", "-o", "-").stdout.count("CANARY") == 24
    assert test_split.is_decided(project)


def test_editing_or_retiring_what_a_judge_got_wrong_leaves_its_errors(project, lead, annotator, gold_of):
    hide(project)
    lead.read("/calibration/items?task=support&kind=false_pass&judge=2")
    for dossier in dossiers.load(project, [1, 2]):
        answer = dossier.answers[0]
        step = Step(dossier.case.key, answer.key)
        claim_edits.recite(project, raters.named(project, "lead"), step, answer.claims[0].key, [2])
    annotator("case", "retire", "c3")
    assert false_passes(project) == (8, 8)
    assert sorted(gold_of("support")) == ["supported", "unsupported"]  # the same words keep their gold
    annotator("run", "retire", "v1")
    assert false_passes(project) == (8, 8)


def test_labels_imported_after_a_look_at_the_judge_are_not_blind(project, lead, load):
    hide(project)
    lead.read("/calibration/items?task=support&kind=false_pass&judge=2")
    load(
        "labels",
        [{"case_id": "c1", "task": "support", "claim": 1, "label": "supported"}],
        "--as",
        "human",
        "--rater",
        "lead",
    )
    assert false_passes(project) == (8, 8)


@pytest.mark.parametrize("judge", ["j", "later"])
def test_importing_a_judge_again_with_its_seen_errors_mended_leaves_them(project, lead, load, judge):
    def give(label, claim):
        rows = [{"case_id": f"c{n}", "task": "support", "claim": claim, "label": label} for n in CASES]
        load("labels", rows, "--as", "judge", "--rater", judge)

    hide(project)
    lead.read("/calibration/items?task=support&kind=false_pass&judge=2")
    give("supported", claim=1)
    basis = "tuned" if judge == "later" else "blind"  # the later one came after a look at another
    lead.read(f"/calibration/items?task=support&basis={basis}&judge={raters.named(project, judge).key}")
    give("unsupported", claim=1)
    give("unsupported", claim=2)  # a new error does count
    row = support_row(project, judge)
    row = row.get(basis) or row
    assert (row["false_pass"]["errors"], row["false_fail"]["errors"]) == (8, 8)


def test_a_seen_error_stays_in_the_slice_that_it_is_moved_out_of(project, lead):
    hide(project)
    lead.read("/calibration/items?task=support&kind=false_pass&judge=2")
    lead.post("/cases/1", data={"slices": "odd"})
    assert [support_row(project, slice=name)["false_pass"]["errors"] for name in ("all", "odd")] == [8, 1]


def test_the_history_of_rulings_holds_back_a_judge_beside_an_open_dispute(project, lead, sign_in, load):
    hide(project)
    act(lead, "rule", first_item(lead, "judge"), value="unsupported", reason="RULED")
    other = sign_in("other", lead=True)
    row = {"case_id": "c1", "task": "support", "claim": 2, "label": "contradicted"}
    load("labels", [row], "--as", "human", "--rater", "bob")
    words = other.read("/review/history")
    assert ("RULED" in words, "1 ruling is left out" in words) == (False, True)
    assert all(each.viewer != other.person for each in dossiers.one(project, 1).exposures)
    assert "RULED" in lead.read("/review/history")


def test_one_look_is_one_exposure(project, lead):
    hide(project)
    act(lead, "rule", item := first_item(lead, "judge"), value="unsupported")
    for address in (f"/review/item?{item}", f"/review/example?{item}", "/review/history"):
        lead.read(address)
    assert project.value("select count(*) from exposures") == 1


def test_retiring_a_case_of_the_test_split_leaves_its_errors(project, annotator):
    hide(project, *HIDDEN)
    annotator("case", "retire", "c2", "c4")
    assert false_passes(project) == (8, 8)


def test_a_judge_that_is_imported_after_a_look_is_measured_on_the_test_split_alone(project, load):
    hide(project, *HIDDEN)
    mended = [{"case_id": f"c{n}", "task": "support", "claim": 1, "label": "unsupported"} for n in CASES]
    load("labels", mended, "--as", "judge", "--rater", "mended")
    rows = (row for row in Annotator(project).calibrate()["judges"] if row["judge"] == "mended")
    row = next(row for row in rows if (row["task"], row["slice"]) == ("support", None))
    assert (row["items"], row["tuned"]["items"]) == (4, 4)
