"""The review pages: the queues, one item at a time, merging key points, and the history."""

from collections import Counter
from typing import Any

from flask import Blueprint, abort, flash, redirect, render_template, request, url_for
from msgspec.structs import asdict
from werkzeug import Response

from annotator.blindness import exposures
from annotator.blindness.judge_labels import hand_out
from annotator.language import _
from annotator.model.key_points import working_list
from annotator.model.records import Dossier, Item
from annotator.review import examples, history, merging, queues, rulings
from annotator.review.queues import KEY_POINTS, QUEUES, Selection
from annotator.store import cases, dossiers, raters, tasks
from annotator.web.access import dossier_or_404, person, project
from annotator.web.blindness import reveal, viewer
from annotator.web.paging import page_of

blueprint = Blueprint("review", __name__, url_prefix="/review")


def _key(name: str) -> int | None:
    written = request.args.get(name)
    if written and not (written.isdecimal() and len(written) < 19):
        abort(404)
    return int(written) if written else None


def _selection() -> Selection:
    queue = next((name for name in QUEUES if name == request.args.get("queue", "people")), None)
    return Selection(queue or abort(404), _key("judge"), request.args.get("only") or None)


def _item() -> Item:
    task, case = request.args["task"], _key("case") or abort(404)
    source = _key("chunk") or request.args.get("doc")
    return Item(task, case, _key("answer"), _key("claim"), source, request.args.get("point"))


def address(view: str, selection: Selection, item: Item | None = None) -> str:
    values: dict[str, Any] = {"queue": selection.queue, "judge": selection.judge, "only": selection.task}
    if item:
        values |= asdict(item)
        values["doc" if isinstance(item.source, str) else "chunk"] = values.pop("source")
    return url_for(f"review.{view}", **values)


def _go(view: str) -> Response:
    return redirect(address(view, _selection(), _item()), 303)


@blueprint.context_processor
def _vocabulary() -> dict[str, Any]:
    return {
        "address": address,
        "Selection": Selection,
        "QUEUES": QUEUES,
        "CAUSES": rulings.CAUSES,
        "KEY_POINTS": KEY_POINTS,
        "tasks": tasks.load(project()),
        "raters": raters.load(project()),
    }


@blueprint.get("/")
def index() -> str:
    asked, backlog = _selection(), queues.backlog(project(), person())
    judges = {key: rater for key, rater in raters.load(project()).items() if rater.kind == "judge"}
    if asked.judge and asked.judge not in judges:
        abort(404)
    rows = {}
    for queue in QUEUES:
        selection = Selection(queue, asked.judge)
        rows[selection] = {
            part: Counter(entry.item.task for entry in entries if selection.holds(entry))
            for part, entries in backlog._asdict().items()
        }
    with_work = [selection.queue for selection, row in rows.items() if row["ready"]]
    return render_template(
        "review/index.html",
        rows=rows,
        total=sum(row["ready"].total() for row in rows.values()),
        asked=asked,
        first=asked.queue if asked.queue in with_work else next(iter(with_work), None),
        judges=judges,
        slices=cases.slices(project()),
        spot_check=queues.spot_check(project()),
        causes=history.causes_by_slice(project()),
        low_confidence=queues.LOW_CONFIDENCE,
    )


@blueprint.post("/spot-check")
def set_spot_check() -> Response:
    chosen = queues.SpotCheck(request.form.getlist("slice"), request.form.get("percent", 0, type=int))
    queues.set_spot_check(project(), chosen)
    flash(_("The spot check is saved."))
    return redirect(address("index", _selection()._replace(queue="spot_check")), 303)


@blueprint.get("/next")
def next_item() -> Response:
    selection = _selection()
    waiting = queues.backlog(project(), person()).items(selection)
    if item := queues.after(waiting, _item() if "task" in request.args else None):
        return redirect(address("show", selection, item))
    if waiting:
        flash(_("That was the end of the queue. What you skipped is still in it."))
    else:
        flash(_("All settled."))
    return redirect(address("index", selection._replace(task=None)))


