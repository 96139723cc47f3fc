"""CSV, TSV and workbooks as people save them: a grid, in which the header has first to be found."""

import csv
import io
import re
import zipfile
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from annotator.formats.parsed import Kind
from annotator.formats.read import cells
from annotator.formats.read.fields import COLUMN_NAMES, folded
from annotator.formats.read.lines import Line, Table, at_line, check_unpacked_size, refusal
from annotator.formats.read.options import MAX_CELLS, MAX_LINE_MB, MB, ReadOptions
from annotator.language import _

if TYPE_CHECKING:
    from python_calamine import CalamineSheet

Grid = list[tuple[int, list[Any]]]  # each row with its line number
_HEADER_WITHIN = 30
_SEPARATORS = "\x1f,\t;|，"  # no text holds the first, which reads a file as one column
_GUARDED_FORMULA = re.compile(r"""^'(?='*[=+@\t\n-])|^="([^"]*)"$""")


class _Header(NamedTuple):
    """A row that may be the header."""

    row: list[Any]
    position: int
    known: int  # how many of our names it holds
    width: int  # how many of its cells could be names


def csv_lines(text: str, name: str, options: ReadOptions) -> list[Line]:
    csv.field_size_limit(MAX_LINE_MB * MB)
    headers = {separator: _header(_head(text, separator), options) for separator in _SEPARATORS}
    separator = max(headers, key=lambda separator: (headers[separator].known, headers[separator].width))
    padded = any(cell.startswith(" ") for cell in headers[separator].row[1:])
    file = io.StringIO(text, newline=None)
    reader = csv.reader(file, delimiter=separator, skipinitialspace=padded, strict=True)
    grid: Grid = []
    number = 1
    try:
        for row in reader:
            grid.append((number, [_GUARDED_FORMULA.sub(r"\1", c) if c[:1] in "'=" else c for c in row]))
            number = reader.line_num + 1
    except csv.Error as error:
        cause = (
            _("A cell is longer than %(limit)s MB.", limit=MAX_LINE_MB)
            if "limit" in str(error)
            else _("A cell opens a quotation mark, and does not end where that closes.")
        )
        raise refusal(at_line(name, number), cause) from None
    lines = list(_under_header(grid, name, options, ragged=False))
    _drop_thousands_points(lines)
    return lines


def _drop_thousands_points(lines: list[Line]) -> None:
    """Beside a decimal comma, 1.250 is a thousand and more."""
    for column in lines[0].values if lines else ():
        rows = [row for _where, row in lines] if folded(column) in ("latency_ms", "score") else []
        if any(re.fullmatch(r"[\d.]+,\d\d?", row[column]) for row in rows):
            for row in rows:
                row[column] = re.sub(r"(?<!^0)\.(?=\d{3}(?!\d))", "", row[column])


def _head(text: str, separator: str) -> Grid:
    reader = csv.reader(io.StringIO(text[:100_000], newline=None), delimiter=separator)
    return list(enumerate(islice(reader, _HEADER_WITHIN), 1))


def _header(grid: Grid, options: ReadOptions) -> _Header:
    """The first row with the most known names, or else the first of the widest."""
    known = COLUMN_NAMES | {folded(column) for column in options.columns.values()} | {"input", "user_input"}
    rows = []
    for position, (_number, row) in enumerate(grid[:_HEADER_WITHIN]):
        names = [cell for cell in row if isinstance(cell, str) and 0 < len(cell.strip()) < 80]
        rows.append(_Header(row, position, len(known.intersection(map(folded, names))), len(names)))
    if not rows:
        return _Header([], 0, 0, 0)
    best, widest = max(rows, key=lambda row: row.known), max(rows, key=lambda row: row.width)
    # A row of data below the header, or a title above it, may by chance hold one known name.
    is_data = best.position > widest.position and widest.width > 1
    is_title = best.width == 1 and widest.width > 2
    return widest if best.known == 0 or (best.known == 1 and (is_data or is_title)) else best


