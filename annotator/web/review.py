"""The review pages: the queues, one item at a time, merging key points, and the history."""

from collections import Counter
from functools import cache
from typing import Any, Literal
from urllib.parse import parse_qsl

from flask import Blueprint, abort, flash, redirect, render_template, request, url_for
from msgspec import Struct
from msgspec.structs import asdict
from werkzeug import Response
from werkzeug.datastructures import MultiDict
from werkzeug.exceptions import HTTPException

from annotator.blindness import exposures
from annotator.blindness.judge_labels import hand_out
from annotator.errors import Refused
from annotator.labelling import saving
from annotator.language import _
from annotator.model.gold import final_gold
from annotator.model.key_points import working_list
from annotator.model.records import Dossier, Item
from annotator.review import examples, history, merging, queues, rulings
from annotator.review.queues import KEY_POINTS, QUEUES, Selection
from annotator.store import cases, digests, dossiers, raters, runs, tasks
from annotator.store.outbox import apply_once
from annotator.web import outbox
from annotator.web.access import dossier_or_404, person, project
from annotator.web.blindness import viewer
from annotator.web.paging import page_of

blueprint = Blueprint("review", __name__, url_prefix="/review")


FormFields = MultiDict[str, str]


def _key(args: FormFields, name: str) -> int | None:
    written = args.get(name)
    if written and not (written.isdecimal() and len(written) < 19):
        abort(404)
    return int(written) if written else None


def _selection(args: FormFields) -> Selection:
    """Beside an item, `task` is the item's, so the task that the queue is kept to is called `only`."""
    queue = next((name for name in QUEUES if name == args.get("queue", "people")), None)
    task = args.get("only") if "case" in args or "only" in args else args.get("task")
    return Selection(queue or abort(404), _key(args, "judge"), task or None, args.get("slice") or None)


def _item(args: FormFields) -> Item:
    task, case = args["task"], _key(args, "case") or abort(404)
    source = _key(args, "chunk") or args.get("doc")
    return Item(task, case, _key(args, "answer"), _key(args, "claim"), source, args.get("point"))


def address(view: str, selection: Selection, item: Item | None = None, **more: str) -> str:
    values: dict[str, Any] = selection._asdict() | more
    values["only"] = values.pop("task")
    if item:
        values |= asdict(item)
        values["doc" if isinstance(item.source, str) else "chunk"] = values.pop("source")
    return url_for(f"review.{view}", **values)


def _go(view: str) -> Response:
    return redirect(address(view, _selection(request.args), _item(request.args)), 303)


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
    asked, backlog = _selection(request.args), queues.backlog(project(), person())
    judges = {key: rater for key, rater in raters.load(project()).items() if rater.kind == "judge"}
    if asked.judge and asked.judge not in judges:
        abort(404)
    rows = {}
    for queue in QUEUES:
        selection = asked._replace(queue=queue)
        rows[selection] = {
            part: Counter(entry.item.task for entry in entries if selection.holds(entry))
            for part, entries in backlog._asdict().items()
        }
    with_work = [selection.queue for selection, row in rows.items() if row["ready"]]
    return render_template(
        "review/index.html",
        rows=rows,
        elsewhere=len(backlog.ready) - sum(row["ready"].total() for row in rows.values()),
        total=sum(row["ready"].total() for row in rows.values()),
        asked=asked,
        first=asked.queue if asked.queue in with_work else next(iter(with_work), None),
        judges=judges,
        slices=cases.slices(project()),
        spot_check=queues.spot_check(project()),
        causes=history.causes_by_slice(project()),
        low_confidence=queues.LOW_CONFIDENCE,
        noted=history.cases_with_notes(project()),
    )


@blueprint.post("/spot-check")
def set_spot_check() -> Response:
    chosen = queues.SpotCheck(request.form.getlist("slice"), request.form.get("percent", 0, type=int))
    queues.set_spot_check(project(), chosen)
    flash(_("The spot check is saved."))
    return redirect(address("index", _selection(request.args)._replace(queue="spot_check")), 303)


@blueprint.get("/next")
def next_item() -> Response:
    selection = _selection(request.args)
    backlog = queues.backlog(project(), person())
    waiting = backlog.items(selection)
    if item := queues.after(waiting, _item(request.args) if "case" in request.args else None):
        return redirect(address("show", selection, item))
    if waiting:
        flash(_("That was the end of the queue. What you skipped is still in it."))
    else:
        flash(_("That part is settled. Other items still wait.") if backlog.ready else _("All settled."))
    return redirect(address("index", selection._replace(task=None, slice=None)))


