import json
import signal
import subprocess
import sys
import threading
from collections import Counter

import pytest

from annotator.judging import running
from annotator.store import jobs, judges
from annotator.web import start_background_work
from tests.judging.scripted import PATIENCE, error, judged, number_in, rightly, says, wait_until

pytest_plugins = ["tests.judging.scripted"]


@pytest.fixture
def held_at_third(project, answers, server):
    """The command, in a process of its own, with its third request of five held by the server."""
    answers(5)
    server.script = lambda r: (number_in(r) != 3 or server.release.wait()) and rightly(r)
    # A test runner in the background may hand down an ignored SIGINT.
    code = "import signal; signal.signal(2, signal.default_int_handler); import annotator.cli as c; c.main()"
    options = ["judge", "j", "--task", "support", "--model", "m", "--concurrency", "1", "--yes"]
    with subprocess.Popen([sys.executable, "-c", code, "--db", project.path, *options]) as process:
        try:
            wait_until(lambda: len(server.requests) == 3)
            yield process, server.release
        finally:
            process.kill()


def test_the_labels_reach_calibration(annotator, answers, judge, server):
    answers(30)
    result = judge()
    assert f"This sends 30 requests to {server.address}" in result.stderr
    assert "Tokens: 3000 in, 300 out" in result.stdout
    rows = json.loads(annotator("calibrate", "--json").stdout)["judges"]
    row = next(row for row in rows if row["task"] == "support")
    assert (row["judge"], row["items"], row["verdict"]) == ("j", 30, "trusted")


def test_a_dry_run_sends_and_changes_nothing(project, answers, judge, server):
    answers(2)
    assert "Question 1" in judge("--dry-run").stdout
    assert server.requests == [] and judges.load(project) == {}


def test_the_same_request_is_paid_for_once(project, answers, judge, server):
    answers(3)
    answers(3, run="same answers")
    judge()
    judge()
    judge(name="the same rubric")
    assert len(server.requests) == 3 and len(judged(project)) == 12


def test_another_server_is_asked_afresh(answers, judge, server, monkeypatch):
    answers(1)
    judge()
    monkeypatch.setenv("OPENAI_BASE_URL", server.address.replace("/v1", "/v2"))
    judge(name="elsewhere")
    assert len(server.requests) == 2


def test_a_job_can_be_kept_to_gold_or_to_one_runs_answers(answers, judge, server):
    answers(2)
    answers(2, first=3, labelled=False)
    answers(2, first=5, run="next", labelled=False)
    judge("--gold-only", "--concurrency", "1")
    judge("--run", "next", "--concurrency", "1")
    assert list(map(number_in, server.requests)) == [1, 2, 5, 6]
    assert "The runs are: rag, next" in judge("--run", "nxet", fails=True).stderr


def test_requests_overlap_up_to_the_limit(answers, judge, server):
    answers(10)
    together, active, peaks = threading.Barrier(3, timeout=PATIENCE), set(), []

    def script(request):
        active.add(number := number_in(request))
        if number > 1:
            together.wait()
        peaks.append(len(active))
        active.remove(number)
        return rightly(request)

    server.script = script
    assert "0 without a label" in judge("--concurrency", "3").stdout
    assert max(peaks) == 3


def test_a_job_that_ran_out_of_quota_goes_on_where_it_stopped(project, answers, judge, server):
    answers(5)
    server.script = lambda r: rightly(r) if number_in(r) < 3 else error(402, "Insufficient Balance")
    judge("--concurrency", "1", fails=True)
    server.script, server.requests = rightly, []
    judge()
    assert sorted(map(number_in, server.requests)) == [3, 4, 5]


def test_serving_takes_up_a_job_whose_process_was_killed(project, held_at_third, server):
    process, release = held_at_third
    process.kill()
    process.wait()
    release.set()
    assert not running.is_attended(project)
    start_background_work(project)
    wait_until(lambda: jobs.one(project, 1).state == "done")
    assert Counter(map(number_in, server.requests)) == {1: 1, 2: 1, 3: 2, 4: 1, 5: 1}
    assert len(judged(project)) == jobs.one(project, 1).total == 5


def test_a_second_process_waits_and_people_can_write_meanwhile(project, held_at_third, server, answers):
    process, release = held_at_third
    assert running.is_attended(project)
    second = running.start(project, 1)
    answers(1, first=6)
    release.set()
    second.wait()
    assert process.wait() == 0
    assert list(map(number_in, server.requests)) == [1, 2, 3, 4, 5]


@pytest.mark.skipif(sys.platform == "win32", reason="it sends SIGINT")
def test_ctrl_c_cancels_at_once_and_keeps_the_labels_so_far(project, held_at_third):
    process, _release = held_at_third
    process.send_signal(signal.SIGINT)
    assert process.wait(PATIENCE) != 0
    assert jobs.one(project, 1).state == "cancelled" and len(judged(project)) == 2


def test_a_change_of_the_reported_model_is_told_within_and_between_jobs(answers, judge, server):
    answers(2)
    assert "has changed" not in judge().stderr
    answers(2, first=3)
    server.script = lambda request: says("supported", model=f"m-{number_in(request)}")
    assert "m-2027 → m-3 → m-4" in judge().stderr


def test_a_later_run_is_judged_alone_with_the_passages_that_nobody_was_asked(load, answers, judge, server):
    answers(2)
    for name in ("second", "third"):
        load(
            "run",
            [{"case_id": "c1", "answer": "Five.", "retrieved": [{"id": name, "text": name}]}],
            "--name",
            name,
        )
    server.script = lambda request: says("complete")
    judge("--run", "third", task="relevance")
    [request] = server.requests
    assert "third" in request["messages"][1]["content"]


def test_a_passage_is_stored_once_and_erased_with_the_last_answer_that_had_it(project, answers, judge):
    def copies():
        return project.value("select count(*) from judge_texts where text like '%Source: leave%'")

    answers(3)
    judge()
    judge("--temperature", "1")
    assert copies() == 1
    with project.writing():
        jobs.erase(project, cases=[1], answers=[2])
    assert copies() == 1 and project.value("select count(*) from judge_texts where field = 'question'") == 1
    assert [outcome.item.case for outcome in jobs.outcomes(project, 1)] == [3]
    with project.writing():
        jobs.erase(project, cases=[3])
    assert copies() == 0


def test_a_job_that_gets_no_label_fails_and_holds_up_no_other_task(project, answers, judge, server):
    answers(1)
    server.script = lambda request: says("full")
    assert "No item got a label" in judge("--task", "citation", fails=True).stderr
    assert [label.value for label in judged(project)] == [None, "full"]


def test_a_log_is_judged_only_when_it_is_named(load, answers, judge, server):
    answers(1)
    load("log", [{"question": "Question 7", "answer": "Five.", "contexts": ["Five."]}], "--name", "traffic")
    judge()
    judge("--run", "traffic")
    assert list(map(number_in, server.requests)) == [1, 7]
