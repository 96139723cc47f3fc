"""Cutting an answer into claims: its sentences, list items, table rows and blocks of code.

Headings, rules, bare lead-ins, the list of sources and a model's reasoning are not claims.
"""

import re
from bisect import bisect_right
from collections.abc import Iterator
from functools import lru_cache
from itertools import pairwise
from typing import Literal, NamedTuple

from msgspec import Struct

from annotator.text import blocks, markers, old_cut
from annotator.text.blocks import Block, Span, trimmed
from annotator.text.markers import Brackets

PieceRole = Literal["claim", "lead-in", "sources"]

_HIDDEN = "\ue000"  # stands in for each character of a marker
_WORD = re.compile(r"[^\W_]")
_PLAIN_PROSE = re.compile(r"[^\W\d_]{2}(?!、)[^\r\n<]*")
_TAG = re.compile(r"</?[a-z]+ ?/?>")
_MAY_END_EARLY = re.compile(r"[.!?。！？…][^\w.!?。！？…]*\w")
# "vitamin C [1]. It" ends a sentence, though the splitter takes "C." for an abbreviation.
_CITED_END = re.compile(rf"(?:{_HIDDEN}[.!?]|[.!?] ?{_HIDDEN}+)(?= +[(]?[A-Z])")
_TRAILING = re.compile(rf"(?:\*\*(?![^\W_]))?(?:[ ,]*{_HIDDEN}+)*[.。]?")
# Full stops that the splitter takes for ends: after an abbreviation, and before a small letter.
_NO_END = re.compile(
    r"\.(?:(?<=\bMs\.)|(?<=\b(?i:vs|cf)\.)|(?<=\b(?i:approx)\.)|(?<=\b(?:incl|excl|Prof)\.)| +[a-z]+\b"
    r"|(?<=\b[A-Z]\.)[A-Z]\."
    r"|(?<=\b(?i:art|sec|fig|max|min|est|ext|tel|vol|jan|feb|aug|sep|oct|nov|dec)\.) [\d$€£]"
    r"|(?<=\b(?i:no|ca|pp)\.) \d)"
)
_LIST_NUMBER = re.compile(r"[\s*#(（]*\d{1,3}[.)）、][\s*]*")
_ENDS_IN_COLON = re.compile(
    rf"[:：][*_\s{_HIDDEN}]*$|(?:如下|as follows|(?:listed|shown) below)[.。\s{_HIDDEN}]*$"
)
_ENDS_SENTENCE = re.compile(rf"[.!?。！？;；{_HIDDEN}][*_\"”)）]*$")
_SENTENCE = re.compile(r"\b(?:is|are|you|must|can)\b.{1,300}\.$|[是需须应可].{1,300}。$", re.I)
_YES_OR_NO = re.compile(r"\W*(?:yes|no|不?[是能]的?|不?可以|否)\W*", re.I)
_BOLD_LINE = re.compile(r"\*\*[^*]+\*\*|【[^【】]+】")
_SOURCES_TITLE = re.compile(
    r"[*_(（【\[]*(?:(?:sources?|references?|citations?|footnotes?|bibliography)(?: used| cited|\(s\))?"
    r"|(?:参考|引用|资料|信息)?(?:来源|出处)|(?:参考|引用)(?:资料|文献|文档|链接)?)[*_】\]]*\s*(?:[:：][*_\s]*|$)",
    re.I,
)
_LONGEST_TITLE = 60  # in bytes, so that a Chinese character counts as three letters


class Part(Struct, frozen=True, gc=False):
    """A sentence or a block of an answer, and what it is there for."""

    role: PieceRole
    start: int
    end: int
    lead_ins: tuple[Span, ...] = ()  # a row's header, an item's lead-in; the outermost first


class Cut(NamedTuple):
    parts: list[Part]
    brackets: list[Brackets]  # all that may be a marker, outside code and reasoning

    @property
    def claims(self) -> list[Span]:
        return [(part.start, part.end) for part in self.parts if part.role == "claim"]


