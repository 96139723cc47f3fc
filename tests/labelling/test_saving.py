import pytest

from annotator.model.key_points import working_list
from annotator.store import dossiers, tasks
from tests.experts import Expert, trace


@pytest.fixture
def a(load, expert):
    load("run", [trace(), trace("c2")], "--name", "v1")
    return expert("a")


def history(project):
    return [label.value for label in dossiers.one(project, 1).labels]


def test_a_choice_is_kept_at_once_and_counts_when_submitted(a, gold_of):
    a.label("relevance", "partial", "topical").open()
    assert {q["value"] for q in a.questions if q["item"][0] == "relevance"} == {"partial", "topical"}
    assert gold_of("relevance") == []
    a.label("answerable", "yes").submit()
    assert gold_of("relevance") == ["partial", "topical"]


def test_an_unfinished_step_is_not_submitted(a, gold_of):
    a.label("relevance", "complete", None).submit()
    assert a.address == "/label/1"
    assert "There is more to answer" in a.html
    assert gold_of("relevance") == []


def test_the_answer_stays_hidden_until_the_evidence_is_submitted(a):
    assert "days [1]" not in a.open("/label/1/1").html
    assert "days [1]" in a.do_evidence().html


def test_a_reopened_step_comes_back_until_it_is_submitted_again(a, gold_of):
    a.do_evidence().do_answer().open("/label/1").label("relevance", "topical")
    assert gold_of("relevance") == ["complete", "complete"]
    assert a.open().address == "/label/1"
    a.submit()
    assert gold_of("relevance") == ["topical", "topical"]


def test_what_was_filled_in_is_stored_and_asked_once_it_no_longer_follows(a, gold_of):
    a.do_evidence().do_answer()
    assert [gold_of(task) for task in ("support", "answered", "answer_relevance")] == [
        ["supported"],
        ["yes"],
        ["direct"],
    ]
    a.open("/label/1/1").label("citation", "wrong").submit()
    assert a.address == "/label/1/1"
    a.label("support", "contradicted").submit()
    assert gold_of("faithfulness") == ["unfaithful"]


def test_a_full_citation_outside_the_context_fills_nothing_in(load, expert):
    load("run", [trace(context_ids=["c1-2"], citations=["c1-1"])], "--name", "v1")
    assert expert("a").do_evidence().do_answer().address == "/label/1/1"


def test_answerable_is_not_filled_in_where_the_asker_matters(load, expert):
    load("cases", [{"id": "c1", "question": trace()["question"], "asker": "intern"}])
    load("run", [trace()], "--name", "v1")
    assert expert("a").label("relevance", "complete").submit().address == "/label/1"


def test_sufficiency_is_asked_only_where_it_does_not_follow(load, expert, gold_of):
    load("run", [trace(answer="It lasts one or two days [1][2].")], "--name", "v1")
    a = expert("a").do_evidence().label("support", "supported").label("correctness", "correct")
    assert a.label("citation", "partial").submit().address == "/label/1/1"
    assert a.label("citation", "partial", "wrong").submit().address == "/label/"
    assert gold_of("sufficiency") == ["insufficient"]


def test_a_bare_trace_is_labelled_by_its_docs_names(load, expert, gold_of):
    load("cases", [{"id": "c1", "question": "Leave?"}])
    bare = {
        "retrieved_doc_ids": ["new", "old"],
        "retrieval_scores": [0.8, 0.7],
        "answer": "Five.",
        "citations": ["old"],
    }
    load("run", [bare], "--name", "v1", "--case", "c1")
    a = expert("a").label("doc_relevance", "complete", "topical").label("answerable", "yes").submit()
    assert a.items("support") == []
    assert a.label("answered", "yes").do_answer().address == "/label/"
    assert (gold_of("doc_relevance"), gold_of("citation")) == (["complete", "topical"], ["full"])


def test_a_change_that_is_sent_twice_is_saved_once(project, a):
    item = a.items("relevance")[0]
    first, second = ({"id": value, "item": item, "value": value} for value in ("topical", "partial"))
    a.send(first, second)
    a.send(first)
    assert history(project) == ["topical", "partial"]


