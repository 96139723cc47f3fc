from pathlib import Path

import pytest

from annotator.model.records import text_hash

REGRESSION = '[[regression]]\nbaseline = "v1"\nmetric = "hit@5"\n'


@pytest.fixture
def runs(load, corpus):
    """v1 finds the evidence of all six cases. v2, with a new model and index, loses that of c0."""
    cases = [{"id": f"c{n}", "question": f"{n}?", "slice": "hard" if n < 2 else "easy"} for n in range(6)]
    load("cases", [case | {"relevant_chunk_ids": ["a"]} for case in cases])
    for name in ("v1", "v2"):
        rows = [
            {"case_id": case["id"], "answer": "So.", "model": name, "index_version": name}
            | {"retrieved_chunk_ids": ["w" if (name, case["id"]) == ("v2", "c0") else "a"]}
            for case in cases
        ]
        load("run", rows, "--name", name)


@pytest.fixture
def check(annotator):
    def run(text, *options, fails=False):
        Path("gate.toml").write_text(text, encoding="utf-8")
        return annotator("check", *options, fails=fails).output

    return run


def test_a_comparison_is_paired_and_says_what_changed(runs, score):
    found = score("--against", "v1", run="v2")["comparison"]
    hit = found["slices"][0]["metrics"]["hit@10"]
    # The differences are -1 and five zeros: a mean of -1/6 with a standard error of 1/6, and t(5) is 2.571.
    assert (hit["value"], hit["high"]) == pytest.approx((-1 / 6, 1.571 / 6), abs=1e-3)
    assert [case["case_id"] for case in found["worse"]] == ["c0"]
    assert [change["title"] for change in found["changed"]] == ["Model", "Index"]
    assert "Several things" in found["warnings"][0]


def test_a_floor_on_a_slice_fails_with_the_case_doc_and_hash(runs, check):
    floor = '[[limit]]\nmetric = "hit@5"\nmin = 0.8\nserious = 0.6\n'
    assert "PASSED" in check(floor)
    told = check(floor + 'slice = "Hard"', fails=True)
    hash = text_hash("Five days carry over. They lapse in March.")
    assert f"case c0: 0.00; never_retrieved; doc leave chunk a hash {hash}" in told
    assert "serious" in told and "case c1" not in told
    check(floor + 'slice = "hard"', "--run", "v1")


def test_a_regression_fails_beyond_its_tolerance(runs, check):
    assert "case c0" in check(REGRESSION, fails=True)
    check(REGRESSION + "tolerance = 0.2")
    check(REGRESSION + 'slice = "easy"')


def test_leaving_cases_out_is_no_way_to_pass(runs, load, check):
    load("run", [{"case_id": "c1", "retrieved_chunk_ids": ["a"]}], "--name", "v3")
    assert "case c0: the baseline answered it" in check(REGRESSION, fails=True)
    floor = '[[limit]]\nmetric = "hit@5"\nmin = 0.8\n'
    assert "case c0: it has gold" in check(floor, fails=True)
    check(floor + "partial = true")


def test_what_cannot_be_measured_does_not_pass(runs, check):
    limit = '[[limit]]\nmetric = "faithfulness"\nmin = 0.5\n'
    assert "no case has the labels" in check(limit, fails=True)
    assert "No limit could be measured" in check(limit + "optional = true", fails=True)


def test_a_figure_from_a_judge_passes_only_once_the_judge_is_trusted(load, corpus, check):
    ids = [f"c{n}" for n in range(30)]
    for run in ("v1", "v2"):
        load("run", [{"id": id, "question": f"{id}?", "answer": "So."} for id in ids], "--name", run)

    def grades(run):
        return [{"case_id": id, "run": run, "label": ("correct", "wrong")[n % 2]} for n, id in enumerate(ids)]

    rules = '[[limit]]\nmetric = "correctness"\nmin = 0.5\n[[judge]]\nname = "gpt"\ntask = "correctness"'
    load("labels", grades("v1") + grades("v2"), "--as", "judge", "--rater", "gpt", "--task", "correctness")
    told = check(rules, fails=True)
    assert told.count("FAILED") == 2 and "not trusted on correctness" in told
    load("labels", grades("v1"), "--as", "human", "--rater", "ann", "--task", "correctness")
    assert check(rules).count("PASSED") == 2


