"""Finding passages that the retriever missed, and reading one in its document."""

import time
from collections.abc import Iterable
from contextlib import suppress
from typing import NoReturn

import numpy as np

from annotator.model.records import Chunk
from annotator.store import Project, StorageFault, chunks, search
from annotator.text.stop_words import QUESTION_WORD, STOP_WORD
from annotator.text.words import content_words, found_in, paired

BATCH = 100  # chunks indexed in one transaction: few, so that a save never waits long
SMALL_BACKLOG = 2000  # a search indexes this many itself rather than miss them
NEIGHBOURS = 5


def keep_indexed(project: Project) -> NoReturn:
    """Index what imports bring, this process's or another's. The backlog is stored, so a restart resumes."""
    while True:
        indexed = 0
        with suppress(StorageFault):  # saves report it, and this tries again
            indexed = search.index_some(project, BATCH)
        time.sleep(0.005 if indexed else 1)


def find(project: Project, query: str, most: int = 10) -> list[Chunk]:
    if 0 < search.backlog(project) <= SMALL_BACKLOG:
        search.index_some(project, SMALL_BACKLOG)
    # Words that only ask would find every other question in the corpus.
    words = (word for word in QUESTION_WORD.sub(" ", query).split() if not STOP_WORD.fullmatch(word))
    return search.find(project, " ".join(words) or query, most)


def best_in_doc(project: Project, corpus: int, doc_id: str, texts: Iterable[str]) -> list[Chunk]:
    """What to show of a doc of which no passage was named: for each text, the passage most like it."""
    doc = chunks.in_doc(project, corpus, doc_id)
    words_of = [{piece for word in content_words(text) for piece in paired(word)} for text in texts]
    wanted = set[str]().union(*words_of)
    has = {word: np.zeros(len(doc), bool) for word in wanted}  # whether each passage has the word
    for place, chunk in enumerate(doc):
        for word in found_in(chunk.text or "", wanted):
            has[word][place] = True

    def best(words: set[str]) -> Chunk:
        return doc[int(np.sum([has[word] for word in words], axis=0).argmax())]

    return list(dict.fromkeys(map(best, words_of))) if doc else []


def among_neighbours(project: Project, chunk: Chunk) -> list[Chunk]:
    """The chunk, with those before and after it in its document."""
    doc = chunks.in_doc(project, chunk.corpus, chunk.doc_id) if chunk.doc_id else []
    place = next((place for place, other in enumerate(doc) if other.hash == chunk.hash), None)
    return [chunk] if place is None else doc[max(place - NEIGHBOURS, 0) : place + NEIGHBOURS + 1]
