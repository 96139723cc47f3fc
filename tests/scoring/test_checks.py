"""A judge's figure is the judge's until people have labelled a random sample."""

import random
import re
from pathlib import Path

import numpy as np
import pytest
from scipy import stats

from annotator import scoring
from annotator.blindness import test_split
from annotator.scoring import trend
from annotator.store import dossiers
from annotator.store.checks import of_run
from tests.benchmarks import checks
from tests.experts import trace
from tests.stored import hide

POINTS = [{"id": f"p{n}", "text": f"Point {n}."} for n in range(5)]
IDS = [f"c{n}" for n in range(80)]


class Study:
    """Two runs in which people find 0 to 4 of 5 points. The judge mostly finds one more."""

    def __init__(self, load):
        self.load, chance = load, random.Random(1)
        self.people = {run: {id: chance.randint(0, 4) for id in IDS} for run in ("v1", "v2")}
        self.judge = {
            run: {id: n + (chance.random() < 0.8) for id, n in by.items()} for run, by in self.people.items()
        }
        load("cases", [{"id": id, "question": f"{id}?", "key_points": POINTS} for id in IDS])
        for run in ("v1", "v2"):
            load("run", [{"case_id": id, "answer": f"As {run} says."} for id in IDS], "--name", run)

    def label(self, run, ids=IDS, role="human"):
        covered = (self.people if role == "human" else self.judge)[run]
        rows = [
            {"case_id": id, "key_point": point["id"], "label": "covered" if n < covered[id] else "missing"}
            for id in ids
            for n, point in enumerate(POINTS)
        ]
        rater = "ann" if role == "human" else "gpt"
        self.load("labels", rows, "--as", role, "--rater", rater, "--run", run, "--task", "coverage")


@pytest.fixture
def study(load):
    made = Study(load)
    for run in ("v1", "v2"):
        made.label(run, role="judge")
    return made


def coverage(report):
    return report["slices"][0]["metrics"]["key_point_coverage"]


def by_the_formula(people, judge, sample):
    y, f = (np.array([values[id] for id in sample]) / 5 for values in (people, judge))
    u = np.array([judge[id] for id in IDS if id not in sample]) / 5
    n, weight = len(y), np.cov(y, f)[0, 1] / (f.var(ddof=1) + len(y) / len(u) * u.var(ddof=1))
    weight = np.clip(weight, 0, 1)
    theta = y.mean() + weight * (u.mean() - f.mean())
    v = ((y - weight * f).var(ddof=1) / n + weight**2 * u.var(ddof=1) / len(u)) * (n - 1) / (n - 2)
    half = stats.t.ppf(0.975, n - 1) * v**0.5
    return pytest.approx([theta, theta - half, theta + half])


def drawn(project):
    return [IDS[key - 1] for key in of_run(project, 2)[0].cases]


def numbers(figure):
    return [figure["value"], figure["low"], figure["high"]]


def test_a_judge_s_figure_has_no_interval_and_shows_its_lean(study, score, lead):
    study.label("v1", IDS[:30])
    figure = coverage(score(run="v2"))
    assert (figure["rests_on"], figure["low"], figure["high"]) == ("judge", None, None)
    lean = [np.mean([values["v1"][id] for id in IDS[:30]]) / 5 for values in (study.judge, study.people)]
    assert list(figure["lean"].values()) == pytest.approx([*lean, 30])
    assert "On 30 answers that both labelled, the judge gave" in lead.read("/runs/2")


def test_two_runs_are_compared_by_one_rater(study, score, annotator):
    study.label("v1")
    found = coverage(score("--against", "v1", run="v2")["comparison"])
    means = [np.mean(list(study.judge[run].values())) / 5 for run in ("v1", "v2")]
    assert [found["before"], found["after"]] == pytest.approx(means)
    assert (found["rests_on"], found["low"], found["clearly"]) == ("judge", None, None)
    assert "cannot be compared" in annotator("score", "v2", "--against", "v1", "--judge", "none").stdout


