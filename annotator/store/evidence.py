"""Evidence across corpus versions: what waits for review, and where key points' quotes stood before."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Literal, NamedTuple

from msgspec import Struct
from msgspec.json import decode

from annotator.model.records import FactChange, Item, KeyPoint, Quote
from annotator.store import Project
from annotator.store.json_columns import to_json
from annotator.store.project import now

DOC_TASKS = ("doc_relevance", "must_cite")  # those by which gold asks for a whole doc

Fate = Literal[
    "unchanged",
    "by_quote",
    "split",
    "edited",
    "removed",
    "doc_removed",
    "no_text",
    "disputed",
    "text_added",
    "may_answer",
]


class Piece(NamedTuple):
    """A case's evidence in a replaced corpus version: a graded chunk, or a quote from that chunk.

    The first chunk of a doc stands for it where gold names the doc alone. For new text that may change a
    case, the chunk is of the new version, and the quote is what was added beside the evidence.
    """

    case: int
    chunk: int
    quote: str | None
    grade: str | None
    fate: Fate

    @property
    def is_new_text(self) -> bool:
        return self.fate in ("text_added", "may_answer")


class ReviewChanges(Struct, frozen=True):
    """What a person's review changed, so that it can be undone. The numbers are keys."""

    corpus: int
    state: str  # a digest of the case as the review left it
    labels: list[int]
    rulings: list[int]
    point_list: int | None  # the list with the corrected words
    former_points: dict[int, list[KeyPoint]]  # by list, from before their quotes moved


class Review(NamedTuple):
    key: int
    piece: Piece
    decided: str | None  # when
    changes: ReviewChanges | None


class _ReviewDetail(Struct):
    quote: str | None
    grade: str | None
    fate: Fate
    changes: ReviewChanges | None = None


def reviews(project: Project) -> list[Review]:
    sql = "select key, case_key, chunk, detail, decided_at from evidence_reviews order by case_key, key"
    found = []
    for key, case, chunk, stored, decided_at in project.execute(sql):
        detail = decode(stored, type=_ReviewDetail)
        piece = Piece(case, chunk, detail.quote, detail.grade, detail.fate)
        found.append(Review(key, piece, decided_at, detail.changes))
    return found


def add_reviews(project: Project, pieces: Iterable[Piece]) -> None:
    project.execute_many(
        "insert into evidence_reviews (case_key, chunk, detail) values (?, ?, ?)",
        ((p.case, p.chunk, to_json(_ReviewDetail(p.quote, p.grade, p.fate))) for p in pieces),
    )


def close_reviews(project: Project, keys: Iterable[int], person: int | None) -> None:
    """`person` is None where the evidence turned up in a later part of the corpus."""
    project.execute_many(
        "update evidence_reviews set decided_by = ?, decided_at = ? where key = ?",
        ((person, now(), key) for key in keys),
    )


def save_changes(project: Project, key: int, changes: ReviewChanges) -> None:
    sql = "update evidence_reviews set detail = json_set(detail, '$.changes', json(?)) where key = ?"
    project.execute(sql, [to_json(changes), key])


def reopen_review(project: Project, key: int) -> None:
    project.execute(
        "update evidence_reviews set decided_by = null, decided_at = null,"
        " detail = json_remove(detail, '$.changes') where key = ?",
        [key],
    )


def former_quotes(project: Project, corpus: int) -> dict[int, dict[str, list[Quote]]]:
    """By case and key point."""
    found: dict[int, dict[str, list[Quote]]] = {}
    for case, point, text, chunk in project.execute(
        "select case_key, point, former_quotes.text, chunk from former_quotes"
        " join chunks on chunks.key = chunk where corpus = ?",
        [corpus],
    ):
        found.setdefault(case, {}).setdefault(point, []).append(Quote(text, chunk))
    return found


def add_former_quotes(project: Project, case: int, by_point: dict[str, list[Quote]]) -> None:
    project.execute_many(
        "insert or ignore into former_quotes values (?, ?, ?, ?)",
        ((quote.chunk, case, point, quote.text) for point, quotes in by_point.items() for quote in quotes),
    )


def save_quotes(project: Project, points_by_list: Mapping[int, list[KeyPoint]]) -> None:
    """Store where these lists' quotes now stand. A new version instead would upset merges and disputes."""
    rows = ((to_json(points), key) for key, points in points_by_list.items())
    project.execute_many("update point_lists set points = ? where key = ?", rows)


def add_rewording(project: Project, corpus: int) -> None:
    """Say that the newest list of key points holds the facts of this corpus version."""
    project.execute("insert into rewordings select max(key), ? from point_lists", [corpus])


def remove_rewording(project: Project, point_list: int) -> None:
    project.execute("delete from rewordings where point_list = ?", [point_list])


def fact_changes(project: Project, cases: Iterable[int]) -> Iterator[tuple[int, FactChange]]:
    """What reviews have changed in these cases' gold, each with its case."""
    chosen, keys = "case_key in (select value from json_each(?))", [to_json(list(cases))]
    for case, corpus, key in project.execute(
        f"select case_key, corpus, key from rewordings join point_lists on key = point_list where {chosen}",
        keys,
    ):
        yield case, FactChange(corpus, point_list=key)
    for case, corpus, doc, fate in project.execute(
        "select case_key, corpus, doc_id, json_extract(detail, '$.fate')"
        f" from evidence_reviews join chunks on chunks.key = chunk where {chosen}",
        keys,
    ):
        if fate == "may_answer":
            yield case, FactChange(corpus, item=Item("answerable", case))
        elif fate in ("removed", "doc_removed"):  # the chunk is of the last version that had the doc
            yield from ((case, FactChange(corpus + 1, item=Item(t, case, source=doc))) for t in DOC_TASKS)
