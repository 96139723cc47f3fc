import json

import pytest

from annotator.team import task_setup

CORPUS = [
    {"id": "a", "doc_id": "leave", "text": "Five days carry over. They lapse in March."},
    {"id": "a2", "doc_id": "leave", "text": "They lapse in March. Ask your manager."},
    {"id": "old", "doc_id": "leave-2023", "text": "Ten days carry over. They lapse in March."},
    {"id": "pay", "doc_id": "salaries", "text": "Engineers earn 90,000."},
    *({"id": name, "doc_id": "canteen", "text": f"Lunch menu {name}."} for name in "wxyz"),
]


@pytest.fixture
def corpus(load):
    load("corpus", CORPUS)


@pytest.fixture
def claim_truth(project):
    task_setup.add_task(project, "claim_truth", "claim", "false,true", "true")


@pytest.fixture
def label(load):
    """Label one case's answer: `label(correctness="wrong", support=["supported", "unsupported"])`."""

    def run(case="q", run="v1", role="human", rater="ann", **values):
        rows = []
        for task, value in values.items():
            row = {"case_id": case, "run": run, "task": task}
            if isinstance(value, str):
                rows.append(row | {"label": value})
            else:
                parts = (
                    part if isinstance(part, dict) else {"claim": n, "label": part}
                    for n, part in enumerate(value, 1)
                )
                rows += [row | part for part in parts]
        load("labels", rows, "--as", role, "--rater", rater)

    return run


@pytest.fixture
def score(annotator):
    return lambda *options, run="v1": json.loads(annotator("score", run, "--json", *options).stdout)
