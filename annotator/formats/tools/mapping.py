"""What every tool's mapping is made of: where our fields stand in its rows, and its judges' results."""

import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from annotator.formats.parsed import SHARE_TASKS
from annotator.formats.read import cells, usual_names
from annotator.formats.read.fields import COLUMN_NAMES, folded
from annotator.formats.read.lines import Line, Values

# A metric's name says what it is about. It never says which way its score points.
_TASKS = {
    "faithfulness": "faithful|grounded|hallucinat",
    "answer_relevance": "(answer|response)_relevan",
    "correctness": "correctness|answer_accuracy|nv_accuracy",
    "context_precision": "context(ual)?_precision",
    "context_recall": "context(ual)?_recall",
}
_LABEL_WORDS = {
    "faithfulness": {"grounded": "faithful", "factual": "faithful", "hallucinated": "unfaithful"},
    "answer_relevance": {"relevant": "pass", "irrelevant": "fail", "unrelated": "fail"},
    "correctness": {"correct": "pass", "incorrect": "fail"},
}


@dataclass(frozen=True)
class Tool:
    name: str
    recognises: Callable[[set[str]], bool]  # by the folded names of the file's columns
    paths: Mapping[str, str]  # our field to where it may stand, likeliest first, parted by spaces
    payloads: tuple[str, ...] = ()  # the user's own objects, which may hold our fields under our names
    more: Callable[[Values, Values], Values] | None = None  # from their row and ours: what no path reaches
    gather: Callable[[list[Line]], list[Line]] | None = None  # makes one row for each case
    hand_made: bool = False  # people fill such files themselves, and add columns under names of their own


def usual(field: str, *payloads: str) -> str:
    """Paths into an object whose keys the user chose; last, the payload itself where it is plain text."""
    inside = [f"{payload}.{name}" for payload in payloads for name in usual_names.in_payload(field)]
    return " ".join(inside if field == "retrieved" else [*inside, *payloads])


def other_columns(theirs: Values, paths: Iterable[str]) -> Values:
    """The columns that neither we nor the tool's `paths` name."""
    known = COLUMN_NAMES | set(" ".join(paths).split())
    return {column: value for column, value in theirs.items() if folded(column) not in known}


def judgment(tool: str, metric: str, score: object = None, label: object = None, **fields: object) -> Values:
    """A metric's result for one answer. Without a task of ours to match, it is only kept with the trace."""
    task = next((task for task, words in _TASKS.items() if re.search(words, folded(metric))), None)
    if isinstance(score, bool | str) and cells.name(score).casefold() in ("true", "false"):
        score = int(cells.yes_no(score))
    if task in SHARE_TASKS and score is not None:
        label, fields = None, {"reason": fields.get("reason")}
    if isinstance(label, str):
        label = _LABEL_WORDS.get(task or "", {}).get(label.strip().casefold(), label)
    return {
        "rater": f"{tool}/{metric}",
        "task": task,
        "score": score,
        "label": label,
        "_role": "judge",
        **fields,
    }


def on_claims(claims: Iterable[Values]) -> Values:
    """A judge's own claims become the answer's, so that people label the very same statements."""
    judgments = [{**claim, "task": "support", "claim": n} for n, claim in enumerate(claims, 1)]
    texts = [{"text": claim["claim_text"]} for claim in judgments]
    return {"claims": texts or None, "_judgments": judgments}


def on_chunk(judged: Values, chunk: Any) -> Values:
    chunk = chunk if isinstance(chunk, Mapping) else {"text": chunk}
    return {**judged, "task": "relevance", "chunk_id": chunk.get("id"), "chunk_text": chunk.get("text")}


def objects(value: object) -> list[Values]:
    return [] if cells.is_blank(value) else [item for item in cells.items(value) if isinstance(item, dict)]


def grouped(lines: list[Line], key: Callable[[Values], object]) -> list[list[Line]]:
    groups: dict[str, list[Line]] = {}
    for line in lines:
        groups.setdefault(str(key(line.values)), []).append(line)
    return list(groups.values())
