import json
from pathlib import Path

from annotator.model.items import items_of
from annotator.model.material import Materials
from annotator.store import dossiers, tasks


def test_an_answer_is_held_to_the_gold_of_its_own_version(project, version, case, load, lead, annotator):
    version("v1", a="Staff get 5 days.")
    case({"a": "complete"}, [("a", "get 5 days")])
    load("run", [{"case_id": "q", "answer": "5 days.", "retrieved_chunk_ids": ["a"]}], "--name", "old")
    said = {"correctness": "correct", "faithfulness": "faithful"}
    rows = [{"case_id": "q", "run": "old", "task": task, "label": label} for task, label in said.items()]
    load("labels", rows, "--as", "human", "--rater", "ann")
    version("v2", a="Staff get 15 days.")
    kept = {"chunk": 2, "grade-2": "complete", "quote-2": "get 15 days"}
    lead.post("/runs/evidence/1", data=kept | {"point-p0": "get 15 days"})

    exported = annotator("export", "gold", "-o", "gold.jsonl")
    line = json.loads(Path("gold.jsonl").read_text(encoding="utf-8"))
    assert line["key_points"][0]["text"] == "get 15 days"
    assert line["answers"][0]["labels"] == {"faithfulness": "faithful"}
    assert "q (old)" in exported.stderr

    [dossier], known = dossiers.load(project), tasks.load(project)
    for task, field in [("correctness", "reference"), ("coverage", "key_point")]:
        [item] = items_of(dossier, known[task])
        assert "get 5 days" in dict(Materials(dossier, known).of(item, ["answer", field]))[field]
