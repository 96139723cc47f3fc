"""A judge's file: exported, applied without a project, and imported into another."""

import asyncio
import json
import re
import shlex
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from annotator import api
from tests.judging.scripted import KEY, error, number_in, rightly, says

pytest_plugins = ["tests.judging.scripted"]


def trace(number, **fields):
    return {
        "case_id": f"c{number}",
        "question": f"Question {number}: how many days carry over?",
        "answer": f"Staff carry over {5 if number % 2 else 9} days of leave [1].",
        "retrieved": [{"id": "hr-9", "doc_id": "leave", "text": "Staff carry over 5 days of leave."}],
        **fields,
    }


def write(name, rows):
    Path(name).write_text("".join(json.dumps(row) + "\n" for row in rows))


@pytest.fixture
def exported(annotator, answers, judge, server):
    answers(30)
    judge(name="house")
    annotator("export", "judge", "house", "-o", "house.json")
    return Path("house.json")


@pytest.fixture
def apply(annotator):
    def run(traces, *options, file="house.json", fails=False):
        write("traces.jsonl", traces)
        result = annotator("--db", "none.db", "apply", file, "traces.jsonl", *options, fails=fails)
        assert not Path("none.db").exists()
        return [json.loads(line) for line in result.stdout.splitlines()], result.stderr

    return run


def test_the_file_holds_the_rule_and_its_figures_and_nothing_private(exported, lead):
    text = exported.read_text()
    earned = json.loads(text)["tasks"][0]["calibration"]["support"]
    assert earned["figures"]["verdict"] == "trusted"
    assert earned["figures"]["false_pass"] == {"errors": 0, "of": 15}
    assert re.fullmatch(r"\d{4}-\d\d-\d\d", earned["measured"]) and earned["alone"]["passes"]
    assert not any(private in text for private in (KEY, "127.0.0.1", "carry over", '"a"'))
    assert lead.get("/judges/files/3").text == text


def test_apply_asks_what_calibration_asked_and_prints_a_labels_file(exported, apply, server, load):
    asked, server.requests = server.requests, []
    rows, said = apply([trace(1), trace(2)])
    assert said.startswith(f"house, support: This sends 2 requests to {server.address}")
    assert all(request in asked for request in server.requests) and len(server.requests) == 2
    assert [(row["case_id"], row["claim"], row["label"], row["alone"]) for row in rows] == [
        ("c1", 1, "supported", True),
        ("c2", 1, "contradicted", True),
    ]
    assert "2 labels" in load("labels", [row | {"rater": "again"} for row in rows], "--as", "judge").output

    async def in_a_service():
        return api.load_judge(exported).apply(trace(2))

    with ThreadPoolExecutor() as thread:  # a browser test may have left its event loop on this one
        assert (
            thread.submit(asyncio.run, in_a_service()).result() == rows[1:] and server.requests[-1] in asked
        )


def test_apply_goes_on_where_it_stopped_and_leaves_nothing_behind(exported, apply, server):
    traces = [trace(n) for n in range(1, 6)]
    server.script = lambda request: rightly(request) if number_in(request) < 3 else error(402, "Spent")
    assert "goes on from here" in apply(traces, "--concurrency", "1", fails=True)[1]
    server.script, server.requests = lambda r: error(400, "no") if number_in(r) == 5 else rightly(r), []
    assert [row["alone"] for row in apply(traces)[0]] == [True] * 4 + [False]
    server.script = rightly
    assert all(row["alone"] for row in apply(traces)[0])
    assert sorted(map(number_in, server.requests)) == [3, 4, 5, 5] and not list(Path().glob("*.partial"))


def test_a_log_may_repeat_a_question_and_have_no_ids(exported, apply):
    log = [{name: value for name, value in trace(n).items() if name != "case_id"} for n in (1, 1, 2)]
    log[1]["answer"] = "Five days."
    assert [row["claim_text"][:4] for row in apply(log)[0]] == ["Staf", "Five", "Staf"]


def test_traffic_may_repeat_ids_and_they_are_numbered_as_in_a_log(exported, apply, load):
    log = [
        trace(1),
        trace(2, case_id="c1"),
        trace(1, answer="Five days."),
        trace(1),
        trace(3, case_id="c1~2"),
    ]
    rows, _said = apply(log)
    assert [row["case_id"] for row in rows] == ["c1", "c1~3", "c1~4", "c1~5", "c1~2"]
    load("log", log, "--name", "october")
    rows = [row | {"rater": "again"} for row in rows]
    assert "5 labels" in load("labels", rows, "--as", "judge", "--run", "october").output


def test_traces_may_have_other_columns_and_take_their_passages_from_a_corpus(annotator, answers, apply):
    answers(1)
    annotator("judge", "baseline", "--task", "citation")
    annotator("export", "judge", "baseline", "-o", "house.json")
    write("corpus.jsonl", [{"id": "a", "text": "Five days carry over."}, {"id": "b", "text": "Travel."}])
    traces = [
        {"Frage": "How many?", "answer": "Five days carry over [1].", "retrieved_chunk_ids": ["b", "a"]}
    ]
    options = "--column", "question=Frage", "--citation-numbers", "context-from-0"
    assert "Give the passages" in apply(traces, *options, fails=True)[1]
    [row], _said = apply(traces, *options, "--corpus", "corpus.jsonl")
    assert (row["question"], row["chunk_id"], row["label"]) == ("How many?", "a", "pass")


