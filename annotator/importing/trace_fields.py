"""What a log's traces can be filtered by: their fields, their day, and what the user made of the answer."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from datetime import UTC, datetime
from typing import Any

from annotator.formats.read.fields import folded
from annotator.scoring import usage
from annotator.store.logs import Feedback

Fields = dict[str, str]
MOST_VALUES = 50  # a field with more is typed and not chosen from a list
_LONGEST = 200  # characters; a longer value is text to read, and nothing to filter by
_DATE = re.compile(r"(\d{4})[-/.年](\d\d?)[-/.月](\d\d?)(?!\d)")
_EPOCH = re.compile(r"1\d{9}(?=(\d{3}){0,3}(\.\d+)?$)")
_DATE_NAME = re.compile(r"time|date|created|start|^(ts|at|day)$|_at$|时间|日期")
_FEEDBACK_NAME = re.compile(
    r"(\w+[_.])?(feedback|thumbs?|rating|vote|liked)(\.(score|value))?|(用户)?(反馈|评价)"
)


def flat(values: Mapping[str, Any], prefix: str = "") -> Fields:
    """The short values as text. An inner object's are named by their dotted path."""
    found: Fields = {}
    for name, value in values.items():
        if isinstance(value, dict):
            found |= flat(value, "" if name == "metadata" and not prefix else f"{prefix}{name}.")
        elif isinstance(value, list):
            if value and all(isinstance(item, str) for item in value):
                found |= flat({name: ", ".join(value)}, prefix)
        elif value is not None and len(text := str(value)) <= _LONGEST:
            found[f"{prefix}{name}"] = text.lower() if isinstance(value, bool) else text
    return found


def values_by_field(rows: list[Fields]) -> dict[str, set[str]]:
    found = defaultdict(set)
    for row in rows:
        for name, value in row.items():
            found[name].add(value)
    return found


def day(value: str) -> str | None:
    """The day as written, so in the log's own time zone. Seconds since 1970 are read as UTC."""
    if found := _DATE.match(value):
        return f"{found[1]}-{found[2]:0>2}-{found[3]:0>2}"
    found = _EPOCH.match(value)
    return datetime.fromtimestamp(int(found[0]), UTC).date().isoformat() if found else None


def date_field(values: Mapping[str, set[str]]) -> str | None:
    """The field that says when a question was asked. One with a fitting name comes first."""
    named = [name for name in values if _DATE_NAME.search(folded(name)) and any(map(day, values[name]))]
    written = (name for name in values if "version" not in name and all(map(_DATE.match, values[name])))
    return next(iter(named), None) or next(written, None)


def feedback_of(traces: list[dict[str, Any]], rows: list[Fields]) -> list[Feedback | None]:
    """Each field that may hold feedback is read as scoring reads a run's. The first that tells is taken."""
    values = values_by_field(rows)
    names = [name for name in values if _FEEDBACK_NAME.fullmatch(folded(name))]
    meanings = {name: dict(zip(values[name], _thumbs(list(values[name])), strict=True)) for name in names}
    of_whole = _thumbs([trace.get("feedback") for trace in traces])
    return [
        next(filter(None, (meanings[name][row[name]] for name in names if name in row)), whole)
        for row, whole in zip(rows, of_whole, strict=True)
    ]


def _thumbs(given: Sequence[object]) -> list[Feedback | None]:
    return [
        "disliked" if said.get("thumbs_down") else "liked" if said.get("thumbs_up") else None
        for said in usage.read_feedback(given)
    ]
