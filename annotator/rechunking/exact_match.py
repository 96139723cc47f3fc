"""Where a text stands unchanged, white space aside, in a sentence that is unchanged too.

Nothing here is fuzzy: "15 days" is not "5 days", and "Not allowed abroad" is not "allowed abroad".
"""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator
from functools import cache, cached_property
from itertools import accumulate, pairwise, takewhile
from operator import eq
from typing import NamedTuple

from msgspec.structs import replace

from annotator.model.records import Chunk, Quote
from annotator.store.evidence import Fate
from annotator.text.number_words import AMOUNT
from annotator.text.terms import cut_off, occurrences, starts
from annotator.text.words import LETTER, squeezed

CONTEXT = 200  # characters on each side that tell two places with the same words apart
LEAST_OVERLAP = 4  # neighbouring chunks that share less than this do so by chance
PROBES = 8

_AMOUNT_OR_WORD = re.compile(f"{AMOUNT.pattern}|{LETTER}+", re.IGNORECASE)
# Only punctuation ends a sentence here, since a new chunker or PDF reader moves the line breaks.
_SENTENCE_END = re.compile(r"""(?:[。！？!?]|\.(?!(?<=\d\.)\d))[.。！？!?"'”’」)）]*""")
_DIGITS = re.compile(r"\d+")


class Occurrence(NamedTuple):
    chunk: Chunk
    start: int
    end: int

    @classmethod
    def whole(cls, chunk: Chunk) -> "Occurrence":
        text = chunk.text or ""
        return cls(chunk, len(text) - len(text.lstrip()), len(text.rstrip()))

    @property
    def quote(self) -> Quote:
        return Quote((self.chunk.text or "")[self.start : self.end], self.chunk.key, self.start, self.end)

    def in_sentences(self) -> "Occurrence":
        """The place with the rest of its sentences, as far as its chunk has them."""
        text = self.chunk.text or ""
        ends = [end.end() for end in _SENTENCE_END.finditer(text)]
        start = max((end for end in ends if end <= self.start), default=0)
        end = min((end for end in ends if end >= self.end), default=len(text))
        return Occurrence(self.chunk, end - len(text[start:end].lstrip()), end)

    def cuts(self) -> tuple[str, str]:
        """The rest of the words or numbers that the place begins and ends in."""
        return cut_off(self.chunk.text or "", self.start, self.end, _AMOUNT_OR_WORD)

    def surroundings(self) -> tuple[str, str]:
        """The text on each side, read outwards."""
        text = self.chunk.text or ""
        before, after = text[max(0, self.start - CONTEXT) : self.start], text[self.end : self.end + CONTEXT]
        return squeezed(before)[::-1], squeezed(after)


def _likeness(one: Occurrence, other: Occurrence) -> tuple[bool, int]:
    """Whether two places may be the same one, and how many characters around them agree."""
    sides = list(zip(one.surroundings(), other.surroundings(), strict=True))
    may_coincide = all(a.startswith(b) or b.startswith(a) for a, b in sides)
    return may_coincide, sum(sum(takewhile(bool, map(eq, a, b))) for a, b in sides)


def _overlap(before: str, text: str) -> int:
    """How many characters at the start of a chunk repeat the end of the one before."""
    shared = (len(before) - at for at in starts(before, text[:LEAST_OVERLAP]) if text.startswith(before[at:]))
    return next(shared, 0)


def _without_numbers(sentence: str) -> str:
    return _DIGITS.sub("0", squeezed(sentence))


class Doc:
    """A doc as it was before it was cut into chunks, read as sentences."""

    def __init__(self, chunks: list[Chunk]) -> None:
        texts = [chunk.text or "" for chunk in chunks]
        parts = [text[_overlap(before, text) :] for before, text in pairwise(["", *texts])]
        self.text = "".join(parts)
        ends = accumulate(map(len, parts))
        self._starts = {c.key: end - len(text) for c, text, end in zip(chunks, texts, ends, strict=True)}
        self.lacks = cache(self._lacks)  # in a doc without full stops, every chunk touches one long sentence

    @cached_property
    def _bounds(self) -> list[int]:
        return [0, *(end.end() for end in _SENTENCE_END.finditer(self.text)), len(self.text)]

    def reads_like(self, other: "Doc") -> bool:
        return "".join(self.text.split()) == "".join(other.text.split())

    def sentences(self, place: Occurrence, margin: int = 0) -> list[str]:
        """The sentences that the place touches, and `margin` more on each side."""
        if (start := self._starts.get(place.chunk.key)) is None:  # only a run brought the chunk
            return Doc([place.chunk]).sentences(place, margin)
        first = bisect_right(self._bounds, start + place.start) - 1 - margin
        last = bisect_left(self._bounds, start + place.end) + margin
        return self._between(self._bounds[max(0, first) : last + 1])

    def _lacks(self, sentence: str) -> bool:
        """Whether the sentence is new to this doc. One in which only digits changed is not."""
        return _without_numbers(sentence) not in self._known

    @cached_property
    def _known(self) -> set[str]:
        return set(map(_without_numbers, self._between(self._bounds)))

    def _between(self, bounds: Iterable[int]) -> list[str]:
        return list(filter(None, (self.text[start:end].strip() for start, end in pairwise(bounds))))


