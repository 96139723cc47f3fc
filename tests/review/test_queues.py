from annotator.store import raters
from tests.review.scene import act, counts, first_item
from tests.stored import hide


def test_grades_on_one_side_of_the_pass_line_are_no_dispute(scene, lead):
    scene.label("ann", "wrong")
    scene.label("bob", "partial")
    scene.label("judge", "partial")
    assert counts(lead) == [0, 0, 0, 0]
    assert "Nothing waits" in lead.read("/review/")


def test_each_item_is_in_the_first_queue_that_fits(scene, lead):
    assert counts(lead) == [0, 0, 0, 0]
    scene.label("ann", "unsure", task="relevance", chunk_id="c1")
    scene.judge_differs(confidence=0.1)
    scene.label("judge", "correct", case="年假", confidence=0.69)
    scene.label("judge", "direct", case="年假", task="answer_relevance", confidence=0.7)
    assert counts(lead) == [1, 1, 1, 0]
    act(lead, "spot-check", "", slice=["hr", "chinese"], percent=100)
    assert counts(lead) == [1, 1, 1, 1]


def test_a_judge_without_a_label_does_not_differ(scene, lead):
    scene.label("ann", "correct")
    scene.label("judge", "banana", confidence=0.1)
    assert counts(lead) == [0, 0, 0, 0]


def test_a_judge_of_whole_answers_is_queued_with_the_claims_that_gold_follows_from(scene, lead):
    scene.label("ann", "supported", task="support", claim=1)
    scene.label("ann", "unsupported", task="support", claim=2)
    scene.label("judge", "faithful", task="faithfulness")
    scene.open_mistakes()
    assert counts(lead) == [0, 1, 0, 0]
    item = first_item(lead, "judge")
    assert "Use them by June. Unsupported Correct this" in lead.read(f"/review/item?{item}")

    part = item.replace("faithfulness", "support") + "&claim=2"
    act(lead, "rule", part, value="supported")
    assert scene.golds("faithfulness") == ("unfaithful", "faithful")
    assert counts(lead) == [0, 0, 0, 0]


def test_a_judge_of_claims_is_queued_where_people_graded_only_the_whole(scene, lead):
    scene.label("ann", "faithful", task="faithfulness")
    scene.label("judge", "contradicted", task="support", claim=2)
    scene.open_mistakes()
    item = first_item(lead, "judge")
    act(lead, "rule", item, value="faithful")
    assert "judge judge ✗ Unfaithful" in lead.read(f"/review/item?{item}")


def test_a_link_keeps_its_task_and_slice_and_the_end_of_a_part_is_not_called_the_end(scene, lead):
    scene.dispute()
    scene.dispute(case="年假")
    assert counts(lead, "?task=correctness&slice=hr") == [1, 0, 0, 0]
    assert "Nothing waits in this selection" in lead.read("/review/?task=support")
    item = first_item(lead, more="&task=correctness&slice=chinese")
    act(lead, "rule", item, value="wrong")
    assert scene.golds(case=2) == ("wrong", "wrong")
    assert "Other items still wait" in lead.read(f"/review/next?{item}")


def test_a_lead_agrees_once_for_a_whole_queue(scene, lead):
    for case in ("leave", "年假"):
        scene.label("ann", "correct", case=case)
        scene.label("judge", "wrong", case=case)
    scene.open_mistakes()
    assert lead.get("/review/next?queue=judge", follow_redirects=True).status_code == 409
    second = lead.get(f"/review/next?{first_item(lead, 'judge')}", follow_redirects=True)
    assert (second.status_code, "年假能结转几天" in second.text) == (200, True)


def test_a_judge_waits_until_the_people_on_its_step_are_settled(scene, lead):
    scene.open_mistakes()
    scene.judge_differs()
    scene.label("ann", "unsure", task="support", claim=1)
    assert counts(lead) == [1, 0, 0, 0]
    assert "1 more comes once" in lead.read("/review/")
    act(lead, "rule", "queue=judge&task=correctness&case=1&answer=1", 422, value="wrong")
    act(lead, "rule", first_item(lead), value="supported")
    assert counts(lead) == [0, 1, 0, 0]


def test_the_queue_can_be_kept_to_one_judge(scene, lead, project):
    scene.judge_differs()
    scene.label("judge-2", "correct")
    wrong, right = (raters.named(project, name).key for name in ("judge", "judge-2"))
    assert counts(lead, f"?queue=judge&judge={wrong}") == [0, 1, 0, 0]
    assert counts(lead, f"?queue=judge&judge={right}") == [0, 0, 0, 0]


def test_the_test_split_is_offered_first_and_then_stays_hidden(scene, lead, project):
    scene.judge_differs()
    scene.judge_differs(case="年假")
    assert "test split" in lead.read("/review/next?queue=judge")
    hide(project, 1)
    assert counts(lead) == [0, 1, 0, 0]
    assert "1 is in the test split" in lead.read("/review/")
    hidden = "queue=judge&task=correctness&case=1&answer=1"
    assert "年假能结转几天" in lead.read(f"/review/item?{hidden}")
    act(lead, "rule", hidden, 422, value="wrong")


def test_the_spot_check_is_a_fixed_sample_of_the_marked_slices(scene, lead, load):
    rows = [
        {"case_id": c, "chunk_id": f"x{n}", "label": "topical"} for c in ("leave", "年假") for n in range(200)
    ]
    load("labels", rows, "--as", "human", "--rater", "ann", "--task", "relevance")
    act(lead, "spot-check", "", slice="chinese", percent=20)
    drawn = counts(lead)[3]
    assert 25 <= drawn <= 55
    item = first_item(lead, "spot_check")
    assert "case=2" in item
    act(lead, "rule", item, value="partial")
    assert counts(lead)[3] == drawn - 1
    act(lead, "spot-check", "", slice="chinese", percent=100)
    assert counts(lead)[3] == 199
    assert "from 1 to 100" in act(lead, "spot-check", "", 422, slice="chinese", percent="many")


def test_skipping_passes_every_item_once(demo, lead):
    waiting, seen, location = counts(lead)[0], [], lead.get("/review/next").location
    while "/item?" in location:
        seen.append(location)
        assert "left" in lead.read(location)
        location = lead.get(location.replace("/item?", "/next?")).location
    assert len(set(seen)) == len(seen) == waiting > 1
    assert "What you skipped is still in it" in lead.read(location)


def test_the_queues_follow_an_undo_whose_keys_are_used_again(scene, lead, annotator):
    scene.dispute()
    assert counts(lead)[0] == 1
    annotator("undo", "--yes")
    scene.label("bob", "correct")
    assert counts(lead)[0] == 0
