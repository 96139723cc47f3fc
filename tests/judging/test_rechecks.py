"""A judge is asked again, and its verdict follows."""

import json
import re

import pytest

from annotator.judging.drift import sign_test
from tests.judging.scripted import error, number_in, rightly, says

pytest_plugins = ["tests.judging.scripted"]


def leniently(request):
    return says("supported")


@pytest.fixture
def row(annotator):
    def of(name="j"):
        rows = json.loads(annotator("calibrate", "--json").stdout)["judges"]
        return next(
            row for row in rows if (row["judge"], row["task"], row["slice"]) == (name, "support", None)
        )

    return of


def test_a_lenient_swap_fails_until_the_judge_is_back(annotator, answers, judge, server, row, lead):
    answers(30)
    answers(3, first=31, labelled=False)
    judge()
    assert "Confirmed" in annotator("judge", "j", "--recheck").stdout and len(server.requests) == 33 + 30

    server.script = leniently
    for _night in range(2):
        said = annotator("judge", "j", "--recheck", fails=True).stdout
        assert (
            "lost its rule" in said and "more lenient" in said and "False passes: 0 of 15 → 15 of 15" in said
        )
    assert (row()["verdict"], row()["alone"]["share"]) == ("needs_review", 0)
    page = lead.read("/judges/1")
    assert "It failed its latest recheck" in page and "Last confirmed: 2" in page

    server.script = rightly
    annotator("judge", "j", "--recheck")
    assert row()["verdict"] == "trusted" and "failed its latest" not in lead.read("/judges/1")


def test_a_repeat_on_a_later_run_counts_as_a_recheck(annotator, answers, judge, server, row):
    answers(30)
    answers(10, first=31, run="next", labelled=False)
    assert "Run it first" in judge("--repeat", fails=True).stderr
    judge()
    server.script = leniently
    said = judge("--repeat", "--run", "next", fails=True).stdout
    assert "between pass and fail on 20 of 40 items" in said and row()["verdict"] == "needs_review"


def test_without_gold_a_repeat_fails_when_the_labels_move_one_way(answers, judge, server):
    answers(14, labelled=False)
    judge()
    server.script = lambda request: says("partial") if number_in(request) == 1 else rightly(request)
    judge("--repeat")
    server.script = leniently
    assert "more lenient" in judge("--repeat", fails=True).stdout


def test_an_interrupted_recheck_is_held_against_the_labels_before_it(annotator, answers, judge, server):
    answers(30)
    judge()
    server.script = lambda request: leniently(request) if number_in(request) < 29 else error(402, "Spent")
    judge("--recheck", "--concurrency", "1", fails=True)
    server.script = leniently
    assert "0 of 15 → 15 of 15" in judge("--recheck", fails=True).stdout


def test_a_judge_that_stops_giving_labels_is_not_confirmed(answers, judge, server):
    answers(40)
    judge()
    server.script = lambda request: error(400, "no") if number_in(request) < 9 else rightly(request)
    assert "clearly fewer labels" in judge("--recheck", fails=True).stdout


def test_an_imported_judge_is_held_against_its_file(annotator, answers, judge, server):
    answers(30)
    judge()
    annotator("export", "judge", "j", "-o", "j.json")
    annotator("--db", "ci.db", "import", "run", "run.jsonl", "--name", "rag")
    annotator(
        "--db",
        "ci.db",
        "import",
        "labels",
        "labels.jsonl",
        "--as",
        "human",
        "--rater",
        "a",
        "--task",
        "support",
    )
    annotator("--db", "ci.db", "import", "judge", "j.json")
    server.script = leniently
    for _night in range(2):
        assert "more lenient" in annotator("--db", "ci.db", "judge", "j", "--recheck", fails=True).stdout


def test_a_reply_from_before_a_recheck_is_not_used_again(answers, judge, server, row):
    answers(30)
    judge()
    server.script = lambda request: error(400, "no") if number_in(request) == 2 else rightly(request)
    assert "Without a label: 0 → 1" in judge("--recheck").stdout
    server.script, server.requests = leniently, []
    judge()
    assert len(server.requests) == 1 and row()["false_pass"]["errors"] == 1


def test_a_recheck_lets_a_new_model_earn_the_verdict(answers, judge, server, row):
    def by_a_new_model(request):
        return 200, rightly(request)[1] | {"model": "m-2028"}

    answers(30)
    judge()
    answers(1, first=31)
    server.script = by_a_new_model
    judge()
    assert row()["verdict"] == "not_enough_data"
    judge("--recheck")
    assert row()["verdict"] == "trusted"


def test_a_panel_is_rechecked_through_its_members(annotator, answers, judge, server, row):
    answers(30)
    judge()
    judge("--temperature", "1", name="k")
    annotator("panel", "both", "j", "k")
    assert "both, support: It is not confirmed" in annotator("judge", "j", "--recheck").stdout
    assert "both, support: Confirmed" in annotator("judge", "both", "--recheck").stdout
    server.script = leniently
    assert "both, support: It has lost its rule" in annotator("judge", "both", "--recheck", fails=True).stdout


def test_a_check_of_a_later_run_stands_on_the_judges_page(annotator, answers, judge, load, lead):
    answers(10)
    answers(20, first=11, run="next", labelled=False)
    judge()
    drawn = annotator("sample", "next", "-n", "10").stdout.split()
    gold = [{"case_id": id, "claim": 1, "label": "contradicted"} for id in drawn]
    load("labels", gold, "--as", "human", "--rater", "a", "--task", "support", "--run", "next")
    passed = sum(int(id[1:]) % 2 for id in drawn)
    assert f" {passed} of 10 –" in lead.read("/judges/1").partition("Check of next")[2][:40]


def test_a_check_of_a_log_stands_on_the_judges_page(annotator, answers, judge, load, lead):
    answers(10)
    judge()
    traffic = [
        {"question": f"Question {n}?", "answer": "Five days.", "contexts": ["Six."]} for n in range(12)
    ]
    load("log", traffic, "--name", "october")
    judge("--run", "october")
    drawn = annotator("sample", "october", "-n", "10").stdout.split()
    gold = [{"case_id": id, "claim": 1, "label": "contradicted"} for id in drawn]
    load("labels", gold, "--as", "human", "--rater", "a", "--task", "support", "--run", "october")
    page = lead.read("/judges/1")
    assert re.search(r"Check of october Failed \S+ [456] of 10 –", page), page
    assert re.search(r"Calibration \S+ 0 of 5 0 of 5", page)


def test_a_lost_rule_fails_a_recheck_only_with_a_sign_of_change(answers, judge, server, row):
    answers(24)
    judge()
    server.script = lambda request: leniently(request) if number_in(request) < 5 else rightly(request)
    assert "now has no rule. That may be chance" in judge("--recheck").stdout and not row()["alone"]["share"]
    server.script = lambda request: leniently(request) if number_in(request) < 11 else rightly(request)
    assert "It has lost its rule" in judge("--recheck", fails=True).stdout


def test_the_sign_test_counts_cases_and_ignores_unchanged_ones():
    assert list(map(sign_test, [[], [2, 1, 1, 0, 0], [9] * 6 + [-1]])) == [1, 1 / 8, 8 / 128]
