"""Time scoring and re-chunking on generated projects: python tests/benchmarks/scoring.py [CASES ...]"""

import json
import random
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from annotator import formats, importing, team
from annotator.store import Project
from annotator.web import create_app

CHUNKS_PER_CASE = 10
PAGES = ("/runs/2", "/runs/2?judge=judge", "/runs/2/cases", "/runs/2/cases/1", "/runs/2/compare?baseline=1")


def load(project, kind, rows, **options):
    path = project.path.with_name("rows.jsonl")
    path.write_text("\n".join(map(json.dumps, rows)))
    importing.add(project, formats.read(path, kind), importing.ImportOptions(**options))


def sentence(case, n):
    return f"Under rule {n} of policy {case}, staff may claim {case * 7 + n} euros for each day away. "


def corpus(cases, size):
    for case in range(cases):
        text = "".join(sentence(case, n) for n in range(5 * CHUNKS_PER_CASE))
        for n, start in enumerate(range(0, len(text.strip()), size)):
            yield {"id": f"{case}-{n}", "doc_id": str(case), "text": text[start : start + size]}


def case_row(case):
    quotes = (sentence(case, n).strip() for n in (0, 3))
    points = [{"text": quote, "evidence": [{"chunk_id": f"{case}-0", "quote": quote}]} for quote in quotes]
    return {"id": case, "question": f"Policy {case}?", "slice": f"s{case % 8}", "key_points": points}


def answers(cases, chance):
    for case in range(cases):
        found = [f"{case}-{n}" for n in chance.sample(range(CHUNKS_PER_CASE), CHUNKS_PER_CASE)]
        yield {"case_id": case, "answer": "One.[1] Two.[2] Three.[1]", "retrieved_chunk_ids": found}


def labels(cases):
    for case in range(cases):
        for n in range(CHUNKS_PER_CASE):
            yield {"case_id": case, "chunk_id": f"{case}-{n}", "label": "complete" if n < 2 else "topical"}
        for run in "ab":
            yield {"case_id": case, "run": run, "task": "correctness", "label": "correct"}
            for claim in (1, 2, 3):
                yield {"case_id": case, "run": run, "task": "support", "claim": claim, "label": "supported"}


def build(path, cases):
    """Two runs, labelled in full by one person and one judge."""
    project = Project(path, create=True)
    load(project, "corpus", corpus(cases, 360), version="v1")
    load(project, "cases", map(case_row, range(cases)))
    for run in "ab":
        load(project, "run", answers(cases, random.Random(run)), run=run)
    load(project, "labels", labels(cases), role="human", rater="person")
    load(project, "labels", labels(cases), role="judge", rater="judge")
    return project


def signed_in(project):
    app = create_app(project)
    app.config["WTF_CSRF_ENABLED"] = False
    client = app.test_client()
    client.get(f"/in/{team.invite(project, 'lead', lead=True)}")
    return client


def seconds(work, *arguments, **options):
    start = time.process_time()
    work(*arguments, **options)
    return time.process_time() - start


def main(cases):
    with TemporaryDirectory() as folder:
        project = build(Path(folder) / "project.db", cases)
        client = signed_in(project)
        for page in PAGES:
            assert client.post("/reveal", data={"page": page}, follow_redirects=True).status_code == 200
            print(f"{cases} cases  {seconds(client.get, page):.2f} s  {page}")
        spent = seconds(load, project, "corpus", corpus(cases, 500), version="v2")
        print(f"{cases} cases  {spent:.2f} s  importing the corpus cut anew")


if __name__ == "__main__":
    import gc

    gc.set_threshold(200_000)  # as the command does
    for count in sys.argv[1:] or (100, 1000):
        main(int(count))
