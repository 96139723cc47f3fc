"""Every sample of a neighbouring tool, through the command and into a real project."""

import json
from pathlib import Path

import pytest

from annotator import formats
from annotator.errors import Refused
from annotator.model.gold import judge_values
from annotator.store import dossiers, raters
from tests.stored import judged_dossiers

SAMPLES = Path(__file__).parent / "samples"
QUESTION = "How long do I have to return an item?"
ANSWER = "Returns are accepted within 30 days. Return shipping is free."
EXPECTED = "Within 30 days, with the receipt."
POLICY = 'The policy says, "Returns are accepted within 30 days."\nKeep the receipt; it\'s required.'
FEES = "Plan | Fee\nBasic | 5 euros"

RUNS = """
    ragas/dataset.csv ragas/dataset.jsonl ragas/experiment.csv ragas/experiment.jsonl ragas/results.csv
    ragas/legacy_hf_dataset.csv ragas/legacy_hf_dataset.jsonl ragas/results.jsonl ragas/results_columns.json
    deepeval/goldens.csv deepeval/goldens.json deepeval/goldens.jsonl deepeval/latest_test_run_v4.json
    deepeval/test_run_v3.json deepeval/test_run_v4.json trulens/records.csv trulens/records.jsonl
    langsmith/results.csv langsmith/results.jsonl phoenix/experiment.csv phoenix/experiment.json
    phoenix/spans.csv phoenix/spans.jsonl phoenix/spans_api.json ragchecker/checking_inputs.json
    ragchecker/checking_outputs.json
"""


def first_case(project):
    return next(each for each in judged_dossiers(project) if each.case.question == QUESTION)


def said_by(project, judge, task):
    """The judge's values, case after case."""
    key, thresholds = raters.named(project, judge).key, raters.thresholds(project)
    by_case = (judge_values(each, thresholds).get(key, {}) for each in judged_dossiers(project))
    return [value for values in by_case for item, value in values.items() if item.task == task]


@pytest.mark.parametrize("sample", RUNS.split())
def test_a_run_needs_no_option_and_imports_once(annotator, project, sample):
    annotator("import", "run", SAMPLES / sample, "--name", "v1")
    case = first_case(project)
    assert len(dossiers.load(project)) == 4
    assert case.answers[0].text == ANSWER
    assert [case.text_of(hit.source) for hit in case.answers[0].retrieved] == [POLICY, FEES]
    assert "Nothing new" in annotator("import", "run", SAMPLES / sample, "--name", "v1").stderr
    assert annotator("export", "gold", "-o", "-").stdout == ""  # a library's references are only a draft


def test_all_tools_meet_on_the_same_cases(annotator, project):
    for sample in ("ragchecker/checking_outputs.json", *RUNS.split()):
        annotator("import", "run", SAMPLES / sample, "--name", sample)
    assert [each.case.id for each in dossiers.load(project)] == ["q1", "q2", "q3", "q4"]
    assert [chunk.id for chunk in first_case(project).chunks.values()] == ["d1", "d2"]


@pytest.mark.parametrize(
    "sample",
    [
        "deepeval/gold_lists.jsonl",
        "deepeval/goldens.csv",
        "langsmith/gold_examples.jsonl",
        "phoenix/dataset.csv",
        "phoenix/dataset.jsonl",
        "ragas/dataset.csv",
        "trulens/ground_truth.jsonl",
    ],
)
def test_a_data_set_imported_as_cases_is_gold(annotator, sample):
    annotator("import", "cases", SAMPLES / sample)
    lines = map(json.loads, annotator("export", "gold", "-o", "-").stdout.splitlines())
    line = next(line for line in lines if line["question"] == QUESTION)
    assert line["expected_answer"] == EXPECTED
    assert [chunk["id"] == "d1" or chunk["text"] == POLICY for chunk in line["chunks"]] == [True]


@pytest.mark.parametrize(
    ("sample", "judge", "task", "values"),
    [
        (
            "deepeval/test_run_v3.json",
            "deepeval/Hallucination",
            "faithfulness",
            ["pass", "pass", "fail", None],
        ),
        (
            "deepeval/test_run_v4.json",
            "deepeval/Hallucination",
            "faithfulness",
            ["pass", "pass", "fail", None],
        ),
        (
            "deepeval/test_run_v4.json",
            "deepeval/Faithfulness",
            "support",
            ["supported", "unsupported", "supported", "contradicted"],
        ),
        (
            "deepeval/test_run_v4.json",
            "deepeval/Contextual Precision",
            "relevance",
            ["pass", "fail", "pass", "fail", "pass"],
        ),
        (
            "phoenix/evals.csv",
            "phoenix/faithfulness",
            "faithfulness",
            ["unfaithful", "faithful", "unfaithful", None],
        ),
        (
            "phoenix/evals.jsonl",
            "phoenix/faithfulness",
            "faithfulness",
            ["unfaithful", "faithful", "unfaithful", None],
        ),
        (
            "ragchecker/checking_outputs.json",
            "ragchecker",
            "support",
            ["supported", "unsupported", "supported", "contradicted"],
        ),
        ("ares/predictions.tsv", "ares", "faithfulness", ["pass", "pass", "fail"]),
    ],
)
def test_labels_count_at_once(annotator, project, sample, judge, task, values):
    annotator("import", "run", SAMPLES / sample, "--name", "v1")
    assert said_by(project, judge, task) == values


