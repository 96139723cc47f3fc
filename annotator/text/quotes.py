"""Finding a quote in a text, whatever punctuation or markup lies between its letters."""

import re

_WORD_CHARACTER = re.compile(r"[^\W_]")


def letters(text: str) -> str:
    """The text without spaces, punctuation or markup: what a page and its source have in common."""
    return "".join(_WORD_CHARACTER.findall(text))


def locate(text: str, quote: str, letters_before: int = 0) -> tuple[int, int] | None:
    """A quote's offsets in code points. It may be rendered text, so its place is counted in letters."""
    quote, wanted = quote.strip(), letters(quote)
    places = [match.start() for match in _WORD_CHARACTER.finditer(text)]
    haystack = letters(text)
    first = haystack.find(wanted, letters_before)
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
