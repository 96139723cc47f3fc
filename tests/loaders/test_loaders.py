"""The gold as the tools load it. Ragas loads a wrong file as empty rows, so values are compared."""

import os

import pytest

from annotator import api
from annotator.demo import populate
from annotator.store import Project

os.environ.update(RAGAS_DO_NOT_TRACK="true", DEEPEVAL_TELEMETRY_OPT_OUT="YES", LANGSMITH_TRACING="false")
GRADES = ("irrelevant", "topical", "partial", "complete")


@pytest.fixture
def demo(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    populate(Project(tmp_path / "annotator.db", create=True))
    with api.open(tmp_path / "annotator.db") as opened:
        opened.add_corpus([{"id": "a b", "text": "Plan | Fee\n基础 | 5"}])
        opened.add_cases([{"id": "q 1", "question": '"Fee"?', "relevant_chunk_ids": ["a b"]}])
        yield opened


def grades(line):
    return {
        c["id"]: GRADES.index(c["labels"]["relevance"]) for c in line["chunks"] if "relevance" in c["labels"]
    }


def evidence(line):
    return [chunk["text"] for chunk in line["chunks"] if chunk["id"] in line["relevant_chunk_ids"]]


def answer_of(line, run):
    return next((answer["answer"] for answer in line["answers"] if answer["run"] == run), None)


def test_ragas(demo):
    from ragas import EvaluationDataset

    loaded = EvaluationDataset.from_jsonl(demo.export(format="ragas", run="hybrid"))
    for sample, line in zip(loaded, demo.gold(), strict=True):
        assert (sample.user_input, sample.reference_contexts) == (line["question"], evidence(line))
        assert sample.reference_context_ids == line["relevant_chunk_ids"]
        assert sample.reference == line["expected_answer"] or not line["expected_answer"]
        assert answer_of(line, "hybrid") in (sample.response, None)


def test_deepeval(demo):
    from deepeval.dataset import EvaluationDataset

    dataset = EvaluationDataset()
    dataset.add_goldens_from_jsonl_file(str(demo.export(format="deepeval", run="hybrid")))
    for golden, line in zip(dataset.goldens, demo.gold(), strict=True):
        assert (golden.name, golden.input, golden.context or []) == (
            line["id"],
            line["question"],
            evidence(line),
        )
        assert golden.expected_output == line["expected_answer"] or not line["expected_answer"]
        assert golden.additional_metadata.get("key_points", []) == line["key_points"]
        assert answer_of(line, "hybrid") in (golden.actual_output, None)


def test_beir(demo):
    from beir.datasets.data_loader import GenericDataLoader

    corpus, queries, qrels = GenericDataLoader(str(demo.export(format="beir"))).load("test")
    graded = [line for line in demo.gold() if grades(line)]
    assert queries == {line["id"]: line["question"] for line in graded}
    for line in graded:
        assert qrels[line["id"]] == {id: max(grade - 1, 0) for id, grade in grades(line).items()}
        assert [corpus[id]["text"] for id in line["relevant_chunk_ids"]] == evidence(line)


def test_ir_measures(demo):
    import ir_measures

    qrels = list(ir_measures.read_trec_qrels(str(demo.export(format="qrels"))))
    assert [(q.query_id, q.doc_id, q.relevance) for q in qrels] == [
        (line["id"].replace(" ", "%20"), id.replace(" ", "%20"), grade)
        for line in demo.gold()
        for id, grade in grades(line).items()
    ]
