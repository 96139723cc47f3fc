"""Rows to the bytes of JSONL, CSV and xlsx. In a spreadsheet, a user's text stays text."""

import csv
import io
import json
import re
from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime
from typing import Any

from msgspec.json import encode

from annotator.errors import Refused
from annotator.language import _

_FORMULA = re.compile(r"'*[=+@\t\r-]")
# JSON allows these bare, but many readers take them for the end of a line.
_LINE_BREAKS = {"\x85": rb"\\u0085", "\u2028": rb"\\u2028", "\u2029": rb"\\u2029"}
_LONGEST_CELL = 32_767
_MOST_ROWS = 1_048_576


def jsonl(rows: Iterable[object]) -> bytes:
    content = b"\n".join([*map(encode, rows), b""])
    for character, escape in _LINE_BREAKS.items():
        content = re.sub(character.encode(), escape, content)  # three times as fast as `replace`
    return content


def ascii_jsonl(rows: Iterable[object]) -> bytes:
    """For a loader that opens the file in the locale's encoding."""
    return "".join(json.dumps(row) + "\n" for row in rows).encode()


def grid(rows: Sequence[Mapping[str, Any]], columns: Iterable[str] = ()) -> list[list[Any]]:
    """A header with every column that any row has, and the rows under it. Lists and objects become JSON."""
    header = list(dict.fromkeys([*columns, *(column for row in rows for column in row)]))
    return [header, *([_flat(row.get(column)) for column in header] for row in rows)]


def _flat(value: object) -> object:
    return json.dumps(value, ensure_ascii=False) if isinstance(value, list | dict) else value


def csv_bytes(rows: Iterable[Iterable[object]]) -> bytes:
    """With the mark by which Excel knows UTF-8."""
    return _delimited(guarded(rows), ",").encode("utf-8-sig")


def tsv_bytes(rows: Iterable[Iterable[object]]) -> bytes:
    return _delimited(rows, "\t").encode()


def guarded(rows: Iterable[Iterable[object]]) -> Iterable[list[object]]:
    """Text that would open as a formula gets a leading apostrophe, which our import takes off again."""
    return ([f"'{c}" if isinstance(c, str) and _FORMULA.match(c) else c for c in row] for row in rows)


def _delimited(rows: Iterable[Iterable[object]], delimiter: str) -> str:
    out = io.StringIO()
    csv.writer(out, delimiter=delimiter).writerows(rows)
    return out.getvalue()


def xlsx(sheets: Mapping[str, Sequence[Sequence[Any]]]) -> bytes:
    from xlsxwriter import Workbook

    out = io.BytesIO()
    with Workbook(out, {"in_memory": True}) as book:
        book.set_properties({"created": datetime(2000, 1, 1)})  # so that the same rows are the same bytes
        heading = book.add_format({"bold": True})
        text = book.add_format({"text_wrap": True, "valign": "top", "num_format": "@"})
        plain = book.add_format({"valign": "top"})
        for name, rows in sheets.items():
            _check_fits(rows)
            sheet = book.add_worksheet(name)
            sheet.freeze_panes(1, 0)
            for column, cells in enumerate(zip(*rows[:50], strict=True)):
                longest = max(len(str(cell or "")) for cell in cells)
                sheet.set_column(column, column, min(60, longest + 4), text)
            for number, row in enumerate(rows):
                for column, cell in enumerate(row):
                    if isinstance(cell, str):
                        sheet.write_string(number, column, cell, text if number else heading)
                    elif cell is not None:
                        sheet.write(number, column, cell, plain)
    return out.getvalue()


def _check_fits(rows: Sequence[Sequence[Any]]) -> None:
    too_long = any(isinstance(cell, str) and len(cell) > _LONGEST_CELL for row in rows for cell in row)
    if too_long or len(rows) > _MOST_ROWS:
        raise Refused(
            _("A text is too long for a workbook's cell, or there are too many rows. Export JSONL or CSV.")
        )


def excerpt(text: str | None) -> str | None:
    """A passage that is only there to be read, cut to fit a cell."""
    return text if text is None or len(text) <= _LONGEST_CELL else text[: _LONGEST_CELL - 1] + "…"
