"""The queue of evidence that a new corpus version has put in doubt: deciding on a piece, and undoing that."""

from collections.abc import Mapping
from typing import NamedTuple

from msgspec.structs import replace

from annotator.errors import Refused
from annotator.language import _
from annotator.model.gold import final_gold
from annotator.model.key_points import rival_lists, working_list
from annotator.model.records import (
    Case,
    Dossier,
    Item,
    KeyPoint,
    Label,
    PointList,
    Quote,
    Rater,
    Ruling,
    text_hash,
)
from annotator.rechunking import rewording
from annotator.rechunking.carrying import wanted_docs
from annotator.rechunking.exact_match import Doc, Occurrence
from annotator.rechunking.quotes import anchored, repointed
from annotator.rechunking.rewording import NewFacts, numbers
from annotator.store import Project, cases, chunks, dossiers, evidence, labels, tasks
from annotator.store.evidence import Piece, Review, ReviewChanges
from annotator.text.number_words import AMOUNT
from annotator.text.quotes import locate
from annotator.text.terms import cut_off, occurrences


class Kept(NamedTuple):
    """A current chunk that a person takes for the evidence, with the words to quote if it was a quote."""

    chunk: int
    grade: str
    quote: str = ""


def waiting(project: Project) -> list[tuple[Case, Review]]:
    return [(case, review) for case, review in _with_cases(project) if not review.decided]


def undoable(project: Project) -> list[tuple[Case, Review]]:
    """The reviews that people have made since the corpus last changed, newest first."""
    corpus = chunks.current_corpus(project)
    made = [(case, r) for case, r in _with_cases(project) if r.changes and r.changes.corpus == corpus]
    return sorted(made, key=lambda pair: pair[1].decided or "")[::-1]


def _with_cases(project: Project) -> list[tuple[Case, Review]]:
    """A retired case's reviews come back when it is restored."""
    active = {case.key: case for case in cases.load(project) if not case.retired}
    return [(active[r.piece.case], r) for r in evidence.reviews(project) if r.piece.case in active]


def dossier_of(project: Project, case: int) -> Dossier:
    return dossiers.load(project, [case])[0]


def points_quoting(dossier: Dossier, piece: Piece) -> list[KeyPoint]:
    points = working_list(dossier).points
    return [point for point in points if any(_is_piece(dossier, quote, piece) for quote in point.evidence)]


def _is_piece(dossier: Dossier, quote: Quote, piece: Piece) -> bool:
    there = anchored(dossier, quote, dossier.chunks[piece.chunk].corpus)
    return (there.text, there.chunk) == (piece.quote, piece.chunk)


def decide(
    project: Project,
    person: Rater,
    key: int,
    kept: list[Kept],
    points: Mapping[str, NewFacts],
    answer: NewFacts | None,
    revision: str | None = None,
) -> None:
    """With nothing `kept`, no passage holds the evidence. `revision` is that of the words on the page."""
    with project.writing():
        piece = next((r.piece for r in evidence.reviews(project) if r.key == key and not r.decided), None)
        if piece is None:
            raise Refused(_("This evidence has been reviewed already."))
        before, answer = dossier_of(project, piece.case), answer or NewFacts()
        if revision not in (None, rewording.revision(before)):
            raise Refused(
                _("This case was changed after you opened it. Read it as it is now, and save again.")
            )
        quotes = [_checked(project, before, piece, choice) for choice in kept]
        if kept and not piece.is_new_text:
            _check_agreement(project, before, piece, quotes, rewording.reworded(before, points, answer))
        _grade(project, person, before, kept)
        moved = repointed(before.point_lists, lambda q: quotes if _is_piece(before, q, piece) else [q])
        evidence.save_quotes(project, {listed.key: listed.points for listed in moved})
        if piece.fate in ("removed", "doc_removed"):
            _retire_doc(project, person, before, before.doc_of(piece.chunk))
        if piece.fate == "may_answer" and kept:
            _rule(
                project,
                person,
                Item("answerable", piece.case),
                "yes",
                _("New text in the corpus answers it."),
            )
        _reword(project, person, piece.case, points, answer)
        evidence.close_reviews(project, [key], person.key)
        evidence.save_changes(project, key, _changes(project, before))


def undo(project: Project, person: Rater, key: int) -> None:
    """Put the evidence back in the queue, and the case's gold back as it was."""
    with project.writing():
        review = next((review for review in evidence.reviews(project) if review.key == key), None)
        if review is None or (changes := review.changes) is None:
            raise Refused(_("This review has been undone already."))
        dossier = dossier_of(project, review.piece.case)
        if changes.state != _state(project, dossier):
            raise Refused(
                _("The case has changed since this review. Undo its later reviews or merges first.")
            )
        for added in (label for label in dossier.labels if label.key in changes.labels):
            stand_ins = (la for la in dossier.labels if la.origin in ("fallback", "carried"))
            values = [None, *(la.value for la in stand_ins if la.item == added.item and la.key < added.key)]
            labels.add(project, [Label(added.item, person.key, values[-1], "carried")])
        for item in {ruling.item for ruling in dossier.rulings if ruling.key in changes.rulings}:
            *earlier, latest = (ruling for ruling in dossier.rulings if ruling.item == item)
            if latest.cause == "outdated_evidence":  # another lead's later ruling stays
                values = [None, *(ruling.value for ruling in earlier if ruling.key < min(changes.rulings))]
                _rule(project, person, item, values[-1], _("The review of the evidence was undone."))
        if changes.point_list:
            cases.add_point_lists(project, [PointList(dossier.case.key, person.key, "unmerged", [])])
            evidence.remove_rewording(project, changes.point_list)
        evidence.save_quotes(project, changes.former_points)
        evidence.reopen_review(project, key)


