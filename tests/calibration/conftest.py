import json
import re
from html import unescape

import pytest

from annotator.blindness import test_split
from annotator.store import raters


class Study:
    """Cases c0, c1, … with one answer each, and labels given as one letter a case."""

    def __init__(self, project, annotator, load):
        self.project, self.annotator, self.load = project, annotator, load

    def answers(self, count, run="v1", claims=1, slice=lambda case: "even" if case % 2 == 0 else "odd"):
        rows = [
            {
                "case_id": f"c{case}",
                "question": f"Question {case}?",
                "slice": slice(case),
                "retrieved": [
                    {"id": f"{run}-{case}-{n}", "text": f"Passage {run} {case} {n}."} for n in range(2)
                ],
                "answer": " ".join(f"Claim {n} of {run}." for n in range(claims)),
            }
            for case in range(count)
        ]
        self.load("run", rows, "--name", run)

    def rows(self, rater, rows, *options, role=None, run="v1"):
        role = role or ("human" if rater in ("ann", "bob", "cy") else "judge")
        self.load("labels", rows, "--as", role, "--rater", rater, "--run", run, *options)

    def say(self, rater, letters, *, run="v1", **fields):
        """On correctness: Correct, Partial, Wrong, ? for off the scale, and a dot for no label."""
        values = {"C": "correct", "P": "partial", "W": "wrong", "?": "banana"}
        rows = [
            {"case_id": f"c{case}", "task": "correctness", "label": values[letter], **fields}
            for case, letter in enumerate(letters)
            if letter != "."
        ]
        self.rows(rater, rows, run=run)

    def score(self, rater, scores, *options, task="correctness"):
        rows = [{"case_id": f"c{case}", "task": task, "score": score} for case, score in enumerate(scores)]
        self.rows(rater, rows, *options)

    def key(self, name):
        return raters.named(self.project, name).key

    def open_mistakes(self, split=False):
        test_split.decide(self.project, draw=split)
        return test_split.hidden_cases(self.project)

    def figures(self, *options):
        return json.loads(self.annotator("calibrate", "--json", *options).stdout, parse_constant=pytest.fail)

    def judge(self, name="judge", *options, task="correctness", slice=None):
        place = {"judge": name, "task": task, "slice": slice}
        return next(row for row in self.figures(*options)["judges"] if place.items() <= row.items())

    def people(self, task="correctness"):
        return next(
            row for row in self.figures()["annotators"] if (row["task"], row["slice"]) == (task, None)
        )


@pytest.fixture
def study(project, annotator, load):
    return Study(project, annotator, load)


@pytest.fixture
def opened(lead):
    """The words of each list that a page's figures open."""

    def follow(address):
        links = re.findall(r'href="(/calibration/items.*?)"', lead.get(address).text)
        return [lead.read(unescape(link)) for link in links]

    return follow
