import json
import random
from pathlib import Path

import pytest
from msgspec.structs import replace

from annotator.model.key_points import rival_lists, working_list
from annotator.store import cases, dossiers, raters

LEAVE, SICK = "Staff get 15 days of leave. Five carry over.", "Call in by nine when you are sick."


def test_a_grade_follows_its_text_white_space_aside(version, case, state):
    version("v1", a=LEAVE, b=SICK, c="Lunch is at noon.")
    case({"a": "complete", "b": "topical", "c": "irrelevant"})
    told = version("v2", x="Welcome.\n" + LEAVE.replace(" ", "\n "), y=SICK, z="Lunch is at noon. Enjoy.")
    assert state() == ({"x": "complete", "y": "topical"}, [], 0)
    assert "1 piece of evidence followed" in told and "q: a" not in told


def test_by_a_quote_alone_the_grade_is_partial(version, case, state):
    version("v1", a=LEAVE)
    case({"a": "complete"}, [("a", "15 days of leave")])
    version("v2", x="Staff get 15 days\nof leave.", y="Five carry over.")
    assert state() == ({"x": "partial"}, [("x", "15 days\nof leave")], 0)


@pytest.mark.parametrize(
    ("texts", "fate"),
    [
        ({"a": LEAVE.replace("15", "10")}, "edited"),
        ({"a": LEAVE[:30], "b": LEAVE[20:]}, "split"),
        ({"a": SICK}, "removed"),
        ({"a_other": LEAVE}, "removed"),
    ],
)
def test_other_evidence_waits_and_holds_its_case_out_of_the_export(
    version, case, state, load, annotator, texts, fate
):
    version("v1", a=LEAVE)
    case({"a": "complete"}, should_refuse=False)
    load("cases", [{"question": "Cake?", "should_refuse": True}])
    assert f"q: a ({fate})" in version("v2", **texts)
    assert state() == ({}, [], 1)
    annotator("export", "gold", "-o", "gold.jsonl")
    assert [json.loads(line)["question"] for line in Path("gold.jsonl").read_text().splitlines()] == ["Cake?"]


@pytest.mark.parametrize(
    ("old", "quote", "new"),
    [
        ("You get 5 days.", "5 days", "You get 15 days."),
        ("Allowed abroad.", "Allowed abroad.", "Not Allowed abroad."),
        ("Allowed abroad.", "Allowed abroad", "Allowed abroad only with a permit."),
        ("可以在境外使用。", "可以在境外使用。", "不可以在境外使用。"),
        ("You get 5 days.", "5 days", "You get 2.5 days."),
        ("The cap is 5 a year.", "The cap is 5", "The cap is 5,000 a year."),
        ("年假为五天。", "五天", "年假为十五天。"),
        ("Rate: 1 25 today.", "1 25", "Rate: 12 5 today."),
        ("Interns are eligible now.", "eligible now", "Interns are ineligible now."),
        ("Wait five days.", "five days", "Wait twenty-five days."),
        ("Wait five days.", "five days", "Wait a hundred and five days."),
        ("上限为5", "上限为5", "上限为5万元"),
        ("5 days notice.", "5 days", "3-5 days notice."),
        ("5 days notice.", "5 days", "3 to 5 days notice."),
        ("The cap is 100 dollars.", "cap is 100", "The cap is 100 million dollars."),
        ("Limit 500 yuan", "500 yuan", "Limit 1 500 yuan"),
        ("It is 5 here.", "5 here", "It is -5 here."),
        ("Leave is 5 days. Notice is 5 days too.", "5 days", "Leave is 9 days. Notice is 5 days too."),
    ],
)
def test_an_edit_is_never_taken_for_the_quote(version, case, state, old, quote, new):
    version("v1", a=old)
    case({"a": "complete"}, [("a", quote)])
    version("v2", a=new)
    assert state() == ({}, [], 1)


@pytest.mark.parametrize(("carried", "waiting"), [("5", 0), ("3", 1)])
def test_one_points_quote_does_not_vouch_for_anothers_number(version, case, state, carried, waiting):
    version("v1", a="Staff get 15 days of leave. Then 5 carry over. Ask HR.")
    points = [{"text": "15 days", "evidence": [{"chunk_id": "a", "quote": "15 days"}]}, "5 carry over"]
    case({"a": "complete"}, key_points=points)
    version("v2", a=f"Staff get 15 days of leave. Then {carried} carry over.")
    assert state()[2] == waiting


def test_a_whole_passage_does_not_follow_into_another_sentence(version, case, state):
    version("v1", a="Allowed abroad.")
    case({"a": "complete"})
    version("v2", a="Not Allowed abroad.")
    assert state() == ({}, [], 1)


