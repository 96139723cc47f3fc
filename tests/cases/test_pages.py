import json
import re

import pytest

from annotator.web import cases
from tests.experts import trace


@pytest.fixture
def three_cases(load, expert):
    rows = [trace("c1", slice="Multi Hop"), trace("c2", slice="多跳"), trace("c3", question="年假有几天？")]
    load("run", rows, "--name", "v1")
    expert("a").do_evidence().do_answer().do_evidence()
    expert("b").do_evidence("topical")


@pytest.mark.parametrize(
    ("query", "ids"),
    [
        ("", "c1 c2 c3"),
        ("text=年假", "c3"),
        ("slice=多跳", "c2"),
        ("state=disputed", "c1"),
        ("person=1", "c1 c2"),
    ],
)
def test_the_list_filters(three_cases, lead, query, ids):
    assert re.findall(r'<small class="nowrap">(c\d)<', lead.get(f"/cases?{query}").text) == ids.split()


def test_a_long_list_comes_in_pages(three_cases, lead, monkeypatch):
    monkeypatch.setattr(cases, "PAGE", 2)
    more = re.search(r'href="([^"]*)">Next page', lead.get("/cases").text)[1]
    assert re.findall(r">(c\d)<", lead.get(f"/cases{more}").text) == ["c3"]


def test_the_overview_shows_progress_thin_slices_and_near_duplicates(three_cases, lead):
    words = lead.read("/overview")
    assert "1 of 3 cases have gold. A first gold set needs 29 more." in words
    assert "multi-hop thin: add 3" in words
    assert "nearly the same How long is the leave in c1? How long is the leave in c2?" in words


def test_edited_slices_outlast_importing_the_file_again(load, sign_in):
    load("run", [trace(slice="old")], "--name", "v1")
    expert = sign_in("a", lead=True)
    expert.post("/cases/1", data={"slices": "new"})
    load("run", [trace(slice="old")], "--name", "v1")
    assert re.findall(r'value="(\w+)" checked', expert.get("/cases/1").text) == ["new"]


def test_a_trace_is_pasted_on_its_cases_page(load, lead):
    load("cases", [{"id": "c1", "question": "Leave?"}])
    bare = json.dumps({"retrieved_doc_ids": ["policy"], "answer": "Five.", "citations": ["policy"]}, indent=2)
    assert (
        "line 4"
        in lead.post(
            "/cases/1/trace", data={"run": "v1", "trace": bare.replace('"policy"\n  ],', "\n oops")}
        ).text
    )
    assert (
        "Imported 1 answer."
        in lead.post("/cases/1/trace", data={"run": "v1", "trace": bare}, follow_redirects=True).text
    )


def test_an_annotator_is_not_told_that_a_case_is_disputed(three_cases, sign_in):
    b = sign_in("b")
    assert "Disputed" not in b.read("/cases") + b.read("/overview")
    assert "No case matches" in b.read("/cases?state=disputed")
