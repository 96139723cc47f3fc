"""Which chunk a file means. Users' ids get reused, so the same id with other words is another chunk."""

from collections.abc import Collection
from typing import Any

from msgspec.structs import astuple, replace

from annotator.errors import Refused
from annotator.formats.parsed import SourceRecord
from annotator.language import _, ngettext
from annotator.model.records import Chunk, Dossier, Source, text_hash
from annotator.store import Project, cases, chunks
from annotator.text.words import squeezed


def new_chunk(key: int, corpus: int, record: SourceRecord, hash: str | None) -> Chunk:
    id = record.id or f"text-{hash}"
    return Chunk(
        key,
        corpus,
        id,
        record.text,
        hash,
        record.doc_id,
        record.title,
        record.location,
        record.url,
        record.start,
    )


def hash_of(record: SourceRecord) -> str | None:
    return text_hash(record.text) if record.text else record.hash


def may_be(chunk: Chunk, record: SourceRecord, hash: str | None) -> bool:
    """Whether the record may mean this chunk: no id, text or doc that both have differs."""
    if record.id is None or (hash and f"text-{hash}" in (chunk.id, record.id)):
        same = chunk.hash == hash
    else:
        same = chunk.id == record.id and (
            None in (chunk.hash, hash) or chunk.hash == hash or _reads_alike(chunk.text, record.text)
        )
    return same and (None in (chunk.doc_id, record.doc_id) or chunk.doc_id == record.doc_id)


def _reads_alike(one: str | None, other: str | None) -> bool:
    return bool(one and other and squeezed(one) == squeezed(other))


def filled(chunk: Chunk, record: SourceRecord, hash: str | None) -> Chunk:
    """The chunk with its empty fields filled from the record. Its other fields never change."""
    told = new_chunk(chunk.key, chunk.corpus, record, hash)
    if chunk.id == f"text-{hash}":
        chunk = replace(chunk, id=told.id)
    fields = zip(astuple(chunk), astuple(told), strict=True)
    return Chunk(*[new if old is None else old for old, new in fields])


def _index(named: dict[str | None, list[int]], chunk: Chunk) -> None:
    for name in filter(None, (chunk.id, chunk.hash)):
        named.setdefault(name, []).append(chunk.key)


