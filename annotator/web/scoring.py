"""Runs: their scores, the cases behind each count, one case's trace, and two runs side by side."""

from collections.abc import Iterable
from typing import Any

from flask import Blueprint, abort, flash, redirect, render_template, request, url_for
from werkzeug import Response

from annotator import scoring
from annotator.language import ngettext
from annotator.metrics import catalog
from annotator.metrics.gaps import Gap, GapReason
from annotator.metrics.graded_answer import Granularity
from annotator.model.records import Run
from annotator.scoring import (
    changes,
    conclusions,
    diagnosis,
    disclosure,
    follow_up,
    gate_file,
    notes,
    trend,
    usage,
)
from annotator.scoring.case_filter import UNKNOWN_LAYER, CaseFilter
from annotator.scoring.case_score import CaseScore
from annotator.scoring.comparison import ComparedSlice
from annotator.scoring.scorecard import Slice
from annotator.stats.correction import MIN_SAMPLE
from annotator.stats.intervals import MIN_CASES
from annotator.store import evidence, raters, run_contents, runs
from annotator.store.chunks import current_corpus, versions
from annotator.web.access import project
from annotator.web.blindness import viewer
from annotator.web.paging import page_of

blueprint = Blueprint("scoring", __name__, url_prefix="/runs")

PAGE_K = 5  # the rules of thumb that the page shows are for the top five
PAIRS_A_PAGE = 10
PAGE_TRACES = 5000
FIRST_RUNS = 14
_CHOICES = ("k", "level", "judge", "slice", "traces")
_LEVELS: dict[str, Granularity] = {"chunk": "chunk", "doc": "doc"}


@blueprint.context_processor
def _vocabulary() -> dict[str, Any]:
    return {
        "DIAGNOSES": diagnosis.DIAGNOSES,
        "LAYERS": diagnosis.LAYERS,
        "GROUPS": catalog.GROUPS,
        "VERSIONS": usage.VERSIONS,
        "MIN_SAMPLE": MIN_SAMPLE,
        "MOST_TRACES": trend.MOST_TRACES,
        "changes": changes,
        "conclusions": conclusions,
        "metric": catalog.parse,
        "notes_of": notes.of,
        "run_url": _run_url,
        "pairs": lambda values: [(value, value) for value in values],
    }


def _run_url(view: str, **values: Any) -> str:
    """An address that keeps the reader's choices."""
    chosen: dict[str, Any] = {name: request.args.get(name) or None for name in _CHOICES}
    return url_for(f"scoring.{view}", **chosen | {"run": (request.view_args or {}).get("run")} | values)


def _run(key: int | None) -> Run:
    return runs.load(project()).get(key or 0) or abort(404)


def _scorer() -> scoring.Scorer:
    return scoring.Scorer(project(), request.args.get("judge") or None)


def _depth() -> tuple[int, Granularity | None]:
    k = min(max(1, request.args.get("k", PAGE_K, int)), 999_999)
    return k, _LEVELS.get(request.args.get("level", ""))


def _slice(card: scoring.Scorecard) -> Slice:
    return card.slice(request.args.get("slice") or None) or abort(404)


def _scored(run: int) -> Slice:
    """A large log is scored on a random part, unless the reader asks for all of it."""
    scorer, chosen = _scorer(), _run(run)
    is_partial = chosen.is_log and request.args.get("traces") != "all"
    return _slice(
        scorer.score(chosen, *_depth(), scorer.some_cases(chosen, PAGE_TRACES) if is_partial else None)
    )


def _disclose(scores: Iterable[CaseScore]) -> None:
    listed = list(scores)
    disclosure.withhold(project(), viewer(), listed)
    disclosure.record(project(), viewer(), listed)


def _render(template: str, shown: Slice, **values: Any) -> str:
    known, run = raters.load(project()), shown.card.run
    others = [each for each in reversed(runs.load(project()).values()) if each != run and not each.retired]
    return render_template(
        template,
        shown=shown,
        card=shown.card,
        run=run,
        size=len(runs.answered_cases(project(), run.key)),
        raters=known,
        blockers=follow_up.blockers(project(), shown.card),
        judges=[rater.name for rater in known.values() if rater.kind == "judge"],
        others=[(each.key, each.name) for each in others if not each.is_log and not run.is_log],
        **values,
    )


@blueprint.get("/")
def index() -> str:
    return render_template(
        "scoring/index.html",
        known=list(runs.load(project()).values()),
        sizes=runs.sizes(project()),
        corpora=versions(project()),
        current=current_corpus(project()),
        waiting=sum(not review.decided for review in evidence.reviews(project())),
    )


@blueprint.get("/trend")
def show_trend() -> str:
    """Each point is a whole run scored, so the earlier runs are drawn only on request."""
    newest = trend.MOST_RUNS if "all" in request.args else FIRST_RUNS
    drawable = min(trend.MOST_RUNS, sum(not run.retired for run in runs.load(project()).values()))
    found = trend.load(project(), PAGE_K, newest)
    return render_template("scoring/_trend.html", trend=found, drawable=drawable)