@pytest.mark.parametrize(
    ("item", "value"),
    [
        (["relevance", 1, None, None, 1, None], "banana"),
        (["relevance", 1, None, None, 1, None], "not_factual"),
        (["relevance", 1, None, None, 3, None], "partial"),
        (["relevance", 1, None, None, "doc-1", None], "partial"),
        (["relevance", 9, None, None, 1, None], "partial"),
        (["support", 1, 2, 2, None, None], "partial"),
        (["support", 1, 1, 2, None, None], "partial"),
        (["coverage", 1, 1, None, None, "p"], "partial"),
        (["banana", 1, None, None, None, None], "yes"),
    ],
)
def test_a_bad_label_is_refused_and_the_next_is_saved(project, a, item, value):
    (refusal,) = a.send({"item": item, "value": value}, {"item": a.items("answerable")[0], "value": "yes"})
    assert "was not saved" in refusal
    assert history(project) == ["yes"]


def test_nobody_labels_as_someone_else(project, a, sign_in):
    change = {"id": "1", "item": a.items("answerable")[0], "value": "yes"}
    assert a.post("/label/changes", person=sign_in("b").person, changes=[change]).status_code == 403
    assert history(project) == []


def test_a_change_that_cannot_be_read_does_not_hold_up_the_next(project, a):
    item = a.items("answerable")[0]
    refusals = a.send(
        {"item": "?"}, {}, {"item": item, "note": "half \ud83d"}, {"item": item, "value": "yes"}
    )
    assert len(refusals) == 2
    assert [(la.value, la.reason) for la in dossiers.one(project, 1).labels][-1] == ("yes", "half ?")


@pytest.mark.parametrize(
    "other_text",
    [
        "update cases set question = 'Another question?'",
        "update answers set text = 'Another answer.'",
        "update claims set text = 'Another claim.'",
        "update chunks set hash = 'another' where key = 2",  # seen by the system, and not cited
    ],
)
def test_a_label_on_text_that_has_changed_is_refused_each_time_it_is_sent(project, a, other_text):
    support = next(q for q in a.do_evidence().questions if q["item"][0] == "support")
    change = {"id": "1", "item": support["item"], "value": "supported", "digest": support["digest"]}
    with project.writing():
        project.execute(other_text)
    for _attempt in range(2):
        (refusal,) = a.send(change)
        assert "its text has changed" in refusal
    assert "supported" not in history(project)


def test_a_submission_from_the_outbox_counts_or_says_why_not(a, gold_of):
    submission = a.step | {"submit": True}
    assert "There is more to answer" in a.send(submission)[0]
    a.label("relevance", "complete")
    assert "its text has changed" in a.send(submission | {"digest": "other"})[0]
    assert (a.send(submission), gold_of("relevance")) == ([], ["complete", "complete"])


def test_a_key_point_that_one_tab_removed_does_not_return_with_an_older_tab(project, a):
    older = Expert(a.write_points("Removed", "Kept").client).open()
    a.write_points("Kept")
    older.write_points("Removed", "Kept", "Added").do_evidence()
    assert [point.text for point in working_list(dossiers.one(project, 1)).points] == ["Kept", "Added"]


def test_slices_and_draft_grades_are_out_of_sight_and_either_step_can_be_reopened(load, expert):
    case = {"id": "c1", "question": trace()["question"], "slices": ["no-answer"], "source": "synthetic"}
    load("cases", [case | {"answerable": False}])
    load("run", [trace()], "--name", "v1")
    a = expert("a")
    assert "no-answer" not in a.html
    assert a.html.count("No, it should refuse") == 1  # its button
    assert 'href="/label/1/1"' not in a.html
    a.do_evidence().do_answer().open("/label/1")
    assert "no-answer" in a.html
    assert 'href="/label/1/1"' in a.html


def test_whoever_writes_a_second_list_of_key_points_is_told_what_becomes_of_it(a, expert):
    a.write_points("One day").do_evidence()
    b = expert("b")
    assert "has key points already" in b.html
    assert "One day" not in b.html
    assert "the lead will merge" in b.write_points("Two days").do_evidence().html
    assert "the lead will merge" not in a.open().html


def test_the_lead_sees_a_note_on_any_row_that_was_filled_in(a, lead):
    a.do_evidence()
    a.send(*({"item": a.items(task)[0], "note": f"On {task}"} for task in ("support", "faithfulness")))
    assert "On faithfulness" not in lead.read("/cases/1/gold")
    a.do_answer()
    seen = lead.read("/cases/1/gold")
    assert (seen.count("On support"), seen.count("On faithfulness")) == (1, 1)


def test_a_task_of_ones_own_on_citations_shows_its_question(project, a):
    own = {"level": "citation", "grades": {"no": "No", "yes": "Yes"}, "pass_from": "yes", "title": "Fresh"}
    with project.writing():
        tasks.save(project, "fresh", **own, question="Is it recent?", guideline="Go by its date.")
    assert "· Is it recent?" in a.do_evidence().html
