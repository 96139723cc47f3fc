"""The items behind a number. These pages show single labels, so each records that they were seen."""

from collections.abc import Collection, Sequence
from typing import get_args

from flask import abort, render_template, request

from annotator.blindness import test_split
from annotator.blindness.judge_labels import Handout, hand_out
from annotator.calibration import Report, listed_items, point_overlap
from annotator.calibration.listed_items import KINDS, ListedItem, Query
from annotator.calibration.reporting import Basis
from annotator.model.records import Step
from annotator.model.tasks import Task
from annotator.web.access import project
from annotator.web.blindness import reveal, viewer
from annotator.web.calibration import arguments
from annotator.web.paging import Page, asked_part, page_of

PAGE_SIZE = 25


def items() -> str:
    report = arguments.report()
    query = _query(report)
    listed, kind = listed_items.behind_judge(report, query), KINDS[query.kind]
    if kind.names_judge:
        loaded = [case.whole for case in report.cases]
        found = hand_out(
            project(), viewer(), listed, lambda each: [each.item], loaded=loaded, part=asked_part(PAGE_SIZE)
        )
    else:
        found = Handout(listed[asked_part(PAGE_SIZE)], len(listed))
        _reveal(found.entries)
    page = Page(found.entries, found.total, PAGE_SIZE)
    return render_template("calibration/items.html", query=query, kind=kind, found=found, page=page)


def people_items() -> str:
    report = arguments.report()
    task, name, differing = _task(report), arguments.named_slice(report), "differing" in request.args
    people = [report.raters.get(key) or abort(404) for key in request.args.getlist("person", int)]
    found = listed_items.behind_people(
        report, task, name, [person.key for person in people], differing=differing
    )
    page = page_of(found, PAGE_SIZE)
    _reveal(page.entries)
    chosen = {"task": task, "slice": name, "differing": differing, "people": people}
    return render_template("calibration/people_items.html", report=report, page=page, **chosen)


def key_points() -> str:
    page = page_of(point_overlap.list_pairs(arguments.report().cases), PAGE_SIZE)
    reveal(Step(pair.dossier.case.key) for pair in page.entries)
    return render_template("calibration/key_points.html", page=page)


def _task(report: Report) -> Task:
    return report.tasks.get(request.args.get("task", "")) or abort(404)


def _query(report: Report) -> Query:
    given, task = request.args, _task(report)
    kind = given.get("kind", "errors")
    basis = next((name for name in get_args(Basis) if name == given.get("basis", "blind")), None)
    judges = [rater for rater in report.raters.values() if rater.kind == "judge"]
    judge, earlier = arguments.named_judge(judges), arguments.named_judge(judges, "earlier")
    grades = {given.get("gold"), given.get("said")}
    if kind not in KINDS or not basis or not judge or not grades <= {None, *task.scale, *listed_items.SIDES}:
        abort(404)
    low, high = given.get("low", type=float), given.get("high", type=float)
    scores = None if low is None or high is None else (low, high)
    name, cases = arguments.named_slice(report), _cases(report, kind)
    return Query(task, kind, judge, name, basis, earlier, given.get("gold"), given.get("said"), scores, cases)


def _cases(report: Report, kind: str) -> Collection[int] | None:
    """The cases behind the figures on scores, which are no part of a verdict."""
    if kind not in listed_items.SCORE_KINDS:
        return None
    return {case.key for case in report.cases} - test_split.hidden_cases(project())


def _reveal(shown: Sequence[ListedItem]) -> None:
    reveal((entry.item.step for entry in shown), loaded=[entry.case.whole for entry in shown])
