"""What labelling a run would cost, handing it to the experts, and retiring runs."""

from flask import Blueprint, abort, flash, render_template, request
from werkzeug import Response

from annotator.cases import retiring
from annotator.labelling import run_cost
from annotator.language import _, ngettext
from annotator.model.records import Run
from annotator.store import checks as stored_checks
from annotator.store import runs
from annotator.team import asking, checks
from annotator.web.access import back_to, project

blueprint = Blueprint("asking", __name__, url_prefix="/runs")


def _run(key: int | None) -> Run:
    return runs.load(project()).get(key or 0) or abort(404)


@blueprint.get("/<int:run>/asking")
def choices(run: int) -> str:
    """It reads every case, so the run's page asks for it after it has loaded."""
    chosen, answered = _run(run), len(runs.answered_cases(project(), run))
    drawn = next((check.size for check in stored_checks.of_run(project(), run) if not check.against), 0)
    size = min(answered, drawn + checks.USUAL_SIZE)
    can_check = size > drawn and answered >= checks.SMALLEST
    return render_template(
        "team/_choices.html",
        run=chosen,
        costs=run_cost.of_choices(project(), chosen),
        top=asking.TOP,
        drawn=drawn,
        size=size,
        check_cost=run_cost.of_check(project(), chosen, size - drawn) if can_check else None,
    )


@blueprint.post("/<int:run>/ask")
def ask(run: int) -> Response:
    choice = request.form["choice"]
    cost = run_cost.of_choices(project(), _run(run)).get(choice, 0)
    asking.ask(project(), _run(run), choice)
    flash(ngettext("The experts have %(num)d new question.", "The experts have %(num)d new questions.", cost))
    return back_to(request.form.get("page", ""))


@blueprint.post("/<int:run>/check")
def check(run: int) -> Response:
    against = request.form.get("against", type=int)
    size = request.form.get("size", checks.USUAL_SIZE, int)
    checks.draw(project(), _run(run), size, request.form.getlist("task"), _run(against) if against else None)
    flash(_("The check has %(size)d cases. People get them before their other work.", size=size))
    return back_to(request.form.get("page", ""))


@blueprint.post("/retire")
def retire() -> Response:
    count = retiring.retire_runs(project(), request.form.getlist("run", int))
    flash(
        ngettext(
            "%(num)d run is retired. Its labels are kept.",
            "%(num)d runs are retired. Their labels are kept.",
            count,
        )
    )
    return back_to(request.form.get("page", ""))


@blueprint.post("/restore")
def restore() -> Response:
    count = retiring.restore_runs(project(), request.form.getlist("run", int))
    flash(ngettext("%(num)d run is in use again.", "%(num)d runs are in use again.", count))
    return back_to(request.form.get("page", ""))
