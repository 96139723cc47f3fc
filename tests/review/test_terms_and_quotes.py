"""What two lists of key points bring beside their words."""

from annotator.model.key_points import working_list
from annotator.model.records import KeyPoint, Quote
from tests.review.scene import act, counts, first_item


def test_a_term_of_either_list_is_shown_and_can_be_dropped(scene, lead):
    scene.write_points("ann", [KeyPoint("k1", "Ten days carry over.")], "", ("10 days",))
    scene.write_points("bob", [KeyPoint("k2", "Five days carry over.", terms=("5 days",))])
    item = first_item(lead)
    assert "must contain 10 days 5 days" in lead.read(f"/review/item?{item}")
    terms = {"offered_term": ["10 days", "5 days"], "term": "5 days"}
    act(lead, "merge", item, revision=2, A1="drop", B1="keep", expected_answer="", **terms)
    merged = working_list(scene.dossier())
    assert (merged.must_terms, merged.points[0].terms) == ((), ("5 days",))


def test_the_same_point_with_other_quotes_is_no_dispute_and_has_both(scene, lead):
    for name, quote in (("ann", "Five days"), ("bob", "carry over")):
        scene.write_points(name, [KeyPoint("k1", "Five days carry over.", evidence=(Quote(quote),))])
    assert counts(lead) == [0, 0, 0, 0]
    assert working_list(scene.dossier()).points[0].evidence == (Quote("Five days"), Quote("carry over"))


def test_the_tick_holds_on_a_point_that_is_added_in_an_optional_ones_words(scene, lead):
    scene.write_points("ann", [KeyPoint("k1", "By March.", required=False)])
    scene.write_points("bob", [KeyPoint("k1", "By March.")])
    act(lead, "merge", first_item(lead), revision=2, A1="keep", B1="keep", required="B1", expected_answer="")
    assert [point.required for point in working_list(scene.dossier()).points] == [True]
