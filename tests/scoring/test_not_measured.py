"""What nobody measured is said to be so, and never counts in a run's favour."""

import copy
from pathlib import Path
from tempfile import mkdtemp

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from annotator import api, scoring
from annotator.scoring import gate
from annotator.scoring.gate_file import Limit, Regression
from annotator.store import Project

ANSWER = {"answer": "Five days. Until March.", "retrieved_chunk_ids": ["a"]}


def rows(count, **fields):
    return [{"id": f"c{n}", "question": f"{n}?"} | ANSWER | fields for n in range(count)]


def test_unlabelled_answers_are_neither_faulty_nor_sound(corpus, load, score, lead):
    load("run", rows(6, relevant_chunk_ids=["a"]), "--name", "v1")
    found = score()
    assert found["cases"][0]["not_measured"] == ["corpus", "generation"]
    assert found["slices"][0]["left_out"]["faithfulness"] == {"unlabelled": 6}
    page = lead.read("/runs/1")
    assert "– Generation 6 not measured" in page and "Faithfulness Not measured 0 of 6" in page
    assert "No fault found" not in page + lead.read("/runs/1/cases") + lead.read("/runs/1/cases/1")


def test_an_unfaithful_answer_on_ungraded_evidence_blames_no_layer(corpus, load, label, score, annotator):
    load("run", rows(1), "--name", "v1")
    label("c0", role="judge", rater="gpt", support=["supported", "unsupported"])
    [case] = score()["cases"]
    assert case["diagnosis"] == ["unsupported_claims"] and "retrieval" in case["not_measured"]
    assert "in a layer that is not known" in annotator("score", "v1").stdout


def test_a_run_that_logs_no_passages_is_not_blamed_for_retrieval(corpus, load, score):
    load("run", rows(2, relevant_chunk_ids=["a"], retrieved_chunk_ids=[]), "--name", "v1")
    case = score()["cases"][0]
    assert (case["diagnosis"], case["left_out"]["hit@10"]) == ([], "not_logged")


def test_a_passage_without_a_doc_fails_the_permissions_gate(load, annotator):
    passage = {"id": "h1", "text": "Managers earn 90,000."}
    load(
        "run",
        [{"question": "Pay?", "forbidden_doc_ids": ["salaries"], "retrieved": [passage]}],
        "--name",
        "v1",
    )
    told = annotator("check", fails=True).stdout
    assert "FAILED   v1: forbidden_retrieved cannot be measured: a passage names no document" in told


def test_blank_answers_are_wrong_and_worse(corpus, load, label, score, annotator):
    load("run", rows(20), "--name", "v1")
    load(
        "labels",
        [{"case_id": f"c{n}", "task": "correctness", "label": "correct"} for n in range(20)],
        "--as",
        "human",
        "--rater",
        "ann",
    )
    load("run", rows(20)[8:] + rows(8, answer=""), "--name", "v2")
    found = score("--against", "v1", run="v2")
    assert found["slices"][0]["diagnoses"] == {"wrong_answer": 8}
    assert found["slices"][0]["metrics"]["correctness"]["value"] == 0.6
    assert len(found["comparison"]["worse"]) == 8
    assert annotator("score", "v2", "--against", "v1").stdout.startswith(
        "Clearly worse: Answer (Right answers)."
    )


def test_an_answer_with_a_claim_that_the_judge_skipped_is_incomplete(corpus, load, label, score):
    load("run", rows(3), "--name", "v1")
    for case, second in (("c0", "supported"), ("c1", "unsure"), ("c2", "not_factual")):
        label(case, role="judge", rater="gpt", support=["supported", second])
    figure = score()["slices"][0]["metrics"]["faithfulness"]
    assert (figure["cases"], figure["left_out"]) == (2, {"incomplete": 1})


def test_an_answerable_case_without_evidence_is_counted_and_goes_to_an_expert(corpus, load, lead, expert):
    load("run", [*rows(5, relevant_chunk_ids=["a"]), *rows(6, should_refuse=False)[5:]], "--name", "v1")
    assert "5 of 6 1 left out: answerable, but no relevant passage is known" in lead.read("/runs/1")
    assert "Have 1 case labelled first" in lead.read("/runs/1/cases?left_out=hit@5")
    lead.post("/runs/1/cases?left_out=hit@5")
    assert "5?" in expert("ann").client.read("/label/")


def test_a_quote_that_is_found_nowhere_is_named_and_clears_no_layer(corpus, load, annotator, score, lead):
    points = [{"text": "Five.", "evidence": ["Five days carry"]}, {"text": "May.", "evidence": ["until May"]}]
    load("run", rows(1, key_points=points), "--name", "v1")
    told = annotator("score", "v1")
    assert "Case c0: no known passage holds the quote “until May”" in told.stderr
    assert "context_recall        not measured" in told.stdout
    assert "retrieval" in score()["cases"][0]["not_measured"]
    assert "“until May”" in lead.read("/runs/1/cases?left_out=context_recall")
    assert "“until May”" in annotator("check", fails=True).stdout


def test_ids_are_not_held_against_gold_that_has_only_text(load, score):
    load("cases", [{"id": "c0", "question": "0?", "reference_contexts": ["Five days carry over."]}])
    load("run", rows(1), "--name", "v1")
    case = score()["cases"][0]
    assert (case["diagnosis"], case["left_out"]["hit@10"]) == ([], "ids_only")


