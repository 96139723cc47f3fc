"""The current passages that are most like a piece of evidence. A person chooses among them."""

import re
from collections.abc import Iterable
from difflib import SequenceMatcher
from typing import Literal, NamedTuple

from annotator.labelling import passage_search
from annotator.model.records import Chunk, Dossier
from annotator.rechunking.exact_match import Occurrence, Passages
from annotator.store import Project, chunks
from annotator.store.evidence import Piece
from annotator.text.number_words import NUMBER
from annotator.text.words import LETTER

MOST_PROPOSALS = 3
LEAST_RUN = 3  # so many tokens in a row are no chance match
_TOKEN = re.compile(rf"{NUMBER.pattern}|{LETTER}+|\S")

TextChange = tuple[Literal["around", "same", "old", "new"], str]


class Proposal(NamedTuple):
    place: Occurrence  # the part of a current chunk that is most like the evidence
    likeness: float  # the share of the evidence's tokens that stand there

    def changes_from(self, source: Chunk, quote: str | None) -> list[TextChange]:
        """All of the chunk's text. Whole sentences are compared, since a "not" may stand outside a quote."""
        text, now = self.place.chunk.text or "", self.place.in_sentences()
        if not self.likeness:
            return [("same", text)]
        there = next(Passages([source]).places(quote), None) if quote else None
        old = there.in_sentences().quote.text if there else quote or source.text or ""
        now = now if there else self.place
        changes = _diff(list(_TOKEN.finditer(old)), list(_TOKEN.finditer(now.quote.text)))
        return [("around", text[: now.start]), *changes, ("around", text[now.end :])]


def propose(
    project: Project, dossier: Dossier, piece: Piece, query: str = "", ticked: Iterable[int] = ()
) -> list[Proposal]:
    """The passages that the person has ticked so far, then the closest others."""
    text = piece.quote or dossier.text_of(piece.chunk) or ""
    kept = [_proposal(text, chunk) for key in ticked if (chunk := chunks.get(project, key))]
    closest = _closest(project, dossier, dossier.chunks[piece.chunk], text, query)
    return list({proposal.place.chunk.key: proposal for proposal in kept + closest}.values())


def _closest(project: Project, dossier: Dossier, source: Chunk, text: str, query: str) -> list[Proposal]:
    """The closest passages of the same doc, or of a search where the doc is gone or the person asks."""
    from rapidfuzz import fuzz, process

    if not (text or query):
        namesake = chunks.listed(project, dossier.corpus, source.id)
        return [_proposal(text, namesake)] if namesake else []
    found = [] if query or not source.doc_id else chunks.in_doc(project, dossier.corpus, source.doc_id)
    found = found or passage_search.find(project, query or text)
    if not query:
        texts = [chunk.text for chunk in found]
        found = [found[hit[2]] for hit in process.extract(text, texts, scorer=fuzz.partial_ratio, limit=8)]
    proposed = [_proposal(text, chunk) for chunk in found[:8]]
    if query:
        return proposed
    proposed.sort(key=lambda proposal: -proposal.likeness)
    return proposed[:1] + [proposal for proposal in proposed[1:MOST_PROPOSALS] if proposal.likeness]


def _proposal(old: str, chunk: Chunk) -> Proposal:
    new = chunk.text or ""
    was, now = list(_TOKEN.finditer(old)), list(_TOKEN.finditer(new))
    blocks = _matcher(was, now).get_matching_blocks()
    runs = [block for block in blocks if block.size >= min(LEAST_RUN, len(was) // 4 + 1)]
    if not runs:
        return Proposal(Occurrence(chunk, 0, len(new)), 0)
    # An edit may lie before the first run or after the last, so take in as many tokens as stood there.
    first, last = runs[0], runs[-1]
    now = now[max(0, first.b - first.a) : last.b + len(was) - last.a]
    place = Occurrence(chunk, now[0].start(), now[-1].end())
    return Proposal(place, sum(block.size for block in runs) / len(was))


def _matcher(was: list[re.Match[str]], now: list[re.Match[str]]) -> SequenceMatcher[str]:
    return SequenceMatcher(None, [t[0] for t in was], [t[0] for t in now], autojunk=len(now) > 2000)


def _diff(was: list[re.Match[str]], now: list[re.Match[str]]) -> list[TextChange]:
    def words(tokens: list[re.Match[str]], first: int, last: int) -> str:
        end = tokens[last].start() if last < len(tokens) else tokens[-1].end()
        return tokens[0].string[tokens[first].start() : end] if first < last else ""

    changes: list[TextChange] = []
    for operation, a, a_end, b, b_end in _matcher(was, now).get_opcodes():
        if operation == "equal":
            changes.append(("same", words(now, b, b_end)))
        else:
            changes += [("old", words(was, a, a_end)), ("new", words(now, b, b_end))]
    return [change for change in changes if change[1]]