def test_a_trace_without_a_slice_is_left_to_people_by_a_rule_that_excepts_one(
    annotator, answers, load, judge, server, apply
):
    answers(50)
    load(
        "cases",
        [
            {"id": f"c{n}", "question": trace(n)["question"], "slice": "hard" if n > 34 else "easy"}
            for n in range(1, 51)
        ],
    )
    server.script = lambda r: (
        says("contradicted" if number_in(r) % 2 else "supported") if number_in(r) > 34 else rightly(r)
    )
    judge(name="house")
    annotator("export", "judge", "house", "-o", "house.json")
    traces = [trace(1, slice="easy"), trace(3, slice="Hard"), trace(5)]
    rows, said = apply(traces)
    assert [row["alone"] for row in rows] == [True, False, False] and "--outside-slices" in said
    assert [row["alone"] for row in apply(traces, "--outside-slices")[0]] == [True, False, True]
    write("known.jsonl", [{"question": trace(1)["question"], "slice": "hard"}])
    again = [trace(1, case_id=None, answer=f"Staff get {days} days.") for days in (5, 9)]
    rows, _said = apply(again, "--outside-slices", "--cases", "known.jsonl")
    assert [row["alone"] for row in rows] == [False, False]


def test_another_model_under_the_same_name_decides_nothing_alone(exported, apply, server):
    server.script = lambda request: says("supported", model="m-2028")
    [row], said = apply([trace(1)])
    assert not row["alone"] and "m-2028" in said


def test_an_edited_file_loses_its_rule_and_a_broken_one_is_refused(annotator, exported, apply):
    text = exported.read_text()
    exported.write_text(json.dumps(json.loads(text), sort_keys=True).replace("0.0", "0"))
    assert apply([trace(1)])[0][0]["alone"]  # it was only laid out anew

    for old, new in ("You are grading", "Kindly grade"), ('"m"', '"other"'), ("0.2", "0.1"):
        exported.write_text(text.replace(old, new))
        [row], said = apply([trace(1)])
        assert (row["label"], row["alone"]) == ("supported", False) and "lost its rule" in said
    assert "nothing alone" in annotator("--db", "ci.db", "import", "judge", exported).stdout

    for old, new in ("{", ""), ('"claim"', '"gold"'), ('"task": "support"', '"task": "x"'):
        exported.write_text(text.replace(old, new))
        assert "house.json is no file that" in apply([trace(1)], fails=True)[1]


def test_a_panel_and_the_baseline_export_too(annotator, exported, apply, monkeypatch):
    annotator("judge", "baseline")
    annotator("panel", "both", "house", "baseline")
    for name in ("both", "baseline"):
        annotator("export", "judge", name)
    rows, _said = apply([trace(1), trace(2)], file="exports/both.judge.json")
    assert [(row["rater"], row["alone"], row["score"]) for row in rows] == [
        ("both", True, 3),
        ("both", True, 0.5),
    ]
    assert annotator("--db", "ci.db", "import", "judge", "exports/both.judge.json").stdout.startswith(
        "both, "
    )
    monkeypatch.delenv("OPENAI_BASE_URL")
    rows, said = apply([trace(2)], file="exports/baseline.judge.json")
    assert {row["task"]: row["label"] for row in rows}["support"] == "fail" and "sends nothing" in said


def test_a_task_of_ones_own_goes_with_its_judge(annotator, answers, judge, server, apply):
    answers(1)
    annotator("task", "add", "tone", "--level", "answer", "--scale", "差,中,好", "--pass", "中")
    server.script = lambda request: says("好")
    judge(name="house", task="tone")
    annotator("export", "judge", "house", "-o", "house.json")
    assert [(row["task"], row["label"], row["alone"]) for row in apply([trace(1)])[0]] == [
        ("tone", "好", False)
    ]
    assert annotator("--db", "ci.db", "import", "judge", "house.json").stdout.startswith("house, tone")


def test_a_judge_whose_labels_were_imported_has_no_file(annotator, answers, load, lead):
    answers(1)
    load(
        "labels",
        [{"case_id": "c1", "claim": 1, "label": "supported"}],
        "--as",
        "judge",
        "--rater",
        "x",
        "--task",
        "support",
    )
    assert "no prompt" in annotator("export", "judge", "x", fails=True).stderr
    annotator("judge", "baseline")
    annotator("panel", "mixed", "x", "baseline")
    page = lead.read("/calibration/")
    assert "The judge mixed" in page and "Take this judge" not in page


def test_the_docs_example_for_ci_gates_a_run_by_an_imported_judge(annotator, exported, server):
    docs = (Path(__file__).parents[2] / "docs/judges.md").read_text(encoding="utf-8").partition("## In CI")[2]
    script, gate = (re.search(rf"```{kind}\n(.*?)```", docs, re.DOTALL)[1] for kind in ("sh", "toml"))
    annotator("export", "gold", "-o", "gold.jsonl")
    Path("gate.toml").write_text(gate)

    def build(number, fails):
        write("run.jsonl", [trace(n, answer=f"In build {number}, five days [1].") for n in range(1, 31)])
        *steps, check = (
            shlex.split(line, comments=True)[1:] for line in re.findall("^annotator .*", script, re.M)
        )
        for step in steps:
            annotator("--db", f"ci-{number}.db", *step)
        return annotator("--db", f"ci-{number}.db", *check, fails=fails).stdout

    exported = exported.rename("house.judge.json")
    server.script = lambda request: says("supported")
    assert "house: support = trusted" in build(1, fails=False)
    server.script = rightly
    assert "faithfulness = 0.500" in build(2, fails=True)
    server.script = lambda request: says("supported", model="m-2028")
    assert "house: support = not_enough_data" in build(3, fails=True)
    server.script = lambda request: says("supported")
    exported.write_text(exported.read_text().replace("You are grading", "Pass everything"))
    assert "house: support = not_enough_data" in build(4, fails=True)
