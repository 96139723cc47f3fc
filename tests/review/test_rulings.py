import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from annotator.blindness import test_split
from annotator.blindness.exposures import has_seen_judge
from annotator.model.records import Step
from annotator.store import raters, tasks
from tests.experts import trace
from tests.review.scene import act, counts, first_item
from tests.stored import has_seen, hide

ANSWER = "task=correctness&case=1&answer=1"


def test_a_dispute_is_settled_unseen_and_then_shows_people_but_no_judge(scene, lead):
    scene.dispute()
    scene.label("judge", "wrong", reason="CANARY-JUDGE")
    item = first_item(lead)
    before = lead.read(f"/review/item?{item}")
    assert "until 31 March" in before and "Go by the key points" in before
    assert not re.search(r"CANARY|\bann\b|\bbob\b", before)
    act(lead, "rule", item, value="correct")
    after = lead.read(f"/review/item?{item}")
    assert "ann ✓ Right CANARY-ANN bob ✗ Wrong" in after and "CANARY-JUDGE" not in after
    assert scene.golds() == ("correct", "correct")
    assert not has_seen_judge(scene.dossier(), raters.named(scene.project, "lead"), Step(1, 1))


def test_opening_a_dispute_asks_a_lead_who_could_still_label_it(scene, lead, project):
    scene.label("ann", "unsure")
    assert lead.get("/review/next", follow_redirects=True).status_code == 409
    assert not has_seen(project, lead.person, Step(1, 1))
    first_item(lead)
    assert has_seen(project, lead.person, Step(1, 1))


@pytest.mark.parametrize("queue", ["judge", "low_confidence", "spot_check"])
def test_a_ruling_that_was_prompted_never_reaches_blind_gold(scene, lead, queue):
    scene.open_mistakes()
    scene.label("ann", "correct")
    label, confidence = "wrong" if queue == "judge" else "correct", 0.9 if queue == "spot_check" else 0.2
    scene.label("judge", label, confidence=confidence, reason="CANARY")
    act(lead, "spot-check", "", slice="hr", percent=100)
    item = first_item(lead, queue)
    assert "CANARY" not in lead.read(f"/review/item?{item}")
    act(lead, "rule", f"queue=people&{ANSWER}", 422, value="wrong")
    act(lead, "rule", item, value="wrong")
    assert scene.golds() == ("correct", "wrong")
    assert "CANARY" in lead.read(f"/review/item?{item}")
    assert counts(lead) == [0, 0, 0, 0]


def test_undo_opens_the_dispute_again(scene, lead):
    scene.dispute()
    item = first_item(lead)
    act(lead, "rule", item, value="wrong")
    act(lead, "rule", item, value="correct")
    assert scene.golds() == ("correct", "correct")
    act(lead, "undo", item)
    assert scene.golds() == (None, None)
    assert counts(lead) == [1, 0, 0, 0]
    assert lead.read("/review/history").count("Taken back by lead") == 2


def test_undoing_a_review_restores_the_ruling_that_it_overruled(scene, lead):
    scene.open_mistakes()
    scene.dispute()
    scene.label("judge", "wrong")
    dispute = first_item(lead)
    act(lead, "rule", dispute, value="correct")
    review = first_item(lead, "judge")
    act(lead, "rule", review, value="wrong")
    act(lead, "explain", dispute, 422, reason="It would bring the older ruling back.")
    for _ in range(2):  # a page sends a request again if the reply was lost
        act(lead, "undo", review)
    assert scene.golds() == ("correct", "correct")


def test_after_seeing_the_judge_no_sequence_of_actions_moves_blind_gold(scene, lead):
    scene.open_mistakes()
    scene.dispute()
    scene.label("judge", "wrong")
    act(lead, "rule", first_item(lead), value="correct")
    first_item(lead, "judge")
    actions = st.tuples(
        st.sampled_from(["rule", "undo", "explain"]),
        st.sampled_from(["people", "judge"]),
        st.sampled_from(["wrong", "partial", "correct"]),
    )

    @settings(max_examples=25)
    @given(st.lists(actions, min_size=2, max_size=6))
    def check(sequence):
        for action, queue, value in sequence:
            reply = lead.post(
                f"/review/{action}?queue={queue}&{ANSWER}", data={"value": value, "reason": value}
            )
            assert reply.status_code in (303, 422)
            assert scene.golds()[0] == "correct"

    check()
    assert any(each.queue == "people" and each.value == "wrong" for each in scene.dossier().rulings)


def test_a_later_dispute_needs_a_lead_who_has_not_seen_the_judge_there(scene, lead, sign_in):
    scene.open_mistakes()
    scene.label("ann", "correct")
    scene.label("judge", "wrong", reason="CANARY")
    review = first_item(lead, "judge")
    act(lead, "rule", review, value="wrong")
    scene.label("bob", "wrong")
    assert "only another lead" in lead.read("/review/")
    act(lead, "undo", review)
    act(lead, "rule", first_item(lead), value="wrong")
    assert scene.golds() == (None, "wrong")
    other = sign_in("other", lead=True)
    act(other, "rule", first_item(other), value="correct")
    assert scene.golds() == ("correct", "correct")


def test_a_ruling_sent_twice_is_saved_once_and_another_lead_cannot_overwrite_it(scene, lead, sign_in):
    scene.dispute()
    item = first_item(lead)
    for _ in range(2):
        act(lead, "rule", item, value="wrong")
    other = sign_in("other", lead=True)
    assert "lead has already ruled" in act(other, "rule", item, 422, value="correct")
    assert "Ruled by lead" in other.read(f"/review/item?{item}")
    assert len(scene.dossier().rulings) == 1


