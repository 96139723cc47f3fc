import random

import pytest
from msgspec import convert, to_builtins

from annotator.model.rules import JudgeLabel, Rule, RuleSide
from annotator.model.tasks import BUILT_IN
from annotator.store import judge_files

CORRECTNESS = BUILT_IN["correctness"]


def sides(alone):
    return [side and (side["cut"], side["except_slices"]) for side in (alone["passes"], alone["fails"])]


def hop_study(study):
    """The judge passes every bad answer to a multi-hop question, and is right on the others."""
    study.answers(60, slice=lambda case: "multi-hop" if case < 12 else "lookup" if case < 50 else "legal")
    study.say("ann", "WC" * 30)
    study.say("judge", "C" * 12 + "WC" * 24)


def test_a_judge_that_errs_on_one_slice_takes_the_rest(study, lead):
    hop_study(study)
    row = study.judge()
    assert row["verdict"] != "trusted" and row["alone"]["share"] == 0.8
    assert sides(row["alone"]) == [("correct", ["multi-hop"]), ("partial", ["multi-hop"])]
    said = "It can take 80% of this work alone. Have people check multi-hop."
    for text in (
        lead.read("/calibration/"),
        lead.read("/calibration/report.html"),
        study.annotator("calibrate").stdout,
    ):
        assert said in text and "Everything outside multi-hop" in text
    assert "People agreed on 48 of those 48" in lead.read("/calibration/")


def test_the_heading_names_slices_only_if_they_are_all_that_is_left_to_people(study, lead):
    hop_study(study)
    for rater, grades in (("ann", ["yes", "no"]), ("judge", ["yes", "yes"])):
        study.rows(
            rater, [{"case_id": f"c{n}", "task": "answered", "label": grades[n % 2]} for n in range(60)]
        )
    page = lead.read("/calibration/")
    assert "It can take 40% of this work alone." in page and "Have people check" not in page


def test_a_slice_made_of_the_errors_that_were_seen_earns_no_rule(study, lead):
    study.answers(60, slice=lambda case: "lookup")
    study.say("ann", "WC" * 30)
    study.say("judge", "C" * 16 + "WC" * 22)
    study.open_mistakes()
    lead.read(f"/calibration/items?judge={study.key('judge')}&task=correctness")
    before = study.judge()["alone"]
    for case in range(1, 17, 2):
        lead.post(f"/cases/{case}", data={"slices": "odd"})
    assert study.judge(slice="odd")["false_pass"]["errors"] == 8
    assert study.judge()["alone"] == before and not before["passes"]


def test_calibrate_prints_only_the_slices_that_alarm_unless_asked(study):
    hop_study(study)
    assert "lookup" not in study.annotator("calibrate").stdout
    assert "lookup" in study.annotator("calibrate", "--all").stdout


def test_a_slice_whose_stricter_limit_is_not_shown_to_hold_goes_to_people(study, lead):
    hop_study(study)
    lead.post("/calibration/limits", data={"task": "", "slice": "legal", "percent": 2.5})
    assert "Everything outside legal and multi-hop" in lead.read("/calibration/")
    assert "limit 2.5%" in lead.read("/calibration/?task=correctness")


def test_keeping_a_slice_for_people_only_takes_work_away(study, lead):
    hop_study(study)
    kept = {"keep-task": "", "keep-slice": "lookup"}
    lead.post("/calibration/limits/kept", data=kept)
    assert study.judge()["alone"]["taken"] == 10
    lead.post("/calibration/limits/kept", data=kept | {"release": 1})
    assert study.judge()["alone"]["taken"] == 48


def test_a_judge_keeps_only_its_surest_grade(study, lead):
    study.answers(80)
    study.say("ann", "W" * 40 + "C" * 40)
    study.say("judge", "W" * 24 + "C" * 16 + "P" * 16 + "C" * 24)
    assert sides(study.judge()["alone"]) == [None, ("wrong", [])]
    assert "30% Only where it says “Wrong”" in lead.read("/calibration/")


def test_confidence_orders_the_labels_of_one_grade(study, lead):
    study.answers(80)
    study.say("ann", "W" * 40 + "C" * 40)
    study.say("judge", "C" * 50, confidence=0.6)
    study.say("judge", "." * 50 + "C" * 30, confidence=0.9)
    assert "Only where it says “Right” with confidence 0.9 or more" in lead.read("/calibration/")


