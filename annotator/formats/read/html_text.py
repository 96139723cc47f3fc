"""The text that a browser shows for an HTML page, with headings, lists and code marked as in Markdown."""

import re
from collections.abc import Iterator
from itertools import count

from lxml.html import HtmlElement, HTMLParser, document_fromstring

from annotator.text.words import HAN

_UNSEEN = """
    //head | //script | //style | //template | //noscript | //svg | //nav | //body//*[@hidden]
    | //body//*[contains(translate(@style, ' ', ''), 'display:none')]
    | //a[starts-with(@href, '#')][normalize-space() = '¶' or normalize-space() = '#' or . = '↑']
"""
_BLOCK = re.compile(
    "address|article|aside|blockquote|caption|center|d[dlt]|details|div|fieldset|figcaption|figure|footer|"
    "form|header|hr|li|main|p|section|summary"
)
_LINE_BREAK_IN_HAN = re.compile(rf"(?<=[{HAN}，。；、])\s*\n\s*(?=[{HAN}])")
_CODE = re.compile(r"(```.*?```)", re.S)


def html_text(html: str) -> str:
    """Paragraphs are parted by blank lines. A page that marks its main content gives only that."""
    page = document_fromstring(f"{html}<p>".encode(), HTMLParser(encoding="utf-8", huge_tree=True))
    for unseen in page.xpath(_UNSEEN):
        unseen.drop_tree()
    main = page.xpath("(//main | //*[@role='main'])[not(ancestor::main or ancestor::*[@role='main'])]")
    return _tidy("\n\n".join(map(_content, main or [page])))


def _tidy(text: str) -> str:
    parts = _CODE.split(text)
    for index in range(0, len(parts), 2):
        single_spaced = re.sub(" ?\n ?", "\n", re.sub(" +", " ", parts[index]))
        parts[index] = re.sub("\n{3,}", "\n\n", single_spaced)
    return "".join(parts).strip()


def _words(text: str | None) -> str:
    return re.sub(r"[ \t\r\n]+", " ", _LINE_BREAK_IN_HAN.sub("", text or "")).replace("\xad", "")


def _content(element: HtmlElement) -> str:
    return _words(element.text) + "".join(_shown(child) + _words(child.tail) for child in element)


def _one_line(element: HtmlElement) -> str:
    return " ".join(_content(element).split())


def _shown(element: HtmlElement) -> str:
    match element.tag:
        case "h1" | "h2" | "h3" | "h4" | "h5" | "h6":
            heading = _one_line(element)
            return f"\n\n{heading and '#' * int(element.tag[1])} {heading}\n\n"
        case "pre":
            for line_break in element.iter("br"):
                line_break.text = "\n"
            return "\n\n```\n" + str(element.text_content()).strip("\n") + "\n```\n\n"
        case "table":
            return "\n\n" + "\n".join(_rows(element)) + "\n\n"
        case "ul" | "ol":
            return "\n\n" + "\n".join(_items(element)) + "\n\n"
        case str(tag) if _BLOCK.fullmatch(tag):
            return f"\n\n{_content(element)}\n\n"
    return _inline(element)


def _inline(element: HtmlElement) -> str:
    match element.tag:
        case "br":
            return "\n"
        case "input" if element.get("type") == "checkbox":
            return "☑" if "checked" in element.attrib else "☐"
        case "sup":  # or 10² would read as 102
            return re.sub(r"^(?=[-−+]?\d)", "^", _content(element))
        case "s" | "strike" | "del":
            return f"~~{_content(element)}~~"
        case str():
            return _content(element)
    return ""  # a comment


def _number(element: HtmlElement, attribute: str) -> int:
    written = element.get(attribute, "")
    return int(written) if re.fullmatch(r"\d{1,3}", written) else 1


def _items(listing: HtmlElement) -> Iterator[str]:
    numbers = count(_number(listing, "start"))
    yield from filter(None, [_words(listing.text).strip()])
    for item in listing:
        mark = "" if item.tag != "li" else f"{next(numbers)}. " if listing.tag == "ol" else "- "
        if text := (_shown(item) + _words(item.tail)).strip():
            yield mark + re.sub(r"\n\s*\n", "\n", text)


def _rows(table: HtmlElement) -> Iterator[str]:
    """A merged cell stands once. The other places that it covers stay empty, so that columns line up."""
    yield from map(_one_line, table.xpath("caption"))
    covered_until: dict[int, int] = {}  # by column, the first row that is free again
    for number, row in enumerate(table.xpath("tr | *[not(self::table)]/tr")):
        cells: list[str] = []
        for cell in row.xpath("td | th"):
            while covered_until.get(len(cells), 0) > number:
                cells.append("")
            for text in [_one_line(cell)] + [""] * (_number(cell, "colspan") - 1):
                covered_until[len(cells)] = number + _number(cell, "rowspan")
                cells.append(text)
        if any(cells):
            yield " | ".join(cells).rstrip("| ")
