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
