import json
import re

import pytest

from annotator.api import Annotator
from annotator.cases import retiring
from annotator.store import cases, raters
from tests.experts import trace


@pytest.fixture(autouse=True)
def labelled(load, expert):
    load("run", [trace(slice=["Health, Safety and Environment"]), trace("c2")], "--name", "v1")
    return expert("a").do_evidence().do_answer()


def edit(lead, case=1, revision=None, **form):
    revision = (
        revision or re.search(r'name="revision" value="(\w+)"', lead.get(f"/cases/{case}/edit").text)[1]
    )
    return lead.post(f"/cases/{case}/edit", data={"revision": revision, **form}, follow_redirects=True).text


def test_a_typo_is_corrected_and_the_labels_stay(lead, project):
    assert "Say whether its meaning has changed" in edit(lead, question="How long is leave?")
    edit(lead, question="How long is leave?", asker="intern", meaning="same")
    (line,) = Annotator(project).gold()
    assert (line["id"], line["question"], line["asker"], len(line["answers"])) == (
        "c1",
        "How long is leave?",
        "intern",
        1,
    )
    assert "just changed" in edit(lead, revision="old", question="From an old tab?", meaning="same")


def test_a_new_meaning_is_asked_again_and_loses_no_label(lead, labelled, project):
    edit(lead, question="How long is sick leave?", meaning="changed")
    assert Annotator(project).gold() == []
    assert "sick leave" in labelled.open().do_evidence().do_answer().html
    labelled.do_evidence("topical").do_answer()
    assert Annotator(project).gold()[0]["question"] == "How long is sick leave?"
    assert "c1~1" in lead.read("/cases?state=retired")


def test_a_retired_case_is_not_asked_or_exported_until_it_is_restored(annotator, labelled, project):
    before = Annotator(project).gold()
    annotator("case", "retire", "c1", "c2")
    assert Annotator(project).gold() == []
    assert labelled.open().questions == []
    status = json.loads(annotator("status", "--json").stdout)
    assert (status["cases"], status["retired"], status["questions_left"]) == (0, 2, 0)
    assert "no case “c9”" in annotator("case", "restore", "c1", "c9", fails=True).stderr
    annotator("case", "restore", "c1", "c2")
    assert Annotator(project).gold() == before
    assert "in c2" in labelled.open().html


def test_an_unusable_question_waits_for_the_lead(labelled, lead, project):
    retiring.flag_unusable(project, raters.named(project, "a"), 2, "It is gibberish.")
    assert labelled.open().questions == []
    assert "a: It is gibberish." in lead.read("/overview")
    lead.post("/cases/restore", data={"case": 2})
    assert "in c2" in labelled.open().html


def test_a_slice_with_a_comma_is_saved_as_one(lead, project):
    ticked = re.findall(r'name="slice" value="(.*?)" checked', lead.get("/cases/1").text)
    lead.post("/cases/1", data={"slice": ticked, "slices": "new, 新"})
    assert cases.load(project)[0].slices == ["Health, Safety and Environment", "new", "新"]


def test_an_expert_sees_a_cases_slices_only_after_labelling_it(labelled, sign_in):
    b = sign_in("b")
    assert 'class="tag">Health' in labelled.client.get("/cases").text
    assert 'class="tag">Health' not in b.get("/cases").text + b.get("/cases/1").text
    assert "No case matches" in b.read("/cases?slice=Health, Safety and Environment")


def test_the_same_follow_up_in_two_conversations_is_two_cases(labelled, project):
    for topic in ("leave", "pay", "pay"):
        form = {
            "question": "And abroad?",
            "source": "expert",
            "role": ["user", "assistant"],
            "turn": [topic, ""],
        }
        last = labelled.client.post("/cases/new", data=form)
    assert "asks this already" in last.text
    assert [case.history[0].content for case in cases.load(project)[2:]] == ["leave", "pay"]


def test_imported_gold_and_half_done_cases_are_not_called_labelled(load, labelled):
    load("cases", [{"id": "c3", "question": "Pay?", "expected_answer": "Monthly."}])
    words = labelled.do_evidence().client.read("/overview")
    assert "1 of 3 cases are labelled" in words
    assert "Partly labelled 1 Gold from a file only 1" in words


def test_a_usual_kind_of_question_can_be_dismissed(lead):
    lead.post("/overview/dismiss", data={"name": "negation"})
    assert "negation" not in lead.read("/overview")
    lead.post("/overview/dismiss")
    assert "negation" in lead.read("/overview")


def test_ticked_cases_get_a_slice_together(lead, project):
    lead.post("/cases/slices", data={"case": [1, 2], "slices": "Health, Safety and Environment"})
    lead.post("/cases/slices", data={"case": 2, "slices": "多跳，table"})
    assert [case.slices[1:] for case in cases.load(project)] == [[], ["多跳", "table"]]
