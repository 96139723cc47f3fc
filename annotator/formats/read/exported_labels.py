"""The rows of `export labels`, read back: labels, rulings, and what they hang on."""

from typing import Any, get_args

from annotator.formats.gold import check_version, own_task
from annotator.formats.parsed import AnswerRecord, CaseRef, ListRecord, Provenance, Records
from annotator.formats.read import cells, label_records, reader
from annotator.formats.read.fields import Row
from annotator.formats.read.options import DEFAULTS
from annotator.model.records import Cause, ListState, Origin, Queue


def add_row(records: Records, where: str, values: dict[str, Any]) -> None:
    row = Row("labels", values)
    check_version(values["schema_version"])
    origin = row.need("origin", cells.one_of(*get_args(Origin), "ruling", "task", "key_points", "claims"))
    if origin == "task":
        records.tasks[row.need("task", cells.name)] = own_task(row)
        return
    case = CaseRef(row.need("case_id", cells.name))
    if origin == "claims":
        claims, run = row.take("claims", reader.claims) or [], row.need("run", cells.name)
        records.edited_claims.append(AnswerRecord(where, case, claims=claims, run=run))
    elif origin == "key_points":
        rater, state = row.need("rater", cells.name), row.need("state", cells.one_of(*get_args(ListState)))
        reason = row.take("reason", cells.text) or ""
        records.point_lists.append(ListRecord(reader.bare_case(where, row, case), rater, state, reason))
    else:
        provenance = Provenance(
            origin,
            row.take("at", cells.name) or "",
            row.take("submitted", cells.yes_no) is not False,
            row.take("guideline", cells.whole_number) or 1,
            row.take("corpus_version", cells.name),
            row.need("queue", cells.one_of(*get_args(Queue))) if origin == "ruling" else None,
            row.take("cause", cells.one_of(*get_args(Cause))),
            bool(row.take("tuned", cells.yes_no)),
        )
        detail = row.take("detail", cells.json_object)
        label = label_records.label(where, row, case, DEFAULTS)
        label.provenance, label.detail = provenance, detail
        records.labels.append(label)
