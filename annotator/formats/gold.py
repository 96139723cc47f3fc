"""Gold JSONL, read back. `gold.schema.json` says what a line holds; `exporting.gold_lines` writes one."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any, get_args

from msgspec.structs import replace

from annotator.errors import Refused
from annotator.formats.parsed import (
    AnswerRecord,
    CaseRecord,
    CaseRef,
    LabelRecord,
    PointRecord,
    Records,
    SourceRecord,
    TaskRecord,
)
from annotator.formats.read import cells, conversations, passages, reader
from annotator.formats.read.fields import DOC_LISTS, Row
from annotator.language import _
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


def add_line(records: Records, where: str, line: GoldLine) -> None:
    check_version(line["schema_version"])
    try:
        _Line(records, where, line).read()
    except KeyError as missing:
        raise Refused(_("This line of gold lacks %(part)s.", part=missing)) from None
    except (TypeError, AttributeError, ValueError):
        raise Refused(_("This line does not follow the JSON Schema of gold.")) from None


class _Line:
    def __init__(self, records: Records, where: str, line: GoldLine) -> None:
        self.records, self.where, self.line = records, where, line
        history = tuple(conversations.turns(line.get("history", [])))
        self.case = CaseRef(line["id"].strip(), line["question"].strip(), line["asker"], history)
        self.chunks = {(c["id"], c["hash"], c.get("doc_id")): self._chunk(c) for c in line["chunks"]}

    def read(self) -> None:
        line, records = self.line, self.records
        for field, follows in case_fields(line["labels"], line["chunks"], line["docs"]).items():
            if line.get(field, follows) != follows:
                raise Refused(
                    _("“%(field)s” does not match the line's labels. Edit both, or neither.", field=field)
                )
        records.gold_corpus = cells.name(line["corpus_version"])
        for name, task in line.get("tasks", {}).items():
            records.tasks[name] = own_task(Row("task", task))
        records.cases.append(self._case())
        self._labels(line, line)
        for chunk in line["chunks"]:
            self._labels(chunk, line, source=self.chunks[chunk["id"], chunk["hash"], chunk.get("doc_id")])
        for doc in line["docs"]:
            self._labels(doc, line, source=SourceRecord(doc_id=cells.name(doc["id"])))
        for answer in line["answers"]:
            records.answers.append(self._answer(answer))
            for holder, place in self._parts(answer):
                self._labels(holder, answer, run=records.answers[-1].run, **place)

    def _chunk(self, chunk: dict[str, Any]) -> SourceRecord:
        return passages.read({key: chunk[key] for key in chunk if key in SourceRecord.__struct_fields__})

    def _source(self, named: dict[str, Any]) -> SourceRecord:
        if "chunk_id" in named:
            source = self.chunks[named["chunk_id"], named["chunk_hash"], named.get("doc_id")]
        else:
            source = SourceRecord(doc_id=cells.name(named["doc_id"]))
        return replace(source, score=cells.number(named["score"])) if "score" in named else source

    def _case(self) -> CaseRecord:
        fields = ("slice", "source", "must_terms", "expected_answer")
        row = Row("cases", {field: self.line[field] for field in fields})
        case = reader.bare_case(self.where, row, self.case)
        case.key_points = list(map(self._point, self.line["key_points"]))
        case.columns = frozenset(("key_points", "expected_answer", "must_terms"))
        case.metadata = cells.plain(dict(self.line["metadata"]))
        return case

    def _point(self, point: dict[str, Any]) -> PointRecord:
        read = reader.key_point(point)
        evidence = tuple(
            replace(quote, source=self._source(named)) if quote.source else quote
            for quote, named in zip(read.evidence, point["evidence"], strict=True)
        )
        return replace(read, evidence=evidence)

    def _answer(self, answer: dict[str, Any]) -> AnswerRecord:
        def sources(holder: dict[str, Any], field: str) -> list[Any]:
            return list(map(self._source, holder[field]))

        return AnswerRecord(
            self.where,
            self.case,
            None if answer["answer"] is None else cells.text(answer["answer"]),
            sources(answer, "retrieved"),
            None if answer["reranked"] is None else sources(answer, "reranked"),
            sources(answer, "context"),
            sources(answer, "citations"),
            [
                replace(reader.claim({**c, "citations": None}), citations=sources(c, "citations"))
                for c in answer["claims"]
            ],
            cells.plain(dict(answer["trace"])),
            cells.name(answer["run"]),
        )

    def _parts(self, answer: dict[str, Any]) -> Iterator[tuple[dict[str, Any], dict[str, Any]]]:
        """Everything in an answer that can hold labels, with the fields that tell a label's item."""
        yield answer, {}
        yield from ((point, {"key_point": cells.name(point["id"])}) for point in answer["key_points"])
        yield from ((cited, {"source": self._source(cited)}) for cited in answer["citations"])
        for position, claim in enumerate(answer["claims"], 1):
            place = {"claim": position, "claim_text": cells.text(claim["text"])}
            yield claim, place
            yield from ((cited, {**place, "source": self._source(cited)}) for cited in claim["citations"])

    def _labels(self, holder: dict[str, Any], step: dict[str, Any], **place: Any) -> None:
        """A derived value is left to follow again, so that it moves with its parts."""
        credit = {role: list(map(cells.name, step[role])) for role in ("labelled_by", "decided_by")}
        blind, derived = holder.get("blind_labels", {}), holder.get("derived", ())
        final = {task: value for task, value in holder["labels"].items() if task not in derived}
        given = [(task, value, True) for task, value in blind.items() if value]
        given += [(task, value, task not in blind) for task, value in final.items()]
        common = {"role": "fallback", "detail": credit, **place}
        self.records.labels += (
            LabelRecord(self.where, self.case, task, cells.keyword(value), blind=is_blind, **common)
            for task, value, is_blind in given
        )