class Passages:
    """A doc's chunks in reading order, searched as one string."""

    def __init__(self, chunks: list[Chunk]) -> None:
        self.chunks = chunks

    @cached_property
    def _texts(self) -> list[str]:
        return [squeezed(chunk.text or "") for chunk in self.chunks]

    @cached_property
    def _joined(self) -> str:
        return "\n".join(self._texts)

    @cached_property
    def _starts(self) -> list[int]:
        return [0, *accumulate(len(text) + 1 for text in self._texts)]

    @cached_property
    def doc(self) -> Doc:
        return Doc(self.chunks)

    @cached_property
    def _by_text(self) -> dict[str | None, list[Chunk]]:
        found: dict[str | None, list[Chunk]] = {}
        for text, chunk in zip(self._texts, self.chunks, strict=True):
            for name in (text, chunk.hash):
                found.setdefault(name, []).append(chunk)
        return found

    def identical(self, chunk: Chunk) -> list[Chunk]:
        name = squeezed(chunk.text) if chunk.text else chunk.hash
        return self._by_text.get(name, []) if name else []

    def places(self, text: str) -> Iterator[Occurrence]:
        indexes = (bisect_right(self._starts, at) - 1 for at in starts(self._joined, squeezed(text)))
        for chunk in (self.chunks[index] for index in dict.fromkeys(indexes)):
            yield from (Occurrence(chunk, *span) for span in occurrences(chunk.text or "", text))

    def holding(self, source: Chunk, former: "Passages") -> list[Occurrence]:
        """Where the whole text of `source`, one of the `former` passages, stands now."""
        twins = list(map(Occurrence.whole, self.identical(source)))
        return twins or self._unchanged(Occurrence.whole(source), former)

    def follow(self, quote: str, source: Chunk, former: "Passages") -> list[Occurrence]:
        """Where a quote from `source`, one of the `former` passages, stands now: once for each chunk.

        The same sentence may have stood in several places. The text around them says which is the quote's.
        """
        there = sorted(Passages([source]).places(quote), key=Occurrence.cuts)
        own = there[0] if there else Occurrence.whole(replace(source, key=0, text=quote))
        places = self._unchanged(own, former)
        others = [p for p in former.places(quote) if not _likeness(p, own)[0]] if places else []
        found: dict[int, Occurrence] = {}
        for place in places:
            if all(_likeness(place, own) >= _likeness(place, other) for other in others):
                found.setdefault(place.chunk.key, place)
        return list(found.values())

    def _unchanged(self, own: Occurrence, former: "Passages") -> list[Occurrence]:
        """The places with the words of `own`, in the same sentences or in an identical chunk."""
        twins, sentences = self.identical(own.chunk), squeezed("".join(former.doc.sentences(own)))
        return [
            place
            for place in self.places(own.quote.text)
            if (place.chunk in twins and place.cuts() == own.cuts())
            or squeezed("".join(self.doc.sentences(place))) == sentences
        ]

    @cached_property
    def _uncut(self) -> str:
        return squeezed(self.doc.text)

    def fate(self, text: str) -> Fate:
        """What became of a text that did not follow. It only tells the reviewer what to expect."""
        wanted = squeezed(text)
        if wanted in self._uncut and wanted not in self._joined:
            return "split"
        size = min(12, len(wanted) // 3 + 1)
        probes = ((len(wanted) - size) * step // (PROBES - 1) for step in range(PROBES))
        found = sum(wanted[start : start + size] in self._joined for start in probes)
        return "edited" if found >= PROBES / 4 else "removed"
