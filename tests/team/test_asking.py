"""A later run costs the experts only what is new in it, and only once the lead asks."""

import json

import pytest

from annotator.api import Annotator
from annotator.model.gold import blind_gold
from annotator.store import dossiers
from tests.experts import trace


@pytest.fixture
def status(annotator):
    return lambda: json.loads(annotator("status", "--json").stdout)


@pytest.fixture
def done(load, expert):
    """An expert who has finished the first run's one case."""
    load("run", [trace(claims=2)], "--name", "v1")
    return expert("a").do_evidence("complete", "topical").do_answer()


def test_status_counts_the_questions_that_nobody_has_answered(load, expert, status, annotator):
    load("run", [trace(), trace("c2")], "--name", "v1")
    before = status()
    assert before == {
        "cases": 2,
        "retired": 0,
        "with_gold": 0,
        "questions_left": before["questions_left"],
        "logs": {},
    }
    a = expert("a").do_evidence().do_answer()
    assert (status()["with_gold"], status()["questions_left"] * 2) == (1, before["questions_left"])
    assert "a: cases done 1, open 1" in annotator("status").stdout
    a.do_evidence().do_answer()
    assert status()["questions_left"] == 0


def test_a_later_run_asks_nothing_and_is_not_even_read(done, load, status, project):
    load("run", [trace(chunks=5, answer="It is ten days [4].")], "--name", "v2")
    assert status()["questions_left"] == 0
    assert "finished 1 case" in done.client.read("/label/")
    dossier = dossiers.one(project, 1)
    assert (len(dossier.answers), len(dossier.chunks)) == (1, 2)


def test_an_unchanged_answer_costs_no_question_and_its_gold_is_exported(
    done, load, annotator, project, gold_of
):
    load("run", [trace(claims=2)], "--name", "v2")
    assert "asks of each person: 0." in annotator("ask", "v2").stderr
    assert "finished 1 case" in done.client.read("/label/")
    first, second = Annotator(project).gold()[0]["answers"]
    assert second["labels"] == first["labels"] != {}
    assert (gold_of("citation"), gold_of("citation", kind=blind_gold)) == (["full"] * 4, ["full"] * 2)


def test_only_the_changed_claim_is_asked_and_a_reused_label_can_be_changed(done, load, annotator, gold_of):
    load("run", [trace(chunks=3, answer="The leave lasts 1 days [1]. It may be sold [2].")], "--name", "v2")
    annotator("ask", "v2")
    done.open().label("relevance", "complete", "topical", "irrelevant").submit()
    assert gold_of("citation") == ["full"] * 3
    assert gold_of("support") == ["supported"] * 3  # its passage is still among those that the system saw
    done.label("citation", "partial", "full").label("support", "partial", "supported")
    done.label("sufficiency", "insufficient", "sufficient").label("correctness", "correct").submit()
    assert gold_of("citation") == ["full", "full", "partial", "full"]


def test_the_page_gives_each_choice_the_cost_that_it_then_has(done, load, lead, status):
    load("run", [trace(chunks=7, answer="It is ten days [4].")], "--name", "v2")
    words = lead.read("/runs/2/asking")
    assert "new passages in the top 5 3 questions" in words
    lead.post("/runs/2/ask", data={"choice": "passages"})
    assert status()["questions_left"] == 3
    cost = int(lead.read("/runs/2/asking").partition("All of it ")[2].split()[0])
    lead.post("/runs/2/ask", data={"choice": "all"})
    assert status()["questions_left"] == 3 + cost > 5


def test_a_check_comes_first_for_a_returning_expert_and_asks_only_its_tasks(load, expert, annotator, status):
    ids = [f"c{n}" for n in range(12)]
    load("run", list(map(trace, ids)), "--name", "v1")
    load("run", [trace(id, chunks=4, answer="Ten days.") for id in ids], "--name", "v2")
    a = expert("a").do_evidence()
    before = status()["questions_left"]
    drawn = annotator("sample", "v2", "-n", 10, "--task", "correctness").stdout.split()
    assert (len(set(drawn)), status()["questions_left"]) == (10, before + 10)

    a.open()
    for _case in drawn:
        assert [question["item"][0] for question in a.questions] == ["correctness"]
        a.label("correctness", "wrong").submit()
    assert (a.address, status()["questions_left"]) == ("/label/1/1", before)
    assert "a: cases done 0, open 1" in annotator("status").stdout
    assert set(annotator("sample", "v2", "-n", 12).stdout.split()) > set(drawn)
    assert "Choose from 12" in annotator("sample", "v2", "-n", 10, fails=True).stderr


def test_a_retired_run_leaves_the_export_and_comes_back_whole(done, annotator, project):
    before = Annotator(project).gold()
    annotator("run", "retire", "v1")
    assert Annotator(project).gold()[0]["answers"] == []
    annotator("run", "restore", "v1")
    assert Annotator(project).gold() == before
