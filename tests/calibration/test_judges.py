import pytest

from annotator.judging import versions
from annotator.model.records import Item, Label
from annotator.review import rulings
from annotator.store import labels, raters, tasks
from annotator.team import guidelines

TASK_PAGE = "/calibration/?task=correctness"
UNDEFINED = {"value": None, "low": None, "high": None}


def test_agreement_does_not_hide_a_lenient_judge(study, lead):
    study.answers(60)
    study.say("ann", "W" * 10 + "C" * 50)
    study.say("judge", "C" * 4 + "W" * 6 + "C" * 50)
    row = study.judge()
    assert row["agreement"]["value"] > 0.9 and row["verdict"] == "needs_review"
    assert row["confusion"] == [[6, 0, 4], [0, 0, 0], [0, 0, 50]]
    false_pass = row["false_pass"]
    assert (
        false_pass["low"] < false_pass["lower_bound"] < 0.4 < false_pass["upper_bound"] < false_pass["high"]
    )
    conclusion = "Have people check correctness. It passed 4 of the 10 items that people failed."
    assert conclusion in lead.read("/calibration/") and conclusion in study.annotator("calibrate").stdout
    assert "Label an answer that is only partly right" in lead.read(TASK_PAGE)


def test_a_slice_raises_an_alarm_under_a_trusted_task(study, lead):
    study.answers(100, slice=lambda case: "tables" if case < 6 else "text")
    study.say("ann", "W" * 60 + "C" * 40)
    study.say("judge", "C" * 4 + "W" * 56 + "C" * 40)
    assert "Have people check tables." in lead.read("/calibration/")


def test_slices_raise_alarms_that_the_whole_averages_away(study, lead):
    study.answers(60, slice=lambda case: "tables" if case < 6 else "text")
    study.say("ann", "W" * 30 + "C" * 30)
    study.say("judge", "C" * 5 + "W" * 25 + "C" * 30)
    assert study.judge()["verdict"] == "not_enough_data"
    assert "Everything outside tables" in lead.read("/calibration/")


def test_what_was_not_compared_is_counted(study, lead):
    study.answers(13)
    study.say("ann", "CCCWWWCCWWCC")
    study.say("bob", "...........W")
    study.say("judge", "CCCWWW????.CC")
    row = study.judge()
    assert [row[name] for name in ("items", "no_verdict", "not_judged", "disputed")] == [6, 4, 1, 1]
    assert "6 in 6 cases 4 without a label 1 disputed 1 not judged" in lead.read(TASK_PAGE)


def test_a_judge_that_only_failed_has_its_row(study, lead):
    study.answers(6)
    study.say("ann", "CCCWWW")
    study.say("judge", "??????")
    row = study.judge()
    assert (row["items"], row["no_verdict"], row["kappa"], row["verdict"]) == (
        0,
        6,
        UNDEFINED,
        "not_enough_data",
    )
    assert "gave no label on any item" in lead.read("/calibration/")


def test_a_constant_judge_is_explained(study, lead):
    study.answers(20)
    study.say("ann", "W" + "C" * 19)
    study.say("judge", "C" * 20)
    assert (study.judge()["agreement"]["value"], study.judge()["kappa"]["value"]) == (0.95, 0)
    assert "the judge said “Right” every time" in lead.read(TASK_PAGE)


def test_a_verdict_without_data_says_what_to_label(study, lead):
    study.answers(20)
    for name in ("ann", "judge"):
        study.say(name, "W" + "C" * 19)
    assert "Find at least 10 more failing examples" in lead.read("/calibration/")


def test_a_rate_just_under_the_limit_asks_for_no_more_cases_than_a_team_can_label(study, lead):
    study.answers(120)
    study.say("ann", "W" * 100 + "C" * 20)
    study.say("judge", "C" * 19 + "W" * 81 + "C" * 20)
    assert study.judge()["needs"]["cases"] > 1000
    for page in (lead.read("/calibration/"), lead.read(TASK_PAGE), study.annotator("calibrate").stdout):
        assert "more cases" not in page and "Improve the judge from its 19 mistakes" in page


def test_asking_again_is_advised_only_where_it_could_bring_a_label(study, lead):
    study.answers(4)
    for name, label in {"ann": "supported", "odd": "not_factual", "broken": "banana"}.items():
        study.rows(
            name, [{"case_id": f"c{n}", "claim": 1, "task": "support", "label": label} for n in range(4)]
        )
    pages = [lead.read(f"/calibration/?judge={study.key(name)}") for name in ("odd", "broken")]
    assert ["Import its labels for 4 more items" in page for page in pages] == [False, True]


def test_a_trusted_judge_that_the_baseline_matches_gets_one_piece_of_advice(study, lead):
    study.answers(30)
    for name in ("ann", "baseline", "judge"):
        study.say(name, "WC" * 15)
    page = lead.read(TASK_PAGE)
    assert "use the baseline" in page and page.count("the baseline") == 1


def test_pass_or_fail_is_compared_at_the_pass_line_alone(study):
    study.answers(6)
    study.say("ann", "CCCPWW")
    study.score("judge", [0.9, 0.5, 0.1, 0.1, 0.1, 0.1], "--threshold", 0.5)
    row = study.judge()
    assert row["kappa"] == row["agreement"] == UNDEFINED and row["confusion"] == [[3, 0], [1, 2]]


