"""Handing people the items of a run that its judge may not decide alone."""

from flask import abort, flash, redirect, render_template, request, url_for
from werkzeug import Response

from annotator.calibration import left_to_people, report
from annotator.language import ngettext
from annotator.model.records import Rater
from annotator.store import runs
from annotator.team import asking
from annotator.web.access import project


def _queues(key: int) -> dict[Rater, list[left_to_people.TaskQueue]]:
    """People are asked about a log only through a check, so it has no queue."""
    run = runs.load(project()).get(key) or abort(404)
    return {} if run.is_log else left_to_people.of_run(project(), report(project()), run)


def queue(run: int) -> str:
    """The run's page loads this afterwards, since finding every judge's rules takes longer than scoring."""
    return render_template("calibration/_queue.html", run=run, by_judge=_queues(run))


def ask(run: int) -> Response:
    queues = _queues(run)
    key, task = request.form.get("judge", type=int), request.form.get("task")
    judge = next((each for each in queues if each.key == key), None) or abort(404)
    items = [item for each in queues[judge] if each.task.name == task for item in each.new]
    asking.ask_items(project(), items, judge)
    flash(ngettext("%(num)d item now waits for people.", "%(num)d items now wait for people.", len(items)))
    return redirect(url_for("scoring.show", run=run), 303)
