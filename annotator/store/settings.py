"""A project's settings, each a JSON value under a name."""

from dataclasses import dataclass, fields
from typing import Any, TypeVar

from msgspec.json import decode

from annotator.store import Project
from annotator.store.json_columns import to_json

T = TypeVar("T")


@dataclass(frozen=True)
class Settings:
    secret: str
    name: str = "annotator"
    address: str = "http://127.0.0.1:8000"  # where it was last served, for sign-in links
    demo: bool = False
    overlap: int = 2  # how many people label a case
    overlap_percent: int = 100  # the share of cases that get them; the rest get one


_NAMES = to_json([field.name for field in fields(Settings)])


def load(project: Project) -> Settings:
    rows = project.execute("select * from settings where name in (select value from json_each(?))", [_NAMES])
    return Settings(**{name: decode(value) for name, value in rows})


def get(project: Project, name: str, default: T) -> T:
    """A setting that belongs to one workflow alone."""
    value = project.value("select value from settings where name = ?", [name])
    return default if value is None else decode(value)


def save(project: Project, **values: Any) -> None:
    with project.writing():
        rows = ((name, to_json(value)) for name, value in values.items())
        project.execute_many("insert or replace into settings values (?, ?)", rows)
