"""Cases, their pools of chunks and docs, and their key points."""

from collections.abc import Iterable
from typing import Any

from msgspec.json import decode

from annotator.model.records import Case, KeyPoint, PointList, Source, Turn
from annotator.store import Project, assignments, bulk
from annotator.store.json_columns import to_json

COLUMNS = "key, id, question, slices, source, asker, metadata, history, retired, log"
_AFTER_LOG = "\x1f"  # a trace's id is stored after its log's key, so that it collides with no other
IN_GOLD_SET = "log is null and retired = 0"
POINT_LIST_COLUMNS = "case_key, rater, state, points, expected_answer, must_terms, reason"


def from_row(row: tuple[Any, ...]) -> Case:
    key, id, question, slices, source, asker, metadata, history, retired, log = row
    id = id.partition(_AFTER_LOG)[2] if log else id
    turns = decode(history, type=list[Turn])
    return Case(key, id, question, decode(slices), source, asker, decode(metadata), turns, bool(retired), log)


def load(project: Project, log: int | None = None) -> list[Case]:
    """Every case, retired ones too. With `log`, that log's traces instead."""
    return list(
        map(from_row, project.execute(f"select {COLUMNS} from cases where log is ? order by key", [log]))
    )


def count(project: Project) -> int:
    return int(project.value(f"select count(*) from cases where {IN_GOLD_SET}"))


def to_label(project: Project) -> list[int]:
    """The cases of the gold set, and the traces of logs that people were asked about."""
    rows = project.execute(
        f"select key from cases where {IN_GOLD_SET}"
        " union select case_key from asks join cases on cases.key = case_key where first and retired = 0"
    )
    return [key for (key,) in rows]


def retired(project: Project) -> list[int]:
    return [key for (key,) in project.execute("select key from cases where log is null and retired = 1")]


def next_key(project: Project) -> int:
    return int(project.value("select coalesce(max(key), 0) + 1 from cases"))


def slices(project: Project) -> list[str]:
    rows = project.execute(
        f"select distinct value from cases, json_each(slices) where {IN_GOLD_SET} order by 1"
    )
    return [name for (name,) in rows]


class SliceSpellings:
    """Slices ignore letter case, and keep the spelling that came first."""

    def __init__(self, project: Project) -> None:
        self._known = {name.casefold(): name for name in slices(project)}

    def of(self, names: Iterable[str]) -> list[str]:
        return list(dict.fromkeys(self._known.setdefault(name.casefold(), name) for name in names))


def save(project: Project, cases: Iterable[Case]) -> None:
    project.execute_many(
        f"insert into cases ({COLUMNS}) values (?, ?, ?, ?, ?, ?, ?, ?, ?, ?) on conflict (key) do update"
        " set question = excluded.question, slices = excluded.slices, source = excluded.source,"
        " asker = excluded.asker, metadata = excluded.metadata, history = excluded.history",
        (
            (
                c.key,
                f"{c.log}{_AFTER_LOG}{c.id}" if c.log else c.id,
                c.question,
                to_json(c.slices),
                c.source,
                c.asker,
                to_json(c.metadata),
                to_json(c.history),
                c.retired,
                c.log,
            )
            for c in cases
        ),
    )


def put_first(project: Project, cases: Iterable[int]) -> None:
    """Have these cases handed out before the others."""
    project.execute_many("update cases set priority = 1 where key = ?", ((key,) for key in cases))


def source_columns(source: Source | None) -> tuple[int | None, str | None]:
    return (source, None) if isinstance(source, int) else (None, source)


def add_to_pool(project: Project, entries: dict[tuple[int, Source], bool]) -> None:
    """Tie sources to cases. The value says whether people are asked to grade that one."""
    bulk.insert(
        project,
        "insert into pool (case_key, chunk, doc, asked) values {}"
        " on conflict (case_key, coalesce(chunk, doc)) do update set asked = max(asked, excluded.asked)",
        ((case, *source_columns(source), asked) for (case, source), asked in entries.items()),
    )
    assignments.reopen(project, {case for (case, _), asked in entries.items() if asked})


def point_list_from_row(row: tuple[Any, ...]) -> PointList:
    case, rater, state, points, expected_answer, must_terms, reason, key = row
    key_points = decode(points, type=list[KeyPoint])
    return PointList(case, rater, state, key_points, expected_answer, tuple(decode(must_terms)), reason, key)


def add_point_lists(project: Project, lists: list[PointList]) -> None:
    project.execute_many(
        f"insert into point_lists ({POINT_LIST_COLUMNS}) values (?, ?, ?, ?, ?, ?, ?)",
        (
            (p.case, p.rater, p.state, to_json(p.points), p.expected_answer, to_json(p.must_terms), p.reason)
            for p in lists
        ),
    )
    assignments.reopen(project, {points.case for points in lists if points.state != "draft"})
