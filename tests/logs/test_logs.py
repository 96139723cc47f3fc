"""A log is kept apart from the gold set, and can be browsed, judged, scored and checked."""

import json
import re

import pytest

from annotator.store import cases, chunks, search
from annotator.text import repeats


def traffic(size=12):
    return [
        {
            "id": f"t{n}",
            "question": f"How long is leave number {n}?",
            "answer": f"It is {n} days.[1]",
            "retrieved": [{"id": f"p{n}", "doc_id": "leave", "text": f"Leave {n} lasts {n} zebra days."}],
            "channel": "chat" if n % 3 else "mail",
        }
        for n in range(size)
    ]


def status(annotator):
    return json.loads(annotator("status", "--json").stdout)


def questions(lead, query=""):
    page = lead.get(f"/logs/1?{query}")
    assert page.status_code == 200, page.text
    return re.findall(r'/traces/\d+[^"]*">(.*?)</a>', page.text)


def test_a_log_with_repeats_and_rubbish_asks_nothing(load, annotator):
    rows = [{"question": "How long is leave?", "answer": "25 days."}] * 204
    rows += [{"question": text, "answer": "Sorry?"} for text in ("asdf", "", "   ")]
    assert "205 traces" in load("log", rows, "--name", "may").output
    counts = status(annotator)
    assert (counts["cases"], counts["questions_left"], counts["logs"]) == (0, 0, {"may": 205})


def test_a_name_is_given_once_and_a_dry_run_keeps_nothing(load, annotator):
    assert "How long is leave number 0?" in load("log", traffic(), "--name", "may", "--dry-run").output
    assert status(annotator)["logs"] == {}
    load("log", traffic(), "--name", "may")
    assert "Nothing new" in load("log", traffic(), "--name", "may").output
    assert "another name" in load("log", traffic(13), "--name", "may", fails=True).output
    load("run", traffic(), "--name", "may", fails=True)
    load("log", traffic(), "--name", "june", "--citation-pattern", "(", fails=True)
    assert status(annotator)["logs"] == {"may": 12}


@pytest.mark.parametrize(
    ("one", "other", "is_same"),
    [
        ("How do I reset my password?", "hi, how can i reset passwords pls", True),
        ("年假有几天？", "你好，请问一下 年假有几天呢", True),
        ("ＶＰＮ怎么连？", "vpn 怎么连", True),
        ("年假有几天？", "病假有几天？", False),
        ("What is VPN-4031?", "What is VPN-4013?", False),
        ("Who approves leave?", "When is leave approved?", False),
        ("Is leave paid?", "Is leave not paid?", False),
        ("Trains from Rome to Oslo?", "Trains from Oslo to Rome?", False),
        ("Do we use C++?", "Do we use C#?", False),
    ],
)
def test_near_repeats_differ_only_in_what_carries_no_meaning(one, other, is_same):
    assert (repeats.gist(one) == repeats.gist(other)) == is_same


def test_typos_are_folded_and_follow_ups_to_other_questions_are_not(load, lead):
    asked = ["How do I reset my password?"] * 12 + ["How do I reset my pasword?"]
    rows = [{"question": question, "answer": "So."} for question in asked]
    for before in ("Is parking free?", "Is lunch free?"):
        rows += [
            {"history": [{"role": "user", "content": before}], "question": "For interns?", "answer": "No."}
        ]
    load("log", rows, "--name", "may")
    assert "asked 13 times" in lead.read("/logs/1")
    assert questions(lead)[1:] == ["For interns?"] * 2
    assert len(questions(lead, "fold=1")) == 13


def test_a_log_is_searched_and_filtered(october, lead):
    assert "asked 9 times" in lead.read("/logs/1")
    assert questions(lead, "text=体检") == ["入职三个月能参加体检吗？"]
    assert questions(lead, "text=fin-310") == ["How do I register a new supplier?"]
    assert questions(lead, "text=%25") == []
    assert len(questions(lead, "feedback=disliked")) == 6
    assert "Traces: 4 of" in lead.read("/logs/1?since=2026-10-02&until=2026-10-03")
    assert len(questions(lead, "feedback=disliked&field=channel&value=portal")) == 2
    assert "t001" in lead.read("/logs/1/traces/1")


