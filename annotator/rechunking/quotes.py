"""The quotes of a case's key points, as pointers into one corpus version or another."""

from collections.abc import Callable, Iterable

from msgspec.structs import replace

from annotator.model.records import Dossier, KeyPoint, PointList, Quote
from annotator.text.quotes import locate
from annotator.text.words import squeezed


def anchored(dossier: Dossier, quote: Quote, corpus: int) -> Quote:
    """The quote by its chunk and that chunk's own words. A file may have given no more than its text."""
    key = quote.chunk
    if key is None:
        wanted, candidates = squeezed(quote.text), (c for c in dossier.chunks.values() if c.corpus == corpus)
        key = next((chunk.key for chunk in candidates if wanted in squeezed(chunk.text or "")), None)
    text = (key and dossier.text_of(key)) or ""
    span = None if quote.text in text else locate(text, quote.text)
    return Quote(text[slice(*span)] if span else quote.text, key)


def repointed(lists: Iterable[PointList], move: Callable[[Quote], list[Quote]]) -> list[PointList]:
    """Replace each quote by the quotes that `move` gives for it, and return the lists that changed."""

    def moved(point: KeyPoint) -> KeyPoint:
        return replace(point, evidence=tuple(dict.fromkeys(q for old in point.evidence for q in move(old))))

    pairs = ((points, replace(points, points=list(map(moved, points.points)))) for points in lists)
    return [after for before, after in pairs if after != before]
