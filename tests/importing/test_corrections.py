"""Which case a row means, what a corrected sheet changes, and what the import says beforehand."""

import json
from io import BytesIO

import pytest

from annotator.store import cases, dossiers, runs

CASE = {"id": "q", "question": "How many days carry over?"}
HUMAN = ("--as", "human", "--rater", "a")
TURNS = [{"role": "user", "content": "Days?"}, {"role": "assistant", "content": "Five."}]


def gold(annotator):
    return [json.loads(line) for line in annotator("export", "gold", "-o", "-").stdout.splitlines()]


def test_the_latest_sheet_holds_and_says_what_it_changes(load, annotator):
    load("cases", [CASE | {"expected_answer": "100", "key_points": ["Paid"]}])
    load("cases", [CASE | {"expected_answer": "200"}])
    latest = [CASE | {"expected_answer": "100"}, {"question": "New?"}]
    assert "q, expected_answer: “200” -> “100”" in load("cases", latest, "--dry-run").stderr
    assert gold(annotator)[0]["expected_answer"] == "200"
    load("cases", latest)
    (line,) = gold(annotator)
    assert (line["expected_answer"], [point["text"] for point in line["key_points"]]) == ("100", ["Paid"])
    assert "--overwrite" in load("cases", [CASE | {"expected_answer": "200"}]).stderr
    load("cases", [CASE | {"expected_answer": "200"}], "--overwrite")
    assert gold(annotator)[0]["expected_answer"] == "200"


def test_an_empty_cell_clears_and_a_missing_column_does_not(load, annotator):
    full = {
        "slice": "s",
        "asker": "intern",
        "key_points": ["Five"],
        "relevant_doc_ids": ["d"],
        "should_refuse": True,
    }
    load("cases", [CASE | full | {"must_cite": ["d"], "expected_answer": "Five."}])
    load("cases", [{"id": "q"} | dict.fromkeys(full, "")])
    (line,) = gold(annotator)
    assert [line[field] for field in full] == [[], None, [], [], None]
    assert (line["must_cite"], line["expected_answer"]) == (["d"], "Five.")


@pytest.mark.parametrize("format", ["xlsx", "csv"])
def test_an_exported_sheet_comes_back_without_a_change(demo, annotator, format):
    before = gold(annotator)
    annotator("export", "gold", "--format", format, "-o", f"gold.{format}")
    assert "Nothing new" in annotator("import", "cases", f"gold.{format}").stderr
    assert gold(annotator) == before


def test_a_sheet_does_not_overrule_people_and_says_so(load, annotator):
    load("cases", [CASE])
    load("labels", [{"case_id": "q", "doc_id": "d", "label": "partial"}], *HUMAN)
    assert "people's labels, which hold" in load("cases", [CASE | {"relevant_doc_ids": []}]).stderr
    assert gold(annotator)[0]["relevant_doc_ids"] == ["d"]


@pytest.mark.parametrize("with_ids", [True, False])
def test_a_typo_in_a_question_is_corrected(load, project, with_ids):
    def sheet(first):
        return [{"question": q} | ({"id": n} if with_ids else {}) for n, q in enumerate([first, "Pay day?"])]

    load("cases", sheet("How mnay days?"))
    assert "“How mnay days?” -> “How many days?”" in load("cases", sheet("How many days?")).stderr
    load("run", [row | {"answer": "Five."} for row in sheet("How mnay days?")], "--name", "v1")
    assert [case.question for case in cases.load(project)] == ["How many days?", "Pay day?"]


@pytest.mark.parametrize("other", ["Who is the founder?", "Are 15 days too many?"])
def test_another_question_under_a_known_id_needs_a_decision(load, project, other):
    load("cases", [{"id": 1, "question": "Are 5 days too many?"}])
    assert "--overwrite" in load("cases", [{"id": 1, "question": other}], fails=True).stderr
    load("cases", [{"id": 1, "question": other}], "--overwrite")
    assert [case.question for case in cases.load(project)] == [other]


