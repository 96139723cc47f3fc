"""The project file's format. A released migration never changes; a new one follows it."""

import secrets
from collections.abc import Callable
from pathlib import Path
from typing import Any

from msgspec.json import decode
from sqlite_utils import Database, Migrations

from annotator.store.json_columns import to_json

APPLICATION_ID = 0x414E4E4F  # "ANNO", in the file's header
SCHEMA = Path(__file__).parent / "schema"

migrations = Migrations("annotator")


@migrations()
def create(db: Database) -> None:
    """Format 1, of release 0.1.0."""
    db.execute(f"pragma application_id = {APPLICATION_ID}")
    _run_scripts(db, "001")
    db.execute("insert into settings values ('secret', json_quote(?))", [secrets.token_hex(32)])


@migrations()
def format_2(db: Database) -> None:
    """Format 1 kept records as JSON lists. This names their fields, then adds the newer tables."""
    _rewrite(db, "point_lists", "points", lambda points: list(map(_key_point, points)))
    _rewrite(db, "answers", "stages", _stages)
    _rewrite(db, "judge_outcomes", "item", _item)
    _rewrite(db, "judge_runs", "scope", lambda scope: _named("answers_of gold_only repeat", scope))
    trigger = db["judge_versions"].triggers[0]  # type: ignore[union-attr]
    db.execute(f"drop trigger {trigger.name}")
    _rewrite(db, "judge_versions", "rubric", _rubric)
    db.execute(trigger.sql)
    _rewrite(db, "settings", "value", lambda spot: _named("slices percent", spot), "name = 'spot_check'")
    _rewrite(db, "settings", "value", _limits, "name = 'limits'")
    _run_scripts(db, "002")


def _run_scripts(db: Database, number: str) -> None:
    for script in sorted(SCHEMA.glob(f"{number}_*.sql")):
        db.executescript(script.read_text(encoding="utf-8"))


def _rewrite(db: Database, table: str, column: str, change: Callable[[Any], Any], where: str = "1") -> None:
    db.conn.create_function("changed", 1, lambda stored: to_json(change(decode(stored))))
    db.execute(f"update {table} set {column} = changed({column}) where {where}")


def _named(names: str, values: list[Any]) -> dict[str, Any]:
    return dict(zip(names.split(), values, strict=False))


def _item(values: list[Any]) -> dict[str, Any]:
    return _named("task case answer claim source point", values)


def _key_point(values: list[Any]) -> dict[str, Any]:
    point = _named("id text required terms evidence", values)
    return point | {"evidence": [_named("text chunk start end", quote) for quote in point["evidence"]]}


def _stages(values: list[Any]) -> dict[str, Any]:
    stages = _named("retrieved reranked context citations", values)
    for name in ("retrieved", "reranked"):
        stages[name] = stages[name] and [_named("source score", hit) for hit in stages[name]]
    return stages


def _rubric(fields: dict[str, Any]) -> dict[str, Any]:
    return fields | {"examples": [{"item": _item(item), "text": text} for item, text in fields["examples"]]}


def _limits(rows: list[Any]) -> list[dict[str, Any]]:
    return [_named("task slice limit", row) for row in rows]