@pytest.mark.parametrize(("sign", "words"), [(1, "scores 0.8 or more"), (-1, "scores -0.8 or less")])
def test_scores_are_cut_in_their_own_direction(study, lead, sign, words):
    study.answers(80)
    study.say("ann", "W" * 40 + "C" * 40)
    options = [f"--threshold={sign * 0.5}"] + ["--lower-is-better"] * (sign < 0)
    study.score("judge", [sign * score for score in [0.71] * 50 + [0.93] * 30], *options)
    assert study.judge()["alone"]["taken"] == 30 and words in lead.read("/calibration/")


def test_open_disputes_count_against_the_rule_and_missing_labels_go_to_people(study):
    study.answers(60)
    study.say("ann", "W" * 20 + "C" * 40)
    study.say("judge", "W" * 20 + "C" * 25 + "?" * 15)
    assert study.judge()["alone"]["share"] == 0.75
    study.say("bob", "." * 20 + "W" * 8)
    assert study.judge()["alone"]["passes"] is None


def test_the_rule_in_the_json_decides_the_very_share_that_it_states(study):
    dice = random.Random(0)
    gold = dice.choices("WC", k=150)
    scores = [round(dice.gauss(0.35 if each == "W" else 0.65, 0.19), 3) for each in gold]
    study.answers(150)
    study.say("ann", gold)
    study.score("judge", scores, "--threshold", 0.5)
    alone = study.judge()["alone"]
    labels = [JudgeLabel("pass" if score >= 0.5 else "fail", score) for score in scores]
    rule = convert(alone, Rule)
    taken = sum(
        rule.decides(CORRECTNESS, label, ["odd" if n % 2 else "even"]) for n, label in enumerate(labels)
    )
    assert 0 < taken == alone["taken"] < 150


def test_a_rule_from_another_project_holds_until_the_gold_or_the_limits_here_say_otherwise(study, lead):
    study.answers(20)
    study.say("judge", "C" * 20)
    errors = {"errors": 0, "of": 30}
    figures = {
        "verdict": "trusted",
        "share": 1,
        "cases": 60,
        "false_pass": errors,
        "false_fail": errors,
        "without_label": 0,
    }
    rule = to_builtins(Rule(RuleSide("correct", ()), None))
    earned = {
        "measured": "2026-05-04",
        "limit": 0.2,
        "alone": rule,
        "figures": figures,
        "slices": {},
        "reported_models": [],
    }
    with study.project.writing():
        judge_files.save(
            study.project, study.key("judge"), "correctness", convert(earned, judge_files.Calibration)
        )
    assert study.judge()["verdict"] == "trusted" and "another project on 2026-05-04" in lead.read(
        "/calibration/"
    )
    lead.post("/calibration/limits", data={"task": "", "slice": "odd", "percent": 5})
    assert sides(study.judge()["alone"]) == [("correct", ["odd"]), None]
    study.say("ann", "W" * 10)
    assert (study.judge()["verdict"], study.judge()["alone"]["passes"]) == ("needs_review", None)


def test_a_second_expert_stands_beside_the_judge(study, lead):
    study.answers(20)
    study.say("ann", "W" * 10 + "C" * 10)
    study.say("bob", "W" * 4 + "C" * 16)
    study.say("judge", "W" * 10 + "C" * 10)
    found = study.judge()["second_expert"]
    # Single people fail 4 + 6/2 = 7 items, of which the other passes 6/2.
    # They pass 13, of which the judge fails 3.
    assert found["false_pass"]["people"]["value"] == pytest.approx(3 / 7)
    assert [found[name]["judge"]["value"] for name in ("false_pass", "false_fail")] == [
        0,
        pytest.approx(3 / 13),
    ]
    assert "people miss the limit themselves" in lead.read("/calibration/")


def test_a_runs_items_outside_the_rule_are_counted_and_then_asked(study, lead):
    hop_study(study)
    study.answers(60, "v2", slice=lambda case: None)
    study.say("judge", "C" * 59 + "?", run="v2")
    assert 'hx-get="/calibration/queue/2"' in lead.get("/runs/2").text
    assert "judge Correctness 47 0 0 Ask people about 13 items" in lead.read("/calibration/queue/2")
    before = study.judge()
    lead.post("/calibration/queue/2", data={"judge": study.key("judge"), "task": "correctness"})
    assert "judge Correctness 47 0 13 0" in lead.read("/calibration/queue/2")
    study.say("ann", "W" * 12, run="v2")
    assert "judge Correctness 47 12 1 0" in lead.read("/calibration/queue/2")
    assert study.judge() == before
