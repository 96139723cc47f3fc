"""Where a text stands unchanged, white space aside. Nothing here is fuzzy: 15 days is not 5 days."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from functools import cached_property
from itertools import accumulate, pairwise, takewhile
from operator import eq
from typing import NamedTuple

from msgspec.structs import replace

from annotator.model.records import Chunk, Quote
from annotator.rechunking.substrings import Substrings
from annotator.store.evidence import Fate
from annotator.text.number_words import AMOUNT
from annotator.text.terms import has_term as has_term
from annotator.text.words import LETTER
from annotator.text.words import amounts as amounts
from annotator.text.words import squeezed as squeezed

CONTEXT = 200  # characters on each side that tell two places with the same words apart
LEAST_OVERLAP = 4  # neighbouring chunks that share less than this do so by chance
PROBES = 8

_AMOUNTS, WORD = AMOUNT, LETTER + "+"
_AMOUNTS_AND_WORDS = re.compile(f"{AMOUNT.pattern}|{WORD}", re.I)
_KEPT = re.compile(r"\S|(?<=\d)\s+(?=\d)")


class Occurrence(NamedTuple):
    chunk: Chunk
    start: int
    end: int

    @property
    def quote(self) -> Quote:
        return Quote((self.chunk.text or "")[self.start : self.end], self.chunk.key, self.start, self.end)

    def cuts(self, tokens: re.Pattern[str]) -> tuple[str, str]:
        """The rest of the tokens that the place begins or ends within."""
        text, before, after = self.chunk.text or "", "", ""
        for token in tokens.finditer(text, max(0, self.start - CONTEXT), self.end + CONTEXT):
            if token.start() < self.start < token.end():
                before = text[token.start() : self.start]
            if token.start() < self.end < token.end():
                after = text[self.end : token.end()]
        return squeezed(before), squeezed(after)

    def surroundings(self) -> tuple[str, str]:
        """The text on each side, read outwards."""
        text = self.chunk.text or ""
        before, after = text[max(0, self.start - CONTEXT) : self.start], text[self.end : self.end + CONTEXT]
        return squeezed(before)[::-1], squeezed(after)


def _shared(one: Occurrence, other: Occurrence) -> int:
    sides = zip(one.surroundings(), other.surroundings(), strict=True)
    return sum(sum(takewhile(bool, map(eq, a, b))) for a, b in sides)


def _may_coincide(one: Occurrence, other: Occurrence) -> bool:
    sides = zip(one.surroundings(), other.surroundings(), strict=True)
    return all(a.startswith(b) or b.startswith(a) for a, b in sides)


class Passages:
    """Some chunks in reading order, searched as one string."""

    def __init__(self, chunks: list[Chunk]) -> None:
        self.chunks = chunks
        self._texts = [squeezed(chunk.text or "") for chunk in chunks]
        self._joined = Substrings("\n".join(self._texts))
        self._starts = [0, *accumulate(len(text) + 1 for text in self._texts)]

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
        wanted = squeezed(text)
        for found in sorted(self._joined.starts(wanted)):
            index = bisect_right(self._starts, found) - 1
            chunk, first = self.chunks[index], found - self._starts[index]
            offsets = [kept.start() for kept in _KEPT.finditer(chunk.text or "")]
            yield Occurrence(chunk, offsets[first], offsets[first + len(wanted) - 1] + 1)

    def holding(self, text: str, numbers: re.Pattern[str] = _AMOUNTS) -> list[Chunk]:
        """The chunks with this whole text. It may begin or end within a word, but not within a number."""
        return list(dict.fromkeys(p.chunk for p in self.places(text) if not any(p.cuts(numbers))))

    def follow(self, quote: str, source: Chunk, former: "Passages") -> list[Occurrence]:
        """Where a quote from `source`, one of the `former` passages, stands now: once for each chunk.

        Its words may stand elsewhere in the doc as well. Such a place is not the quote's.
        """
        there = sorted(Passages([source]).places(quote), key=lambda place: place.cuts(_AMOUNTS_AND_WORDS))
        own = there[0] if there else Occurrence(replace(source, text=quote), 0, len(quote))
        places = [p for p in self.places(quote) if p.cuts(_AMOUNTS_AND_WORDS) == own.cuts(_AMOUNTS_AND_WORDS)]
        others = [p for p in former.places(quote) if not _may_coincide(p, own)] if places else []
        found: dict[int, Occurrence] = {}
        for place in places:
            likeness = (_may_coincide(place, own), _shared(place, own))
            if all(likeness >= (_may_coincide(place, other), _shared(place, other)) for other in others):
                found.setdefault(place.chunk.key, place)
        return list(found.values())

    @cached_property
    def _stitched(self) -> Substrings:
        """The doc as it was before it was cut, with what neighbours share only once."""
        parts = self._texts[:1]
        for before, text in pairwise(self._texts):
            start = before.find(text[:LEAST_OVERLAP])
            while start >= 0 and not text.startswith(before[start:]):
                start = before.find(text[:LEAST_OVERLAP], start + 1)
            parts.append(text if start < 0 else text[len(before) - start :])
        return Substrings("".join(parts))

    def fate(self, text: str) -> Fate:
        """What became of a text that no one chunk holds. It only tells the reviewer what to expect."""
        wanted = squeezed(text)
        if wanted in self._stitched and wanted not in self._joined:
            return "split"
        size = min(12, len(wanted) // 3 + 1)
        starts = ((len(wanted) - size) * step // (PROBES - 1) for step in range(PROBES))
        found = sum(wanted[start : start + size] in self._joined for start in starts)
        return "edited" if found >= PROBES / 4 else "removed"
