"""Has a judge got worse between two askings of the same items?

A change is one case's count afterwards less its count before. Cases are the unit, since a case's items err
together.
"""

from collections.abc import Sequence
from math import comb
from typing import NamedTuple

from annotator.store.rechecks import RecheckFailure

CLEARLY = 0.01  # seven cases that got worse, with none that got better
LIKELY = 0.05  # five such cases


class CaseChanges(NamedTuple):
    false_passes: Sequence[int]
    false_fails: Sequence[int]
    without_label: Sequence[int] = ()


def failures(changes: CaseChanges, *, lost_rule: bool) -> list[RecheckFailure]:
    """Why a recheck fails, if it does.

    A judge at the edge of its limit loses its rule by chance alone, in up to a quarter of rechecks. So a lost
    rule fails one only with some sign of a real change.
    """
    found: dict[RecheckFailure, bool] = {
        "lost_rule": lost_rule and min(map(sign_test, changes)) <= LIKELY,
        "more_lenient": sign_test(changes.false_passes) <= CLEARLY,
        "stricter": sign_test(changes.false_fails) <= CLEARLY,
        "fewer_labels": sign_test(changes.without_label) <= CLEARLY,
    }
    return [failure for failure, holds in found.items() if holds]


def sign_test(changes: Sequence[int]) -> float:
    """The chance that so many of the changes would be rises, if a rise were as likely as a fall."""
    rose = [change > 0 for change in changes if change]
    return sum(comb(len(rose), count) for count in range(sum(rose), len(rose) + 1)) / (1 << len(rose))
