import json
from pathlib import Path

import pytest

from annotator import api
from annotator import demo as sample
from annotator.blindness import test_split
from annotator.model.records import Claim, Item, Label, Ruling
from annotator.store import dossiers, labels, raters, runs

RUN = {
    "case_id": "q1",
    "question": "Q?",
    "answer": "Ten days, and paid.",
    "retrieved": [{"id": "c1", "text": "Ten."}],
}


def test_the_demo_comes_back_with_the_same_gold_and_figures(demo, annotator):
    annotator("export", "labels", "--no-split")
    assert "Nothing new" in annotator("import", "labels", "exports/labels.jsonl").stderr
    with api.open(demo.path) as one, api.open("other.db", create=True) as other:
        other.add_corpus(sample.FOLDER / "corpus.jsonl")
        other.add_cases(sample.FOLDER / "cases.jsonl")
        for run in sample.RUNS:
            other.add_run(sample.FOLDER / f"run-{run}.jsonl", name=run)
        other.add_labels("exports/labels.jsonl")
        assert (other.gold(), other.left_out()) == (one.gold(), one.left_out())
    assert annotator("calibrate", "--db", "other.db").stdout == annotator("calibrate").stdout


@pytest.mark.parametrize("format", ["jsonl", "csv", "xlsx"])
def test_history_drafts_rulings_scores_and_split_claims_come_back(load, annotator, project, format):
    annotator("task", "add", "tone", "--level", "answer", "--scale", "1,2,3", "--pass", "2")
    load("run", [RUN], "--name", "v1")
    load(
        "labels",
        [{"case_id": "q1", "score": 0.25}],
        "--as",
        "judge",
        "--rater",
        "j",
        "--task",
        "tone",
        "--threshold",
        "0.5",
    )
    with project.writing():
        ann, lead = (raters.ensure(project, name, "person").key for name in ("ann", "lead"))
        runs.replace_claims(
            project, 1, 1, [Claim(0, "Ten days,", 0, 9, [1]), Claim(0, "and paid.", 10, 19, [])]
        )
        item = Item("support", 1, 1, dossiers.load(project)[0].answers[0].claims[1].key)
        labels.add(
            project,
            [Label(item, ann, value, "page", reason="=why") for value in ("partial", None, "partial")],
        )
        labels.add_submission(project, ann, item.step)
        labels.add(project, [Label(item, ann, "supported", "page", blind=False)])
        labels.add_rulings(project, [Ruling(Item("tone", 1, 1), lead, "3", "judge", False, "因为", "slip")])
    annotator("export", "labels", "-o", f"labels.{format}")

    load("run", [RUN], "--name", "v1", "--db", "other.db")
    assert (
        "5 labels, 1 ruling" in annotator("import", "labels", f"labels.{format}", "--db", "other.db").stderr
    )
    assert "Nothing new" in annotator("import", "labels", f"labels.{format}", "--db", "other.db").stderr
    exported = [
        annotator("export", what, "-o", "-", *db).stdout
        for what in ("gold", "labels")
        for db in ((), ("--db", "other.db"))
    ]
    assert exported[0] == exported[1]
    assert json.loads(exported[1])["answers"][0]["claims"][1]["labels"] == {"support": "partial"}
    assert exported[2].replace('"page"', '"imported"', 3) == exported[3]


def test_judges_labels_on_the_test_split_stay_unseen(demo, annotator):
    test_split.decide(demo, draw=True)
    hidden = {each.case.id for each in dossiers.load(demo, test_split.hidden_cases(demo))}
    assert "test split" in annotator("export", "labels").stderr
    rows = list(map(json.loads, Path("exports/labels.jsonl").read_bytes().splitlines()))
    assert {row["origin"] for row in rows if row["case_id"] in hidden} & {"judge", "imported"} == {"imported"}
