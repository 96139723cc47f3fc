"""Faults between the browser and the server.

They are made at the server's end: Playwright's routes take effect a moment after they are set, so a
request can slip past them.
"""

import socket
import threading
from contextlib import contextmanager

from werkzeug import Response

PATIENCE = 30


class Network:
    """Wraps the app. Within a `with` block, requests to a path that ends in `path` meet that fault."""

    def __init__(self, app):
        self.app, self.fault = app, None

    def __call__(self, environ, start_response):
        fault = self.fault
        return ((fault and fault(environ)) or self.app)(environ, start_response)

    @contextmanager
    def _meeting(self, path, fault):
        self.fault = lambda environ: environ["PATH_INFO"].endswith(path) and fault(environ)
        try:
            yield
        finally:
            self.fault = None

    @contextmanager
    def holding(self, path):
        released = threading.Event()

        def hold(environ):
            released.wait(PATIENCE)

        try:
            with self._meeting(path, hold):
                yield
        finally:
            released.set()

    def failing(self, path, status):
        """Answers with that status or, given None, cuts the connection."""

        def fail(environ):
            if status is None:
                environ["waitress.client_disconnected"].__self__.socket.shutdown(socket.SHUT_RDWR)
            return Response(status=status or 500)

        return self._meeting(path, fail)
