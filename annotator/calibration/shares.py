"""Shares that evaluation libraries give as one score for a whole answer, worked out from blind gold."""

from annotator.calibration.values import CaseValues
from annotator.metrics.formulas import SHARES
from annotator.metrics.graded_answer import GradedAnswer
from annotator.model.records import Item


def of(case: CaseValues, item: Item) -> float | None:
    """The very metric that runs are scored by. None unless gold speaks to every part."""
    if item.task not in SHARES or item.answer is None:
        return None
    graded_answer = GradedAnswer(case.whole, case.whole.answer(item.answer), case.tasks, case.blind_gold, {})
    return None if _lacks_parts(graded_answer, item.task) else SHARES[item.task](graded_answer)


def _lacks_parts(graded_answer: GradedAnswer, task: str) -> bool:
    if task == "faithfulness":
        graded = graded_answer.gold.not_factual.union(item.claim for item in graded_answer.values["support"])
        return any(claim.key not in graded for claim in graded_answer.answer.claims)
    if task == "context_precision":
        return any(
            source not in graded_answer.grades[graded_answer.level] for source in graded_answer.context
        )
    return False
