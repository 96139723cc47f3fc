"""Mending an answer's claims where they were cut wrongly.

An edit never changes a claim: it replaces it. Labels on the old one stay in the history.
"""

import re
from collections.abc import Callable, Sequence
from itertools import count

from msgspec.structs import replace

from annotator.errors import Refused
from annotator.language import _
from annotator.model.records import Answer, Claim, Dossier, Rater, Source, Step
from annotator.store import Project, dossiers, runs
from annotator.text import blocks, citations, quotes
from annotator.text.claims import cut
from annotator.text.markers import Marker, without_markers


def may_edit(dossier: Dossier, answer: Answer, person: Rater) -> bool:
    """Anyone may until someone has submitted the answer; after that only a lead."""
    submitted = any(step.answer == answer.key for _rater, step in dossier.submissions)
    imported = any(label.item.answer == answer.key and label.origin == "imported" for label in dossier.labels)
    return person.lead or not (submitted or imported)


def citable(answer: Answer) -> list[Source]:
    """What a claim may cite."""
    marked = citations.sources_of(answer.markers or ())
    return list(dict.fromkeys([*answer.citations, *answer.context, *answer.cited, *marked]))


def markers(answer: Answer) -> list[Marker]:
    """Its citation markers. Version 0.1.0 stored none, and read `[n]` as the nth citation or passage."""
    if answer.markers is not None:
        return answer.markers
    counted = dict(enumerate(answer.citations or answer.context, 1))
    return [
        Marker(found.start, found.end, reference.written, counted[reference.number])
        for found in cut(answer.text or "").brackets
        for reference in found.references
        if found.style == "square " and reference.number in counted
    ]


def numbers(answer: Answer) -> dict[Source, int]:
    """The number that pages give each source: the one in the answer's markers, or else the next free one."""
    numbered: dict[Source, int] = {}
    for marker in markers(answer):
        is_place = marker.name.isdecimal() and len(marker.name) < 4
        if marker.source is not None and is_place and int(marker.name) not in numbered.values():
            numbered.setdefault(marker.source, int(marker.name))
    taken = {*numbered.values()}
    taken |= {int(name) for name in citations.invented_of(markers(answer)) if name.isdecimal()}
    free = (number for number in count(1) if number not in taken)
    return {source: numbered[source] if source in numbered else next(free) for source in citable(answer)}


def add(project: Project, person: Rater, step: Step, start: int, end: int) -> None:
    """Make a claim of the answer's text between these offsets, such as a heading that states a fact."""
    with project.writing():
        _add(project, step, _editable(project, person, step), start, end)


def add_words(project: Project, person: Rater, step: Step, words: str, letters_before: int = 0) -> None:
    """Make a claim of words that were selected on the page, where markers and reasoning are not text."""
    with project.writing():
        answer = _editable(project, person, step)
        text = answer.text or ""
        shown = blocks.blanked(text, sorted({(marker.start, marker.end) for marker in markers(answer)}))
        span = quotes.locate(blocks.blanked(shown, blocks.reasoning(text)), words, letters_before)
        if span is None:
            raise Refused(_("Select words of the answer first."))
        _add(project, step, answer, *span)


def _add(project: Project, step: Step, answer: Answer, start: int, end: int) -> None:
    """Claims that it overlaps keep the words that lie outside it."""
    text = answer.text or ""
    start, end = _claimable(answer, start, end)
    kept: list[Claim] = []
    overlapped: list[Claim] = []
    for claim in answer.claims:
        if claim.start is None or claim.end is None or claim.end <= start or end <= claim.start:
            kept.append(claim)
            continue
        overlapped.append(claim)
        for rest in (claim.start, start), (end, claim.end):
            if quotes.letters(without_markers(text[slice(*rest)])):
                a, b = blocks.trimmed(text, *rest)
                kept.append(_part(answer, claim, a - claim.start, b - claim.start))
            elif rest[0] < rest[1]:  # only its markers or its full stop are left
                start, end = min(start, rest[0]), max(end, rest[1])
    if len(overlapped) == 1 and (overlapped[0].start, overlapped[0].end) == (start, end):
        raise Refused(_("This is a claim already."))
    own = [marker for marker in markers(answer) if start <= marker.start < end]
    inherited = list(dict.fromkeys(source for claim in overlapped for source in claim.citations))
    cited = citations.sources_of(own) if own else inherited
    new = Claim(0, text[start:end], start, end, cited, invented=citations.invented_of(own))
    place = next((place for place, claim in enumerate(kept) if (claim.start or 0) > start), len(kept))
    runs.replace_claims(project, step.case, answer.key, [*kept[:place], new, *kept[place:]])


