"""Importing a corpus: its chunks, and the text of chunks that were known only by id."""

from annotator import rechunking
from annotator.errors import Refused
from annotator.formats.records import SourceRecord
from annotator.importing.batch import Summary
from annotator.importing.sources import filled, hash_of, may_be, new_chunk
from annotator.language import _
from annotator.model import Chunk
from annotator.store import Project, chunks


def add(project: Project, records: list[SourceRecord], version: str | None, summary: Summary) -> None:
    if not records:
        return
    keys = {name: key for key, name in chunks.versions(project).items()}
    corpus = keys.get(version) or chunks.start_version(project, version) if version else max(keys.values())
    _add_chunks(project, records, corpus, summary)
    *earlier, current = chunks.versions(project)
    if earlier and corpus == current and summary.added["chunks"]:
        report = rechunking.carry_over(project, earlier[-1], current)
        summary.notes += report.notes()
        summary.waiting = report.waiting


def name_version(project: Project, version: str) -> None:
    """Gold that is imported before any corpus lends the project the name of its version."""
    listed = chunks.listed_keys(project, chunks.current_corpus(project))
    if not listed and version not in chunks.versions(project).values():
        chunks.start_version(project, version)


def _add_chunks(project: Project, records: list[SourceRecord], corpus: int, summary: Summary) -> None:
    listed_keys, key = chunks.listed_keys(project, corpus), chunks.next_key(project)
    listed: dict[str, Chunk] = {}
    from_runs: dict[str, list[Chunk]] = {}
    for chunk in chunks.in_corpus(project, corpus):
        if chunk.key in listed_keys:
            listed[chunk.id] = chunk
        else:
            from_runs.setdefault(chunk.id, []).append(chunk)

    added, twins = [], []
    for record in records:
        hash = hash_of(record)
        chunk = new_chunk(key, corpus, record, hash)
        if chunk.id in listed:
            _check_same(listed[chunk.id], record, hash)
            continue
        met = [*from_runs.get(chunk.id, ()), *from_runs.pop(f"text-{hash}", ())]
        same = [filled(c, record, hash) for c in met if may_be(c, record, hash)]
        chunk = listed[chunk.id] = same[0] if same else chunk
        added.append((chunk, record.metadata))
        twins += [(twin, None) for twin in same[1:]]
        key += 1
    chunks.save(project, added, listed=True)
    chunks.save(project, twins, listed=False)
    summary.added["chunks"] += len(added)


def _check_same(chunk: Chunk, record: SourceRecord, hash: str | None) -> None:
    if not may_be(chunk, record, hash):
        cause = _(
            "The id “%(id)s” already stands for another chunk in this corpus version. If the corpus has "
            "changed, import all of it under a new version (--version).",
            id=chunk.id,
        )
        raise Refused(f"{record.where}: {cause}")