@blueprint.get("/item")
def show() -> str | Response:
    selection, item = _selection(), _item()
    dossier, queue = dossier_or_404(item.case), selection.queue
    waits = queues.ready_entry(project(), person(), rulings.case_of(project(), item.case), item, queue)
    merged = item == Item(KEY_POINTS, item.case) and working_list(dossier).state == "merged"
    ruling = None if waits else rulings.current_ruling(dossier, item, queue)
    if not (waits or ruling or merged):
        return _go("next_item")
    looking = viewer(f"review {queue}")
    if queue != "people" and ((waits and waits.judges) or ruling):
        handout = hand_out(project(), looking, [item], lambda each: [each], loaded=[dossier])
        dossier = handout.dossiers.get(item.case, dossier)
    exposures.reveal(project(), looking, [item.step], loaded=[dossier])
    left = len(queues.backlog(project(), person()).items(selection))
    page = {"dossier": dossier, "item": item, "selection": selection, "left": left}
    if item.task == KEY_POINTS:
        return _merge_page(dossier, page) if waits else _merged_page(dossier, page)
    opinions = rulings.opinions(project(), dossier, ruling) if ruling else []
    causes = rulings.causes_in(queue)
    return render_template("review/item.html", ruling=ruling, opinions=opinions, causes=causes, **page)


def _merge_page(dossier: Dossier, page: dict[str, Any]) -> str:
    lists = merging.lists_of(dossier)
    proposal = {"lists": lists, "points": merging.points_of(lists), "rows": merging.propose(lists)}
    return render_template("review/merge.html", revision=merging.revision(dossier), **proposal, **page)


def _merged_page(dossier: Dossier, page: dict[str, Any]) -> str:
    merged = working_list(dossier)
    lists = merging.sources_of(dossier, merged)
    return render_template("review/merged.html", merged=merged, lists=lists, **page)


@blueprint.post("/rule")
def rule() -> Response:
    value, reason = request.form["value"], request.form.get("reason", "")
    rulings.rule(project(), person(), _item(), _selection().queue, value, reason)
    return _go("show")


@blueprint.post("/explain")
def explain() -> Response:
    """Save the reason and cause, then go where the pressed button leads."""
    reason, cause = request.form["reason"], request.form.get("cause")
    rulings.explain(project(), person(), _item(), _selection().queue, reason, cause)
    then = request.form.get("then", "show")
    return _go(then if then in ("next_item", "example") else "show")


@blueprint.post("/undo")
def undo() -> Response:
    item = _item()
    if item.task == KEY_POINTS:
        merging.undo(project(), person(), item.case, request.form.get("merge", 0, type=int))
    else:
        rulings.undo(project(), person(), item, _selection().queue)
    return _go("show")


@blueprint.post("/merge")
def merge() -> Response:
    form = request.form
    revision, required = form.get("revision", 0, type=int), form.getlist("required")
    chosen = merging.Merge(revision, form, required, form["expected_answer"], form.get("reason", ""))
    merging.merge(project(), person(), _item().case, chosen)
    return _go("show")


@blueprint.get("/example")
def example() -> str:
    selection, item = _selection(), _item()
    dossier = dossier_or_404(item.case)
    ruling = examples.ruling_to_quote(project(), dossier, item, selection.queue)
    exposures.reveal(project(), viewer(), [item.step], judge=selection.queue != "people", loaded=[dossier])
    draft = examples.draft(dossier, tasks.load(project())[item.task], ruling)
    return render_template("review/example.html", item=item, selection=selection, draft=draft)


@blueprint.post("/example")
def add_example() -> Response:
    examples.add(project(), _item(), _selection().queue, request.form["example"])
    flash(_("The example is in the guideline."))
    return _go("show")


@blueprint.get("/history")
def past_rulings() -> str:
    records = history.records(project())
    name, cause = request.args.get("slice"), request.args.get("cause")
    records = history.narrowed(project(), records, name, cause)
    page = page_of(records)
    shown = page.entries
    loaded = dossiers.load(project(), {record.decision.item.case for record in shown})
    reveal((record.decision.item.step for record in shown), loaded=loaded)
    prompted = (record.decision.item.step for record in shown if record.decision.queue != "people")
    exposures.reveal(project(), viewer(), prompted, judge=True, loaded=loaded)
    return render_template(
        "review/history.html",
        records=shown,
        dossiers={dossier.case.key: dossier for dossier in loaded},
        current_ruling=rulings.current_ruling,
        filters={"slice": name, "cause": cause},
        page=page,
    )
