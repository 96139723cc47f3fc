"""Judges: their versions, and the editor that makes the next one."""

import json
from collections.abc import Iterable
from typing import Any

from flask import Blueprint, abort, flash, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue
from msgspec.structs import astuple
from werkzeug import Response
from wtforms import FloatField, StringField, TextAreaField
from wtforms.validators import InputRequired

from annotator import calibration
from annotator.blindness.test_split import hidden_cases, is_decided
from annotator.blindness.tuning import exclusions_by_judge
from annotator.calibration import advice, rechecks
from annotator.calibration.judge_agreement import JudgeRow
from annotator.errors import Refused
from annotator.judging import BASELINE, baseline, planning, progress, prompts, running, versions
from annotator.language import N_, _
from annotator.model import material
from annotator.model.tasks import Task
from annotator.portable import packing
from annotator.store import jobs, judges, panels, raters, tasks
from annotator.store.jobs import JobScope
from annotator.store.judges import Example, Rubric, Version
from annotator.team import task_setup
from annotator.web.access import project
from annotator.web.data import exports
from annotator.web.forms import Form
from annotator.web.judging import jobs as job_pages
from annotator.web.judging.jobs import reveal_examples, version_or_404
from annotator.web.judging.panel_page import panel
from annotator.web.paging import page_of

blueprint = Blueprint("judging", __name__, url_prefix="/judges")
blueprint.register_blueprint(job_pages.blueprint)
blueprint.add_url_rule("/exchanges/<int:key>", view_func=job_pages.exchange)
blueprint.route("/panels/<int:key>", methods=["GET", "POST"])(panel)
blueprint.add_app_template_global(rechecks.describe, "describe_recheck")

GOLD_SET = JobScope(gold_only=True)
JOBS_ON_A_PAGE = 5


class RubricForm(Form):
    name = StringField(N_("Name"))
    model = StringField(N_("Model"), [InputRequired()], description=N_("As its server calls it."))
    temperature = FloatField(N_("Temperature"), [InputRequired()])
    prompt = TextAreaField(
        N_("Rubric"),
        [InputRequired()],
        description=N_("The scale, the form of the reply and the material to judge are added to it."),
    )
    extra_body = StringField(
        N_("Extra request fields"), description=N_('JSON, such as {"enable_thinking": false}.')
    )


@blueprint.get("/")
def index() -> str:
    report, made_here = calibration.report(project()), list(judges.load(project()).values())
    made_here.sort(key=lambda version: (version.name == BASELINE, -version.key))
    ours = {*(version.rater for version in made_here), *panels.load(project())}
    return render_template(
        "judging/index.html",
        report=report,
        rows=[(version, _row(report, version)) for version in made_here],
        imported=[judge for judge in report.judged_tasks if judge.key not in ours],
        under_way=[progress.of(project(), job.key) for job in jobs.under_way(project())],
        hidden=len(hidden_cases(project())),
    )


def _row(report: calibration.Report, version: Version) -> JudgeRow | None:
    """The version's figures, or None while nothing that it has judged has gold."""
    judge, task = report.raters[version.rater], report.tasks[version.task]
    if task not in report.judged_tasks.get(judge, []):
        return None
    rows = [report.row(judge, task, basis=basis) for basis in ("blind", "tuned")]
    return rows[0] if any(row.items or row.no_verdict or row.brought for row in rows) else None


@blueprint.get("/<int:key>")
def show(key: int) -> str:
    version = version_or_404(key)
    before, report = versions.before(project(), version), calibration.report(project())
    reveal_examples([*version.rubric.examples, *(before.rubric.examples if before else [])])
    own_jobs = [job for job in jobs.load(project()).values() if job.version == key]
    shown_jobs, row = page_of(own_jobs[::-1], JOBS_ON_A_PAGE), _row(report, version)
    warnings = progress.model_change(project(), version), progress.outdated_guideline(project(), version)
    return render_template(
        "judging/show.html",
        version=version,
        task=report.tasks[version.task],
        report=report,
        row=row,
        advice=advice,
        exclusions=exclusions_by_judge(project())[version.rater, version.task],
        hidden=len(hidden_cases(project())),
        warnings=filter(None, warnings),
        measured=row and rechecks.history(project(), report, row.judge, row.task),
        instructions=prompts.instructions(version.rubric),
        FIELDS=material.FIELDS,
        history=versions.history(project(), version.name, version.task),
        before=before,
        diff=before and versions.diff(before, version),
        jobs=shown_jobs,
        job_progress=[progress.of(project(), job.key) for job in shown_jobs.entries],
    )