def test_a_finished_check_corrects_the_figure_and_the_gate_accepts_it(study, project, score, annotator, lead):
    Path("gate.toml").write_text('[[limit]]\nmetric = "key_point_coverage"\nmin = 0.1')
    annotator("sample", "v2", "-n", 20)
    sample = drawn(project)
    study.label("v2", sample[1:])
    assert coverage(score(run="v2"))["rests_on"] == "judge"
    assert "not trusted" in annotator("check", fails=True).stdout
    assert "Its check waits for people's labels on 1 case." in lead.read("/runs/2")
    # Cases outside the check are no random sample, so people's labels on them change nothing.
    study.label("v2", [sample[0], *[id for id in IDS if id not in sample][:5]])
    figure = coverage(score(run="v2"))
    assert (figure["rests_on"], figure["cases"], figure["check"]["checked"]) == ("corrected", 80, 20)
    assert numbers(figure) == by_the_formula(study.people["v2"], study.judge["v2"], sample)
    assert f"20 checked cases did the work of {figure['check']['worth']}" in lead.read("/runs/2")
    assert "by a check of 20" in annotator("check").stdout


def test_a_check_of_both_runs_corrects_their_difference(study, score, annotator, lead):
    assert "Have 20 random cases checked in both runs" in lead.read("/runs/2/compare?baseline=1")
    assert 'name="task" value="coverage"' in lead.get("/runs/2/compare?baseline=1").text
    sample = annotator("sample", "v2", "--against", "v1").stdout.split()
    waiting = lead.read("/runs/2/compare?baseline=1")
    assert "waits for people's labels on 20 cases" in waiting and "Draw a check" not in waiting
    for run in ("v1", "v2"):
        study.label(run, sample)
    found = coverage(score("--against", "v1", run="v2")["comparison"])
    people, judge = ({id: by["v2"][id] - by["v1"][id] for id in IDS} for by in (study.people, study.judge))
    assert found["rests_on"] == "corrected" and numbers(found) == by_the_formula(people, judge, sample)
    assert found["after"] - found["before"] == pytest.approx(found["value"])
    assert "checked cases did the work of" in lead.read("/runs/2/compare?baseline=1")


def test_a_regression_rule_may_name_the_judge_of_both_sides(study, annotator):
    study.label("v1")
    rule = '[[regression]]\nbaseline = "v1"\nmetric = "key_point_coverage"\ntolerance = 0.2\n'
    Path("gate.toml").write_text(rule)
    assert "not trusted" in annotator("check", fails=True).stdout
    Path("gate.toml").write_text(rule + 'judge = "gpt"')
    assert "by the judge gpt" in annotator("check").stdout


def test_a_judge_s_values_on_the_test_split_are_said_to_be_hidden(study, project, score, lead):
    study.label("v1", IDS[:30])
    test_split.decide(project, draw=True)
    found = score(run="v2")
    hidden = [case for case in found["cases"] if case["hidden"]]
    assert len(hidden) == 40 and coverage(found)["cases"] == 80
    assert all("key_point_coverage" not in case["metrics"] and not case["diagnosis"] for case in hidden)
    unlisted = found["slices"][0]["diagnoses"]["wrong_answer"] - sum(
        bool(c["diagnosis"]) for c in found["cases"]
    )
    assert f"{unlisted} more cases are hidden" in lead.read("/runs/2/cases?diagnosis=wrong_answer")
    trace = lead.read(f"/runs/2/cases/{IDS.index(hidden[0]['case_id']) + 1}")
    assert "Hidden" in trace and "judge gpt" not in trace
    worse = score("--against", "v1", run="v2")["comparison"]
    assert worse["worse_hidden"] and {c["case_id"] for c in worse["worse"]}.isdisjoint(
        c["case_id"] for c in hidden
    )


def exposed(project):
    loaded = dossiers.load(project, runs=[1, 2])
    return {
        (each.case.id, each.answer(seen.step.answer).run.name) for each in loaded for seen in each.exposures
    }


