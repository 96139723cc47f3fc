"""A workbook's sheet as its cells are shown. Calamine reads the values, and openpyxl an xlsx's formats."""

import re
import warnings
import zipfile
from collections import defaultdict
from datetime import datetime
from pathlib import Path
from typing import Any, NamedTuple

from openpyxl import load_workbook
from openpyxl.utils import column_index_from_string, get_column_letter
from openpyxl.utils.datetime import to_excel
from python_calamine import CalamineError, CalamineWorkbook, CellError, SheetVisibleEnum

from annotator.formats.parsed import Kind
from annotator.formats.read.fields import folded
from annotator.formats.read.lines import Table, check_unpacked_size, refusal
from annotator.formats.read.number_formats import shown
from annotator.formats.read.options import MAX_CELLS, ReadOptions
from annotator.formats.read.spreadsheets import HEADER_WITHIN, find_header, grid_table
from annotator.language import N_, _

SheetRows = list[list[Any]]
# The file gives these formats by number alone, and each computer shows them in its own language.
_LOCAL_FORMATS = {
    **dict.fromkeys([14, 30], "yyyy-mm-dd"),
    22: "yyyy-mm-dd h:mm",
    **dict.fromkeys([27, 36, 50, 52, 57], "yyyy年m月"),
    **dict.fromkeys([28, 29, 51, 53, 54, 58], "m月d日"),
    31: "yyyy年m月d日",
    32: "h时mm分",
    33: "h时mm分ss秒",
    **dict.fromkeys([34, 55], "上午/下午h时mm分"),
    **dict.fromkeys([35, 56], "上午/下午h时mm分ss秒"),
}
_ERROR = N_("These cells show an error such as #N/A, and are read as empty: %(cells).200s.")
_NO_VALUE = N_(
    "These cells hold a formula without a value, and are read as empty: %(cells).200s. "
    "To have them worked out, open the file in Excel and save it."
)
_OTHER_FORMAT = N_(
    "These cells are read without their format, so they may differ from what is shown: %(cells).200s."
)


class _Format(NamedTuple):
    code: str
    epoch: datetime  # the day from which the workbook counts its dates
    is_formula: bool


def workbook_table(path: Path, name: str, kind: Kind, options: ReadOptions) -> Table:
    try:
        members = _checked_members(path, name) if zipfile.is_zipfile(path) else []
        has_merges = "content.xml" not in members  # calamine cannot tell them in an ods file
        with path.open("rb") as file, CalamineWorkbook.from_filelike(file) as book:
            visible = [s.name for s in book.sheets_metadata if s.visible == SheetVisibleEnum.Visible]
            sheets = {title: book.get_sheet_by_name(title, load_merged_cells=has_merges) for title in visible}
    except (CalamineError, zipfile.BadZipFile) as error:
        raise refusal(name, _("It cannot be opened as a workbook (%(cause)s).", cause=error)) from None
    heads = {title: sheet.to_python(nrows=HEADER_WITHIN) for title, sheet in sheets.items() if sheet.height}
    if not heads:
        return Table(name, [])
    title = _choose_sheet(heads, name, kind, options)
    rows: SheetRows = sheets[title].to_python(skip_empty_area=False, preserve_errors=True, empty_as_none=True)
    formats = _formats(path, title) if "xl/workbook.xml" in members else {}
    notes = [_("Only the sheet “%(sheet)s” was read.", sheet=title)] if len(heads) > 1 else []
    notes += _show_cells(rows, formats)
    for (top, left), (bottom, _right) in sheets[title].merged_cell_ranges if has_merges else ():
        for row in rows[top + 1 : bottom + 1]:
            row[left : left + 1] = rows[top][left : left + 1]
    return grid_table(enumerate(rows, 1), name, options, notes, ragged=True)


def _checked_members(path: Path, name: str) -> list[str]:
    """One stray cell far from the rest would have the reader fill the whole rectangle in memory."""
    check_unpacked_size(path, name)
    with zipfile.ZipFile(path) as archive:
        for member in archive.namelist():
            with archive.open(member) as part:
                extent = re.search(rb'<dimension ref="[A-Z]+\d+:([A-Z]{1,3})(\d{1,7})"', part.read(4096))
            if extent and column_index_from_string(extent[1].decode()) * int(extent[2]) > MAX_CELLS:
                cause = _("A sheet spans more than %(limit)s cells. Copy the table alone.", limit=MAX_CELLS)
                raise refusal(name, cause)
        return archive.namelist()


def _choose_sheet(heads: dict[str, SheetRows], name: str, kind: Kind, options: ReadOptions) -> str:
    named = next((title for title in heads if folded(title) == folded(options.sheet or kind)), None)
    tables = [title for title, head in heads.items() if find_header(head, options).known] or list(heads)
    if named or (len(tables) == 1 and not options.sheet):
        return named or tables[0]
    raise refusal(name, _("Say which sheet to read (--sheet): %(sheets)s.", sheets=", ".join(heads)))


def _formats(path: Path, title: str) -> dict[tuple[int, int], _Format]:
    """By row and column from 1, for each cell that holds a number, a date or a formula."""
    try:
        with path.open("rb") as file, warnings.catch_warnings(action="ignore"):
            book = load_workbook(file, read_only=True, keep_links=False)
            sheet: Any = book[title]
            sheet.reset_dimensions()  # some programs save wrong ones
            return {
                (cell.row, cell.column): _Format(
                    _LOCAL_FORMATS.get(cell.style_array.numFmtId, cell.number_format),
                    book.epoch,
                    is_formula=cell.data_type == "f",
                )
                for row in sheet.iter_rows()
                for cell in row
                if cell.value is not None and cell.data_type != "s"
            }
    except Exception:  # openpyxl is stricter than Excel about styles; the numbers then get a note
        return {}


def _show_cells(rows: SheetRows, formats: dict[tuple[int, int], _Format]) -> list[str]:
    """Replace each value by what is shown, and return notes on the cells where that cannot be done."""
    cells_by_note: dict[str, list[str]] = defaultdict(list)
    for number, row in enumerate(rows, 1):
        for column, value in enumerate(row, 1):
            row[column - 1], note = _shown_cell(value, formats.get((number, column)))
            if note:
                cells_by_note[note].append(f"{get_column_letter(column)}{number}")
    return [_(note, cells=", ".join(cells)) for note, cells in cells_by_note.items()]


def _shown_cell(value: Any, format: _Format | None) -> tuple[Any, str | None]:
    if isinstance(value, CellError):
        return "", _ERROR
    if value is None:
        return "", _NO_VALUE if format and format.is_formula else None
    if isinstance(value, str | bool):
        return value, None
    if format is None:
        return value, _OTHER_FORMAT
    number = value if isinstance(value, int | float) else to_excel(value, format.epoch)  # type: ignore[no-untyped-call]
    if format.code.lower() in ("general", "@") or abs(number) >= 1e15:  # so long an id is refused later
        return float(f"{number:.15g}"), None
    text = shown(number, format.code, format.epoch)
    return (value, _OTHER_FORMAT) if text is None else (text, None)
