"""What an import says where several rows are one case or one answer, and so not all their values are kept."""

from collections.abc import Iterable, Iterator

from annotator.formats.parsed import AnswerRecord, CaseRecord
from annotator.language import _, ngettext

_OF_PASSAGE = ("score", "title", "location", "url", "metadata")


def notes_on_cases(groups: Iterable[list[CaseRecord]]) -> Iterator[str]:
    """Each group is the rows of one case."""
    lost: dict[str, str] = {}
    for rows in groups:
        kept = {name: value for row in rows for name, value in row.metadata.items()}
        for row in rows:
            for name, value in row.metadata.items():
                if value != kept[name]:
                    lost.setdefault(name, row.where)
    if lost:
        yield _(
            "Rows of one case differ in these fields, and only the last value of each is kept: "
            "%(names).300s (first at %(where)s).",
            names=", ".join(lost),
            where=next(iter(lost.values())),
        )


def notes_on_answers(repeats: list[tuple[AnswerRecord, AnswerRecord]]) -> Iterator[str]:
    """Each pair is an answer's first row and a later one, which was left out."""
    differing = [(later.where, names) for first, later in repeats if (names := _differences(first, later))]
    if same := len(repeats) - len(differing):
        yield ngettext(
            "%(num)d row repeats an earlier one, and was left out.",
            "%(num)d rows repeat earlier ones, and were left out.",
            same,
        )
    if differing:
        yield ngettext(
            "%(num)d row was left out, though it differs from an earlier row of the same answer in: "
            "%(names).300s (%(where)s). To keep it, name a column that tells the rows apart "
            "(--column run=COLUMN or --column case_id=COLUMN).",
            "%(num)d rows were left out, though they differ from earlier rows of the same answer in: "
            "%(names).300s (first at %(where)s). To keep them, name a column that tells the rows apart "
            "(--column run=COLUMN or --column case_id=COLUMN).",
            len(differing),
            names=", ".join(dict.fromkeys(name for _where, names in differing for name in names)),
            where=differing[0][0],
        )


def _differences(first: AnswerRecord, later: AnswerRecord) -> list[str]:
    one, other = _details(first), _details(later)
    return [name for name in one | other if one.get(name) != other.get(name)]


def _details(record: AnswerRecord) -> dict[str, object]:
    """What two rows of one answer may differ in, by the name of its field."""
    details: dict[str, object] = {}
    for name, value in record.trace.items():
        details |= value if name in ("metadata", "scores") and isinstance(value, dict) else {name: value}
    for stage, hits in (("retrieved", record.retrieved), ("reranked", record.reranked or [])):
        details |= {f"{stage}.{part}": [getattr(hit, part) for hit in hits] for part in _OF_PASSAGE}
    return details
