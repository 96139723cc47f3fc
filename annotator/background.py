"""Work that goes on behind a page or a command."""

import threading
from collections.abc import Callable
from contextlib import closing
from contextvars import copy_context

from annotator.store import Project


def start(project: Project, work: Callable[[], object]) -> threading.Event:
    """Do the work on a thread, in the caller's language. The event is set when it has ended.

    An event is used because `Thread.join` takes a thread for finished once Ctrl+C has interrupted it.
    """
    ended = threading.Event()

    def run() -> None:
        try:
            with closing(project):
                work()
        finally:
            ended.set()

    # A daemon lets the process end while a model server takes its time.
    threading.Thread(target=copy_context().run, args=[run], daemon=True).start()
    return ended
