"""An answer as its reader saw it, with each claim and citation marked in place.

A Markdown renderer forgets where in the text a word came from, and a claim is known by its offsets. So the
HTML is made here, from the blocks that the claims were cut from. Every piece of the answer is escaped, and no
link or image in it is live.
"""

import re
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Callable, Iterator
from itertools import groupby, pairwise

from markupsafe import Markup, escape

from annotator.labelling import claim_edits
from annotator.language import _
from annotator.model.records import Answer, Claim
from annotator.text import blocks
from annotator.text.blocks import Block, Span
from annotator.text.claims import parts_of
from annotator.text.markers import CODE_SPAN, LINK, Marker

_INLINE = re.compile(
    rf"{CODE_SPAN}|!?{LINK}|\\(?P<escaped>[\\`*_\[\]|#$.-])|(?P<br><br ?/?>)"
    r"|\*\*(?P<strong>[^\s*](?:[^*]|\*(?!\*)){0,2000}?)(?<!\s)\*\*"
    r"|(?<![\w*])\*(?P<em>[^\s*][^*]{0,500})(?<!\s)\*(?![\w*])"
)
_CELL = re.compile(r"(?:\\\||[^|])+|(?<=\|)(?=\|)")
_TAG = re.compile(r"</?(?:think|thinking|thought|reasoning|details|summary)\b[^>]*>", re.I)


def render(
    answer: Answer, focus: int | None = None, at_claim: Callable[[Claim], str] | None = None
) -> Markup:
    """`at_claim` gives the HTML to put after a claim, such as its questions. `focus` is a claim's key."""
    return Markup("".join(_Renderer(answer, focus, at_claim).whole()))


