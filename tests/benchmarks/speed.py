"""Time every command and every page, on generated projects of each size or on a copy of a real one.

python -m tests.benchmarks.speed [--cases 100 1000 10000] [--chunks 100000]
python -m tests.benchmarks.speed --project annotator.db
"""

import argparse
import json
import os
import re
import subprocess
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from contextlib import closing, contextmanager
from itertools import count
from pathlib import Path
from statistics import median
from urllib.parse import quote

from annotator.store import Project, cases, runs, search, settings, tasks
from annotator.team import people
from annotator.web import create_app
from tests.benchmarks import generated
from tests.routes import routes
from tests.served import COMMAND, Server, Visitor

NOT_PAGES = {"static", "access.sign_in", "access.switch_language"}
AN_ITEM = ["answerable", 1, None, None, None, None]
ids = count()


class Timings:
    def __init__(self):
        self.rows = {}

    def record(self, name, text):
        self.rows[name] = text

    @contextmanager
    def taking(self, samples):
        start = time.perf_counter()
        yield
        samples.append(1000 * (time.perf_counter() - start))

    def command(self, name, database, *arguments):
        with self.taking(taken := []):
            quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
            process = subprocess.Popen([COMMAND, "--db", database, *arguments], cwd=database.parent, **quiet)
            _, status, usage = os.wait4(process.pid, 0)
        failed = f", exit {os.waitstatus_to_exitcode(status)}" if status else ""
        self.record(f"`{name}`", f"{taken[0] / 1000:.2f} s, {usage.ru_maxrss // 1024} MiB{failed}")


def write_files(folder, size, corpus_size, people):
    writer = generated.Writer(seed=size)
    chunks = generated.corpus(writer, corpus_size)
    generated.write(folder / "corpus.jsonl", chunks)
    generated.write(folder / "run.jsonl", generated.run(writer, size, chunks))
    for name, raters in {
        "people": {f"p{n}": 0.02 for n in range(people)},
        "judges": {"j1": 0.1, "j2": 0.2},
    }.items():
        rows = (row for rater in raters.items() for row in generated.labels(size, corpus_size, *rater))
        generated.write(folder / f"{name}.jsonl", rows)


def build(timings, database):
    timings.command("import run", database, "import", "run", "run.jsonl", "--name", "v1")
    timings.command("import corpus", database, "import", "corpus", "corpus.jsonl")
    timings.command("import labels --as human", database, "import", "labels", "people.jsonl", "--as", "human")
    timings.command(
        "import labels --as judge", database, "import", "labels", "judging.jsonl", "--as", "judge"
    )


def time_commands(timings, project):
    run = next((run.name for run in runs.load(project).values()), "")
    for name, arguments in {
        "calibrate": ["calibrate", "--json"],
        "score": ["score", run, "--json"],
        "check --init": ["check", "--init"],
        "check": ["check"],
        "export gold": ["export", "gold"],
        "export labels": ["export", "labels"],
        "backup": ["backup", "backup.db"],
        "invite": ["invite", "guest"],
    }.items():
        timings.command(name, project.path, *arguments)


def time_labelling(timings, project, server):
    expert, known_tasks = Visitor(server, people.invite(project, "expert")), tasks.load(project)
    saves, submits, searches = [], [], []
    page = expert.get("/label/")
    while len(submits) < 40 and (state := re.search(r'id="state">(.*?)</script>', page)):
        for question in json.loads(state[1])["questions"]:
            if question["asked"]:
                with timings.taking(saves):
                    expert.save(str(next(ids)), question["item"], known_tasks[question["item"][0]].scale[-1])
        with timings.taking(submits):
            page = expert.post(re.search(r'data-address="(.*?)"', page)[1])
    for case in cases.load(project)[:40]:
        for query in (case.question, case.question[:12]):
            with timings.taking(searches):
                expert.get(f"/label/1/search?q={quote(query)}")
    timings.record("Save a label", f"{median(saves):.1f} ms")
    timings.record("Submit, and get the next step", f"{median(submits):.1f} ms")
    timings.record("Search (slowest)", f"{median(searches):.0f} ms ({max(searches[1:]):.0f})")


