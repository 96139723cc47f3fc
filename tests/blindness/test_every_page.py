"""A walk over every page of a project that has one of everything. Judges' reasons mark their labels."""

import json

import pytest

from annotator.store import dossiers
from tests.experts import trace
from tests.importing.test_pages import run_import, upload
from tests.judging.scripted import completion, number_in
from tests.review.scene import act, first_item
from tests.routes import crawl, routes
from tests.stored import hide

pytest_plugins = ["tests.judging.scripted"]

CASES, HIDDEN = range(1, 9), (2, 4, 6, 8)
NO_CONTENT = {"static", "access.sign_in", "access.switch_language", "cases.home", "review.next_item"}
# Only a script or a form leads to these.
UNLINKED = ["/data/gold", "/label/1/unusable", "/label/1/passages/1", "/label/1/1/claims/1"]
UNLINKED += ["/calibration/panel", "/calibration/threshold?judge=5&task=support"]
# These are linked only where people wrote rival key points, or where an answer got worse.
UNLINKED += ["/calibration/people/key-points", "/runs/2/worse?baseline=1"]
# No link may lead to the test split, but an address can be typed.
TYPED = [f"/judges/exchanges/{key}" for key in range(1, 17)] + [f"/runs/1/cases/{n}" for n in HIDDEN]


@pytest.fixture
def everything(project, load, lead, server, judge, annotator):
    """People fail each first claim, and every judge passes it. Gives the addresses that forms led to."""
    rows = [trace(f"c{n}", claims=2, slice="all", question=f"Question {n}?") for n in CASES]
    load("corpus", [hit for row in rows for hit in row["retrieved"]], "--version", "first")
    load("run", rows, "--name", "v1")
    load("run", rows, "--name", "v2")
    load("log", [trace("t1", metadata={"channel": "web"})], "--name", "traffic")
    claims = [{"case_id": f"c{n}", "task": "support", "claim": claim} for n in CASES for claim in (1, 2)]
    people = [row | {"label": ("unsupported", "supported")[row["claim"] - 1]} for row in claims]
    people.append({"case_id": "c1", "task": "relevance", "chunk_id": "c1-1", "label": "complete"})
    for rater in ("ann", "bob"):
        load("labels", people, "--as", "human", "--rater", rater, "--run", "v1")
    scores = [row | {"score": 0.9, "reason": f"CANARY-{row['case_id'][1:]}."} for row in claims]
    load("labels", scores, "--as", "judge", "--rater", "scorer", "--run", "v1", "--threshold", 0.5)
    server.script = lambda request: completion(
        json.dumps({"reason": f"CANARY-{number_in(request)}.", "label": "supported", "confidence": 0.9})
    )
    judge("--run", "v1")
    judge("--run", "v1", name="k")
    annotator("panel", "both", "j", "k")
    hide(project, *HIDDEN)
    act(lead, "rule", ruled := first_item(lead, "judge"), value="unsupported")
    lead.post("/data/releases", data={"name": "first"})
    point = {"text": "A day.", "evidence": [{"chunk_id": "c1-1", "quote": "lasts 1 days"}]}
    load("cases", [{"id": "c1", "question": "Question 1?", "key_points": [point]}])
    changed = {"id": "c1-1", "doc_id": "doc-1", "text": "In c1 the leave lasts 9 days."}
    load("corpus", [changed, *(hit for row in rows[1:] for hit in row["retrieved"])], "--version", "next")
    waiting, imported = (upload(lead, more_csv=b"question\nWhy?") for _each in range(2))
    run_import(lead, imported)
    return [f"/review/example?{ruled}", waiting, imported]


def seen_cases(project):
    return {each.case.key for each in dossiers.load(project) if any(e.judge for e in each.exposures)}


def test_no_page_shows_the_test_split_and_each_label_that_is_shown_is_recorded(
    project, app, lead, everything
):
    shown, reached = set(), set()
    for endpoint, address, page in crawl(lead, *everything, *UNLINKED, *TYPED):
        if new := {n for n in CASES if f"CANARY-{n}.".encode() in page.data} - shown:
            assert new <= seen_cases(project), address
        assert page.status_code == 200 or address in TYPED, address
        shown |= new
        reached |= {endpoint} if page.status_code == 200 else set()
    assert shown == seen_cases(project) == set(CASES) - set(HIDDEN)
    missed = {endpoint for endpoint, _method, _address in routes(app, "GET")} - reached - NO_CONTENT
    assert not missed, sorted(missed)
