"""The project file's format. A released migration never changes; a new one follows it."""

import secrets
from pathlib import Path

from sqlite_utils import Database, Migrations

APPLICATION_ID = 0x414E4E4F  # "ANNO", in the file's header
SCHEMA = Path(__file__).parent / "schema"

migrations = Migrations("annotator")


@migrations()
def create(db: Database) -> None:
    db.execute(f"pragma application_id = {APPLICATION_ID}")
    for script in sorted(SCHEMA.glob("001_*.sql")):
        db.executescript(script.read_text(encoding="utf-8"))
    db.execute("insert into settings values ('secret', json_quote(?))", [secrets.token_hex(32)])


KNOWN = {migration.__name__ for migration in (create,)}
