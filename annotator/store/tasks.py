"""A project's tasks and the versions of their guidelines."""

from collections.abc import Mapping
from dataclasses import replace
from functools import lru_cache
from typing import Any

from msgspec.json import decode

from annotator.model.tasks import BUILT_IN, Task
from annotator.store import Project
from annotator.store.json_columns import to_json


def load(project: Project) -> Mapping[str, Task]:
    """Every task, on or off: being off only means that people are not asked."""
    return _build(tuple(project.execute("select name, fields from tasks order by rowid")))


@lru_cache(maxsize=8)
def _build(rows: tuple[tuple[str, str], ...]) -> Mapping[str, Task]:
    tasks = dict(BUILT_IN)
    for name, stored in rows:
        fields = decode(stored)
        tasks[name] = replace(tasks[name], **fields) if name in tasks else Task(name, **fields)
    return tasks


def save(project: Project, name: str, **fields: Any) -> None:
    project.execute(
        "insert into tasks values (?, ?)"
        " on conflict (name) do update set fields = json_patch(fields, excluded.fields)",
        [name, to_json(fields)],
    )


def add_guideline(project: Project, task: Task, text: str) -> None:
    version = task.guideline_version + 1
    # The first version has no row until it is replaced.
    project.execute_many(
        "insert or ignore into guidelines (task, version, text) values (?, ?, ?)",
        [(task.name, task.guideline_version, task.guideline), (task.name, version, text)],
    )
    save(project, task.name, guideline=text, guideline_version=version)


def guidelines(project: Project, task: Task) -> dict[int, str]:
    rows = project.execute("select version, text from guidelines where task = ? order by 1", [task.name])
    return dict(rows) or {task.guideline_version: task.guideline}
