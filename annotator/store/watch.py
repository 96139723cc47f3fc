"""Noticing that a project has changed, in this process or in another."""

import sqlite3
import threading
import weakref

from annotator.store import Project


class Watch:
    """SQLite counts the commits of all other connections, so this has one of its own that never writes."""

    def __init__(self, project: Project) -> None:
        self._connection = sqlite3.connect(project.path, check_same_thread=False)
        self._lock = threading.Lock()
        weakref.finalize(self, self._connection.close)

    def version(self) -> int:
        """The same number for as long as nothing is committed."""
        with self._lock:
            return int(self._connection.execute("pragma data_version").fetchone()[0])
