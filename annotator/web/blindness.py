"""The offer of a test split, which stands before the first look at a judge's mistakes."""

from flask import Blueprint, abort, make_response, render_template, request
from werkzeug import Response

from annotator.blindness import test_split
from annotator.web.access import back_to, project
from annotator.web.responses import wants_fragment

blueprint = Blueprint("blindness", __name__, url_prefix="/judges")


def open_mistakes() -> frozenset[int]:
    """Call this in a GET view before it shows a judge's labels on single items, and before `reveal`.

    The first time, the lead gets the offer instead of the page. It returns the cases to leave out.
    """
    if not test_split.mistakes_opened(project()):
        template = "blindness/_split.html" if wants_fragment() else "blindness/split.html"
        abort(make_response(render_template(template)))
    return test_split.hidden_cases(project())


@blueprint.post("/split")
def answer_offer() -> Response:
    test_split.open_mistakes(project(), split=request.form["split"] == "yes")
    return back_to(request.form["page"])
