"""The Data page: what comes in, what goes out, and the thresholds of judges' scores."""

from flask import Blueprint, flash, redirect, render_template, url_for
from flask.typing import ResponseReturnValue
from wtforms import FloatField, HiddenField, StringField
from wtforms.validators import AnyOf, InputRequired

from annotator import exporting
from annotator.errors import Refused
from annotator.formats.read.options import MAX_FILE_MB
from annotator.importing import thresholds
from annotator.language import _
from annotator.store import cases, releases, runs, tasks
from annotator.web.access import project
from annotator.web.data import exports, imports
from annotator.web.forms import Form

blueprint = Blueprint("data", __name__, url_prefix="/data")
blueprint.register_blueprint(imports.blueprint)
blueprint.register_blueprint(exports.blueprint)


class ThresholdForm(Form):
    judge = HiddenField()
    task = HiddenField()
    better = StringField(validators=[AnyOf(("higher", "lower"))])
    value = FloatField(validators=[InputRequired()])


@blueprint.get("/")
def index() -> str:
    return render_template(
        "data/index.html",
        kinds=imports.KINDS,
        largest=MAX_FILE_MB,
        has_cases=cases.count(project()) > 0,
        runs=runs.load(project()).values(),
        tasks=tasks.load(project()),
        judge_scores=thresholds.scores(project()),
        targets=exporting.TARGETS,
        releases=releases.load(project()),
    )


@blueprint.post("/thresholds")
def set_threshold() -> ResponseReturnValue:
    form = ThresholdForm()
    if not form.validate():
        raise Refused(_("Say which way the scores point, and give a number as the threshold."))
    said = form.data
    thresholds.settle(project(), said["judge"] or "", said["value"], said["better"] == "lower", said["task"])
    flash(_("The scores of %(judge)s now count.", judge=said["judge"]))
    return redirect(url_for(".index"), 303)
