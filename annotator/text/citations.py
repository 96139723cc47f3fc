"""Tying an answer's markers to its sources, by the names that they give or the numbers that they count."""

import re
from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from typing import NamedTuple
from urllib.parse import unquote

from msgspec import Struct

from annotator.text.blocks import Span
from annotator.text.claims import Cut, Part
from annotator.text.markers import FILE_OR_ADDRESS, LOCATOR, Brackets, CitedName, Marker

# What a number may mean. Of those that fit a file equally well, the first is taken.
TRIED = ("ids", "citations", "context", "citations-from-0", "context-from-0")
NUMBERINGS = (*TRIED, "retrieved", "retrieved-from-0")
Meanings = tuple[int | str | None, ...]  # in the order of TRIED
_PAGE = re.compile(r"(?:\b(?:page[ =]?|p\. ?)(\d+)|第\s*(\d+)\s*页)$", re.I)
_ENTRY_NUMBER = re.compile(r"(\d{1,3})[.)、]\s*$")


class Citable(Struct, frozen=True, gc=False):
    """A chunk or a doc that an answer may cite, with all that it may be called."""

    source: int | str
    id: str | None = None
    doc_id: str | None = None
    title: str | None = None
    url: str | None = None
    location: str | None = None


class Reading:
    """One answer's markers beside its sources. `lists` holds its citations, context and retrieved sources."""

    def __init__(
        self, text: str, cut: Cut, lists: Mapping[str, Sequence[int | str]], known: list[Citable]
    ) -> None:
        self.text, self.cut = text, cut
        self._sources = known
        self._counted = {name: dict(enumerate(lists[name] or lists["context"], 1)) for name in lists}
        self._by_id: dict[int | None, int | str] = {
            int(id): each.source for each in known if (id := each.id or each.doc_id or "").isdecimal()
        }
        self._entries = [(part.start, part.end) for part in cut.parts if part.role == "sources"]

    def meanings(self, number: int) -> Meanings:
        """The number's source under each numbering that is tried."""
        listed, context, by_id = self._counted["citations"], self._counted["context"], self._by_id
        after = number + 1
        return (
            by_id.get(number),
            listed.get(number),
            context.get(number),
            listed.get(after),
            context.get(after),
        )

    def resolve(self, brackets: Brackets) -> list[tuple[CitedName, int | str | None]] | None:
        """What each reference names, where no numbering is needed. None if the brackets are ordinary text."""
        references = brackets.references
        has_comma_in_name = len(references) > 1 and not brackets.certain and brackets.style != "round"
        if has_comma_in_name and (whole := self._called(brackets.content)):
            return [(CitedName(brackets.content, (), None, True), source) for source in whole]
        found: list[tuple[CitedName, int | str | None]] = []
        for reference in references:
            if (reference.names or self._entries) and (sources := self._named(reference)):
                found += [(reference._replace(number=None), source) for source in sources]
            elif reference.certain and (reference.number is not None or self._has_names):
                found.append((reference, None))
            elif reference.number in self._by_id:
                found.append((reference._replace(number=None), self._by_id[reference.number]))
            else:
                return None
        return found

    def counted(self, number: int, numbering: str) -> int | str | None:
        if numbering == "ids":
            return self._by_id.get(number)
        name = numbering.removesuffix("-from-0")
        return self._counted[name].get(number + (name != numbering))

    def listed(self) -> list[int | str]:
        """The sources that the answer's own list of sources names in words."""
        return [source for entry in self._entries for source in self._mentioned(*entry)]

    def _named(self, reference: CitedName) -> list[int | str]:
        for name in reference.names:
            if sources := self._called(name):
                return sources
        return self._defined.get(reference.number, []) if self._entries else []

    def _called(self, name: str) -> list[int | str]:
        found = self._by_name.get(_plain(name), [])
        if not found and (locator := LOCATOR.search(name)):
            found = self._by_name.get(_plain(name[: locator.start()]), [])
        pages = [_page(each.location, each.id, each.title, each.url) for each in found]
        if (page := _page(name)) and all(pages):
            return [each.source for each, its_page in zip(found, pages, strict=True) if its_page == page]
        doc_id = found[0].doc_id if len(found) > 1 else None
        if doc_id and all(each.doc_id == doc_id for each in found):
            return [doc_id]  # it does not say which of the doc's passages it means
        return [each.source for each in found]

    def _mentioned(self, start: int, end: int) -> list[int | str]:
        entry = unquote(self.text[start:end]).casefold()
        sources = []
        for name in sorted(self._by_name, key=len, reverse=True):
            if len(name) > 3 and not name.isdecimal() and name in entry:
                entry, count = re.subn(rf"(?<![a-z0-9_-]){re.escape(name)}(?![a-z0-9_-]|\.\w)", " ", entry)
                sources += self._called(name) if count else []
        return list(dict.fromkeys(sources))

    @cached_property
    def _defined(self) -> dict[int | None, list[int | str]]:
        """The numbers that the answer explains itself, as in "[1] leave.pdf"."""
        opening = {found.start: found.references[0].number for found in self.cut.brackets}
        defined: dict[int | None, list[int | str]] = {}
        for start, end in self._entries:
            item = _ENTRY_NUMBER.search(self.text, max(start - 8, 0), start)
            number = opening.get(start, int(item[1]) if item else None)
            sources = self._mentioned(start, end)
            # Where the entry names a doc and the number one of its passages, the number says more.
            passage = self.counted(number or 0, "context")
            if sources and any(each.source == passage and each.doc_id in sources for each in self._sources):
                sources = [passage or ""]
            if number is not None and sources:
                defined[number] = sources
        return defined

    @cached_property
    def _by_name(self) -> dict[str, list[Citable]]:
        """An id outranks a doc's id, a title or an address, and these outrank a file's bare name."""
        names: dict[str, list[Citable]] = {}
        for rank in (_file_names, lambda each: (each.doc_id, each.title, each.url), lambda each: (each.id,)):
            ranked = defaultdict(list)
            for each in self._sources:
                for name in {_plain(name) for name in rank(each) if name}:
                    ranked[name].append(each)
            names |= ranked
        return names

    @property
    def _has_names(self) -> bool:
        """A name can be called invented only where the sources have names to hold it against."""
        return any(
            each.doc_id or each.title or each.url or FILE_OR_ADDRESS.search(each.id or "")
            for each in self._sources
        )


