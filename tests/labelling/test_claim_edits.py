import pytest

from annotator.errors import Refused
from annotator.labelling import claim_edits
from annotator.model.records import Step
from annotator.store import dossiers, raters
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
    assert gold_of("support") == ["supported", "supported"]  # its words are the same, so that label is reused
    assert any(label.item.claim == 2 for label in dossiers.one(project, 1).labels)
    assert a.open().address == "/label/1/1"


def test_a_split_keeps_to_what_the_claim_was_recited_to(project, a):
    a.act("/label/1/1/claims/1/cite", cites=["1"])
    a.act("/label/1/1/claims/3/split", lines=["It is 5 days [1]\nand it lapses [2]."])
    assert [citations for _text, citations in claims(project)] == [[1], [1], []]


@pytest.fixture
def edit(load, project, expert):
    """Import an answer, and give a function that edits its claims and says what they have become."""

    def start(**fields):
        load("run", [trace(chunks=3) | fields], "--name", "v1")
        expert("a")
        person = next(rater for rater in raters.load(project).values() if rater.name == "a")

        def apply(action, *arguments):
            action(project, person, Step(1, 1), *arguments)
            found = dossiers.one(project, 1).answers[0].claims
            return [(claim.text, *claim.citations, *claim.invented) for claim in found]

        return apply

    return start


def test_any_text_but_the_reasoning_can_be_made_a_claim(edit):
    text = "<think>Leave is paid?</think>\n## Leave is paid [2]\nIt is 5 days [1] and it **lapses** [7]."
    apply = edit(answer=text)
    heading, sentence = ("Leave is paid [2]", 2), ("It is 5 days [1] and it **lapses** [7].", 1, "7")
    assert apply(claim_edits.add_words, "Leave is paid") == [heading, sentence]
    assert apply(claim_edits.add_words, "and it lapses") == [
        heading,
        ("It is 5 days [1]", 1),
        ("and it **lapses** [7].", "7"),
    ]
    with pytest.raises(Refused, match="already"):
        apply(claim_edits.add_words, "It is 5 days")
    with pytest.raises(Refused, match="reasoning"):
        apply(claim_edits.add, 7, 20)
    with pytest.raises(Refused, match="Select words"):
        apply(claim_edits.add_words, "It is 6 days")


def test_claims_that_came_out_of_order_merge_into_their_text(edit):
    given = [{"text": "Two.", "start": 5, "end": 9}, {"text": "One.", "start": 0, "end": 4}]
    assert edit(answer="One. Two.", claims=given)(claim_edits.merge_with_next, 1) == [("One. Two.",)]


def test_items_merge_across_their_bullets_and_keep_an_invented_citation(edit):
    apply = edit(answer="1. One [1]\n2. Two [9]")
    assert apply(claim_edits.merge_with_next, 1) == [("One [1]\n2. Two [9]", 1, "9")]


def test_a_source_has_the_number_that_the_answer_calls_it_by(edit, project):
    edit(answer="One [3]. Two [4].", citations=["c1-1", "c1-1", "c1-2", "c1-3"])
    assert claim_edits.numbers(dossiers.one(project, 1).answers[0]) == {1: 1, 2: 3, 3: 4}