def time_many_saving(timings, project, server, people=20, each=100):
    def save(visitor):
        for _ in range(each):
            visitor.save(str(next(ids)), AN_ITEM, "yes")

    visitors = [Visitor(server, people.invite(project, f"load-{n}")) for n in range(people)]
    with ThreadPoolExecutor(people) as pool, timings.taking(taken := []):
        list(pool.map(save, visitors))
    timings.record(f"{people} people saving flat out", f"{1000 * people * each / taken[0]:.0f} a second")


def time_pages(timings, project, server):
    lead = Visitor(server, server.lead_token)
    for endpoint, _, address in routes(create_app(project), "GET"):
        taken = []
        while endpoint not in NOT_PAGES and len(taken) < 6 and sum(taken[1:]) < 2000:
            lead.save(str(next(ids)), AN_ITEM, "yes")  # or a page could answer from what it kept
            lead.post_form("/reveal", page=address)
            with timings.taking(taken):
                lead.get(address)
        if taken and lead.response.status == 200:
            timings.record(address, f"{median(taken[1:]):.0f} ms ({taken[0]:.0f})")


def time_project(timings, database):
    with closing(Project(database)) as project:
        time_commands(timings, project)
        with timings.taking(taken := []):
            while search.index_some(project, 1000):
                pass
        timings.record("Search index, in the background", f"{taken[0] / 1000:.1f} s")
        settings.save(project, overlap=100)  # so that there is work left to time
        with timings.taking(taken := []):
            server = Server("--db", database, "serve")
            Visitor(server, server.lead_token)
        with server:
            memory = subprocess.check_output(["ps", "-o", "rss=", "-p", str(server.process.pid)])
            timings.record("Start to first page", f"{taken[0] / 1000:.2f} s, {int(memory) // 1024} MiB")
            time_labelling(timings, project, server)
            time_pages(timings, project, server)
            time_many_saving(timings, project, server)
    return timings


def time_later_work(timings, database):
    timings.command("judge baseline", database, "judge", "baseline", "--task", "support")
    timings.command("import run, a second", database, "import", "run", "run.jsonl", "--name", "v2")
    timings.command("score --against", database, "score", "v2", "--against", "v1")
    timings.command("import corpus --version", database, "import", "corpus", "corpus.jsonl", "--version", "2")


def apart(function, *arguments):
    """In a process of its own: a command's peak memory includes that of the process that starts it."""
    with ProcessPoolExecutor(1) as pool:
        return pool.submit(function, *arguments).result()


def column(source, chosen):
    """The timings of one project: a real one's path, or the number of cases to generate."""
    timings = Timings()
    with tempfile.TemporaryDirectory() as folder:
        database = Path(folder, "project.db")
        if chosen.project:
            Project(source).backup(database)
            return apart(time_project, timings, database).rows
        apart(write_files, database.parent, source, chosen.chunks, chosen.people)
        build(timings, database)
        timings = apart(time_project, timings, database)
        time_later_work(timings, database)
    return timings.rows


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--cases", type=int, nargs="+", default=[100, 1000, 10_000])
    parser.add_argument("--chunks", type=int, default=100_000)
    parser.add_argument("--people", type=int, default=2)
    parser.add_argument("--project", type=Path, nargs="+")
    chosen = parser.parse_args()
    columns = {
        getattr(source, "stem", source): column(source, chosen) for source in chosen.project or chosen.cases
    }
    print("| |", *(f"{heading} |" for heading in columns))
    print("|---" * (len(columns) + 1) + "|")
    for name in dict.fromkeys(name for rows in columns.values() for name in rows):
        print(f"| {name} |", *(f"{rows.get(name, '')} |" for rows in columns.values()))


if __name__ == "__main__":
    main()
