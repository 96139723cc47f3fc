"""Freeing what a report leaves behind.

A template's macros hold its variables in a cycle, and the server collects cycles seldom. Without this,
each view of a large report would keep its copy of the project's cases.
"""

import gc
from time import thread_time

from flask import Flask, Response, g

HEAVY_SECONDS = 0.04  # of processor time; labelling takes a tenth of it


def install(app: Flask) -> None:
    app.before_request(_start)
    app.after_request(_collect_once_sent)


def _start() -> None:
    g.started = thread_time()


def _collect_once_sent(response: Response) -> Response:
    if thread_time() - g.started >= HEAVY_SECONDS:
        response.call_on_close(gc.collect)
    return response