@pytest.mark.parametrize(
    ("sample", "judge", "direction"),
    [
        ("ragas/results.csv", "ragas/faithfulness", ["--higher-is-better"]),
        ("ragas/results_columns.json", "ragas/faithfulness", ["--higher-is-better"]),
        ("langsmith/results.csv", "langsmith/faithfulness", ["--higher-is-better"]),
        ("phoenix/experiment.csv", "phoenix/faithfulness", ["--higher-is-better"]),
        ("trulens/records.csv", "trulens/Groundedness", []),
        ("ragchecker/checking_outputs.json", "ragchecker/faithfulness", []),
    ],
)
def test_scores_count_once_the_user_has_said_where_they_pass(annotator, project, sample, judge, direction):
    assert "import threshold" in annotator("import", "run", SAMPLES / sample, "--name", "v1").stderr
    assert said_by(project, judge, "faithfulness") == [None]
    if direction:
        assert "higher or lower" in annotator("import", "threshold", judge, "0.8", fails=True).stderr
    annotator("import", "threshold", judge, "0.8", *direction)
    assert said_by(project, judge, "faithfulness") == ["fail", "pass", "fail", None]


def test_a_direction_that_the_file_settles_is_used(annotator, project):
    annotator("import", "run", SAMPLES / "ragchecker/checking_outputs.json", "--name", "v1")
    annotator("import", "threshold", "ragchecker/hallucination", "0.2")
    assert said_by(project, "ragchecker/hallucination", "faithfulness") == ["fail", "pass", "fail", None]


def test_a_metric_that_changed_direction_is_another_judge(annotator, project):
    for version in ("v3", "v4", "v3", "v4"):
        annotator("import", "run", SAMPLES / f"deepeval/test_run_{version}.json", "--name", version)
    names = {rater.name for rater in raters.load(project).values() if "Hallucination" in rater.name}
    assert names == {"deepeval/Hallucination", "deepeval/Hallucination ≥ 0.5"}


def test_people_label_the_judges_own_claims(annotator, project):
    annotator("import", "run", SAMPLES / "ragchecker/checking_outputs.json", "--name", "v1")
    claims = first_case(project).answers[0].claims
    assert [claim.text for claim in claims] == [
        "Returns are accepted within 30 days",
        "Return shipping is free",
    ]


def test_results_join_a_run_by_question_and_skip_parts_that_it_lacks(annotator, project):
    annotator("import", "run", SAMPLES / "ragchecker/checking_inputs.json", "--name", "v1")
    annotator("import", "labels", SAMPLES / "ragas/experiment.csv", "--threshold", "0.8")  # in another order
    assert said_by(project, "ragas/faithfulness", "faithfulness") == ["fail", "pass", "fail", None]
    done = annotator("import", "labels", SAMPLES / "ragchecker/checking_outputs.json")
    assert "4 labels were left out" in done.stderr  # three claims differ only by a full stop
    assert said_by(project, "ragchecker", "support") == ["supported", "unsupported", "supported"]


def test_any_column_of_a_tool_can_be_made_a_judge(annotator, project):
    annotator("import", "run", SAMPLES / "langsmith/results.csv", "--name", "v1")
    options = ("--as", "judge", "--rater", "mine", "--task", "correctness", "--threshold", "0.5")
    annotator(
        "import",
        "labels",
        SAMPLES / "langsmith/results.csv",
        *options,
        "--column",
        "score=feedback.faithfulness",
    )
    assert said_by(project, "mine", "correctness") == ["pass", "pass", "fail", None]


def test_results_for_another_answer_are_refused(annotator, load):
    load("run", [{"question": QUESTION, "answer": "Sixty days."}], "--name", "v1")
    rows = [{"user_input": QUESTION, "response": ANSWER, "faithfulness": 1}]
    assert "another answer" in load("labels", rows, fails=True).stderr


def test_one_threshold_is_not_spread_over_metrics_of_unknown_direction(annotator):
    annotator("import", "run", SAMPLES / "ragas/dataset.csv", "--name", "v1")
    done = annotator("import", "labels", SAMPLES / "langsmith/results.csv", "--threshold", "0.5", fails=True)
    assert "several judges" in done.stderr


@pytest.mark.parametrize("name", ["2024", "2025_format1", "2025_format2"])
def test_trec_rag_sentences_cite_their_references(annotator, project, name):
    annotator("import", "corpus", SAMPLES / "beir/corpus.jsonl")
    annotator("import", "run", SAMPLES / f"trec_rag/answers_{name}.jsonl", "--name", "v1")
    case = first_case(project)
    assert case.answers[0].text == ANSWER
    assert [list(map(case.text_of, c.citations)) for c in case.answers[0].claims] == [[POLICY], [FEES]]


