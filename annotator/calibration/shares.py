"""Shares that evaluation libraries give as one score for a whole answer, worked out from blind gold."""

from annotator.calibration.values import CaseValues
from annotator.metrics.formulas import SHARES
from annotator.metrics.graded_answer import GradedAnswer
from annotator.model.records import Item


def of(case: CaseValues, item: Item) -> float | None:
    """The very metric that runs are scored by. None unless gold speaks to every part."""
    if item.task not in SHARES or item.answer is None:
        return None
    attempt = GradedAnswer(case.whole, case.whole.answer(item.answer), case.tasks, case.blind_gold, {})
    return None if _lacks_parts(attempt, item.task) else SHARES[item.task](attempt)


def _lacks_parts(attempt: GradedAnswer, task: str) -> bool:
    if task == "faithfulness":
        graded = attempt.gold.not_factual.union(item.claim for item in attempt.values["support"])
        return any(claim.key not in graded for claim in attempt.answer.claims)
    if task == "context_precision":
        return any(source not in attempt.grades[attempt.level] for source in attempt.context)
    return False
