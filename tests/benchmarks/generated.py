"""A seeded project of any size. A case is 10 chunks of 600 characters, and 5 claims that each cite one."""

import json
from itertools import groupby
from operator import itemgetter

import numpy as np

from annotator import api
from annotator.model.tasks import BUILT_IN

SLICES = ["exact-identifier", "date-sensitive", "multi-hop", "no-answer", "permission", "table", "negation"]
# How often each rater strays from the truth.
PEOPLE, JUDGES = {"p1": 0.02, "p2": 0.02}, {"j1": 0.1, "j2": 0.2}


class Writer:
    """Words whose frequencies fall off as real ones do. A fifth of the texts are in Chinese characters."""

    def __init__(self, seed):
        self.random = np.random.default_rng(seed)
        letters, han = list("etaoinshrdlucmfwyp"), [chr(0x4E00 + n) for n in range(3000)]
        self.words = [
            np.array(
                [
                    "".join(self.random.choice(letters, self.random.integers(2, 10))) + " "
                    for _ in range(30_000)
                ],
                object,
            ),
            np.array(["".join(pair) for pair in self.random.choice(han, (30_000, 2))], object),
        ]

    def text(self, length, number):
        ranks = (30_000 ** self.random.random(length // 2)).astype(int) - 1
        return "".join(self.words[number % 5 == 0][ranks])[:length].strip().capitalize()


def write(path, rows):
    path.write_text("".join(json.dumps(row, ensure_ascii=False) + "\n" for row in rows), encoding="utf-8")
    return path


def corpus(writer, size):
    return [
        {"id": f"k{n}", "doc_id": f"doc{n // 20}", "text": f"{writer.text(599, n // 10)}."}
        for n in range(size)
    ]


def run(writer, cases, chunks):
    for case in range(cases):
        yield {
            "case_id": f"c{case}",
            "question": f"{writer.text(70, case)}?",
            "slice": SLICES[case % len(SLICES)],
            "answer": " ".join(f"{writer.text(90, 1)} [{n}]." for n in range(1, 6)),
            "retrieved": [chunks[(10 * case + n) % len(chunks)] for n in range(10)],
            "latency_ms": 900 + case % 300,
        }


def later_run(rows, seed):
    """The same cases and passages, with other answers."""
    answers = [row["answer"] for row in rows]
    drawn = np.random.default_rng(seed).permutation(answers).tolist()
    return [row | {"answer": f"In run {seed}, {answer}"} for row, answer in zip(rows, drawn, strict=True)]


def traffic(size, corpus_size):
    """A log in which no question is asked twice."""
    writer = Writer(1)
    for number, row in enumerate(run(writer, size, corpus(writer, corpus_size))):
        feedback = {0: "down", 1: "up"}.get(number % 10)
        yield row | {
            "date": f"2026-10-{number % 30 + 1:02}",
            "user": f"u{number % 5000}",
            "feedback": feedback,
        }


def recut(chunks, length=450):
    """The same documents, cut at other places."""
    for doc, parts in groupby(chunks, itemgetter("doc_id")):
        text = " ".join(part["text"] for part in parts)
        for start in range(0, len(text), length):
            yield {"id": f"{doc}-{start}", "doc_id": doc, "text": text[start : start + length]}


def labels(cases, rater, mistakes):
    """One rater's 22 labels a case. All raters share a truth, and each strays from it at their own rate."""
    truth, own = np.random.default_rng(0), np.random.default_rng(list(rater.encode()))
    for case in range(cases):
        items = [("relevance", {"chunk_id": f"k{10 * case + n}"}) for n in range(10)]
        items += [(task, {"claim": n}) for task in ("citation", "support") for n in range(1, 6)]
        for task, about in [*items, ("answerable", {}), ("correctness", {})]:
            scale = BUILT_IN[task].scale
            grade = min(int(truth.random() * 2 * len(scale)), len(scale) - 1)
            grade = int(own.random() * len(scale)) if own.random() < mistakes else grade
            yield {"case_id": f"c{case}", "task": task, "rater": rater, "label": scale[grade], **about}


def gold_set(path, cases):
    """Fill a project with the run v1, which two people and two judges have labelled. Gives the run's rows."""
    writer = Writer(0)
    rows = list(run(writer, cases, corpus(writer, 10 * cases)))
    with api.open(path, create=True) as project:
        project.add_run(rows, name="v1")
        for role, raters in (("human", PEOPLE), ("judge", JUDGES)):
            project.add_labels((row for rater in raters.items() for row in labels(cases, *rater)), role=role)
    return rows