def test_a_retired_cases_evidence_follows_too(version, case, state, annotator):
    version("v1", a=LEAVE)
    case({"a": "complete"})
    annotator("case", "retire", "q")
    version("v2", x=LEAVE)
    annotator("case", "restore", "q")
    assert state() == ({"x": "complete"}, [], 0)


def test_an_open_dispute_is_not_lost(version, case, load, state):
    version("v1", a=LEAVE)
    case({"a": "complete"})
    load("labels", [{"case_id": "q", "chunk_id": "a", "label": "topical"}], "--as", "human", "--rater", "bob")
    assert "still disputed" in version("v2", a=LEAVE)
    assert state() == ({}, [], 1)


def test_evidence_in_a_later_file_of_the_version_leaves_the_queue(version, case, state):
    version("v1", a=LEAVE, b=SICK)
    case({"a": "complete", "b": "partial"}, [("a", "15 days"), ("b", "by nine")])
    version("v2", x="Staff get 15 days of leave.")
    assert state()[2] == 1
    version("v2", y=SICK)
    expected = ({"x": "partial", "y": "partial"}, [("x", "15 days"), ("y", "by nine")], 0)
    assert state() == expected
    version("v3", x="Staff get 15 days of leave.", y=SICK)
    assert state() == expected


def test_quotes_follow_without_a_new_dispute(project, version, case, state):
    version("v1", a=LEAVE)
    case({"a": "complete"}, [("a", "15 days")])
    with project.writing():
        same = replace(working_list(dossiers.load(project)[0]), state="submitted")
        cases.add_point_lists(project, [replace(same, rater=raters.ensure(project, "bob", "person").key)])
    version("v2", x=LEAVE)
    assert (state()[1], rival_lists(dossiers.load(project)[0])) == ([("x", "15 days")], [])


def test_each_run_scores_against_its_own_version(version, case, load, annotator):
    def scores(run):
        found = json.loads(annotator("score", run, "--json").stdout)["cases"][0]["metrics"]
        return found["recall@10"], found["key_point_recall@10"]

    version("v1", a=LEAVE, b=SICK)
    case({"a": "complete"}, [("a", "15 days")])
    load("run", [{"case_id": "q", "retrieved_chunk_ids": ["a"]}], "--name", "old")
    version("v2", a=SICK, b=LEAVE)
    for name in "ab":
        load("run", [{"case_id": "q", "retrieved_chunk_ids": [name]}], "--name", name)
    assert [scores(run) for run in ("old", "a", "b")] == [(1, 1), (0, 0), (1, 1)]
    assert "different corpus versions" in annotator("score", "b", "--against", "old").stdout


def cut(docs, size, overlap):
    return [
        {"id": f"{doc}-{n}", "doc_id": doc, "text": text[start : start + size]}
        for doc, text in docs.items()
        for n, start in enumerate(range(0, len(text.strip()) - overlap, size - overlap))
    ]


@pytest.mark.parametrize("seed", range(8))
def test_after_cutting_anew_every_whole_quote_carries_over_and_no_edited_one(project, load, seed):
    chance = random.Random(seed)
    form = ("Grade {n} staff get {days} days. ", "第{n}级员工每年有{days}天假。")[seed % 2]
    facts = {(doc, n): chance.randint(1, 30) for doc in "abc" for n in range(25)}
    edited = {fact: chance.choice([days + 1, days + 100, days * 10]) for fact, days in facts.items()}
    now = facts | dict(chance.sample(sorted(edited.items()), 20))

    def corpus(values):
        docs = {doc: "".join(form.format(n=n, days=values[doc, n]) for n in range(25)) for doc in "abc"}
        return cut(docs, chance.randint(60, 300), chance.choice([0, 10, 40]))

    def holder(chunks, fact):
        return next((c["id"] for c in chunks if c["doc_id"] == fact[0] and quotes[fact] in c["text"]), None)

    old, new = corpus(facts), corpus(now)
    quotes = {(doc, n): form.format(n=n, days=days).strip() for (doc, n), days in facts.items()}
    asked = [fact for fact in facts if holder(old, fact)]
    load("corpus", old, "--version", "v1")
    points = (
        {"text": quotes[f], "evidence": [{"chunk_id": holder(old, f), "quote": quotes[f]}]} for f in asked
    )
    rows = zip(asked, points, strict=True)
    load(
        "cases",
        [{"question": f"{f}?", "relevant_chunk_ids": [holder(old, f)], "key_points": [p]} for f, p in rows],
    )
    load("corpus", new, "--version", "v2")

    followed = [
        (d.chunks[working_list(d).points[0].evidence[0].chunk].corpus == d.corpus, not d.waiting)
        for d in dossiers.load(project)
    ]
    whole = [now[fact] == facts[fact] and bool(holder(new, fact)) for fact in asked]
    assert followed == list(zip(whole, whole, strict=True))
    assert any(whole) and not all(whole)