def _plain(name: str) -> str:
    name = unquote(name).casefold().strip(" \"'“”《》*`/")
    return name.removeprefix("https://").removeprefix("http://").removeprefix("www.")


def _page(*names: str | None) -> str | None:
    """The page that ends one of these names, as in "leave.pdf#page=2" and "p. 2"."""
    return next((match[1] or match[2] for name in names if name and (match := _PAGE.search(name))), None)


def _file_names(citable: Citable) -> Iterator[str]:
    """The file hr/leave.pdf#page=2 is also called leave.pdf#page=2, leave.pdf and leave."""
    for name in (citable.id, citable.doc_id, citable.title, citable.url):
        if name and FILE_OR_ADDRESS.search(name):
            last = re.split(r"[/\\]", name)[-1]
            yield name.partition("#")[0]
            if FILE_OR_ADDRESS.search(last):
                yield from (last, last.partition("#")[0], last.rpartition(".")[0])


class Numbering(NamedTuple):
    name: str
    rivals: list[str]  # others that fit as well, and would tie some marker to another source


def best_numbering(meanings: Sequence[Meanings], contradicted: Counter[str]) -> Numbering:
    """The numbering under which the fewest of a file's numbers name nothing, or are `contradicted`."""
    tied = dict(zip(TRIED, zip(*meanings, strict=True), strict=True))
    misses = {name: tied[name].count(None) + contradicted[name] for name in TRIED}
    fitting = [name for name in TRIED if misses[name] == min(misses.values())]
    # Ids that only count the passages say no more than their places do.
    are_places = tied["ids"] in (tied["context"], tied["context-from-0"])
    if len(fitting) > 1 and fitting[0] == "ids" and (misses["ids"] or are_places):
        del fitting[0]
    distinct = {tied[name]: name for name in reversed(fitting)}
    return Numbering(fitting[0], [name for name in fitting[1:] if name in distinct.values()])


def of_claims(parts: list[Part], markers: list[Marker], claims: Sequence[Span]) -> list[list[Marker]]:
    """Each claim's markers: those in it or trailing it, or else those of its lead-in or header."""
    in_order = sorted(range(len(claims)), key=claims.__getitem__)
    starts, part_starts = [claims[place][0] for place in in_order], [part.start for part in parts]
    own: list[list[Marker]] = [[] for _claim in claims]
    of_lead_in: dict[Span, list[Marker]] = defaultdict(list)
    for marker in markers:
        before, within = bisect_right(starts, marker.start), bisect_right(part_starts, marker.start)
        part = parts[within - 1] if within else None
        if before and (part is None or part.start < claims[in_order[before - 1]][1]):
            own[in_order[before - 1]].append(marker)
        elif part and part.role == "lead-in":
            of_lead_in[part.start, part.end].append(marker)
    for place, (start, _end) in enumerate(claims if of_lead_in else ()):
        if not own[place] and (within := bisect_right(part_starts, start)):
            own[place] = [marker for span in parts[within - 1].lead_ins for marker in of_lead_in[span]]
    return own


def sources_of(markers: Iterable[Marker]) -> list[int | str]:
    return list(dict.fromkeys(marker.source for marker in markers if marker.source is not None))


def invented_of(markers: Iterable[Marker]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(marker.name for marker in markers if marker.source is None))