def test_a_baseline_s_blank_answers_alone_make_no_run_better(corpus, load, annotator):
    load("run", rows(30, answer="Unread.")[8:] + rows(8, answer=""), "--name", "v1")
    load("run", rows(30), "--name", "v2")
    grades = [{"case_id": f"c{n}", "label": "correct" if n < 7 else "wrong"} for n in range(30)]
    load("labels", grades, "--as", "human", "--rater", "ann", "--run", "v2", "--task", "correctness")
    assert "Clearly" not in annotator("score", "v2", "--against", "v1").stdout


def test_each_figure_names_its_denominator(load, lead):
    load("cases", [{"id": f"c{n}", "question": f"{n}?"} for n in range(20)])
    votes = ["down", "down", "up", *[None] * 7]
    load("run", [row | {"feedback": vote} for row, vote in zip(rows(10), votes, strict=True)], "--name", "v1")
    page = lead.read("/runs/1")
    assert "answered 10 of 20 cases" in page
    assert "Thumbs down 0.67 3 of 10 7 left out: the user gave no feedback" in page


CASES = st.lists(
    st.fixed_dictionaries(
        {
            "docs": st.lists(
                st.sampled_from(["leave", "old", "salaries", "canteen"]), min_size=2, max_size=2, unique=True
            ),
            "support": st.lists(
                st.sampled_from(["supported", "supported", "unsupported"]), min_size=2, max_size=2
            ),
            "citation": st.sampled_from(["full", "full", "wrong"]),
            "correctness": st.sampled_from(["correct", "correct", "wrong"]),
            "answer_relevance": st.sampled_from(["direct", "direct", "off_topic"]),
        }
    ),
    min_size=2,
    max_size=3,
)
BLANKS = st.sampled_from(["answer", "doc 0", "doc 1", *(f"label {n}" for n in range(5))])
RULES = [
    *(
        Limit(name, min=0.7)
        for name in ("faithfulness", "correctness", "answer_relevance", "citation_support")
    ),
    *(Limit(name, min=0.5, partial=True, optional=True) for name in ("must_cite", "citation_precision")),
    *(
        Limit(name, max=0, optional=True)
        for name in ("forbidden_retrieved", "forbidden_cited", "outdated_cited")
    ),
    *(
        Regression("v1", name, 0.2, judge="gpt")
        for name in ("faithfulness", "correctness", "citation_support")
    ),
]
MARKS = {"forbidden_doc_ids": ["salaries"], "outdated_doc_ids": ["old"], "must_cite": ["leave"]}
SOUND = {"docs": ["leave", "canteen"], "support": ["supported"] * 2, "citation": "full"}
SOUND |= {"correctness": "correct", "answer_relevance": "direct"}


def traced(number, case, run):
    passages = [
        {"id": f"{run}-{number}-{doc}", "text": f"{doc} {run} {number}", "doc_id": doc}
        for doc in case["docs"]
    ]
    trace = {
        "id": f"c{number}",
        "question": f"{number}?",
        "answer": "Five [1]. March.",
        "retrieved": passages,
    }
    labels = [
        *({"task": "support", "claim": n, "label": value} for n, value in enumerate(case["support"], 1)),
        {"task": "citation", "claim": 1, "chunk_id": passages[0]["id"], "label": case["citation"]},
        *({"task": task, "label": case[task]} for task in ("correctness", "answer_relevance")),
    ]
    gold = MARKS | {"relevant_chunk_ids": [passages[0]["id"]]}
    return trace | (gold if run == "v2" else {}), [row | {"case_id": trace["id"]} for row in labels]


def outcome(folder, traces):
    """Whether each case reads as sound, and whether each rule lets the run through."""
    path = Path(mkdtemp(dir=folder)) / "project.db"
    with api.open(path, create=True) as opened:
        for name, run in (("v1", [traced(n, SOUND, "v1") for n in range(len(traces))]), ("v2", traces)):
            opened.add_run([trace for trace, _labels in run], name=name)
            opened.add_labels(
                [row for _trace, labels in run for row in labels], role="judge", rater="gpt", run=name
            )
    project = Project(path)
    card = scoring.Scorer(project).score(scoring.run_named(project, "v2"))
    passed = [result.status != "failed" for result in gate.check(project, RULES)]
    project.close()
    return [not score.findings and not score.not_measured for score in card.scores] + passed


@pytest.fixture
def any_judge_is_trusted(monkeypatch):
    monkeypatch.setattr("annotator.scoring.judge_choice.JudgeChoice._verdict", lambda *_asked: "trusted")


def test_a_sound_run_passes_every_rule(tmp_path, any_judge_is_trusted):
    assert all(outcome(tmp_path, [traced(n, SOUND, "v2") for n in range(2)]))


@settings(max_examples=15)
@given(CASES, st.sets(BLANKS, min_size=1, max_size=3))
def test_blanking_anything_never_clears_a_case_or_passes_a_gate(
    tmp_path, any_judge_is_trusted, cases, blanks
):
    traces = [traced(number, case, "v2") for number, case in enumerate(cases)]
    blanked = copy.deepcopy(traces)
    trace, labels = blanked[0]
    for kind, _space, place in (blank.partition(" ") for blank in sorted(blanks, reverse=True)):
        if kind == "label":
            labels[int(place)]["label"] = "unsure"
        elif kind == "doc":
            del trace["retrieved"][int(place)]["doc_id"]
        else:
            trace["answer"], labels[:] = "", []
    before, after = outcome(tmp_path, traces), outcome(tmp_path, blanked)
    assert [place for place, was in enumerate(before) if after[place] and not was] == []