def test_a_limit_changes_the_verdict_where_it_applies(study, lead):
    study.answers(24)
    study.say("ann", "W" * 12 + "C" * 12)
    study.say("judge", "W" * 12 + "C" * 12)
    assert "It can take 100% of this work alone." in lead.read("/calibration/")
    for task, name, percent in (("correctness", "", 10), ("", "odd", 5), ("correctness", "even", 40)):
        lead.post("/calibration/limits", data={"task": task, "slice": name, "percent": percent})
    rows = [study.judge(slice=name) for name in (None, "odd", "even")]
    assert [(row["limit"], row["verdict"] == "trusted") for row in rows] == [(0.1, 0), (0.05, 0), (0.4, 1)]
    assert "not enough data yet" in lead.read("/calibration/")
    lead.post("/calibration/limits", data={"task": "correctness", "slice": ""})
    assert study.judge()["verdict"] == "trusted"


@pytest.mark.parametrize("percent", ["0", "51", "nan", "inf", "many"])
def test_a_senseless_limit_is_not_kept(lead, percent):
    assert (
        lead.post("/calibration/limits", data={"task": "", "slice": "", "percent": percent}).status_code
        != 303
    )
    assert "Every task Every slice 20% 11" in lead.read("/calibration/limits")


def test_review_gives_a_second_figure_and_leaves_the_verdict(study, lead, project):
    study.answers(30)
    study.say("ann", "W" * 15 + "C" * 15)
    study.say("judge", "C" * 4 + "W" * 11 + "C" * 15)
    study.open_mistakes()
    for case in range(1, 5):
        rulings.rule(
            project, raters.named(project, "lead"), Item("correctness", case, case), "judge", "correct"
        )
    row = study.judge()
    assert (row["verdict"], row["false_pass"]["errors"]) == ("needs_review", 4)
    assert (row["after_review"]["changed"], row["after_review"]["false_pass"]["errors"]) == (4, 0)
    assert "After review: 4 labels changed" in lead.read(TASK_PAGE)


def test_a_tuned_version_is_measured_on_the_test_split_alone(study, lead, project):
    study.answers(40)
    study.say("ann", "WC" * 15)
    hidden = study.open_mistakes(split=True)
    task = tasks.load(project)["correctness"]
    versions.save(
        project, versions.draft(project, "tuned", task, versions.Edit(model="m", prompt="Be strict."))
    )
    items = [Item("correctness", case, case) for case in range(1, 41)]
    with project.writing():
        labels.add(project, [Label(item, study.key("tuned"), "correct", "judge") for item in items])
    row = study.judge("tuned")
    assert row["items"] == len(hidden & set(range(1, 31))) == row["tuned"]["items"] == 15
    assert "tuned on 15 cases" in lead.read(TASK_PAGE)
    study.say("ann", "WC" * 20)
    assert study.judge("tuned")["items"] == 25


def test_a_judge_that_does_not_beat_the_baseline_is_flagged(study, lead):
    study.answers(10)
    study.say("ann", "WWWWWCCCCC")
    for name, letters in {"good": "WWWWWCCCCC", "poor": "CCWWWCCCCC", "baseline": "CWWWWCCCCC"}.items():
        study.say(name, letters)
    assert [study.judge(name)["beats_baseline"] for name in ("good", "poor", "baseline")] == [
        True,
        False,
        None,
    ]
    assert "does no better than the baseline" in lead.read("/calibration/")
    ranking = lead.read("/calibration/ranking")
    assert "1. good" in ranking and "2. baseline" in ranking and "3. poor" in ranking


def test_two_judges_are_compared_on_the_same_items(study, lead):
    study.answers(30)
    study.say("ann", "W" * 20 + "C" * 10)
    study.say("old", "C" * 12 + "W" * 8 + "C" * 10)
    study.say("new", "W" * 19 + "C" * 10 + "?")
    page = lead.read("/calibration/compare")
    assert "new passes fewer bad items on correctness." in page and "1 item has a label from only one" in page
    assert "60% 12 of 20 5% 1 of 20 −55" in page and "Better 12 1" in page


def test_filters_keep_to_a_run_or_a_guideline_version(study, project):
    for run in ("v1", "v2"):
        study.answers(6, run)
        study.say("judge", "CCCCCC", run=run)
    study.say("ann", "WWWWWW")
    guidelines.edit(project, tasks.load(project)["correctness"], "Be kind.")
    study.say("ann", "CCCC", run="v2")
    for rater in ("ann", "judge"):
        study.rows(rater, [{"case_id": "c0", "chunk_id": "v2-0-0", "label": "complete"}])
    assert study.judge()["items"] == 10
    assert study.judge("judge", "--run", "v1")["items"] == 6
    assert study.judge("judge", "--guideline", 2)["items"] == 4
    assert [study.judge("judge", "--run", run, task="relevance")["items"] for run in ("v1", "v2")] == [0, 1]
    assert "v1, v2" in study.annotator("calibrate", "--run", "v3", fails=True).stderr


def test_a_task_of_the_projects_own(study, lead):
    study.answers(6)
    study.annotator("task", "add", "tone", "--level", "answer", "--scale", "1,2,3,4", "--pass", "3")
    for rater, grades in {"ann": "123444", "bob": "213443", "judge": "133444"}.items():
        study.rows(
            rater, [{"case_id": f"c{n}", "task": "tone", "label": grade} for n, grade in enumerate(grades)]
        )
    assert study.judge(task="tone")["false_pass"]["value"] == 0.5
    assert "The lowest grade that passes is “3”" in lead.read("/calibration/?task=tone")
