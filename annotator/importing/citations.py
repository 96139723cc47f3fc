"""Giving a file's answers their claims and citations, and saying how the markers were read."""

import re
from collections import Counter, defaultdict

from msgspec import Struct

from annotator.errors import Refused
from annotator.importing.batch import ImportOptions
from annotator.importing.case_ids import called
from annotator.language import N_, _, ngettext, translate
from annotator.model.records import Answer, Claim, Dossier, Source
from annotator.text import markers
from annotator.text.citations import (
    NUMBERINGS,
    TRIED,
    Citable,
    Meanings,
    Numbering,
    Reading,
    best_numbering,
    invented_of,
    of_claims,
    sources_of,
)
from annotator.text.claims import Cut
from annotator.text.markers import Brackets, CitedName, Marker

_MEANINGS = {
    "ids": N_("A number is a passage's id."),
    "citations": N_("A number counts the run's citations, from 1."),
    "context": N_("A number counts the passages that the system saw, from 1."),
    "retrieved": N_("A number counts the retrieved passages, from 1."),
    "citations-from-0": N_("A number counts the run's citations, from 0."),
    "context-from-0": N_("A number counts the passages that the system saw, from 0."),
    "retrieved-from-0": N_("A number counts the retrieved passages, from 0."),
}
_Found = tuple[Brackets, str, CitedName, Source | None]  # with the text that the brackets are in
_MOST_STYLES = 8  # that the notes describe


class GivenClaim(Struct, frozen=True, gc=False):
    text: str
    start: int | None
    end: int | None
    citations: list[Source] | None  # None leaves it to the markers


class Untied(Struct, frozen=True, gc=False):
    """An answer that has its sources, but no claims yet."""

    dossier: Dossier
    answer: Answer
    cut: Cut
    claims: list[GivenClaim]
    counts_citations: bool  # false where the run's citations are themselves numbers of passages


def pattern_of(options: ImportOptions) -> re.Pattern[str] | None:
    try:
        return re.compile(options.citation_pattern) if options.citation_pattern else None
    except re.error as error:
        raise Refused(_("The citation pattern is no regular expression: %(why)s.", why=error)) from None


def tie(answers: list[Untied], options: ImportOptions) -> list[str]:
    """Fill in each answer's claims and markers. Returns the notes for the user."""
    if options.citation_numbers not in (None, *NUMBERINGS):
        raise Refused(_("Citation numbers can count: %(known)s.", known=", ".join(NUMBERINGS)))
    tying = _Tying(options, answers)
    found = [tying.read(untied) for untied in answers]
    for untied, (reading, in_answer, in_claims) in zip(answers, found, strict=True):
        of_claim = {place: tying.markers(untied, reading, each) for place, each in in_claims.items()}
        _fill(untied, reading, tying.markers(untied, reading, in_answer), of_claim)
    return tying.notes()


def _fill(untied: Untied, reading: Reading, found: list[Marker], unquoted: dict[int, list[Marker]]) -> None:
    """`unquoted` has the markers of those claims that do not quote the answer, by their position."""
    answer = untied.answer
    spans = [(c.start, c.end) for c in untied.claims if c.start is not None and c.end is not None]
    placed = iter(of_claims(untied.cut.parts, found, spans))
    for position, given in enumerate(untied.claims, 1):
        own = unquoted[position] if position in unquoted else next(placed)
        citations = sources_of(own) if given.citations is None else given.citations
        if given.citations is not None and len(citations) >= len({marker.name for marker in own}):
            # The run's own word outranks our reading.
            found = [marker for marker in found if marker not in own or marker.source in citations]
            own = []
        answer.claims.append(
            Claim(0, given.text, given.start, given.end, citations, position, invented_of(own))
        )
    assert answer.markers is not None
    answer.markers.extend(found)
    has_more = len(untied.cut.parts) > len(untied.claims)
    if has_more and not answer.citations and all(claim.citations is None for claim in untied.claims):
        # What only its list of sources names, the answer cites as a whole.
        by_claims = answer.cited
        docs = {untied.dossier.doc_of(source) for source in by_claims}
        named = dict.fromkeys([*sources_of(found), *reading.listed()])
        if rest := [source for source in named if source not in by_claims and source not in docs]:
            answer.citations.extend([*by_claims, *rest])


def _reading(untied: Untied) -> Reading:
    answer, chunks = untied.answer, untied.dossier.chunks
    retrieved = [hit.source for hit in answer.retrieved]
    known = [
        Citable(source, doc_id=source)
        if isinstance(source, str)
        else Citable(
            source, (chunk := chunks[source]).id, chunk.doc_id, chunk.title, chunk.url, chunk.location
        )
        for source in dict.fromkeys([*answer.context, *answer.citations, *retrieved])
    ]
    listed = answer.citations if untied.counts_citations else []
    lists = {"citations": listed, "context": answer.context, "retrieved": retrieved}
    return Reading(answer.text or "", untied.cut, lists, known)


