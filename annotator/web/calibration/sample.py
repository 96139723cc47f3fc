"""A run's corrected pass rate, and the random sample that it needs."""

from flask import flash, redirect, render_template, request, url_for
from werkzeug import Response

from annotator.calibration import Scope, sampling
from annotator.language import _
from annotator.stats.correction import MIN_SAMPLE
from annotator.store import runs
from annotator.web.access import project
from annotator.web.calibration import arguments


def sample() -> str | Response:
    known = runs.load(project())
    if not known:
        return render_template("calibration/sample.html", run=None)
    run = known[arguments.scope().run or max(known)]
    if request.method == "POST":
        sampling.draw(project(), run, request.form.get("size", 0, int))
        flash(_("The cases of the sample are now handed out first."))
        return redirect(url_for("calibration.sample", run=run.key), 303)
    report, drawn = arguments.report(Scope(run.key)), sampling.load(project(), run)
    found = sampling.corrections(report, drawn)
    waiting = {key for each in found for key in each.waiting}
    answered = len(drawn.order if drawn else sampling.answered((case.whole for case in report.cases), run))
    return render_template(
        "calibration/sample.html",
        run=run,
        drawn=drawn,
        corrections=found,
        waiting=[case.whole.case for case in report.cases if case.key in waiting],
        answered=answered,
        least=MIN_SAMPLE,
        usual=min(answered, sampling.USUAL_SIZE + (drawn.size if drawn else 0)),
    )
