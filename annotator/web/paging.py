"""Long lists, a page at a time. The macro `pager` in `_paging.html` draws the links."""

from collections.abc import Sequence
from math import ceil
from typing import Generic, NamedTuple, TypeVar
from urllib.parse import urlencode

from flask import request

T = TypeVar("T")
PAGE_SIZE = 50


class Page(NamedTuple, Generic[T]):
    entries: Sequence[T]
    total: int  # on all pages
    size: int = PAGE_SIZE

    @property
    def number(self) -> int:
        return _asked_number()

    @property
    def last(self) -> int:
        return max(1, ceil(self.total / self.size))

    def address(self, number: int) -> str:
        """This page's address with another page number."""
        kept = [pair for pair in request.args.items(multi=True) if pair[0] != "page"]
        return f"?{urlencode([*kept, ('page', number)])}"


def _asked_number() -> int:
    return min(max(request.args.get("page", 1, int), 1), 10**6)


def asked_part(size: int = PAGE_SIZE) -> slice:
    """The part of a list that the address asks for."""
    return slice((_asked_number() - 1) * size, _asked_number() * size)


def page_of(entries: Sequence[T], size: int = PAGE_SIZE) -> Page[T]:
    return Page(entries[asked_part(size)], len(entries), size)
