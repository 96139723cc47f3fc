"""Inserting many rows into a table that has triggers."""

from collections.abc import Iterable, Sequence
from itertools import chain, islice
from typing import Any

from annotator.store import Project

ROWS = 500  # in one statement, which may have 32,766 parameters


def insert(project: Project, sql: str, rows: Iterable[Sequence[Any]]) -> None:
    """Run an insert that says `values {}` for all the rows.

    SQLite copies each page that a statement with a trigger changes, so that it can roll the statement back.
    With one statement for each row, that copying takes longer than the insert itself.
    """
    waiting = iter(rows)
    while some := list(islice(waiting, ROWS)):
        marks = f"({', '.join('?' * len(some[0]))})"
        project.execute(sql.format(", ".join([marks] * len(some))), list(chain.from_iterable(some)))