def test_nightly_commands_draw_no_split_and_spare_what_a_lead_may_label(study, project, annotator, lead):
    Path("gate.toml").write_text('[[limit]]\nmetric = "key_point_coverage"\nmin = 1')
    study.label("v1", IDS[:30])
    sample = annotator("sample", "v2", "-n", 40).stdout.split()
    annotator("score", "v2")
    assert "Hidden, to keep" in annotator("score", "v2", "--against", "v1").stdout
    assert exposed(project) == set()
    named = re.findall(r"case (c\d+): 0", annotator("check", fails=True).stdout)
    assert named and set(named).isdisjoint(sample) and exposed(project) == {(id, "v2") for id in named}
    annotator("score", "v2", "--against", "v1", "--json")
    assert not test_split.is_decided(project)


def test_no_run_page_changes_with_a_judge_s_labels_on_the_test_split(study, project, lead):
    """Two hidden cases swap their labels, which leaves every total as it is."""
    hide(project, 1, 2)
    lists = ["cases", "cases?diagnosis=wrong_answer", "cases?layer=unknown", "cases?not_measured=generation"]
    addresses = [*lists, "cases/1", "cases/2", "notes", "worse?baseline=1"]
    seen = []
    study.judge["v1"] |= {"c0": 3, "c1": 3}
    study.label("v1", IDS[:2], role="judge")
    for covered in ({"c0": 0, "c1": 5}, {"c0": 5, "c1": 0}):
        study.judge["v2"] |= covered
        study.label("v2", IDS[:2], role="judge")
        seen.append([lead.read(f"/runs/2/{address}") for address in addresses])
    assert seen[0] == seen[1]


def test_a_check_of_passages_corrects_a_judge_s_relevance_labels(load, annotator, expert, score):
    load("log", [trace(id, slice="mobile") for id in IDS[:30]], "--name", "may")
    said = [{"case_id": id, "chunk_id": f"{id}-{n}", "label": "complete"} for id in IDS[:30] for n in (1, 2)]
    load("labels", said, "--as", "judge", "--rater", "gpt", "--run", "may", "--task", "relevance")
    assert "To correct it: annotator sample may --task relevance" in annotator("score", "may").stdout
    Path("gate.toml").write_text('[[limit]]\nmetric = "mrr@5"\nmin = 0.7\nslice = "Mobile"')
    annotator("sample", "may", "-n", 10)
    ann = expert("ann")
    for _case in range(10):
        ann.label("relevance", "irrelevant", "complete").submit()
    found = score(run="may")["slices"][0]["metrics"]["mrr@10"]
    assert (found["rests_on"], found["value"], found["check"]["uncorrected"]) == ("corrected", 0.5, 1)
    assert "mrr@5 [mobile] = 0.500" in annotator("check", "--run", "may", fails=True).stdout


def test_the_chart_tells_a_judge_s_point_from_people_s(study, lead):
    study.label("v1")
    chart = lead.get("/runs/trend").text
    assert (
        "Key-point coverage" in chart
        and chart.count('class="point"') == chart.count('class="point judged"') == 1
    )
    assert 'class="join' not in chart


def test_the_chart_does_not_join_two_judges(study, load, lead):
    assert 'class="join judged"' in lead.get("/runs/trend").text
    load("run", [{"case_id": "c0", "answer": "Anew."}], "--name", "v3")
    said = [{"case_id": "c0", "key_point": point["id"], "label": "covered"} for point in POINTS]
    load("labels", said, "--as", "judge", "--rater", "other", "--run", "v3", "--task", "coverage")
    chart = lead.get("/runs/trend").text
    assert (chart.count('class="point judged"'), chart.count('class="join')) == (3, 1)


def test_corrected_intervals_hold_and_one_system_is_seldom_called_different(study, project):
    study.label("v1")
    found = checks.simulate(project, scoring.run_named(project, "v1"), "key_point_coverage", trials=30)
    pooled = {name: np.mean([found[name, size] for size in checks.SIZES]) for name, _size in found}
    assert pooled["one run: held"] >= 0.88 and pooled["difference: held"] >= 0.88
    assert pooled["one system: called different, by a check"] <= 0.08


