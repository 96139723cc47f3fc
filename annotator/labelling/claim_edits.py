"""Mending an answer's claims where the splitter was wrong.

An edit never changes a claim: it replaces it. Labels on the old one stay in the history and are asked again.
"""

from collections.abc import Callable, Sequence

from msgspec.structs import replace

from annotator.errors import Refused
from annotator.language import _
from annotator.model.records import Answer, Claim, Dossier, Rater, Source, Step
from annotator.store import Project, dossiers, runs
from annotator.text.claims import cited_by


def may_edit(dossier: Dossier, answer: Answer, person: Rater) -> bool:
    """Anyone may until someone has submitted the answer; after that only a lead."""
    submitted = any(step.answer == answer.key for _rater, step in dossier.submissions)
    imported = any(label.item.answer == answer.key and label.origin == "imported" for label in dossier.labels)
    return person.lead or not (submitted or imported)


def citable(answer: Answer) -> list[Source]:
    """What a claim may cite. `[1]` in the answer is the first of these."""
    return list(dict.fromkeys([*answer.citations, *answer.context, *answer.cited]))


def split(project: Project, person: Rater, step: Step, key: int, lines: str) -> None:
    """`lines` is the claim's own words, with a line break wherever it is to be cut."""

    def cut(answer: Answer, claims: list[Claim]) -> list[Claim]:
        claim, pieces = claims[0], ["".join(line.split()) for line in lines.splitlines() if line.strip()]
        if "".join(pieces) != "".join(claim.text.split()) or len(pieces) < 2:
            raise Refused(_("Keep the words as they are, and press Enter where the claim is to be cut."))
        places = iter(place for place, character in enumerate(claim.text) if not character.isspace())
        spans = ([next(places) for _character in piece] for piece in pieces)
        return [_part(answer, claim, span[0], span[-1] + 1) for span in spans] + claims[1:]

    _replace(project, person, step, key, cut)


def _part(answer: Answer, claim: Claim, start: int, end: int) -> Claim:
    text = claim.text[start:end]
    marked = cited_by(text, answer.numbered)
    citations = [source for source in marked if source in claim.citations] or claim.citations
    if claim.start is None:
        return Claim(0, text, None, None, citations)
    return Claim(0, text, claim.start + start, claim.start + end, citations)


def merge_with_next(project: Project, person: Rater, step: Step, key: int) -> None:
    def merge(answer: Answer, claims: list[Claim]) -> list[Claim]:
        if len(claims) < 2:
            raise Refused(_("This is the last claim."))
        one, other, *rest = claims
        citations = list(dict.fromkeys(one.citations + other.citations))
        text = answer.text or ""
        if (
            one.start is None
            or other.start is None
            or other.end is None
            or text[one.end : other.start].strip()
        ):
            return [Claim(0, f"{one.text} {other.text}", None, None, citations), *rest]
        return [Claim(0, text[one.start : other.end], one.start, other.end, citations), *rest]

    _replace(project, person, step, key, merge)


def recite(project: Project, person: Rater, step: Step, key: int, positions: Sequence[int]) -> None:
    """Have the claim cite those of `citable` that stand at these positions, from 1."""

    def cite(answer: Answer, claims: list[Claim]) -> list[Claim]:
        citations = [source for place, source in enumerate(citable(answer), 1) if place in positions]
        if set(citations) == set(claims[0].citations):
            return claims
        return [replace(claims[0], key=0, citations=citations, position=None), *claims[1:]]

    _replace(project, person, step, key, cite)


def _replace(
    project: Project, person: Rater, step: Step, key: int, edit: Callable[[Answer, list[Claim]], list[Claim]]
) -> None:
    """`edit` gets the claims from this one on, and gives what is to stand in their place."""
    with project.writing():
        dossier = dossiers.one(project, step.case)
        answer = next((a for a in dossier.answers if a.key == step.answer), None) if dossier else None
        keys = [claim.key for claim in answer.claims] if answer else []
        if dossier is None or answer is None or key not in keys:
            raise Refused(_("Someone has just changed this claim. Reload the page."))
        if not may_edit(dossier, answer, person):
            raise Refused(_("Someone has submitted this answer, so only a lead can change its claims."))
        place = keys.index(key)
        claims = answer.claims[:place] + edit(answer, answer.claims[place:])
        runs.replace_claims(project, step.case, answer.key, claims)
