"""A file as rows of named values, whatever it was saved as."""

import json
import re
from pathlib import Path
from typing import Any, NamedTuple

from annotator.errors import Refused
from annotator.formats import cells
from annotator.formats.options import MAX_FILE_MB, MB, ReadOptions
from annotator.formats.records import Kind
from annotator.language import _


class Line(NamedTuple):
    where: str
    values: Any


def at_line(name: str, number: int) -> str:
    return _("%(file)s, line %(line)s", file=name, line=number)


def at_item(name: str, number: int) -> str:
    return _("%(file)s, item %(item)s", file=name, item=number)


def refusal(where: str, cause: object) -> Refused:
    return Refused(_("%(where)s: %(cause)s", where=where, cause=cause))


def load(path: Path, kind: Kind, options: ReadOptions) -> list[Line]:
    name = options.name or path.name
    if path.stat().st_size > MAX_FILE_MB * MB:
        raise refusal(name, _("The file is larger than %(limit)s MB. Split it.", limit=MAX_FILE_MB))
    text = path.read_bytes().decode(options.encoding or "utf-8-sig")
    if re.match(r"\s*[\[{]", text):
        return _json(text, name)
    return _trec(text, name)


_DECODER = json.JSONDecoder(parse_constant=lambda _constant: None)
_SPACE = re.compile(r"\s*")
_SPACE_OR_COMMA = re.compile(r"[\s,]*")


def _json(text: str, name: str) -> list[Line]:
    """JSONL, an array and pretty-printed objects are all one value after another."""
    lines: list[Line] = []
    position = end = _skip(_SPACE, text, 0)
    in_array = text.startswith("[", position)
    position, counted, number = position + in_array, 0, 1
    while (position := _skip(_SPACE_OR_COMMA, text, position)) < len(text):
        if in_array and text[position] == "]":
            in_array, position = False, position + 1
            continue
        number += text.count("\n", counted, position)
        counted = position
        try:
            values, end = _DECODER.raw_decode(text, position)
        except json.JSONDecodeError as error:
            raise _broken_json(error, name, number) from None
        except (RecursionError, ValueError):
            raise refusal(at_line(name, number), cells.too_deep()) from None
        lines.append(Line(at_line(name, number), values))
        position = end
    if in_array:
        raise refusal(at_line(name, number), _("The file ends before its list does. Was it cut short?"))
    return lines


def _skip(pattern: re.Pattern[str], text: str, position: int) -> int:
    match = pattern.match(text, position)
    return match.end() if match else position


def _broken_json(error: json.JSONDecodeError, name: str, first_line: int) -> Refused:
    # A line of JSONL that lacks its end is only noticed at the start of the next.
    line = first_line if error.colno == 1 else error.lineno
    return refusal(
        at_line(name, line), _("This is not valid JSON (%(cause)s).", cause=error.msg.removesuffix(" at"))
    )


def _trec(text: str, name: str) -> list[Line]:
    lines = []
    for number, line in enumerate(text.split("\n"), 1):
        if not (parts := line.split()):
            continue
        if len(parts) != 4:
            raise refusal(
                at_line(name, number), _("A line of qrels has four parts: case, 0, chunk and grade.")
            )
        lines.append(
            Line(at_line(name, number), {"case_id": parts[0], "chunk_id": parts[2], "_grade": parts[3]})
        )
    return lines
