"""Putting a backup in a project's place.

A plain copy is not safe: SQLite would apply the log (`-wal`) that a crash left behind to the new file.
"""

import shutil
import sqlite3
import tempfile
from contextlib import closing, suppress
from pathlib import Path

from sqlite_utils import Database

from annotator.errors import Refused
from annotator.language import _
from annotator.store.project import NOT_A_PROJECT, backup_path, checked_format

_PARTS = ("", "-wal")  # together they hold a project; `-shm` is only an index of the log


def restore(backup: Path, path: Path) -> Path | None:
    """Return where the replaced project is kept, if there was one. It may be damaged, or missing."""
    path = path.resolve()
    if path.exists() and path.samefile(backup):
        raise Refused(_("%(path)s is the project itself. Name a backup.", path=backup))
    path.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=path.parent) as folder:
        copy = Path(folder, "copy")
        copy.touch(mode=0o600)
        for part in _present(backup):
            shutil.copyfile(f"{backup}{part}", f"{copy}{part}")
        _check(copy, backup)
        kept = _set_aside(path)
        copy.rename(path)
    return kept


def _present(path: Path) -> list[str]:
    return [part for part in _PARTS if Path(f"{path}{part}").exists()]


def _check(copy: Path, backup: Path) -> None:
    """Closing the copy also moves its log into it."""
    damaged = _("The backup %(path)s is damaged, so nothing was restored. Try another.", path=backup)
    try:
        with closing(sqlite3.connect(copy)) as connection:
            if not checked_format(Database(connection, execute_plugins=False), backup):
                raise Refused(_(NOT_A_PROJECT, path=backup))
            if connection.execute("pragma integrity_check").fetchall() != [("ok",)]:
                raise Refused(damaged)
            connection.execute("pragma journal_mode = wal")
    except sqlite3.DatabaseError as error:
        is_other = error.sqlite_errorcode == sqlite3.SQLITE_NOTADB
        raise Refused(_(NOT_A_PROJECT, path=backup) if is_other else damaged) from error


def _set_aside(path: Path) -> Path | None:
    if path.exists() and _is_open(path):
        message = _("%(path)s is open in a server or another program. Stop that, then restore.", path=path)
        raise Refused(message)
    kept = backup_path(path)
    for part in _present(path):
        Path(f"{path}{part}").rename(f"{kept}{part}")
    Path(f"{path}-shm").unlink(missing_ok=True)
    return kept if kept.exists() else None


def _is_open(path: Path) -> bool:
    """Every open connection holds a shared lock, which an exclusive one cannot pass."""
    with suppress(sqlite3.DatabaseError), closing(sqlite3.connect(path, timeout=1)) as connection:
        try:
            connection.executescript("pragma locking_mode = exclusive; begin exclusive")
        except sqlite3.OperationalError as error:
            return error.sqlite_errorcode & 0xFF == sqlite3.SQLITE_BUSY
    return False  # a damaged file cannot be locked, and is the very one that needs restoring
