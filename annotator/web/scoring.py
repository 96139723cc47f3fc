"""Runs: their scores, the cases behind each diagnosis, one case's trace, and two runs side by side."""

from collections.abc import Iterable
from typing import Any

from flask import Blueprint, abort, flash, redirect, render_template, request, url_for
from werkzeug import Response

from annotator import scoring
from annotator.blindness import exposures
from annotator.blindness.test_split import hidden_cases
from annotator.language import ngettext
from annotator.metrics import catalog
from annotator.metrics.graded_answer import Granularity
from annotator.model.records import Run, Step
from annotator.scoring import diagnosis, follow_up, gate_file, usage
from annotator.scoring.scorecard import CaseScore, Slice
from annotator.stats.intervals import MIN_CASES
from annotator.store import evidence, raters, runs
from annotator.store.chunks import current_corpus, versions
from annotator.web.access import project
from annotator.web.blindness import viewer

blueprint = Blueprint("scoring", __name__, url_prefix="/runs")

PAGE_K = 5  # the rules of thumb that the page shows are for the top five
PAGE_SIZE = 100
_CHOICES = ("k", "level", "judge", "slice")
_LEVELS: dict[str, Granularity] = {"chunk": "chunk", "doc": "doc"}


@blueprint.context_processor
def _vocabulary() -> dict[str, Any]:
    return {
        "DIAGNOSES": diagnosis.DIAGNOSES,
        "LAYERS": diagnosis.LAYERS,
        "GROUPS": catalog.GROUPS,
        "VERSIONS": usage.VERSIONS,
        "metric": catalog.parse,
        "run_url": _run_url,
        "pairs": lambda values: [(value, value) for value in values],
    }


def _run_url(view: str, **values: Any) -> str:
    """An address that keeps the reader's choices."""
    chosen: dict[str, Any] = {name: request.args.get(name) or None for name in _CHOICES}
    return url_for(f"scoring.{view}", **chosen | {"run": (request.view_args or {}).get("run")} | values)


def _run(key: int | None) -> Run:
    return runs.load(project()).get(key or 0) or abort(404)


def _scorer(*, by_case: bool = False) -> scoring.Scorer:
    hidden = hidden_cases(project()) if by_case else ()
    return scoring.Scorer(project(), request.args.get("judge") or None, hidden)


def _depth() -> tuple[int, Granularity | None]:
    return max(1, request.args.get("k", PAGE_K, int)), _LEVELS.get(request.args.get("level", ""))


def _slice(card: scoring.Scorecard) -> Slice:
    return card.slice(request.args.get("slice") or None) or abort(404)


def _reveal(scores: Iterable[CaseScore]) -> None:
    attempts = [score.attempt for score in scores]
    steps = (Step(a.dossier.case.key, answer) for a in attempts for answer in (None, a.answer.key))
    exposures.reveal(
        project(),
        viewer(),
        steps,
        judge=any(a.judged for a in attempts),
        loaded=[a.dossier for a in attempts],
    )


def _page(entries: list[Any]) -> dict[str, Any]:
    start = max(0, request.args.get("start", 0, int))
    following = start + PAGE_SIZE if entries[start + PAGE_SIZE :] else None
    return {"entries": entries[start : start + PAGE_SIZE], "total": len(entries), "following": following}


def _render(template: str, shown: Slice, **values: Any) -> str:
    judges = [rater.name for rater in raters.load(project()).values() if rater.kind == "judge"]
    others = [(run.key, run.name) for run in reversed(runs.load(project()).values()) if run != shown.card.run]
    return render_template(template, shown=shown, card=shown.card, judges=judges, others=others, **values)


@blueprint.get("/")
def index() -> str:
    return render_template(
        "scoring/index.html",
        runs=list(runs.load(project()).values()),
        sizes=runs.sizes(project()),
        corpora=versions(project()),
        current=current_corpus(project()),
        waiting=sum(not review.decided for review in evidence.reviews(project())),
    )


@blueprint.get("/<int:run>")
def show(run: int) -> str:
    card = _scorer().score(_run(run), *_depth())
    shown = _slice(card)
    if shown.diagnosed and len(shown.scores) < MIN_CASES:  # so few cases' totals give their labels away
        _reveal(shown.scores)
    disliked = sum(follow_up.is_new_complaint(s.case, s.attempt.answer) for s in card.scores)
    return _render("scoring/show.html", shown, hints=gate_file.hints(), disliked=disliked)


@blueprint.get("/<int:run>/cases")
def cases(run: int) -> str:
    name, layer = request.args.get("diagnosis"), request.args.get("layer")
    if (name and name not in diagnosis.DIAGNOSES) or (layer and layer not in diagnosis.LAYERS):
        abort(404)
    shown = _slice(_scorer(by_case=True).score(_run(run), *_depth()))
    page = _page(shown.cases_with(name, layer))
    _reveal(page["entries"])
    return _render("scoring/cases.html", shown, name=name, layer=layer, **page)


@blueprint.get("/<int:run>/cases/<int:case>")
def trace(run: int, case: int) -> str:
    card = _scorer(by_case=True).score(_run(run), *_depth())
    score = next((score for score in card.scores if score.case.key == case), None) or abort(404)
    _reveal([score])
    return _render("scoring/trace.html", card.whole, score=score)


def _comparison(run: int, *, by_case: bool = False) -> scoring.RunComparison:
    baseline = _run(request.args.get("baseline", type=int))
    return scoring.compare(_scorer(by_case=by_case), baseline, _run(run), *_depth())


@blueprint.get("/<int:run>/compare")
def compare(run: int) -> str:
    comparison = _comparison(run)
    shown = _slice(comparison.card)
    if len(pairs := comparison.pairs(shown.name)) < MIN_CASES:
        _reveal(score for pair in pairs for score in pair)
    return _render("scoring/compare.html", shown, comparison=comparison)


@blueprint.get("/<int:run>/worse")
def worse(run: int) -> str:
    comparison = _comparison(run, by_case=True)
    shown = _slice(comparison.card)
    page = _page(comparison.worse(shown.name))
    _reveal(score for pair in page["entries"] for score in pair)
    return _render("scoring/worse.html", shown, comparison=comparison, **page)


@blueprint.post("/<int:run>/unjudged")
def queue_unjudged(run: int) -> Response:
    count = follow_up.label_unjudged_first(project(), _scorer().score(_run(run), *_depth()))
    flash(
        ngettext("%(num)d case will be handed out first.", "%(num)d cases will be handed out first.", count)
    )
    return redirect(_run_url("show"), 303)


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
