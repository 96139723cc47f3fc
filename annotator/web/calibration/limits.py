"""The limits on a judge's errors, and the slices that a lead keeps for people."""

from flask import abort, flash, redirect, render_template, request
from werkzeug import Response
from wtforms import FloatField, SelectField
from wtforms.validators import Optional

from annotator.calibration import limits as error_limits
from annotator.language import N_, _, translate
from annotator.stats.verdict import DEFAULT_LIMIT, least_examples
from annotator.store import cases, tasks
from annotator.web.access import project
from annotator.web.calibration.arguments import calibration_url
from annotator.web.forms import Form


class KeepForm(Form):
    task = SelectField(N_("Task"), default="")
    slice = SelectField(N_("Slice"), default="")


class LimitForm(KeepForm):
    percent = FloatField(N_("Limit in percent"), [Optional()])  # left out, it removes the limit


def _forms() -> tuple[LimitForm, KeepForm]:
    limit, kept = LimitForm(), KeepForm(prefix="keep")
    in_use = [*error_limits.load(project()), *error_limits.kept(project())]
    slices = sorted({*cases.slices(project()), *(name for _task, name in in_use if name)})
    titles = {task.name: translate(task.title) for task in tasks.load(project()).values()}
    limit.task.choices = kept.task.choices = {"": _("Every task")} | titles
    named = {name: name for name in slices}
    kept.slice.choices, limit.slice.choices = named, {"": _("Every slice")} | named
    return limit, kept


def limits() -> str | Response:
    (form, keep_form), stored = _forms(), error_limits.load(project())
    if form.validate_on_submit():
        limit = None if form.percent.data is None else form.percent.data / 100
        error_limits.change(project(), form.task.data or None, form.slice.data or None, limit)
        return _saved()
    return render_template(
        "calibration/limits.html",
        form=form,
        keep=keep_form,
        kept=error_limits.kept(project()),
        tasks=tasks.load(project()),
        stored=stored,
        limits={(None, None): DEFAULT_LIMIT} | stored,
        least_examples=least_examples,
    )


def keep() -> Response:
    _limit_form, form = _forms()
    if not form.validate():
        abort(400)
    chosen = error_limits.KeptSlice(form.task.data or None, form.slice.data)
    error_limits.keep(project(), chosen, release="release" in request.form)
    return _saved()


def _saved() -> Response:
    flash(_("The limits are saved."))
    return redirect(calibration_url("limits"), 303)