class _Renderer:
    def __init__(self, answer: Answer, focus: int | None, at_claim: Callable[[Claim], str] | None) -> None:
        self.text, self.focus, self.at_claim = answer.text or "", focus, at_claim
        self.all_claims = answer.claims
        self.numbers = claim_edits.numbers(answer)
        self.places = {source: place for place, source in enumerate(self.numbers)}
        self.markers: dict[int, list[Marker]] = defaultdict(list)
        for marker in claim_edits.markers(answer):
            self.markers[marker.start].append(marker)
        self.marker_starts = sorted(self.markers)
        self.owners = self._owners()
        self.edges = [start for start, _end, _claim in self.owners]
        self.waiting: dict[int, Claim] = {}  # claims that have begun, and whose `at_claim` is still to come
        self.done: set[int] = set()

    def _owners(self) -> list[tuple[int, int, Claim | None]]:
        """The claims that can be marked in place, and the parts of the answer that are in no claim."""
        claims: list[tuple[int, int, Claim | None]] = []
        for claim in sorted(self.all_claims, key=lambda claim: claim.start or 0):
            start, end = claim.start or 0, claim.end or 0
            if start < end and self.text[start:end] == claim.text and not (claims and start < claims[-1][1]):
                claims.append((start, end, claim))
        ends = [end for _start, end, _claim in claims]
        free = [
            (part.start, part.end, None)
            for part in parts_of(self.text)
            if (place := bisect_right(ends, part.start)) == len(claims) or claims[place][0] >= part.end
        ]
        return sorted([*claims, *free], key=lambda owner: owner[0])

    def whole(self) -> Iterator[str]:
        yield from self._blocks(blocks.read(self.text))
        if apart := [claim for claim in self.all_claims if claim.key not in self.done]:
            caption = _("Claims in other words")
            yield f'<div class="apart"><p class="caption">{escape(caption)}</p>'
            for claim in apart:
                yield f'<div class="line">{self._marked(escape(claim.text), claim)}{self._slot(claim)}</div>'
            yield "</div>"
        if spans := blocks.reasoning(self.text):
            thoughts = "\n\n".join(_TAG.sub("", self.text[start:end]).strip() for start, end in spans)
            title = escape(_("The model's reasoning (not judged)"))
            if thoughts.strip():
                yield f'<details><summary>{title}</summary><p class="plain">{escape(thoughts)}</p></details>'

    def _blocks(self, found: list[Block]) -> Iterator[str]:
        lists: list[str] = []  # the tags of those that are open, each with an open item
        for is_table, group in groupby(found, lambda block: block.kind in ("header", "row")):
            for block in (members := list(group))[: 1 if is_table else None]:
                number = re.fullmatch(r"(\d+)[.)]", block.bullet)
                tag = "ol" if number else "ul"
                while len(lists) > block.depth or (
                    block.bullet and lists[block.depth - 1 :] not in ([], [tag])
                ):
                    yield f"</li></{lists.pop()}>"
                if block.bullet:
                    yield "</li>" if len(lists) == block.depth else f"<{tag}>"
                    lists[block.depth - 1 :] = [tag]
                    if number or len(block.bullet) == 1:
                        yield f'<li value="{number[1]}">' if number else "<li>"
                    else:
                        yield f'<li class="lettered"><span class="bullet">{escape(block.bullet)}</span>'
                yield from self._table(members) if is_table else [self._block(block)]
        yield from (f"</li></{tag}>" for tag in reversed(lists))

    def _block(self, block: Block) -> str:
        if block.kind == "rule":
            return "<hr>"
        if block.kind == "code":
            code = "".join(self._words(block.start, block.end, ()))
            indent = re.compile(" *").match(self.text, block.start)
            code = re.sub(f"(?m)^{indent[0] if indent else ''}", "", code)  # as a list has indented it
            return f"<pre>{code}</pre>{self._slots(block.end)}"
        line = "".join(self._line(block.start, block.end, with_slots=True))
        if block.kind == "heading":
            return f'<div class="heading" role="heading" aria-level="3">{line}</div>'
        return f'<div class="line{" after-gap" if block.after_gap else ""}">{line}</div>'

    def _table(self, rows: list[Block]) -> Iterator[str]:
        for place, row in enumerate(rows):
            if row.kind == "header":
                yield "</table></div>" * (place > 0) + '<div class="scroll"><table>'
            tag = "th" if row.kind == "header" else "td"
            cells = [blocks.trimmed(self.text, *cell.span()) for cell in _CELL.finditer(self.text, *row[1:3])]
            html = "".join(f"<{tag}>{''.join(self._line(*cell))}</{tag}>" for cell in cells)
            claim = next(iter(self.waiting.values())) if len(self.waiting) == 1 else None
            yield f"<tr{self._attributes(claim, 'claim-row') if claim else ''}>{html}</tr>"
            if slots := self._slots(row.end):
                yield f'<tr class="at-row"><td colspan="{len(cells)}">{slots}</td></tr>'
        yield "</table></div>"

    def _line(self, start: int, end: int, with_slots: bool = False) -> Iterator[str]:
        """A claim's `at_claim` comes after the markers that trail it."""
        for (first, last), styles in self._runs(start, end, ()):
            if styles == ("cite",):
                yield from map(self._citation, self.markers[first])
            elif styles == ("br",):
                yield "<br>"
            else:
                for piece in pairwise([first, *self._cuts(first, last), last]):
                    if with_slots and self.text[slice(*piece)].strip():
                        yield self._slots(piece[0])
                    yield from self._words(*piece, styles)
        if with_slots:
            yield self._slots(end)

    def _runs(self, start: int, end: int, styles: tuple[str, ...]) -> Iterator[tuple[Span, tuple[str, ...]]]:
        """The stretches of text that are shown, each with its styles. Markup is in none of them."""
        match = _INLINE.search(self.text, start, end)
        while start < end:
            if match and match.start() < start:
                match = _INLINE.search(self.text, start, end)
            place = bisect_left(self.marker_starts, start)
            cited = self.marker_starts[place] if place < len(self.marker_starts) else end
            stop = min(cited, match.start() if match else end)
            if start < stop:
                yield (
                    (start, len(self.text[start:stop].rstrip(" ")) + start if cited == stop < end else stop),
                    styles,
                )
            if stop >= end:
                return
            if cited == stop:
                marker = self.markers[cited][0]
                if match and match.start() == cited and match["words"] and not marker.name.isdecimal():
                    yield from self._runs(*match.span("words"), (*styles, "u"))
                yield (cited, marker.end), ("cite",)
                start = marker.end
            elif match:
                yield from self._styled(match, styles)
                start = match.end()

    def _styled(
        self, match: re.Match[str], styles: tuple[str, ...]
    ) -> Iterator[tuple[Span, tuple[str, ...]]]:
        kind = match.lastgroup or ""
        if kind == "address":
            yield from self._runs(*match.span("words"), (*styles, "u"))
            yield (match.start("address") - 1, match.end()), (*styles, "small")
        elif kind in ("strong", "em"):
            yield from self._runs(*match.span(kind), (*styles, kind))
        else:
            yield match.span(kind), {"code": (*styles, "code"), "br": ("br",), "escaped": styles}[kind]

    def _cuts(self, start: int, end: int) -> list[int]:
        """Where a claim or an unclaimed part begins or ends, between these offsets."""
        near = self.owners[max(bisect_right(self.edges, start) - 1, 0) : bisect_left(self.edges, end)]
        return sorted({edge for owner in near for edge in owner[:2] if start < edge < end})

    def _words(self, start: int, end: int, styles: tuple[str, ...]) -> Iterator[str]:
        for first, last in pairwise([start, *self._cuts(start, end), end]):
            html = str(escape(self.text[first:last]))
            for style in styles:
                html = f"<{style}>{html}</{style}>"
            place = bisect_right(self.edges, first)
            begins, ends, claim = self.owners[place - 1] if place else (0, 0, None)
            if first >= ends or first >= last:
                yield html
            elif claim:
                self.waiting[claim.key] = claim
                yield self._marked(html, claim)
            else:
                yield f'<span class="unclaimed" data-start="{begins}" data-end="{ends}">{html}</span>'

    def _marked(self, html: str, claim: Claim) -> str:
        return f"<span{self._attributes(claim, 'claim-text')}>{html}</span>"

    def _attributes(self, claim: Claim, name: str) -> str:
        return f' class="{name}{" focus" if claim.key == self.focus else ""}" data-claim="{claim.key}"'

    def _citation(self, marker: Marker) -> str:
        if marker.source is None:
            caption = _("%(name)s · no such source", name=marker.name)
            return f'<sup class="cite invented">{escape(caption)}</sup>'
        written = escape(self.text[marker.start : marker.end])
        place, number = self.places[marker.source], self.numbers[marker.source]
        return f'<sup class="cite" data-source="{place}" title="{written}">{number}</sup>'

    def _slots(self, reached: int) -> str:
        """What goes after each of the claims that end by this offset."""
        ended = [key for key, claim in self.waiting.items() if (claim.end or 0) <= reached]
        return "".join(self._slot(self.waiting.pop(key)) for key in ended)

    def _slot(self, claim: Claim) -> str:
        self.done.add(claim.key)
        html = self.at_claim(claim).strip() if self.at_claim else ""
        return f'<div class="at-claim" data-claim="{claim.key}">{html}</div>' if self.at_claim else ""
