from pathlib import Path

import pytest

from tests.experts import trace

IDS = [f"c{n}" for n in range(12)]


@pytest.fixture
def run(load, corpus):
    load(
        "cases",
        [{"id": id, "question": f"{id}?", "slice": "leave", "relevant_chunk_ids": ["a"]} for id in IDS],
    )

    def add(name, **fields):
        trace = {"answer": f"Five days. So says {name}.", "retrieved_chunk_ids": ["a"]} | fields
        load("run", [{"case_id": id} | trace for id in IDS], "--name", name)

    return add


@pytest.fixture
def grade(load):
    def add(run, labels, role="human"):
        rater = "ann" if role == "human" else "gpt"
        load("labels", labels, "--as", role, "--rater", rater, "--run", run)

    return add


def support(id, *values):
    return [{"case_id": id, "task": "support", "claim": n, "label": v} for n, v in enumerate(values, 1)]


def test_a_better_context_is_a_gain_in_retrieval_and_says_nothing_of_the_answers(run, annotator):
    run("v1", context_ids=["w"])
    run("v2")
    told = annotator("score", "v2", "--against", "v1").stdout
    assert told.startswith("Clearly better: Retrieval (Context recall). Not measured: Answer.")


def test_an_answer_that_becomes_right_has_not_got_worse(run, claim_truth, grade, score):
    for name, correctness, truth in (("v1", "wrong", "false"), ("v2", "correct", "true")):
        run(name)
        truths = [row | {"task": "claim_truth"} for row in support("c0", truth, truth)]
        right = {"case_id": "c0", "task": "correctness", "label": correctness}
        grade(name, [right, *support("c0", "supported", "unsupported"), *truths])
    found = score("--against", "v1", run="v2")["comparison"]
    assert found["slices"][0]["metrics"]["self_knowledge"]["value"] == 0.5 and found["worse"] == []


def test_answers_with_missing_labels_count_against_a_gain(run, grade, score):
    run("v1", answer="One. Two.")
    run("v2")
    grade("v1", [row for id in IDS[:5] for row in support(id, "supported", "unsupported")])
    grade("v1", [row for id in IDS[5:] for row in support(id, "supported", "supported")])
    grade("v2", [row for id in IDS[:5] for row in support(id, "supported", "supported")])
    grade("v2", [row for id in IDS[5:] for row in support(id, "supported")])
    found = score("--against", "v1", run="v2")["comparison"]["slices"][0]["metrics"]["faithfulness"]
    assert (found["value"], found["left_out"], found["clearly"]) == (0.5, {"incomplete": 7}, None)


def test_a_run_of_docs_is_compared_by_doc_and_the_reader_s_choices_are_kept(run, lead, load):
    grades = [{"case_id": id, "doc_id": "canteen", "label": "irrelevant"} for id in IDS]
    load("labels", grades, "--as", "human", "--rater", "ann")
    run("v1", retrieved_chunk_ids=None, retrieved_doc_ids=["canteen", "leave"])
    run("v2")
    form = lead.get("/runs/2?slice=leave&k=3&level=chunk").text
    assert all(f'type="hidden" name="{n}" value="{v}"' in form for n, v in (("slice", "leave"), ("k", 3)))
    assert "Clearly better: Retrieval (nDCG@3)" in lead.read(
        "/runs/2/compare?baseline=1&slice=leave&k=3&level=chunk"
    )


def test_a_worse_case_shows_both_answers_with_what_changed_and_the_notes(run, grade, lead):
    run("v1")
    run("v2", retrieved_chunk_ids=["a", "pay"])
    grade("v1", support("c0", "supported", "supported"))
    grade(
        "v2", [row | {"reason": f"Note {row['claim']}."} for row in support("c0", "supported", "unsupported")]
    )
    page = lead.read("/runs/2/worse?baseline=1")
    assert "Five days. Supported So says v1. gone Supported" in page
    assert "So says v2. new Unsupported" in page and "salaries new" in page
    note = "Note 2. ann · Claim support: Unsupported · So says v2."
    assert note in page and note in lead.read("/runs/2/notes")
    assert "Nobody has written a note" in lead.read("/runs/1/notes")