@blueprint.get("/item")
def show() -> str | Response:
    selection, item = _selection(request.args), _item(request.args)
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
    exposures.reveal(project(), looking, [item.step])  # where no judge's label was handed out
    left = len(queues.backlog(project(), person()).items(selection))
    page: dict[str, Any] = {"dossier": dossier, "item": item, "selection": selection, "left": left}
    page["digest"] = digests.of_item(project(), item, digests.of_step(project(), item.step))
    if item.task == KEY_POINTS:
        return _merge_page(dossier, page) if waits else _merged_page(dossier, page)
    opinions = rulings.opinions(project(), dossier, ruling) if ruling else []
    causes = rulings.causes_in(queue)
    page["parts"] = rulings.parts_of(project(), dossier, item) if queue != "people" else []
    return render_template("review/item.html", ruling=ruling, opinions=opinions, causes=causes, **page)


def _merge_page(dossier: Dossier, page: dict[str, Any]) -> str:
    lists = merging.lists_of(dossier)
    proposal = {"lists": lists, "points": merging.points_of(lists), "rows": merging.propose(lists)}
    return render_template(
        "review/merge.html",
        terms=merging.terms_of(lists),
        revision=merging.revision(dossier),
        **proposal,
        **page,
    )


def _merged_page(dossier: Dossier, page: dict[str, Any]) -> str:
    merged = working_list(dossier)
    lists = merging.sources_of(dossier, merged)
    return render_template("review/merged.html", merged=merged, lists=lists, **page)


class _Change(Struct):
    """A form as the page's outbox sends it."""

    action: Literal["rule", "explain", "undo", "merge"]
    query: str
    form: str


def _act(action: str, args: FormFields, form: FormFields) -> None:
    item, queue, reason = _item(args), _selection(args).queue, form.get("reason", "")
    saving.check_unchanged(project(), item.step, form.get("digest"), item)
    if action == "rule":
        rulings.rule(project(), person(), item, queue, form["value"], reason)
    elif action == "explain":
        rulings.explain(project(), person(), item, queue, reason, form.get("cause"))
    elif action == "merge":
        dropped = set(form.getlist("offered_term")) - set(form.getlist("term"))
        revision, required = form.get("revision", 0, type=int), form.getlist("required")
        chosen = merging.Merge(revision, form, required, form["expected_answer"], reason, dropped)
        merging.merge(project(), person(), item.case, chosen)
    elif item.task == KEY_POINTS:
        merging.undo(project(), person(), item.case, form.get("merge", 0, type=int))
    else:
        rulings.undo(project(), person(), item, queue, form.get("ruling", type=int))


@blueprint.post("/<any(rule, explain, undo, merge):action>")
def act(action: str) -> Response:
    _act(action, request.args, request.form)
    then = request.form.get("then")
    return _go(then if then in ("next_item", "example") else "show")


@blueprint.post("/changes")
def changes() -> dict[str, list[str]]:
    def apply(change: _Change) -> None:
        args, form = (
            MultiDict(parse_qsl(text, keep_blank_values=True)) for text in (change.query, change.form)
        )
        try:
            _act(change.action, args, form)
        except HTTPException:  # it must not hold up the changes behind it for ever
            raise Refused(_("A change was not saved: the server could not read it.")) from None

    return outbox.receive(_Change, lambda sent: apply_once(project(), sent, apply))


@blueprint.get("/example")
def example() -> str:
    selection, item = _selection(request.args), _item(request.args)
    dossier = dossier_or_404(item.case)
    ruling = examples.ruling_to_quote(project(), dossier, item, selection.queue)
    looking = viewer(f"review {selection.queue}")
    exposures.reveal(project(), looking, [item.step], judge=selection.queue != "people", loaded=[dossier])
    draft = examples.draft(dossier, tasks.load(project())[item.task], ruling)
    return render_template("review/example.html", item=item, selection=selection, draft=draft)


@blueprint.post("/example")
def add_example() -> Response:
    examples.add(project(), _item(request.args), _selection(request.args).queue, request.form["example"])
    flash(_("The example is in the guideline."))
    return _go("show")


@blueprint.get("/history")
def past_rulings() -> str:
    name, cause = request.args.get("slice"), request.args.get("cause")
    page = page_of(history.narrowed(project(), history.records(project()), name, cause))
    items = [record.ruling.item for record in page.entries]
    loaded = dossiers.load(project(), {item.case for item in items}, runs=runs.retired(project()))
    by_case, looking = {dossier.case.key: dossier for dossier in loaded}, viewer("review history")
    # The queue and the cause of such a ruling give the judge's label away.
    prompted = [record.ruling for record in page.entries if record.ruling.queue != "people"]
    handout = hand_out(project(), looking, prompted, lambda ruling: [ruling.item], loaded=loaded)
    held_back = {*handout.in_split, *handout.in_dispute}
    shown = [record for record in page.entries if record.ruling not in held_back]
    exposures.reveal(project(), looking, (record.ruling.item.step for record in shown))
    return render_template(
        "review/history.html",
        records=shown,
        held_back=len(page.entries) - len(shown),
        dossiers=by_case,
        current_ruling=rulings.current_ruling,
        gold_of=cache(lambda case: final_gold(by_case[case], tasks.load(project()))),
        filters={"slice": name, "cause": cause},
        page=page,
    )