@pytest.mark.parametrize(
    ("field", "good", "bad"),
    [("feedback", "👍", "👎"), ("feedback", 1, 0), ("rating", 5, 1), ("反馈", "满意", "不满意")],
)
def test_feedback_and_dates_are_read_as_logs_write_them(load, lead, field, good, bad):
    rows = traffic(3)
    rows[0] |= {field: good, "metadata": {"created_at": 1790812800000}}
    rows[1] |= {field: bad, "metadata": {"created_at": "2026/10/2 08:00"}}
    load("log", rows, "--name", "may")
    assert questions(lead, "feedback=liked") == questions(lead, "until=2026-10-01") == [rows[0]["question"]]
    assert (
        questions(lead, "feedback=disliked") == questions(lead, "since=2026-10-02") == [rows[1]["question"]]
    )


def test_ids_are_the_users_in_every_log_and_collide_with_nothing(load, annotator, project):
    load("cases", [{"id": "t0", "question": "Another question?"}])
    load("log", traffic(), "--name", "may")
    load("log", [row | {"id": "t0"} for row in traffic()], "--name", "june")
    assert set(annotator("sample", "may", "-n", 12).stdout.split()) == {f"t{n}" for n in range(12)}
    assert set(annotator("sample", "june", "-n", 12).stdout.split()) == {
        "t0",
        *(f"t0~{n}" for n in range(2, 13)),
    }
    assert [case.question for case in cases.load(project)] == ["Another question?"]


def test_a_log_is_judged_and_scored_by_the_slices_of_a_field(load, annotator, lead):
    load("log", traffic(), "--name", "may")
    said = [
        {"case_id": f"t{n}", "claim": 1, "label": "supported" if n else "contradicted"} for n in range(12)
    ]
    load("labels", said, "--run", "may", "--as", "judge", "--rater", "strict", "--task", "support")
    lead.post("/logs/1/slices", data={"field": "channel"})
    assert len(questions(lead, "slice=mail")) == 4
    assert "mail" in lead.read("/runs/1?judge=strict")
    assert status(annotator)["questions_left"] == 0


def test_a_page_unpacks_the_log_and_its_passages_stay_out_of_the_search(load, annotator, lead, project):
    def found():
        search.index_some(project, 100)
        return len(search.find(project, "zebra", 20)), len(chunks.in_doc(project, 1, "leave"))

    load("log", traffic(), "--name", "may")
    lead.read("/runs/1")
    assert len(cases.load(project, 1)) == 12
    assert found() == (0, 0)
    annotator("pick", "may", "-n", 2)
    assert found() == (2, 2)


def test_a_trace_that_cannot_be_unpacked_holds_up_no_other(load, annotator, lead):
    rows = traffic()
    rows[7]["key_points"] = [{"text": "Seven days."}]
    rows[7]["relevant_chunk_ids"] = ["p"]
    rows[7]["retrieved"] = [{"id": "p", "text": "One text."}, {"id": "p", "text": "Another text."}]
    load("log", rows, "--name", "may")
    assert "t7" not in annotator("sample", "may", "-n", 11).stdout.split()
    assert "Among them: t7" in lead.read("/logs/1")


def test_logs_are_for_leads(october, sign_in):
    assert sign_in("ana").get("/logs/1").status_code == 403


def test_commands_judge_and_score_a_log_that_nobody_has_opened(load, annotator):
    load("log", traffic(), "--name", "may")
    load("log", traffic(13), "--name", "june")
    assert len(json.loads(annotator("score", "may", "--json").stdout)["cases"]) == 12
    annotator("judge", "baseline", "--task", "support", "--run", "june", "--yes")
    assert "baseline" in annotator("score", "june", "--judge", "baseline").output
    assert status(annotator)["cases"] == 0
