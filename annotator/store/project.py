"""One SQLite file is one project: opening it, transactions and backups."""

import sqlite3
import threading
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from datetime import UTC, datetime
from itertools import count
from pathlib import Path
from typing import Any
from weakref import WeakSet

from sqlite_utils import Database

from annotator.errors import Refused
from annotator.language import N_, _
from annotator.store.migrations import APPLICATION_ID, migrations

WAIT_SECONDS = 120  # a save waits this long for another process's import
NOT_A_PROJECT = N_("%(path)s is not an annotator project. It was left as it is.")
_FAULTS = {
    sqlite3.SQLITE_FULL: N_("The disk that holds %(path)s is full. Free some space and try again."),
    sqlite3.SQLITE_IOERR: N_("%(path)s could not be written. Check that its disk has space and try again."),
    sqlite3.SQLITE_READONLY: N_("%(path)s or its folder is read-only. Allow writing and try again."),
    sqlite3.SQLITE_CANTOPEN: N_("%(path)s cannot be opened. Check its folder and its permissions."),
    sqlite3.SQLITE_BUSY: N_("Another program has %(path)s locked. Try again when it has finished."),
    sqlite3.SQLITE_CORRUPT: N_("%(path)s is damaged. Restore it from a backup."),
    sqlite3.SQLITE_NOTADB: NOT_A_PROJECT,
}


class StorageFault(Refused):
    """The request was sound but the file could not take it. Trying again later may work."""


@contextmanager
def plain_faults(path: Path) -> Iterator[None]:
    try:
        yield
    except sqlite3.Error as error:
        message = _FAULTS.get(getattr(error, "sqlite_errorcode", 0) & 0xFF)
        if message is None:
            raise
        raise StorageFault(_(message, path=path)) from error


def now() -> str:
    return datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")


def backup_path(path: Path) -> Path:
    """A free name beside the project, with the time in it."""
    stem = f"{path.name}.{now().replace(':', '')}"
    names = (f"{stem}.backup" if n == 1 else f"{stem}-{n}.backup" for n in count(1))
    return next(free for free in map(path.with_name, names) if not free.exists())


def checked_format(db: Database, path: Path) -> set[str]:
    """The migrations that the file has had. Another program's file, or a newer format, is refused."""
    if db.execute("pragma application_id").fetchone()[0] != APPLICATION_ID and db.table_names():
        raise Refused(_(NOT_A_PROJECT, path=path))
    applied = {migration.name for migration in migrations.applied(db)}
    known = {migration.name for migration in migrations.pending(Database(memory=True, execute_plugins=False))}
    if applied - known:
        raise Refused(_("%(path)s was written by a newer annotator. Upgrade to open it.", path=path))
    return applied


class Project:
    """An open project file. Threads may share it: each gets a connection of its own."""

    def __init__(self, path: Path, *, create: bool = False) -> None:
        self.path = path
        self._local = threading.local()
        self._databases: WeakSet[Database] = WeakSet()
        # Threads queue here, since SQLite's own wait for the write lock sleeps in long steps.
        self._write_lock = threading.Lock()
        if not path.exists():
            if not create:
                raise Refused(_("There is no project at %(path)s. Import a file to start one.", path=path))
            path.parent.mkdir(parents=True, exist_ok=True)
            path.touch(mode=0o600)  # it holds the key that signs people in
        with plain_faults(path):
            self._migrate()

    @property
    def db(self) -> Database:
        db: Database | None = getattr(self._local, "db", None)
        if db is None:
            connection = sqlite3.connect(self.path, timeout=WAIT_SECONDS, check_same_thread=False)
            connection.executescript("pragma foreign_keys = on; pragma synchronous = full")
            connection.create_function("repr", 1, repr, deterministic=True)
            db = self._local.db = Database(connection, execute_plugins=False)
            self._databases.add(db)
        return db

    def execute(self, sql: str, parameters: Sequence[Any] | dict[str, Any] = ()) -> sqlite3.Cursor:
        """Run one statement. One that changes anything belongs inside `writing`."""
        return self.db.conn.execute(sql, parameters)

    def execute_many(self, sql: str, rows: Iterable[Sequence[Any] | dict[str, Any]]) -> None:
        self.db.conn.executemany(sql, rows)

    def value(self, sql: str, parameters: Sequence[Any] | dict[str, Any] = ()) -> Any:
        """The first column of the first row, or None."""
        row = self.execute(sql, parameters).fetchone()
        return row and row[0]

    @contextmanager
    def writing(self) -> Iterator[None]:
        """All or nothing. It takes the write lock first, so that what is read inside stays true."""
        if getattr(self._local, "writing", False):
            with self.db.atomic():  # a savepoint, so that a caller may catch a refusal and go on
                yield
            return
        with self._write_lock, self._transaction("begin immediate"):
            self._local.writing = True
            try:
                yield
            finally:
                self._local.writing = False

    @contextmanager
    def erasing(self) -> Iterator[None]:
        """`writing` for a caller that follows foreign keys itself. It cannot be inside a transaction.

        SQLite would scan the labels once for each chunk that is deleted.
        """
        self.execute("pragma foreign_keys = off")
        try:
            with self.writing():
                yield
        finally:
            self.execute("pragma foreign_keys = on")

    def compact(self) -> None:
        """Write the file anew and empty its log, so that no deleted text is left in either."""
        with self._write_lock, plain_faults(self.path):
            self.execute("vacuum")
            if self.value("pragma wal_checkpoint(truncate)"):
                raise StorageFault(_(_FAULTS[sqlite3.SQLITE_BUSY], path=self.path))

    @contextmanager
    def reading(self) -> Iterator[None]:
        """One unchanging view of the project for several queries. Nothing may be written inside."""
        if self.db.conn.in_transaction:
            yield
            return
        with self._transaction("begin"):
            yield

    @contextmanager
    def _transaction(self, begin: str) -> Iterator[None]:
        with plain_faults(self.path), self.db.conn:
            self.execute(begin)
            yield

    def backup(self, target: Path | None = None) -> Path:
        """Copy the project as it is at one moment, while others go on writing. By default, beside it."""
        target = target or backup_path(self.path)
        if target.exists():
            raise Refused(_("%(path)s exists already. Choose another name.", path=target))
        if target.name.endswith(("-journal", "-wal", "-shm")):
            raise Refused(
                _(
                    "SQLite would take %(path)s for a file of its own and delete it. Choose another name.",
                    path=target,
                )
            )
        partial = target.with_name(target.name + ".partial")
        target.parent.mkdir(parents=True, exist_ok=True)
        partial.touch(mode=0o600)
        try:
            with plain_faults(target), closing(sqlite3.connect(partial)) as copy:
                self.db.conn.backup(copy)
            partial.rename(target)
        finally:
            partial.unlink(missing_ok=True)
        return target

    @property
    def is_unused(self) -> bool:
        """Whether nothing at all has been put into it."""
        tables = ("cases", "chunks", "raters", "tasks", "runs")
        return not any(self.value(f"select 1 from {table}") for table in tables)

    def close(self) -> None:
        """Close this thread's connection."""
        self.db.close()
        self._local.db = None

    def close_all(self) -> None:
        """Close every thread's connection, since Windows cannot delete a file that is open."""
        for db in list(self._databases):
            db.close()

    def _migrate(self) -> None:
        with self.reading():
            applied = checked_format(self.db, self.path)
        if not migrations.pending(self.db):
            return
        if applied:
            self.backup()
        self.execute("pragma page_size = 16384")  # of a new file; passages then import a quarter faster
        self.execute("pragma journal_mode = wal")
        with self.writing():
            migrations.apply(self.db)
