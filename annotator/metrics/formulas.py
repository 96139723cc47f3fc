"""The quality metrics of one answer. A metric that does not apply is absent, and none is 0 by default."""

from collections.abc import Callable, Iterator
from functools import cache, partial

from annotator.metrics.gaps import UNKNOWN, Gap, GapReason, ItemResult, MetricValue, share
from annotator.metrics.graded_answer import RELEVANT, GradedAnswer, Granularity
from annotator.model.items import items_of, sources_seen
from annotator.model.key_points import working_list
from annotator.model.records import Source
from annotator.stats import ranking
from annotator.text.terms import has_term

_MetricValues = Iterator[tuple[str, MetricValue]]
_OF_CLAIMS_AND_CITATIONS = ("faithfulness", "faithful_answers", "citation_precision", "citation_support")


def measure(graded: GradedAnswer, k: int, level: Granularity) -> dict[str, float | Gap]:
    found = dict([*_ranking(graded, k, level), *_context(graded), *_marked_docs(graded)])
    if graded.logged.answers:
        found.update([*_answer(graded), *_claims(graded), *_citations(graded)])
    if graded.is_blank:  # or a run could raise these by leaving its hard answers blank
        found |= dict.fromkeys((*_OF_CLAIMS_AND_CITATIONS, "citation_sufficiency"), UNKNOWN[GapReason.BLANK])
    return {name: value for name, value in found.items() if value is not None}


def _one(outcome: ItemResult | None) -> MetricValue:
    if isinstance(outcome, GapReason):
        return UNKNOWN[outcome]
    return None if outcome is None else float(outcome)


@cache
def _ranking_names(k: int, stage: str = "") -> list[str]:
    return [f"{stage}{name}@{k}" for name in ranking.Ranking._fields]


def _ranking(graded: GradedAnswer, k: int, level: Granularity) -> _MetricValues:
    """A gap is given once, under the final ranking's name, and holds for every stage."""
    stages = {"": graded.ranked, "retrieved/": graded.retrieved, "context/": graded.answer.context}
    if reason := _why_unranked(graded, level):
        yield from dict.fromkeys(_ranking_names(k), UNKNOWN[reason]).items()
    elif graded.relevant[level]:
        at_k = cache(partial(ranking.at_k, grades=graded.grades[level], pass_from=RELEVANT, k=k))
        for stage, sources in stages.items():  # often they are the same list
            found = at_k(tuple(graded.at(level, sources)[:k]))
            yield from zip(_ranking_names(k, stage), found or (), strict=True)
    if graded.evidence_gap and graded.required:
        yield f"key_point_recall@{k}", UNKNOWN[graded.evidence_gap]
    elif not graded.point_needs and not graded.lost_points:
        yield f"key_point_recall@{k}", _unless_case_has_gold(graded)
    else:
        for stage, sources in stages.items():
            yield (
                f"{stage}key_point_recall@{k}",
                _key_point_recall(graded, graded.at(level, sources)[:k], level),
            )


def _unless_case_has_gold(graded: GradedAnswer) -> MetricValue:
    """A case without key points may get some when it is labelled."""
    is_open = graded.answerable is GapReason.UNLABELLED and not any(graded.grades.values())
    return UNKNOWN[GapReason.UNLABELLED] if is_open else None


def _key_point_recall(graded: GradedAnswer, sources: list[Source], level: Granularity) -> MetricValue:
    met = (graded.meets(need, sources, level) for need in graded.point_needs)
    return share([*met, *(GapReason.QUOTE_NOT_FOUND for _point in graded.lost_points)])


def _why_unranked(graded: GradedAnswer, level: Granularity) -> GapReason | None:
    if graded.evidence_gap:
        return graded.evidence_gap
    if level == "doc" and not all(map(graded.dossier.doc_of, graded.relevant["chunk"])):
        return GapReason.NO_DOC
    if graded.relevant[level]:
        return None
    return GapReason.BY_DOC if graded.relevant["doc"] else graded.why_nothing_is_relevant


def _context_precision(graded: GradedAnswer) -> MetricValue:
    return share(source in graded.relevant[graded.level] for source in graded.context)


def _context_recall(graded: GradedAnswer) -> MetricValue:
    if graded.point_needs or graded.lost_points:
        return _key_point_recall(graded, graded.answer.context, "chunk")
    return share(source in graded.context for source in graded.relevant[graded.level])


def _faithfulness(graded: GradedAnswer) -> MetricValue:
    return _needs_text(graded, share(graded.outcome("support", claim=c.key) for c in graded.factual_claims))


def _needs_text(graded: GradedAnswer, found: MetricValue) -> MetricValue:
    """Nobody is asked about support where the context has no text."""
    if found == UNKNOWN[GapReason.UNLABELLED] and not sources_seen(graded.dossier, graded.answer):
        return UNKNOWN[GapReason.NO_TEXT]
    return found


def _if_measured(formula: Callable[[GradedAnswer], MetricValue], graded: GradedAnswer) -> float | None:
    return found if isinstance(found := formula(graded), float) else None


