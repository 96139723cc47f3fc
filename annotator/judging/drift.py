"""Has a judge got worse between two askings of the same items?"""

from collections.abc import Iterable
from math import comb

LEVEL = 0.02  # for each of the two error rates


def has_clearly_risen(changes: Iterable[int]) -> bool:
    """A one-sided sign test on each case's change in a count, such as its false passes.

    Cases are the unit because a case's items err together. Six cases that rose, with none that fell, suffice.
    """
    rose = [change > 0 for change in changes if change]
    as_extreme = sum(comb(len(rose), count) for count in range(sum(rose), len(rose) + 1))
    return bool(as_extreme / 2 ** len(rose) <= LEVEL)
