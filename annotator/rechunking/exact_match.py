"""Where a text stands unchanged, white space aside. Nothing here is fuzzy: 15 days is not 5 days."""

import re
from bisect import bisect_right
from collections import Counter
from collections.abc import Iterator
from functools import cached_property
from itertools import accumulate, pairwise, takewhile
from operator import eq
from typing import NamedTuple

from msgspec.structs import replace

from annotator.model.records import Chunk, Quote
from annotator.rechunking.substrings import Substrings
from annotator.store.evidence import Fate
from annotator.text.words import HAN, HAN_NUMBER, NUMBER_WORDS, han_value

CONTEXT = 200  # characters on each side that tell two places with the same words apart
LEAST_OVERLAP = 4  # neighbouring chunks that share less than this do so by chance
PROBES = 8

NUMBER = r"(?:(?<!\w)[-−])?\d+(?:[.,:]\d+)*|[〇零一二两兩三四五六七八九十百千万萬亿億半]+"
WORD = rf"[^\W\d_{HAN}]+"
_SPELLED = (
    "|".join(NUMBER_WORDS)
    + "|(?:thir|four|fif|six|seven|eigh|nine)teen|(?:twen|thir|for|fif|six|seven|eigh|nine)ty"
)
_SIZE = "hundred|thousand|[mb]illion|trillion|dozen"
_PART = rf"(?:{NUMBER}|(?<![a-z])(?:{_SPELLED}|{_SIZE})(?![a-z]))"
# A number with all that changes its worth: twenty-five, 3-5, 1 500, 100 million, 5万, 5%.
_AMOUNT = (
    rf"{_PART}(?:(?: ?[-–—~～/至到] ?|\s+(?:to|or)\s+|(?<=[a-z])\s+(?:and\s+)?(?=[a-z])){_PART}"
    rf"|\s*(?:{_SIZE}|and a half)(?![a-z])|\s*[十百千万萬亿億%％‰]|[^\S\n]\d{{3}}(?!\d)|(?:k|m|bn)(?![a-z]))*"
)
_NUMBERS, _AMOUNTS = re.compile(NUMBER), re.compile(_AMOUNT, re.I)
_AMOUNTS_AND_WORDS = re.compile(f"{_AMOUNT}|{WORD}", re.I)
_KEPT = re.compile(r"\S|(?<=\d)\s+(?=\d)")


def squeezed(text: str) -> str:
    """The text without white space. One space stays between digits, since `1 25` is not `12 5`."""
    words = text.split()
    spaced = (f" {b}" if a[-1].isdecimal() and b[0].isdecimal() else b for a, b in pairwise(words))
    return "".join([*words[:1], *spaced])


def amounts(text: str) -> Counter[str]:
    """The text's numbers, with 5, five and 五 as one."""
    found = (squeezed(amount).casefold().replace(",", "") for amount in _AMOUNTS.findall(text))
    return Counter(han_value(n) if re.fullmatch(HAN_NUMBER, n) else NUMBER_WORDS.get(n, n) for n in found)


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


def has_term(text: str, term: str) -> bool:
    """Whether the text holds the term, letter case and white space aside, and not within a longer number."""
    wanted, folded = squeezed(term.casefold()), text.casefold()
    if wanted not in squeezed(folded):
        return False
    as_chunk = Chunk(0, 0, "", folded, None, None, None, None, None, None)
    return bool(Passages([as_chunk]).holding(wanted, _NUMBERS))
