"""Time the pages, the commands and the Python API, at a usual size and at ten times that.

python -m tests.benchmarks.speed [PART...] [--sizes 1 10]
python -m tests.benchmarks.speed --project annotator.db      every page of a copy of a real project
"""

import argparse
import tempfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path
from statistics import median
from urllib.parse import quote

from annotator import api
from annotator.store import Project, cases, search, settings, tasks
from annotator.team import people
from annotator.web import create_app
from tests.benchmarks import generated, year
from tests.benchmarks.timings import AN_ITEM, Timings, ids, resident_mib, taking
from tests.routes import routes
from tests.served import Server, Visitor

NOT_PAGES = {"static", "access.sign_in", "access.switch_language"}
LOG_PAGES = ["", "?page=90", "?text=eta", "?feedback=disliked&since=2026-10-09", "/pick"]


def labelling(timings, size):
    """What an expert waits for, in 100 cases."""
    generated.gold_set(timings.database, 100 * size)
    with closing(Project(timings.database)) as project:
        settings.save(project, overlap=100)  # so that there is work left to time
        search.index_some(project, search.backlog(project))
        tokens = [people.invite(project, f"expert {n}") for n in range(20)]
        scales = {name: task.scale for name, task in tasks.load(project).items()}
    starts = []
    for _ in range(5):
        with taking(starts):
            server = Server("--db", timings.database, "serve")
            Visitor(server, tokens[0]).get("/label/")
        with server:
            idle = resident_mib(server)
    timings.record("Start, until the labelling page", median(starts), idle)
    with timings.served():
        timings.labelling(tokens[0], scales)
        _many_saving(timings, [Visitor(timings.server, token) for token in tokens])


def _many_saving(timings, visitors, each=100):
    def save(visitor):
        for _ in range(each):
            visitor.save(next(ids), AN_ITEM, "yes")

    with ThreadPoolExecutor(len(visitors)) as pool, taking(taken := []):
        list(pool.map(save, visitors))
    timings.rows[f"{len(visitors)} people saving flat out"] = (
        f"{len(visitors) * each / taken[0]:.0f} a second"
    )


def files(timings, size):
    """Importing 1,000 traces, and exporting 100 labelled cases."""
    generated.write(timings.folder / "traces.jsonl", generated.traffic(1000 * size, 10_000 * size))
    for kind in ("run", "log"):
        new = Timings(timings.folder / f"{kind}.db")
        new.rows = timings.rows
        new.command(f"import {kind} traces.jsonl --name v1")
    generated.gold_set(timings.database, 100 * size)
    timings.command("export gold")
    timings.call("gold")
    with timings.served():
        timings.page("/data/gold")


def reports(timings, size):
    """Every page and every report, in 100 cases."""
    generated.gold_set(timings.database, 100 * size)
    for line in ("status", "calibrate --json", "score v1 --json", "check --init", "check", "export labels"):
        timings.command(line)
    timings.command("backup backup.db")
    timings.call("status")
    timings.call("calibrate")
    _every_page(timings)


def _every_page(timings):
    with closing(Project(timings.database)) as project:
        app = create_app(project)
    with timings.served():
        for endpoint, _, address in routes(app, "GET"):
            if endpoint not in NOT_PAGES:
                timings.page(address)
        timings.rows["The server's memory after them all"] = f"{resident_mib(timings.server)} MiB"


def runs(timings, size):
    """A later run of 100 cases: its scores and cost, asking, a check, and undoing its import."""
    rows = generated.gold_set(timings.database, 100 * size)
    for night in (2, 3, 4):
        generated.write(timings.folder / f"v{night}.jsonl", generated.later_run(rows, night))
    for line in ("import run v2.jsonl --name v2", "score v2 --against v1", "ask v2 --dry-run", "sample v2"):
        timings.command(line)
    timings.command("ask v2")
    timings.command("undo --yes")
    timings.call("add_run", timings.folder / "v3.jsonl", name="v3")
    timings.call("sample", "v3")
    timings.call("ask", "v3")
    with timings.served():
        timings.upload("v4.jsonl", kind="run", name="v4")
        for address in (
            "/runs/",
            "/runs/2",
            "/runs/2/asking",
            "/runs/2/compare?baseline=1",
            "/data/history/",
        ):
            timings.page(address)


