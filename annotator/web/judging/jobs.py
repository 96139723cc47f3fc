"""A judge's runs: starting one, following it, and reading its requests and replies."""

import json
from collections.abc import Iterable

from flask import Blueprint, abort, make_response, redirect, render_template, request, url_for
from werkzeug import Response

from annotator.blindness import test_split
from annotator.errors import Refused
from annotator.judging import planning, progress, running
from annotator.judging.progress import JobProgress
from annotator.language import _
from annotator.model.gold import blind_gold, final_gold
from annotator.model.records import Dossier, Item, Step
from annotator.store import dossiers, jobs, judges, runs, tasks
from annotator.store.jobs import JobScope
from annotator.store.judges import Example, Version
from annotator.web.access import project, reveal
from annotator.web.blindness import open_mistakes
from annotator.web.responses import wants_fragment

blueprint = Blueprint("jobs", __name__)
PAGE_SIZE = 50


def version_or_404(key: int) -> Version:
    return judges.load(project()).get(key) or abort(404)


def _progress_or_404(key: int) -> JobProgress:
    return progress.of(project(), key) if key in jobs.load(project()) else abort(404)


def reveal_examples(examples: Iterable[Example]) -> None:
    """An example shows a ruling."""
    if steps := {example.item.step for example in examples}:
        reveal(steps)


@blueprint.route("/<int:key>/run", methods=["GET", "POST"])
def new(key: int) -> str | Response:
    """Say what would be sent, and where, before anything is."""
    version, known, chosen = version_or_404(key), runs.load(project()), request.values
    answers_of = chosen.get("answers_of", type=int)
    scope = JobScope(answers_of if answers_of in known else None, "gold_only" in chosen, "repeat" in chosen)
    plan = planning.plan(project(), version, scope)
    concurrency = chosen.get("concurrency", running.CONCURRENCY, type=int)
    concurrency = min(max(concurrency, 1), running.MOST_CONCURRENCY)
    if request.method == "POST" and plan.items:
        run = running.begin(project(), plan, concurrency)
        running.start(project(), run)
        return redirect(url_for(".show", key=run), 303)
    return render_template(
        "judging/_plan.html" if wants_fragment() else "judging/plan.html",
        plan=plan,
        task=tasks.load(project())[version.task],
        runs=known.values(),
        concurrency=concurrency,
        most=running.MOST_CONCURRENCY,
    )


@blueprint.get("/runs/<int:key>")
def show(key: int) -> Response:
    now = _progress_or_404(key)
    other = judges.load(project()).get(request.args.get("then_compare", 0, type=int))
    if other and other.key != now.version.key and now.run.state == "done" and now.tally.verdicts:
        address = url_for("calibration.compare", a=other.rater, b=now.version.rater, task=other.task)
        return make_response("", {"HX-Redirect": address}) if wants_fragment() else redirect(address)
    page = render_template(
        "judging/_job.html" if wants_fragment() else "judging/job.html",
        progress=now,
        task=tasks.load(project())[now.version.task],
        interrupted=wants_fragment() and now.run.state == "running" and not running.is_attended(project()),
        queued=any(run.key < key for run in jobs.under_way(project())),
        warnings=progress.warnings(project(), now),
        contradiction=now.run.scope.repeat and progress.self_contradiction(project(), now),
    )
    return make_response(page)


@blueprint.post("/runs/<int:key>/cancel")
def cancel(key: int) -> Response:
    running.cancel(project(), _progress_or_404(key).run.key)
    return redirect(url_for(".show", key=key), 303)


@blueprint.post("/runs/<int:key>/resume")
def resume(key: int) -> Response:
    running.start(project(), _progress_or_404(key).run.key)
    return redirect(url_for(".show", key=key), 303)


@blueprint.get("/runs/<int:key>/verdicts")
def verdicts(key: int) -> str:
    now, hidden = _progress_or_404(key), open_mistakes()
    found = [outcome for outcome in jobs.outcomes(project(), key) if outcome.item.case not in hidden]
    found.sort(key=lambda outcome: (bool(outcome.value), outcome.earlier in (None, outcome.value)))
    page = max(request.args.get("page", 1, type=int), 1)
    on_page = found[(page - 1) * PAGE_SIZE : page * PAGE_SIZE]
    by_case, disputed = _dossiers_and_disputes(outcome.item for outcome in on_page)
    shown = [outcome for outcome in on_page if outcome.item not in disputed]
    reveal({step for o in shown for step in _steps(now.version, o.item)}, judge=True, loaded=by_case.values())
    return render_template(
        "judging/labels.html",
        progress=now,
        task=tasks.load(project())[now.version.task],
        outcomes=shown,
        dossiers=by_case,
        withheld=now.finished - len(found) + len(on_page) - len(shown),
        page=page,
        has_next=len(found) > page * PAGE_SIZE,
    )


def exchange(key: int) -> str:
    found, hidden = jobs.exchange(project(), key), open_mistakes()
    answered = jobs.items_answered_by(project(), key)
    judged = [(version_or_404(version), item) for version, item in answered]
    if not found or not judged:
        abort(404)
    by_case, disputed = _dossiers_and_disputes(item for _version, item in judged)
    if any(item.case in hidden or item in disputed for _version, item in judged):
        raise Refused(
            _("This verdict stays hidden: its case is in the test split, or people still dispute the item.")
        )
    version = judged[0][0]
    steps = {step for each in judged for step in _steps(*each)}
    reveal(steps | {example.item.step for example in version.rubric.examples}, judge=True)
    sent = json.loads(found.request)
    return render_template(
        "judging/exchange.html",
        version=version,
        exchange=found,
        messages=sent["messages"],
        cases=[dossier.case for dossier in by_case.values()],
    )


def _steps(version: Version, item: Item) -> set[Step]:
    """A judge that is shown the key points may quote them, and they belong to the evidence step."""
    return {item.step, Step(item.case)} if "reference" in version.rubric.fields else {item.step}


def _dossiers_and_disputes(items: Iterable[Item]) -> tuple[dict[int, Dossier], set[Item]]:
    known = tasks.load(project())
    loaded = dossiers.load(project(), {item.case for item in items})
    disputed = (test_split.in_dispute(d, final_gold(d, known), blind_gold(d, known)) for d in loaded)
    return {d.case.key: d for d in loaded}, set[Item]().union(*disputed)
