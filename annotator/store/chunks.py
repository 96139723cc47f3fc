"""Corpus versions and their chunks. A chunk belongs to one version, and the newest version is current."""

from collections import defaultdict
from collections.abc import Iterable
from itertools import starmap
from typing import Any

from msgspec.structs import astuple

from annotator.model.records import Chunk
from annotator.store import Project
from annotator.store.json_columns import to_json

COLUMNS = "chunks.key, corpus, id, chunks.text, hash, doc_id, title, location, url, start"
_NOT_OF_LOGS = "(listed or key not in (select chunk from log_chunks))"


def versions(project: Project) -> dict[int, str]:
    return dict(project.execute("select key, version from corpora order by key"))


def keys_by_version(project: Project) -> dict[str, int]:
    return {version: key for key, version in versions(project).items()}


def current_corpus(project: Project) -> int:
    return int(project.value("select max(key) from corpora"))


def start_version(project: Project, version: str) -> int:
    """Make this the current version. One that no corpus file has filled yet only takes the name."""
    current = current_corpus(project)
    if project.value("select 1 from chunks where corpus = ? and listed", [current]):
        project.execute("insert into corpora (version) values (?)", [version])
    else:
        project.execute("update corpora set version = ? where key = ?", [version, current])
    return current_corpus(project)


def add_former_version(project: Project, version: str) -> int:
    """One that comes before all others. Its key is negative, since no key is 0."""
    key = min(0, *versions(project)) - 1
    project.execute("insert into corpora values (?, ?)", [key, version])
    return key


def replaced_texts(project: Project) -> dict[str | None, str]:
    """By hash, the version of each text that an earlier one has and the current one lacks."""
    sql = (
        "select hash, version from chunks join corpora on corpora.key = corpus where listed and corpus > 0"
        " and hash not in (select hash from chunks where corpus = ? and listed) order by corpus"
    )
    return dict(project.execute(sql, [current_corpus(project)]))


def select(project: Project, clauses: str, parameters: list[Any]) -> list[Chunk]:
    return list(starmap(Chunk, project.execute(f"select {COLUMNS} from chunks {clauses}", parameters)))


def get(project: Project, key: int) -> Chunk | None:
    return next(iter(select(project, "where key = ?", [key])), None)


def in_corpus(project: Project, corpus: int) -> list[Chunk]:
    return select(project, f"where corpus = ? and {_NOT_OF_LOGS} order by key", [corpus])


def listed_keys(project: Project, corpus: int) -> set[int]:
    return {key for (key,) in project.execute("select key from chunks where corpus = ? and listed", [corpus])}


def listed_ids(project: Project, corpus: int) -> dict[tuple[str | None, str | None], set[str | None]]:
    """The ids that corpus files gave each text, by its doc and hash."""
    found = defaultdict(set)
    sql = "select doc_id, hash, id from chunks where corpus = ? and listed"
    for doc_id, hash, id in project.execute(sql, [corpus]):
        found[doc_id, hash].add(id)
    return found


def listed(project: Project, corpus: int, id: str) -> Chunk | None:
    """The chunk that a corpus file gave this id."""
    return next(iter(select(project, "where id = ? and corpus = ? and listed", [id, corpus])), None)


def with_hash(project: Project, corpus: int, hash: str) -> list[Chunk]:
    return select(project, "where hash = ? and corpus = ? order by listed desc, key", [hash, corpus])


def has_doc(project: Project, doc_id: str) -> bool:
    return bool(project.value("select 1 from chunks where doc_id = ?", [doc_id]))


def in_doc(project: Project, corpus: int, doc_id: str) -> list[Chunk]:
    """A doc's chunks in reading order, each text once."""
    clauses = (
        f"where doc_id = ? and corpus = ? and text is not null and {_NOT_OF_LOGS}"
        " group by hash order by start, max(listed), key"
    )
    return select(project, clauses, [doc_id, corpus])


def next_key(project: Project) -> int:
    return int(project.value("select coalesce(max(key), 0) + 1 from chunks"))


def save(project: Project, chunks: Iterable[tuple[Chunk, dict[str, Any] | None]], *, listed: bool) -> None:
    """Add chunks, or fill in what stored ones lack. Each comes with its metadata."""
    rows: list[tuple[Any, ...]] = [
        (*astuple(chunk), listed, to_json(metadata) if metadata else None) for chunk, metadata in chunks
    ]
    columns = ("text", "hash", "doc_id", "title", "location", "url", "start", "metadata")
    fill = ", ".join(f"{column} = coalesce({column}, excluded.{column})" for column in columns)
    insert = (
        "insert into chunks"
        " (key, corpus, id, text, hash, doc_id, title, location, url, start, listed, metadata)"
        " values (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)"
    )
    update = f"update set id = excluded.id, listed = max(listed, excluded.listed), {fill}"
    first_new = next_key(project)  # an upsert takes twice as long while an import's journal watches the table
    project.execute_many(insert, (row for row in rows if row[0] >= first_new))
    project.execute_many(
        f"{insert} on conflict (key) do {update}", (row for row in rows if row[0] < first_new)
    )
    project.execute(
        "insert or ignore into unindexed select value from json_each(?)"
        " where not exists (select 1 from search_docsize where id = value)",
        [to_json([row[0] for row in rows if row[3]])],
    )
