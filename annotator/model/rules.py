"""A rule says which of a judge's labels on one task may stand without a person.

Calibration finds the rule. This module only applies it, so a rule can be saved in a file and used elsewhere.
"""

from collections.abc import Collection
from math import inf
from typing import NamedTuple

from msgspec import Struct

from annotator.model.tasks import FAIL, PASS, Task


class JudgeLabel(NamedTuple):
    """What a rule looks at. A score that has a threshold comes with the value `pass` or `fail`."""

    value: str | None
    score: float | None = None
    confidence: float | None = None

    def is_graded(self, task: Task) -> bool:
        """Whether it falls on one side of the pass line, which "unsure" and a failed request do not."""
        return self.value in (*task.scale, PASS, FAIL)


class RuleSide(Struct, frozen=True, omit_defaults=True):
    """The passes, or the fails, that a judge may decide: those at the cut or further from the pass line."""

    cut: str | float  # a grade or a score
    except_slices: tuple[str, ...]
    confidence: float | None = None  # the least that a label needs if its grade is the cut itself


class Rule(Struct, frozen=True, omit_defaults=True):
    """A side that is None goes to people."""

    passes: RuleSide | None
    fails: RuleSide | None
    lower_is_better: bool = False  # for cuts that are scores

    def decides(self, task: Task, label: JudgeLabel, slices: Collection[str] | None) -> bool:
        """Whether the label may stand alone. `slices` are those of its case, or None if they are unknown."""
        passed = task.passes(label.value)
        side = self.passes if passed else self.fails
        if side is None or not label.is_graded(task):
            return False
        if side.except_slices and (slices is None or not set(side.except_slices).isdisjoint(slices)):
            return False
        if isinstance(side.cut, str):
            return grade_sureness(task, label) >= grade_sureness(
                task, JudgeLabel(side.cut, None, side.confidence)
            )
        if label.score is None:
            return False
        return label.score >= side.cut if passed != self.lower_is_better else label.score <= side.cut


NOTHING = Rule(None, None)


def grade_sureness(task: Task, label: JudgeLabel) -> tuple[float, float]:
    """A key that orders labels by their grade's distance from the pass line, and then by confidence.

    A bare `pass` or `fail` counts as the grade next to the line.
    """
    distance = abs(task.scale.index(label.value) - pass_line(task)) if label.value in task.scale else 0.5
    return distance, -inf if label.confidence is None else label.confidence


def pass_line(task: Task) -> float:
    """The midpoint between the lowest passing grade and the one below, with grades numbered from 0."""
    return task.scale.index(task.pass_from) - 0.5