@blueprint.get("/files/<int:judge>")
def download(judge: int) -> ResponseReturnValue:
    """The file of a panel, or of the very version that has this rater."""
    rater = raters.load(project()).get(judge) or abort(404)
    own = (f"{v.name} v{v.number}" for v in judges.load(project()).values() if v.rater == judge)
    name = next(own, rater.name)
    reveal_examples(each for version in versions.called(project(), name) for each in version.rubric.examples)
    return exports.download(*packing.export(project(), name).as_download())


@blueprint.post("/baseline")
def run_baseline() -> Response:
    usual = (task_setup.named(project(), name) for name in baseline.USUAL_TASKS)
    drafts = (versions.draft(project(), BASELINE, task, versions.Edit()) for task in usual)
    plans = [planning.plan(project(), draft, JobScope()) for draft in drafts]
    if keys := [running.begin(project(), plan) for plan in plans if plan.items]:
        running.start(project(), *keys).wait(1)  # most projects are done by then
    else:
        flash(_("The baseline has nothing new to judge."))
    return redirect(url_for(".index"), 303)


@blueprint.route("/new", methods=["GET", "POST"])
def new() -> str | Response:
    task = task_setup.named(project(), request.args.get("task", "support"))
    models = (version.rubric.model for version in reversed(judges.load(project()).values()))
    last_model = next(filter(None, models), "")
    return _editor(task, versions.default_rubric(task, last_model), None)


@blueprint.route("/<int:key>/edit", methods=["GET", "POST"])
def edit(key: int) -> str | Response:
    base = version_or_404(key)
    task, rubric = tasks.load(project())[base.task], base.rubric
    if "from_guideline" in request.args:
        rubric = rubric._replace(prompt=prompts.default_prompt(task))
    return _editor(task, rubric, base)


def _editor(task: Task, rubric: Rubric, base: Version | None) -> str | Response:
    extra_body = json.dumps(rubric.extra_body, ensure_ascii=False) if rubric.extra_body else ""
    form = RubricForm(data=rubric._asdict() | {"extra_body": extra_body})
    posted = request.method == "POST"
    fields = request.form.getlist("fields") if posted else rubric.fields
    needed, possible = material.needed_fields(task), material.possible_fields(task)
    shown = [name for name in possible if name in needed or name in fields]
    rulings = versions.rulings(project(), task, shown)
    # An example stays on offer after its ruling is undone, so that no edit drops one unseen.
    offered = {example.item: example for example in [*rubric.examples, *(r.example for r in rulings)]}
    chosen = request.form.getlist("examples") if posted else [_named(e) for e in rubric.examples]
    if form.validate_on_submit():
        try:
            return _save(form, task, base, shown, (e for e in offered.values() if _named(e) in chosen))
        except Refused as error:
            flash(str(error), "error")
    elif not posted:
        reveal_examples(offered.values())
    return render_template(
        "judging/edit.html",
        form=form,
        task=task,
        tasks=tasks.load(project()).values(),
        base=base,
        outdated=base and progress.outdated_guideline(project(), base),
        fields={name: material.FIELDS[name] for name in possible},
        shown=shown,
        needed=needed,
        offered={_named(example): example for example in offered.values()},
        rulings={each.ruling.item: each for each in rulings},
        chosen=chosen,
        tuned=is_decided(project()),
        **_cost_of_gold_set(task),
    )


def _cost_of_gold_set(task: Task) -> dict[str, Any]:
    """With every field shown no two items share a request, so no rubric sends more than this one."""
    widest = versions.default_rubric(task)._replace(fields=material.possible_fields(task))
    try:
        return {"plan": planning.plan(project(), Version("", task.name, 0, widest), GOLD_SET)}
    except Refused as error:
        return {"no_server": str(error)}


def _named(example: Example) -> str:
    return json.dumps(astuple(example.item))


def _save(
    form: RubricForm, task: Task, base: Version | None, fields: list[str], examples: Iterable[Example]
) -> Response:
    name = base.name if base else form.name.data or ""
    if not base and versions.history(project(), name, task.name):
        raise Refused(
            _(
                "There is already a judge “%(name)s” for this task. Edit it, or choose another name.",
                name=name,
            )
        )
    settings = form.model.data, form.temperature.data, form.prompt.data
    edit = versions.Edit(*settings, fields, form.extra_body.data, list(examples))
    draft = versions.draft(project(), name, task, edit, base)
    if draft.key:
        flash(
            _("No new version was made: this rubric is the same as version %(number)d.", number=draft.number)
        )
    version = versions.save(project(), draft)
    if "run" in request.form and (plan := planning.plan(project(), version, GOLD_SET)).items:
        key = running.begin(project(), plan)
        running.start(project(), key)
        return redirect(url_for(".jobs.show", key=key, then_compare=base.key if base else None), 303)
    return redirect(url_for(".show", key=version.key), 303)