@blueprint.get("/<int:run>")
def show(run: int) -> str:
    shown = _scored(run)
    if len(shown.scores) < MIN_CASES:  # so few cases' totals give their labels away
        _disclose(shown.scores)
    disliked = follow_up.newly_disliked(shown.card.scores)
    return _render("scoring/show.html", shown, hints=gate_file.hints(), disliked=len(disliked))


def _filter() -> CaseFilter:
    chosen = CaseFilter(*(request.args.get(name) or None for name in CaseFilter._fields))
    if (
        chosen.diagnosis not in (None, *diagnosis.DIAGNOSES)
        or chosen.layer not in (None, UNKNOWN_LAYER, *diagnosis.LAYERS)
        or chosen.not_measured not in (None, *diagnosis.LAYERS)
        or (chosen.left_out and not catalog.is_metric(chosen.left_out))
    ):
        abort(404)
    return chosen


def _reasons(chosen: CaseFilter, scores: Iterable[CaseScore]) -> dict[int, GapReason]:
    """By case, why it is in a list of what is not measured."""
    if chosen.left_out:
        found = ((score.case.key, score.get(chosen.left_out)) for score in scores)
        return {key: gap.reason for key, gap in found if isinstance(gap, Gap)}
    layer = chosen.not_measured
    return {s.case.key: s.why_not_measured(layer) for s in scores if layer and layer in s.not_measured}


@blueprint.get("/<int:run>/cases")
def cases(run: int) -> str:
    chosen, shown = _filter(), _scored(run)
    disclosure.withhold(project(), viewer(), shown.scores)
    listed, hidden = chosen.split(shown.scores)
    page = page_of(listed)
    # A list of what is missing shows no label, so that the lead can still label those cases blind.
    if not chosen.left_out and not chosen.not_measured:
        disclosure.record(project(), viewer(), page.entries)
    reasons = _reasons(chosen, shown.scores)
    return _render("scoring/cases.html", shown, chosen=chosen, page=page, hidden=hidden, reasons=reasons)


@blueprint.post("/<int:run>/cases")
def ask_left_out(run: int) -> Response:
    shown = _scored(run)
    reasons = {key: why for key, why in _reasons(_filter(), shown.scores).items() if why.is_for_experts}
    follow_up.ask_left_out(project(), shown.card.run, reasons)
    flash(
        ngettext(
            "%(num)d case will be handed out first.", "%(num)d cases will be handed out first.", len(reasons)
        )
    )
    return redirect(_run_url("show"), 303)


@blueprint.get("/<int:run>/cases/<int:case>")
def trace(run: int, case: int) -> str:
    card = _scorer().score(_run(run), *_depth(), keys=[case])
    if not card.scores:
        abort(404)
    _disclose(card.scores)
    beside = run_contents.neighbours(project(), card.run, case)
    return _render("scoring/trace.html", card.whole, score=card.scores[0], in_other_runs=beside)


@blueprint.get("/<int:run>/notes")
def read_notes(run: int) -> str:
    shown = _scored(run)
    page = page_of([score.by_people for score in shown.scores if notes.of(score.graded)])
    _disclose(page.entries)
    return _render("scoring/notes.html", shown, page=page)


def _compared(run: int) -> tuple[scoring.RunComparison, ComparedSlice]:
    comparison = _scorer().compare(_run(request.args.get("baseline", type=int)), _run(run), *_depth())
    return comparison, comparison.slices[_slice(comparison.card).name]


@blueprint.get("/<int:run>/compare")
def compare(run: int) -> str:
    comparison, compared = _compared(run)
    if len(compared.pairs) < MIN_CASES:
        _disclose(score for pair in compared.pairs for score in pair)
    return _render(
        "scoring/compare.html",
        compared.shown,
        comparison=comparison,
        compared=compared,
        next_check=follow_up.next_check(project(), comparison),
    )


@blueprint.get("/<int:run>/worse")
def worse(run: int) -> str:
    comparison, compared = _compared(run)
    disclosure.withhold(project(), viewer(), compared.by_judge)
    page = page_of([case for case in compared.worse if not case.is_hidden], PAIRS_A_PAGE)
    _disclose(score for case in page.entries for score in case.shown)
    hidden = len(compared.worse) - page.total
    return _render("scoring/worse.html", compared.shown, comparison=comparison, page=page, hidden=hidden)


@blueprint.post("/<int:run>/disliked")
def adopt_disliked(run: int) -> Response:
    flash(
        ngettext(
            "%(num)d question is now a case in the slice “%(slice)s”, and will be handed out first.",
            "%(num)d questions are now cases in the slice “%(slice)s”, and will be handed out first.",
            follow_up.adopt_disliked(project(), _run(run)),
            slice=follow_up.DISLIKED,
        )
    )
    return redirect(_run_url("show"), 303)
