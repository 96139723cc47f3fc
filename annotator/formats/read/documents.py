"""Markdown, text, Word and PDF files, cut at paragraphs into a corpus."""

import io
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from annotator.errors import Refused
from annotator.formats.parsed import Records, SourceRecord
from annotator.formats.read.fields import match_columns
from annotator.formats.read.lines import check_unpacked_size, decode, refusal
from annotator.formats.read.options import ReadOptions, counted
from annotator.formats.read.tables import load, read_bytes
from annotator.language import _

SUFFIXES = (".md", ".markdown", ".txt", ".docx", ".pdf")
LONGEST = 2_000  # characters; a longer paragraph is cut at the end of a line or a sentence
_PARAGRAPH = re.compile(r"(?:```.*?```|\S)(?:```.*?```|[^\n]|\n(?![^\S\n]*(?:\n|$)))*+", re.S)
_HEADING = re.compile(r"#{1,6} +(.+)")
_CUTS = (r"\n", r"[。！？]|[.!?]\s", r"\s")


def holds_documents(path: Path, options: ReadOptions) -> bool:
    name = (options.name or path.name).lower()
    if path.is_file() and name.endswith(".txt"):  # Excel saves a table with tabs under this ending
        with suppress(Refused):
            columns = tuple(next((row for _where, row in load(path, "corpus", options).lines), ()))
            return not {"id", "text"} <= {*match_columns("corpus", columns), *options.columns}
    return path.is_dir() or name.endswith(SUFFIXES)


def read_documents(path: Path, options: ReadOptions) -> Records:
    name = options.name or path.name
    files = _visible_files(path) if path.is_dir() else {name: path}
    records = Records()
    empty, other = [], []
    for doc_id, file in counted(list(files.items()), options.progress):
        if not doc_id.lower().endswith(SUFFIXES):
            other.append(doc_id)
        elif chunks := list(_chunks(doc_id, _pages(file, doc_id, options, records.notes))):
            records.chunks += chunks
        else:
            empty.append(doc_id)
    if empty:
        note = _("No text was found in %(files)s. A scan needs OCR first.", files=", ".join(empty))
        records.notes.append(note)
    if other:
        note = _("Left out, as not Markdown, text, docx or PDF: %(files).500s.", files=", ".join(other))
        records.notes.append(note)
    if not records.chunks:
        raise refusal(name, " ".join(records.notes) or _("The folder holds no documents."))
    return records


def _visible_files(folder: Path) -> dict[str, Path]:
    files = {file.relative_to(folder): file for file in sorted(folder.rglob("*")) if file.is_file()}
    hidden = (".", "~$")  # Word keeps a lock file beside an open document
    return {
        name.as_posix(): file
        for name, file in files.items()
        if not any(p.startswith(hidden) for p in name.parts)
    }


def _pages(file: Path, name: str, options: ReadOptions, notes: list[str]) -> list[str]:
    data = read_bytes(file, name)
    if not name.lower().endswith((".pdf", ".docx")):
        text, guessed = decode(data, name, options.encoding)
        notes += guessed
        return [re.sub(r"\r\n?", "\n", text)]
    try:
        if name.lower().endswith(".docx"):
            check_unpacked_size(file, name)
            return [_word_text(data)]
        pages = _pdf_pages(data)
    except Refused:
        raise
    except Exception as error:  # both libraries meet a damaged file with errors of every type
        raise refusal(name, _("It is damaged or locked (%(cause).100s).", cause=error)) from None
    blank = [str(number) for number, page in enumerate(pages, 1) if not page.strip()]
    if 0 < len(blank) < len(pages):
        notes.append(_("%(file)s has no text on these pages: %(pages)s.", file=name, pages=", ".join(blank)))
    return pages


def _word_text(data: bytes) -> str:
    from docx import Document
    from docx.table import Table

    blocks = []
    for block in Document(io.BytesIO(data)).iter_inner_content():
        if isinstance(block, Table):
            blocks.append("\n".join(" | ".join(cell.text for cell in row.cells) for row in block.rows))
        elif block.text.strip():
            is_heading = block.style is not None and (block.style.name or "").startswith(("Heading", "Title"))
            blocks.append(f"# {block.text}" if is_heading else block.text)
    return "\n\n".join(blocks)


def _pdf_pages(data: bytes) -> list[str]:
    from pypdf import PdfReader

    return [_with_paragraphs(page.extract_text()) for page in PdfReader(io.BytesIO(data)).pages]


def _with_paragraphs(page: str) -> str:
    """A PDF marks no paragraphs. One ends where a sentence ends on a short line."""
    lines = [line.rstrip() for line in page.encode(errors="replace").decode().split("\n")]
    full = 0.85 * max(map(len, lines))
    return "\n".join(line + "\n" * (len(line) < full and line.endswith(tuple(".!?。！？"))) for line in lines)


def _chunks(doc_id: str, pages: list[str]) -> Iterator[SourceRecord]:
    heading = _HEADING.match(pages[0].lstrip()) if pages else None
    title = heading[1].strip() if heading else Path(doc_id).stem
    offset = count = 0
    for number, page in enumerate(pages, 1):
        location = f"p. {number}" if doc_id.lower().endswith(".pdf") else None
        for start, end in _paragraphs(page):
            count += 1
            id, text = f"{doc_id}#{count}", page[start:end].rstrip()
            yield SourceRecord(id, text, doc_id, None, title, location, start=offset + start, where=doc_id)
        offset += len(page) + 1


def _paragraphs(page: str) -> Iterator[tuple[int, int]]:
    """Each paragraph's span. A heading stays with the paragraph under it."""
    start = None
    for paragraph in _PARAGRAPH.finditer(page):
        start = paragraph.start() if start is None else start
        if not _HEADING.fullmatch(paragraph[0]):
            yield from _pieces(page, start, paragraph.end())
            start = None
    if start is not None:
        yield from _pieces(page, start, len(page))


def _pieces(page: str, start: int, end: int) -> Iterator[tuple[int, int]]:
    while start < end:
        cut = end
        if end - start > LONGEST:
            window = page[start + LONGEST // 4 : start + LONGEST]
            ends = next((found for mark in _CUTS if (found := list(re.finditer(mark, window)))), None)
            cut = start + LONGEST // 4 + (ends[-1].end() if ends else len(window))
        if not page[start:cut].isspace():
            yield start, cut
        start = cut
