"""How often a recheck fails, and how much nightly judging stores.

python -m tests.benchmarks.judging rechecks [TRIALS]
python -m tests.benchmarks.judging nights [NIGHTS]
"""

import json
import os
import sys
import tempfile
from pathlib import Path
from unittest.mock import patch
from uuid import uuid4

import numpy as np
from click.testing import CliRunner

from annotator import api
from annotator.cli import main
from annotator.judging import prompts
from annotator.judging.client import Client
from tests.benchmarks import generated
from tests.judging.scripted import completion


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
    """Each night, three judges label a new run of 100 answers. The replies are made up in this process."""
    writer = generated.Writer(1)
    chunks, sent = generated.corpus(writer, 1000), []

    async def reply(client, unsent):
        sent.append(len(json.dumps(prompts.as_sent(unsent), ensure_ascii=False).encode()))
        content = {"reason": writer.text(200, 1), "label": "supported", "confidence": 0.9}
        body = {
            "id": f"chatcmpl-{uuid4().hex}",
            "object": "chat.completion",
            **completion(json.dumps(content))[1],
        }
        return unsent._replace(status=200, reply=json.dumps(body), model=body["model"]), 0

    os.environ["OPENAI_BASE_URL"] = "http://127.0.0.1:1/v1"
    with tempfile.TemporaryDirectory() as folder, patch.object(Client, "_send", reply):
        path, rows = Path(folder, "project.db"), list(generated.run(writer, 100, chunks))
        for night in range(1, count + 1):
            answers = (row["answer"] for row in generated.run(writer, 100, chunks))
            with api.open(path, create=True) as project:
                project.add_run([row | {"answer": next(answers)} for row in rows], name=str(night))
            for judge in "abc":
                options = [judge, "--task", "support", "--model", judge, "--run", str(night)]
                assert CliRunner().invoke(main, ["--db", str(path), "judge", *options]).exit_code == 0
            print(f"{night}: {sum(sent) / 1e6:.0f} MB sent, {path.stat().st_size / 1e6:.1f} MB stored")


if __name__ == "__main__":
    {"rechecks": rechecks, "nights": nights}[sys.argv[1]](*map(int, sys.argv[2:]))
