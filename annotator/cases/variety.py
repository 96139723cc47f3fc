"""Choosing varied questions without a model.

A question is a TF-IDF vector of its terms, and two are as alike as their cosine. Choices go by turns to the
question with the most uncovered traffic around it, the most disliked one, and a rare one. A question's merit
falls steeply with its likeness to any case or earlier choice.
"""

from collections import Counter
from collections.abc import Collection, Iterator
from itertools import chain, cycle, islice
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
_SAME_QUESTION = 0.7
_STEP = 0.05  # likenesses that differ by less count as equal
_HALVING = 0.13  # a question that is this like a case or an earlier choice has half its merit
_SAME_PASSAGE = 0.3
_FREQUENT = 0.005  # of all traces


class PickedFold(NamedTuple):
    fold: Fold
    reason: Reason
    alike: int  # the traces that ask this or something like it


def choose(
    folds: list[Fold], taken: Collection[int], cases: list[str], count: int, seed: int
) -> list[PickedFold]:
    """`taken` are the keys of the folds that are cases already, and `cases` the gists of all cases."""
    terms = [set(repeats.terms(gist)) for gist in [*(fold.gist for fold in folds), *cases]]
    vectors = _vectors(terms)
    traces, disliked = (np.array([getattr(f, name) for f in folds], float) for name in ("traces", "disliked"))
    free = np.flatnonzero([fold.key not in taken for fold in folds])
    random = np.random.default_rng(abs(seed))
    drawn, stands_for = _priority_sample((traces + 3 * disliked)[free], _POOL, random)
    is_question = np.array([not repeats.is_rubbish(folds[place].gist) for place in free[drawn]], bool)
    pool, stands_for = free[drawn][is_question], stands_for[is_question]
    if not len(pool):
        return []
    others = np.concatenate([pool, np.arange(len(folds), len(terms))])
    cosines = (vectors[pool] @ vectors[others].T).toarray()
    lengths = np.array([len(terms[place]) or 1 for place in others])
    likeness = _likeness(cosines, lengths, [folds[place].source or f"#{place}" for place in pool])
    turns = _by_turns(cosines, likeness, traces[pool] * stands_for, disliked[pool], random)
    choices = []
    for place, turn in islice(turns, count):
        with_all = vectors @ vectors[[pool[place]]].toarray().ravel()
        alike = int(traces @ (with_all[: len(folds)] >= _ALIKE))
        by_size: Reason = "frequent" if alike >= max(3, _FREQUENT * traces.sum()) else "rare"
        choices.append(PickedFold(folds[pool[place]], turn if turn == "disliked" else by_size, alike))
    return choices


def _by_turns(
    cosines: Numbers, likeness: Numbers, traffic: Numbers, disliked: Numbers, random: np.random.Generator
) -> Iterator[tuple[int, Reason]]:
    """The matrices have a row for each question, and a column for each question and then for each case."""
    size = len(traffic)
    topics = csr_array(cosines[:, :size] * (cosines[:, :size] >= _ALIKE))
    rarity, luck = (topics @ traffic) ** -0.25, random.uniform(0.7, 1, size)
    nearest = likeness[:, size:].max(axis=1, initial=0)
    for turn in cycle(_TURNS):
        is_free = nearest < _NEAR_REPEAT
        if not is_free.any():
            return
        uncovered = topics @ (traffic * np.where(nearest < _ALIKE, 1, 0.1))
        merit = {"frequent": uncovered, "disliked": disliked, "rare": rarity}[turn]
        if turn == "disliked":  # the turn is skipped where all of them are on topics that have a case
            is_free &= nearest < max(nearest.min() + _STEP, _ALIKE / 2)
        merit = merit * luck * is_free * 0.5 ** ((nearest / _HALVING) ** 2)
        if merit.any():
            place = int(merit.argmax())
            if turn != "disliked":  # of its near repeats, the most asked one stands for it
                same = is_free & (cosines[:, place] >= _SAME_QUESTION)
                place = max(
                    np.flatnonzero(same).tolist(),
                    key=lambda other: (traffic[other], other == place),
                    default=place,
                )
            nearest = np.maximum(nearest, likeness[:, place])
            yield place, turn


def _likeness(cosines: Numbers, lengths: Numbers, sources: list[str]) -> Numbers:
    """The cosine, raised for a long question and for one that found the same passage first.

    Small talk lowers a long question's cosine with its own topic. Raising never makes a near repeat.
    """
    factors = np.sqrt(np.maximum(1, lengths / np.quantile(lengths, 0.25))).astype(np.float32)
    raised = cosines * factors * factors[: len(cosines), None]
    numbers = np.unique(sources, return_inverse=True)[1]
    raised[:, : len(cosines)] += (numbers[:, None] == numbers) * np.float32(_SAME_PASSAGE)
    return np.maximum(cosines, np.minimum(raised, _NEAR_REPEAT - _STEP))


def _vectors(terms: list[set[str]]) -> csr_array:
    spread = Counter(chain.from_iterable(terms))
    columns = {term: column for column, term in enumerate(sorted(spread))}
    counts = np.array([spread[term] for term in columns])
    weights = np.log((len(terms) + 1) / counts) + 0.01
    indices = np.fromiter((columns[term] for each in terms for term in each), np.int32)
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
