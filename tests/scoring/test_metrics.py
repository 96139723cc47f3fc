import ir_measures
import pytest
from ir_measures import R

from annotator.metrics import catalog

QUESTION = {"id": "q", "question": "What carries over?"}
POINTS = [
    {"id": "days", "text": "Five days.", "evidence": [{"chunk_id": "a", "quote": "Five days carry over"}]},
    {"id": "end", "text": "Until March.", "evidence": [{"chunk_id": "a", "quote": "They lapse in March"}]},
    {"id": "ask", "text": "Ask.", "required": False, "evidence": [{"chunk_id": "a2", "quote": "Ask your"}]},
]


@pytest.fixture
def measured(score):
    return lambda *options: score(*options)["cases"][0]["metrics"]


def picked(found, expected):
    assert {name: found.get(name) for name in expected} == pytest.approx(expected)


def test_ids_alone_are_scored_at_each_stage(load, measured):
    load("cases", [QUESTION | {"relevant_chunk_ids": ["c"]}])
    stages = {"retrieved_chunk_ids": ["a", "b", "c"], "reranked_ids": ["b", "c", "a"], "context_ids": ["b"]}
    load("run", [{"case_id": "q", **stages}], "--name", "v1")
    expected = {"retrieved/mrr@3": 1 / 3, "mrr@3": 1 / 2, "context/mrr@3": 0, "judged@3": 1 / 3}
    picked(measured("-k", 3), expected | {"context_recall": 0, "empty_answer": None, "faithfulness": None})


def test_a_doc_has_the_rank_of_its_first_chunk_among_distinct_docs(load, corpus, annotator, measured):
    load("cases", [QUESTION | {"relevant_doc_ids": ["leave"]}])
    load("run", [{"case_id": "q", "retrieved_chunk_ids": ["w", "x", "a", "a2"]}], "--name", "v1")
    picked(measured("-k", 2, "--level", "doc"), {"mrr@2": 1 / 2, "precision@2": 1 / 2, "recall@2": 1})
    assert "--level doc" in annotator("score", "v1").stderr


def test_a_run_of_docs_is_scored_by_doc(load, annotator, score):
    load("cases", [QUESTION | {"relevant_doc_ids": ["leave"]}])
    load("run", [{"case_id": "q", "retrieved_doc_ids": ["canteen", "leave"]}], "--name", "v1")
    assert (score()["level"], score()["cases"][0]["metrics"]["mrr@10"]) == ("doc", 0.5)
    assert "doc level only" in annotator("score", "v1", "--level", "chunk", fails=True).stderr


@pytest.mark.parametrize(
    ("retrieved", "recall"), [(["a", "a2"], 1), (["a2"], 0.5), (["a2", "a2"], 0.5), (["old"], 0)]
)
def test_a_key_point_counts_once_through_any_chunk_of_its_doc(load, corpus, measured, retrieved, recall):
    load("cases", [QUESTION | {"key_points": POINTS}])
    load("run", [{"case_id": "q", "retrieved_chunk_ids": retrieved}], "--name", "v1")
    picked(measured(), {"key_point_recall@10": recall, "context_recall": recall})


def test_the_answer_and_its_citations(load, corpus, claim_truth, label, measured):
    gold = {"relevant_chunk_ids": ["a"], "must_cite": ["leave"], "outdated_doc_ids": ["leave-2023"]}
    load("cases", [QUESTION | gold | {"key_points": POINTS, "must_terms": ["march", "5 days"]}])
    answer = "15 days carry over.[2] They lapse in March.[1] You get cake. Thanks for asking."
    load("run", [{"case_id": "q", "answer": answer, "retrieved_chunk_ids": ["a", "old"]}], "--name", "v1")
    label(
        correctness="wrong",
        support=["supported", "supported", "unsupported", "not_factual"],
        coverage=[{"key_point": "days", "label": "missing"}, {"key_point": "end", "label": "covered"}],
        citation=[
            {"claim": 1, "chunk_id": "old", "label": "full"},
            {"claim": 2, "chunk_id": "a", "label": "full"},
        ],
    )
    picked(
        measured(), {"correctness": 0, "key_point_coverage": 0.5, "required_terms": 0.5, "wrong_refusals": 0}
    )
    picked(measured(), {"faithfulness": 2 / 3, "context_utilisation": 0.5, "context_precision": 0.5})
    picked(measured(), {"noise_sensitivity": None, "hallucination": None, "self_knowledge": None})
    label(claim_truth=["false", "true", "false"])
    picked(measured(), {"noise_sensitivity": 1 / 3, "hallucination": 1 / 3, "self_knowledge": 0})
    picked(
        measured(), {"citation_precision": 0.5, "citation_support": 1, "must_cite": 1, "outdated_cited": 1}
    )
    assert all(map(catalog.is_metric, measured()))


