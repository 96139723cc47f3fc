"""The rows of `export labels`, read back: labels, rulings, and what they hang on."""

from collections.abc import Callable
from typing import Any, get_args

from annotator.errors import Refused
from annotator.formats import cells, reader
from annotator.formats.fields import Row
from annotator.formats.gold import check_version
from annotator.formats.options import DEFAULTS
from annotator.formats.records import AnswerRecord, CaseRef, History, ListRecord, Records, TaskRecord
from annotator.language import _
from annotator.model import Cause, Origin, Queue
from annotator.tasks import Level

_STATES = ("draft", "submitted", "fallback", "suggested", "merged", "unmerged")


def add_row(records: Records, where: str, values: dict[str, Any]) -> None:
    row = Row("labels", values)
    check_version(values["schema_version"])
    origin = row.need("origin", _one_of(*get_args(Origin), "ruling", "task", "key_points", "claims"))
    if origin == "task":
        records.tasks[row.need("task", cells.name)] = TaskRecord(
            row.need("level", _one_of(*get_args(Level))),
            tuple(row.need("scale", cells.names)),
            row.need("pass", cells.name),
            row.need("question", cells.name),
        )
        return
    case = CaseRef(row.need("case_id", cells.name))
    if origin == "claims":
        claims = row.take("claims", reader.claims) or []
        records.edited_claims.append(
            AnswerRecord(where, case, claims=claims, run=row.need("run", cells.name))
        )
    elif origin == "key_points":
        rater, state = row.need("rater", cells.name), row.need("state", _one_of(*_STATES))
        reason = row.take("reason", cells.text) or ""
        records.point_lists.append(ListRecord(reader.bare_case(where, row, case), rater, state, reason))
    else:
        history = History(
            origin,
            row.take("at", cells.name) or "",
            row.take("submitted", cells.yes_no) is not False,
            row.take("guideline", cells.whole_number) or 1,
            row.take("corpus_version", cells.name),
            row.need("queue", _one_of(*get_args(Queue))) if origin == "ruling" else None,
            row.take("cause", _one_of(*get_args(Cause))),
            bool(row.take("tuned", cells.yes_no)),
        )
        detail = row.take("detail", cells.structured)
        label = reader.label(where, row, case, DEFAULTS)
        label.history, label.detail = history, detail
        records.labels.append(label)


def _one_of(*choices: str) -> Callable[[object], Any]:
    def read(value: object) -> str:
        if (word := cells.name(value)) not in choices:
            raise Refused(
                _("“%(value).40s” is none of: %(choices)s.", value=word, choices=", ".join(choices))
            )
        return word

    return read
