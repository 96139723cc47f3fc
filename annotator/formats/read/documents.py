"""Markdown, text, HTML, Word and PDF files, cut at paragraphs into a corpus."""

import io
import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from annotator.errors import Refused
from annotator.formats.parsed import Records, SourceRecord
from annotator.formats.read.fields import match_columns
from annotator.formats.read.lines import Unreadable, check_unpacked_size, decode, refusal
from annotator.formats.read.options import ReadOptions, counted
from annotator.formats.read.tables import load, read_bytes
from annotator.language import N_, _
from annotator.text.words import folded

SUFFIXES = (".md", ".markdown", ".txt", ".html", ".htm", ".docx", ".pdf")
LONGEST = 2_000  # characters; a longer paragraph is cut at the end of a line or a sentence
_PARAGRAPH = re.compile(r"(?:```.*?```|\S)(?:```.*?```|[^\n]|\n(?![^\S\n]*(?:\n|$)))*+", re.S)
_HEADING = re.compile(r"#{1,6} +(.+)")
_CUTS = (r"\n", r"[。！？]|[.!?]\s", r"\s")
_LOOKALIKES = re.compile("[\u2e80-\u2fdf\ufb00-\ufb06]")  # a font gives ⼯ for 工, and ﬁ for fi
_NO_TEXT = N_("No text was found in %(files)s. A scan needs OCR first.")
_OTHER_FORMAT = N_("Left out, as not Markdown, text, HTML, docx or PDF: %(files).500s.")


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
    unreadable: list[str] = []
    files_by_note: dict[str, list[str]] = defaultdict(list)
    for doc_id, file in counted(list(files.items()), options.progress):
        try:
            pages, lacking = _pages(file, doc_id, options, records.notes)
        except Refused as cause:
            unreadable.append(str(cause))
            continue
        chunks = list(_chunks(doc_id, pages))
        records.chunks += chunks
        for note in lacking or ([] if chunks else [_NO_TEXT]):
            files_by_note[note].append(doc_id)
    records.notes += [_(note, files=", ".join(names)) for note, names in files_by_note.items()]
    causes = " ".join(unreadable)
    if not records.chunks:
        raise (
            Refused(causes)
            if causes
            else refusal(name, " ".join(records.notes) or _("The folder holds no documents."))
        )
    if causes and not options.skip_unreadable:
        raise Unreadable(
            _("%(causes)s You can go on with the other files (--skip-unreadable).", causes=causes)
        )
    records.notes += [_("Left out: %(cause)s", cause=cause) for cause in unreadable]
    return records


def _visible_files(folder: Path) -> dict[str, Path]:
    files = {file.relative_to(folder): file for file in sorted(folder.rglob("*")) if file.is_file()}
    hidden = (".", "~$")  # Word keeps a lock file beside an open document
    return {
        name.as_posix(): file
        for name, file in files.items()
        if not any(p.startswith(hidden) for p in name.parts)
    }


def _pages(file: Path, name: str, options: ReadOptions, notes: list[str]) -> tuple[list[str], list[str]]:
    """The text of each page, and messages about what it lacks. Only a PDF has several pages."""
    suffix = Path(name).suffix.lower()
    if suffix not in SUFFIXES:
        return [], [_OTHER_FORMAT]
    data = read_bytes(file, name)
    try:
        if suffix == ".pdf":
            return _pdf_pages(data, name, notes), []
        if suffix == ".docx":
            from annotator.formats.read.word import word_text

            check_unpacked_size(file, name)
            text, lacking = word_text(data)
            return [text], lacking
        text, guessed = decode(data, name, options.encoding)
        notes += guessed
        if suffix in (".html", ".htm"):
            from annotator.formats.read.html_text import html_text

            text = html_text(text)
        return [re.sub(r"\r\n?", "\n", text)], []
    except Refused:
        raise
    except Exception as error:  # the libraries meet a damaged file with errors of every type
        raise refusal(name, _("It is damaged or locked (%(cause).100s).", cause=error)) from None


def _pdf_pages(data: bytes, name: str, notes: list[str]) -> list[str]:
    from pypdf import PdfReader

    pages = [_with_paragraphs(page.extract_text()) for page in PdfReader(io.BytesIO(data)).pages]
    blank = [str(number) for number, page in enumerate(pages, 1) if not page.strip()]
    if 0 < len(blank) < len(pages):
        notes.append(_("%(file)s has no text on these pages: %(pages)s.", file=name, pages=", ".join(blank)))
    return pages


def _with_paragraphs(page: str) -> str:
    """A PDF marks no paragraphs. One ends where a sentence ends on a short line."""
    page = _LOOKALIKES.sub(lambda found: folded(found[0]), page)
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