def cut(text: str, pattern: re.Pattern[str] | None = None) -> Cut:
    """`pattern` is the user's own for citation markers."""
    if _PLAIN_PROSE.fullmatch(text):  # as most answers are, and this is twice as fast
        brackets = markers.find(text, pattern)
        spans = _sentences(_masked(text, brackets), 0, len(text))
        return Cut([Part("claim", *span) for span in spans], brackets)
    found = blocks.read(text)
    code = [(block.start, block.end) for block in found if block.kind == "code"]
    prose = blocks.blanked(blocks.blanked(text, blocks.reasoning(text)), code)
    brackets = markers.find(prose, pattern)
    masked = _masked(text, brackets)
    sources = {*_titled_sources(text, masked, found), *_footnotes(text, masked, found)}
    parts = list(_parts(text, masked, found, sources))
    if not any(part.role == "claim" for part in parts):  # then the answer is in its heading
        parts = [Part("claim", part.start, part.end) if part.role == "lead-in" else part for part in parts]
    return Cut(parts, brackets)


@lru_cache(maxsize=16)
def parts_of(text: str) -> list[Part]:
    return cut(text).parts


def lead_in(text: str, start: int | None) -> str:
    """What the claim that begins at `start` is read with: a row's header, or an item's lead-in."""
    parts = parts_of(text)
    place = bisect_right(parts, -1 if start is None else start, key=lambda part: part.start)
    return "\n".join(text[a:b] for a, b in parts[place - 1].lead_ins) if place else ""


def sentences(text: str) -> list[Span]:
    """The offsets of each sentence of plain text, with the markers that trail it."""
    masked = _masked(text, markers.find(text))
    return [span for line in re.finditer(r"[^\r\n]+", text) for span in _sentences(masked, *line.span())]


def is_renumbered(text: str, position: int | None, start: int | None, end: int | None) -> bool:
    """Whether version 0.1.0, which made a claim of every sentence of every line, gave this claim's number
    to other words. A claim that came with the run has kept its number."""
    if position is None or start is None or end is None:
        return False
    claims = [(part.start, part.end) for part in parts_of(text) if part.role == "claim"]
    if claims[position - 1 : position] != [(start, end)]:
        return False
    earlier = old_cut.sentences(text)[position - 1 : position]
    # They may differ by a bullet, or by a marker that was put with the wrong sentence.
    return not any(
        a < end and start < b and not re.search(r"[^\W\d_]", markers.without_markers(difference))
        for a, b in earlier
        for difference in [text[min(a, start) : max(a, start)] + text[min(b, end) : max(b, end)]]
    )


def _masked(text: str, brackets: list[Brackets]) -> str:
    """The text with its markers hidden, since they would mislead the sentence splitter."""

    def is_marker(found: Brackets) -> bool:
        # A title or an id in square brackets is known by its place: between two sentences.
        before, after = text[max(found.start - 2, 0) : found.start].strip(), text[found.end : found.end + 2]
        follows_stop = before.endswith((".", "。", "!", "！", "?", "？", "]", "】"))
        return found.style != "round" and follows_stop and not after.strip()[:1].islower()

    spans = [(found.start, found.end) for found in brackets if found.certain or is_marker(found)]
    return blocks.blanked(text, spans, _HIDDEN)


def _titled_sources(text: str, masked: str, found: list[Block]) -> Iterator[Block]:
    """A line such as "Sources: leave.pdf", or that title alone with the entries under it."""
    title: Block | None = None
    for before, block in pairwise(found):
        match = block.kind != "code" and _SOURCES_TITLE.match(text, block.start, block.end)
        if match and not _is_sentence(masked[match.end() : block.end]):
            title = block if match.end() == block.end and block.kind != "item" else None
            if block.kind != "item" or not _WORD.search(masked, match.end(), block.end):
                yield block
        elif title and _is_entry(masked[block.start : block.end], block, before, title):
            yield block
        else:
            title = None


def _is_entry(words: str, block: Block, before: Block, title: Block) -> bool:
    if block.kind in ("heading", "rule") or (before is title and _is_sentence(words)):
        return False
    is_listed = block.kind in ("item", "header", "row") or words.startswith(("[", _HIDDEN))
    return is_listed or title.kind == "heading" or before is title or not block.after_gap


def _is_sentence(words: str) -> bool:
    """Whether it says something, as under "References" in an answer about job references."""
    names_source = _HIDDEN in words or "《" in words or markers.FILE_OR_ADDRESS.search(words)
    return bool(_SENTENCE.search(words)) and not names_source


def _footnotes(text: str, masked: str, found: list[Block]) -> Iterator[Block]:
    """The lines at the end that explain a marker, as "[1] Leave policy" does."""
    for block in reversed(found[1:]):
        rest = masked[block.start : block.end].lstrip(_HIDDEN)
        marker = text[block.start : block.end - len(rest)]
        if not (marker and _WORD.search(rest) and (rest[0] == ":" or text.find(marker) < block.start)):
            return
        yield block


