"""Exact search in one long text, in a time that does not grow with it."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

GRAM, STRIDE = 6, 4  # the index holds the GRAM characters at every STRIDE-th place
INDEX_FROM = 50_000  # a shorter text is quicker to read through


def _hashes(text: str, stride: int) -> NDArray[np.int64]:
    starts = range(0, len(text) - GRAM + 1, stride)
    return np.fromiter((hash(text[at : at + GRAM]) for at in starts), np.int64)


class Substrings:
    def __init__(self, text: str) -> None:
        self._text = text

    def __contains__(self, wanted: str) -> bool:
        return next(self.starts(wanted), None) is not None

    def starts(self, wanted: str) -> Iterator[int]:
        """Every place at which `wanted` begins, in no order."""
        if len(self._text) < INDEX_FROM or len(wanted) < GRAM + STRIDE - 1:
            return self._scan(wanted)
        return (at for at in self._candidates(wanted) if at >= 0 and self._text.startswith(wanted, at))

    def _scan(self, wanted: str) -> Iterator[int]:
        at = -1
        while wanted and (at := self._text.find(wanted, at + 1)) >= 0:
            yield at

    @cached_property
    def _index(self) -> tuple[NDArray[np.int64], NDArray[np.intp]]:
        hashes = _hashes(self._text, STRIDE)
        order = hashes.argsort()
        return hashes[order], order

    def _candidates(self, wanted: str) -> Iterator[int]:
        """Wherever `wanted` stands, every STRIDE-th of its grams is indexed. The rarest leads there."""
        (hashes, order), grams = self._index, _hashes(wanted, 1)
        first, last = hashes.searchsorted(grams), hashes.searchsorted(grams, "right")
        for shift in range(STRIDE):
            rarest = shift + STRIDE * int((last - first)[shift::STRIDE].argmin())
            yield from (int(place) * STRIDE - rarest for place in order[first[rarest] : last[rarest]])
