"""The items behind a number. These pages show single labels, so each records that they were seen."""

from collections.abc import Collection, Sequence
from math import ceil
from typing import Any, TypeVar, get_args

from flask import abort, render_template, request

from annotator.blindness import test_split
from annotator.calibration import Report, listing, point_overlap, sampling, tuned_thresholds
from annotator.calibration.listing import KINDS, ListedItem, Query
from annotator.calibration.reporting import Basis
from annotator.calibration.score_thresholds import scored_tasks
from annotator.model.records import Step
from annotator.model.tasks import Task
from annotator.store import runs
from annotator.web.access import project, reveal
from annotator.web.blindness import open_mistakes
from annotator.web.calibration import arguments

T = TypeVar("T")
PAGE_SIZE = 25


def items() -> str:
    report = arguments.report()
    query = _query(report)
    names_judge = KINDS[query.kind].names_judge
    found = listing.behind_judge(report, query, open_mistakes() if names_judge else ())
    shown, paging = _page(found.entries)
    _reveal(shown, judge=names_judge)
    if shown and names_judge:
        _note_scores(report, query)
    return render_template(
        "calibration/items.html",
        query=query,
        kind=KINDS[query.kind],
        found=found,
        shown=shown,
        **paging,
    )


def _note_scores(report: Report, query: Query) -> None:
    """Scores beside gold show where a threshold would suit it."""
    scored = scored_tasks(report)
    for judge in query.judges:
        for task in scored.get(judge, []):
            if task.name in test_split.kin(query.task.name):
                tuned_thresholds.note_look(project(), judge, task.name)


def people_items() -> str:
    report = arguments.report()
    task, name, differing = _task(report), arguments.named_slice(report), "differing" in request.args
    people = [report.raters.get(key) or abort(404) for key in request.args.getlist("person", int)]
    found = listing.behind_people(report, task, name, [person.key for person in people], differing=differing)
    shown, paging = _page(found.entries)
    _reveal(shown, judge=False)
    chosen = {"task": task, "slice": name, "differing": differing, "people": people}
    return render_template("calibration/people_items.html", report=report, shown=shown, **chosen, **paging)


def key_points() -> str:
    shown, paging = _page(point_overlap.list_pairs(arguments.report().cases))
    reveal(Step(pair.dossier.case.key) for pair in shown)
    return render_template("calibration/key_points.html", shown=shown, **paging)


def _task(report: Report) -> Task:
    return report.tasks.get(request.args.get("task", "")) or abort(404)


def _query(report: Report) -> Query:
    given, task = request.args, _task(report)
    kind = given.get("kind", "errors")
    basis = next((name for name in get_args(Basis) if name == given.get("basis", "blind")), None)
    judges = [rater for rater in report.raters.values() if rater.kind == "judge"]
    judge, earlier = arguments.named_judge(judges), arguments.named_judge(judges, "earlier")
    grades = {given.get("gold"), given.get("said")}
    if kind not in KINDS or not basis or not judge or not grades <= {None, *task.scale, *listing.SIDES}:
        abort(404)
    low, high = given.get("low", type=float), given.get("high", type=float)
    scores = None if low is None or high is None else (low, high)
    name, cases = arguments.named_slice(report), _cases(report, kind)
    return Query(task, kind, judge, name, basis, earlier, given.get("gold"), given.get("said"), scores, cases)


def _cases(report: Report, kind: str) -> Collection[int] | None:
    """The cases behind the figures that are no part of a verdict."""
    every = {case.key for case in report.cases}
    if kind in listing.SCORE_KINDS:
        return every - test_split.hidden_cases(project())
    if kind not in ("judged", "sampled"):
        return None
    drawn = sampling.load(project(), runs.load(project())[arguments.scope().run or abort(404)])
    if kind == "sampled":
        return set(drawn.cases if drawn else ())
    return set(drawn.order) if drawn else every


def _page(entries: Sequence[T]) -> tuple[Sequence[T], dict[str, Any]]:
    pages = max(1, ceil(len(entries) / PAGE_SIZE))
    page = min(max(request.args.get("page", 1, int), 1), pages)
    shown = entries[(page - 1) * PAGE_SIZE : page * PAGE_SIZE]
    return shown, {"page": page, "pages": pages, "total": len(entries)}


def _reveal(shown: Sequence[ListedItem], *, judge: bool) -> None:
    reveal((entry.item.step for entry in shown), judge=judge, loaded=[entry.case.whole for entry in shown])
