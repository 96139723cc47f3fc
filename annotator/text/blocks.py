"""An answer's Markdown structure, with offsets into the stored text.

The parser finds tables and code. Headings and lists are read line by line, since models write lists that
Markdown does not know ("1、", "（2）", "•") and indent them by guess.
"""

import re
from collections.abc import Iterator
from functools import cache, lru_cache
from typing import TYPE_CHECKING, Literal, NamedTuple

if TYPE_CHECKING:
    from markdown_it import MarkdownIt

Span = tuple[int, int]
BlockKind = Literal["text", "item", "heading", "rule", "header", "row", "code"]

_TAG = r"(?:think|thinking|thought|reasoning)"
_OPENS = re.compile(rf"(?<!`)<{_TAG}>|<details[^>]{{0,300}}>\s*<summary>\s*(?:Thinking|思考)", re.I)
_CLOSES = re.compile(rf"(?<!`)</{_TAG}>", re.I)
_CLOSES_DETAILS = re.compile("</details>")
_LINE = re.compile(r"([^\r\n]*)(?:\r\n?|\n|$)")
_INDENT = re.compile(r"^[ \t]+", re.MULTILINE)
_NEEDS_PARSER = re.compile(r"```|~~~|-:?[ \t]*\||\|[ \t]*:?-")
_PREFIX = re.compile(
    r"(?P<indent>[\s>]*)(?:(?P<heading>#{1,6})(?:\s+|$|(?=[一-鿿]))|(?P<bullet>[-*+]\s|[•·●▪]"
    r"|\d{1,3}[.)](?=\s|[^\x00-\x7f]|\*\*)|\d{1,3}[、．）](?!\d)|[(（][\d一二三四五六七八九十]{1,3}[)）]"
    r"|[一二三四五六七八九十]{1,3}、|[a-z][.)]\s)\s*)?"
)
_RULE = re.compile(r"[-*_= ]{3,}")
_WRAPPED_LINE = re.compile(r"[A-Za-z0-9,] ?\r?\n[ \t>]*[a-z]")


class Block(NamedTuple):
    """A line of text, a list item, a table's row or a block of code, without its bullet, #s or fences."""

    kind: BlockKind
    start: int
    end: int
    depth: int = 0  # how many lists it is in
    bullet: str = ""
    after_gap: bool = False  # an empty line comes before it


def reasoning(text: str) -> list[Span]:
    """Where a model thinks aloud, with the tags. Servers often drop the opening tag, or cut off the end."""
    if "<" not in text:
        return []
    spans: list[Span] = []
    opening, closing = _OPENS.search(text), _CLOSES.search(text)
    if closing and not (opening and opening.start() < closing.start()):
        spans.append((0, closing.end()))
    while opening := _OPENS.search(text, spans[-1][1] if spans else 0):
        closing = (_CLOSES_DETAILS if "<summary" in opening[0] else _CLOSES).search(text, opening.end())
        if not closing and text[: opening.start()].rpartition("\n")[2].strip():
            break  # a sentence that mentions the tag
        spans.append((opening.start(), closing.end() if closing else len(text)))
    return spans


def without_reasoning(text: str) -> str:
    """The answer as its reader gets it."""
    spans = reasoning(text)
    if not spans:
        return text
    edges = [0, *(edge for span in spans for edge in span), len(text)]
    return "".join(text[start:end] for start, end in zip(edges[::2], edges[1::2], strict=True)).strip()


def blanked(text: str, spans: list[Span], filler: str = " ") -> str:
    """The text with these spans, which are in order, overwritten. All offsets stay as they are."""
    pieces, done = [], 0
    for start, end in spans:
        pieces += [text[done:start], filler * (end - start)]
        done = end
    return "".join([*pieces, text[done:]])


def trimmed(text: str, start: int, end: int) -> Span:
    piece = text[start:end]
    return end - len(piece.lstrip()), start + len(piece.rstrip())


@lru_cache(maxsize=16)
def read(text: str) -> list[Block]:
    """The answer's blocks in reading order. Its reasoning is in none of them."""
    text = blanked(text, reasoning(text), "\n")
    blocks: list[Block] = []
    lists: list[tuple[int, str]] = []  # the indent and the sort of bullet of those that are open
    for kind, line_start, line_end in _lines(text):
        prefix = _PREFIX.match(text, line_start, line_end)
        assert prefix
        indent, bullet = len(prefix["indent"].expandtabs(4)), (prefix["bullet"] or "").strip()
        if kind == "code":
            start, end, bullet = line_start, line_end, ""
        elif kind != "text":
            (start, end), bullet = trimmed(text, prefix.end("indent"), line_end), ""
        elif _RULE.fullmatch(text[prefix.end("indent") : line_end]):
            kind, (start, end), bullet = "rule", trimmed(text, line_start, line_end), ""
        else:
            start, end = trimmed(text, prefix.end(), line_end)
            kind = "heading" if prefix["heading"] else "item" if bullet else "text"
            if start >= end and bullet:  # "5." alone is an answer
                kind, (start, end), bullet = "text", trimmed(text, line_start, line_end), ""
        if start >= end:
            continue
        last = blocks[-1] if blocks else None
        if kind == "text" and last and last.kind in ("text", "item") and _wraps(text, last, start):
            blocks[-1] = last._replace(end=end)
            continue
        lists = [] if kind == "heading" else _open_lists(lists, indent, bullet)
        after_gap = last is not None and text.count("\n", last.end, start) > 1
        blocks.append(Block(kind, start, end, len(lists), bullet, after_gap))
    return blocks


def _open_lists(lists: list[tuple[int, str]], indent: int, bullet: str) -> list[tuple[int, str]]:
    """The lists that a line is in. Under a numbered item, another sort of bullet nests without an indent."""
    if not bullet:
        return [each for each in lists if each[0] < indent]
    own = indent, re.sub(r"[一-鿿]+", "一", re.sub(r"[a-z]", "a", re.sub(r"\d+", "1", bullet)))
    if own == (0, "一、"):  # the outermost in Chinese
        return [own]
    outer = lists[: lists.index(own)] if own in lists else lists
    return [*(each for each in outer if each[0] < indent or (each[0] == indent and len(each[1]) > 1)), own]


def _wraps(text: str, block: Block, next_start: int) -> bool:
    """Whether a long line breaks off in the middle of a sentence, and the next goes on."""
    is_long = block.end - block.start > 40
    return is_long and bool(_WRAPPED_LINE.fullmatch(text, block.end - 1, next_start + 1))


def _lines(text: str) -> Iterator[tuple[BlockKind, int, int]]:
    """Each line with what the parser takes it for. A block of code comes as one."""
    lines = [line.span(1) for line in _LINE.finditer(text)]
    done = 0
    # Without indents, a table or a fence is found however deep a list has put it.
    for token in _parser().parse(_INDENT.sub("", text)) if _NEEDS_PARSER.search(text) else ():
        if token.map and token.type in ("fence", "table_open"):
            first, after = token.map
            yield from (("text", *line) for line in lines[done:first])
            done = after
            if token.type == "table_open":
                yield "header", *lines[first]
                rows = lines[first + 2 : after]
                yield from (("row" if "|" in text[a:b] else "text", a, b) for a, b in rows)
            elif token.content.strip():
                length = token.content.removesuffix("\n").count("\n") + 1
                yield "code", lines[first + 1][0], lines[first + length][1]
    yield from (("text", *line) for line in lines[done:])


@cache
def _parser() -> "MarkdownIt":
    from markdown_it import MarkdownIt

    return MarkdownIt("zero").enable(["table", "fence", "blockquote", "heading"]).disable("inline")
