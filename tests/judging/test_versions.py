import json
import sqlite3

import pytest

from annotator.blindness import test_split
from annotator.judging import versions
from annotator.model.records import EVERYONE, Exposure, Step
from annotator.store import exposures, judges, tasks
from annotator.team import guidelines
from tests.judging.scripted import judged

pytest_plugins = ["tests.judging.scripted"]


def test_an_edit_is_a_new_version_and_going_back_is_the_old_one(project, answers, judge, server, tmp_path):
    answers(2)
    judge()
    (tmp_path / "rubric.txt").write_text("请严格判断。\r\n", encoding="utf-8-sig")
    assert "j v2" in judge("--prompt", "rubric.txt", "--temperature", "0.5").stdout
    judge("--version", "1")
    judge("--from-guideline", "--temperature", "0", name="J")
    first, second = judges.load(project).values()
    assert len(server.requests) == 4
    assert {label.rater for label in judged(project)} == {first.rater, second.rater}
    assert {"-temperature: 0.0", "+temperature: 0.5", "+请严格判断。"} <= set(versions.diff(first, second))
    with pytest.raises(sqlite3.IntegrityError), project.writing():
        project.execute("update judge_versions set rubric = '{}'")


def test_a_new_guideline_changes_no_version_until_asked(project, answers, judge, server):
    answers(1)
    judge()
    guidelines.edit(project, tasks.load(project)["support"], "Dates must match to the day.")
    assert "People now label by version 2" in judge().stderr
    assert "People now label" not in judge("--from-guideline").stderr
    assert ["to the day" in request["messages"][0]["content"] for request in server.requests] == [False, True]
    assert [label.guideline for label in judged(project)] == [1, 2]


def test_fields_can_be_dropped_but_not_those_that_the_task_needs(answers, judge):
    answers(1)
    material = judge("--fields", "claim", "--dry-run").stdout.partition("[user]")[2]
    assert "<context-" in material and "<question-" not in material


@pytest.mark.parametrize(
    ("options", "name", "message"),
    [
        (["--temperature", "nan"], "j", "between 0 and 2"),
        (["--model", " "], "j", "Name the model"),
        (["--fields", "gold"], "j", "The fields of support are"),
        (["--extra-body", "[1]"], "j", "one JSON object"),
        (["--extra-body", '{"top_p": NaN}'], "j", "one JSON object"),
        (["--extra-body", r'{"stop": "\ud83d"}'], "j", "one JSON object"),
        (["--extra-body", '{"model": "other"}'], "j", "sets “model” itself"),
        (["--version", "3"], "j", "no version 3"),
        ([], "A", "is a person or an imported judge"),
        ([], "j v2", "A judge's name"),
        ([], "Baseline", "has no model"),
    ],
)
def test_bad_settings_are_refused_before_anything_is_sent(
    project, answers, judge, server, options, name, message
):
    answers(1)
    assert message in judge(*options, name=name, fails=True).stderr
    assert server.requests == [] and judges.load(project) == {}


def compared(annotator):
    rows = json.loads(annotator("calibrate", "--json").stdout)["judges"]
    return {(row["judge"], row["task"]): row["items"] for row in rows if row["slice"] is None}


@pytest.mark.parametrize(("split", "held_out"), [(True, 10), (False, 0)])
def test_a_tuned_version_counts_only_the_test_split_and_later_cases(
    project, annotator, answers, judge, split, held_out
):
    answers(20)
    answers(3, first=21, labelled=False)
    judge()
    test_split.decide(project, draw=split)
    judge("--temperature", "0.1")
    annotator("judge", "baseline")
    answers(3, first=21)
    found = compared(annotator)
    assert found["j", "support"] == found["baseline", "support"] == 23
    assert found["j v2", "support"] == found["j v2", "faithfulness"] == held_out + 3


def test_the_split_is_drawn_only_before_the_first_look(project, answers):
    answers(10)
    test_split.decide(project, draw=False)
    test_split.decide(project, draw=True)
    assert test_split.hidden_cases(project) == set()


def test_a_case_that_the_guideline_quotes_leaves_the_figures(project, annotator, answers, judge):
    answers(6)
    with project.writing():
        exposures.add(project, [Exposure(EVERYONE, Step(1, 1), False)])
    judge()
    assert compared(annotator)["j", "support"] == 5
