import pytest

from annotator.model.tasks import BUILT_IN
from annotator.store import dossiers
from tests.experts import trace


@pytest.fixture(autouse=True)
def one_case(load):
    load("run", [trace()], "--name", "v1")


@pytest.mark.parametrize("level", ["case", "chunk", "doc", "answer", "claim", "citation", "point"])
def test_a_projects_own_task_is_asked_and_becomes_gold(annotator, expert, gold_of, level):
    annotator("task", "add", "Tone", "--level", level, "--scale", "1,2,3,4", "--pass", "3")
    a = expert("a").write_points("One day")
    if not a.items("tone"):
        a.do_evidence()
    assert a.html.count('data-task="tone"') == len(a.items("tone")) > 0
    a.label("tone", "3")
    a.do_answer() if a.items("citation") else a.do_evidence()
    assert set(gold_of("tone")) == {"3"}


@pytest.mark.parametrize(
    ("name", "scale", "passing", "cause"),
    [
        ("tone", "1", "1", "2 to 9 different grades"),
        ("tone", "a,A", "a", "2 to 9 different grades"),
        ("tone", "1,2", "1", "must be one of: 2"),
        ("tone", "no,unsure,yes", "yes", "meaning of its own"),
        ("support", "1,2", "2", "already another task"),
        ("a/b", "1,2", "2", "A task's name"),
    ],
)
def test_a_task_that_cannot_work_is_refused(annotator, name, scale, passing, cause):
    result = annotator(
        "task", "add", name, "--level", "answer", "--scale", scale, "--pass", passing, fails=True
    )
    assert cause in result.stderr


def test_the_form_adds_a_task_too(lead):
    typed = {
        "name": "语气",
        "level": "answer",
        "scale": "差，中，好",
        "pass_from": "中",
        "question": "语气合适吗？",
    }
    assert "语气合适吗？" in lead.post("/tasks/", data=typed, follow_redirects=True).text


def test_a_task_that_is_off_is_not_asked(lead, expert):
    lead.post("/tasks/chosen", data={"task": ["correctness"], "was_on": list(BUILT_IN)})
    assert [question["item"][0] for question in expert("a").questions] == ["correctness"]


def test_labels_record_their_guideline_and_older_ones_can_be_sent_back(project, lead, expert, gold_of):
    a = expert("a").do_evidence().do_answer()
    lead.post("/tasks/relevance/guideline", data={"text": "Only **signed** policies count."})
    assert a.open().questions == []
    assert "2 labels were made under an older version" in lead.read("/tasks/relevance/guideline")

    lead.post("/tasks/relevance/send-back")
    assert "<strong>signed</strong>" in a.open().html
    assert gold_of("relevance") == ["complete", "complete"]
    assert a.do_evidence("topical").questions == []
    versions = [
        label.guideline for label in dossiers.one(project, 1).labels if label.item.task == "relevance"
    ]
    assert versions == [1, 1, 2, 2]


def test_a_label_that_is_sent_back_is_asked_and_not_filled_in_over(lead, expert, gold_of):
    a = expert("a").do_evidence().label("support", "contradicted").do_answer()
    lead.post("/tasks/support/guideline", data={"text": "Stricter."})
    lead.post("/tasks/support/send-back")
    assert a.open().submit().address == "/label/1/1"
    assert gold_of("support") == ["contradicted"]


def test_a_task_that_is_turned_on_later_comes_back_even_where_it_is_filled_in(lead, expert, gold_of):
    lead.post("/tasks/chosen", data={"task": ["relevance"], "was_on": list(BUILT_IN)})
    a = expert("a").label("relevance", "complete").submit()
    lead.post("/tasks/chosen", data={"task": ["relevance", "answerable"]})
    assert a.open().submit().questions == []
    assert gold_of("answerable") == ["yes"]