def _claimable(answer: Answer, start: int, end: int) -> blocks.Span:
    """The chosen text without the space around it, and with the markers that trail it."""
    text = answer.text or ""
    if not 0 <= start < end <= len(text) or not quotes.letters(text[start:end]):
        raise Refused(_("Select words of the answer first."))
    if any(a < end and start < b for a, b in blocks.reasoning(text)):
        raise Refused(_("The model's reasoning is no part of the answer."))
    start, end = blocks.trimmed(text, start, end)
    for marker in markers(answer):
        if marker.start >= end and not text[end : marker.start].strip(" *"):
            end = marker.end
    return start, end


def split(project: Project, person: Rater, step: Step, key: int, lines: str) -> None:
    """`lines` is the claim's own words, with a line break wherever it is to be cut."""

    def divide(answer: Answer, claims: list[Claim]) -> list[Claim]:
        claim, pieces = claims[0], ["".join(line.split()) for line in lines.splitlines() if line.strip()]
        if "".join(pieces) != "".join(claim.text.split()) or len(pieces) < 2:
            raise Refused(_("Keep the words as they are, and press Enter where the claim is to be cut."))
        places = iter(place for place, character in enumerate(claim.text) if not character.isspace())
        spans = ([next(places) for _character in piece] for piece in pieces)
        return [_part(answer, claim, span[0], span[-1] + 1) for span in spans] + claims[1:]

    _replace(project, person, step, key, divide)


def _part(answer: Answer, claim: Claim, start: int, end: int) -> Claim:
    text = claim.text[start:end]
    own = [
        marker
        for marker in markers(answer)
        if (answer.text or "")[marker.start : marker.end] in text
        and (marker.source in claim.citations or marker.name in claim.invented)
    ]
    first, last = (None, None) if claim.start is None else (claim.start + start, claim.start + end)
    cited = citations.sources_of(own) if own else claim.citations
    return Claim(0, text, first, last, cited, invented=citations.invented_of(own))


def merge_with_next(project: Project, person: Rater, step: Step, key: int) -> None:
    def merge(answer: Answer, claims: list[Claim]) -> list[Claim]:
        if len(claims) < 2:
            raise Refused(_("This is the last claim."))
        one, other, *rest = claims
        cited = list(dict.fromkeys(one.citations + other.citations))
        invented = tuple(dict.fromkeys([*one.invented, *other.invented]))
        span = _joint_span(answer, one, other)
        text = (answer.text or "")[slice(*span)] if span else f"{one.text} {other.text}"
        start, end = span or (None, None)
        return [Claim(0, text, start, end, cited, invented=invented), *rest]

    _replace(project, person, step, key, merge)


def _joint_span(answer: Answer, one: Claim, other: Claim) -> blocks.Span | None:
    """The stretch of the answer that holds both claims, if only bullets and markers lie between them."""
    if one.start is None or one.end is None or other.start is None or other.end is None:
        return None
    between = (answer.text or "")[min(one.end, other.end) : max(one.start, other.start)]
    if re.search(r"[^\W_]", re.sub(r"\n\W*\d+[.)、）]", "", without_markers(between))):
        return None
    return min(one.start, other.start), max(one.end, other.end)


def recite(project: Project, person: Rater, step: Step, key: int, positions: Sequence[int]) -> None:
    """Have the claim cite those of `citable` that are at these positions, from 1."""

    def cite(answer: Answer, claims: list[Claim]) -> list[Claim]:
        cited = [source for place, source in enumerate(citable(answer), 1) if place in positions]
        if set(cited) == set(claims[0].citations):
            return claims
        return [replace(claims[0], key=0, citations=cited, position=None), *claims[1:]]

    _replace(project, person, step, key, cite)


def _replace(
    project: Project, person: Rater, step: Step, key: int, edit: Callable[[Answer, list[Claim]], list[Claim]]
) -> None:
    """`edit` gets the claims from this one on, and gives what is to stand in their place."""
    with project.writing():
        answer = _editable(project, person, step)
        keys = [claim.key for claim in answer.claims]
        if key not in keys:
            raise Refused(_("Someone has just changed this claim. Reload the page."))
        place = keys.index(key)
        claims = answer.claims[:place] + edit(answer, answer.claims[place:])
        runs.replace_claims(project, step.case, answer.key, claims)


def _editable(project: Project, person: Rater, step: Step) -> Answer:
    dossier = dossiers.one(project, step.case)
    answer = next((a for a in dossier.answers if a.key == step.answer), None) if dossier else None
    if dossier is None or answer is None:
        raise Refused(_("Someone has just changed this claim. Reload the page."))
    if not may_edit(dossier, answer, person):
        raise Refused(_("Someone has submitted this answer, so only a lead can change its claims."))
    return answer
