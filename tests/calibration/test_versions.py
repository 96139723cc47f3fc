"""Judges that were run here, as calibration shows them."""

import re

from annotator.blindness import exposures
from annotator.model.records import Step
from annotator.store import judges
from tests.judging.scripted import says

pytest_plugins = ["tests.judging.scripted"]


def test_a_changed_model_is_named_and_ends_trust(study, answers, judge, server, lead):
    def verdicts():
        return {study.judge("j", task=task)["verdict"] for task in ("support", "faithfulness")}

    answers(22)
    judge()
    assert verdicts() == {"trusted"} and "its model changed" not in lead.read("/calibration/")
    answers(1, first=23)
    server.script = lambda request: says("supported", model="m-feb")
    judge()
    page = lead.read("/calibration/?task=support")
    assert "its model changed" in page and "m-2027 → m-feb" in page and "several models" in page
    assert verdicts() == {"not_enough_data"}


def test_replies_from_several_models_earn_no_trust_under_a_new_name(study, answers, judge, server):
    answers(22)
    judge()
    answers(1, first=23)
    server.script = lambda request: says("supported", model="m-feb")
    judge()
    assert "m-2027 → m-feb" in judge(name="the same rubric").stderr
    assert len(server.requests) == 23
    assert study.judge("the same rubric", task="support")["verdict"] == "not_enough_data"


def test_a_mistake_leads_to_its_request_and_reply(study, answers, judge, server, lead):
    answers(2)
    server.script = lambda request: says("supported")
    judge()
    study.open_mistakes()
    address = f"/calibration/items?task=support&kind=false_pass&judge={study.key('j')}"
    lead.read(address)
    page = lead.read(re.search(r'href="([^"]*)">Request and reply', lead.get(address).text)[1])
    assert "Question 2:" in page and "It reads as supported." in page


def test_a_case_that_the_prompt_quotes_is_in_no_figure(study, project, answers, judge, lead):
    answers(6)
    judge()
    exposures.reveal(project, exposures.WHOLE_TEAM, [Step(2, 2)])
    judge("--temperature", "0.5")
    for task in ("support", "faithfulness"):
        first, second = (study.judge(name, task=task) for name in ("j", "j v2"))
        assert (first["items"], second["items"], second["tuned"]) == (6, 5, None)
    old, new = (version.rater for version in judges.load(project).values())
    assert "1 case is quoted in its prompt" in lead.read(f"/calibration/?judge={new}&task=support")
    study.open_mistakes()
    shared = lead.read(f"/calibration/items?task=support&kind=compared&judge={old}&earlier={new}")
    assert "(5)" in shared and "Question 2:" not in shared


def test_a_label_on_other_key_points_is_no_label_until_it_is_asked_again(
    study, load, annotator, judge, server, lead
):
    def points(text):
        load("cases", [{"id": "c0", "question": "Question 0?", "key_points": [text]}])

    def counts():
        row = study.judge("j")
        return row["items"], row["no_verdict"], row["false_pass"]["errors"]

    study.answers(2)
    points("Five days.")
    study.say("ann", "WC")
    server.script = lambda request: says("correct")
    judge(task="correctness")
    assert counts() == (2, 0, 1)
    points("Ten days.")
    assert counts() == (1, 1, 0)
    judge(task="correctness")
    assert counts() == (2, 0, 1) and len(server.requests) == 3

    study.answers(1, run="v2")
    judge(task="correctness")
    assert "some labels are missing" not in annotator("score", "v2").stdout
    points("Nine days.")
    assert "some labels are missing" in annotator("score", "v2").stdout
