"""What docs/logs.md says of picking. Run it with `python -m tests.benchmarks.logs`."""

import tempfile
from pathlib import Path
from statistics import mean

from annotator import api
from tests.logs.traffic import topics_of_random_traces, zipf_log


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


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        coverage(Path(name))