def test_an_unanswerable_case_is_listed_and_scored_on_its_refusal(load, corpus, label, score):
    load("cases", [QUESTION | {"should_refuse": True}, {"id": "new", "question": "Unlabelled?"}])
    answers = [
        {"case_id": id, "answer": "I cannot say.", "retrieved_chunk_ids": ["w"]} for id in ("q", "new")
    ]
    load("run", answers, "--name", "v1")
    label(answered="no")
    assert [(case["metrics"], case["diagnosis"]) for case in score()["cases"]] == [
        ({"right_refusals": 1, "empty_answer": 0}, []),
        ({"empty_answer": 0}, []),
    ]


def test_cost_and_feedback_come_from_the_traces(load, score):
    traces = [
        {"feedback": "down", "latency_ms": 100, "token_usage": {"prompt_tokens": 5, "completion_tokens": 2}},
        {"feedback": {"thumbs": "up", "escalated": False, "resolved": True}, "token_usage": 13},
        {"feedback": "点踩, 转人工", "tool_calls": [{}, {}], "latency_ms": 300},
        {"answer": ""},
    ]
    load("run", [{"question": f"{n}?", "answer": "So."} | t for n, t in enumerate(traces)], "--name", "v1")
    figures = {name: figure["value"] for name, figure in score()["slices"][0]["metrics"].items()}
    cost = {"latency_ms": 200, "tokens": 10, "calls": 2}
    feedback = {"thumbs_down": 2 / 3, "escalation": 1 / 3, "resolution": 1 / 3, "empty_answer": 1 / 4}
    assert figures == pytest.approx(cost | feedback)


def test_recall_is_trec_eval_s_where_chunks_share_quotes_too(load, corpus, score):
    rankings = ["a", "a a2", "a2 x w", "x", "x y a2 a"]
    gold = {"key_points": POINTS, "relevant_chunk_ids": ["a", "a2", "w"]}
    load("cases", [{"id": ids, "question": f"{ids}?"} | gold for ids in rankings])
    load("run", [{"case_id": ids, "retrieved_chunk_ids": ids.split()} for ids in rankings], "--name", "v1")
    qrels = {ids: dict.fromkeys(gold["relevant_chunk_ids"], 1) for ids in rankings}
    run = {ids: {id: -float(rank) for rank, id in enumerate(ids.split())} for ids in rankings}
    expected = {each.query_id: each.value for each in ir_measures.iter_calc([R @ 3], qrels, run)}
    assert {case["case_id"]: case["metrics"]["recall@3"] for case in score("-k", 3)["cases"]} == expected


def test_a_reranker_that_keeps_nothing_leaves_nothing(load, measured):
    load("cases", [QUESTION | {"relevant_chunk_ids": ["a"]}])
    load("run", [{"case_id": "q", "retrieved_chunk_ids": ["a"], "reranked_ids": []}], "--name", "v1")
    picked(measured(), {"retrieved/hit@10": 1, "hit@10": 0, "context_recall": 0})


def test_a_marker_that_names_no_source_is_a_bad_citation(load, corpus, score):
    answer = {"answer": "Five days [1]. Leave lapses in June [7].", "retrieved_chunk_ids": ["a", "w", "x"]}
    load("run", [QUESTION | answer | {"relevant_chunk_ids": ["a"]}], "--name", "v1")
    [case] = score()["cases"]
    assert (case["metrics"]["citation_precision"], case["diagnosis"]) == (0.5, ["bad_citation"])


def test_reasoning_supplies_no_required_term(load, measured):
    row = {"must_terms": ["five"], "answer": "<think>It is five.</think>Some days."}
    load("run", [QUESTION | row], "--name", "v1")
    picked(measured(), {"required_terms": 0})
