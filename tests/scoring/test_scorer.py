import pytest


@pytest.fixture
def answers(load, corpus):
    rows = [
        {
            "id": id,
            "question": f"{id}?",
            "slice": "leave",
            "answer": "One. Two.",
            "retrieved_chunk_ids": ["a"],
        }
        for id in "qr"
    ]
    load("run", rows, "--name", "v1")


def faithfulness(report):
    figure = report["slices"][0]["metrics"].get("faithfulness")
    return figure and (figure["value"], figure["cases"], figure["rests_on"])


def test_a_judge_stands_in_on_a_task_without_gold_and_is_named_with_its_verdict(answers, label, score):
    label(role="judge", rater="gpt", support=["pass", "fail"])
    assert faithfulness(score()) == (0.5, 1, "judge")
    [judge] = score()["slices"][1]["metrics"]["faithfulness"]["judges"]
    assert (judge["judge"], judge["task"], judge["verdict"]) == ("gpt", "support", "not_enough_data")
    assert faithfulness(score("--judge", "none")) is None


def test_a_judge_mixes_with_people_only_when_asked_and_never_overrules_them(answers, label, score):
    label(support=["unsupported", "unsupported"])
    for case in "qr":
        label(case, role="judge", rater="gpt", support=["supported", "supported"])
    assert faithfulness(score()) == (0, 1, "human")
    assert faithfulness(score("--judge", "gpt")) == (0.5, 2, "judge")


def test_a_judge_does_not_settle_a_dispute(answers, label, score):
    label(support=["supported", "unsupported"])
    label(rater="bob", support=["unsupported", "unsupported"])
    label(role="judge", rater="gpt", support=["supported", "supported"])
    assert score("--judge", "gpt")["cases"][0]["left_out"]["faithfulness"] == "disputed"


def test_a_judge_s_doc_grade_does_not_undo_people_s_chunk_grades(answers, load, score):
    row = {"case_id": "q", "chunk_id": "a"}
    load("labels", [row | {"label": "topical"}], "--as", "human", "--rater", "ann")
    load("labels", [row | {"label": "complete"}], "--as", "judge", "--rater", "gpt")
    assert "hit@10" not in score("--level", "doc", "--judge", "gpt")["cases"][0]["metrics"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["v9"], "The runs are: v1"),
        (["v1", "--judge", "ghost"], "no judge “ghost”"),
        (["v1", "--slice", "pay"], "Its slices are: leave"),
        (["v1", "-k", "0"], "range"),
    ],
)
def test_an_unknown_name_is_refused(answers, annotator, arguments, message):
    assert message in annotator("score", *arguments, fails=True).stderr


def test_the_printed_report_opens_with_its_conclusion(demo, annotator):
    lines = annotator("score", "baseline").stdout.splitlines()
    assert "most often" in lines[0] and "Check" in lines[0]
    assert any(line.split()[:1] == ["recall@10"] and " to " in line and "human" in line for line in lines)
