import json
import re
from html import unescape

from annotator.blindness import test_split, tuning
from annotator.judging import running
from annotator.model.records import Ruling
from annotator.store import jobs, judges, labels
from tests.judging.scripted import KEEP_ALIVE, KEY, error, judged, number_in, rightly, says, wait_until

pytest_plugins = ["tests.judging.scripted"]

RUBRIC = {"name": "j", "model": "m", "temperature": "0", "prompt": "Be strict.", "fields": "question"}


def wait_for_jobs(project):
    wait_until(lambda: all(job.state != "running" for job in jobs.load(project).values()))
    wait_until(lambda: not running.is_attended(project))


def test_only_a_lead_gets_in(sign_in):
    assert sign_in("expert").get("/judges/").status_code == 403


def test_a_new_version_is_uncalibrated_and_says_what_a_job_would_send(project, lead, answers, server):
    answers(3)
    answers(2, first=4, labelled=False)
    assert f"up to 3 requests to {server.address}" in lead.read("/judges/new")
    assert "Uncalibrated" in lead.read(lead.post("/judges/new", data=RUBRIC).location)
    page = lead.read("/judges/1/run")
    assert f"sends 5 requests to {server.address}" in page and KEY not in page
    assert server.requests == []
    job = lead.post("/judges/1/run?gold_only=1").location
    wait_for_jobs(project)
    assert "3 of 3 items judged" in lead.read(job)
    assert "Uncalibrated" not in lead.read("/judges/1")


def test_a_refused_rubric_keeps_what_was_typed(project, lead, server):
    typed = {"extra_body": "{oops", "prompt": "</textarea>很长的提示"}
    page = lead.post("/judges/new", data=RUBRIC | typed).text
    assert "one JSON object" in page and "&lt;/textarea&gt;很长的提示" in page
    assert judges.load(project) == {}


def test_a_rubric_can_be_saved_without_a_server(lead, answers, monkeypatch):
    answers(1)
    monkeypatch.setenv("OPENAI_BASE_URL", "")
    assert "Set OPENAI_BASE_URL" in lead.read("/judges/new")
    assert lead.post("/judges/new", data=RUBRIC).status_code == 303
    assert "already a judge" in lead.post("/judges/new", data=RUBRIC).text


def test_a_long_wait_is_shown_and_can_be_cancelled(project, lead, answers, server):
    answers(3)
    server.script = lambda request: error(429, "slow down", retry_after=300)
    job = lead.post("/judges/new", data=RUBRIC | {"run": "gold"}).location
    wait_until(lambda: "Trying again in 300 s" in lead.read(job))
    lead.post("/judges/jobs/1/cancel")
    wait_for_jobs(project)
    assert "Cancelled" in lead.read(job) and len(server.requests) == 1 and judged(project) == []


def test_cancelling_frees_a_job_whose_server_hangs(project, lead, answers, server):
    answers(3)
    server.script = lambda request: KEEP_ALIVE
    lead.post("/judges/new", data=RUBRIC | {"run": "gold"})
    wait_until(lambda: server.requests)
    lead.post("/judges/jobs/1/cancel")
    server.script = rightly
    job = lead.post("/judges/1/run").location
    wait_for_jobs(project)
    assert "3 of 3 items judged" in lead.read(job)


def test_starting_twice_is_one_job(project, lead, answers, server):
    answers(3)
    server.script = lambda request: server.release.wait() and rightly(request)
    lead.post("/judges/new", data=RUBRIC)
    assert lead.post("/judges/1/run").location == lead.post("/judges/1/run").location
    server.release.set()
    wait_for_jobs(project)
    assert len(server.requests) == 3