def _under_header(grid: Grid, name: str, options: ReadOptions, ragged: bool) -> Iterator[Line]:
    header = _header(grid, options)
    columns = [str(cell).strip() for cell in header.row]
    for number, row in grid[header.position + 1 :]:
        if all(map(cells.is_blank, row)) or row == header.row or _is_total(row):
            continue
        where = at_line(name, number)
        if not ragged and not all(map(cells.is_blank, row[len(columns) :])):
            cause = _("The row has more cells than the header. Put quotes around a cell with a comma.")
            raise refusal(where, cause)
        yield Line(where, _named(columns, row, where))


def _is_total(row: list[Any]) -> bool:
    """The row of sums that a spreadsheet puts under a table."""
    if str(row[0]).strip(" :：").casefold() not in ("total", "合计", "总计"):
        return False
    return bool(re.fullmatch(r"[\d.,%-]+", "".join(str(cell).strip() for cell in row[1:])))


def _named(header: list[str], row: list[Any], where: str) -> dict[str, Any]:
    values: dict[str, Any] = dict.fromkeys(filter(None, header), "")
    for position, (column, value) in enumerate(zip(header, row, strict=False), 1):
        if value == "" or (position == 1 and not column):  # pandas saves its row numbers under no name
            continue
        column = column or f"column {position}"
        if values.get(column, "") not in ("", value):
            raise refusal(where, _("Two columns are called “%(name)s”. Rename or remove one.", name=column))
        values[column] = value
    return values


def workbook_table(path: Path, name: str, kind: Kind, options: ReadOptions) -> Table:
    from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

    try:
        if zipfile.is_zipfile(path):
            check_unpacked_size(path, name)
            _check_extent(path, name)
        with path.open("rb") as file, CalamineWorkbook.from_filelike(file) as book:
            shown = [each.name for each in book.sheets_metadata if each.visible == SheetVisibleEnum.Visible]
            grids = {title: _grid(book.get_sheet_by_name(title, load_merged_cells=True)) for title in shown}
    except (CalamineError, zipfile.BadZipFile) as error:
        raise refusal(name, _("It cannot be opened as a workbook (%(cause)s).", cause=error)) from None
    grids = {title: grid for title, grid in grids.items() if grid}
    if not grids:
        return Table(name, [])
    title = _choose_sheet(grids, name, kind, options)
    notes = [_("Only the sheet “%(sheet)s” was read.", sheet=title)] if len(grids) > 1 else []
    return Table(name, list(_under_header(grids[title], name, options, ragged=True)), notes)


def _check_extent(path: Path, name: str) -> None:
    """One stray cell far from the rest would have the reader fill the whole rectangle in memory."""
    with zipfile.ZipFile(path) as archive:
        for member in archive.namelist():
            with archive.open(member) as part:
                extent = re.search(rb'<dimension ref="[A-Z]+\d+:([A-Z]{1,3})(\d{1,7})"', part.read(4096))
            if extent and _column_number(extent[1]) * int(extent[2]) > MAX_CELLS:
                cause = _("A sheet spans more than %(limit)s cells. Copy the table alone.", limit=MAX_CELLS)
                raise refusal(name, cause)


def _column_number(letters: bytes) -> int:
    return sum((letter - 64) * 26**power for power, letter in enumerate(reversed(letters)))


def _grid(sheet: "CalamineSheet") -> Grid:
    rows: list[list[Any]] = sheet.to_python(skip_empty_area=False)
    for (top, left), (bottom, _right) in sheet.merged_cell_ranges:
        with suppress(IndexError):
            for row in rows[top + 1 : bottom + 1]:
                row[left] = rows[top][left]
    return list(enumerate(rows, 1))


def _choose_sheet(grids: dict[str, Grid], name: str, kind: Kind, options: ReadOptions) -> str:
    named = next((title for title in grids if folded(title) == folded(options.sheet or kind)), None)
    tables = [title for title, grid in grids.items() if _header(grid, options).known] or list(grids)
    if named or (len(tables) == 1 and not options.sheet):
        return named or tables[0]
    raise refusal(name, _("Say which sheet to read (--sheet): %(sheets)s.", sheets=", ".join(grids)))
