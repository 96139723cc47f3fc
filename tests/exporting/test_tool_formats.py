"""Each tool's format, read back by our own importer. tests/loaders/ tries the tools' own loaders."""

import csv
import json
from pathlib import Path

import pytest

from annotator import api

CASE = {
    "id": "q 1",
    "question": "=年假有几天？",
    "slice": ["leave, paid"],
    "expected_answer": "Ten days.",
    "key_points": ["=十天; at most"],
}
CHUNKS = [{"id": id, "doc_id": "d", "text": f"Text | {id}"} for id in ("c 1", "c2", "c3", "unjudged")]


@pytest.fixture(autouse=True)
def labelled(load):
    load("corpus", CHUNKS)
    load("cases", [CASE])
    load("run", [{"case_id": "q 1", "answer": "Ten.", "retrieved_chunk_ids": ["c 1", "c2"]}], "--name", "v1")
    rows = [
        {"chunk_id": id, "label": grade}
        for id, grade in (("c 1", "complete"), ("c2", "topical"), ("c3", "partial"))
    ]
    rows.append({"task": "faithfulness", "label": "unfaithful"})
    load("labels", [{"case_id": "q 1", **row} for row in rows], "--as", "human", "--rater", "a")


@pytest.mark.parametrize("format", ["xlsx", "csv", "ragas", "deepeval", "trulens", "langsmith", "phoenix"])
def test_a_data_set_holds_the_case(annotator, format):
    annotator("export", "gold", "--format", format, "-o", "out")
    with api.open("other.db", create=True) as other:
        other.add_cases("out")
        (line,) = other.gold()
    assert (line["id"], line["question"], line["expected_answer"]) == ("q 1", CASE["question"], "Ten days.")
    assert line["relevant_chunk_ids"] == ["c 1", "c3"]
    if format != "ragas":
        assert (line["slice"], line["key_points"][0]["text"]) == (CASE["slice"], CASE["key_points"][0])


def test_qrels_escape_spaces_and_come_back(annotator, project):
    assert "-l 2" in annotator("export", "gold", "-o", "gold.qrels").stderr
    assert Path("gold.qrels").read_text() == "q%201 0 c%201 3\nq%201 0 c2 1\nq%201 0 c3 2\n"
    assert annotator("export", "gold", "--format", "doc-qrels", "-o", "-").stdout == "q%201 0 d 3\n"
    annotator("import", "labels", "gold.qrels", "--as", "human", "--rater", "b")
    with api.open(project.path) as opened:
        row = opened.calibrate()["annotators"][0]
    assert (row["task"], row["items"], row["agreement"]["value"]) == ("relevance", 3, 1)


def test_beir_has_the_whole_corpus_and_no_topical_chunk_counts(annotator):
    annotator("export", "gold", "--format", "beir")
    folder = Path("exports/gold.beir")
    assert len((folder / "corpus.jsonl").read_bytes().splitlines()) == 4
    assert (folder / "qrels/test.tsv").read_text().splitlines()[1:] == [
        "q 1\tc 1\t2",
        "q 1\tc2\t0",
        "q 1\tc3\t1",
    ]


def test_ragchecker_gets_a_runs_answers(annotator):
    done = annotator("export", "gold", "--format", "ragchecker", "-o", "-")
    context = [{"doc_id": chunk["id"], "text": chunk["text"]} for chunk in CHUNKS[:2]]
    assert json.loads(done.stdout)["results"] == [
        {
            "query_id": "q 1",
            "query": CASE["question"],
            "gt_answer": "Ten days.",
            "response": "Ten.",
            "retrieved_context": context,
        }
    ]
    assert "“v1”" in done.stderr
    assert "no run “v9”" in annotator("export", "gold", "--format", "ragas", "--run", "v9", fails=True).stderr


def test_ares_judges_the_answer_against_its_whole_context(annotator):
    annotator("export", "gold", "--format", "ares")
    with Path("exports/gold.ares.tsv").open(encoding="utf-8", newline="") as file:
        rows = list(csv.DictReader(file, delimiter="\t"))
    assert {
        row["Document"]: (row["Context_Relevance_Label"], row["Answer_Faithfulness_Label"]) for row in rows
    } == {
        "Text | c 1": ("1", ""),
        "Text | c2": ("0", ""),
        "Text | c3": ("1", ""),
        "Text | c 1\n\nText | c2": ("", "0"),
    }


def test_what_a_tool_would_choke_on_is_left_out_and_counted(load, annotator):
    load("cases", [{"id": "bare", "question": "Cake?", "should_refuse": True}])
    load("run", [{"case_id": "bare", "answer": "Yes."}], "--name", "v1")
    label = {"case_id": "bare", "task": "faithfulness", "label": "unfaithful"}
    load("labels", [label], "--as", "human", "--rater", "a")
    for format, reason in (("ares", "their context: 1."), ("ragchecker", "or key points: 1.")):
        done = annotator("export", "gold", "--format", format, "-o", "-")
        assert (
            "Cake?" not in done.stdout and CASE["id" if format == "ragchecker" else "question"] in done.stdout
        )
        assert reason in done.stderr


def test_ids_that_qrels_cannot_tell_apart_are_refused(load, annotator):
    load("cases", [{"id": "q%201", "question": "Cake?", "relevant_chunk_ids": ["c2"]}])
    assert "“q 1” and “q%201”" in annotator("export", "gold", "-o", "gold.qrels", fails=True).stderr


def test_a_private_file_stays_private_when_it_is_exported_anew(annotator):
    (file := Path("gold.jsonl")).touch(mode=0o600)
    mode = file.stat().st_mode
    annotator("export", "gold", "-o", file)
    assert (file.stat().st_mode, json.loads(file.read_bytes())["id"]) == (mode, "q 1")


def test_an_export_says_which_cases_it_has_no_answer_or_row_for(load, annotator):
    load("cases", [{"id": "bare", "question": "Cake?", "expected_answer": "Yes."}])
    assert "“v1” did not answer them: 1." in annotator("export", "gold", "--format", "ragchecker").stderr
    for format in ("ares", "qrels", "doc-qrels"):
        told = annotator("export", "gold", "--format", format).stderr
        assert "Exported 1 case " in told and "none of their labels: 1." in told


HISTORY = [{"role": "user", "content": "年假呢？"}, {"role": "assistant", "content": "Ten days,\n“paid”."}]
FOLLOW_UP = {"id": "q2", "question": "And sick leave?", "history": HISTORY, "expected_answer": "Five."}


@pytest.mark.parametrize("format", ["xlsx", "csv", "ragas", "deepeval", "trulens", "langsmith", "phoenix"])
def test_a_data_set_holds_the_turns_before_a_question(load, annotator, format):
    load("cases", [FOLLOW_UP])
    annotator("export", "gold", "--format", format, "-o", "out")
    with api.open("other.db", create=True) as other:
        other.add_cases("out")
        assert [line.get("history", []) for line in other.gold()] == [[], HISTORY]


def test_earlier_turns_go_into_beirs_metadata_and_are_counted_where_they_have_no_place(load, annotator):
    load("cases", [FOLLOW_UP])
    annotator("export", "gold", "--format", "beir")
    query = json.loads(Path("exports/gold.beir/queries.jsonl").read_bytes().splitlines()[1])
    assert query["metadata"] == {"history": HISTORY}
    assert "no place for them: 1." in annotator("export", "gold", "--format", "ragchecker").stderr
