import pytest

from annotator.store import assignments, cases


def test_without_a_run_the_page_says_what_to_do(lead):
    assert "Import a run" in lead.read("/runs/")


def test_an_unlabelled_run_asks_for_labels_and_puts_its_cases_first(project, load, lead):
    load("cases", [{"id": "early", "question": "First?"}])
    load("run", [{"id": "late", "question": "Second?", "retrieved": ["Some text."]}], "--name", "v1")
    page = lead.read("/runs/1")
    assert "No case here has gold yet" in page and "1 top result has no grade" in page
    assert "Some text." in lead.read("/runs/1/cases/2")
    lead.post("/runs/1/cases?not_measured=retrieval")
    assert assignments.first_free(project, lead.person) == 2


@pytest.mark.parametrize("votes", [("up", "down"), (1, 0), (5, 1), ({"rating": 3}, {"rating": 2})])
def test_disliked_answers_become_failure_cases_once(project, load, lead, votes):
    rows = [{"question": f"{n}?", "answer": "So.", "feedback": vote} for n, vote in enumerate(votes)]
    load("run", rows, "--name", "log")
    assert "Users disliked 1 answer" in (page := lead.read("/runs/1")) and "Thumbs down 0.50" in page
    for _click in range(2):
        lead.post("/runs/1/disliked")
    assert [(case.slices, case.source) for case in cases.load(project)] == [
        ([], None),
        (["disliked"], "failure"),
    ]
    assert "Users disliked" not in lead.read("/runs/1")


def test_totals_are_open_but_a_case_s_labels_are_asked_for_first(demo, lead, sign_in):
    assert lead.get("/runs/1").status_code == lead.get("/runs/2/compare?baseline=1").status_code == 200
    for address in ("/runs/1/cases", "/runs/1/cases/1", "/runs/2/worse?baseline=1"):
        assert sign_in("ann").get(address).status_code == 403
    assert lead.get("/runs/1/cases").status_code == 409
    assert lead.get("/runs/1/cases?left_out=faithfulness").status_code == 200


def test_a_figure_that_rests_on_a_judge_names_it_with_its_verdict(demo, lead):
    assert "judge rubric-v1" not in lead.read("/runs/1")
    assert "judge rubric-v1 ✕ Needs review" in lead.read("/runs/1?judge=rubric-v1")


def test_runs_are_retired_and_restored_from_the_list(load, lead, annotator):
    for name in ("v1", "v2"):
        load("run", [{"question": "Why?", "answer": name}], "--name", name)
    lead.post("/runs/retire", data={"run": 2, "page": "/runs/"})
    assert "1 retired run v2 Restore" in lead.read("/runs/")
    assert "v1: hit@5" in annotator("check", fails=True).stdout


def test_the_chart_draws_earlier_runs_on_request(load, lead, monkeypatch):
    monkeypatch.setattr("annotator.web.scoring.FIRST_RUNS", 2)
    row = {"question": "Why?", "retrieved_chunk_ids": ["a"], "relevant_chunk_ids": ["a"]}
    for name in ("v1", "v2", "v3"):
        load("run", [row], "--name", name)
    assert "v1" not in (first := lead.read("/runs/trend")) and "Draw the last 3 runs" in first
    assert "v1: 1.00" in lead.read("/runs/trend?all=1")


@pytest.mark.parametrize("address", ["9", "1?slice=none", "1/cases/9", "1/cases?diagnosis=x", "1/compare"])
def test_what_does_not_exist_is_not_found(load, lead, address):
    load("run", [{"question": "Why?", "answer": "So."}], "--name", "v1")
    assert lead.get(f"/runs/{address}").status_code == 404


def test_a_large_log_is_scored_on_a_random_part_until_all_is_asked_for(load, lead, monkeypatch):
    monkeypatch.setattr("annotator.web.scoring.PAGE_TRACES", 8)
    load("log", [{"question": f"{n}?", "answer": "So.", "latency_ms": n} for n in range(20)], "--name", "may")
    page = lead.read("/runs/1")
    assert "a random 8 of the log's 20 traces" in page and "8 of 8" in page
    assert "20 of 20" in lead.read("/runs/1?traces=all")
