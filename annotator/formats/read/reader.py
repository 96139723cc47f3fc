"""Rows with our own field names, to records. Every format and every tool's mapping ends here."""

import math
from collections.abc import Mapping
from typing import Any, get_args

from msgspec.structs import replace

from annotator.errors import Refused
from annotator.formats.parsed import (
    AnswerRecord,
    CaseRecord,
    CaseRef,
    ClaimRecord,
    LabelRecord,
    PointRecord,
    QuoteRecord,
    Records,
    Role,
    SourceRecord,
)
from annotator.formats.read import cells
from annotator.formats.read.fields import DOC_LISTS, TRACE, Row
from annotator.formats.read.options import DEFAULTS, ReadOptions
from annotator.language import _

_TRACE_READERS = {
    "latency_ms": cells.milliseconds,
    "token_usage": cells.structured,
    "tool_calls": cells.structured,
}
_ROLES: dict[str | None, Role] = {role: role for role in get_args(Role)}
_SOURCES = {"日志": "log", "专家": "expert", "失败": "failure", "合成": "synthetic"}
_USUAL_HIT = {"id", "text", "doc_id", "score"}


def add_case(records: Records, where: str, row: Row, options: ReadOptions) -> None:
    case = _case(records, where, row, CaseRef(row.take("id", cells.name), row.need("question", cells.name)))
    for judged in _judgments(where, row, CaseRef(case.id, case.question)):
        judged.role = "suggested" if case.suggested else "fallback"
        records.labels.append(judged)
    case.metadata = row.rest()


def add_chunk(records: Records, where: str, row: Row, options: ReadOptions) -> None:
    records.chunks.append(_chunk(row, row.need("id", cells.name), row.need("text", cells.text), where))


def add_answer(records: Records, where: str, row: Row, options: ReadOptions) -> None:
    case = _case_ref(row, options)
    if case.question:
        _case(records, where, row, case)
    answer = AnswerRecord(where, case, row.take("answer", cells.text), _retrieved(row))
    answer.reranked = row.take("reranked_ids", _chunks) or row.take("reranked_doc_ids", _docs)
    answer.context = row.take("context_ids", _cited)
    answer.citations = row.take("citations", _cited) or []
    answer.claims = row.take("claims", claims)
    for field in TRACE:
        if field in row and (value := row.take(field, _TRACE_READERS.get(field, cells.plain))) is not None:
            answer.trace[field] = cells.plain(value)
    records.labels += _judgments(where, row, case)
    if scores := row.take("_scores", cells.plain):
        answer.trace["scores"] = scores
    if metadata := row.rest():
        answer.trace["metadata"] = metadata
    records.answers.append(answer)


def add_label(records: Records, where: str, row: Row, options: ReadOptions) -> None:
    records.labels.append(label(where, row, _case_ref(row, options), options))


def _judgments(where: str, row: Row, case: CaseRef) -> list[LabelRecord]:
    """The labels that a tool's mapping found in the row."""
    return [
        label(where, Row("labels", found), case, DEFAULTS) for found in row.take("_judgments", list) or ()
    ]


def _case_ref(row: Row, options: ReadOptions) -> CaseRef:
    named = row.take("case_id", cells.name)
    if named and options.case and named != options.case:
        raise Refused(_("It belongs to case “%(id)s”, not to “%(case)s”.", id=named, case=options.case))
    case = CaseRef(named or options.case, row.take("question", cells.name))
    if not (case.id or case.question):
        raise Refused(_("It names no case. Give it a “case_id” or a “question”."))
    return case


def bare_case(where: str, row: Row, ref: CaseRef) -> CaseRecord:
    source = row.take("source", cells.name)
    return CaseRecord(
        where,
        ref.id,
        ref.question or "",
        slices=row.take("slice", cells.names) or [],
        source=source and _SOURCES.get(source, source.casefold()),
        asker=row.take("asker", cells.name),
        key_points=row.take("key_points", lambda value: list(map(key_point, cells.sentences(value)))) or [],
        expected_answer=row.take("expected_answer", cells.name) or "",
        must_terms=row.take("must_terms", cells.terms) or [],
    )


