"""An import is all or nothing, can be repeated, and knows which case and chunk a row means."""

import json
from concurrent.futures import ThreadPoolExecutor

import pytest

from annotator import formats, importing
from annotator.model.gold import judge_values
from annotator.model.records import Hit
from annotator.store import cases, dossiers, raters
from tests.stored import judged_dossiers

TRACE = {
    "case_id": "q1",
    "question": "How long is leave?",
    "answer": "Ten days [2]. It is paid [1].",
    "retrieved": [
        {"id": "c1", "doc_id": "pay", "text": "Leave is paid.", "score": 0.9},
        {"id": "c2", "doc_id": "leave", "text": "Leave is ten days.", "score": 0.4},
    ],
    "model": "m1",
    "token_usage": {"total": 12},
    "team": "HR",
}
HUMAN = ("--as", "human", "--rater", "a")


def gold(annotator):
    return [json.loads(line) for line in annotator("export", "gold", "-o", "-").stdout.splitlines()]


def test_a_run_keeps_its_trace_and_ties_markers_to_chunks(load, project):
    load("run", [TRACE], "--name", "v1")
    (case,) = dossiers.load(project)
    (answer,) = case.answers
    assert [[case.chunks[key].id for key in claim.citations] for claim in answer.claims] == [["c2"], ["c1"]]
    assert answer.trace == {"model": "m1", "token_usage": {"total": 12}, "metadata": {"team": "HR"}}


def test_a_bare_trace_is_enough_given_its_case(load, project):
    load("cases", [{"id": "q1", "question": "Why?"}])
    bare = {
        "retrieved_doc_ids": ["a", "b"],
        "retrieval_scores": [0.8, 0.1],
        "answer": "So.",
        "citations": ["b"],
    }
    assert "names no case" in load("run", [bare], "--name", "v1", fails=True).stderr
    load("run", [bare], "--name", "v1", "--case", "q1")
    (answer,) = dossiers.load(project)[0].answers
    assert (answer.retrieved, answer.cited_as_whole) == ([Hit("a", 0.8), Hit("b", 0.1)], ["b"])


def test_a_broken_line_imports_nothing(annotator, project, tmp_path):
    lines = [json.dumps({"id": number, "question": f"Q{number}?"}) for number in range(1000)]
    lines[699] = lines[699][:-1]
    (tmp_path / "cases.jsonl").write_text("\n".join(lines))
    assert "cases.jsonl, line 700" in annotator("import", "cases", "cases.jsonl", fails=True).stderr
    assert cases.count(project) == 0


@pytest.mark.parametrize(
    ("changed", "message"),
    [({"question": "Other?"}, "another question"), ({"answer": "Other."}, "another answer")],
)
def test_a_known_id_with_other_words_is_refused(load, project, changed, message):
    load("run", [TRACE], "--name", "v1")
    refusal = load("run", [TRACE | {"case_id": "new"}, TRACE | changed], "--name", "v1", fails=True).stderr
    assert "line 2" in refusal and "“q1”" in refusal and message in refusal
    assert cases.count(project) == 1


def test_a_file_may_not_answer_one_case_twice(load):
    assert "twice" in load("run", [TRACE, TRACE | {"answer": "Other."}], "--name", "v1", fails=True).stderr


def test_a_question_is_known_through_a_word_processors_changes(load, project):
    load("cases", [{"question": "What's the café fee?"}])
    load("run", [{"question": "What’s the\xa0cafe\u0301 fee？", "answer": "Five."}], "--name", "v1")
    assert cases.count(project) == 1


def test_importing_again_changes_nothing(load, annotator):
    labels = [{"case_id": "q1", "task": "relevance", "chunk_id": "c2", "label": "complete"}]
    steps = [
        ("run", [TRACE], "--name", "v1"),
        ("labels", labels, *HUMAN),
        (
            "cases",
            [{"id": "q1", "question": TRACE["question"], "key_points": ["Ten days"], "must_cite": ["leave"]}],
        ),
    ]
    for step in steps:
        load(*step)
    before = gold(annotator)
    assert all("Nothing new" in load(*step).stderr for step in steps)
    assert gold(annotator) == before


def test_the_same_id_with_other_text_is_another_chunk(load, project):
    load("run", [TRACE], "--name", "v1")
    load(
        "run",
        [TRACE | {"answer": "Five.", "retrieved": [{"id": "c2", "text": "Five days."}]}],
        "--name",
        "v2",
    )
    (case,) = dossiers.load(project, whole_pool=True)
    assert [chunk.id for chunk in case.chunks.values()] == ["c1", "c2", "c2"]
    label = [{"case_id": "q1", "task": "relevance", "chunk_id": "c2", "label": "complete"}]
    assert "several chunks" in load("labels", label, *HUMAN, fails=True).stderr
    load("labels", label, *HUMAN, "--run", "v2")
    case = dossiers.load(project)[0]
    assert case.text_of(case.labels[0].item.source) == "Five days."


def test_a_corpus_fills_in_text_and_names_bare_passages(load, project):
    load("run", [{"question": "Q?", "retrieved": [{"id": "c1"}, "Second."]}], "--name", "v1")
    load("corpus", [{"id": "c1", "text": "First."}, {"id": "c2", "text": "Second."}])
    found = dossiers.load(project)[0].chunks.values()
    assert [(chunk.id, chunk.text) for chunk in found] == [("c1", "First."), ("c2", "Second.")]
    assert "--version" in load("corpus", [{"id": "c1", "text": "Changed."}], fails=True).stderr


