from hypothesis import given
from hypothesis import strategies as st

from annotator.model.key_points import rival_lists, working_list
from annotator.store import dossiers
from annotator.text.quotes import letters, locate
from tests.experts import trace


@given(st.text("ab 年😀𠮷\r\n.|*", min_size=1), st.data())
def test_a_selection_is_found_where_it_was_made(text, data):
    start = data.draw(st.integers(0, len(text) - 1))
    quote = text[start : data.draw(st.integers(start + 1, len(text)))]
    start += len(quote) - len(quote.lstrip())
    expected = (start, start + len(quote.strip())) if letters(quote) else None
    assert locate(text, quote, len(letters(text[:start]))) == expected


def test_a_selection_from_rendered_markdown_is_found_in_its_source():
    text = "| Grade | **Days** |\n|---|---|\n| G5 | 25 |"
    assert text[slice(*locate(text, "G5\n25"))] == "G5 | 25"


def test_the_first_list_is_the_working_one_and_another_disputes_it(project, load, expert):
    load("run", [trace()], "--name", "v1")
    first, second = expert("a"), expert("b")
    second.write_points("A draft does not count")
    first.write_points("One day").do_evidence()
    assert rival_lists(dossiers.one(project, 1)) == []

    second.write_points("Two days").do_evidence()
    dossier = dossiers.one(project, 1)
    assert [point.text for point in working_list(dossier).points] == ["One day"]
    assert [rival.points[0].text for rival in rival_lists(dossier)] == ["Two days"]
    assert "One day" in second.html


def test_the_same_points_or_none_are_no_dispute(project, load, expert):
    load("run", [trace()], "--name", "v1")
    expert("a").write_points("One day").do_evidence()
    expert("b").write_points("One day").do_evidence()
    expert("c").open("/label/1").do_evidence()
    assert rival_lists(dossiers.one(project, 1)) == []


def test_a_reworded_point_is_asked_again_and_the_others_keep_their_labels(load, expert, gold_of):
    load("run", [trace()], "--name", "v1")
    author = expert("a").write_points("One day", "Paid").do_evidence().do_answer()
    author.open("/label/1").write_points("One working day", "Paid").submit()
    assert gold_of("coverage") == ["covered"]
    assert author.address == "/label/1/1"


def test_a_synthetic_case_offers_its_points_as_a_draft(project, load, expert):
    load("cases", [{"id": "c1", "question": "Leave?", "source": "synthetic", "key_points": ["Five days"]}])
    assert working_list(dossiers.one(project, 1)).points == []
    reader = expert("a")
    assert reader.points["points"][0]["text"] == "Five days"
    reader.label("answerable", "yes").submit()
    assert working_list(dossiers.one(project, 1)).points[0].text == "Five days"


def test_a_list_that_was_first_submitted_empty_does_not_take_over(project, load, expert):
    load("run", [trace()], "--name", "v1")
    early = expert("a").write_points().do_evidence()
    expert("b").write_points("First").do_evidence()
    early.open("/label/1").write_points("Second").submit()
    assert working_list(dossiers.one(project, 1)).points[0].text == "First"