class Sources:
    """Ties records to a case's chunks and docs. New ones are kept until `flush` writes them at once."""

    def __init__(self, project: Project) -> None:
        self._project = project
        self._next_key = chunks.next_key(project)
        self._any_stored = self._next_key > 1
        self._unsaved: dict[int, tuple[Chunk, dict[str, Any] | None]] = {}
        self._new_by_hash: dict[str, list[Chunk]] = {}
        self._by_case: dict[int, dict[str | None, list[int]]] = {}
        self._pool: dict[tuple[int, Source], bool] = {}
        self.unlike_corpus: list[str] = []  # ids that came with other text than the corpus gives them

    def resolve(
        self, dossier: Dossier, record: SourceRecord, corpus: int, prefer: Collection[Source] = ()
    ) -> Source:
        """Look among the case's chunks, then in the corpus; otherwise it is a new chunk."""
        hash = hash_of(record)
        source: Source
        if record.id is None and hash is None:
            source = record.doc_id or ""
            self._pool.setdefault((dossier.case.key, source), False)
            return source
        named = self._named(dossier)
        is_met = record.id in named or hash in named
        chunk = self._own(dossier, record, hash, corpus, prefer) if is_met else None
        chunk = chunk or self.shared(record, hash, corpus)
        if chunk is None:
            if listed := self._listed(record, corpus):
                self.unlike_corpus.append(listed.id)
            chunk = new_chunk(self._next_key, corpus, record, hash)
            self._next_key += 1
            self._unsaved[chunk.key] = (chunk, record.metadata)
            if hash:
                self._new_by_hash.setdefault(hash, []).append(chunk)
        elif (record.text or record.doc_id) and (whole := filled(chunk, record, hash)) != chunk:
            chunk = whole
            self._unsaved[chunk.key] = (chunk, record.metadata)
        if chunk.key not in dossier.chunks:
            self._pool[dossier.case.key, chunk.key] = False
        if dossier.chunks.get(chunk.key) is not chunk:
            dossier.chunks[chunk.key] = chunk
            _index(named, chunk)
        return chunk.key

    def resolve_cited(
        self, dossier: Dossier, id: str | SourceRecord, corpus: int, among: Collection[Source]
    ) -> Source:
        """What an answer that retrieved `among` cites. A bare id may be a chunk's or a doc's."""
        if not isinstance(id, str):
            return self.resolve(dossier, id, corpus, among)
        for source in among:
            if isinstance(source, int) and dossier.chunks[source].id == id:
                return source
        is_doc = id in map(dossier.doc_of, among)
        if not is_doc and not chunks.listed(self._project, corpus, id):
            only_docs = bool(among) and all(isinstance(source, str) for source in among)
            is_doc = only_docs or chunks.has_doc(self._project, id)
        return self.resolve(dossier, SourceRecord(doc_id=id) if is_doc else SourceRecord(id), corpus)

    def ask(self, dossier: Dossier, source: Source) -> None:
        """Put the source before the people who label the case."""
        entry = (dossier.case.key, source)
        if not self._pool.get(entry) and source not in dossier.pool:
            self._pool[entry] = True

    def flush(self) -> None:
        chunks.save(self._project, self._unsaved.values(), listed=False)
        cases.add_to_pool(self._project, self._pool)
        self._unsaved, self._pool = {}, {}

    def _named(self, dossier: Dossier) -> dict[str | None, list[int]]:
        """The case's chunks by id and by hash, since a run may retrieve a thousand of them."""
        if dossier.case.key not in self._by_case:
            self._by_case[dossier.case.key] = {}
            for chunk in dossier.chunks.values():
                _index(self._by_case[dossier.case.key], chunk)
        return self._by_case[dossier.case.key]

    def _own(
        self,
        dossier: Dossier,
        record: SourceRecord,
        hash: str | None,
        corpus: int,
        prefer: Collection[Source],
    ) -> Chunk | None:
        named = self._named(dossier)
        alike = (dossier.chunks[key] for key in sorted({*named.get(record.id, ()), *named.get(hash, ())}))
        found = [chunk for chunk in alike if chunk.corpus == corpus and may_be(chunk, record, hash)]
        if len(found) > 1 and hash:  # one text under several ids: the same words are graded once
            return min(found, key=lambda c: (c.id != record.id, c.key not in prefer, c.hash != hash))
        if len(found) > 1:
            wanted = getattr(chunks.listed(self._project, corpus, record.id or ""), "hash", "")
            found = [c for c in found if c.key in prefer] or [c for c in found if c.hash == wanted][:1]
            if len(found) != 1:
                message = _("This case has several chunks with the id “%(id)s”. Name the run.", id=record.id)
                raise Refused(message)
        return found[0] if found else None

    def shared(self, record: SourceRecord, hash: str | None, corpus: int) -> Chunk | None:
        """The chunk as the corpus or another case has it."""
        known = chunks.with_hash(self._project, corpus, hash) if hash and self._any_stored else []
        for chunk in (*known, *self._new_by_hash.get(hash or "", ())):
            latest = self._unsaved[chunk.key][0] if chunk.key in self._unsaved else chunk
            if latest.corpus == corpus and may_be(latest, record, hash):
                return latest
        listed = self._listed(record, corpus)
        return listed if listed and may_be(listed, record, hash) else None

    def _listed(self, record: SourceRecord, corpus: int) -> Chunk | None:
        return chunks.listed(self._project, corpus, record.id) if record.id and self._any_stored else None

    def notes(self) -> list[str]:
        note = ngettext(
            "%(num)d chunk has an id of the corpus but another text or doc, so it counts as another chunk: "
            "%(ids).200s.",
            "%(num)d chunks have an id of the corpus but another text or doc, so they count as other chunks: "
            "%(ids).200s.",
            len(self.unlike_corpus),
            ids=", ".join(dict.fromkeys(self.unlike_corpus)),
        )
        return [note] if self.unlike_corpus else []
