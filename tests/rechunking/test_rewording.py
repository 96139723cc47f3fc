from annotator.model.key_points import working_list
from annotator.store import dossiers

PAGE = "/runs/evidence/1"


def test_gold_must_agree_with_the_passage_that_is_kept(project, version, case, lead, state):
    version("v1", a="Give 7 days of notice.")
    point = {
        "id": "p",
        "text": "Give 7 days",
        "terms": ["7-day"],
        "evidence": [{"chunk_id": "a", "quote": "7 days"}],
    }
    case({"a": "complete"}, key_points=[point], expected_answer="It is seven days.", must_terms=["7 days"])
    version("v2", a="Give 17 days of notice.")
    form = {"chunk": 2, "grade-2": "complete", "quote-2": "17 days"}
    lead.read(PAGE)
    for stale, correction in [
        ("Give 7 days", {"point-p": "Give 17 days"}),
        ("7-day", {"terms-p": "notice\r\n17d"}),
        ("It is seven days.", {"expected_answer": "It is 17 days.", "must_terms": "7 days\nnotice"}),
        ("7 days", {"must_terms": "17 days"}),
    ]:
        assert f"“{stale}” still says 7" in lead.post(PAGE, data=form).text and state()[2] == 1
        form |= correction
    lead.post(PAGE, data=form)
    working = working_list(dossiers.load(project)[0])
    assert (working.points[0].terms, working.must_terms, state()[2]) == (("notice", "17d"), ("17 days",), 0)


def test_a_change_beside_the_quote_is_marked_in_the_proposal(version, case, lead):
    version("v1", a="Remote work. Allowed abroad. Ask first.")
    case({"a": "complete"}, [("a", "Allowed abroad")])
    version("v2", a="Remote work. Not Allowed abroad. Ask first.")
    assert "Remote work. </span><ins>Not </ins>Allowed abroad." in lead.open_agreeing("/runs/evidence/1").text
