"""Judges that give a number, and taking up the threshold that is suggested for one."""

from flask import abort, flash, redirect, render_template, request, url_for
from werkzeug import Response

from annotator import calibration
from annotator.blindness.test_split import hidden_cases
from annotator.calibration import Report
from annotator.calibration.score_thresholds import Scores, scored_tasks
from annotator.language import _
from annotator.model.records import Rater
from annotator.model.tasks import Task
from annotator.web.access import project
from annotator.web.blindness import require_split_decision
from annotator.web.calibration import arguments


def _chosen(report: Report, scored: dict[Rater, list[Task]]) -> Scores | None:
    named = arguments.named_judge(report.raters.values())
    judge = named if named in scored else next(reversed(scored), None)
    if judge is None:
        return None
    task = arguments.named_task(scored[judge]) or scored[judge][0]
    lower = {"lower": True, "higher": False}.get(request.args.get("better", ""))
    return Scores(report, judge, task, hidden_cases(project()), lower)


def scores() -> str:
    report = arguments.report()
    if scored := scored_tasks(report):
        require_split_decision()
    return render_template("calibration/scores.html", scored=scored, scores=_chosen(report, scored))


def threshold() -> str | Response:
    require_split_decision()
    report = calibration.report(project())
    chosen = _chosen(report, scored_tasks(report)) or abort(404)
    if request.method != "POST":
        return render_template("calibration/threshold.html", scores=chosen)
    judge = chosen.adopt_suggestion(project())
    flash(_("The scores now stand under the new threshold as “%(name)s”.", name=judge.name))
    return redirect(url_for("calibration.index", judge=judge.key), 303)
