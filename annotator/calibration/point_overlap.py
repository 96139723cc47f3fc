"""How far two people's key points for a case are the same."""

from collections.abc import Iterable
from itertools import combinations
from typing import NamedTuple

from annotator.calibration.values import CaseValues
from annotator.model.records import Dossier, KeyPoint
from annotator.review.point_matching import propose
from annotator.stats.intervals import Rate, rate


class ListPair(NamedTuple):
    dossier: Dossier
    shared: list[tuple[KeyPoint, KeyPoint]]
    alone: list[KeyPoint]


def list_pairs(cases: Iterable[CaseValues]) -> list[ListPair]:
    """Each person's first list counts, since a later one may have been written with the other in view."""
    pairs = []
    for case in cases:
        first: dict[int, dict[str, KeyPoint]] = {}
        for written in case.whole.point_lists:
            if written.state == "submitted" and written.points:
                first.setdefault(written.rater, {point.id: point for point in written.points})
        pairs += [_match(case.whole, *two) for two in combinations(first.values(), 2)]
    return pairs


def _match(dossier: Dossier, one: dict[str, KeyPoint], other: dict[str, KeyPoint]) -> ListPair:
    same = {name: match.target for name, match in propose(one, other).items() if not match.conflict}
    alone = [point for name, point in one.items() if name not in same]
    alone += [point for name, point in other.items() if name not in same.values()]
    return ListPair(dossier, [(one[name], other[target]) for name, target in same.items()], alone)


def overlap(pairs: Iterable[ListPair]) -> Rate:
    """Of the points that either person wrote, the share that both did."""
    shared: dict[int, int] = {}
    written: dict[int, int] = {}
    for dossier, both, alone in pairs:
        key = dossier.case.key
        shared[key] = shared.get(key, 0) + len(both)
        written[key] = written.get(key, 0) + len(both) + len(alone)
    return rate(list(shared.values()), list(written.values()))
