"""The queue of evidence that did not follow its text into a new corpus version."""

from flask import Blueprint, abort, flash, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from annotator.blindness import exposures
from annotator.errors import Refused
from annotator.language import _
from annotator.model.records import Step
from annotator.rechunking import evidence_review, rewording
from annotator.rechunking.proposals import propose
from annotator.rechunking.report import FATES
from annotator.rechunking.rewording import NewFacts
from annotator.store import chunks, tasks
from annotator.store.evidence import Review
from annotator.web.access import person, project
from annotator.web.blindness import viewer

blueprint = Blueprint("rechunking", __name__, url_prefix="/runs/evidence")


@blueprint.get("/")
def index() -> str:
    return render_template(
        "rechunking/evidence_queue.html",
        waiting=evidence_review.waiting(project()),
        reviewed=evidence_review.undoable(project()),
        FATES=FATES,
    )


@blueprint.get("/<int:key>")
def show(key: int) -> str:
    return _form(key)


def _waiting(key: int) -> list[Review]:
    """The queue in its order, starting at this review."""
    queue = [waiting for _case, waiting in evidence_review.waiting(project())]
    place = next((place for place, waiting in enumerate(queue) if waiting.key == key), None)
    if place is None:
        flash(_("This evidence has been reviewed already."))
        abort(redirect(url_for(".index"), 303))
    return queue[place:] + queue[:place]


def _form(key: int) -> str:
    current, *others = _waiting(key)
    dossier = evidence_review.dossier_of(project(), current.piece.case)
    exposures.reveal(project(), viewer("evidence review"), [Step(current.piece.case)])
    query, ticked = request.form.get("q", "").strip(), request.form.getlist("chunk", int)
    revision = rewording.revision(dossier)
    return render_template(
        "rechunking/evidence.html",
        revision=revision,
        outdated=request.form.get("revision", revision) != revision,
        piece=current.piece,
        others=others,
        dossier=dossier,
        points=evidence_review.points_quoting(dossier, current.piece),
        proposals=propose(project(), dossier, current.piece, query, ticked),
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
    ids = (name.removeprefix("point-") for name in form if name.startswith("point-"))
    points = {id: _wording(f"point-{id}", f"terms-{id}") for id in ids}
    answer = _wording("expected_answer", "must_terms")
    try:
        if not kept and "gone" not in form and current.piece.fate != "text_added":
            raise Refused(_("Tick the passages that hold the evidence now, or say that it is gone."))
        evidence_review.decide(project(), person(), key, kept, points, answer, form.get("revision"))
    except Refused as error:
        flash(str(error), "error")
        return _form(key), 422
    flash(_("Saved. You can undo it from the list of evidence."))
    return redirect(url_for(".show", key=others[0].key) if others else url_for(".index"), 303)


@blueprint.post("/<int:key>/undo")
def undo(key: int) -> ResponseReturnValue:
    try:
        evidence_review.undo(project(), person(), key)
        flash(_("Undone. The evidence waits for review again."))
    except Refused as error:
        flash(str(error), "error")
    return redirect(url_for(".index"), 303)


def _wording(text_field: str, terms_field: str) -> NewFacts:
    typed = request.form.get(terms_field)
    terms = None if typed is None else tuple(dict.fromkeys(filter(None, map(str.strip, typed.splitlines()))))
    return NewFacts(request.form.get(text_field), terms)
