"""Ranking metrics for one case. They equal trec_eval's wherever both are defined."""

from collections.abc import Hashable, Mapping, Sequence
from math import log2
from typing import NamedTuple, TypeVar

T = TypeVar("T", bound=Hashable)


class Ranking(NamedTuple):
    hit: float
    precision: float
    recall: float
    mrr: float
    map: float
    ndcg: float
    judged: float


def at_k(ranked: Sequence[T], grades: Mapping[T, int], pass_from: int, k: int) -> Ranking | None:
    """None where nothing is relevant (trec_eval gives 0), since no ranking could then be right.

    The order stands as given. A repeat keeps its place and earns nothing. Unjudged is not relevant.
    nDCG's gain is the grade (Järvelin and Kekäläinen, 2002), and its ideal comes from all graded items.
    """
    relevant = sum(grade >= pass_from for grade in grades.values())
    if not relevant:
        return None
    top = ranked[:k]
    first_ranks = {item: rank for rank, item in reversed(list(enumerate(top, 1))) if item in grades}
    found = sorted(rank for item, rank in first_ranks.items() if grades[item] >= pass_from)
    gain = sum(grades[item] / log2(rank + 1) for item, rank in reversed(first_ranks.items()))
    best = sorted(grades.values(), reverse=True)[:k]
    return Ranking(
        hit=float(bool(found)),
        precision=len(found) / k,
        recall=len(found) / relevant,
        mrr=1 / found[0] if found else 0.0,
        map=sum(count / rank for count, rank in enumerate(found, 1)) / relevant,
        ndcg=min(1.0, gain / sum(grade / log2(rank + 1) for rank, grade in enumerate(best, 1))),
        judged=sum(item in grades for item in top) / len(top) if top else 0.0,
    )
