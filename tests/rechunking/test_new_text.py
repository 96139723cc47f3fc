import re

import pytest

from annotator.model.key_points import working_list
from annotator.store import dossiers

RULE, EXCEPTION = "Staff get 15 days of leave.", "Interns get none."
FAR = " Ask HR. Plan ahead. "


@pytest.mark.parametrize(
    ("texts", "waiting"),
    [
        ({"x": f"{RULE} {EXCEPTION}{FAR}"}, 1),
        ({"x": RULE, "y": EXCEPTION + FAR}, 1),
        ({"x": RULE + FAR + EXCEPTION}, 0),
        ({"x": RULE + FAR[:6], "y": FAR[6:]}, 0),
    ],
)
def test_a_sentence_added_beside_a_quote_has_its_case_checked_again(
    version, case, state, lead, texts, waiting
):
    version("v1", a=RULE + FAR)
    case({"a": "complete"}, [("a", "15 days")])
    version("v2", **texts)
    assert state()[1:] == ([("x", "15 days")], waiting)
    if waiting:
        assert EXCEPTION in lead.read("/runs/evidence/1")
        lead.post("/runs/evidence/1")
        assert state()[1:] == ([("x", "15 days")], 0)


@pytest.mark.parametrize(
    ("question", "added", "waiting"),
    [
        ("Are pets insured?", "Pet insurance is free.", 1),
        ("公司有宠物保险吗？", "公司为员工提供宠物保险。", 1),
        ("Are pets insured?", "Lunch is at noon.", 0),
    ],
)
def test_new_text_may_answer_an_unanswerable_case(
    version, load, state, lead, gold_of, question, added, waiting
):
    version("v1", a="Pets stay at home. Cars are insured.")
    load("cases", [{"question": question, "should_refuse": True}])
    version("v2", x="Pets stay at home. Cars", y="are insured.", z_news=added)
    assert state()[2] == waiting
    if waiting:
        assert added in lead.read("/runs/evidence/1")
        lead.post("/runs/evidence/1", data={"chunk": 4, "grade-4": "complete"})
        assert (gold_of("answerable"), state()) == (["yes"], ({"z_news": "complete"}, [], 0))


def test_an_older_tab_does_not_put_old_words_back(project, version, case, lead, state):
    version("v1", a=RULE)
    case({"a": "complete"}, [("a", "15 days")], expected_answer="15 days.")
    version("v2", a=f"This is new. {RULE} {EXCEPTION}")
    lead.read("/runs/evidence/2")
    opened = {"revision": re.search(r'name="revision" value="(\w+)"', lead.get("/runs/evidence/2").text)[1]}
    lead.post("/runs/evidence/1", data=opened | {"expected_answer": "15 days, but not interns."})
    refusal = lead.post("/runs/evidence/2", data=opened | {"expected_answer": "Fifteen days."})
    assert refusal.status_code == 422 and "Fifteen days." in refusal.text
    assert "15 days, but not interns.</textarea>" in refusal.text
    assert working_list(dossiers.load(project)[0]).expected_answer == "15 days, but not interns."

    lead.post("/runs/evidence/2")
    assert "later reviews" in lead.post("/runs/evidence/1/undo", follow_redirects=True).text
    for review in (2, 1):
        lead.post(f"/runs/evidence/{review}/undo")
    assert (working_list(dossiers.load(project)[0]).expected_answer, state()[2]) == ("15 days.", 2)
