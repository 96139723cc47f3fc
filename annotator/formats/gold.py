"""Gold JSONL, read back. `gold.schema.json` says what a line holds; `exporting.gold_lines` writes one."""

from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any, get_args

from msgspec import Meta, Struct, ValidationError, convert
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
    SourceRecord,
    TaskRecord,
)
from annotator.formats.read import cells
from annotator.formats.read.fields import DOC_LISTS, Row
from annotator.language import _
from annotator.model.records import Turn
from annotator.model.tasks import BUILT_IN, Level

SCHEMA_VERSION = 1
SCHEMA = Path(__file__).with_name("gold.schema.json")
GoldLine = dict[str, Any]


def passing(graded: list[dict[str, Any]], task: str) -> list[dict[str, Any]]:
    passes = BUILT_IN[task].passing
    return [source for source in graded if source["labels"].get(task) in passes]


def case_fields(labels: dict[str, str], chunks: list[Any], docs: list[Any]) -> dict[str, Any]:
    """The fields of a case file that follow from a line's labels."""
    return {
        "should_refuse": labels["answerable"] == "no" if "answerable" in labels else None,
        "relevant_chunk_ids": list(dict.fromkeys(chunk["id"] for chunk in passing(chunks, "relevance"))),
        **{field: [doc["id"] for doc in passing(docs, task)] for field, (task, _value) in DOC_LISTS.items()},
    }


def is_exported(values: dict[str, Any]) -> bool:
    return "schema_version" in values and bool(values.keys() & {"chunks", "origin"})


def check_version(written: object) -> None:
    if str(written).removesuffix(".0") != str(SCHEMA_VERSION):
        raise Refused(
            _("It has schema version %(version).20s. Upgrade annotator to read it.", version=written)
        )


def own_task(row: Row) -> TaskRecord:
    return TaskRecord(
        row.need("level", cells.one_of(*get_args(Level))),
        tuple(row.need("scale", cells.names)),
        row.need("pass", cells.name),
        row.need("question", cells.name),
    )


_Name = Annotated[str, Meta(pattern=r"\S")]
_Offset = Annotated[int, Meta(ge=0, lt=2**53)]


class _Labelled(Struct, kw_only=True):
    labels: dict[str, str] = {}
    derived: list[str] = []
    blind_labels: dict[str, str | None] = {}


class _Step(_Labelled, kw_only=True):
    labelled_by: list[str]
    decided_by: list[str]


class _Source(_Labelled, kw_only=True):
    """One of the line's chunks or, with `doc_id` alone, a whole doc."""

    chunk_id: str | None = None
    chunk_hash: str | None = None
    doc_id: str | None = None
    score: float | None = None


class _Named(_Labelled, kw_only=True):
    id: _Name


class _Chunk(_Named, kw_only=True):
    hash: str | None
    text: str | None
    doc_id: str | None = None
    title: str | None = None
    location: str | None = None
    url: str | None = None
    start: _Offset | None = None


class _Quote(_Source, kw_only=True):
    quote: str
    start: _Offset | None = None


class _Point(Struct):
    text: _Name
    id: _Name | None = None
    required: bool = True
    terms: tuple[str, ...] = ()
    evidence: list[_Quote] = []


class _Claim(_Labelled, kw_only=True):
    text: str
    citations: list[_Source]
    start: _Offset | None = None
    end: _Offset | None = None


class _Answer(_Step, kw_only=True):
    run: _Name
    answer: str | None
    claims: list[_Claim]
    citations: list[_Source]
    key_points: list[_Named]
    retrieved: list[_Source]
    reranked: list[_Source] | None
    context: list[_Source]
    trace: dict[str, Any]


class _Line(_Step, kw_only=True):
    id: _Name
    question: _Name
    history: tuple[Turn, ...] = ()
    slice: list[_Name]
    source: str | None
    asker: str | None
    expected_answer: str
    key_points: list[_Point]
    must_terms: list[str]
    chunks: list[_Chunk]
    docs: list[_Named]
    answers: list[_Answer]
    metadata: dict[str, Any]
    corpus_version: _Name
    tasks: dict[str, dict[str, Any]] = {}


