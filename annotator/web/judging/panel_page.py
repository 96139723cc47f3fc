"""A panel's page: how it has done over time, and rechecking all its members."""

from flask import abort, redirect, render_template, request, url_for
from werkzeug import Response

from annotator import calibration
from annotator.calibration import rechecks
from annotator.judging import planning, running, versions
from annotator.portable import packing
from annotator.store import panels, raters
from annotator.web.access import project


def panel(key: int) -> str | Response:
    """With `?recheck` it first says what would be sent, and where."""
    members = panels.load(project()).get(key) or abort(404)
    judge = raters.load(project())[key]
    made_here = versions.find(project(), judge.name)
    planned = made_here if "recheck" in request.args else []
    plans = [plan for each in planned if (plan := planning.plan(project(), each, planning.RECHECK)).items]
    if request.method == "POST" and plans:
        keys = [running.begin(project(), plan) for plan in plans]
        running.start(project(), *keys)
        return redirect(url_for(".jobs.show", key=keys[-1]), 303)  # the last job ends with the panel's result
    report = calibration.report(project())
    rows = report.asked_rows(judge)
    return render_template(
        "judging/panel.html",
        report=report,
        judge=judge,
        made_here=made_here,
        imported=[each for each in members if each.key not in {version.rater for version in made_here}],
        plans=plans,
        portable=bool(packing.runnable(project(), judge.name)),
        measured=[(row, rechecks.history(project(), report, judge, row.task)) for row in rows],
    )
