"""Choosing varied questions without a model.

A question is a TF-IDF vector of its terms, and two are as alike as their cosine. Each choice is made among
the questions that are least like any case or earlier choice. Among those it takes, by turns, the one with
the most traffic around it, the most disliked one, and a rare one.
"""

from collections import Counter
from collections.abc import Collection, Iterator
from itertools import cycle
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from annotator.store.logs import Fold
from annotator.text import repeats

Reason = Literal["frequent", "disliked", "rare"]
Numbers = NDArray[np.float64]

_TURNS: tuple[Reason, ...] = ("frequent", "disliked", "frequent", "rare")
_POOL = 2_500  # the questions that are compared with each other
_ALIKE = 0.5  # from this cosine on, two questions count as one topic
_NEAR_REPEAT = 0.8  # a question that is this like a case or an earlier choice is never chosen
_STEP = 0.05  # likenesses that differ by less count as equal
_FREQUENT = 0.005  # of all traces


class Choice(NamedTuple):
    fold: Fold
    reason: Reason
    alike: int  # the traces that ask this or something like it


def choose(
    folds: list[Fold], taken: Collection[int], cases: list[str], count: int, seed: int
) -> list[Choice]:
    """`taken` are the keys of the folds that are cases already, and `cases` the gists of all cases."""
    terms = [set(repeats.terms(gist)) for gist in [*(fold.gist for fold in folds), *cases]]
    spread = Counter(term for each in terms for term in each)
    vectors = _vectors(terms, spread)
    traces, disliked = (np.array([getattr(f, name) for f in folds], float) for name in ("traces", "disliked"))
    shared = {term for term, questions in spread.items() if questions > 1}
    free = [
        place
        for place, fold in enumerate(folds)
        if fold.key not in taken and not repeats.is_rubbish(fold.gist, shared)
    ]
    if not free:
        return []
    random = np.random.default_rng(abs(seed))
    drawn, stands_for = _priority_sample((traces + 3 * disliked)[free], max(_POOL, 2 * count), random)
    pool = np.array(free)[drawn]
    others = np.concatenate([pool, np.arange(len(folds), len(terms))])
    cosines = (vectors[pool] @ vectors[others].T).toarray()
    among_pool = cosines[:, : len(pool)]
    around = (among_pool * (among_pool >= _ALIKE)) @ (traces[pool] * stands_for)
    likeness = _despite_length(cosines, np.array([len(terms[place]) for place in others]))
    # Questions that found the same passage first are on one topic, whatever their words.
    sources = np.unique([folds[place].source or f"#{place}" for place in pool], return_inverse=True)[1]
    if len(set(sources)) >= count:
        same = np.nonzero(sources[:, None] == sources)
        likeness[same] = np.maximum(likeness[same], _ALIKE)
    merits = {
        "frequent": around * random.uniform(0.8, 1, len(pool)),
        "disliked": disliked[pool] * random.uniform(0.8, 1, len(pool)),
        "rare": random.uniform(0.5, 1, len(pool)) / around,
    }
    choices = []
    for (place, turn), _number in zip(_by_turns(likeness, merits), range(count), strict=False):
        with_all = vectors @ vectors[[pool[place]]].toarray().ravel()
        alike = int(traces @ (with_all[: len(folds)] >= _ALIKE))
        by_size: Reason = "frequent" if alike >= max(3, _FREQUENT * traces.sum()) else "rare"
        choices.append(Choice(folds[pool[place]], turn if turn == "disliked" else by_size, alike))
    return choices


def _by_turns(likeness: Numbers, merits: dict[str, Numbers]) -> Iterator[tuple[int, Reason]]:
    """`likeness` has a row for each question, and a column for each question and then for each case."""
    nearest = likeness[:, len(likeness) :].max(axis=1, initial=0)
    for turn in cycle(_TURNS):
        if nearest.min() >= _NEAR_REPEAT:
            return
        limit = min(max(nearest.min(), _STEP) + _STEP, _NEAR_REPEAT)
        if turn == "disliked":  # they are few, so they may be a little more alike
            limit = max(limit, _ALIKE / 2)
        merit = merits[turn] * (nearest < limit)
        if merit.any():
            place = int(merit.argmax())
            nearest = np.maximum(nearest, likeness[:, place])
            yield place, turn


def _despite_length(cosines: Numbers, lengths: Numbers) -> Numbers:
    """Small talk lowers a question's cosine with its own topic, so a long one counts as more alike.

    That alone never makes it a near repeat.
    """
    factors = np.sqrt(np.maximum(1, lengths / np.quantile(lengths, 0.25))).astype(np.float32)
    raised = cosines * factors * factors[: len(cosines), None]
    return np.maximum(cosines, np.minimum(raised, _NEAR_REPEAT - _STEP))


def _vectors(terms: list[set[str]], spread: Counter[str]) -> csr_array:
    columns = {term: column for column, term in enumerate(sorted(spread))}
    counts = np.array([spread[term] for term in columns])
    weights = np.log((len(terms) + 1) / counts) + 0.01
    indices = np.fromiter((columns[term] for each in terms for term in sorted(each)), np.int32)
    sizes = np.fromiter(map(len, terms), np.int32)
    rows, values = np.repeat(np.arange(len(terms)), sizes), weights[indices]
    values /= np.sqrt(np.bincount(rows, values**2))[rows]
    return csr_array((values.astype(np.float32), (rows, indices)), shape=(len(terms), len(columns)))


def _priority_sample(
    weights: Numbers, size: int, random: np.random.Generator
) -> tuple[NDArray[np.intp], Numbers]:
    """A weighted sample, and for how many each member stands (Duffield, Lund and Thorup, 2007)."""
    priorities = weights / (1 - random.random(len(weights)))
    order = np.argsort(-priorities)
    threshold = priorities[order[size]] if len(order) > size else 0
    return order[:size], np.maximum(1, threshold / weights[order[:size]])