def add_line(records: Records, where: str, written: GoldLine) -> None:
    check_version(written["schema_version"])
    try:
        line = convert(written, _Line)
        following = case_fields(written["labels"], written["chunks"], written["docs"])
    except (ValidationError, KeyError) as error:
        cause = error if isinstance(error, ValidationError) else _("It lacks %(part)s.", part=error)
        raise Refused(
            _("This line does not follow the JSON Schema of gold: %(cause)s", cause=cause)
        ) from None
    for field, follows in following.items():
        if written.get(field, follows) != follows:
            raise Refused(
                _("“%(field)s” does not match the line's labels. Edit both, or neither.", field=field)
            )
    _LineReader(records, where, line).read()


class _LineReader:
    def __init__(self, records: Records, where: str, line: _Line) -> None:
        self.records, self.where, self.line = records, where, line
        self.case = CaseRef(line.id.strip(), line.question.strip(), line.asker, line.history)
        self.chunks = {
            (c.id, c.hash, c.doc_id): SourceRecord(
                c.id, c.text, c.doc_id, None, c.title, c.location, c.url, c.start, c.hash
            )
            for c in line.chunks
        }

    def read(self) -> None:
        line, records = self.line, self.records
        records.gold_corpus = line.corpus_version
        records.tasks |= {name: own_task(Row("task", task)) for name, task in line.tasks.items()}
        records.cases.append(self._case())
        self._labels(line, line)
        for chunk in line.chunks:
            self._labels(chunk, line, source=self.chunks[chunk.id, chunk.hash, chunk.doc_id])
        for doc in line.docs:
            self._labels(doc, line, source=SourceRecord(doc_id=doc.id))
        for answer in line.answers:
            records.answers.append(self._answer(answer))
            for holder, place in self._parts(answer):
                self._labels(holder, answer, run=answer.run, **place)

    def _source(self, named: _Source) -> SourceRecord:
        if named.chunk_id is None and named.doc_id:
            return SourceRecord(doc_id=named.doc_id, score=named.score)
        chunk = self.chunks.get((named.chunk_id or "", named.chunk_hash, named.doc_id))
        if chunk is None:
            raise Refused(_("“%(id)s” is not among the line's chunks.", id=named.chunk_id or ""))
        return replace(chunk, score=named.score)

    def _case(self) -> CaseRecord:
        line, ref = self.line, self.case
        return CaseRecord(
            self.where,
            ref.id,
            ref.question or "",
            line.slice,
            line.source,
            ref.asker,
            list(map(self._point, line.key_points)),
            line.expected_answer.strip(),
            line.must_terms,
            metadata=cells.plain(line.metadata),
            history=ref.history,
            columns=frozenset(("key_points", "expected_answer", "must_terms")),
        )

    def _point(self, point: _Point) -> PointRecord:
        quotes = (
            QuoteRecord(q.quote, self._source(q) if q.chunk_id else None, q.start) for q in point.evidence
        )
        return PointRecord(point.text, point.id, point.required, point.terms, tuple(quotes))

    def _answer(self, answer: _Answer) -> AnswerRecord:
        def sources(named: list[_Source]) -> list[Any]:
            return list(map(self._source, named))

        return AnswerRecord(
            self.where,
            self.case,
            answer.answer,
            sources(answer.retrieved),
            None if answer.reranked is None else sources(answer.reranked),
            sources(answer.context),
            sources(answer.citations),
            [ClaimRecord(c.text, sources(c.citations), c.start, c.end) for c in answer.claims],
            cells.plain(answer.trace),
            answer.run,
        )

    def _parts(self, answer: _Answer) -> Iterator[tuple[_Labelled, dict[str, Any]]]:
        """Everything in an answer that can hold labels, with the fields that tell a label's item."""
        yield answer, {}
        yield from ((point, {"key_point": point.id}) for point in answer.key_points)
        yield from ((cited, {"source": self._source(cited)}) for cited in answer.citations)
        for position, claim in enumerate(answer.claims, 1):
            place = {"claim": position, "claim_text": claim.text}
            yield claim, place
            yield from ((cited, {**place, "source": self._source(cited)}) for cited in claim.citations)

    def _labels(self, holder: _Labelled, step: _Step, **place: Any) -> None:
        """A derived value is left to follow again, so that it moves with its parts."""
        credit = {"labelled_by": step.labelled_by, "decided_by": step.decided_by}
        blind = holder.blind_labels
        given = [(task, value, True) for task, value in blind.items() if value]
        given += [(t, value, t not in blind) for t, value in holder.labels.items() if t not in holder.derived]
        common = {"role": "fallback", "detail": credit, **place}
        self.records.labels += (
            LabelRecord(self.where, self.case, task, cells.keyword(value), blind=is_blind, **common)
            for task, value, is_blind in given
        )
