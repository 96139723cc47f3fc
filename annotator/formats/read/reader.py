"""Rows with our own field names, to records. Every format and every tool's mapping ends here."""

from collections.abc import Callable, Mapping
from typing import Any, TypeVar, get_args

from msgspec.structs import replace

from annotator.errors import Refused
from annotator.formats.parsed import (
    OWN_CLAIMS,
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
from annotator.formats.read import cells, conversations, nesting, passages
from annotator.formats.read.fields import DOC_LISTS, FIELDS, TRACE, Incomplete, Row
from annotator.formats.read.options import DEFAULTS, ReadOptions
from annotator.language import _
from annotator.model.records import Turn, text_hash

T = TypeVar("T")

_TRACE_READERS = {
    "latency_ms": cells.milliseconds,
    "token_usage": cells.structured,
    "tool_calls": cells.structured,
}
_ROLES: dict[str | None, Role] = {role: role for role in get_args(Role)}
_GOLD_LISTS = ("key_points", "must_terms", "relevant_chunk_ids", "relevant_passages", *DOC_LISTS, "slice")
_SOURCES = {"日志": "log", "专家": "expert", "失败": "failure", "合成": "synthetic"}


def add_case(records: Records, where: str, row: Row, options: ReadOptions) -> None:
    columns = frozenset(field for field in FIELDS["cases"] if field in row)
    id = row.take("id", cells.name)
    if "question" not in row and (id is None or columns == {"id"}):  # else the row adds to a known case
        row.need("question", cells.name)
    ref, _reply = _asked(id, row)
    if not (ref.question or (id and "question" not in columns)):
        raise Incomplete(_("“%(field)s” is empty.", field="question"))
    case = _case(records, where, row, replace(ref, history=ref.history or (None if id else ())))
    for judged in _judgments(where, row, case.ref):
        judged.role = "suggested" if case.suggested else "fallback"
        records.labels.append(judged)
    case.metadata, case.columns = row.rest(), columns


def add_chunk(records: Records, where: str, row: Row, options: ReadOptions) -> None:
    text, doc_id = row.need("text", cells.text), row.take("doc_id", cells.name)
    if "id" not in row:
        raise Refused(
            _(
                "There is no “id”. Say which column holds the ids that your runs give (--column id=COLUMN), "
                "or leave it empty if they give none (--column id=)."
            )
        )
    has_no_ids = options.columns.get("id") == ""
    chunk = SourceRecord(
        f"passage-{text_hash(f'{doc_id} {text}')}" if has_no_ids else row.need("id", cells.name),
        text,
        doc_id,
        title=row.take("title", cells.name),
        location=row.take("location", cells.name),
        url=row.take("url", cells.name),
        start=row.take("start", cells.whole_number),
        where=where,
    )
    records.chunks.append(replace(chunk, metadata=row.rest() or None))


def add_answer(records: Records, where: str, row: Row, options: ReadOptions) -> None:
    case, reply = _case_ref(row, options)
    if case.question:
        _case(records, where, row, case)
    written, text = row.peek("answer"), row.take("answer", _one_text)
    if isinstance(written, str) and text not in (None, written):
        records.remarks.add(where, _("The answer was written as JSON, and only its text was taken."))
    answer = AnswerRecord(where, case, reply if text is None else text, _retrieved(records, where, row))
    answer.run = row.take("run", cells.name)
    _read_stages(records, answer, row)
    answer.claims = row.take("claims", claims)
    if answer.claims:
        answer.trace[OWN_CLAIMS] = True
    for field in TRACE:
        if field in row and (value := row.take(field, _TRACE_READERS.get(field, cells.plain))) is not None:
            answer.trace[field] = cells.plain(value)
    records.labels += _judgments(where, row, case)
    if scores := row.take("_scores", cells.plain):
        answer.trace["scores"] = scores
    if metadata := row.rest():
        answer.trace["metadata"] = metadata
    records.answers.append(answer)


def _read_stages(records: Records, answer: AnswerRecord, row: Row) -> None:
    """What became of the retrieved passages: reranked, shown to the model, and cited."""
    answer.reranked = row.take("reranked_ids", _chunks)
    if not answer.reranked and (docs := row.take("reranked_doc_ids", _docs)) is not None:
        answer.reranked = docs
    answer.context = row.take("context_ids", _cited)
    answer.citations = row.take("citations", _cited) or []
    quoted = [source for source in answer.citations if isinstance(source, SourceRecord) and source.text]
    if quoted and not answer.retrieved and answer.context is None:
        answer.context = list({(s.id, s.text): s for s in quoted}.values())
        remark = _("Nothing is listed as retrieved, so the cited passages are the context.")
        records.remarks.add(answer.where, remark)


def add_label(records: Records, where: str, row: Row, options: ReadOptions) -> None:
    records.labels.append(label(where, row, _case_ref(row, options)[0], options))


def _judgments(where: str, row: Row, case: CaseRef) -> list[LabelRecord]:
    """The labels that a tool's mapping found in the row."""
    return [
        label(where, Row("labels", found), case, DEFAULTS) for found in row.take("_judgments", list) or ()
    ]


def _one_text(value: object) -> str | None:
    found = nesting.texts(value)
    return "\n".join(found) if found else None


def _asked(id: str | None, row: Row) -> tuple[CaseRef, str | None]:
    """The row's case, and the reply to its question if the row holds a conversation that ends with one."""
    history = row.take("history", conversations.turns)
    given = row.take("question", _question)
    question, reply = (given.strip() if isinstance(given, str) else None), None
    turns = given if isinstance(given, list) else history or []
    last = max((n for n, turn in enumerate(turns) if turn.role == "user"), default=None)
    # Some programs save the whole conversation as the history, with the question at its end.
    ends_with_question = last is not None and last == len(turns) - 1 and turns[last].content == question
    if last is not None and (turns is given or ends_with_question):
        question, reply = turns[last].content, turns[-1].content if turns[last + 1 :] else None
        history = turns[:last] or (history if turns is given else [])
    asker = row.take("asker", cells.name)
    return CaseRef(id, question or None, asker, None if history is None else tuple(history)), reply


def _question(value: Any) -> str | list[Turn] | None:
    inner = cells.structured(value)
    messages = inner.get("messages") if isinstance(inner, Mapping) else inner
    return conversations.turns(messages) if conversations.is_conversation(messages) else _one_text(value)


def _case_ref(row: Row, options: ReadOptions) -> tuple[CaseRef, str | None]:
    named = row.take("case_id", cells.name)
    if named and options.case and named != options.case:
        raise Refused(_("It belongs to case “%(id)s”, not to “%(case)s”.", id=named, case=options.case))
    needs_question = options.as_log or not (named or options.case)
    if needs_question and "question" in row and cells.is_blank(row.peek("question")):
        raise Incomplete(_("“%(field)s” is empty.", field="question"))
    case, reply = _asked(named or options.case, row)
    if not (case.id or case.question):
        raise Incomplete(
            _("It names no case. Say which column holds the question (--column question=COLUMN) or its id.")
        )
    return case, reply


def bare_case(where: str, row: Row, ref: CaseRef) -> CaseRecord:
    """A case without its grades."""
    source = row.take("source", cells.name)
    return CaseRecord(
        where,
        ref.id,
        ref.question or "",
        slices=row.take("slice", cells.names) or [],
        source=source and _SOURCES.get(source, source.casefold()),
        asker=ref.asker,
        history=ref.history,
        key_points=row.take("key_points", lambda value: list(map(key_point, cells.sentences(value)))) or [],
        expected_answer=(row.take("expected_answer", _one_text) or "").strip(),
        must_terms=row.take("must_terms", cells.terms) or [],
    )


def _case(records: Records, where: str, row: Row, ref: CaseRef) -> CaseRecord:
    for field in _GOLD_LISTS:
        if field in row and cells.says_nothing(written := row.peek(field)):
            row.take(field, str)
            records.remarks.add(where, _("“%(text)s” was read as an empty cell.", text=written.strip()))
    for written in map(row.peek, DOC_LISTS):
        if isinstance(written, str) and cells.is_parted_at_commas(written):
            remark = _('Docs were parted at commas. If a name has one, write it as ["Portland, Maine"].')
            records.remarks.add(where, remark)
    if isinstance(expected := cells.structured(row.peek("expected_answer")), list) and len(expected) > 1:
        records.remarks.add(where, _("The expected answer is a list, and each item became a line of it."))
    case = bare_case(where, row, ref)
    # People type these into an empty cell. "None" may be the answer, and so may whatever a list holds.
    if isinstance(expected, str) and case.expected_answer.casefold() in ("-", "/", "—", "n/a"):
        records.remarks.add(where, _("“%(text)s” was read as an empty cell.", text=case.expected_answer))
        case.expected_answer = ""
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
    texts = row.take("relevant_passages", _gold_passages) or []
    if len(texts) == len(relevant):
        relevant = [replace(text, id=named.id) for text, named in zip(texts, relevant, strict=True)]
    else:
        relevant += texts
    grades: list[tuple[str, str, SourceRecord | None]] = [
        ("relevance" if each.id or each.text else "doc_relevance", "complete", each) for each in relevant
    ]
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


def _passages(value: object) -> list[SourceRecord]:
    return list(map(passages.read, passages.listed(value)))


def _gold_passages(value: object) -> list[SourceRecord]:
    found = [passage for passage in _passages(value) if passage != SourceRecord()]
    if bare := next((passage for passage in found if not (passage.id or passage.text)), None):
        keys = ", ".join(bare.metadata or ())
        raise Refused(
            _("A passage has neither an id nor a text. Its other keys are: %(keys).200s.", keys=keys)
        )
    return found


def _cited(value: object) -> list[str | SourceRecord]:
    cited: list[str | SourceRecord] = []
    for item in cells.short_items(value):
        cited += _passages([item]) if isinstance(item, Mapping) else [cells.name(item)]
    return cited


def _chunks(value: object) -> list[SourceRecord]:
    return [SourceRecord(item) if isinstance(item, str) else item for item in _cited(value)]


def _docs(value: object) -> list[SourceRecord]:
    return [SourceRecord(doc_id=doc_id) for doc_id in cells.doc_names(value)]


def _by_position(read: Callable[[object], list[T]]) -> Callable[[object], list[T | None]]:
    """In a list that runs beside the passages, a gap keeps its place."""

    def read_all(value: object) -> list[T | None]:
        if not isinstance(value, list):
            return list(read(value))
        return [None if cells.is_blank(item) else read([item])[0] for item in cells.unwrapped(value)]

    return read_all


def _retrieved(records: Records, where: str, row: Row) -> list[SourceRecord]:
    """Objects or texts, with any lists of ids and scores that run beside them."""
    written = row.peek("retrieved")
    hits = row.take("retrieved", _passages) or []
    if isinstance(written, str) and cells.structured(written) is written:
        if len(hits) > 1:
            records.remarks.add(where, _("The passages stand in one text, which was cut at their headings."))
        elif hits and "\n" in written.strip():
            records.remarks.add(where, _("What was retrieved is one text and no list, so it is one passage."))
    beside: dict[str, list[Any] | None] = {
        "id": row.take("retrieved_chunk_ids", _by_position(cells.names)),
        "doc_id": row.take("retrieved_doc_ids", _by_position(cells.doc_names)),
        "score": row.take("retrieval_scores", cells.numbers),
    }
    for attribute, values in beside.items():
        if not values:
            continue
        if not hits and attribute != "score":
            hits = [SourceRecord()] * len(values)
        if len(values) == len(hits):
            hits = [replace(hit, **{attribute: v}) for hit, v in zip(hits, values, strict=True)]
        elif attribute == "doc_id":  # a list of the distinct docs says nothing of each chunk
            records.remarks.add(
                where, _("The retrieved docs were left out, since they are not one for each passage.")
            )
        else:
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


def _number_or_text(value: object) -> int | str:
    has_words = isinstance(value, str) and any(map(str.isalpha, value))
    return cells.name(value) if has_words else cells.whole_number(value)


def _give_meaning(record: LabelRecord, meanings: Mapping[str, str]) -> None:
    """Put the user's meaning in place of a label or score. An empty meaning leaves the item unlabelled."""
    if record.label is None and record.score is None:
        return
    written = cells.spelling(record.score if record.label is None else record.label)
    for value, meaning in meanings.items():
        if cells.spelling(value) == written:
            record.label, record.score = meaning or None, None


def label(where: str, row: Row, case: CaseRef, options: ReadOptions) -> LabelRecord:
    task = row.take("task", cells.keyword) or options.task
    claim = row.take("claim", _number_or_text)
    record = LabelRecord(
        where,
        case,
        task and task.casefold(),
        row.take("label", cells.keyword),
        rater=row.take("rater", cells.name),
        run=row.take("run", cells.name),
        source=_named_source(row),
        claim=claim if isinstance(claim, int) else None,
        claim_text=row.take("claim_text", cells.text) or (claim if isinstance(claim, str) else None),
        answer_text=row.take("answer_text", _one_text),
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
    if options.values:
        _give_meaning(record, options.values)
    confidence = row.take("confidence", cells.plain)
    row.take("alone", cells.plain)  # `annotator apply` prints it, and it is no part of a label
    record.detail = row.rest() or None
    try:
        record.confidence = None if confidence is None else cells.number(confidence)
    except Refused:
        record.odd_confidence = True
    return record
