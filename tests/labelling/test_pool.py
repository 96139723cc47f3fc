import pytest

from annotator.model.key_points import working_list
from annotator.store import cases, dossiers
from tests.experts import trace


@pytest.fixture(autouse=True)
def corpus(load):
    texts = [
        "员工每年享有年假十五天",
        "GPT-4 is approved for drafts.",
        "Parental leave is long.",
        "Park in lot B.",
    ]
    load(
        "corpus",
        [
            {"id": f"k{n}", "doc_id": "handbook", "text": text, "start": 100 * n}
            for n, text in enumerate(texts)
        ],
    )


@pytest.mark.parametrize(
    ("query", "found"),
    [
        ("年假", "年假十五天"),
        ("天", "年假十五天"),
        ("我一年有几天年假？", "年假十五天"),
        ("what is GPT-4?", "approved"),
        ("ＧＰＴ－４", "approved"),
        ('parking "lot OR (', "lot B"),
        ("假年 * -", "Nothing found"),
    ],
)
def test_search_finds_chinese_and_english_and_takes_any_text(load, sign_in, query, found):
    load("run", [trace()], "--name", "v1")
    assert found in sign_in("a").get("/label/1/search", query_string={"q": query}).text


def test_a_chunk_opens_between_its_neighbours(load, sign_in):
    load("run", [trace()], "--name", "v1")
    words = sign_in("a").read("/label/1/passages/2")
    assert words.index("年假") < words.index("GPT-4") < words.index("Parental")


def test_what_one_person_finds_is_put_before_the_other_unnamed(load, expert):
    load("run", [trace()], "--name", "v1")
    other = expert("b").do_evidence().do_answer()
    expert("the-finder").act("/label/1/passages/4")
    assert "Park in lot B" in other.open().html
    assert "the-finder" not in other.html


def test_a_case_without_a_run_starts_from_the_best_hits(project, sign_in):
    typed = {"question": "年假有几天？", "slices": "HR，hr, 表格", "source": "expert"}
    words = sign_in("a").post("/cases/new", data=typed, follow_redirects=True).text
    assert "员工每年享有年假十五天" in words
    assert cases.load(project)[0].slices == ["HR", "表格"]


def test_the_best_hits_are_shown_before_a_case_is_called_unanswerable(load, expert, gold_of):
    load("run", [trace()], "--name", "v1")
    a = expert("a").label("relevance", "irrelevant").label("answerable", "no").submit()
    assert "Parental leave is long" in a.html
    assert gold_of("answerable") == []
    a.label("relevance", "irrelevant").submit()
    assert gold_of("answerable") == ["no"]


def test_a_doc_that_a_bare_trace_names_is_shown_at_its_likeliest_passage(load, expert):
    bare = {"question": "Where do I park?", "retrieved_doc_ids": ["handbook"], "citations": ["handbook"]}
    load("run", [bare | {"answer": "Parental leave is long."}], "--name", "v1")
    a = expert("a")
    assert "Park in lot B" in a.html
    assert (
        "Park in lot B" not in a.label("doc_relevance", "complete").label("answerable", "yes").submit().html
    )
    assert '<p class="plain">Parental leave is long' in a.html  # the passage, and not only the answer


def test_a_wrongly_added_passage_is_removed_with_its_grade_and_quotes(project, load, expert, gold_of):
    load("run", [trace()], "--name", "v1")
    a, b = expert("a").act("/label/1/passages/4"), expert("b")
    assert "Remove from this case" in a.html
    assert "Remove from this case" not in b.html
    assert b.post("/label/1/passages/4/remove").status_code == 422
    quote = {"text": "lot B", "chunk": 4, "start": 0, "end": None}
    a.write_points("Lot B", evidence=[quote]).do_evidence()
    a.act("/label/1/passages/4/remove").submit()
    assert "Park in lot B" not in b.open().html
    assert gold_of("relevance") == ["complete", "complete"]
    assert working_list(dossiers.one(project, 1)).points[0].evidence == ()


def test_a_passage_stays_once_someone_else_has_graded_it_or_if_the_system_found_it(load, expert):
    load("run", [trace()], "--name", "v1")
    a = expert("a").act("/label/1/passages/4").act("/label/1/passages/5")
    expert("b").do_evidence()
    assert "Someone else has graded" in a.post("/label/1/passages/4/remove").text
    assert "Only a passage that you added" in a.post("/label/1/passages/5/remove").text


def test_a_cited_doc_is_shown_by_the_passages_of_it_that_the_system_saw(load, expert):
    seen = [{"id": f"s{n}", "doc_id": "handbook", "text": f"Seen passage {n}."} for n in (1, 2)]
    row = trace(retrieved=seen, answer="Parental leave is long.", citations=["handbook"])
    load("run", [row], "--name", "v1")
    html = expert("a").do_evidence().html
    assert "the system did not see it" not in html
    assert '<p class="plain">Parental leave is long' not in html
