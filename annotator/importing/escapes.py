"""TREC's files cannot hold a space, so `a%20b` there may be the project's `a b`, or be meant as it stands."""

from urllib.parse import unquote

from msgspec.structs import replace

from annotator.formats.parsed import CaseRef, Records, SourceRecord
from annotator.importing.batch import Batch
from annotator.store import chunks


def undo(batch: Batch, records: Records) -> None:
    sources = [label.source for label in records.labels if label.source]
    sources += [hit for answer in records.answers for hit in answer.retrieved]
    escaped = {id for source in sources if "%" in (id := source.id or source.doc_id or "")}
    known = set(batch.by_id)
    if escaped:
        known.update(
            name for c in chunks.in_corpus(batch.project, batch.corpus) for name in (c.id, c.doc_id or "")
        )

    def meant(id: str | None) -> str | None:
        return unquote(id) if id and id not in known and unquote(id) in known else id

    def source_meant(source: SourceRecord) -> SourceRecord:
        return replace(source, id=meant(source.id), doc_id=meant(source.doc_id)) if escaped else source

    for label in records.labels:
        label.case, label.source = CaseRef(meant(label.case.id)), label.source and source_meant(label.source)
    for answer in records.answers:
        answer.case = CaseRef(meant(answer.case.id))
        answer.retrieved = list(map(source_meant, answer.retrieved))
