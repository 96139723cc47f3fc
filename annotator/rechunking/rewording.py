"""Correcting what a right answer says, where the facts changed with the corpus."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

from msgspec.structs import replace

from annotator.errors import Refused
from annotator.language import _
from annotator.model.key_points import joined, point_id, working_list
from annotator.model.records import Dossier, KeyPoint, PointList, text_hash
from annotator.text.terms import has_term
from annotator.text.words import amounts


class NewFacts(NamedTuple):
    """A key point or the expected answer as a person left it, with its terms. None is "as it was"."""

    text: str | None = None
    terms: tuple[str, ...] | None = None


def revision(dossier: Dossier) -> str:
    """It changes with the words of a case's gold, so that an old page cannot put older words back."""
    working = working_list(dossier)
    points = [(point.text, point.terms) for point in working.points]
    return text_hash(repr((points, working.expected_answer, working.must_terms)))


def reworded(dossier: Dossier, points: Mapping[str, NewFacts], answer: NewFacts) -> PointList:
    """The working list in its new words. A key point that is reworded to nothing is dropped."""
    before, kept = working_list(dossier), []
    for point in before.points:
        text, terms = points.get(point.id, NewFacts())
        if (text := _edited(text, point.text)) is None:
            kept.append(replace(point, terms=point.terms if terms is None else terms))
        elif text:
            terms = _terms(terms, point.terms, point.text, text)
            kept.append(replace(point, id=point_id(text, dossier.point_lists), text=text, terms=terms))
    if (expected := _edited(answer.text, before.expected_answer)) is None:
        was_written = before.expected_answer != joined(before.points)
        expected = before.expected_answer if was_written else joined(kept)
    after = replace(before, points=kept, expected_answer=expected)
    return replace(after, must_terms=_terms(answer.terms, before.must_terms, _words(before), _words(after)))


def check_numbers(working: PointList, resting: list[KeyPoint], lost: set[str]) -> None:
    """Refuse gold that still gives a number which its evidence has lost.

    `resting` are the key points that rest on it. The expected answer may repeat the others' numbers.
    """
    others = numbers(point.text for point in working.points if point not in resting)
    said = [(text, lost) for point in resting for text in (point.text, *point.terms)]
    said += [(text, lost - others) for text in (working.expected_answer, *working.must_terms)]
    for text, unbacked in said:
        if found := unbacked & numbers([text]):
            raise Refused(
                _(
                    "“%(text)s” still says %(number)s, and the ticked evidence does not. "
                    "Correct it, or tick the passage that says so.",
                    text=text,
                    number=min(found),
                )
            )


def numbers(texts: Iterable[str | None]) -> set[str]:
    return {amount for text in texts for amount in amounts(text or "")}


def _edited(typed: str | None, stored: str) -> str | None:
    return None if typed is None or typed.split() == stored.split() else typed.strip()


def _words(points: PointList) -> str:
    return " | ".join([points.expected_answer, *(point.text for point in points.points)])


def _terms(
    typed: tuple[str, ...] | None, stored: tuple[str, ...], before: str, after: str
) -> tuple[str, ...]:
    """The terms as they were edited. If they were not, a term is dropped with the words that held it."""
    if typed is not None and typed != stored:
        return typed
    return tuple(term for term in stored if has_term(after, term) or not has_term(before, term))
