"""One corpus version's chunks by doc, and the text that it adds to an earlier one."""

from functools import cache

from annotator.model.records import Chunk
from annotator.rechunking.exact_match import Occurrence, Passages
from annotator.store import Project, chunks
from annotator.text.stop_words import QUESTION_WORD
from annotator.text.words import content_words, folded, paired

LEAST_SHARE = 1 / 3  # of a question's words, for a passage that may answer it
STEM = 5  # a word is sought by its first letters, so that "insured" finds "insurance"


class CorpusVersion:
    """Chunks that only a run brought are no part of it."""

    def __init__(self, project: Project, key: int) -> None:
        self.key = key
        self.docs: dict[str | None, list[Chunk]] = {}
        listed = chunks.listed_keys(project, key)
        for chunk in chunks.in_corpus(project, key):
            if chunk.key in listed:
                self.docs.setdefault(chunk.doc_id, []).append(chunk)
        self._passages, self._new_text = cache(self._read), cache(self._read_new_text)

    @property
    def is_whole(self) -> bool:
        """A version that exported gold brought holds only that gold's evidence."""
        return self.key > 0

    def around(self, chunk: Chunk) -> Passages:
        """The chunk's doc in this version, or all of the version where either names no doc."""
        return self._passages(None if self.docs.keys() == {None} else chunk.doc_id)

    def added_at(self, place: Occurrence, earlier: "CorpusVersion", margin: int) -> list[str]:
        """The new sentences at a place of this version, or within `margin` sentences of it."""
        sentences = self.around(place.chunk).doc.sentences(place, margin)
        return list(filter(earlier.around(place.chunk).doc.lacks, sentences))

    def may_answer(self, question: str, earlier: "CorpusVersion") -> Chunk | None:
        """The chunk whose new text shares most words with the question, if it shares enough."""
        asked = content_words(QUESTION_WORD.sub(" ", question))
        words = {piece[:STEM] for word in asked for piece in paired(word) if len(piece) > 1}
        shared = ((sum(word in text for word in words), chunk) for chunk, text in self._new_text(earlier))
        count, best = max(shared, key=lambda pair: pair[0], default=(0, None))
        return best if count and count >= LEAST_SHARE * len(words) else None

    def _read_new_text(self, earlier: "CorpusVersion") -> list[tuple[Chunk, str]]:
        known = {chunk.hash for doc in earlier.docs.values() for chunk in doc}
        is_only_recut = cache(lambda now, before: now.doc.reads_like(before.doc))
        unknown = (chunk for doc in self.docs.values() for chunk in doc if chunk.hash not in known)
        changed = (chunk for chunk in unknown if not is_only_recut(self.around(chunk), earlier.around(chunk)))
        added = ((chunk, self.added_at(Occurrence.whole(chunk), earlier, margin=0)) for chunk in changed)
        return [(chunk, folded(" ".join(sentences))) for chunk, sentences in added if sentences]

    def _read(self, doc: str | None) -> Passages:
        docs = [self.docs.get(doc, [])] if doc else self.docs.values()
        return Passages([chunk for its in docs for chunk in sorted(its, key=lambda c: c.start or 0)])