@pytest.mark.parametrize("run", ["beir/run.trec", "trec/run.txt"])
def test_a_beir_folder_and_a_trec_run(annotator, project, run):
    annotator("import", "cases", SAMPLES / "beir")
    annotator("import", "run", SAMPLES / run, "--name", "bm25")
    case = first_case(project)
    assert [(case.text_of(hit.source), hit.score) for hit in case.answers[0].retrieved] == [
        (POLICY, 0.9),
        (FEES, 0.4),
    ]
    assert annotator("export", "gold", "--format", "qrels", "-o", "-").stdout.startswith(
        "q1 0 d1 3\nq1 0 d2 0\n"
    )


def test_a_beir_corpus_may_have_entries_without_text():
    rows = [{"_id": "a", "title": "Title", "text": ""}, {"_id": "b", "title": "", "text": ""}]
    corpus = formats.read_rows(rows, "corpus")
    assert ([(chunk.id, chunk.text) for chunk in corpus.chunks], len(corpus.notes)) == ([("a", "Title")], 1)


def test_a_trec_run_is_ordered_by_score_and_not_by_rank():
    run = formats.read_text("q Q0 a 1 0.1 x\nq Q0 b 2 0.9 x\nq Q0 c 3 0.9 x\n", "run")
    assert [hit.id for hit in run.answers[0].retrieved] == ["c", "b", "a"]


@pytest.mark.parametrize("qrels", ["trec/qrels.txt", "beir/qrels/test.tsv"])
@pytest.mark.parametrize(("scale", "grade"), [("binary", "3"), ("trec", "1")])
def test_low_qrels_ask_for_their_scale(annotator, qrels, scale, grade):
    annotator("import", "cases", SAMPLES / "beir/queries.jsonl")
    command = ("import", "labels", SAMPLES / qrels, "--as", "human", "--rater", "a")
    assert "--scale" in annotator(*command, fails=True).stderr
    annotator(*command, "--scale", scale)
    assert annotator("export", "gold", "--format", "trec", "-o", "-").stdout.startswith(f"q1 0 d1 {grade}\n")


def test_ares_gold_labels_are_gold(annotator):
    annotator("import", "run", SAMPLES / "ares/gold_labels.tsv", "--name", "v1")
    lines = map(json.loads, annotator("export", "gold", "-o", "-").stdout.splitlines())
    line = next(line for line in lines if line["question"] == QUESTION)
    assert line["answers"][0]["labels"] == {"answer_relevance": "direct", "faithfulness": "unfaithful"}
    assert [(c["text"], c["labels"]) for c in line["chunks"]] == [(POLICY, {"relevance": "complete"})]


def test_phoenix_joined_context_stays_one_passage():
    answer = formats.read_file(SAMPLES / "phoenix/input_output_context.csv", "run").answers[0]
    assert [hit.text for hit in answer.retrieved] == [f"{POLICY}\n\n{FEES}"]


def test_langsmith_traces_are_gathered_by_trace():
    root = {"trace_id": "t", "run_type": "chain", "inputs": {"question": "Q?"}, "outputs": {"answer": "A."}}
    found = {"outputs": {"documents": [{"page_content": "P", "metadata": {"id": "d1"}}]}}
    child = {"trace_id": "t", "run_type": "retriever", "parent_run_id": "r", **found}
    (answer,) = formats.read_rows([child, root], "run").answers
    assert (answer.case.question, answer.text, answer.retrieved[0].id, answer.retrieved[0].text) == (
        "Q?",
        "A.",
        "d1",
        "P",
    )


def test_bars_that_may_be_a_table_are_refused():
    row = {"input": "Q?", "actual_output": "A.", "retrieval_context": "Intro|| a | b |\n|---|---|"}
    with pytest.raises(Refused, match="as JSON"):
        formats.read_rows([row], "run")


@pytest.mark.parametrize(
    ("sample", "advice"),
    [
        ("ragas/scores_nan.json", "to_pandas"),
        ("ragas/traces.json", "to_pandas"),
        ("phoenix/retrieved_documents.csv", "get_spans_dataframe"),
        ("phoenix/span_annotations.csv", "evaluate_dataframe"),
        ("phoenix/dataset.csv", "import it as cases"),
        ("trec/qrels.txt", "Import them as labels"),
    ],
)
def test_a_side_file_says_what_to_import_instead(annotator, sample, advice):
    assert advice in annotator("import", "run", SAMPLES / sample, "--name", "v1", fails=True).stderr


@pytest.mark.parametrize(
    ("passages", "scores"),
    [({"retrieved_contexts": []}, [None]), ({"retrieved_context_ids": ["a"]}, [0.0]), ({}, [0.0])],
)
def test_a_ragas_context_score_is_dropped_only_where_nothing_was_retrieved(passages, scores):
    row = {"user_input": QUESTION, "response": ANSWER, "id_based_context_precision": 0.0, **passages}
    assert [label.score for label in formats.read_rows([row], "labels").labels] == scores
