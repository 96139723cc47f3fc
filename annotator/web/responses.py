"""What happens to every response: errors in plain words, protective headers, compression."""

import gzip

from flask import Flask, Response, render_template, request
from flask_wtf.csrf import CSRFError
from werkzeug.exceptions import HTTPException, NotFound

from annotator.errors import Refused
from annotator.language import N_, translate
from annotator.store import StorageFault

HEADERS = {
    "Content-Security-Policy": (
        "default-src 'self'; img-src 'self' data:; object-src 'none'; base-uri 'none'; "
        "form-action 'self'; frame-ancestors 'none'"
    ),
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}
_STALE = N_("This page has gone stale. Go back, reload it and try again.")
_MESSAGES = {
    400: N_("The request was not understood. Go back, reload the page and try again."),
    404: N_("There is nothing at this address."),
    405: _STALE,
    413: N_("That is too large to send."),
    500: N_("Something went wrong on the server. What you had saved is safe."),
}
_COMPRESSED = ("text/html", "text/css", "text/javascript")


def install(app: Flask) -> None:
    app.register_error_handler(Refused, _refused)
    app.register_error_handler(HTTPException, _failed)
    app.register_error_handler(OverflowError, _no_such_key)
    app.after_request(_finish)


def wants_fragment() -> bool:
    return request.headers.get("HX-Request-Type") == "partial"


def _error(message: str, status: int) -> tuple[str, int]:
    return render_template("_error.html" if wants_fragment() else "error.html", message=message), status


def _refused(error: Refused) -> tuple[str, int]:
    return _error(str(error), 503 if isinstance(error, StorageFault) else 422)


def _failed(error: HTTPException) -> tuple[str, int]:
    status = error.code or 500
    message = _STALE if isinstance(error, CSRFError) else _MESSAGES.get(status, error.description or "")
    return _error(translate(message), status)


def _no_such_key(error: OverflowError) -> tuple[str, int]:
    """SQLite raises this for a number that is too long to be one of its keys."""
    return _failed(NotFound())


def _finish(response: Response) -> Response:
    response.headers.update(HEADERS)
    static = request.endpoint == "static"
    if not static:
        response.headers["Cache-Control"] = "no-store"
    wanted = "gzip" in request.headers.get("Accept-Encoding", "") and response.mimetype in _COMPRESSED
    if wanted and response.status_code == 200 and (static or response.is_sequence):
        response.direct_passthrough = False
        response.set_data(gzip.compress(response.get_data(), 6 if static else 1))
        response.headers["Content-Encoding"] = "gzip"
        response.vary.add("Accept-Encoding")
    return response