# Evaluation libraries give these as scores, and calibration holds theirs against ours.
SHARES = {
    "faithfulness": partial(_if_measured, _faithfulness),
    "context_precision": partial(_if_measured, _context_precision),
    "context_recall": partial(_if_measured, _context_recall),
}


def _context(graded: GradedAnswer) -> _MetricValues:
    gap = _one(_why_unranked(graded, graded.level))
    if gap is None and graded.relevant[graded.level]:
        yield "context_precision", _context_precision(graded) or 0.0
    else:
        yield "context_precision", gap
    by_quotes = (graded.point_needs or graded.lost_points) and not graded.evidence_gap
    yield "context_recall", _context_recall(graded) if by_quotes or gap is None else gap


def _marked_docs(graded: GradedAnswer) -> _MetricValues:
    for mark in ("forbidden", "outdated"):
        retrieved = graded.any_marked(mark, graded.fetched)
        yield f"{mark}_retrieved", _one(retrieved)
        if retrieved is not None and graded.logged.answers:
            cited = GapReason.BLANK if graded.is_blank else graded.any_marked(mark, graded.answer.cited)
            yield f"{mark}_cited", _one(cited)


def _answer(graded: GradedAnswer) -> _MetricValues:
    def unless_blank(outcome: ItemResult) -> ItemResult:
        return graded.correct if graded.is_blank and isinstance(outcome, GapReason) else outcome

    yield "correctness", _one(graded.correct)
    yield "answer_relevance", _one(unless_blank(graded.outcome("answer_relevance")))
    if isinstance(graded.answerable, GapReason):
        yield from dict.fromkeys(("right_refusals", "wrong_refusals"), UNKNOWN[graded.answerable]).items()
    elif graded.answerable:
        yield "wrong_refusals", _one(graded.is_blank or graded.refused)
    else:
        yield "right_refusals", _one(unless_blank(graded.refused))

    covered = {p.id: unless_blank(graded.outcome("coverage", point=p.id)) for p in graded.required}
    yield "key_point_coverage", share(covered.values()) if covered else _unless_case_has_gold(graded)
    seen = [n.point.id for n in graded.point_needs if n.point and graded.meets(n, graded.answer.context)]
    yield "context_utilisation", share(covered[point] for point in seen)

    terms = {*working_list(graded.dossier).must_terms, *(t for p in graded.required for t in p.terms)}
    yield "required_terms", share(has_term(graded.text, term) for term in terms)


def _claims(graded: GradedAnswer) -> _MetricValues:
    yield "faithfulness", _faithfulness(graded)
    if graded.factual_claims or graded.values["faithfulness"]:
        yield "faithful_answers", _needs_text(graded, _one(graded.outcome("faithfulness")))
    if graded.values["claim_truth"] or "claim_truth" in graded.judged:
        yield from _ragchecker(graded)


def _ragchecker(graded: GradedAnswer) -> _MetricValues:
    """The shares of claims that RAGChecker defines (Ru and others, 2024). They need each claim's truth."""
    claims = [
        (graded.outcome("claim_truth", claim=claim.key), graded.outcome("support", claim=claim.key))
        for claim in graded.factual_claims
    ]

    def share_of(*, true: bool, supported: bool) -> MetricValue:
        return share(
            next((each for each in claim if isinstance(each, GapReason)), claim == (true, supported))
            for claim in claims
        )

    yield "noise_sensitivity", share_of(true=False, supported=True)
    yield "hallucination", share_of(true=False, supported=False)
    yield "self_knowledge", share_of(true=True, supported=False)


def _citations(graded: GradedAnswer) -> _MetricValues:
    answer = graded.answer
    invented = [False for claim in answer.claims for _marker in claim.invented]
    yield "citation_precision", share([*(_is_good_source(graded, s) for s in answer.cited), *invented])
    yield "citation_support", share([*_outcomes(graded, "citation"), *invented])
    yield "citation_sufficiency", share(_outcomes(graded, "sufficiency"))
    if graded.tasks["location"].enabled or graded.values["location"]:
        yield "citation_location", share(_outcomes(graded, "location"))
    docs = set(map(graded.dossier.doc_of, answer.cited))
    uncited: ItemResult = GapReason.NO_DOC if None in docs else False
    yield "must_cite", share(doc in docs or uncited for doc in graded.marked("must_cite"))


def _is_good_source(graded: GradedAnswer, source: Source) -> ItemResult:
    if graded.evidence_gap or not any(graded.grades.values()):
        return graded.evidence_gap or GapReason.UNLABELLED
    if not graded.is_relevant(source):
        return False
    outdated = graded.any_marked("outdated", [source])
    return outdated if isinstance(outdated, GapReason) else not outdated


def _outcomes(graded: GradedAnswer, task: str) -> list[ItemResult]:
    items = items_of(graded.dossier, graded.tasks[task]) if graded.answer.cited else []
    return [
        graded.outcome(task, item.source, item.claim)
        for item in dict.fromkeys([*items, *graded.values[task]])
        if item.answer == graded.answer.key and item.claim not in graded.not_factual
    ]
