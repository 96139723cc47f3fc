"""What a file looks like before it is read: its likely kind, its columns, and the field that each fills."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from annotator.errors import Refused
from annotator.formats import gold, tools
from annotator.formats.parsed import Kind
from annotator.formats.read import cells, documents, tables
from annotator.formats.read.column_mapping import has_field, is_qrels, understand
from annotator.formats.read.fields import match_columns
from annotator.formats.read.lines import Table
from annotator.formats.read.options import DEFAULTS, ReadOptions
from annotator.language import _

_SAMPLE = 50  # rows
_MOST_PATHS = 300
_OF_RUNS = {"answer", "retrieved", "retrieved_chunk_ids", "retrieved_doc_ids"}


class Outline(NamedTuple):
    paths: list[str]  # every column, and the dotted paths into those that hold objects
    matched: dict[str, str]  # where each field comes from unless the user says otherwise


def guess_kind(path: Path) -> Kind:
    if path.is_dir():
        return "cases" if (path / "queries.jsonl").exists() else "corpus"
    with suppress(Refused):
        table = _sample(path, "cases", DEFAULTS)
        if table.lines and (kind := _kind_of(table)):
            return kind
    return "corpus" if path.suffix.lower() in documents.SUFFIXES else "cases"


def _kind_of(table: Table) -> Kind | None:
    first = table.lines[0].values
    if gold.is_exported(first):
        return "labels" if "origin" in first else "cases"
    if is_qrels(table):
        return "labels"
    if {"id", "text"} <= match_columns("corpus", tuple(first)).keys() and "question" not in _fields(table):
        return "corpus"
    if _OF_RUNS & _fields(understand(table, "run", DEFAULTS) if tools.recognise(table) else table):
        return "run"
    if has_field(table, "label", "score"):
        return "labels"
    return "cases" if "question" in _fields(table) else None


def _fields(table: Table) -> set[str]:
    return {field for _where, row in table.lines for field in match_columns("run", tuple(row))}


def outline(path: Path, kind: Kind, options: ReadOptions) -> Outline:
    """Empty where there is nothing to map: documents, our own exports, or a file that cannot be loaded."""
    if path.is_file() and not (kind == "corpus" and documents.holds_documents(path, options)):
        with suppress(Refused):
            sample = _sample(path, kind, options)
            rows = [line.values for line in sample.lines]
            if rows and not gold.is_exported(rows[0]):
                paths = dict.fromkeys(path for row in rows for path in _paths(row))
                columns = dict.fromkeys(column for row in rows for column in row)
                matched = _by_tool(sample, kind) | match_columns(kind, tuple(columns))
                return Outline(list(paths)[:_MOST_PATHS], matched)
    return Outline([], {})


def _by_tool(sample: Table, kind: Kind) -> dict[str, str]:
    """The fields that a recognised tool's mapping fills."""
    with suppress(Refused):
        if kind in ("cases", "run") and (tool := tools.recognise(sample)):
            rows = (row for _where, row in understand(sample, kind, DEFAULTS).lines)
            return {field: _("As in %(tool)s", tool=tool.name) for row in rows for field in row if row[field]}
    return {}


def _sample(path: Path, kind: Kind, options: ReadOptions) -> Table:
    table = tables.load(path, kind, options)
    return Table(table.name, table.lines[:_SAMPLE])


def _paths(value: Any, prefix: str = "") -> Iterator[str]:
    value = cells.structured(value)
    if isinstance(value, list) and value:
        value = value[0]
    if isinstance(value, dict) and prefix.count(".") < 4:
        for key, inner in value.items():
            yield prefix + key
            yield from _paths(inner, f"{prefix}{key}.")
