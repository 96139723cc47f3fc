"""Picking varied cases from a log."""

import re

import pytest

from annotator import api
from annotator.store import cases, dossiers, exposures
from tests.experts import trace
from tests.logs.test_logs import questions, status, traffic
from tests.logs.traffic import topics_of_random_traces, zipf_log


def picked(annotator, *arguments):
    return [line.split("\t")[1:] for line in annotator("pick", *arguments).stdout.splitlines()]


@pytest.mark.parametrize("language", ["en", "zh"])
def test_forty_picks_cover_half_again_as_many_topics_as_forty_random_traces(tmp_path, language):
    rows = list(zipf_log(language, 1000, seed=7, topics=100))
    topic_of = {row["question"]: row["topic"] for row in rows}
    with api.open(tmp_path / "zipf.db", create=True) as project:
        project.add_log(rows, name="traffic")
        made = project.pick("traffic", 40)
    topics = {topic_of[case["question"]] for case in made}
    assert len(made) == 40
    assert None not in topics
    assert len(topics) >= 1.5 * topics_of_random_traces(rows, 40)
    assert {case["why"][:6] for case in made} == {"A freq", "A rare", "Dislik"}


def test_picks_are_no_repeats_no_rubbish_and_no_cases_already(october, load, annotator):
    load("cases", [{"question": "How can I connect to the VPN?"}])
    first, rest = picked(annotator, "october", "-n", 4, "--why"), picked(annotator, "october", "-n", 100)
    assert any("annual leave" in question and "frequent" in why for question, why in first)
    assert any("Disliked" in why for _question, why in first)
    everything = " ".join(row[0].lower() for row in first + rest)
    assert [everything.count(words) for words in ("days of annual leave", "餐补", "dog")] == [1, 1, 1]
    assert not re.search(r"vpn|asdf|test|hello|测试|在吗", everything)
    assert picked(annotator, "october") == []


def test_a_seed_repeats_a_choice_and_another_changes_it(october, lead):
    proposed = [
        re.findall(r'name="trace" value="(\d+)"', lead.get(f"/logs/1/pick?count=8&seed={seed}").text)
        for seed in (1, 1, 2)
    ]
    assert proposed[0] == proposed[1] != proposed[2]


def test_a_picked_case_has_its_answer_history_and_slices_and_is_asked(load, lead, annotator, project):
    history = [{"role": "user", "content": "Hello"}, {"role": "assistant", "content": "Hi."}]
    load(
        "log", [row | {"history": history} for row in traffic()], "--name", "may", "--column", "slice=channel"
    )
    for _twice in range(2):
        lead.post("/logs/1/cases", data={"trace": [1, 2], "slices": "leave，new"})
    first, second = dossiers.load(project)
    assert (first.case.source, len(first.case.history)) == ("log", 2)
    assert (first.case.slices, second.case.slices) == (["mail", "leave", "new"], ["chat", "leave", "new"])
    assert [answer.text for answer in first.answers] == ["It is 0 days.[1]"]
    assert status(annotator)["questions_left"] > 0
    assert lead.read("/logs/1").count("A case already") == 2


def test_cases_picked_by_a_judges_label_are_recorded_and_not_blind(load, lead, project):
    load("log", traffic(), "--name", "may")
    said = [
        {"case_id": f"t{n}", "claim": 1, "label": "supported" if n else "contradicted"} for n in range(12)
    ]
    load("labels", said, "--run", "may", "--as", "judge", "--rater", "strict", "--task", "support")
    label = re.search(r'value="(\d+:support:contradicted)"', lead.get("/logs/1").text)[1]
    assert "Traces: 1 of 12" in lead.read(f"/logs/1?label={label}")
    assert questions(lead, f"label={label}") == ["How long is leave number 0?"]
    lead.post("/logs/1/cases", data={"trace": 1, "label": label})
    (dossier,) = dossiers.load(project)
    assert list(exposures.picked_by_judges(project).values()) == [[dossier.case.key]]
    assert [(seen.viewer, seen.step.answer, seen.judge) for seen in dossier.exposures] == [
        (lead.person, dossier.answers[0].key, True)
    ]


def test_a_wrong_name_or_count_is_refused(october, annotator, project):
    assert "The logs are: october" in annotator("pick", "may", fails=True).output
    annotator("pick", "october", "-n", 0, fails=True)
    assert cases.count(project) == 0


def test_what_a_check_has_settled_is_not_asked_again_when_the_trace_is_picked(
    load, annotator, expert, project
):
    topics = "leave payroll laptop travel parking pension badge canteen training overtime"
    load(
        "log",
        [trace(topic, question=f"What about {topic}?") for topic in topics.split()],
        "--name",
        "october",
    )
    annotator("sample", "october", "-n", 10, "--task", "correctness")
    a = expert("a")
    while a.questions:
        a.label("correctness", "wrong").submit()
    annotator("pick", "october", "-n", 1)
    a.open().do_evidence().label("citation", "full").label("answer_relevance", "direct").submit()
    assert a.questions == []
    assert api.Annotator(project).gold()[0]["answers"][0]["labels"]["correctness"] == "wrong"