def _changes(project: Project, before: Dossier) -> ReviewChanges:
    after = dossier_of(project, before.case.key)
    lists = zip(before.point_lists, after.point_lists, strict=False)
    return ReviewChanges(
        corpus=after.corpus,
        state=_state(project, after),
        labels=[label.key for label in after.labels[len(before.labels) :]],
        rulings=[ruling.key for ruling in after.rulings[len(before.rulings) :]],
        point_list=next((points.key for points in after.point_lists[len(before.point_lists) :]), None),
        former_points={old.key: old.points for old, new in lists if old != new},
    )


def _state(project: Project, dossier: Dossier) -> str:
    """A digest of all that undoing a review would overwrite."""
    decided = [r.key for r in evidence.reviews(project) if r.piece.case == dossier.case.key and r.decided]
    return text_hash(repr((dossier.corpus, working_list(dossier).key, rewording.revision(dossier), decided)))


def _check_agreement(
    project: Project, dossier: Dossier, piece: Piece, quotes: list[Quote], working: PointList
) -> None:
    """Where 7 became 17 in the evidence, the key points, the expected answer and the terms may not keep 7."""
    source = dossier.chunks[piece.chunk]
    passages = numbers(chunk.text for q in quotes if (chunk := chunks.get(project, q.chunk or 0)))
    if piece.quote:
        places = (Occurrence(source, *span) for span in occurrences(source.text or "", piece.quote))
        sentences = numbers(sentence for place in places for sentence in Doc([source]).sentences(place))
        lost = (numbers([piece.quote]) - numbers(q.text for q in quotes)) | (sentences - passages)
        resting = [p for p in working.points if any(_is_piece(dossier, q, piece) for q in p.evidence)]
        lost -= numbers(q.text for p in resting for q in p.evidence if not _is_piece(dossier, q, piece))
    else:
        lost, resting = numbers([source.text]) - passages, []
    resting += [point for point in working.points if not point.evidence]
    known = tasks.load(project)
    grades = final_gold(dossier, known).values.items()
    passing = (item.source for item, v in grades if item.task == "relevance" and known[item.task].passes(v))
    elsewhere = (key for key in passing if key and key not in {quote.chunk for quote in quotes})
    rewording.check_numbers(working, resting, lost - numbers(map(dossier.text_of, elsewhere)))


def _grade(project: Project, person: Rater, dossier: Dossier, kept: list[Kept]) -> None:
    case, gold = dossier.case.key, final_gold(dossier, tasks.load(project)).values
    cases.add_to_pool(project, {(case, choice.chunk): True for choice in kept})
    items = ((Item("relevance", case, source=choice.chunk), choice.grade) for choice in kept)
    # A chunk that holds the whole answer does so whatever else it holds.
    raised = ((item, grade) for item, grade in items if gold.get(item) != "complete")
    labels.add(project, (Label(item, person.key, grade, "carried") for item, grade in raised))


def _rule(project: Project, person: Rater, item: Item, value: str | None, reason: str) -> None:
    labels.add_rulings(
        project, [Ruling(item, person.key, value, "people", False, reason, "outdated_evidence")]
    )


def _retire_doc(project: Project, person: Rater, dossier: Dossier, doc: str | None) -> None:
    """No run can retrieve or cite a doc that is gone, so a ruling stops gold from asking for it."""
    if doc and not chunks.in_doc(project, dossier.corpus, doc):
        known, reason = tasks.load(project), _("The document is no longer in the corpus.")
        asking = (item for item in wanted_docs(final_gold(dossier, known), known) if item.source == doc)
        for item in asking:
            _rule(project, person, item, known[item.task].scale[0], reason)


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
    if piece.quote and any(cut_off(text, *span, AMOUNT)):
        raise Refused(
            _("“%(quote)s” begins or ends within a number. Quote the whole number.", quote=choice.quote)
        )
    return Occurrence(chunk, *span).quote


def _reword(
    project: Project, person: Rater, case: int, points: Mapping[str, NewFacts], answer: NewFacts
) -> None:
    dossier = dossier_of(project, case)
    after = rewording.reworded(dossier, points, answer)
    if after == working_list(dossier):
        return
    if rival_lists(dossier):
        raise Refused(_("This case's key points are disputed. Merge them under Review first."))
    cases.add_point_lists(project, [replace(after, rater=person.key, state="merged", reason="")])
    evidence.add_rewording(project, dossier.corpus)