def logs(timings, size):
    """A log of 5,000 traces in which no question is asked twice, which is the most work for picking."""
    generated.write(timings.folder / "log.jsonl", generated.traffic(5000 * size, 2000 * size))
    timings.command("import log log.jsonl --name traffic")
    timings.command("pick traffic")
    timings.call("pick", "traffic")
    with timings.served():
        for page in LOG_PAGES:
            timings.page(f"/logs/1{page}")
        timings.upload("log.jsonl", kind="log", name="again")
    timings.command("undo --yes")
    timings.command("sample traffic")


def judges(timings, size):
    """In 100 cases: the baseline, which needs no model, a panel's rule, and a judge's file."""
    rows = generated.gold_set(timings.database, 100 * size)
    generated.write(timings.folder / "traces.jsonl", rows)
    timings.command("judge baseline --task support")
    timings.command("panel both j1 j2")
    timings.command("calibrate")
    timings.command("export judge baseline -o judge.json")
    timings.command("apply judge.json traces.jsonl")
    judge, taken = api.load_judge(timings.folder / "judge.json"), []
    for row in rows[:20]:
        with taking(taken):
            judge.apply(row)
    timings.record("Python: `apply`, one trace", median(taken))
    with timings.served():
        for address in ("/calibration/", "/calibration/panel", "/judges/", "/judges/1"):
            timings.page(address)


def corpus(timings, size):
    """100 cases over 10,000 chunks: importing, searching, and cutting the corpus anew."""
    chunks = generated.corpus(generated.Writer(0), 10_000 * size)
    generated.write(timings.folder / "corpus.jsonl", chunks)
    generated.write(timings.folder / "recut.jsonl", generated.recut(chunks))
    timings.command("import corpus corpus.jsonl")
    generated.gold_set(timings.database, 100)
    with closing(Project(timings.database)) as project:
        with taking(taken := []):
            while search.index_some(project, 1000):
                pass
        questions = [case.question for case in cases.load(project)[:40]]
    timings.record("Search index, in the background", taken[0])
    with timings.served():
        taken = []
        for query in questions + [question[:12] for question in questions]:
            with taking(taken):
                timings.lead.get(f"/label/1/search?q={quote(query)}")
    timings.record("Search", median(taken))
    timings.command("import corpus recut.jsonl --version 2")


def copy_of(timings, path):
    with closing(Project(path)) as project:
        project.backup(timings.database)
    _every_page(timings)


def measure(part, argument):
    with tempfile.TemporaryDirectory() as folder:
        timings = Timings(Path(folder, "project.db"))
        part(timings, argument)
    return timings.rows


def print_table(title, columns):
    print(f"\n{title}\n\n| |", *(f"{heading} |" for heading in columns))
    print("|---" * (len(columns) + 1) + "|")
    for name in dict.fromkeys(name for rows in columns.values() for name in rows):
        print(f"| {name} |", *(f"{rows.get(name, '')} |" for rows in columns.values()), flush=True)


def main():
    parts = {part.__name__: part for part in (labelling, files, reports, runs, logs, judges, corpus)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("parts", nargs="*", metavar="PART", help=", ".join([*parts, "year"]))
    parser.add_argument("--sizes", type=int, nargs="+", default=[1, 10])
    parser.add_argument("--project", type=Path)
    chosen = parser.parse_args()
    if unknown := set(chosen.parts) - {*parts, "year"}:
        parser.error(f"There is no part {unknown.pop()}.")
    if chosen.project:
        print_table("Every page", {chosen.project.name: measure(copy_of, chosen.project)})
        return
    for name in chosen.parts or [*parts, "year"]:
        if name == "year":
            print_table(year.__doc__, year.compare())
        else:
            print_table(parts[name].__doc__, {f"× {n}": measure(parts[name], n) for n in chosen.sizes})


if __name__ == "__main__":
    main()