@pytest.mark.parametrize(
    "field", [("asker", "intern", "HR"), ("history", TURNS, []), ("history", TURNS, TURNS[:1])]
)
def test_one_question_is_a_case_for_each_asker_and_conversation(load, project, field):
    name, *values = field
    rows = [{"question": "And pay?", name: value} for value in values]
    load("cases", rows)
    load("run", [row | {"answer": f"No. {n}"} for n, row in enumerate(rows)][::-1], "--name", "v1")
    assert [[answer.text for answer in each.answers] for each in dossiers.load(project)] == [
        ["No. 0"],
        ["No. 1"],
    ]


def test_a_column_of_ids_that_are_not_the_cases_is_named(load):
    rows = [{"id": 1, "question": question} for question in ("Days?", "Pay?", "Days?")]
    assert "(--column id=)" in load("cases", rows, fails=True).stderr
    assert "line 3: The row is of the same case" in load("cases", rows, "--column", "id=").stderr


def test_a_history_comes_back_from_gold(load, annotator):
    load("cases", [{"question": "Until?", "history": TURNS, "expected_answer": "March."}])
    annotator("export", "gold", "-o", "gold.jsonl")
    annotator("import", "cases", "gold.jsonl", "--db", "other.db")
    assert json.loads(annotator("export", "gold", "-o", "-", "--db", "other.db").stdout)["history"] == TURNS


def test_a_question_that_a_run_repeats_is_two_cases_in_every_run(load, project, gold_of):
    rows = [{"question": "Days?", "answer": answer} for answer in ("Five.", "Ten.", "Five.")]
    assert "line 2: The question came before" in load("run", rows, "--name", "v1").stderr
    load("run", [row | {"answer": row["answer"] + "!"} for row in rows], "--name", "v2")
    assert cases.count(project) == 2
    load("labels", [{"user_input": "Days?", "response": "Ten.", "faithfulness": 0.5}], "--run", "v1")
    label = [{"question": "Days?", "task": "answerable", "label": "yes"}]
    assert "2 cases ask “Days?”" in load("labels", label, *HUMAN, fails=True).stderr


@pytest.mark.parametrize("column", ["run", "system", "model"])
def test_each_system_of_a_file_is_a_run(load, project, column):
    load("run", [{"question": "Days?", "answer": name, column: name} for name in "ab"], "--name", "may")
    assert ([run.name for run in runs.load(project).values()], cases.count(project)) == (
        ["may-a", "may-b"],
        1,
    )


def test_a_dry_run_shows_the_case_and_what_is_missing_and_saves_nothing(load, project):
    row = CASE | {
        "answer": "Five [1].",
        "retrieved": [{"id": "k1", "doc_id": "leave", "text": "Five days."}, {"id": "k2", "inhalt": "Ten."}],
        "relevant_doc_ids": ["leave", "laeve"],
        "key_points": [{"text": "Five", "evidence": ["Five days", "Six days"]}],
    }
    told = " ".join(load("run", [row], "--name", "v1", "--dry-run").stderr.split())
    for words in (
        "passage 1 of 2 k1 · leave: Five days.",
        "cites passage 1",
        "1 passage has no text (k2)",
        "): inhalt.",
        "Check its spelling: laeve.",
        "1 quote is in no passage that the project has: “Six days” (run.jsonl, line 1)",
        "It would import 1 case",
    ):
        assert words in told
    assert project.is_unused
    assert "Imported 1 case" in load("run", [row], "--name", "v1").stderr


def test_a_refusal_names_the_question_and_not_an_id_of_ours(load):
    load("cases", [{"question": "Days?"}])
    told = load(
        "labels", [{"question": "Days?", "task": "correctness", "label": "wrong"}], *HUMAN, fails=True
    ).stderr
    assert "“Days?” has no answer" in told and "q-" not in told


def test_a_copy_of_a_run_is_recognised_on_the_page(lead, load, tmp_path):
    load("run", [CASE | {"answer": "Five."}], "--name", "v1")
    copy = (BytesIO((tmp_path / "run.jsonl").read_bytes()), "run (1).jsonl")
    page = lead.get(lead.post("/data/uploads", data={"file": copy}).location).text
    assert 'value="v1"' in page and "already imported" in page
    assert (
        "“v1” was imported from this same content"
        in load("run", [CASE | {"answer": "Five."}], "--name", "v2").stderr
    )
