"""TREC's qrels and runs, and what a bare relevance grade means."""

import re

from annotator.formats.parsed import LabelRecord
from annotator.formats.read.lines import Line, at_line, refusal
from annotator.formats.read.options import ReadOptions
from annotator.language import _

_FIRST_LINE = re.compile(
    r"\s*(?:#.*\s*)*\S+[ \t]+(?:Q0|\d[\d.]*)[ \t]+\S+[ \t]+(?:-?[\d.]+|nan)"
    r"(?:[ \t]+\S+[ \t]+\S+)?[ \t]*(?:[\r\n]|$)",
    re.I,
)
_ON_TREC_SCALE = ("relevance", "doc_relevance")
_AS_BINARY = {0: "irrelevant", 1: "complete", 2: "complete", 3: "complete"}


def is_trec(text: str) -> bool:
    return bool(_FIRST_LINE.match(text[:2000]))


def trec_lines(text: str, name: str) -> list[Line]:
    rows = [(n, line.split()) for n, line in enumerate(text.splitlines(), 1) if line.strip()[:1] not in "#"]
    width = len(rows[0][1])
    columns = ("query-id", "Q0", "corpus-id", *(("grade",) if width == 4 else ("rank", "score", "tag")))
    for number, parts in rows:
        if len(parts) != width:
            cause = _(
                "It has %(found)s parts, where the first line has %(width)s.", found=len(parts), width=width
            )
            raise refusal(at_line(name, number), cause)
    return [Line(at_line(name, number), dict(zip(columns, parts, strict=True))) for number, parts in rows]


def settle_scale(labels: list[LabelRecord], name: str, options: ReadOptions, qrels: bool) -> None:
    """A grade of 1 is relevant in BEIR, and only on topic in TREC. Only a higher grade tells them apart."""
    graded = [label for label in labels if label.task in _ON_TREC_SCALE and _grade(label) is not None]
    top = max((_grade(label) or 0 for label in graded), default=0)
    if options.scale is None and graded and (top <= 2 if qrels else top == 1):
        raise refusal(
            name,
            _(
                "No grade is above 2, so the scale is unclear. Say which it is (--scale): binary, where 1 "
                "means relevant, or trec, where it means on topic only."
            ),
        )
    if options.scale == "binary":
        for label in graded:
            label.label = _AS_BINARY.get(_grade(label) or 0, label.label)


def _grade(label: LabelRecord) -> int | None:
    written = (label.label or "").removesuffix(".0")
    return int(written) if written.isdecimal() and len(written) < 5 else None
