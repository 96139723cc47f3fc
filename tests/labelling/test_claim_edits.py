import pytest

from annotator.store import dossiers
from tests.experts import trace

ANSWER = "It is 5 days [1] and\tit lapses [2]. Ask HR."


@pytest.fixture
def a(load, expert):
    load("run", [trace(answer=ANSWER)], "--name", "v1")
    return expert("a").do_evidence()


def claims(project):
    found = dossiers.one(project, 1).answers[0].claims
    assert all(ANSWER[claim.start : claim.end] == claim.text for claim in found)
    return [(claim.text, claim.citations) for claim in found]


def test_a_split_gives_each_part_its_own_markers(project, a):
    a.act("/label/1/1/claims/1/split", lines=["It is 5 days [1]\r\n and it lapses [2]."])
    assert claims(project) == [("It is 5 days [1]", [1]), ("and\tit lapses [2].", [2]), ("Ask HR.", [])]


def test_a_split_cannot_change_the_words(a):
    response = a.post("/label/1/1/claims/1/split", lines=["It is 6 days [1]\nand it lapses [2]."])
    assert response.status_code == 422
    assert "Keep the words" in response.text


def test_claims_merge_and_are_cited_anew(project, a):
    a.act("/label/1/1/claims/1/merge")
    assert claims(project) == [(ANSWER, [1, 2])]
    a.act("/label/1/1/claims/3/cite", cites=["2"])
    assert claims(project) == [(ANSWER, [2])]


def test_after_a_submission_only_a_lead_edits_and_the_labels_are_asked_again(project, a, expert, gold_of):
    a.label("support", "supported").do_answer()
    assert a.post("/label/1/1/claims/2/cite", cites=["1"]).status_code == 422

    expert("lead", lead=True).act("/label/1/1/claims/2/cite", cites=["1"])
    assert gold_of("support") == ["supported"]
    assert any(label.item.claim == 2 for label in dossiers.one(project, 1).labels)
    assert a.open().address == "/label/1/1"


def test_a_split_keeps_to_what_the_claim_was_recited_to(project, a):
    a.act("/label/1/1/claims/1/cite", cites=["1"])
    a.act("/label/1/1/claims/3/split", lines=["It is 5 days [1]\nand it lapses [2]."])
    assert [citations for _text, citations in claims(project)] == [[1], [1], []]
