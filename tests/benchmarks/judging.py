"""How often a recheck fails, and how much nightly judging stores. The figures are in docs/judges.md.

python -m tests.benchmarks.judging rechecks [TRIALS]
python -m tests.benchmarks.judging nights [NIGHTS]
"""

import json
import os
import random
import sys
import tempfile
import threading
from http.server import ThreadingHTTPServer
from pathlib import Path

import numpy as np
from click.testing import CliRunner

from annotator import api
from annotator.cli import main
from tests.judging.scripted import Handler, completion


def rechecks(trials=1000):
    """Cases have 2 to 6 items, of which 30% are bad. Cases differ in how hard they are.

    Asked again, the judge draws a share of its labels anew, and a lenient one passes a share blindly.
    """
    from annotator.judging.drift import CaseChanges, failures
    from annotator.stats.bands import JudgedItems, find_bands
    from annotator.stats.verdict import FAILS, PASSES

    rng = np.random.default_rng(1)

    def fails(cases, error, redrawn, lenient):
        case = np.repeat(np.arange(cases), rng.integers(2, 7, cases))
        good, chance = rng.random(len(case)) > 0.3, error * rng.gamma(2, 0.5, cases)[case]
        first, other = rng.random((2, len(case))) < chance
        second = np.where(rng.random(len(case)) < redrawn, other, first)
        before, after = good ^ first, (good ^ second) | (rng.random(len(case)) < lenient)

        def has_rule(passed):
            sides = (np.where(each, PASSES, FAILS) for each in (good, passed))
            return bool(find_bands(JudgedItems(case, *sides, np.zeros_like(case), {}), 0.2, {}))

        moved = after.astype(int) - before
        changes = np.bincount(case, moved * ~good), np.bincount(case, -moved * good)
        lost = has_rule(before) and not has_rule(after)
        return lost, bool(failures(CaseChanges(*changes), lost_rule=lost))

    print("cases error redrawn lenient lost_rule fails")
    for redrawn, lenient in (0.2, 0), (1, 0), (0.2, 0.4):
        for cases in 30, 100:
            for error in 0.02, 0.05, 0.1, 0.15, 0.25:
                found = np.array([fails(cases, error, redrawn, lenient) for _trial in range(trials)])
                shares = (f"{share:.1%}" for share in found.mean(0))
                print(cases, error, redrawn, lenient, *shares, flush=True)


def nights(count=50):
    """Each night, three judges label 100 new answers, of four claims on five 1,000-character passages."""
    rng = random.Random(1)
    words = ["".join(rng.choices("etaoinshrdlucmfw", k=rng.randint(2, 9))) for _word in range(5000)]

    def sentence(length):
        return " ".join(rng.choices(words, k=length)).capitalize() + "."

    def script(request):
        status, body = completion(
            json.dumps({"reason": sentence(30), "label": "supported", "confidence": 0.9})
        )
        return status, {"id": f"chatcmpl-{rng.getrandbits(120):x}", "object": "chat.completion", **body}

    passages = [{"id": f"p{number}", "text": sentence(155)} for number in range(500)]
    with tempfile.TemporaryDirectory() as folder, ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.script, path = script, Path(folder, "project.db")
        os.environ["OPENAI_BASE_URL"] = f"http://127.0.0.1:{server.server_port}/v1"
        threading.Thread(target=server.serve_forever, daemon=True).start()
        for night in range(count):
            server.requests, answers = (
                [],
                (" ".join(sentence(15) for _claim in range(4)) for _case in range(100)),
            )
            rows = [
                {"question": f"Question {n}?", "answer": answer, "retrieved": passages[5 * n : 5 * n + 5]}
                for n, answer in enumerate(answers)
            ]
            with api.open(path, create=True) as project:
                project.add_run(rows, name=f"night {night}")
            for judge in "abc":
                options = [judge, "--task", "support", "--model", judge, "--run", f"night {night}"]
                assert CliRunner().invoke(main, ["--db", str(path), "judge", *options]).exit_code == 0
            sent = sum(len(json.dumps(request)) for request in server.requests)
            print(
                f"night {night + 1}: {sent / 1e6:.1f} MB sent, {path.stat().st_size / 1e6:.1f} MB in all",
                flush=True,
            )


if __name__ == "__main__":
    {"rechecks": rechecks, "nights": nights}[sys.argv[1]](*map(int, sys.argv[2:]))