def test_the_starting_file_applies_until_there_is_one(runs, annotator):
    assert "hit@5 = 0.833" in annotator("check", fails=True).stdout
    annotator("check", "--init")
    assert "no gate.toml" not in annotator("check", "--run", "v1").stderr
    assert "exists already" in annotator("check", "--init", fails=True).stderr


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "no limit"),
        ("[[limit]\n", "line 1"),
        ('[limit]\nmetric = "hit@5"', "is not [[limit]]"),
        ('[[limit]]\nmetric = "hit@5"\nminimum = 1', "“minimum” is not one of"),
        ('[[limit]]\nmetric = "hit"\nmin = 1', "hit@k"),
        ('[[limit]]\nmetric = "hit@5"', "“min” or “max”"),
        ('[[limit]]\nmetric = "hit@5"\nmin = nan', "cannot be nan"),
        ('[[limit]]\nmetric = "hallucination"\nmax = 5', "between 0 and 1"),
        ('[[limit]]\nmetric = "hallucination"\nmax = 0.1', "needs the task “claim_truth”"),
        ('[[limit]]\nmetric = "hit@5"\nmin = 1\nslice = "hrad"', "The slices are: easy, hard"),
        ('[[regression]]\nmetric = "hit@5"', "needs “baseline”"),
        (REGRESSION.replace("v1", "v2"), "its own baseline"),
    ],
)
def test_a_slip_in_the_file_is_named(runs, check, text, message):
    assert message in check(text, fails=True)


def test_a_case_that_waits_for_review_does_not_let_the_rest_pass(load, annotator, tmp_path):
    load("corpus", [{"id": id, "doc_id": id, "text": f"The fee of {id} is 5."} for id in "ab"])
    load("cases", [{"id": id, "question": f"{id}?", "relevant_chunk_ids": [id]} for id in "ab"])
    load(
        "corpus",
        [{"id": id, "doc_id": id, "text": f"The fee of {id} is {n}."} for id, n in ("a5", "b6")],
        "--version",
        "2",
    )
    load("run", [{"case_id": id, "retrieved_chunk_ids": ["a"]} for id in "ab"], "--name", "v2")
    annotator("check", "--init")
    assert "case b: its evidence waits for review" in annotator("check", fails=True).output


def test_a_case_without_gold_counts_against_a_limit_unless_the_limit_is_partial(runs, load, check):
    found = {"retrieved_chunk_ids": ["a"]}
    load("run", [{"id": f"c{n}", "question": f"{n}?"} | found for n in range(7)], "--name", "v3")
    floor = '[[limit]]\nmetric = "hit@5"\nmin = %s\n'
    assert "= 1.000" in check(floor % 0.85)  # 6 of 7 would do
    told = check(floor % 0.9, fails=True)
    assert "could bring it to 0.857" in told and "case c6: not measured (not labelled)" in told
    check(floor % 0.9 + "partial = true")


def test_reused_labels_alone_do_not_fail_an_optional_limit(runs, label, load, check):
    label("c0", support=["supported"])
    rows = [
        {"case_id": f"c{n}", "answer": "Other." if n else "So.", "retrieved_chunk_ids": ["a"]}
        for n in range(6)
    ]
    load("run", rows, "--name", "v3")
    rules = '[[limit]]\nmetric = "hit@5"\nmin = 1\n[[limit]]\nmetric = "faithfulness"\nmin = 0.9\n'
    assert "SKIPPED" in check(rules + "optional = true")
    assert "case c1: not measured" in check(rules, fails=True)