def test_bad_input_changes_nothing(scene, lead, sign_in):
    scene.dispute()
    item = first_item(lead)
    act(sign_in("ann"), "rule", item, 403, value="wrong")
    act(lead, "rule", item, value="wrong")
    for value in ("banana", "unsure", "not_factual"):
        assert "not one of this task's grades" in act(lead, "rule", item, 422, value=value)
    assert "not one of the causes" in act(lead, "explain", item, 422, reason="", cause="judge_error")
    assert "up to 10000" in act(lead, "explain", item, 422, reason="x" * 10_001)
    act(lead, "rule", "task=nothing&case=1", 422, value="wrong")
    for query in ("queue=other&task=x&case=1", "task=x&case=9", f"task=x&case={2**64}", "task=x&case=one"):
        assert lead.get(f"/review/item?{query}").status_code == 404
    assert len(scene.dossier().rulings) == 1


def test_causes_are_tallied_by_slice_and_open_their_rulings(scene, lead):
    scene.open_mistakes()
    scene.dispute()
    scene.judge_differs(case="年假")
    dispute = first_item(lead)
    act(lead, "rule", dispute, value="wrong")
    act(lead, "explain", dispute, reason="", cause="slip")
    act(lead, "explain", dispute, reason="<b>June</b> is wrong", cause="unclear_guideline")
    act(lead, "rule", first_item(lead, "judge"), value="correct")
    assert "All cases 0 1 1 0 0 chinese 0 1 0 0 0 hr 0 0 1 0 0" in lead.read("/review/")
    listed = lead.read("/review/history?slice=hr&cause=unclear_guideline")
    assert "<b>June</b> is wrong" in listed and "年假" not in listed
    act(lead, "undo", dispute)
    assert "All cases 0 1 0 0 0" in lead.read("/review/")


def test_a_ruling_becomes_an_example_and_ends_blindness_on_its_step(scene, lead, sign_in, project):
    later = sign_in("carol")
    scene.label("ann", "unsure", task="support", claim=1)
    item = first_item(lead)
    act(lead, "example", item, 422, example="Too early.")
    act(lead, "rule", item, value="supported", reason="It says five.")
    draft = lead.read(f"/review/example?{item}")
    assert "Statement: Five days carry over. - Source: Five days carry over, until 31 March." in draft
    assert "**Supported**. It says five." in draft
    for _ in range(2):
        act(lead, "example", item, example="Example: five is five.")
    support = tasks.load(project)["support"]
    assert support.guideline.startswith("Go only by") and support.guideline.endswith("five is five.")
    assert support.guideline_version == 2
    assert has_seen(project, later.person, Step(1, 1))
    hide(project, 1)
    assert "test split" in act(lead, "example", item, 422, example="Another.")


def test_a_lead_who_has_read_a_judge_on_the_step_cannot_settle_a_later_dispute_blind(scene, lead):
    scene.label("ann", "correct")
    scene.label("judge", "wrong")
    scene.open_mistakes()
    first_item(lead, "judge")
    scene.label("bob", "wrong")
    act(lead, "rule", first_item(lead), value="wrong")
    assert scene.golds() == (None, "wrong")


def test_an_old_page_cannot_undo_another_leads_ruling(scene, lead, sign_in):
    scene.dispute()
    item, other = first_item(lead), sign_in("other", lead=True)
    act(lead, "rule", item, value="wrong")
    seen = scene.dossier().rulings[-1].key
    act(other, "undo", item, ruling=seen)
    act(other, "rule", item, value="correct")
    assert "has changed since" in act(lead, "undo", item, status=422, ruling=seen)
    assert scene.golds() == ("correct", "correct")
    assert "Taken back by other" in lead.read("/review/history")


def test_a_ruling_that_a_later_one_repeats_is_called_confirmed(scene, lead):
    scene.dispute()
    scene.label("judge", "correct")
    scene.open_mistakes()
    act(lead, "rule", first_item(lead), value="wrong")
    act(lead, "rule", first_item(lead, "judge"), value="wrong")
    history = lead.read("/review/history")
    assert ("confirmed later" in history, "overruled" in history) == (True, False)


def test_a_ruling_returns_to_review_when_people_contradict_it_under_a_new_guideline(scene, lead):
    scene.dispute()
    act(lead, "rule", first_item(lead), value="wrong")
    lead.post("/tasks/correctness/guideline", data={"text": "A deadline is optional."})
    assert counts(lead) == [0, 0, 0, 0]
    scene.label("bob", "correct", reason="under the new guideline")
    assert (counts(lead), scene.golds()) == ([1, 0, 0, 0], (None, None))
    act(lead, "rule", first_item(lead), value="correct")
    assert scene.golds() == ("correct", "correct")


def test_a_note_on_a_row_that_was_filled_in_reaches_the_lead(project, load, expert, lead):
    load("run", [trace()], "--name", "v1")
    a = expert("a").do_evidence()
    a.send({"item": a.items("faithfulness")[0], "note": "Only just."})
    assert "left notes" not in lead.read("/review/")
    a.do_answer()
    assert "Experts left notes on 1 case" in lead.read("/review/")
    assert "Only just." in lead.read("/cases/1/gold")

    load(
        "labels",
        [{"case_id": "c1", "task": "faithfulness", "label": "unfaithful"}],
        "--as",
        "judge",
        "--rater",
        "j",
    )
    test_split.decide(project, draw=False)
    act(lead, "rule", item := first_item(lead, "judge"), value="faithful")
    assert "Only just." in lead.read(f"/review/item?{item}")