class _Tying:
    """Reads all of a file's markers, then ties them with the numberings that fit. It counts for the notes."""

    def __init__(self, options: ImportOptions, answers: list[Untied]) -> None:
        self._pattern, self._stated = pattern_of(options), options.citation_numbers
        # Without any sources, a marker cannot be told from an invented one.
        self._has_sources = any(each.answer.sources for each in answers)
        self._has_lists = any(each.counts_citations and each.answer.citations for each in answers)
        self._meanings: dict[str, list[Meanings]] = defaultdict(list)
        self._contradicted: dict[str, Counter[str]] = defaultdict(Counter)
        self._numberings: dict[str, Numbering] = {}
        self._counts: Counter[tuple[str, str]] = Counter()
        self._examples: dict[tuple[str, str], dict[str, str]] = {}

    def read(self, untied: Untied) -> tuple[Reading, list[_Found], dict[int, list[_Found]]]:
        """The references in the answer, and in each claim that does not quote it."""
        reading = _reading(untied)
        in_claims = {
            position: self._read(untied, reading, claim.text, markers.find(claim.text, self._pattern))
            for position, claim in enumerate(untied.claims, 1)
            if claim.start is None or claim.end is None
        }
        return reading, self._read(untied, reading, reading.text, untied.cut.brackets), in_claims

    def _read(self, untied: Untied, reading: Reading, text: str, wrapped: list[Brackets]) -> list[_Found]:
        found = []
        given = {claim.end: claim.citations for claim in untied.claims if claim.citations}
        for brackets in wrapped:
            start, end, style = brackets.start, brackets.end, brackets.style
            resolved = reading.resolve(brackets) if self._has_sources else None
            if resolved is None and (brackets.certain or not style.startswith(("round", "address"))):
                self._count(("untied", ""), untied, text[start:end])
            # A numbering must also agree with what the run itself gives for the claim, or for the answer.
            expected = given.get(start) or given.get(end) or given.get(end + 1) or untied.answer.citations
            for reference, source in resolved or ():
                found.append((brackets, text, reference, source))
                if reference.number is not None:
                    self._meanings[style].append(meanings := reading.meanings(reference.number))
                    for name, meant in zip(TRIED, meanings, strict=True) if expected else ():
                        self._contradicted[style][name] += meant is not None and meant not in expected
        return found

    def markers(self, untied: Untied, reading: Reading, found: list[_Found]) -> list[Marker]:
        tied, counted = [], None
        for brackets, text, reference, source in found:
            kind = "name", ""
            if reference.number is not None:
                kind = "number", brackets.style
                source = reading.counted(reference.number, self._numbering(brackets.style).name)
            tied.append(Marker(brackets.start, brackets.end, reference.written, source))
            if counted != (brackets.start, reference.written):  # a page with two passages is one citation
                counted, written = (brackets.start, reference.written), text[brackets.start : brackets.end]
                self._count(("invented", "") if source is None else kind, untied, written, source or "")
        return tied

    def _numbering(self, style: str) -> Numbering:
        if self._stated:
            return Numbering(self._stated, [])
        if style not in self._numberings:
            self._numberings[style] = best_numbering(self._meanings[style], self._contradicted[style])
        return self._numberings[style]

    def _count(self, kind: tuple[str, str], untied: Untied, written: str, source: Source = "") -> None:
        self._counts[kind] += 1
        if kind not in self._examples:
            if isinstance(source, int):
                chunk = untied.dossier.chunks[source]
                text = chunk.text or ""
                opening = f"{text[:40]}…" if len(text) > 40 else text
                source = opening if chunk.id == f"text-{chunk.hash}" else chunk.id
            case = called(untied.dossier.case)
            self._examples[kind] = {"marker": written[:80], "case": case, "source": " ".join(source.split())}

    def notes(self) -> list[str]:
        tied = [kind for kind, _count in self._counts.most_common() if kind[0] in ("number", "name")]
        notes = [self._tied_note(kind) for kind in tied[:_MOST_STYLES]]
        if count := self._counts["invented", ""]:
            note = ngettext(
                "%(num)d citation names no source of its answer, so it counts as invented: “%(marker)s” in "
                "the case “%(case)s”.",
                "%(num)d citations name no source of their answer, so they count as invented, such as "
                "“%(marker)s” in the case “%(case)s”.",
                count,
                **self._examples["invented", ""],
            )
            notes.append(note)
        if count := self._counts["untied", ""]:
            note = ngettext(
                "%(num)d text in brackets could not be tied to a source, and stays text: “%(marker)s” in the "
                "case “%(case)s”. If it is a citation, give the passages' names, or --citation-pattern.",
                "%(num)d texts in brackets could not be tied to a source, and stay text, such as "
                "“%(marker)s” in the case “%(case)s”. If they are citations, give the passages' names, or "
                "--citation-pattern.",
                count,
                **self._examples["untied", ""],
            )
            notes.append(note)
        if self._pattern and not self._counts:
            notes.append(_("The citation pattern matches nothing in these answers."))
        return notes

    def _tied_note(self, kind: tuple[str, str]) -> str:
        note = ngettext(
            "Tied %(num)d citation: “%(marker)s” in the case “%(case)s” cites “%(source)s”.",
            "Tied %(num)d citations like this one: “%(marker)s” in the case “%(case)s” cites “%(source)s”.",
            self._counts[kind],
            **self._examples[kind],
        )
        if kind[0] == "name":
            return note
        name, rivals = self._numbering(kind[1])
        if not self._has_lists:
            name, *rivals = (each.replace("citations", "context") for each in (name, *rivals))
        sentences = [note, translate(_MEANINGS[name])]
        if rivals:
            other = _(
                "Other numberings fit too. If this one is wrong, undo the import and give "
                "--citation-numbers %(others)s.",
                others=" / ".join(rivals),
            )
            sentences.append(other)
        return " ".join(sentences)
