"""The limits on a judge's errors."""

from flask import flash, redirect, render_template, url_for
from werkzeug import Response
from wtforms import FloatField, SelectField
from wtforms.validators import Optional

from annotator.calibration import limits as error_limits
from annotator.language import N_, _, translate
from annotator.stats.verdict import DEFAULT_LIMIT, least_examples
from annotator.store import cases, tasks
from annotator.web.access import project
from annotator.web.forms import Form


class LimitForm(Form):
    task = SelectField(N_("Task"), default="")
    slice = SelectField(N_("Slice"), default="")
    percent = FloatField(N_("Limit in percent"), [Optional()])  # left out, it removes the limit


def limits() -> str | Response:
    known, form = tasks.load(project()), LimitForm()
    form.task.choices = [
        ("", _("Every task")),
        *((task.name, translate(task.title)) for task in known.values()),
    ]
    stored = error_limits.load(project())
    slices = sorted({*cases.slices(project()), *(name for _task, name in stored if name)})
    form.slice.choices = [("", _("Every slice")), *((name, name) for name in slices)]
    if form.validate_on_submit():
        limit = None if form.percent.data is None else form.percent.data / 100
        error_limits.change(project(), form.task.data or None, form.slice.data or None, limit)
        flash(_("The limits are saved."))
        return redirect(url_for("calibration.limits"), 303)
    return render_template(
        "calibration/limits.html",
        form=form,
        tasks=known,
        stored=stored,
        limits={(None, None): DEFAULT_LIMIT} | stored,
        least_examples=least_examples,
    )
