"""The quality metrics of one answer. A metric that its labels leave undefined is absent, never 0."""

from collections.abc import Iterable, Iterator

from annotator.metrics.graded_answer import RELEVANT, GradedAnswer, Granularity
from annotator.model.key_points import working_list
from annotator.model.records import Source
from annotator.rechunking.exact_match import has_term
from annotator.stats import ranking

_Values = Iterator[tuple[str, float | None]]


def measure(attempt: GradedAnswer, k: int, level: Granularity) -> dict[str, float]:
    values = [*_retrieval(attempt, k, level), *_context(attempt), *_sources(attempt)]
    if attempt.answer.text is not None:
        values += [*_answer(attempt), *_claims(attempt), *_citations(attempt)]
    return {name: float(value) for name, value in values if value is not None}


def _share(outcomes: Iterable[bool]) -> float | None:
    counted = list(outcomes)
    return sum(counted) / len(counted) if counted else None


def _retrieval(attempt: GradedAnswer, k: int, level: Granularity) -> _Values:
    stages = {"": attempt.ranked, "retrieved/": attempt.retrieved, "context/": attempt.answer.context}
    for stage, sources in stages.items():
        ranked = attempt.at(level, sources)
        if found := ranking.at_k(ranked, attempt.grades[level], RELEVANT, k):
            if level == "chunk" and attempt.point_needs:
                found = found._replace(recall=_recall(attempt, ranked[:k]))
            yield from ((f"{stage}{name}@{k}", value) for name, value in found._asdict().items())
        met = (attempt.meets(need, ranked[:k], level) for need in attempt.point_needs)
        yield f"{stage}key_point_recall@{k}", _share(met)


def _recall(attempt: GradedAnswer, top: list[Source]) -> float:
    """Chunks that hold the same quotes count once. Where none share a quote, this is trec_eval's recall."""
    found = frozenset[object]().union(*(attempt.evidence.get(source, ()) for source in top))
    return _share(evidence <= found for evidence in set(attempt.evidence.values())) or 0


def _context_precision(attempt: GradedAnswer) -> float | None:
    return _share(source in attempt.relevant[attempt.level] for source in attempt.context)


def _context_recall(attempt: GradedAnswer) -> float | None:
    if attempt.point_needs:
        return _share(attempt.meets(need, attempt.answer.context) for need in attempt.point_needs)
    return _share(source in attempt.context for source in attempt.relevant[attempt.level])


def _faithfulness(attempt: GradedAnswer) -> float | None:
    return _share(attempt.passes("support"))


# Evaluation libraries give these as scores, and calibration holds theirs against ours.
SHARES = {
    "faithfulness": _faithfulness,
    "context_precision": _context_precision,
    "context_recall": _context_recall,
}


def _context(attempt: GradedAnswer) -> _Values:
    if attempt.relevant[attempt.level]:
        yield "context_precision", _context_precision(attempt) or 0
    yield "context_recall", _context_recall(attempt)


def _sources(attempt: GradedAnswer) -> _Values:
    for mark in ("forbidden", "outdated"):
        if attempt.marked(mark):
            yield f"{mark}_retrieved", bool(attempt.from_docs(mark, attempt.fetched))
            if attempt.answer.text is not None:
                yield f"{mark}_cited", bool(attempt.from_docs(mark, attempt.answer.cited))


def _answer(attempt: GradedAnswer) -> _Values:
    yield "correctness", attempt.verdict("correctness")
    yield "answer_relevance", attempt.verdict("answer_relevance")
    yield "faithful_answers", attempt.verdict("faithfulness")
    if attempt.answerable is not None:
        yield "wrong_refusals" if attempt.answerable else "right_refusals", attempt.refused

    coverage = attempt.tasks["coverage"]
    covered = {item.point: coverage.passes(value) for item, value in attempt.values["coverage"].items()}
    yield "key_point_coverage", _share(covered[point.id] for point in attempt.required if point.id in covered)
    seen = [n.point.id for n in attempt.point_needs if n.point and attempt.meets(n, attempt.answer.context)]
    yield "context_utilisation", _share(covered[point] for point in seen if point in covered)

    terms = {*working_list(attempt.dossier).must_terms, *(t for p in attempt.required for t in p.terms)}
    yield "required_terms", _share(has_term(attempt.answer.text or "", term) for term in terms)


def _claims(attempt: GradedAnswer) -> _Values:
    supported = _faithfulness(attempt)
    yield "faithfulness", supported
    # RAGChecker asks of each claim whether it is true. Only a wholly right or wrong answer tells that.
    correctness = next(iter(attempt.values["correctness"].values()), None)
    if supported is not None and correctness in ("correct", "wrong"):
        wrong = correctness == "wrong"
        yield "noise_sensitivity", supported * wrong
        yield "hallucination", (1 - supported) * wrong
        yield "self_knowledge", (1 - supported) * (not wrong)


def _citations(attempt: GradedAnswer) -> _Values:
    cited = attempt.answer.cited
    if any(attempt.grades.values()):
        outdated = attempt.from_docs("outdated", cited)
        yield "citation_precision", _share(attempt.is_relevant(s) and s not in outdated for s in cited)
    yield "citation_support", _share(attempt.passes("citation"))
    yield "citation_sufficiency", _share(attempt.passes("sufficiency"))
    yield "citation_location", _share(attempt.passes("location"))
    docs = set(map(attempt.dossier.doc_of, cited))
    yield "must_cite", _share(doc in docs for doc in attempt.marked("must_cite"))
