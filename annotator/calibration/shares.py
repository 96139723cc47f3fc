"""Shares that evaluation libraries give as one score for a whole answer, worked out from blind gold."""

from annotator.calibration.values import CaseValues
from annotator.metrics.formulas import SHARES
from annotator.metrics.graded_answer import GradedAnswer
from annotator.model.records import Item


def of(case: CaseValues, item: Item) -> float | None:
    """The same metric that runs are scored by. None unless every part has gold."""
    if item.task not in SHARES or item.answer is None:
        return None
    graded = GradedAnswer(case.whole, case.whole.answer(item.answer), case.tasks, case.blind_gold, {})
    if item.task == "context_precision" and not graded.grades[graded.level].keys() >= set(graded.context):
        return None
    return SHARES[item.task](graded)
