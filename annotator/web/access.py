"""Who is asking, in which language, and what they may see. A view is for leads unless it says otherwise."""

import secrets
from collections.abc import Callable
from typing import Any, TypeVar

from flask import Blueprint, Flask, abort, current_app, flash, g, redirect, request, session, url_for
from flask.sessions import SecureCookieSessionInterface
from werkzeug import Response

from annotator.language import LANGUAGES, _, language
from annotator.model.records import Dossier, Rater
from annotator.store import Project, dossiers, raters
from annotator.team import people

View = TypeVar("View", bound=Callable[..., Any])
blueprint = Blueprint("access", __name__)


def project() -> Project:
    opened: Project = current_app.config["PROJECT"]
    return opened


def person() -> Rater:
    signed_in: Rater = g.person
    return signed_in


def dossier_or_404(case: int) -> Dossier:
    return dossiers.one(project(), case) or abort(404)


def project_tag(secret: str) -> str:
    return people.link_hash(f"tag {secret}")[:10]


def for_experts(view: View) -> View:
    view.__dict__["audience"] = "experts"
    return view


def for_anyone(view: View) -> View:
    view.__dict__["audience"] = "anyone"
    return view


def this_page() -> str:
    return request.url.removeprefix(request.host_url.rstrip("/"))


class _CookieUnderPrefix(SecureCookieSessionInterface):
    def get_cookie_path(self, app: Flask) -> str:
        return request.script_root or "/"


def install(app: Flask) -> None:
    app.session_interface = _CookieUnderPrefix()
    app.before_request(_admit)


def _admit() -> None:
    if request.endpoint == "static":
        return
    language.set(session.get("language") or _browser_language())
    g.person = raters.by_link(project(), session.get("link", ""), _session_id())
    view = current_app.view_functions.get(request.endpoint or "")
    audience = getattr(view, "audience", "leads") if view else "anyone"  # no view: a 404 follows
    if audience != "anyone" and g.person is None:
        abort(
            401, _("Open your personal link to sign in. If it no longer works, ask your lead for a new one.")
        )
    if audience == "leads" and not g.person.lead:
        abort(403, _("This page is for the project's leads."))


def _session_id() -> str:
    """A cookie from release 0.1.0 has no id of its own."""
    return str(session.get("id") or session.get("link", ""))


def _browser_language() -> str:
    codes = (tag[:2].lower() for tag in request.accept_languages.values())
    return next((code for code in codes if code in LANGUAGES), "en")


def back_to(page: str) -> Response:
    is_ours = page.startswith("/") and page[1:2] not in ("/", "\\") and page.isprintable()
    return redirect(page if is_ours else url_for("cases.home"), 303)


@blueprint.get("/in/<token>")
@for_anyone
def sign_in(token: str) -> Response:
    """Always a redirect, so that the link is never a page's address or a referrer."""
    session.permanent = True
    link = people.link_hash(token)
    if raters.by_link(project(), link):
        # The same link gives the same CSRF token, so pages left open can save again after signing in.
        session.update(link=link, id=secrets.token_urlsafe(12), csrf_token=people.link_hash(f"csrf {token}"))
    elif g.person:
        flash(
            _("That link no longer works. You are still signed in as %(name)s.", name=g.person.name), "error"
        )
    return redirect(url_for("cases.home"))


@blueprint.post("/out")
@for_experts
def sign_out() -> Response:
    raters.sign_out(project(), _session_id())
    session.pop("link")
    return redirect(url_for("cases.home"), 303)


@blueprint.get("/language/<any(en, zh):code>")
@for_anyone
def switch_language(code: str) -> Response:
    session["language"] = code
    return back_to(request.args.get("page", ""))
