"""The lead's pages for tasks: which are asked, the project's own, and their guidelines."""

from collections import Counter

from flask import Blueprint, flash, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue
from wtforms import SelectField, StringField, TextAreaField
from wtforms.validators import DataRequired, Length

from annotator.errors import Refused
from annotator.language import N_, _, ngettext, translate
from annotator.store import labels, tasks
from annotator.team import guidelines, task_setup
from annotator.web.access import project
from annotator.web.forms import Form

blueprint = Blueprint("tasks", __name__, url_prefix="/tasks")
LEVELS = {
    "answer": N_("Each answer"),
    "claim": N_("Each claim"),
    "citation": N_("Each citation"),
    "point": N_("Each key point of an answer"),
    "case": N_("Each case"),
    "chunk": N_("Each passage"),
    "doc": N_("Each document"),
}


class TaskForm(Form):
    name = StringField(
        N_("Name"), [DataRequired()], description=N_("As it is written in files, such as tone.")
    )
    question = StringField(N_("What the expert is asked"), [Length(max=300)], default="")
    level = SelectField(
        N_("Asked about"), choices=lambda: {name: translate(text) for name, text in LEVELS.items()}
    )
    scale = StringField(
        N_("Grades, worst first"), [DataRequired()], description=N_("With commas between them.")
    )
    pass_from = StringField(N_("The lowest grade that passes"), [DataRequired()])


class GuidelineForm(Form):
    text = TextAreaField(
        N_("Guideline"),
        [DataRequired(), Length(max=50_000)],
        description=N_("Markdown. Say what each grade means, and give examples. Saving makes a new version."),
    )


@blueprint.route("/", methods=["GET", "POST"])
def index() -> ResponseReturnValue:
    form = TaskForm()
    if form.validate_on_submit():
        typed = {name: form.data[name] for name in ("name", "level", "scale", "pass_from", "question")}
        try:
            if typed["name"].strip().casefold() in tasks.load(project()):
                raise Refused(
                    _(
                        "The task “%(name)s” exists. Open its guideline to change its question.",
                        name=typed["name"],
                    )
                )
            task_setup.add_task(project(), **typed)
        except Refused as refusal:
            flash(str(refusal), "error")
        else:
            flash(_("The task is added. Now write its guideline."))
            return redirect(url_for(".guideline", name=task_setup.named(project(), typed["name"]).name), 303)
    return render_template("tasks/index.html", tasks=tasks.load(project()), levels=LEVELS, form=form)


@blueprint.post("/chosen")
def choose() -> ResponseReturnValue:
    ticked, before = set(request.form.getlist("task")), set(request.form.getlist("was_on"))
    task_setup.choose(project(), turn_on=ticked - before, turn_off=before - ticked)
    flash(_("People are now asked these tasks."))
    return redirect(url_for(".index"), 303)


@blueprint.route("/<name>/guideline", methods=["GET", "POST"])
def guideline(name: str) -> ResponseReturnValue:
    task = task_setup.named(project(), name)
    form = GuidelineForm(text=translate(task.guideline))
    if form.validate_on_submit():
        try:
            is_new = guidelines.edit(
                project(), task, form.data["text"], request.form.get("version", type=int)
            )
        except Refused as refusal:
            flash(str(refusal), "error")
        else:
            unchanged = _("Nothing has changed, so no new version was made.")
            flash(_("The guideline is saved.") if is_new else unchanged)
            return redirect(url_for(".guideline", name=name), 303)
    labelled = Counter[int]()
    for (version, _rater), count in labels.count_by_guideline(project(), task.name).items():
        labelled[version] += count
    older, not_asked = guidelines.older_labels(project(), task)
    return render_template(
        "tasks/guideline.html",
        task=task,
        form=form,
        versions=tasks.guidelines(project(), task),
        labelled=labelled,
        older=older,
        not_asked=not_asked,
    )


@blueprint.post("/<name>/question")
def reword(name: str) -> ResponseReturnValue:
    changed = {"changed": True, "same": False}.get(request.form.get("meaning", ""))
    is_new = task_setup.reword(project(), name, request.form["question"][:300], changed)
    flash(_("The question is saved.") if is_new else _("The question is as it was, so nothing has changed."))
    return redirect(url_for(".guideline", name=name), 303)


@blueprint.post("/<name>/send-back")
def send_back(name: str) -> ResponseReturnValue:
    task = task_setup.named(project(), name)
    older, not_asked = guidelines.older_labels(project(), task)
    if not (asked := older - sum(not_asked.values())):
        raise Refused(" ".join([_("No label can be asked again."), *not_asked]))
    guidelines.send_back(project(), task)
    flash(
        ngettext(
            "%(num)d label has gone back to the person who gave it. It counts until it is replaced.",
            "%(num)d labels have gone back to the people who gave them. They count until they are replaced.",
            asked,
        )
    )
    return redirect(url_for(".guideline", name=name), 303)