def _parts(text: str, masked: str, found: list[Block], sources: set[Block]) -> Iterator[Part]:
    leading: list[tuple[float, Span]] = []  # what leads into the blocks that follow, each with its level
    for block, following in zip(found, [*found[1:], None], strict=False):
        if block in sources:
            yield Part("sources", block.start, block.end)
            continue
        level = _level(block)
        is_led = bool(leading) and block.kind == "text" and _follows_colon(masked, leading[-1][1], block)
        lead_ins = tuple(span for above, span in leading if above < level or is_led)
        leading = [(above, span) for above, span in leading if above < level]
        spans = _spans(text, masked, block)
        if not spans:
            continue
        if following in sources:
            following = None
        is_bare = _is_bare(masked, block, spans, following, is_led)
        for span in spans:
            role: PieceRole = "lead-in" if is_bare and span == spans[-1] else "claim"
            yield Part(role, *span, lead_ins if block.kind != "text" or block.depth or is_led else ())
        if is_bare or block.kind == "item" or (following and _level(following) > level):
            is_title = block.kind == "text" and is_bare and _BOLD_LINE.fullmatch(text, *spans[-1])
            leading.append((level - 0.5 if is_title else level, spans[-1]))


def _level(block: Block) -> float:
    """A block leads into those after it that have a higher level."""
    within = {"heading": -1, "text": 0.5, "item": 0, "header": 0.6, "row": 0.7, "code": 0.7, "rule": -1}
    return block.depth + within[block.kind]


def _follows_colon(masked: str, lead: Span, block: Block) -> bool:
    return bool(_ENDS_IN_COLON.search(masked, *lead)) and not _WORD.search(masked, lead[1], block.start)


def _spans(text: str, masked: str, block: Block) -> list[Span]:
    if block.kind == "code":
        return [trimmed(text, block.start, block.end)]
    if not _WORD.search(_TAG.sub("", masked[block.start : block.end])):
        return []
    if block.kind in ("text", "item"):
        return _sentences(masked, block.start, block.end)
    return [(block.start, block.end)]


def _is_bare(masked: str, block: Block, spans: list[Span], following: Block | None, is_led: bool) -> bool:
    """Whether the block's last sentence only introduces or names what follows.

    A bold line is a title, unless it `is_led` by a colon: "The answer is: **15 days**".
    """
    if block.kind not in ("text", "item") or following is None:
        return block.kind in ("heading", "header")
    last = masked[slice(*spans[-1])]
    is_sibling = block.kind == "item" and following.kind == "item" and following.depth <= block.depth
    if _ENDS_IN_COLON.search(last):
        return True
    if is_sibling or len(spans) > 1 or _ENDS_SENTENCE.search(last) or re.search(r"[:：]", last):
        return False
    if _YES_OR_NO.fullmatch(last):
        return False
    is_bold = bool(_BOLD_LINE.fullmatch(last))
    is_above = following.depth > block.depth or following.kind in ("header", "code")
    is_above |= following.kind == "text" and following.depth == block.depth > 0 and block.kind == "item"
    if is_above or (block.bullet.endswith("、") and not following.after_gap):
        return is_bold or len(last.encode()) <= _LONGEST_TITLE
    return is_bold and not is_led


def _sentences(masked: str, start: int, end: int) -> list[Span]:
    line = masked[start:end]
    spans: list[Span] = []
    done = 0
    for stop in _stops(line) if _MAY_END_EARLY.search(line) else ():
        if stop <= done or _LIST_NUMBER.fullmatch(line, done, stop) or _NO_END.match(line, stop - 1):
            continue
        trailing = _TRAILING.match(line, stop)
        assert trailing
        if _WORD.search(line, done, stop) and _WORD.search(line, trailing.end()):
            spans.append(trimmed(masked, start + done, start + trailing.end()))
            done = trailing.end()
    return [*spans, trimmed(masked, start + done, end)] if line.strip() else []


def _stops(line: str) -> list[int]:
    from sentencex import get_sentence_boundaries

    plain = line.replace(_HIDDEN, " ").replace("**", "  ").replace("\n", " ").replace("\r", " ")
    ends = (sentence["end_index"] for sentence in get_sentence_boundaries("en", plain)[:-1])
    stops = {len(plain[:end].rstrip()) for end in ends}
    return sorted(stops.union(cited.end() for cited in _CITED_END.finditer(line)))
