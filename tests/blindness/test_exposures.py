import pytest

from annotator.model.gold import blind_gold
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


def test_a_change_after_looking_leaves_the_blind_label_standing(expert, gold_of):
    lead = expert("lead", lead=True).do_evidence("irrelevant")
    lead.client.read("/cases/1/gold")
    lead.open("/label/1").do_evidence("complete")
    assert gold_of("relevance") == ["complete"]
    assert gold_of("relevance", kind=blind_gold) == ["disputed"]
