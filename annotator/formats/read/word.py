"""The text that Word shows, with tracked changes accepted. Mammoth turns the file into HTML."""

import io
import re
import zipfile
from typing import Any

import mammoth
from lxml import etree

from annotator.formats.read.html_text import html_text
from annotator.language import N_

_NAMESPACES = {"w": "http://schemas.openxmlformats.org/wordprocessingml/2006/main"}
_HIDDEN_TEXT = "//w:r[w:rPr/w:vanish[not(@w:val='0' or @w:val='false')]]"
_NO_NUMBERS = N_("Word's automatic numbers of headings and lists are left out: %(files).500s.")
_NO_EQUATIONS = N_("Equations, words with a phonetic guide, or embedded files are left out: %(files).500s.")


def word_text(data: bytes) -> tuple[str, list[str]]:
    """The text, and a message for each kind of thing that it lacks."""
    lacking: list[str] = []

    def note_numbers(paragraph: Any) -> Any:
        if paragraph.numbering and paragraph.numbering.is_ordered and not lacking:
            lacking.append(_NO_NUMBERS)
        return paragraph

    converted = mammoth.convert_to_html(
        _as_shown(data),
        style_map="p[style-name='Title'] => h1:fresh",
        include_embedded_style_map=False,
        convert_image=lambda _image: [],
        transform_document=mammoth.transforms.paragraph(note_numbers),
    )
    # HTML would count each list from 1, where Word may go on from an earlier one. Footnotes keep theirs.
    body, *footnotes = re.split('(?=<ol><li id="(?:foot|end)note)', converted.value, maxsplit=1)
    body = re.sub("(</?)ol>", r"\1ul>", body)
    if any(re.search("oMath|w:ruby|w:altChunk", warning.message) for warning in converted.messages):
        lacking.append(_NO_EQUATIONS)
    return html_text("".join([body, *footnotes])), lacking


def _as_shown(data: bytes) -> io.BytesIO:
    """Mammoth would keep hidden text, and drop the text of a simple field such as a cross-reference."""
    shown = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(data)) as saved, zipfile.ZipFile(shown, "w") as copy:
        for name in saved.namelist():
            part = saved.read(name)
            if re.fullmatch(r"word/(document\d*|footnotes|endnotes)\.xml", name):
                tree = etree.fromstring(part, etree.XMLParser(resolve_entities=False))
                for run in tree.xpath(_HIDDEN_TEXT, namespaces=_NAMESPACES):
                    run.clear()
                etree.strip_tags(tree, "{*}fldSimple")
                part = etree.tostring(tree)
            copy.writestr(name, part)
    return shown
