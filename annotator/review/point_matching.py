"""Which key points of two lists are likely the same. A match is only ever a proposal."""

import re
from collections.abc import Mapping
from typing import NamedTuple

from annotator.model.records import KeyPoint
from annotator.text.words import HAN_RUN, amounts, content_words, folded

ALIKE = 60  # of 100
SHARED_QUOTE_BONUS = 15

_NEGATION = re.compile(r"\b(?:no|not|never|cannot|neither)\b|n't\b|[不无没勿]|禁止")


class Match(NamedTuple):
    target: str
    conflict: bool  # they read alike, yet a number or a negation differs


def _spaced(text: str) -> str:
    """The text's content words, with each Han character as a word."""
    return " ".join(" ".join(word) if HAN_RUN.match(word) else word for word in content_words(text))


def likeness(first: KeyPoint, second: KeyPoint) -> float:
    from rapidfuzz import fuzz

    one, other = _spaced(first.text), _spaced(second.text)
    # The set ratio forgives added words; alone, it would match a short point with any that contains it.
    score = (2 * fuzz.token_set_ratio(one, other) + fuzz.token_sort_ratio(one, other)) / 3
    shared = any(a.text in b.text or b.text in a.text for a in first.evidence for b in second.evidence)
    return score + SHARED_QUOTE_BONUS * shared


def conflict(first: str, second: str) -> bool:
    """“15 days” and “10 days” are as alike as two texts get, and must never be merged unread."""
    one, other = amounts(first).keys(), amounts(second).keys()
    negated = {bool(_NEGATION.search(folded(text))) for text in (first, second)}
    return bool(one - other and other - one) or len(negated) > 1


def propose(points: Mapping[str, KeyPoint], targets: Mapping[str, KeyPoint]) -> dict[str, Match]:
    """For each of the points that has one, its likely match among the targets: one to one, best first."""
    scores = {(a, b): likeness(points[a], targets[b]) for a in points for b in targets}
    matches: dict[str, Match] = {}
    taken = set()
    for (name, target), score in sorted(scores.items(), key=lambda pair: -pair[1]):
        if score >= ALIKE and name not in matches and target not in taken:
            matches[name] = Match(target, conflict(points[name].text, targets[target].text))
            taken.add(target)
    return matches
