"""How version 0.1.0 cut an answer: into the sentences of each line. Label files may be numbered by it."""

import re
from collections.abc import Iterator

from annotator.text.blocks import trimmed

_NUMBER = r"\^?\d{1,4}(?:\s*[-–]\s*\d{1,4})?"
_MARKER = re.compile(rf"[\[【［]\s*({_NUMBER}(?:\s*[,，、;；]\s*{_NUMBER})*)\s*[\]】］]")
_LEADING_MARKERS = re.compile(rf"(?:\s*{_MARKER.pattern})+[.。]?")
# "vitamin C [1]. It" ends a sentence, though the splitter takes "C." for an abbreviation.
_CITED_END = re.compile(rf"(?:{_MARKER.pattern}[.!?]|[.!?]{_MARKER.pattern})(?= +[A-Z])")
_LIST_NUMBER = re.compile(r"[\s*#(（]*\d{1,3}[.)）、][\s*]*")


def sentences(text: str) -> list[tuple[int, int]]:
    """The offsets of each sentence, with the markers that trail it. Only white space is left out."""
    spans: list[tuple[int, int]] = []
    start = 0
    for end in sorted({*_boundaries(text), *(cited.end() for cited in _CITED_END.finditer(text))}):
        if (
            spans
            and (markers := _LEADING_MARKERS.match(text, start))
            and _trails(text, spans[-1][1], markers)
        ):
            start = markers.end()
            spans[-1] = (spans[-1][0], start)
        piece = text[start:end]
        # A list's number, or a rule of dashes, belongs to what follows it.
        if any(map(str.isalnum, piece)) and not _LIST_NUMBER.fullmatch(piece):
            spans.append(trimmed(text, start, end))
            start = end
    if text[start:].strip():
        spans.append(trimmed(text, spans.pop()[0] if spans else 0, len(text)))
    return spans


def _trails(text: str, sentence_end: int, markers: re.Match[str]) -> bool:
    """Markers that open a line of text, as in a list of references, are not the last sentence's."""
    rest_of_line = text[markers.end() :].partition("\n")[0]
    return "\n" not in text[sentence_end : markers.end()] or not rest_of_line.strip()


def _boundaries(text: str) -> Iterator[int]:
    from sentencex import get_sentence_boundaries

    # Markers are blanked out, since they hide a full stop from the splitter.
    blanked = _MARKER.sub(lambda marker: " " * len(marker[0]), text)
    for line in re.finditer(r"[^\r\n]+", blanked):
        for sentence in get_sentence_boundaries("en", line[0])[:-1]:
            yield line.start() + len(line[0][: sentence["end_index"]].rstrip())
        yield line.end()
