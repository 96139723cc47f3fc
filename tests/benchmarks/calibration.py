"""The processor time of the calibration pages, on a seeded project with 3 annotators and 2 judges.

python -m tests.benchmarks.calibration [CASES | PROJECT_FILE]
"""

import gc
import sys
import tempfile
from pathlib import Path
from statistics import median
from time import thread_time

from annotator import formats, importing, team
from annotator.store import Project, settings
from annotator.web import create_app
from tests.benchmarks import generated

PAGES = ("", "ranking", "compare", "people", "sample", "report.html")


def fill(project, cases):
    def add(kind, rows, **options):
        path = generated.write(project.path.with_suffix(".jsonl"), rows)
        importing.add(project, formats.read(path, kind), importing.ImportOptions(run="run", **options))

    writer, size = generated.Writer(0), 10 * cases
    add("run", generated.run(writer, cases, generated.corpus(writer, size)))
    for role, raters, mistakes in (("human", "abc", 0.03), ("judge", "xy", 0.15)):
        for rater in raters:
            add("labels", generated.labels(cases, size, rater, mistakes), role=role, rater=rater)


def measure(project):
    client = create_app(project).test_client()
    client.get(f"/in/{team.invite(project, 'benchmark', lead=True)}")

    def milliseconds(page, change):
        if change:
            settings.save(project, benchmark=thread_time())
        start = thread_time()
        assert client.get(f"/calibration/{page}").status_code == 200
        return 1000 * (thread_time() - start)

    for page in PAGES:
        changed, again = (median(milliseconds(page, change) for _ in range(7)) for change in (True, False))
        print(f"/calibration/{page:12} {changed:6.0f} ms after a change, {again:6.0f} ms again")


def main(source="100"):
    gc.set_threshold(200_000)  # as the command does
    with tempfile.TemporaryDirectory() as folder:
        copy = Path(folder, "benchmark.db")
        if source.isdigit():
            fill(Project(copy, create=True), int(source))
        else:
            Project(Path(source)).backup(copy)
        measure(Project(copy))


if __name__ == "__main__":
    main(*sys.argv[1:])
