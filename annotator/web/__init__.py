"""The pages. A view parses the request, calls one workflow and shows the result."""

import mimetypes
from datetime import timedelta
from functools import partial
from pathlib import Path
from typing import Any

from flask import Flask, request
from flask_wtf import CSRFProtect

from annotator import background
from annotator.formats.read.options import MAX_FILE_MB, MB
from annotator.judging import running
from annotator.labelling import passage_search
from annotator.store import Project, settings
from annotator.web import (
    access,
    asking,
    blindness,
    calibration,
    cases,
    data,
    labelling,
    logs,
    rechunking,
    responses,
    review,
    scoring,
    tasks,
    team,
    templating,
    undoing,
)
from annotator.web.judging import versions

_PACKAGE = Path(__file__).parent.parent
# A wheel holds templates/ and static/ inside the package; a checkout has them beside it.
_ASSETS = _PACKAGE if (_PACKAGE / "templates").is_dir() else _PACKAGE.parent


_PAGES = (
    access,
    asking,
    blindness,
    labelling,
    logs,
    cases,
    review,
    calibration,
    versions,
    scoring,
    rechunking,
    data,
    undoing,
    team,
    tasks,
)


class _App(Flask):
    def log_exception(self, exc_info: Any) -> None:
        """Name the view and not the address, which may be a sign-in link."""
        self.logger.error("Exception in %s", request.endpoint, exc_info=exc_info)


def create_app(project: Project, *, secure: bool = False) -> Flask:
    secret, static = settings.load(project).secret, _ASSETS / "static"
    # The registry of Windows may call these text/plain, and a browser then runs no script.
    mimetypes.add_type("text/javascript", ".js")
    mimetypes.add_type("text/css", ".css")
    # The address changes with the files, so that browsers may keep them for good.
    stamp = max(int(path.stat().st_mtime) for path in static.iterdir())
    app = _App(__name__, f"/static/{stamp:x}", static, template_folder=_ASSETS / "templates")
    app.config.update(
        PROJECT=project,
        SECRET_KEY=secret,
        # Browsers share cookies between ports, so each project needs a name of its own.
        SESSION_COOKIE_NAME=f"annotator-{access.project_tag(secret)}",
        SESSION_COOKIE_SAMESITE="Lax",
        SESSION_COOKIE_SECURE=secure,
        SESSION_REFRESH_EACH_REQUEST=False,
        PERMANENT_SESSION_LIFETIME=timedelta(days=180),
        SEND_FILE_MAX_AGE_DEFAULT=timedelta(days=365),
        MAX_CONTENT_LENGTH=(MAX_FILE_MB + 1) * MB,
        MAX_FORM_PARTS=100_000,  # a folder of documents comes as one part for each file
        MAX_FORM_MEMORY_SIZE=2**24,
        WTF_CSRF_TIME_LIMIT=None,  # or an idle page would lose its work
        WTF_CSRF_SSL_STRICT=False,  # it compares host names, which a proxy may change
        WTF_I18N_ENABLED=False,
    )
    access.install(app)
    CSRFProtect(app)
    templating.install(app)
    responses.install(app)
    for pages in _PAGES:
        app.register_blueprint(pages.blueprint)
    return app


def start_background_work(project: Project) -> None:
    """Take up the long work that a serving project does behind the pages."""
    background.start(project, partial(passage_search.keep_indexed, project))
    running.resume(project)
