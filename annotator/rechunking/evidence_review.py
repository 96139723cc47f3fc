"""The queue of evidence that did not follow its text. A fuzzy match is only ever a proposal to a person."""

import re
from collections.abc import Iterable
from difflib import SequenceMatcher
from typing import Literal, NamedTuple

from msgspec.structs import replace

from annotator.errors import Refused
from annotator.labelling import passage_search
from annotator.language import _
from annotator.model.gold import final_gold
from annotator.model.key_points import joined, point_id, rival_lists, working_list
from annotator.model.records import (
    Case,
    Chunk,
    Dossier,
    Item,
    KeyPoint,
    Label,
    PointList,
    Quote,
    Rater,
    Ruling,
)
from annotator.rechunking.carrying import wanted_docs
from annotator.rechunking.exact_match import WORD, Occurrence, has_term
from annotator.rechunking.quotes import anchored, repointed
from annotator.store import Project, cases, chunks, dossiers, evidence, labels, tasks
from annotator.store.evidence import Piece, Review
from annotator.text.number_words import NUMBER
from annotator.text.quotes import locate

MOST_PROPOSALS = 3
LEAST_RUN = 3  # so many tokens in a row are no chance match
_TOKEN = re.compile(rf"{NUMBER.pattern}|{WORD}|\S")

TextChange = tuple[Literal["same", "old", "new"], str]


class Proposal(NamedTuple):
    place: Occurrence  # the part of a current chunk that is most like the evidence
    diff: list[TextChange]
    likeness: float  # the share of the evidence's tokens that stand there


class Kept(NamedTuple):
    """A current chunk that a person takes for the evidence, with the words to quote if it was a quote."""

    chunk: int
    grade: str
    quote: str = ""


def waiting(project: Project) -> list[tuple[Case, Review]]:
    by_key = {case.key: case for case in cases.load(project)}
    return [(by_key[review.piece.case], review) for review in evidence.reviews(project) if not review.decided]


def points_quoting(dossier: Dossier, piece: Piece) -> list[KeyPoint]:
    points = working_list(dossier).points
    return [point for point in points if any(_is_piece(dossier, quote, piece) for quote in point.evidence)]


def _is_piece(dossier: Dossier, quote: Quote, piece: Piece) -> bool:
    there = anchored(dossier, quote, dossier.chunks[piece.chunk].corpus)
    return (there.text, there.chunk) == (piece.quote, piece.chunk)


def proposals(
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
        return Proposal(Occurrence(chunk, 0, len(new)), [("same", new)], 0)
    # An edit may lie before the first run or after the last, so take in as many tokens as stood there.
    first, last = runs[0], runs[-1]
    now = now[max(0, first.b - first.a) : last.b + len(was) - last.a]
    place = Occurrence(chunk, now[0].start(), now[-1].end())
    return Proposal(place, _diff(was, now), sum(block.size for block in runs) / len(was))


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


def decide(
    project: Project,
    person: Rater,
    key: int,
    kept: list[Kept],
    reworded: dict[str, str] | None = None,
    expected_answer: str | None = None,
) -> None:
    """With nothing `kept` the evidence is gone. A key point that is reworded to nothing is dropped."""
    with project.writing():
        piece = next((r.piece for r in evidence.reviews(project) if r.key == key and not r.decided), None)
        if piece is None:
            raise Refused(_("This evidence has been reviewed already."))
        [dossier] = dossiers.load(project, [piece.case])
        quotes = [_checked(project, dossier, piece, choice) for choice in kept]
        cases.add_to_pool(project, {(piece.case, choice.chunk): True for choice in kept})
        gold = final_gold(dossier, tasks.load(project)).values
        items = ((Item("relevance", piece.case, source=choice.chunk), choice.grade) for choice in kept)
        # A chunk that holds the whole answer does so whatever else it holds.
        raised = ((item, grade) for item, grade in items if gold.get(item) != "complete")
        labels.add(project, (Label(item, person.key, grade, "carried") for item, grade in raised))
        lists = repointed(dossier.point_lists, lambda q: quotes if _is_piece(dossier, q, piece) else [q])
        evidence.save_quotes(project, lists)
        evidence.close_reviews(project, [key], person.key)
        if piece.fate in ("removed", "doc_removed"):
            _retire_doc(project, person, dossier, dossier.doc_of(piece.chunk))
        _reword(project, person, piece.case, reworded or {}, expected_answer)


def _retire_doc(project: Project, person: Rater, dossier: Dossier, doc: str | None) -> None:
    """No run can retrieve or cite a doc that is gone, so a ruling stops gold from asking for it."""
    if doc and not chunks.in_doc(project, dossier.corpus, doc):
        known, reason = tasks.load(project), _("The document is no longer in the corpus.")
        asking = (item for item in wanted_docs(final_gold(dossier, known), known) if item.source == doc)
        for item in asking:
            worst = known[item.task].scale[0]
            ruling = Ruling(item, person.key, worst, "people", False, reason, "outdated_evidence")
            labels.add_rulings(project, [ruling])


def _checked(project: Project, dossier: Dossier, piece: Piece, choice: Kept) -> Quote:
    chunk = chunks.get(project, choice.chunk)
    if chunk is None or chunk.corpus != dossier.corpus:
        raise Refused(_("That passage is not in the current corpus. Reload the page."))
    relevance = tasks.load(project)["relevance"]
    if choice.grade not in relevance.scale or not relevance.passes(choice.grade):
        raise Refused(_("Say whether the passage holds part of the answer or all of it."))
    text = chunk.text or ""
    span = locate(text, choice.quote) if piece.quote else (0, len(text))
    if span is None:
        raise Refused(_("“%(quote)s” is not in that passage. Copy its words exactly.", quote=choice.quote))
    return Occurrence(chunk, *span).quote


def _reword(project: Project, person: Rater, case: int, texts: dict[str, str], expected: str | None) -> None:
    """Where the facts changed with the text, so must what a right answer says."""
    [dossier] = dossiers.load(project, [case])
    before = working_list(dossier)
    points = []
    for point in before.points:
        text = texts.get(point.id, point.text).strip()
        if text.split() == point.text.split():
            points.append(point)
        elif text:
            terms = _still_said(point.terms, point.text, text)
            points.append(replace(point, id=point_id(text, dossier.point_lists), text=text, terms=terms))
    if expected is None or expected.split() == before.expected_answer.split():
        was_written = before.expected_answer != joined(before.points)
        expected = before.expected_answer if was_written else joined(points)
    after = replace(before, points=points, expected_answer=expected)
    if after == before:
        return
    if rival_lists(dossier):
        raise Refused(_("This case's key points are disputed. Merge them under Review first."))
    terms = _still_said(before.must_terms, _words(before), _words(after))
    cases.add_point_lists(project, [PointList(case, person.key, "merged", points, expected.strip(), terms)])
    evidence.add_rewording(project, dossier.corpus)


def _words(points: PointList) -> str:
    return " | ".join([points.expected_answer, *(point.text for point in points.points)])


def _still_said(terms: tuple[str, ...], before: str, after: str) -> tuple[str, ...]:
    """A required term goes with the words that held it."""
    return tuple(term for term in terms if has_term(after, term) or not has_term(before, term))
