"""Where a text holds a required term or a quote, word for word."""

import re
from collections.abc import Iterator

from annotator.text.number_words import NUMBER
from annotator.text.words import LETTER, folded, squeezed

# At a line's end, a word's own hyphen cannot be told from a typesetter's, so neither counts.
_HYPHEN_IN_WORD = re.compile(rf"[-‐](?<={LETTER}.) ?(?={LETTER})")
_KEPT_BY_SQUEEZING = re.compile(r"\S|(?<=\d)\s+(?=\d)")
_LONGEST_TOKEN = 200


def has_term(text: str, term: str) -> bool:
    """Letter case, white space and hyphenation aside. `5 days` is not in `15 days`."""
    text, term = (_HYPHEN_IN_WORD.sub("", folded(each)) for each in (text, term))
    return any(not any(cut_off(text, *span, NUMBER)) for span in occurrences(text, term))


def occurrences(text: str, wanted: str) -> Iterator[tuple[int, int]]:
    """The offsets of each place where `wanted` stands in the text, white space aside."""
    wanted = squeezed(wanted)
    if found := list(starts(squeezed(text), wanted)):
        offsets = [kept.start() for kept in _KEPT_BY_SQUEEZING.finditer(text)]
        yield from ((offsets[at], offsets[at + len(wanted) - 1] + 1) for at in found)


def starts(text: str, wanted: str) -> Iterator[int]:
    """Each offset at which exactly `wanted` begins. Places may overlap."""
    at = -1
    while wanted and (at := text.find(wanted, at + 1)) >= 0:
        yield at


def cut_off(text: str, start: int, end: int, tokens: re.Pattern[str]) -> tuple[str, str]:
    """What a span leaves out of the tokens that it begins and ends in: `1`, for `5 days` in `15 days`."""
    before = after = ""
    for token in tokens.finditer(text, max(0, start - _LONGEST_TOKEN), end + _LONGEST_TOKEN):
        if token.start() < start < token.end():
            before = text[token.start() : start]
        if token.start() < end < token.end():
            after = text[end : token.end()]
    return squeezed(before), squeezed(after)
