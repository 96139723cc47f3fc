import pytest

from annotator.store import dossiers

PASSAGES = [
    {"id": "a", "doc_id": "hr/leave.pdf", "title": "Leave, Holidays", "text": "Five days carry over."},
    {"id": "b", "doc_id": "pay.pdf", "url": "https://example.org/pay", "text": "Pay day is the 25th."},
    {"id": "c", "doc_id": "desk.pdf", "text": "Desks are booked weekly."},
]
FIRST_TWO = [["a"], ["b"]]


@pytest.fixture
def read(load, project):
    """Import answers, each a text or a row's fields. Gives what each claim cites, and the output."""

    def read(*answers, options=()):
        rows = [
            {"case_id": f"q{n}", "question": f"{n}?", "retrieved": PASSAGES}
            | (row if isinstance(row, dict) else {"answer": row})
            for n, row in enumerate(answers, 1)
        ]
        output = load("run", rows, "--name", "v1", *options).output
        return [cited(dossier) for dossier in dossiers.load(project)], output

    return read


def cited(dossier):
    def name(source):
        return source if isinstance(source, str) else dossier.chunks[source].id

    claims = dossier.answers[0].claims
    return [[*map(name, claim.citations), *(f"?{each}" for each in claim.invented)] for claim in claims]


def test_markers_are_tied_in_any_wrapping_and_each_style_has_its_own_numbering(read):
    pairs = [
        ("[1]", "[2]"),
        ("[ID:0]", "[ID:1]"),
        ("##0$$", "##1$$"),
        ("[doc1]", "[doc2]"),
        ("【4:0†leave.pdf】", "【4:1†source】"),
        ("[a]", "[b]"),
        ("[leave.pdf]", "[PAY.pdf#page=3]"),
        ("[Source 1, p. 3]", "(Doc 2)"),
        ("[Leave, Holidays]", "(Source: pay.pdf, page 2)"),
        ("<sup>[1]</sup>", "[[2]]"),
        ("【来源1】", "（文档 2）"),
        ("[^1]", "[7](https://example.org/pay)"),
    ]
    answers = [f"Five days carry over {a}. Pay day is the 25th {b}." for a, b in pairs]
    answers += [f"Five days carry over.{a} Pay day is the 25th.{b}" for a, b in pairs]
    found, output = read(*answers, "Both hold [1, 2]. All do [1-3][doc1].", "It is so 【4:0†source】.")
    assert found == [FIRST_TWO] * len(answers) + [[["a", "b"], ["a", "b", "c"]], [["a"]]]
    assert (
        "“[ID:0]” in the case “q2” cites “a”. A number counts the passages that the system saw, from 0."
        in output
    )


@pytest.mark.parametrize(
    ("row", "expected"),
    [
        ({"answer": "Five [0]. The 25th [1]."}, FIRST_TWO),
        ({"answer": "The 25th [2]. Weekly [3].", "citations": ["b", "c"]}, [["b"], ["c"]]),
        ({"answer": "The 25th [1]. Weekly [2].", "citations": ["b", "c"]}, [["b"], ["c"]]),
        ({"answer": "The 25th [2]. Five [1].", "citations": [2, 1]}, [["b"], ["a"]]),
        (
            {"answer": "Five [2].", "retrieved": [{"id": "2", "text": "Five."}, {"id": "9", "text": "No."}]},
            [["2"]],
        ),
        (
            {"answer": "Five [1].", "retrieved": [{"id": "0", "text": "Five."}, {"id": "1", "text": "No."}]},
            [["0"]],
        ),
        ({"answer": "Weekly [1]. Five [2].\n\nSources:\n1. desk.pdf\n2. leave.pdf"}, [["c"], ["a"]]),
        ({"answer": "Five [1]. Never [7]. Always [gone.pdf]."}, [["a"], ["?7"], ["?gone.pdf"]]),
        (
            {"answer": "The 25th [1]. Never [2].", "citations": ["b"], "context_ids": ["b", "c"]},
            [["b"], ["?2"]],
        ),
        (
            {"answer": "Use `row[2]`.\n```\nrow[1]\n```\nIt lies in [1, 3] (a), on 5 m<sup>2</sup> [2024]."},
            [[], [], []],
        ),
        ({"answer": "<think>See [2].</think>Five [1]."}, [["a"]]),
        ({"answer": "These hold [2]:\n- The 25th\n- Weekly [3]\n- Five\n\n[1]"}, [["b"], ["c"], ["a"]]),
        ({"answer": "Five.[1] The 25th.[2]", "claims": [{"text": "Five."}, {"text": "Pay [2]"}]}, FIRST_TWO),
    ],
)
def test_a_marker_cites_what_it_names(read, row, expected):
    assert read(row)[0] == [expected]


def test_the_whole_file_decides_the_numbering(read):
    found, output = read("The 25th [1].", "Five [0].")
    assert found == [[["b"]], [["a"]]]
    assert "Other numberings" not in output


def test_where_several_numberings_fit_the_note_names_the_option(read):
    found, output = read("Five [1].")
    assert found == [[["a"]]]
    assert "--citation-numbers context-from-0" in output


def test_options_state_the_pattern_and_the_numbering(read):
    options = ["--citation-pattern", r"\{\{(\d+)\}\}", "--citation-numbers", "context-from-0"]
    assert read("The 25th.{{1}} Weekly [1] {{2}}.", options=options)[0] == [[["b"], ["c"]]]


def test_what_is_invented_or_cannot_be_tied_is_counted(read):
    _found, output = read("Five [1] [sic]. Never [7] [citation needed].")
    assert "1 citation names no source of its answer" in output
    assert "2 texts in brackets could not be tied" in output


def test_without_any_sources_no_marker_is_called_invented(read):
    assert read({"answer": "Five [1].", "retrieved": []})[0] == [[[]]]


def test_a_file_with_several_passages_is_cited_whole_unless_a_page_says_which(read):
    pages = [{"id": f"p{n}", "doc_id": "x.pdf", "location": f"page {n}", "text": f"{n}."} for n in (1, 2)]
    found, _output = read(
        {"answer": "One [x.pdf]. Two [x.pdf, p. 2]. Nine [x.pdf#page=9].", "retrieved": pages}
    )
    assert found == [[["x.pdf"], ["p2"], ["?x.pdf#page=9"]]]


def test_what_only_the_list_of_sources_names_is_cited_by_the_whole_answer(read, project):
    read("The 25th.\n\nSources: pay.pdf")
    dossier = dossiers.one(project, 1)
    assert [dossier.chunks[key].id for key in dossier.answers[0].cited_as_whole] == ["b"]


def test_an_address_made_clickable_is_no_invented_citation(load):
    answer = "See [https://a.example](https://a.example). Five days [pay.pdf]."
    row = {"question": "Days?", "answer": answer, "retrieved": [{"doc_id": "leave.pdf", "text": "Five."}]}
    told = load("run", [row], "--name", "v1").stderr
    assert "1 citation names no source of its answer, so it counts as invented: “[pay.pdf]”" in told
