"""Shares that evaluation libraries give as one score for a whole answer, worked out from blind gold."""

from collections.abc import Callable

from annotator.calibration.values import CaseValues
from annotator.key_points import working_list
from annotator.model import Answer, Item, Source

Parts = list[bool | None]  # None: gold does not say


def of(case: CaseValues, item: Item) -> float | None:
    """None unless gold speaks to every part."""
    parts = BY_TASK[item.task](case, case.whole.answer(item.answer)) if item.answer else []
    return parts.count(True) / len(parts) if parts and None not in parts else None


def _passes(case: CaseValues, item: Item) -> bool | None:
    value = case.blind_gold.values.get(item)
    return None if value is None else case.tasks[item.task].passes(value)


def _is_evidence(case: CaseValues, source: Source) -> bool | None:
    task = "relevance" if isinstance(source, int) else "doc_relevance"
    return _passes(case, Item(task, case.key, source=source))


def _supported_claims(case: CaseValues, answer: Answer) -> Parts:
    factual = (claim for claim in answer.claims if claim.key not in case.blind_gold.not_factual)
    return [_passes(case, Item("support", case.key, answer.key, claim.key)) for claim in factual]


def _relevant_context(case: CaseValues, answer: Answer) -> Parts:
    return [_is_evidence(case, source) for source in dict.fromkeys(answer.context)]


def _evidence_found(case: CaseValues, answer: Answer) -> Parts:
    """By required key point where all have quotes, and otherwise by relevant passage or document."""
    points = [point for point in working_list(case.whole).points if point.required]
    if points and all(point.evidence for point in points):
        texts = [case.whole.text_of(source) or "" for source in answer.context]
        return [any(quote.text in text for quote in point.evidence for text in texts) for point in points]
    by_chunk = any(isinstance(source, int) for source in answer.context)
    graded = (
        item for item in case.blind_gold.values if item.task == ("relevance" if by_chunk else "doc_relevance")
    )
    return [item.source in answer.context for item in graded if _passes(case, item)]


BY_TASK: dict[str, Callable[[CaseValues, Answer], Parts]] = {
    "faithfulness": _supported_claims,
    "context_precision": _relevant_context,
    "context_recall": _evidence_found,
}
