import json

import numpy as np
import pytest

from annotator import api
from tests.experts import trace


def test_from_dicts_to_gold_and_figures(project, annotator, tmp_path):
    traces = (
        {"case_id": n, "question": f"Q{n}?", "answer": "A.", "retrieved": np.array(["P", "R"])}
        for n in range(4)
    )
    with api.open(project.path) as opened:
        assert opened.add_run(traces, name="v1").added["answers"] == 4
        opened.add_labels(
            [{"case_id": n, "label": "correct"} for n in range(3)],
            role="human",
            rater="a",
            task="correctness",
        )
        scores = [{"case_id": n, "p": score} for n, score in enumerate(np.array([0.9, 0.1, np.nan]))]
        opened.add_labels(scores, role="judge", rater="j", task="correctness", columns={"score": "p"})
        opened.set_threshold("j", 0.5, lower_is_better=False)

        (row,) = opened.calibrate()["judges"]
        assert (row["items"], row["no_verdict"], row["binary_agreement"]["value"]) == (2, 1, 0.5)
        assert opened.calibrate() == json.loads(annotator("calibrate", "--json").stdout)
        assert ([line["id"] for line in opened.gold()], opened.left_out()) == (
            ["0", "1", "2"],
            {"no_gold": ["3"]},
        )
        assert len(opened.freeze("v1")) == 64
        assert opened.gold("v1") == opened.gold()
        assert opened.export(tmp_path, format="ragas") == tmp_path / "gold.ragas.jsonl"


def test_bad_input_is_refused(tmp_path):
    with pytest.raises(api.Refused, match="no project"):
        api.open(tmp_path / "typo.db")
    with api.open(tmp_path / "new.db", create=True) as opened, pytest.raises(api.Refused, match="item 2"):
        opened.add_cases([{"question": "A?"}, {"id": "b"}])


def test_a_role_is_read_in_any_letter_case_or_refused(project):
    rows = [{"question": "Q?", "task": "correctness", "label": "correct", "rater": "j"}]
    with api.open(project.path) as opened:
        opened.add_run([{"question": "Q?", "answer": "A."}], name="v1")
        with pytest.raises(api.Refused, match="human, judge"):
            opened.add_labels(rows, role="llm")
        assert opened.add_labels(rows, role="Judge").added["labels"] == 1


TOPICS = [
    "Leave",
    "Payroll",
    "Laptop",
    "Travel",
    "Parking",
    "Pension",
    "Badge",
    "Canteen",
    "Training",
    "Overtime",
    "Printer",
    "Visa",
]


def test_a_years_work_from_python(tmp_path):
    traces = [trace(f"t{n}", question=f"{topic} rules?") for n, topic in enumerate(TOPICS)]
    with api.open(tmp_path / "year.db", create=True) as project:
        project.add_log(traces, name="october", dry_run=True)
        assert project.status()["logs"] == {}
        project.add_log(traces, name="october")
        first, second = (case["id"] for case in project.pick("october", 2))
        project.correct(first, question="What are the rules?")
        project.retire(second)
        assert [project.status()[name] for name in ("cases", "retired", "logs")] == [1, 1, {"october": 12}]

        left = project.status()["questions_left"]
        project.add_run([trace(first, question="What are the rules?", answer="None.")], name="v2")
        assert project.status()["questions_left"] == left
        project.ask("v2")
        assert project.status()["questions_left"] > left
        project.undo()
        assert len(project.sample("october", 10, tasks=["correctness"])) == 10
        with pytest.raises(TypeError, match="colums"):
            project.add_cases([{"question": "Pay?"}], colums={})
