"""Logs: browsing their questions, and picking cases from them."""

from time import monotonic
from typing import Any

from flask import Blueprint, abort, flash, g, redirect, render_template, request, url_for
from werkzeug import Response

from annotator.cases import logs, picking
from annotator.cases.writing import split_slices
from annotator.importing import logs as log_import
from annotator.language import _, ngettext, translate
from annotator.store import cases, chunks, judges, raters, runs, tasks
from annotator.store import logs as stored_logs
from annotator.store.logs import Filter, LabelFilter, Log
from annotator.web.access import back_to, project
from annotator.web.blindness import viewer
from annotator.web.paging import Page, asked_part
from annotator.web.responses import wants_fragment

blueprint = Blueprint("logs", __name__, url_prefix="/logs")

_TYPED = ("text", "feedback", "since", "until", "field", "value", "slice")
_PATIENCE = 2  # seconds of unpacking, after which a page shows how far it has come


@blueprint.before_app_request
def _unpack_the_log_that_is_named() -> str | None:
    """The pages that score, judge and check a run work on a log too, once it is unpacked."""
    if not (g.get("person") and g.person.lead):
        return None
    key = (request.view_args or {}).get("run") or request.values.get("answers_of", type=int)
    run = runs.load(project()).get(key) if key else None
    if run is None:
        return None
    until = monotonic() + _PATIENCE
    for _batch in log_import.unpacking(project(), run):
        if monotonic() > until and request.method == "GET" and not wants_fragment():
            left = len(stored_logs.packed(project(), run.key))
            return render_template("logs/unpacking.html", log=_log(run.key), left=left)
    return None


def _log(key: int) -> Log:
    return stored_logs.load(project()).get(key) or abort(404)


def _label() -> LabelFilter | None:
    judge, task, value = [*request.values.get("label", "").split(":", 2), "", ""][:3]
    return LabelFilter(int(judge), task, value) if judge.isdecimal() and len(judge) < 10 else None


def _filter() -> Filter:
    typed: dict[str, Any] = {name: request.args.get(name, "").strip() for name in _TYPED}
    return Filter(**typed, label=_label(), fold=request.args.get("fold", 0, int))


def _render(template: str, log: Log, **values: Any) -> str:
    def log_url(view: str, **changes: Any) -> str:
        """An address that keeps the filters."""
        kept: dict[str, Any] = {name: request.args.get(name) or None for name in (*_TYPED, "label")}
        return url_for(f"logs.{view}", log=log.run.key, **kept | changes)

    slices = cases.slices(project())
    return render_template(template, log=log, chosen=_filter(), log_url=log_url, case_slices=slices, **values)


@blueprint.get("/")
def index() -> str:
    known = [log for log in stored_logs.load(project()).values() if not log.run.retired]
    return render_template("logs/index.html", logs=known[::-1])


@blueprint.get("/<int:log>")
def show(log: int) -> str:
    shown = _log(log)
    listing = logs.browse(project(), viewer(f"log {log}"), shown, _filter(), asked_part())
    return _render(
        "logs/show.html",
        shown,
        page=Page(listing.rows, listing.total),
        traces=listing.traces,
        judges={
            (each.name, each.task): each for each in judges.load(project()).values()
        }.values(),  # the newest
        slices=stored_logs.slices(project(), log),
        labels=_captions(stored_logs.judge_labels_given(project(), log)),
        unusable=stored_logs.traces(project(), stored_logs.unusable(project(), log)[:5]),
    )


def _captions(labels: list[LabelFilter]) -> dict[str, str]:
    judges, known = raters.load(project()), tasks.load(project())
    return {
        f"{judge}:{task}:{value}": " · ".join(
            [judges[judge].name, translate(known[task].title), known[task].caption(value)]
        )
        for judge, task, value in labels
        if task in known
    }


@blueprint.get("/<int:log>/values")
def values(log: int) -> str:
    return _render("logs/_value.html", _log(log))


@blueprint.get("/<int:log>/traces/<int:key>")
def trace(log: int, key: int) -> str:
    found = next((each for each in stored_logs.traces(project(), [key]) if each.log == log), None) or abort(
        404
    )
    shown = _log(log)
    return _render(
        "logs/trace.html",
        shown,
        trace=found,
        packed=log_import.read(project(), found),
        in_corpus=lambda id: chunks.listed(project(), shown.run.corpus, id or ""),
        case=logs.cases_by_fold(project(), shown).get(found.fold),
    )


@blueprint.get("/<int:log>/pick")
def pick(log: int) -> str:
    shown, count = _log(log), request.args.get("count", picking.USUAL_COUNT, int)
    seed = request.args.get("seed", 0, int)
    proposals = picking.propose(project(), viewer(f"log {log}"), shown, count, seed, _filter())
    return _render("logs/pick.html", shown, proposals=proposals, count=count, seed=seed)


@blueprint.post("/<int:log>/cases")
def make_cases(log: int) -> Response:
    ticked, label = request.form.getlist("trace", int), _label()
    if not ticked:
        flash(_("Tick some questions first."), "error")
        return back_to(request.form.get("page", ""))
    if label and label.judge not in raters.load(project()):
        abort(404)
    slices = split_slices(request.form.get("slices", ""))
    made = picking.make_cases(project(), _log(log), ticked, slices, label.judge if label else None)
    flash(ngettext("%(num)d case is made.", "%(num)d cases are made.", len(made)))
    if left := len(ticked) - len(made):
        flash(ngettext("%(num)d question was a case already.", "%(num)d questions were cases already.", left))
    return (
        back_to(request.form["page"]) if request.form.get("stay") else redirect(url_for("cases.index"), 303)
    )


@blueprint.post("/<int:log>/slices")
def take_slices(log: int) -> Response:
    logs.take_slices(project(), _log(log), request.form["field"])
    flash(_("The log's slices now come from “%(field)s”.", field=request.form["field"]))
    return redirect(url_for(".show", log=log), 303)
