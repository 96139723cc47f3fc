"""Two judges on the items that have blind gold and a label from both."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from annotator.calibration.judge_agreement import side
from annotator.calibration.values import CaseValues
from annotator.model.tasks import Task
from annotator.stats.intervals import Array, Estimate, Rate, paired_rate, rate
from annotator.stats.verdict import FAILS, PASSES


class ErrorChange(NamedTuple):
    """One kind of error, from the first judge to the second."""

    first: Rate
    second: Rate
    difference: Estimate  # below zero, the second errs less
    fixed: int
    broken: int


class JudgeComparison(NamedTuple):
    task: Task
    cases: int
    false_pass: ErrorChange
    false_fail: ErrorChange
    left_out: int  # items that only one of the two labelled

    @property
    def items(self) -> int:
        return self.false_pass.first.total + self.false_fail.first.total

    @property
    def second_errs_less(self) -> bool:
        """By the sum of both rates, so that passing everything gains nothing."""
        return (self.false_pass.difference.value or 0) + (self.false_fail.difference.value or 0) < 0


def compare(cases: Iterable[CaseValues], task: Task, first: int, second: int) -> JudgeComparison:
    tables, left_out = [], 0
    for case in cases:
        table = np.zeros((2, 2, 2))  # by the side of gold, of the first judge and of the second
        by_first, by_second = case.judges.get(first, {}), case.judges.get(second, {})
        for item, gold in case.blind.items():
            if item.task == task.name and gold:
                one, other = by_first.get(item), by_second.get(item)
                if one and other:
                    table[side(task, gold), side(task, one), side(task, other)] += 1
                else:
                    left_out += bool(one or other)
        if table.any():
            tables.append(table)
    stack = np.array(tables).reshape(-1, 2, 2, 2)
    return JudgeComparison(task, len(stack), _change(stack, FAILS), _change(stack, PASSES), left_out)


def _change(stack: Array, right: int) -> ErrorChange:
    said, wrong = stack[:, right], 1 - right
    items, by_first, by_second = said.sum((1, 2)), said[:, wrong].sum(1), said[:, :, wrong].sum(1)
    return ErrorChange(
        rate(by_first, items),
        rate(by_second, items),
        paired_rate(by_second - by_first, items),
        fixed=int(said[:, wrong, right].sum()),
        broken=int(said[:, right, wrong].sum()),
    )
