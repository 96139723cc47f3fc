"""The project's tables as SQLite describes them, so that undoing an import needs no list of them."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from annotator.store import Project

TableRow = dict[str, Any]  # by column


class ForeignKey(NamedTuple):
    column: str
    parent: str
    is_optional: bool  # `on delete set null`: the row outlives its parent


class TableSchema(NamedTuple):
    name: str
    columns: list[str]
    primary_key: list[str]
    references: list[ForeignKey]

    @property
    def is_numbered(self) -> bool:
        """Whether a new row gets the next `key`."""
        return self.primary_key == ["key"]


def load(project: Project) -> dict[str, TableSchema]:
    """Every table but for the search index, the journal and SQLite's own."""
    names = project.execute(
        """select name from sqlite_master where type = 'table' and name != 'search' and name not glob '_*'
           and name not glob 'search_*' and name not glob 'journal*' and name not glob 'sqlite_*'"""
    ).fetchall()
    return {name: _described(project, name) for (name,) in names}


def _described(project: Project, name: str) -> TableSchema:
    columns = project.execute("select name, pk from pragma_table_info(?)", [name]).fetchall()
    references = project.execute(
        """select "from", "table", on_delete = 'SET NULL' from pragma_foreign_key_list(?)""", [name]
    )
    return TableSchema(
        name,
        [column for column, _place in columns],
        [column for column, place in columns if place] or ["rowid"],
        list(map(ForeignKey._make, references)),
    )


def row(project: Project, table: str, id: Mapping[str, Any]) -> TableRow | None:
    cursor = project.execute(f"select * from {table} where {_each(id, ' and ')}", [*id.values()])
    values = cursor.fetchone()
    return values and dict(zip((column[0] for column in cursor.description), values, strict=True))


def insert(project: Project, table: str, values: TableRow) -> None:
    columns, marks = ", ".join(f'"{column}"' for column in values), ", ".join("?" * len(values))
    project.execute(f"insert or ignore into {table} ({columns}) values ({marks})", [*values.values()])


def update(project: Project, table: str, id: TableRow, values: TableRow) -> None:
    sql = f"update {table} set {_each(values, ', ')} where {_each(id, ' and ')}"
    project.execute(sql, [*values.values(), *id.values()])


def delete(project: Project, table: str, id: TableRow) -> None:
    project.execute(f"delete from {table} where {_each(id, ' and ')}", [*id.values()])


def _each(columns: Mapping[str, Any], separator: str) -> str:
    return separator.join(f'"{column}" = ?' for column in columns)
