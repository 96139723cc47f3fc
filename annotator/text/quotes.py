"""Finding a quote in a text, whatever punctuation or markup lies between its letters."""

import re
from functools import cache

from annotator.text.words import folded, normalised

_WORD_CHARACTER = re.compile(r"[^\W_]|[\u2e80-\u2fd5]")  # PDFs give radicals for Han characters


def letters(text: str) -> str:
    """The text without spaces, punctuation or markup: what a page and its source have in common."""
    return "".join(_WORD_CHARACTER.findall(text))


@cache
def _plain(letter: str) -> str:
    """The usual form of a letter: fi for the ligature ﬁ, 工 for the radical ⼯."""
    return normalised(letter) if letter.isalnum() else folded(letter)


def locate(text: str, quote: str, letters_before: int = 0) -> tuple[int, int] | None:
    """A quote's offsets in code points. It may be rendered text, so its place is counted in letters."""
    quote, wanted = quote.strip(), "".join(map(_plain, letters(quote)))
    found = list(_WORD_CHARACTER.finditer(text))
    places = [letter.start() for letter in found for _part in _plain(letter[0])]
    haystack = "".join(_plain(letter[0]) for letter in found)
    first = haystack.find(wanted, sum(len(_plain(letter[0])) for letter in found[:letters_before]))
    if first < 0:
        first = haystack.find(wanted)
    if first < 0 or not wanted:
        return None
    start, end = places[first], places[first + len(wanted) - 1] + 1
    # Take in the punctuation that was selected at either end.
    marks = _WORD_CHARACTER.split(quote)
    if text.endswith(marks[0], 0, start):
        start -= len(marks[0])
    if text.startswith(marks[-1], end):
        end += len(marks[-1])
    return start, end
