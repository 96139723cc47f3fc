"""Checks: the random samples of a run's answers that people label to correct a judge's figures."""

from collections.abc import Sequence

from msgspec import Struct
from msgspec.json import decode

from annotator.store import Project
from annotator.store.json_columns import to_json


class Check(Struct, frozen=True):
    run: int
    against: int | None  # the same cases are sampled in this run too
    order: list[int]  # every case that could be drawn, shuffled once
    size: int  # the first so many are the sample
    tasks: list[str]  # an empty list is every task
    tuned_before: dict[str, list[int]]  # by task, the judges whose tuning was over before the draw
    key: int = 0

    @property
    def cases(self) -> list[int]:
        return self.order[: self.size]


def of_run(project: Project, run: int) -> list[Check]:
    """The checks that sample this run, alone or beside another. The oldest comes first."""
    rows = project.execute(
        "select key, run, against, size, tasks, tuned_before from checks"
        " where ? in (run, against) order by key",
        [run],
    ).fetchall()
    return [
        Check(first, against, _order(project, key), size, decode(tasks), decode(tuned), key)
        for key, first, against, size, tasks, tuned in rows
    ]


def _order(project: Project, check: int) -> list[int]:
    rows = project.execute("select case_key from check_cases where check_key = ? order by position", [check])
    return [case for (case,) in rows]


def add(project: Project, check: Check) -> None:
    key = project.execute(
        "insert into checks (run, against, size, tasks, tuned_before) values (?, ?, ?, ?, ?)",
        [check.run, check.against, check.size, to_json(check.tasks), to_json(check.tuned_before)],
    ).lastrowid
    project.execute_many(
        "insert into check_cases values (?, ?, ?)", ((key, *row) for row in enumerate(check.order))
    )


def enlarge(project: Project, key: int, size: int, tasks: Sequence[str]) -> None:
    project.execute("update checks set size = ?, tasks = ? where key = ?", [size, to_json(tasks), key])