def test_an_expert_s_check_of_a_log_corrects_a_lenient_judge(load, lead, expert, score):
    load("log", [trace(id, claims=2) for id in IDS[:30]], "--name", "may")
    said = [
        {"case_id": id, "task": "support", "claim": n, "label": "supported"}
        for id in IDS[:30]
        for n in (1, 2)
    ]
    load("labels", said, "--as", "judge", "--rater", "gpt", "--run", "may")
    assert "Faithfulness a judge's figure 1.00 30 of 30" in lead.read("/runs/1")
    lead.post("/runs/1/check", data={"size": 12, "page": "/runs/1"})
    ann = expert("ann")
    rubbish = ann.step["case"]
    ann.act(f"/label/{rubbish}/unusable", reason=["Spam."])
    unsure = ann.step["case"]
    ann.label("support", "supported", "unsure").submit()
    for _answer in range(10):
        ann.label("support", "supported", "unsupported").submit()
    page = lead.read("/runs/1")
    assert "unusable. Spam. Retire Keep" in page and "1 case of the check waits for your ruling" in page
    lead.post("/cases/retire", data={"case": [rubbish, unsure], "page": "/runs/1"})
    figures = score(run="may")["slices"][0]["metrics"]
    found = [
        (figures[name]["rests_on"], figures[name]["value"]) for name in ("faithfulness", "faithful_answers")
    ]
    assert found == [("corrected", 0.5), ("corrected", 0)]
    page = lead.read("/runs/1")
    assert "By a judge that is not shown" in page and "a check has corrected: Faithfulness 0.50." in page
    assert "<rect" in lead.get("/runs/trend").text
    kept = min({1, 2, 3} - {rubbish, unsure})
    assert f"in c{kept - 1}" in lead.read(f"/runs/1/cases/{kept}")


def test_an_enlarged_check_keeps_the_figure_of_its_finished_part(study, project, annotator, score, lead):
    study.label("v2", annotator("sample", "v2", "-n", 10).stdout.split())
    before = coverage(score(run="v2"))
    annotator("sample", "v2", "-n", 30)
    study.label("v2", drawn(project)[10:15])
    assert before["rests_on"] == "corrected" and numbers(coverage(score(run="v2"))) == numbers(before)
    assert "Its check waits for people's labels on 15 cases." in lead.read("/runs/2")


def test_a_small_slice_s_totals_do_not_change_with_a_judge_s_hidden_labels(study, project, load, score, lead):
    load("cases", [{"id": id, "question": f"{id}?", "slice": "rare"} for id in ("c0", "c2")])
    hide(project, 1, 2)
    seen = []
    for covered in ({"c0": 0, "c1": 5}, {"c0": 5, "c1": 0}):
        study.judge["v2"] |= covered
        study.label("v2", IDS[:2], role="judge")
        pages = [
            lead.read(f"/runs/2{page}") for page in ("", "?slice=rare", "/compare?baseline=1&slice=rare")
        ]
        found = score("--against", "v1", run="v2")
        seen.append([pages, found["slices"][1], found["comparison"]["slices"][1]])
    assert seen[0] == seen[1] and seen[0][1]["metrics"]["key_point_coverage"]["cases"] == 1


def test_a_check_outweighs_the_cases_that_happen_to_be_labelled(load, project, annotator, score, lead):
    study = Study(load)
    sample = annotator("sample", "v2", "--task", "coverage").stdout.split()
    study.label("v2", {*sample, *(id for id in IDS if study.people["v2"][id] >= 2)})
    figure = coverage(score(run="v2"))
    assert figure["value"] == pytest.approx(np.mean([study.people["v2"][id] for id in sample]) / 5)
    annotator("judge", "baseline", "--run", "v2", "--task", "coverage")
    assert trend.load(project, 5, 2).lines["key_point_coverage"][0].estimate.value == figure["value"]
    assert f"Key-point coverage {figure['value']:.2f}" in lead.read("/runs/2")
