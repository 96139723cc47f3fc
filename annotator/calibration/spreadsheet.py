"""The report as one flat table: a row for people, and one for each judge, on each task and slice."""

from collections.abc import Iterator
from typing import Any

from annotator.calibration import advice
from annotator.calibration.reporting import Report
from annotator.formats.write import encoding

_FIRST = ("compared", "judge", "task", "slice", "verdict", "limit")


def table(report: Report) -> list[list[Any]]:
    """The header and the rows. Only rows on blind gold have a verdict."""
    return encoding.grid([dict(_flat(row)) for row in _rows(report)], _FIRST)


def _rows(report: Report) -> Iterator[dict[str, Any]]:
    figures = report.as_json()
    words = {
        (judge.name, task.name): advice.rule_words(report.alone(judge, task))
        for judge, tasks in report.judged_tasks.items()
        for task in tasks
    }
    for row in figures["judges"]:
        others = {
            "judge with gold after review": row.pop("after_review"),
            "judge on tuned cases": row.pop("tuned"),
        }
        alone, expert = row.pop("alone"), row.pop("second_expert") or {}
        if alone:
            row |= {"alone_share": alone["share"], "alone_rule": words[row["judge"], row["task"]]}
        row |= {
            f"second_expert_{name}": expert[name]["people"] for name in ("false_pass", "false_fail") if expert
        }
        yield {"compared": "judge with blind gold", **row}
        place = {name: row[name] for name in ("judge", "task", "slice")}
        yield from ({"compared": name, **place, **other} for name, other in others.items() if other)
    yield from ({"compared": "people with each other", **row} for row in figures["annotators"])


def _flat(row: dict[str, Any]) -> Iterator[tuple[str, Any]]:
    for name, value in row.items():
        if isinstance(value, dict):
            yield from ((name if part == "value" else f"{name}_{part}", each) for part, each in value.items())
        elif value is not None and not isinstance(value, list):
            yield name, value
