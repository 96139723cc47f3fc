def test_scores_without_a_threshold_are_weighed_but_give_no_verdict(study, lead):
    study.answers(10)
    study.say("ann", "WWWWWCCCCC")
    study.score("judge", [9, 8, 7, 9, 8, 1, 2, 3, 2, 1])
    assert study.figures()["judges"] == [] and "scores, but no threshold" in lead.read("/calibration/")
    assert "needs a threshold" in lead.read(f"/calibration/?judge={study.key('judge')}")
    study.open_mistakes()
    assert "AUC ? 0.00" in lead.read("/calibration/scores")
    assert "AUC ? 1.00" in lead.read("/calibration/scores?better=lower")
    assert "Pass scores of 5 or less?" in lead.read("/calibration/threshold?better=lower")


def test_a_suggested_threshold_earns_no_verdict_on_the_cases_that_chose_it(study, lead):
    study.answers(30)
    study.say("ann", "WC" * 15)
    study.score("judge", [0.6, 0.8] * 15, "--threshold", 0.5)
    study.open_mistakes(split=True)
    assert "Pass scores of 0.7 or more?" in lead.read("/calibration/threshold")
    address = f"/calibration/threshold?judge={study.key('judge')}"
    assert [lead.post(address).status_code for _ in range(2)] == [303, 422]
    tuned = study.judge("judge (correctness ≥ 0.7)")
    assert (tuned["items"], tuned["tuned"]["items"], tuned["binary_agreement"]["value"]) == (15, 15, 1)
    assert study.judge()["false_pass"]["value"] == 1


def test_a_threshold_that_is_set_after_the_plot_is_tuned_under_any_name(study, lead, annotator):
    study.answers(30)
    study.say("ann", "WC" * 15)
    study.score("earlier", [0.6, 0.8] * 15, "--threshold", 0.7)
    study.score("judge", [0.6, 0.8] * 15)
    assert "Set a test split aside first?" in lead.read("/calibration/scores")
    study.open_mistakes(split=True)
    assert "AUC" in lead.read("/calibration/scores")
    annotator("import", "threshold", "judge", 0.7, "--higher-is-better")
    study.score("rescaled", [40, 20] * 15, "--threshold", 30, "--lower-is-better")
    counted = {row["judge"]: row["items"] for row in study.figures()["judges"] if not row["slice"]}
    assert counted == {"earlier": 30, "judge": 15, "rescaled": 15}


def test_the_test_split_has_no_say_in_the_plot(study, lead):
    study.answers(10)
    study.say("ann", "WC" * 5)
    study.score("judge", range(10))
    study.open_mistakes(split=True)
    assert "Items 5 " in lead.read("/calibration/scores")


def test_a_suggestion_opens_its_errors(study, lead, opened):
    study.answers(10)
    study.say("ann", "WWWWCWCCCC")
    study.score("judge", [1, 1, 1, 1, 0, 9, 8, 8, 8, 8])
    study.open_mistakes()
    false_pass, false_fail = opened("/calibration/threshold")
    assert "(1)" in false_pass and "Question 5?" in false_pass
    assert "(1)" in false_fail and "Question 4?" in false_fail


def test_context_scores_are_held_against_graded_passages(study, lead):
    study.answers(2)
    grades = {"v1-0-0": "complete", "v1-0-1": "topical", "missed": "partial", "also-missed": "partial"}
    study.rows(
        "ann", [{"case_id": "c0", "chunk_id": chunk, "label": grade} for chunk, grade in grades.items()]
    )
    study.open_mistakes()
    for task, error in {"context_precision": "+50", "context_recall": "+67"}.items():
        study.score("judge", [1, 1], task=task)
        assert f"Answers 1 Rank correlation undefined Mean error, in points {error}" in lead.read(
            f"/calibration/scores?task={task}"
        )


def test_a_share_is_held_against_the_share_from_gold(study, lead, opened):
    study.answers(6, claims=4)
    claims = [
        {"case_id": f"c{case}", "claim": claim + 1, "label": "supported" if claim < case else "unsupported"}
        for case in range(5)
        for claim in range(4)
    ]
    half_labelled = {"case_id": "c5", "claim": 1, "label": "supported"}
    study.rows("ann", [*claims, half_labelled], "--task", "support")
    study.score("judge", [0.25, 0.5, 0.75, 0.9, 1, 0], task="faithfulness")
    study.open_mistakes()
    assert "Answers 5 Rank correlation 1.00 Mean error, in points +18" in lead.read("/calibration/scores")
    for page in opened("/calibration/scores")[-3:]:
        assert "(5)" in page and "Share from gold 75% judge score 0.9" in page
