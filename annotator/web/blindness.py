"""The two questions that stand before a look at others' labels: the test split, and one's own blindness."""

from collections.abc import Iterable

from flask import Blueprint, g, render_template, request, session
from werkzeug import Response

from annotator.blindness import exposures, test_split
from annotator.blindness.exposures import StillYours, Viewer
from annotator.model.records import Dossier, Step, text_hash
from annotator.web.access import back_to, person, project, this_page
from annotator.web.responses import wants_fragment

blueprint = Blueprint("blindness", __name__)


def viewer(place: str | None = None) -> Viewer:
    """The signed-in person. Agreeing to look holds for this page, or for all pages that name one `place`."""
    g.place = text_hash(place or this_page())
    return Viewer(person(), agreed=session.get("agreed_to") == g.place)


def reveal(steps: Iterable[Step], *, loaded: Iterable[Dossier] | None = None) -> None:
    """Call this in a GET view before showing other people's labels."""
    exposures.reveal(project(), viewer(), steps, loaded=loaded)


def require_split_decision() -> None:
    """Call this before a plot that shows a judge beside gold. A threshold could be read off it."""
    if not test_split.is_decided(project()):
        raise test_split.NotOfferedYet


@blueprint.app_errorhandler(StillYours)
def _ask_first(error: StillYours) -> tuple[str, int]:
    template = "blindness/_reveal.html" if wants_fragment() else "blindness/reveal.html"
    return render_template(template, message=str(error)), 409


@blueprint.app_errorhandler(test_split.NotOfferedYet)
def _offer_split(_error: test_split.NotOfferedYet) -> str:
    return render_template("blindness/_split.html" if wants_fragment() else "blindness/split.html")


@blueprint.post("/reveal")
def agree_to_reveal() -> Response:
    session["agreed_to"] = request.form.get("place") or text_hash(request.form["page"])
    return back_to(request.form["page"])


@blueprint.post("/judges/split")
def answer_offer() -> Response:
    test_split.decide(project(), draw=request.form["split"] == "yes")
    return back_to(request.form["page"])
