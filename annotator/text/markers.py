"""Citation markers as they are written: `[2]`, `(Doc 2)`, `[leave.pdf]`. `citations` finds what they name."""

from msgspec import Struct


class Marker(Struct, frozen=True, gc=False):
    """One citation at its offsets in an answer. `[1, 2]` is two of these, with the same offsets."""

    start: int
    end: int
    name: str  # the number or name as written
    source: int | str | None  # a chunk's key or a doc's id; None if the citation is invented
