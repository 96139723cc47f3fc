import re

import pytest

from annotator.model.gold import blind_gold
from annotator.store import dossiers
from tests.experts import trace


@pytest.fixture(autouse=True)
def first_opinion(load, expert):
    load("run", [trace(chunks=1)], "--name", "v1")
    expert("a").label("relevance", "complete", note="CANARY").submit()


def test_a_lead_who_may_still_label_is_asked_first(lead):
    response = lead.get("/cases/1/gold")
    assert response.status_code == 409
    assert "CANARY" not in response.text
    assert "CANARY" in lead.read("/cases/1/gold")
    assert lead.get("/cases/1/gold").status_code == 200


def test_a_lead_is_not_asked_where_the_case_has_all_its_people(lead, expert):
    expert("b")
    assert lead.get("/cases/1/gold").status_code == 200


def test_labels_given_after_looking_count_for_gold_but_not_for_blind_gold(expert, gold_of):
    lead = expert("lead", lead=True)
    lead.client.read("/cases/1/gold")
    lead.do_evidence("partial")
    assert gold_of("relevance") == ["partial"]
    assert gold_of("relevance", kind=blind_gold) == ["complete"]


def test_a_change_after_looking_leaves_the_blind_label_as_it_was(expert, gold_of):
    lead = expert("lead", lead=True).do_evidence("irrelevant")
    lead.client.read("/cases/1/gold")
    lead.open("/label/1").do_evidence("complete")
    assert gold_of("relevance") == ["complete"]
    assert gold_of("relevance", kind=blind_gold) == ["disputed"]


def test_what_is_filled_in_after_looking_is_not_blind_either(expert, project):
    lead = expert("lead", lead=True)
    lead.client.read("/cases/1/gold")
    lead.label("relevance", "complete").submit()
    filled = [(la.rater, bool(la.blind)) for la in dossiers.one(project, 1).labels if la.origin == "filled"]
    assert filled == [(1, True), (lead.client.person, False)]


def test_a_regrade_after_reading_anothers_key_points_is_not_blind(expert, gold_of):
    expert("a").open("/label/1").write_points("It lasts a day.").submit()
    b = expert("b").do_evidence("irrelevant")
    assert "It lasts a day." in b.html
    b.open("/label/1").do_evidence("complete")
    assert (gold_of("relevance"), gold_of("relevance", kind=blind_gold)) == (["complete"], ["disputed"])


def test_a_lead_is_not_asked_about_gold_from_their_own_file(load, lead):
    load("cases", [{"id": "c2", "question": "Pay?", "should_refuse": True}])
    assert lead.get("/cases/2/gold").status_code == 200


def test_a_lead_agrees_once_for_the_whole_review_of_evidence(load, lead):
    def passages(days):
        return [{"id": id, "doc_id": id, "text": f"In {id} it is {days} days."} for id in ("x", "y")]

    load("corpus", passages(15), "--version", "old")
    for id in ("x", "y"):
        point = {"text": "15 days", "evidence": [{"chunk_id": id, "quote": "15 days"}]}
        load("cases", [{"id": id, "question": f"{id}?", "key_points": [point]}])
        load(
            "labels", [{"case_id": id, "chunk_id": id, "label": "complete"}], "--as", "human", "--rater", "a"
        )
    load("corpus", passages(10), "--version", "new")
    first, second = re.findall(r'href="(/runs/evidence/\d+)"', lead.get("/runs/evidence/").text)[-2:]
    assert lead.get(first).status_code == 409
    lead.read(first)
    assert lead.get(second).status_code == 200


def test_a_lead_is_asked_first_where_a_check_may_yet_be_theirs(load, lead, annotator):
    load("log", [trace(f"t{n}") for n in range(10)], "--name", "traffic")
    rows = [{"case_id": f"t{n}", "task": "correctness", "label": "wrong"} for n in range(10)]
    load("labels", rows, "--as", "judge", "--rater", "j", "--run", "traffic")
    annotator("sample", "traffic", "-n", 10)
    assert lead.get("/runs/2/cases/2").status_code == 409
