import pytest
from hypothesis import given
from hypothesis import strategies as st

from annotator.judging import baseline
from tests.judging.scripted import judged

pytest_plugins = ["tests.judging.scripted"]

ENGLISH = "Source: hr-15\nEmployees may carry over five unused days, worth 1,200.50 euros, until 31 March."
CHINESE = "Source: hr-15\n员工未休的年假最多可结转５天，须在次年3月31日前使用。"


@pytest.mark.parametrize(
    ("claim", "context", "value"),
    [
        ("2. An employee carries over 5 unused days [7].", ENGLISH, "pass"),
        ("The days are worth 1200.5 euros.", ENGLISH, "pass"),
        ("Employees may carry over 15 unused days.", ENGLISH, "fail"),
        ("Employees may carry over three unused days.", ENGLISH, "fail"),
        ("Managers approve parental leave.", ENGLISH, "fail"),
        ("年假最多可结转五天【2】。", CHINESE, "pass"),
        ("须在次年三月三十一日前使用。", CHINESE, "pass"),
        ("年假最多可结转十五天。", CHINESE, "fail"),
        ("出差住宿需要经理审批。", CHINESE, "fail"),
        ("……", CHINESE, None),
    ],
)
def test_it_looks_for_numbers_and_terms(claim, context, value):
    assert baseline.judge("support", [("context", context), ("claim", claim)]).value == value


def test_a_citation_passes_when_it_backs_a_part_and_an_answer_fails_with_one_claim():
    claim = "Employees carry over 5 days, and managers approve 2 requests."
    material = [("cited_source", ENGLISH), ("claim", claim)]
    assert [baseline.judge(task, material).value for task in ("citation", "sufficiency")] == ["pass", "fail"]
    answer = "Employees may carry over five unused days until 31 March. Managers approve."
    assert baseline.judge("faithfulness", [("context", ENGLISH), ("answer", answer)]).value == "fail"


@given(st.text())
def test_a_text_never_fails_against_itself(text):
    assert baseline.judge("support", [("context", text), ("claim", text)]).value != "fail"


def test_the_command_needs_no_model_and_sends_nothing(project, annotator, answers, server, monkeypatch):
    answers(2)
    monkeypatch.setenv("OPENAI_BASE_URL", "")
    annotator("judge", "baseline")
    annotator("judge", "baseline")
    support = [label for label in judged(project) if label.item.task == "support"]
    assert [label.value for label in support] == ["pass", "fail"]
    assert "Numbers not found: 9" in support[1].reason
    assert "only these tasks" in annotator("judge", "baseline", "--task", "answered", fails=True).stderr
