"""What each import did to the tables, so that it can be undone.

New rows of a numbered table are one range of keys, which costs nothing however many they are. Temporary
triggers report the few other rows that an import touches, and those are stored as they were before and after.
"""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any, NamedTuple

from msgspec import msgpack

from annotator.store import Project, former_exposures, table_schemas
from annotator.store.table_schemas import TableRow, TableSchema

DIGESTS = "imports"  # the table by which a repeated import is recognised
_NOT_RECORDED = ("unindexed", "exposures")  # the first is only a queue, and what was seen stays seen

_Bounds = dict[str, tuple[int, int]]  # by table: its lowest and highest key
_Touched = dict[tuple[str, tuple[Any, ...]], TableRow | None]  # by table and primary key: the row as it was


class Import(NamedTuple):
    number: int
    name: str
    at: str
    last_label: int
    last_outcome: int
    last_release: int


class KeyRange(NamedTuple):
    table: str
    first: int
    last: int


class RowChange(NamedTuple):
    """Of a row that was changed, `old` and `new` hold only the columns that differ."""

    table: str
    id: TableRow
    old: TableRow | None
    new: TableRow | None


def load(project: Project) -> list[Import]:
    """The imports that have not been undone, oldest first."""
    sql = "select key, name, at, last_label, last_outcome, last_release from journal where not undone"
    return list(map(Import._make, project.execute(f"{sql} order by key")))


def ranges(project: Project, number: int | None) -> list[KeyRange]:
    """With None, the rows that undone imports left behind because others use them."""
    rows = project.execute("select name, first, last from journal_ranges where import is ?", [number])
    return list(map(KeyRange._make, rows))


def changes(project: Project, number: int) -> list[RowChange]:
    rows = project.execute("select name, id, old, new from journal_changes where import = ?", [number])
    return [RowChange(table, *map(msgpack.decode, packed)) for table, *packed in rows]


def has_older_imports(project: Project) -> bool:
    """Whether version 0.1.0, which kept no journal, imported anything."""
    recorded = "select count(distinct id) from journal_changes where name = ?"
    return bool(project.value(f"select count(*) > ({recorded}) from {DIGESTS}", [DIGESTS]))


def forget(project: Project, number: int, left_behind: list[KeyRange]) -> None:
    """A later file may have repeated rows that have now gone, so it may be imported again too."""
    theirs = "from journal_changes where name = ? and import >= ?"
    for (id,) in project.execute(f"select id {theirs}", [DIGESTS, number]).fetchall():
        table_schemas.delete(project, DIGESTS, msgpack.decode(id))
    project.execute(f"delete {theirs}", [DIGESTS, number])
    project.execute("delete from journal_changes where import = ?", [number])
    project.execute("delete from journal_ranges where import = ? or import is null", [number])
    project.execute_many("insert into journal_ranges values (null, ?, ?, ?)", left_behind)
    project.execute("update journal set undone = 1, name = '' where key = ?", [number])


@contextmanager
def recording(project: Project, name: str) -> Iterator[None]:
    """`project.writing()` for one import. An import inside another is a part of it."""
    with project.writing():
        if _temporary_triggers(project):
            yield
            return
        schema = {
            name: table for name, table in table_schemas.load(project).items() if name not in _NOT_RECORDED
        }
        before = _bounds(project, schema)
        touched = _watch(project, schema, before)
        former_exposures.apply_to_new_steps(project)
        yield  # an error rolls the triggers back with all else
        for trigger in _temporary_triggers(project):
            project.execute(f"drop trigger temp.{trigger}")
        added = list(_added(before, _bounds(project, schema)))
        _save(project, name, before, added, list(_changed(project, schema, touched)))
        touched.clear()


def _temporary_triggers(project: Project) -> list[str]:
    return [name for (name,) in project.execute("select name from sqlite_temp_master where type = 'trigger'")]


def _bounds(project: Project, schema: Mapping[str, TableSchema]) -> _Bounds:
    sql = "select coalesce((select min(key) from {0}), 1), coalesce((select max(key) from {0}), 0)"
    return {name: project.execute(sql.format(name)).fetchone() for name in schema if schema[name].is_numbered}


def _watch(project: Project, schema: Mapping[str, TableSchema], bounds: _Bounds) -> _Touched:
    touched: _Touched = {}

    def note(name: str, existed: bool, *values: Any) -> None:
        table = schema[name]
        id, row = values[: len(table.primary_key)], values[len(table.primary_key) :]
        touched.setdefault((name, id), dict(zip(table.columns, row, strict=True)) if existed else None)

    project.db.conn.create_function("note_row", -1, note)
    for name, table in schema.items():
        # A row that is new, or that belongs to a new one, goes with its range and needs no record.
        keys = [("key", name)] if table.is_numbered else [each[:2] for each in table.references]
        for event in ("update", "delete") if table.is_numbered else ("update", "delete", "insert"):
            row, columns = ("new", []) if event == "insert" else ("old", table.columns)
            is_old = " and ".join(
                f'coalesce({row}."{column}" between {bounds[parent][0]} and {bounds[parent][1]}, 1)'
                for column, parent in keys
                if parent in bounds and (parent != "raters" or table.is_numbered)  # a new rater may stay
            )
            values = ", ".join(f'{row}."{column}"' for column in table.primary_key + columns)
            project.execute(
                f"create temp trigger note_{event}_{name} after {event} on main.{name} when {is_old or 1}"
                f" begin select note_row('{name}', {row == 'old'}, {values}); end"
            )
    return touched


def _added(before: _Bounds, after: _Bounds) -> Iterator[KeyRange]:
    for table, (lowest, highest) in before.items():
        if after[table][0] < lowest:  # a former corpus version has a negative key
            yield KeyRange(table, after[table][0], lowest - 1)
        if after[table][1] > highest:
            yield KeyRange(table, highest + 1, after[table][1])


def _changed(project: Project, schema: Mapping[str, TableSchema], touched: _Touched) -> Iterator[RowChange]:
    for (table, values), old in touched.items():
        id = dict(zip(schema[table].primary_key, values, strict=True))
        new = table_schemas.row(project, table, id)
        if old and new:
            differing = [column for column in old if old[column] != new[column]]
            old, new = ({column: row[column] for column in differing} for row in (old, new))
        if old != new:
            yield RowChange(table, id, old, new)


def _save(
    project: Project, name: str, before: _Bounds, added: list[KeyRange], changed: list[RowChange]
) -> None:
    if added or any(change.table != DIGESTS for change in changed):
        project.execute(
            "insert into journal (name, last_label, last_outcome, last_release) values (?, ?, ?, ?)",
            [name, *(before[table][1] for table in ("labels", "judge_outcomes", "releases"))],
        )
    # A file that brought nothing new is not listed. Its digest is forgotten with the import before it.
    if number := project.value("select max(key) from journal where not undone"):
        project.execute_many("insert into journal_ranges values (?, ?, ?, ?)", ((number, *r) for r in added))
        project.execute_many(
            "insert into journal_changes values (?, ?, ?, ?, ?)",
            ((number, change.table, *map(msgpack.encode, change[1:])) for change in changed),
        )
