"""Time the review pages on copies of the demo: `python -m tests.benchmarks.review 1000`."""

import json
import statistics
import sys
import tempfile
import time
from pathlib import Path

from annotator import demo, formats, importing, team
from annotator.judging import holdout
from annotator.store import Project, settings
from annotator.web import create_app

FILES = [
    ("cases", "cases", {}),
    *(("run", f"run-{name}", {"run": name}) for name in demo.RUNS),
    *(("labels", f"labels-{name}", {"role": "human"}) for name in demo.RATERS),
    *(("labels", f"judge-{name}", {"role": "judge"}) for name in demo.JUDGES),
]


def build(folder, copies):
    project = Project(folder / "project.db", create=True)
    importing.add(project, formats.read(demo.FOLDER / "corpus.jsonl", "corpus"), importing.ImportOptions())
    for kind, name, options in FILES:
        rows = [json.loads(line) for line in (demo.FOLDER / f"{name}.jsonl").read_text("utf-8").splitlines()]
        id = "id" if kind == "cases" else "case_id"
        lines = (json.dumps(row | {id: f"{row[id]}-{n}"}) for n in range(copies) for row in rows)
        (folder / "rows.jsonl").write_text("\n".join(lines))
        importing.add(project, formats.read(folder / "rows.jsonl", kind), importing.ImportOptions(**options))
    holdout.open_mistakes(project, split=False)
    settings.save(project, overlap=1)
    return project


def timed(call, *arguments, **options):
    start = time.perf_counter()
    response = call(*arguments, follow_redirects=True, **options)
    if response.status_code != 200:
        raise SystemExit(f"{response.request.url}: {response.status}")
    return response, 1000 * (time.perf_counter() - start)


def main(cases):
    with tempfile.TemporaryDirectory() as folder:
        project = build(Path(folder), cases // 40)
        app = create_app(project)
        app.config["WTF_CSRF_ENABLED"] = False
        client = app.test_client()
        client.get(f"/in/{team.invite(project, 'lead', lead=True)}")
        print(f"{project.value('select count(*) from labels')} labels")
        for name in ("queues, first time", "queues"):
            print(f"{name}: {timed(client.get, '/review/')[1]:.0f} ms")
        query, moves, rulings = "queue=judge&only=correctness", [], []
        for _ in range(15):
            response, took = timed(client.get, f"/review/next?{query}")
            query = response.request.query_string.decode()
            moves.append(took)
            rulings.append(timed(client.post, f"/review/rule?{query}", data={"value": "wrong"})[1])
        print(f"next item: {statistics.median(moves):.0f} ms\nruling: {statistics.median(rulings):.0f} ms")
        print(f"history: {timed(client.get, '/review/history')[1]:.0f} ms")


if __name__ == "__main__":
    main(int(sys.argv[1]))
