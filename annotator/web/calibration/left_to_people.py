"""Handing people the items of a run that its judge may not decide alone."""

from flask import abort, flash, redirect, request, url_for
from werkzeug import Response

from annotator.calibration import left_to_people, report
from annotator.language import ngettext
from annotator.model.records import Rater, Run
from annotator.store import runs
from annotator.team import asking
from annotator.web.access import project


def queues_of(run: Run) -> dict[Rater, list[left_to_people.TaskQueue]]:
    """People are asked about a log only through a check, so it has no queue."""
    return {} if run.is_log else left_to_people.of_run(project(), report(project()), run)


def ask(run: int) -> Response:
    queues = queues_of(runs.load(project()).get(run) or abort(404))
    key, task = request.form.get("judge", type=int), request.form.get("task")
    judge = next((each for each in queues if each.key == key), None) or abort(404)
    items = [item for each in queues[judge] if each.task.name == task for item in each.new]
    asking.ask_items(project(), items, judge)
    flash(ngettext("%(num)d item now waits for people.", "%(num)d items now wait for people.", len(items)))
    return redirect(url_for("scoring.show", run=run), 303)