def _case(records: Records, where: str, row: Row, ref: CaseRef) -> CaseRecord:
    case = bare_case(where, row, ref)
    case.suggested = bool(row.take("_suggested", cells.yes_no)) or case.source == "synthetic"
    case.tool_id = bool(row.take("_tool_id", cells.yes_no))
    records.cases.append(case)
    blind = row.take("blind", cells.yes_no) is not False
    for task, value, graded in _gold_grades(row):
        record = LabelRecord(where, ref, task, value, source=graded, blind=blind)
        record.role = "suggested" if case.suggested else "fallback"
        records.labels.append(record)
    return case


def _gold_grades(row: Row) -> list[tuple[str, str, SourceRecord | None]]:
    relevant = row.take("relevant_chunk_ids", _chunks) or []
    grades: list[tuple[str, str, SourceRecord | None]] = [("relevance", "complete", c) for c in relevant]
    for field, (task, value) in DOC_LISTS.items():
        grades += [(task, value, doc) for doc in row.take(field, _docs) or ()]
    if (refuse := row.take("should_refuse", cells.yes_no)) is not None:
        grades.append(("answerable", "no" if refuse else "yes", None))
    return grades


def key_point(value: object) -> PointRecord:
    if not isinstance(value, Mapping):
        return PointRecord(cells.name(value))
    row = Row("point", value)
    return PointRecord(
        row.need("text", cells.name),
        row.take("id", cells.name),
        row.take("required", cells.yes_no) is not False,
        tuple(row.take("terms", lambda value: cells.terms(cells.unparted(value))) or ()),
        tuple(row.take("evidence", lambda quotes: [_quote(quote) for quote in cells.items(quotes)]) or ()),
    )


def _quote(value: object) -> QuoteRecord:
    if not isinstance(value, Mapping):
        return QuoteRecord(cells.text(value))
    row = Row("quote", value)
    text = row.take("quote", cells.text) or row.take("text", cells.text) or ""
    return QuoteRecord(text, _named_source(row), row.take("start", cells.whole_number))


def _named_source(row: Row) -> SourceRecord | None:
    source = SourceRecord(
        row.take("chunk_id", cells.name),
        row.take("chunk_text", cells.text),
        row.take("doc_id", cells.name),
        hash=row.take("chunk_hash", cells.name),
    )
    return source if source != SourceRecord() else None


def _chunk(row: Row, chunk_id: str | None, text: str | None, where: str = "") -> SourceRecord:
    return SourceRecord(
        chunk_id,
        text,
        row.take("doc_id", cells.name),
        row.take("score", cells.number),
        row.take("title", cells.name),
        row.take("location", cells.name),
        row.take("url", cells.name),
        row.take("start", cells.whole_number),
        row.take("hash", cells.name),
        row.rest() or None,
        where,
    )


def source(value: Any) -> SourceRecord:
    """A retrieved passage: its text alone, or an object."""
    if not isinstance(value, dict | Mapping):
        return SourceRecord(text=None if cells.is_blank(value) else cells.text(value))
    if value.keys() <= _USUAL_HIT and (hit := _clean_hit(value)):
        return hit
    row = Row("chunk", value)
    chunk = _chunk(row, row.take("id", cells.name), row.take("text", cells.text))
    if chunk.metadata:  # LangChain and LlamaIndex keep a chunk's ids there
        inner = Row("chunk", chunk.metadata)
        chunk = replace(
            chunk,
            id=chunk.id or inner.take("id", cells.name),
            doc_id=chunk.doc_id or inner.take("doc_id", cells.name) or inner.take("source", str),
        )
    if not (chunk.id or chunk.text or chunk.doc_id):
        raise Refused(_("A passage needs an “id”, a “text” or a “doc_id”."))
    return chunk


