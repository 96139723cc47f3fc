"""Files to records and back. Nothing here knows of a project."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from annotator.errors import Refused
from annotator.formats import reader, tables
from annotator.formats.fields import Row
from annotator.formats.options import DEFAULTS, ReadOptions
from annotator.formats.records import Kind, Records
from annotator.formats.tables import Line, refusal
from annotator.language import _

__all__ = ["ReadOptions", "read", "read_rows"]

_READERS = {
    "cases": reader.add_case,
    "corpus": reader.add_chunk,
    "run": reader.add_answer,
    "labels": reader.add_label,
}


def read(path: Path, kind: Kind, options: ReadOptions = DEFAULTS) -> Records:
    lines = tables.load(path, kind, options)
    if lines and "_grade" in lines[0].values:
        lines = _qrels(lines, options)
    return _records(lines, kind, options)


def read_rows(rows: Iterable[Mapping[str, Any]], kind: Kind, options: ReadOptions = DEFAULTS) -> Records:
    name = options.name or _("the rows")
    return _records([Line(tables.at_item(name, n), row) for n, row in enumerate(rows, 1)], kind, options)


def _qrels(lines: list[Line], options: ReadOptions) -> list[Line]:
    task = options.task or "relevance"
    grades = {line.values["_grade"] for line in lines}
    if not options.scale and grades <= {"0", "1", "2"}:
        raise refusal(lines[0].where, _("Say which scale this is: --scale trec or --scale binary."))
    for _where, values in lines:
        grade = values.pop("_grade")
        values.update(task=task, label="3" if options.scale == "binary" and grade in ("1", "2") else grade)
        if task == "doc_relevance":
            values["doc_id"] = values.pop("chunk_id")
    return lines


def _records(lines: list[Line], kind: Kind, options: ReadOptions) -> Records:
    records = Records()
    for where, values in lines:
        try:
            _READERS[kind](records, where, Row(kind, values), options)
        except Refused as cause:
            raise refusal(where, cause) from None
    return records