def test_new_passages_that_nobody_has_graded_make_no_run_worse(load, corpus, annotator, lead):
    load("cases", [{"id": id, "question": f"{id}?", "relevant_chunk_ids": ["a"]} for id in IDS])
    for name, top in (("v1", ["a", "x"]), ("new", ["w", "a", "x"]), ("swapped", ["x", "a"]), ("lost", ["w"])):
        rows = [{"case_id": id, "retrieved_chunk_ids": ["a"] if id == "c0" else top} for id in IDS]
        load("run", rows, "--name", name)
    told = annotator("score", "new", "--against", "v1").stdout
    assert "Clearly" not in told and "nobody has graded" in told and "Cases that got worse: 0" in told
    assert "Have the new passages graded" in lead.read("/runs/2/compare?baseline=1")
    for name in ("swapped", "lost"):
        assert annotator("score", name, "--against", "v1").stdout.startswith("Clearly worse: Retrieval")


def test_the_baseline_is_pointed_out_where_it_alone_has_judged(run, annotator):
    run("v1")
    annotator("judge", "baseline", "--run", "v1")
    assert "--judge baseline" in annotator("score", "v1").stderr


def test_unchanged_answers_alone_do_not_speak_for_a_run(run, grade, load, annotator):
    run("v1")
    grade("v1", [{"case_id": id, "task": "correctness", "label": "correct"} for id in IDS])
    answers = ["Five days. So says v1."] * 8 + ["Ten days."] * 4
    rows = [
        {"case_id": id, "answer": a, "retrieved_chunk_ids": ["a"]} for id, a in zip(IDS, answers, strict=True)
    ]
    load("run", rows, "--name", "v2")
    told = annotator("score", "v2", "--against", "v1").stdout
    assert "The answers that changed are not measured: Right answers. Draw a check" in told
    told = annotator("score", "v2").stdout
    assert told.startswith("The answers that changed are not measured: Right answers. Draw a check")
    assert "correctness           not measured: unchanged answers" in told
    grade("v2", [{"case_id": id, "task": "correctness", "label": "wrong"} for id in IDS[8:]])
    assert "1.00 → 0.67" in annotator("score", "v2", "--against", "v1").stdout
    assert "correctness           0.67" in annotator("score", "v2").stdout


def test_an_added_sentence_without_a_label_is_not_taken_for_no_difference(load, grade, annotator, lead):
    for name, changed in (("v1", ()), ("v2", IDS[4:])):
        rows = [trace(id, required_terms=["leave"]) for id in IDS]
        more = [
            row | {"answer": row["answer"] + " Pets get leave too." * (row["case_id"] in changed)}
            for row in rows
        ]
        load("run", more, "--name", name)
    grade("v1", [row for id in IDS[:8] for row in support(id, "supported")])
    grade("v2", support(IDS[4], "supported", "supported"))
    page = lead.read("/runs/2/compare?baseline=1")
    assert "The answers that changed are not measured: Faithfulness." in page
    assert "No difference is clear" not in page and "random cases checked in both runs" in page
    assert "Faithfulness Not measured" in lead.read("/runs/2")
    Path("gate.toml").write_text('[[limit]]\nmetric = "faithfulness"\nmin = 0.9\npartial = true')
    assert "unchanged answers cannot speak" in annotator("check", fails=True).stdout
    Path("gate.toml").write_text('[[limit]]\nmetric = "faithfulness"\nmin = 0.4')
    assert "PASSED" in annotator("check").stdout
    annotator("sample", "v2", "--against", "v1", "-n", 12, "--task", "support")
    assert "Its check waits for people's labels on 7 cases" in lead.read("/runs/2/compare?baseline=1")
