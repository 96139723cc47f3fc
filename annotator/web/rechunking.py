"""The queue of evidence that did not follow its text into a new corpus version."""

from flask import Blueprint, abort, flash, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from annotator.errors import Refused
from annotator.language import _
from annotator.model.records import Step
from annotator.rechunking import evidence_review
from annotator.rechunking.report import FATES
from annotator.store import chunks, tasks
from annotator.store.evidence import Review
from annotator.web.access import dossier_or_404, person, project
from annotator.web.blindness import reveal

blueprint = Blueprint("rechunking", __name__, url_prefix="/runs/evidence")


@blueprint.get("/")
def index() -> str:
    return render_template(
        "rechunking/evidence_queue.html", waiting=evidence_review.waiting(project()), FATES=FATES
    )


@blueprint.get("/<int:key>")
def show(key: int) -> str:
    reveal([Step(_waiting(key)[0].piece.case)])
    return _form(key)


def _waiting(key: int) -> list[Review]:
    """The queue, turned to begin with this review."""
    queue = [waiting for _case, waiting in evidence_review.waiting(project())]
    place = next((place for place, waiting in enumerate(queue) if waiting.key == key), None)
    if place is None:
        flash(_("This evidence has been reviewed already."))
        abort(redirect(url_for(".index"), 303))
    return queue[place:] + queue[:place]


def _form(key: int) -> str:
    current, *others = _waiting(key)
    dossier = dossier_or_404(current.piece.case)
    query, ticked = request.form.get("q", "").strip(), request.form.getlist("chunk", int)
    return render_template(
        "rechunking/evidence.html",
        piece=current.piece,
        others=others,
        dossier=dossier,
        points=evidence_review.points_quoting(dossier, current.piece),
        proposals=evidence_review.proposals(project(), dossier, current.piece, query, ticked),
        relevance=tasks.load(project())["relevance"],
        corpora=chunks.versions(project()),
        FATES=FATES,
    )


@blueprint.post("/<int:key>")
def decide(key: int) -> ResponseReturnValue:
    form = request.form
    if "search" in form:  # it sends the whole form, so that what was typed and ticked stays
        return show(key)
    current, *others = _waiting(key)
    chosen = [] if "gone" in form else form.getlist("chunk", int)
    kept = [evidence_review.Kept(c, form.get(f"grade-{c}", ""), form.get(f"quote-{c}", "")) for c in chosen]
    reworded = {name.removeprefix("point-"): text for name, text in form.items() if name.startswith("point-")}
    try:
        if not kept and "gone" not in form:
            raise Refused(_("Tick the passages that hold the evidence now, or say that it is gone."))
        evidence_review.decide(project(), person(), key, kept, reworded, form.get("expected_answer"))
    except Refused as error:
        reveal([Step(current.piece.case)])
        flash(str(error), "error")
        return _form(key), 422
    flash(_("Saved."))
    return redirect(url_for(".show", key=others[0].key) if others else url_for(".index"), 303)
