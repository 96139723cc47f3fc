"""A later run costs the experts only what is new in it, and only once the lead asks."""

import json
from contextlib import closing

import pytest
from click.testing import CliRunner

from annotator.api import Annotator
from annotator.cli import main
from annotator.model.gold import blind_gold
from annotator.store import Project, dossiers, tasks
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


def test_a_check_comes_first_for_a_returning_expert_and_asks_only_its_tasks(
    load, expert, annotator, status, sign_in
):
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
    assert "1 of 12 cases have gold" in sign_in("lead", lead=True).read("/overview")
    assert "a: cases done 0, open 1" in annotator("status").stdout
    assert set(annotator("sample", "v2", "-n", 12).stdout.split()) > set(drawn)
    assert "Choose from 12" in annotator("sample", "v2", "-n", 10, fails=True).stderr


def test_a_retired_run_leaves_the_export_and_comes_back_whole(done, annotator, project):
    before = Annotator(project).gold()
    annotator("run", "retire", "v1")
    assert Annotator(project).gold()[0]["answers"] == []
    annotator("run", "restore", "v1")
    assert Annotator(project).gold() == before


@pytest.fixture
def twelve(load):
    """Two runs on twelve cases. The second repeats the first's answers, and finds a third passage."""
    ids = [f"c{n}" for n in range(12)]
    load("run", list(map(trace, ids)), "--name", "v1")
    load("run", [trace(id, chunks=3) for id in ids], "--name", "v2")
    return ids


def label_from_file(load, ids, rater, task, label, **fields):
    rows = [{"case_id": id, "task": task, "label": label, "run": "v1", **fields} for id in ids]
    load("labels", rows, "--as", "human", "--rater", rater)


def asked(expert):
    return [question["item"][0] for question in expert.questions if question["asked"]]


def test_a_check_whose_labels_are_all_reused_asks_nothing(twelve, load, annotator, expert):
    label_from_file(load, twelve, "ann", "citation", "full", claim=1)
    annotator("sample", "v2", "-n", 12, "--task", "citation")
    assert expert("a").address == "/label/1"
    assert "of which 0 are handed out first" in annotator("status").stdout


def test_a_check_does_not_ask_what_another_person_has_answered(twelve, load, annotator, expert):
    for id in twelve:
        label_from_file(load, [id], "ann", "relevance", "complete", chunk_id=f"{id}-1")
    annotator("sample", "v2", "-n", 12, "--task", "relevance")
    assert asked(expert("a")) == ["relevance"] * 2


def test_a_check_on_coverage_shows_the_passages_to_write_key_points_from(twelve, annotator, expert):
    annotator("sample", "v2", "-n", 10, "--task", "coverage")
    a = expert("a")
    assert (asked(a), len(a.items("relevance"))) == ([], 3)
    assert "Only the key points are needed" in a.html
    assert asked(a.write_points("It lasts a day.").submit()) == ["coverage"]


def test_a_finished_check_can_be_corrected_and_sent_back_without_bringing_its_case(
    twelve, annotator, expert, lead
):
    annotator("sample", "v2", "-n", 10, "--task", "correctness")
    a = expert("a")
    first = a.address
    for _case in range(10):
        a.label("correctness", "wrong").submit()
    before = annotator("status").stdout
    a.open(first).label("correctness", "correct").submit()
    assert annotator("status").stdout == before

    lead.post("/tasks/correctness/guideline", data={"text": "Be strict."})
    lead.post("/tasks/correctness/send-back")
    assert asked(expert("b")) != ["correctness"]
    assert (a.open().address, asked(a)) == (first, ["correctness"])


def test_new_work_in_a_case_whose_people_have_left_goes_to_somebody_else(
    done, load, expert, lead, annotator, status
):
    lead.post("/team/settings", data={"name": "p", "overlap": 1, "overlap_percent": 100})
    lead.post(f"/team/{done.client.person}/revoke")
    load("run", [trace(chunks=3, claims=2)], "--name", "v2")
    annotator("ask", "v2", "--only", "passages")
    b = expert("b")
    assert (asked(b), status()["questions_left"]) == (["relevance"], 1)
    item = next(question["item"] for question in b.questions if question["asked"])
    b.send({"item": item, "value": "irrelevant"})
    assert (b.submit().questions, status()["questions_left"]) == ([], 0)


def test_who_has_seen_anothers_label_reused_is_not_blind_where_it_was_given(
    done, load, annotator, expert, project
):
    load("run", [trace(answer="The leave lasts 1 days [1]. It may be sold [2].")], "--name", "v2")
    annotator("ask", "v2")
    b = expert("b").do_evidence("complete", "topical").open("/label/1/2")
    b.open("/label/1/1").do_answer()
    own = [la for la in dossiers.one(project, 1).labels if la.item.answer == 1]
    assert {bool(label.blind) for label in own if label.rater == b.client.person} == {False}


def test_reused_labels_come_back_from_an_export_and_still_count_once(
    done, load, annotator, project, tmp_path
):
    load("run", [trace(claims=2)], "--name", "v2")
    annotator("ask", "v2")
    annotator("export", "gold", "-o", "gold.jsonl")
    with closing(Project(tmp_path / "copy.db", create=True)) as copy:
        CliRunner().invoke(main, ["--db", str(copy.path), "import", "cases", "gold.jsonl"])
        answers = [Annotator(each).gold()[0]["answers"] for each in (project, copy)]
        blind = blind_gold(dossiers.one(copy, 1), tasks.load(copy)).values
    assert [answer["claims"] for answer in answers[0]] == [answer["claims"] for answer in answers[1]]
    assert sum(item.task == "citation" for item in blind) == 2
