"""Passages that join a case from a search. Everyone who labels the case is then asked about them."""

from annotator.errors import Refused
from annotator.labelling import passage_search
from annotator.language import _
from annotator.model.records import Chunk, Dossier, Item, Rater
from annotator.store import Project, added_passages, cases, chunks

BEST_HITS = 5


def add(project: Project, person: Rater, dossier: Dossier, key: int) -> int:
    """Put a chunk that someone found into the pool, and give the key that it has in this case."""
    chunk = chunks.get(project, key)
    if chunk is None or chunk.corpus != dossier.corpus:
        raise Refused(_("That passage is no longer in the corpus. Search again."))
    own = _own_key(dossier, chunk)
    if own not in dossier.pool:
        with project.writing():
            added_passages.add(project, dossier.case.key, own, person.key)
    return own


def removable(project: Project, person: Rater, dossier: Dossier) -> set[int]:
    """The passages that this person added from a search. A lead may remove anyone's."""
    adders = added_passages.adders(project, dossier.case.key)
    return {chunk for chunk, adder in adders.items() if person.lead or adder == person.key}


def check_removable(project: Project, person: Rater, dossier: Dossier, chunk: int) -> None:
    if chunk not in removable(project, person, dossier):
        raise Refused(_("Only a passage that you added from a search can be removed."))
    item = Item("relevance", dossier.case.key, source=chunk)
    others = {la.rater: la.value for la in dossier.labels if la.item == item and la.rater != person.key}
    if any(others.values()) or any(ruling.item == item for ruling in dossier.rulings):
        raise Refused(_("Someone else has graded this passage, so it stays. Grade it as irrelevant."))


def add_best_hits(project: Project, dossier: Dossier) -> bool:
    """Add what a search for the question finds, and say whether any of it is new to the case."""
    hits = [
        hit for hit in passage_search.find(project, dossier.case.question, BEST_HITS) if not has(dossier, hit)
    ]
    if hits:
        with project.writing():
            cases.add_to_pool(project, {(dossier.case.key, _own_key(dossier, hit)): True for hit in hits})
    return bool(hits)


def has(dossier: Dossier, chunk: Chunk) -> bool:
    return _own_key(dossier, chunk) in dossier.pool


def _own_key(dossier: Dossier, chunk: Chunk) -> int:
    """The case may hold this text already, under a key of its own."""
    same = (
        own.key for own in dossier.chunks.values() if (own.corpus, own.hash) == (chunk.corpus, chunk.hash)
    )
    return next(same, chunk.key)
