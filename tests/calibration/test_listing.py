import re
from html import unescape

import pytest

from annotator.blindness import test_split
from annotator.model.records import Step
from tests.stored import has_seen


def links(client, address):
    found = re.findall(
        r'<a[^>]* href="(/calibration/[^"#]*)[^>]*>(.*?)</a>', client.get(address).text, re.DOTALL
    )
    return [(unescape(target), " ".join(re.sub("<.*?>", " ", text).split())) for target, text in found]


@pytest.mark.parametrize("page", ["?task=correctness", "compare", "people"])
def test_every_count_opens_that_many_items(study, lead, page):
    study.answers(12, slice=lambda case: "all")
    raters = {"ann": "CCCCCPPWWWWC", "bob": "CCCCWWPWWW..", "old": "CCWCCCCW?WC.", "new": "CWCCCWCCWWP?"}
    for name, letters in raters.items():
        study.say(name, letters)
    study.open_mistakes()
    checked = 0
    for address, text in dict.fromkeys(links(lead, f"/calibration/{page}")):
        count = re.fullmatch(r"(?:✕ )?(\d+)(?: [a-z ]+)?|\d+% (\d+) of .*", text)
        if count and "items" in address:
            assert f"({count[1] or count[2]})" in lead.read(address), (address, text)
            checked += 1
    assert checked >= 4


def test_the_split_is_offered_first_and_its_mistakes_stay_hidden(study, lead, project):
    study.answers(20)
    study.say("ann", "W" * 20)
    study.say("judge", "C" * 20, reason="CANARY")
    address = f"/calibration/items?judge={study.key('judge')}&task=correctness&kind=false_pass"
    for totals in ("", "ranking", "report.html", "figures.csv"):
        assert "CANARY" not in lead.read(f"/calibration/{totals}")
    assert not test_split.is_decided(project)
    assert "test split" in lead.read(address) and "CANARY" not in lead.read(address)
    hidden = study.open_mistakes(split=True)
    page = lead.read(address)
    assert page.count("CANARY") == 10 and "10 items are in the test split" in page
    for case in range(1, 21):
        assert (f"Question {case - 1}?" in page) == (case not in hidden)
        assert has_seen(project, lead.person, Step(case, case)) == (case not in hidden)


def test_a_dispute_shows_no_judge_and_no_names(study, lead):
    study.answers(1)
    for name, letter in {"ann": "C", "bob": "W", "judge": "C"}.items():
        study.say(name, letter, reason="CANARY")
    study.open_mistakes()
    lists = [f"items?judge={study.key('judge')}&kind={kind}" for kind in ("disputed", "compared", "errors")]
    for address in (*lists, "people/items?differing=1"):
        assert not re.search(r"CANARY|\bann\b|\bbob\b", lead.read(f"/calibration/{address}&task=correctness"))


def test_a_lead_who_could_still_label_is_asked_first(study, lead):
    study.answers(1)
    study.say("ann", "W")
    study.say("judge", "C")
    study.open_mistakes()
    assert lead.get(f"/calibration/items?judge={study.key('judge')}&task=correctness").status_code == 409


def test_a_long_list_has_pages(study, lead):
    study.answers(30)
    study.say("ann", "W" * 30)
    study.say("judge", "C" * 30)
    study.open_mistakes()
    address = f"/calibration/items?judge={study.key('judge')}&task=correctness"
    assert [lead.read(f"{address}&page={page}").count("Question") for page in (1, 2, 99)] == [25, 5, 0]


@pytest.mark.parametrize("wrong", ["judge=999", "kind=x", "basis=x", "gold=x", "slice=x", "run=9", "task=x"])
def test_an_unknown_choice_is_not_found(study, lead, wrong):
    study.answers(1)
    study.say("judge", "C")
    assert (
        lead.get(f"/calibration/items?{wrong}&judge={study.key('judge')}&task=correctness").status_code == 404
    )


def test_a_label_on_an_answer_is_hidden_while_one_of_its_claims_is_disputed(study, lead):
    study.answers(1, claims=2)
    for name, second in {"ann": "supported", "bob": "unsupported"}.items():
        claims = [{"case_id": "c0", "claim": n, "label": v} for n, v in ((1, "unsupported"), (2, second))]
        study.rows(name, claims, "--task", "support")
    study.rows(
        "judge", [{"case_id": "c0", "label": "faithful", "reason": "Both hold."}], "--task", "faithfulness"
    )
    study.open_mistakes()
    page = lead.read(f"/calibration/items?task=faithfulness&judge={study.key('judge')}")
    assert "1 item stays hidden" in page and "Both hold" not in page
