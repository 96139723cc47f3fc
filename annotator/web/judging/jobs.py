"""A judge's jobs: starting one, following it, and reading its requests and replies."""

import json
from collections.abc import Iterable

from flask import Blueprint, abort, make_response, redirect, render_template, request, url_for
from werkzeug import Response

from annotator.blindness.judge_labels import hand_out
from annotator.calibration import rechecks
from annotator.errors import Refused
from annotator.judging import planning, progress, prompts, running
from annotator.judging.progress import JobProgress
from annotator.language import _
from annotator.model.records import Item
from annotator.store import jobs, judges, raters, runs, tasks
from annotator.store.jobs import JobScope
from annotator.store.judges import Example, Version
from annotator.web.access import project
from annotator.web.blindness import reveal, viewer
from annotator.web.paging import Page, asked_part
from annotator.web.responses import wants_fragment

blueprint = Blueprint("jobs", __name__)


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
        job = running.begin(project(), plan, concurrency)
        running.start(project(), job)
        return redirect(url_for(".show", key=job), 303)
    return render_template(
        "judging/_plan.html" if wants_fragment() else "judging/plan.html",
        plan=plan,
        task=tasks.load(project())[version.task],
        runs=[run for run in known.values() if not run.retired],
        concurrency=concurrency,
        most=running.MOST_CONCURRENCY,
    )


@blueprint.get("/jobs/<int:key>")
def show(key: int) -> Response:
    now = _progress_or_404(key)
    other = judges.load(project()).get(request.args.get("then_compare", 0, type=int))
    if other and other.key != now.version.key and now.job.state == "done" and now.counts.labels:
        address = url_for("calibration.compare", a=other.rater, b=now.version.rater, task=other.task)
        return make_response("", {"HX-Redirect": address}) if wants_fragment() else redirect(address)
    page = render_template(
        "judging/_job.html" if wants_fragment() else "judging/job.html",
        progress=now,
        task=tasks.load(project())[now.version.task],
        interrupted=wants_fragment() and now.job.state == "running" and not running.is_attended(project()),
        queued=any(job.key < key for job in jobs.under_way(project())),
        warnings=progress.warnings(project(), now),
        rechecks=[
            (each, raters.load(project())[each.rater])
            for each in rechecks.scored(project())
            if each.job == key
        ],
        contradiction=now.job.scope.repeat and progress.self_contradiction(project(), now),
    )
    return make_response(page)


@blueprint.post("/jobs/<int:key>/cancel")
def cancel(key: int) -> Response:
    running.cancel(project(), _progress_or_404(key).job.key)
    return redirect(url_for(".show", key=key), 303)


@blueprint.post("/jobs/<int:key>/resume")
def resume(key: int) -> Response:
    running.start(project(), _progress_or_404(key).job.key)
    return redirect(url_for(".show", key=key), 303)


@blueprint.get("/jobs/<int:key>/labels")
def labels(key: int) -> str:
    now = _progress_or_404(key)
    found = jobs.outcomes(project(), key)
    found.sort(key=lambda outcome: (bool(outcome.value), outcome.earlier in (None, outcome.value)))
    shown = hand_out(
        project(), viewer(), found, lambda each: _given_away(now.version, each.item), part=asked_part()
    )
    return render_template(
        "judging/labels.html",
        progress=now,
        task=tasks.load(project())[now.version.task],
        page=Page(shown.entries, shown.total),
        dossiers=shown.dossiers,
        reasons={
            (label.item, label.details.get("exchange")): label.reason
            for dossier in shown.dossiers.values()
            for label in dossier.judged
        },
        withheld=len(found) - shown.total,
    )


def exchange(key: int) -> str:
    found, answered = jobs.exchange(project(), key), jobs.items_answered_by(project(), key)
    if not found or not answered:
        abort(404)
    version = version_or_404(answered[0][0])
    items = [each for key, item in answered for each in _given_away(version_or_404(key), item)]
    shown = hand_out(project(), viewer(), [found], lambda _exchange: items)
    if not shown.entries:
        raise Refused(
            _("This label stays hidden: its case is in the test split, or people still dispute the item.")
        )
    reveal_examples(version.rubric.examples)
    sent = prompts.as_sent(found)
    return render_template(
        "judging/exchange.html",
        version=version,
        exchange=found,
        messages=sent["messages"],
        sent=json.dumps(sent, ensure_ascii=False),
        cases=[dossier.case for dossier in shown.dossiers.values()],
    )


def _given_away(version: Version, item: Item) -> list[Item]:
    """A judge that is shown the key points may quote them, and they belong to the evidence step."""
    return [item, Item(item.task, item.case)] if "reference" in version.rubric.fields else [item]