def test_a_new_corpus_version_carries_gold_or_holds_the_case_back(load, annotator):
    load("corpus", [{"id": "a", "doc_id": "d", "text": "Kept."}, {"id": "b", "doc_id": "d", "text": "Gone."}])
    load("cases", [{"id": id, "question": f"{id}?", "relevant_chunk_ids": [id]} for id in "ab"])
    load("corpus", [{"id": "z", "doc_id": "d", "text": "Kept."}], "--version", "2")
    assert [(line["id"], line["relevant_chunk_ids"], line["corpus_version"]) for line in gold(annotator)] == [
        ("a", ["z"], "2")
    ]
    assert "waits for review: b" in annotator("export", "gold").stderr


def test_a_synthetic_case_is_only_a_draft(load, annotator):
    rows = [
        {"id": source, "question": "Q?", "source": source, "should_refuse": False}
        for source in ("log", "Synthetic")
    ]
    load("cases", rows)
    assert [line["id"] for line in gold(annotator)] == ["log"]


@pytest.mark.parametrize("written", ["Partial", "ｐａｒｔｉａｌ", "partial.", "Partly right"])
def test_a_grade_as_people_type_it(load, annotator, written):
    load("run", [TRACE], "--name", "v1")
    load("labels", [{"Case ID": "q1", "Task": " Correctness", "Label": written}], *HUMAN)
    assert gold(annotator)[0]["answers"][0]["labels"] == {"correctness": "partial"}


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ({"label": "banana"}, "not on the scale"),
        ({"case_id": "q9"}, "no case “q9”"),
        ({"task": "taste"}, "no task “taste”"),
        ({"claim": 3}, "from 1 to 2"),
    ],
)
def test_a_persons_bad_label_is_refused(load, project, row, message):
    load("run", [TRACE], "--name", "v1")
    good = {"case_id": "q1", "task": "support", "claim": 1, "label": "supported"}
    assert message in load("labels", [good, good | row], *HUMAN, fails=True).stderr
    assert dossiers.load(project)[0].labels == []


@pytest.mark.parametrize(
    "failure", [{"score": float("nan")}, {"score": None}, {"label": ""}, {"label": 10}, {"score": "timeout"}]
)
def test_a_judges_failure_is_no_label(load, project, failure):
    load("run", [TRACE], "--name", "v1")
    rows = [{"case_id": "q1", "chunk_id": "c1", "score": 0.2}, {"case_id": "q1", "chunk_id": "c2", **failure}]
    done = load("labels", rows, "--as", "judge", "--rater", "j", "--threshold", "0.3", "--lower-is-better")
    assert "without a label" in done.stderr
    (values,) = judge_values(judged_dossiers(project)[0], raters.thresholds(project)).values()
    assert [value for item, value in values.items() if item.task == "relevance"] == ["pass", None]


def test_a_label_that_arrives_during_an_import_is_saved(load, project):
    load("run", [TRACE], "--name", "v1")
    label = formats.read_rows([{"case_id": "q1", "task": "answerable", "label": "yes"}], "labels")
    run = formats.read_rows(({"question": f"Q{n}?", "answer": "A."} for n in range(300)), "run")
    saves = []
    with ThreadPoolExecutor(1) as other:

        def save_meanwhile(_done, _total):
            saves.append(
                other.submit(importing.add, project, label, importing.ImportOptions(role="human", rater="a"))
            )

        importing.add(project, run, importing.ImportOptions(run="v2", progress=save_meanwhile))
    assert sum(save.result().added["labels"] for save in saves) == 1
    assert cases.count(project) == 301


def test_importing_again_after_a_new_corpus_version_changes_nothing(load):
    corpus = [{"id": "a", "doc_id": "d", "text": "Kept."}]
    files = [
        ("cases", [{"id": "q", "question": "Q?", "relevant_chunk_ids": ["a"]}]),
        ("labels", [{"case_id": "q", "chunk_id": "a", "label": "partial"}], "--as", "human", "--rater", "x"),
    ]
    load("corpus", corpus)
    for file in files:
        load(*file)
    load("corpus", corpus, "--version", "2")
    assert ["Nothing new" in load(*file).stderr for file in files] == [True, True]


def test_rows_of_one_case_are_joined(load, annotator):
    rows = [{"id": "q", "question": "Q?", "key_points": p, "must_terms": p, "slice": p} for p in "ab"]
    told = load("cases", [row | {"expected_answer": row["slice"]} for row in rows], fails=True).stderr
    assert "line 1" in told and "line 2" in told
    load("cases", [rows[0], rows[1] | {"expected_answer": "Both."}])
    (line,) = gold(annotator)
    assert (
        [point["text"] for point in line["key_points"]] == line["must_terms"] == line["slice"] == ["a", "b"]
    )
    assert line["expected_answer"] == "Both."


def test_white_space_makes_no_other_chunk_and_other_words_are_counted(load, project):
    load("corpus", [{"id": "a", "text": "Ten days."}, {"id": "b", "text": "Paid."}])
    retrieved = [{"id": "a", "text": "Ten  days.\n"}, {"id": "b", "text": "Unpaid."}]
    told = load("run", [{"question": "Q?", "retrieved": retrieved}], "--name", "v1").stderr
    assert "1 chunk has an id of the corpus" in told and "chunk: b." in told
    assert [chunk.text for chunk in dossiers.load(project)[0].chunks.values()] == ["Ten days.", "Unpaid."]


def test_a_confidence_in_words_costs_no_label(load, project):
    load("run", [TRACE], "--name", "v1")
    rows = [{"case_id": "q1", "task": "correctness", "label": "correct", "confidence": "high"}]
    assert "1 confidence is no number" in load("labels", rows, *HUMAN).stderr
    assert [(label.value, label.confidence) for label in dossiers.load(project)[0].labels] == [
        ("correct", None)
    ]