def _clean_hit(value: Mapping[str, Any]) -> SourceRecord | None:
    """Most of a large run is such objects, and they need none of the work of a `Row`."""
    chunk_id, text = value.get("id"), value.get("text")
    doc_id, score = value.get("doc_id"), value.get("score")
    clean = (
        (type(chunk_id) is str and chunk_id and chunk_id == chunk_id.strip())
        and (type(text) is str and text and not text.isspace())
        and (doc_id is None or (type(doc_id) is str and doc_id and doc_id == doc_id.strip()))
        and (score is None or (isinstance(score, float) and math.isfinite(score)))
    )
    return SourceRecord(chunk_id, text, doc_id, score) if clean else None


def _cited(value: object) -> list[str | SourceRecord]:
    return [
        source(item) if isinstance(item, Mapping) else cells.name(item) for item in cells.short_items(value)
    ]


def _chunks(value: object) -> list[SourceRecord]:
    return [SourceRecord(item) if isinstance(item, str) else item for item in _cited(value)]


def _docs(value: object) -> list[SourceRecord]:
    return [SourceRecord(doc_id=doc_id) for doc_id in cells.names(value)]


def _retrieved(row: Row) -> list[SourceRecord]:
    """Objects or texts, with any lists of ids and scores that run beside them."""
    hits = row.take("retrieved", lambda value: [source(item) for item in cells.items(value)]) or []
    beside: dict[str, list[Any] | None] = {
        "id": row.take("retrieved_chunk_ids", cells.names),
        "doc_id": row.take("retrieved_doc_ids", cells.names),
        "score": row.take("retrieval_scores", cells.numbers),
    }
    for attribute, values in beside.items():
        if not values:
            continue
        if not hits and attribute != "score":
            hits = [SourceRecord()] * len(values)
        if len(values) == len(hits):
            hits = [replace(hit, **{attribute: v}) for hit, v in zip(hits, values, strict=True)]
        elif attribute != "doc_id":  # a list of the distinct docs says nothing of each chunk
            raise Refused(
                _(
                    "The lists of what was retrieved differ in length: %(hits)s passages, but %(values)s "
                    "ids or scores.",
                    hits=len(hits),
                    values=len(values),
                )
            )
    return _without_padding(hits)


def _without_padding(hits: list[SourceRecord]) -> list[SourceRecord]:
    """Blanks may end the list. To drop one before that would shift the ranks and what `[2]` cites."""
    named = [hit for hit in hits if hit.id or hit.text or hit.doc_id]
    if named != hits[: len(named)]:
        raise Refused(_("A retrieved passage is blank, though others follow it. Give it a text or an id."))
    return named


def claims(value: object) -> list[ClaimRecord]:
    return list(map(claim, cells.sentences(value)))


def claim(value: object) -> ClaimRecord:
    if not isinstance(value, Mapping):
        return ClaimRecord(cells.name(value))
    row = Row("claim", value)
    return ClaimRecord(
        row.need("text", cells.text),
        row.take("citations", _cited),
        row.take("start", cells.whole_number),
        row.take("end", cells.whole_number),
    )


def label(where: str, row: Row, case: CaseRef, options: ReadOptions) -> LabelRecord:
    task = row.take("task", cells.keyword) or options.task
    record = LabelRecord(
        where,
        case,
        task and task.casefold(),
        row.take("label", cells.keyword),
        rater=row.take("rater", cells.name),
        run=row.take("run", cells.name),
        source=_named_source(row),
        claim=row.take("claim", cells.whole_number),
        claim_text=row.take("claim_text", cells.text),
        answer_text=row.take("_answer", cells.text),
        key_point=row.take("key_point", cells.name),
        reason=row.take("reason", cells.text) or "",
        blind=row.take("blind", cells.yes_no) is not False,
        threshold=row.take("threshold", cells.number),
        lower_is_better=row.take("lower_is_better", cells.yes_no),
    )
    record.role = _ROLES.get(row.take("_role", cells.name))
    if (score := row.take("score", cells.plain)) is not None:
        try:
            record.score = cells.number(score)
        except Refused:
            record.label = record.label or cells.name(score)  # a word such as "pass", or a judge's error
    confidence = row.take("confidence", cells.plain)
    record.detail = row.rest() or None
    try:
        record.confidence = None if confidence is None else cells.number(confidence)
    except Refused:
        record.odd_confidence = True
    return record
