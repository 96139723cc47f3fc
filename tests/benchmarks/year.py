"""100 gold cases, alone and after a year: 50 judged nightly runs, and a log of 50,000 traces with a check."""

import tempfile
from contextlib import closing
from pathlib import Path

from annotator import api
from annotator.store import Project, search, settings
from tests.benchmarks import generated
from tests.benchmarks.timings import Timings, resident_mib

CASES, NIGHTS, TRACES = 100, 50, 50_000
COMMANDS = ["export gold", "calibrate --json"]
PAGES = ["/label/", "/overview", "/review/", "/calibration/", "/data/gold"]


def build(folder):
    alone, after = folder / "alone.db", folder / "after.db"
    rows = generated.gold_set(alone, CASES)
    with closing(Project(alone)) as project:
        settings.save(project, overlap=100)  # so that there is work left to time
        project.backup(after)
    with api.open(after) as project:
        for night in range(NIGHTS):
            project.add_run(generated.later_run(rows, night), name=f"night {night}")
            judged = (row for judge in generated.JUDGES.items() for row in generated.labels(CASES, *judge))
            on_answers = (row for row in judged if row["task"] not in ("relevance", "answerable"))
            project.add_labels(on_answers, role="judge", run=f"night {night}")
        project.add_log(generated.traffic(TRACES, 20_000), name="traffic")
        project.sample("traffic")  # which stores each trace as a case and an answer
    for path in (alone, after):
        with closing(Project(path)) as project:
            while search.index_some(project, 1000):
                pass
    return Timings(alone), Timings(after)


def measure(timings):
    """Seconds and MiB. Each page has a server of its own, so that the memory is that page's."""
    found = {f"`{line}`": min(timings.command(line) for _ in range(3)) for line in COMMANDS}
    for address in PAGES:
        with timings.served():
            found[address] = timings.page(address)[0], resident_mib(timings.server)
    for name, figures in found.items():
        timings.record(name, *figures)
    return found


def compare():
    with tempfile.TemporaryDirectory() as folder:
        alone, after = build(Path(folder))
        before, later = measure(alone), measure(after)
    ratios = {
        heading: {name: f"{later[name][place] / before[name][place]:.2f}" for name in before}
        for place, heading in enumerate(("Ratio of time", "Ratio of memory"))
    }
    return {"Alone": alone.rows, "After a year": after.rows, **ratios}