def test_the_split_is_offered_first_and_its_labels_stay_hidden(project, lead, answers, judge):
    answers(10)
    judge()
    for page in ("/judges/jobs/1/labels", "/judges/exchanges/1"):
        assert "Set half aside" in lead.read(page) and "It reads as" not in lead.read(page)
    back = lead.post("/judges/split", data={"split": "yes", "page": "/judges/jobs/1/labels"}).location
    page, hidden = lead.read(back), test_split.hidden_cases(project)
    assert {int(n) for n in re.findall(r"Question (\d+)", page)} == set(range(1, 11)) - hidden
    assert "5 labels stay hidden" in page
    for label in judged(project):
        response = lead.get(f"/judges/exchanges/{json.loads(label.detail)['exchange']}")
        assert ("It reads as" in response.text) == (label.item.case not in hidden)


def test_a_label_on_a_disputed_item_stays_hidden(project, lead, load, answers, judge):
    answers(1)
    dissent = {"case_id": "c1", "claim": 1, "label": "partial"}
    load("labels", [dissent], "--as", "human", "--rater", "c", "--task", "support")
    judge()
    test_split.decide(project, draw=False)
    assert "It reads as" not in lead.read("/judges/jobs/1/labels") + lead.get("/judges/exchanges/1").text


def test_a_lead_who_may_still_label_is_asked_before_seeing_labels(project, lead, answers, judge):
    answers(1, labelled=False)
    judge()
    test_split.decide(project, draw=False)
    for page in ("/judges/jobs/1/labels", "/judges/exchanges/1"):
        assert lead.get(page).status_code == 409


def test_a_ruling_becomes_an_example_and_its_case_leaves_the_figures(project, lead, answers, judge, server):
    answers(10)
    judge()
    test_split.decide(project, draw=True)
    with project.writing():
        items = (label.item for label in judged(project))
        labels.add_rulings(
            project, (Ruling(i, lead.person, "partial", "judge", False, "Mind the dates.") for i in items)
        )
    editor = lead.get("/judges/1/edit").text
    offered = list(map(unescape, re.findall('name="examples" value="(.*?)"', editor)))
    cases = [json.loads(value)[1] for value in offered]
    assert set(cases) == set(range(1, 11)) - test_split.hidden_cases(project)

    lead.post("/judges/1/edit", data=RUBRIC | {"examples": offered[0], "run": "gold"})
    wait_for_jobs(project)
    prompt = server.requests[-1]["messages"][0]["content"]
    assert f"Question {cases[0]}:" in prompt and prompt.count('"Mind the dates.", "label": "partial"') == 1
    exclusions = tuning.exclusions_by_judge(project)[judges.load(project)[2].rater, "support"]
    assert (exclusions.left_out, exclusions.tuned_on) == ({cases[0]}, set(cases[1:]))
    page = lead.read("/judges/2")
    assert "1 case is quoted in its prompt" in page and "+Be strict." in page


def test_a_judge_that_does_not_beat_the_baseline_is_flagged(project, lead, answers, judge, server):
    answers(10)
    server.script = lambda request: says("supported")
    judge()
    assert "Does not beat" not in lead.read("/judges/")
    lead.post("/judges/baseline")
    wait_for_jobs(project)
    assert "Does not beat the baseline" in lead.read("/judges/")


def test_a_change_of_model_stands_on_the_versions_page(lead, answers, judge, server):
    answers(2)
    server.script = lambda request: says("supported", model=f"m-{number_in(request)}")
    judge()
    assert "the server reported m-1 → m-2" in lead.read("/judges/1")


def test_a_request_of_the_first_release_is_still_read_and_its_reply_used_again(
    project, lead, answers, judge, server
):
    answers(1)
    judge()
    whole = json.dumps(server.requests[0]), json.dumps(says("supported")[1])
    with project.writing():
        project.execute("update judge_exchanges set texts = null, request = ?, reply = ?", whole)
    judge(name="the same rubric")
    test_split.decide(project, draw=False)
    page = lead.read("/judges/exchanges/1")
    assert "Question 1:" in page and "It reads as supported" in page and len(server.requests) == 1
