"""Importing a corpus: its chunks, and the text of chunks that were known only by id."""

from annotator import rechunking
from annotator.formats.parsed import Records, SourceRecord
from annotator.formats.read.lines import refusal
from annotator.importing.sources import Sources, filled, hash_of, may_be, new_chunk
from annotator.importing.summary import Summary
from annotator.language import _, ngettext
from annotator.model.records import Chunk
from annotator.store import Project, chunks


def add(project: Project, records: list[SourceRecord], version: str | None, summary: Summary) -> None:
    if not records:
        return
    keys = chunks.keys_by_version(project)
    corpus = keys.get(version) or chunks.start_version(project, version) if version else max(keys.values())
    if not version and len(keys) > 1:
        _check_not_replaced(project, records)
    if not version:
        summary.notes += _note_on_repeats(project, records, corpus)
    summary.added["chunks"] += _add_chunks(project, records, corpus)
    *earlier, current = chunks.versions(project)
    if earlier and corpus == current and summary.added["chunks"]:
        carry_from(project, earlier[-1], summary)


def carry_from(project: Project, corpus: int, summary: Summary) -> None:
    if corpus != (current := chunks.current_corpus(project)):
        report = rechunking.carry_over(project, corpus, current)
        summary.notes += report.notes()
        summary.waiting = report.waiting


def _check_not_replaced(project: Project, records: list[SourceRecord]) -> None:
    """Old text that joined the current version would pass for today's, and close its reviews."""
    replaced = chunks.replaced_texts(project)
    for record in records:
        if version := replaced.get(hash_of(record)):
            cause = _(
                "This text is of the corpus version “%(old)s”, and not of the current one, “%(current)s”. "
                "Name the version that the file belongs to (--version).",
                old=version,
                current=chunks.versions(project)[chunks.current_corpus(project)],
            )
            raise refusal(record.where, cause)


def _note_on_repeats(project: Project, records: list[SourceRecord], corpus: int) -> list[str]:
    """A doc's text under a new id is the sign of a new version that was not named."""
    known = chunks.listed_ids(project, corpus)
    if not known:
        return []
    places = ((record.id, (record.doc_id, hash_of(record))) for record in records)
    repeats = sum(id not in known.get(place, {id}) for id, place in places)
    note = ngettext(
        "%(num)d chunk repeats a known text under a new id. If the file is to replace the corpus, "
        "import it again with a new version (--version).",
        "%(num)d chunks repeat known texts under new ids. If the file is to replace the corpus, "
        "import it again with a new version (--version).",
        repeats,
    )
    return [note] if repeats else []


def version_of_gold(project: Project, records: Records) -> str | None:
    """The newest version with all of exported gold's evidence. If there is none, the gold brings its own."""
    versions, name = chunks.versions(project), records.gold_corpus or ""
    if not chunks.listed_keys(project, max(versions)):
        if name not in versions.values():  # before any corpus, it lends the project its version's name
            chunks.start_version(project, name)
        return None
    named = [label.source for label in records.labels if not label.run]
    named += [quote.source for case in records.cases for point in case.key_points for quote in point.evidence]
    evidence, sources = {s.id: s for s in named if s and s.text}.values(), Sources(project)
    for key in reversed(versions):
        if all(sources.shared(source, hash_of(source), key) for source in evidence):
            return versions[key]
    name = f"{name} (gold {records.digest[:6]})"
    _add_chunks(project, list(evidence), chunks.add_former_version(project, name))
    return name


def _add_chunks(project: Project, records: list[SourceRecord], corpus: int) -> int:
    listed_keys, key = chunks.listed_keys(project, corpus), chunks.next_key(project)
    listed: dict[str, Chunk] = {}
    from_runs: dict[str, list[Chunk]] = {}
    for chunk in chunks.in_corpus(project, corpus):
        if chunk.key in listed_keys:
            listed[chunk.id] = chunk
        else:
            from_runs.setdefault(chunk.id, []).append(chunk)

    added, twins = [], []
    rows: dict[str, str] = {}
    for record in records:
        hash = hash_of(record)
        chunk = new_chunk(key, corpus, record, hash)
        if chunk.id in listed:
            if not may_be(listed[chunk.id], record, hash):
                raise refusal(record.where, _id_is_taken(chunk.id, rows.get(chunk.id)))
            continue
        rows[chunk.id] = record.where
        met = [*from_runs.get(chunk.id, ()), *from_runs.pop(f"text-{hash}", ())]
        same = [filled(c, record, hash) for c in met if may_be(c, record, hash)]
        chunk = listed[chunk.id] = same[0] if same else chunk
        added.append((chunk, record.metadata))
        twins += [(twin, None) for twin in same[1:]]
        key += 1
    chunks.save(project, added, listed=True)
    chunks.save(project, twins, listed=False)
    return len(added)


def _id_is_taken(id: str, earlier_row: str | None) -> str:
    if earlier_row:
        return _(
            "The id “%(id)s” stands for another text at %(where)s. Name a column of unique ids "
            "(--column id=COLUMN), or leave the id empty (--column id=).",
            id=id,
            where=earlier_row,
        )
    return _(
        "The id “%(id)s” already stands for another chunk in this corpus version. If the corpus has "
        "changed, import all of it under a new version (--version).",
        id=id,
    )
