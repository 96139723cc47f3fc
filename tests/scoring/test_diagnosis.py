import pytest

from annotator.scoring.diagnosis import DIAGNOSES

GOOD = {"correctness": "correct", "support": ["supported"]}
WRONG = {"correctness": "wrong"}
LEFT_OUT = {"coverage": [{"key_point": "k", "label": "missing"}]}
SITUATIONS = [
    ([], {}, ["a"], {}, GOOD),
    (["forbidden_source"], {"forbidden_doc_ids": ["salaries"]}, ["a", "pay"], {"context_ids": ["a"]}, GOOD),
    (["should_have_refused"], {"should_refuse": True}, ["w"], {}, {"answered": "yes"}),
    (["never_retrieved"], {}, ["w"], {}, WRONG),
    (["never_retrieved"], {}, ["w"], {}, {"answered": "no"}),
    (["dropped_from_context"], {}, ["w", "a"], {"context_ids": ["w"]}, WRONG),
    (["ranked_late"], {}, ["w", "x", "y", "a"], {}, GOOD),
    (["never_retrieved", "right_without_evidence"], {}, ["w"], {}, GOOD | {"support": ["unsupported"]}),
    (["faithful_to_bad_evidence"], {"outdated_doc_ids": ["leave-2023"]}, ["a", "old"], {}, GOOD | WRONG),
    (["never_retrieved", "faithful_to_bad_evidence"], {}, ["a2"], {}, GOOD | WRONG),
    (["unfaithful"], {}, ["a"], {}, WRONG | {"support": ["contradicted"]}),
    (["off_question"], {}, ["a"], {}, {"answer_relevance": "off_topic"}),
    (["wrongly_refused"], {}, ["a"], {}, WRONG | {"answered": "no"}),
    (["wrong_answer"], {"key_points": [{"id": "k", "text": "March."}]}, ["a"], {}, LEFT_OUT),
    (["wrong_answer"], {}, ["a"], {}, GOOD | {"correctness": "partial"}),
    (
        ["bad_citation"],
        {},
        ["w", "a"],
        {},
        GOOD | {"citation": [{"claim": 1, "chunk_id": "w", "label": "wrong"}]},
    ),
    (["bad_citation"], {"must_cite": ["leave"]}, ["w", "a"], {}, GOOD),
]


@pytest.mark.parametrize(("expected", "gold", "retrieved", "trace", "labels"), SITUATIONS)
def test_each_fault_is_put_on_its_layer(load, corpus, label, score, expected, gold, retrieved, trace, labels):
    load("cases", [{"id": "q", "question": "What carries over?", "relevant_chunk_ids": ["a"]} | gold])
    answer = {"case_id": "q", "answer": "Five days.[1]", "retrieved_chunk_ids": retrieved}
    load("run", [answer | trace], "--name", "v1")
    label(**labels)
    assert score()["cases"][0]["diagnosis"] == expected


def test_the_demo_shows_each_diagnosis(demo, score):
    shown = {name for run in ("baseline", "hybrid") for name in score(run=run)["slices"][0]["diagnoses"]}
    assert shown == set(DIAGNOSES) - {"unsupported_claims"}  # all its evidence is graded
