"""What docs/logs.md says of picking and of speed. Run it with `python -m tests.benchmarks.logs`."""

import gc
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path
from statistics import mean

from annotator import api
from annotator.store import Project
from annotator.team import people
from annotator.web import create_app
from tests.benchmarks import generated
from tests.logs.traffic import topics_of_random_traces, zipf_log

PAGES = ["", "?page=900", "?text=eta", "?feedback=disliked&since=2026-10-09", "?field=user&value=u7", "/pick"]


def coverage(folder):
    for language in ("en", "zh"):
        for size, topics in ((400, 60), (2_000, 200)):
            picked, drawn = [], []
            for seed in range(10, 20):
                rows = list(zipf_log(language, size, seed, topics))
                topic_of = {row["question"]: row["topic"] for row in rows}
                with api.open(folder / f"{language}-{size}-{seed}.db", create=True) as project:
                    project.add_log(rows, name="traffic")
                    picked.append(len({topic_of[case["question"]] for case in project.pick("traffic", 40)}))
                drawn.append(topics_of_random_traces(rows, 40))
            least = min(ours / theirs for ours, theirs in zip(picked, drawn, strict=True))
            print(
                f"{language}, {size} traces on {topics} topics: picked {mean(picked):.1f}, "
                f"random {mean(drawn):.1f}, ratio {mean(picked) / mean(drawn):.2f}, at least {least:.2f}"
            )


@contextmanager
def timed(what):
    processor, clock = time.process_time(), time.perf_counter()
    yield
    print(f"{what}: {time.perf_counter() - clock:.2f} s, processor {time.process_time() - processor:.2f} s")


def traffic(size):
    """No question is asked twice, which is the most work for folding and picking."""
    writer = generated.Writer(0)
    for number, row in enumerate(generated.run(writer, size, generated.corpus(writer, 20_000))):
        feedback = {0: "down", 1: "up"}.get(number % 10)
        yield row | {
            "date": f"2026-10-{number % 30 + 1:02}",
            "user": f"u{number % 5000}",
            "feedback": feedback,
        }


def speed(folder):
    for size in (10_000, 50_000):
        file, path = generated.write(folder / "log.jsonl", traffic(size)), folder / f"{size}.db"
        with api.open(path, create=True) as project, timed(f"Import {size} traces"):
            project.add_log(file, name="traffic")
        print(f"File {file.stat().st_size / 1e6:.0f} MB, project {path.stat().st_size / 1e6:.0f} MB")
    project = Project(path)
    lead = create_app(project).test_client()
    lead.get(f"/in/{people.invite(project, 'lead', lead=True)}")
    for page in PAGES:
        with timed(f"/logs/1{page}"):
            assert lead.get(f"/logs/1{page}").status_code == 200


if __name__ == "__main__":
    gc.set_threshold(200_000)  # as the command does
    with tempfile.TemporaryDirectory() as name:
        coverage(Path(name))
        speed(Path(name))
