"""Passages that join a case from a search. Everyone who labels the case is then asked about them."""

from annotator.errors import Refused
from annotator.labelling import passage_search
from annotator.language import _
from annotator.model.records import Chunk, Dossier
from annotator.store import Project, cases, chunks

BEST_HITS = 5


def add(project: Project, dossier: Dossier, key: int) -> int:
    """Put a chunk that someone found into the pool, and give the key that it has in this case."""
    chunk = chunks.get(project, key)
    if chunk is None or chunk.corpus != dossier.corpus:
        raise Refused(_("That passage is no longer in the corpus. Search again."))
    own = _own_key(dossier, chunk)
    with project.writing():
        cases.add_to_pool(project, {(dossier.case.key, own): True})
    return own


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
