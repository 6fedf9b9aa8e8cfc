"""A workbook's sheet as rows of text."""

import io
import re
import zipfile
import zlib
from collections.abc import Iterator
from datetime import date, datetime, time, timedelta
from typing import TYPE_CHECKING, Any

from agent.errors import SourceError, UnsupportedError, did_you_mean
from agent.formats.binary.xlsxcells import column_number, text_cells
from agent.formats.tables.cells import Row
from agent.limits import Limits

if TYPE_CHECKING:
    from python_calamine import CalamineSheet, CalamineWorkbook

_CELL_NAME = re.compile(rb'<(?:\w+:)?c [^>]{0,80}?\br="([A-Z]{1,3})([0-9]{1,7})"')
_LINES_OF_A_NOTE = 3


class TypedCell(str):
    """A number or a boolean: text while the table is being found, and itself again in the event."""

    value: Any


def read_sheet(data: bytes, name: str | None, limits: Limits) -> tuple[list[str], Iterator[Row]]:
    """The names of all the sheets, and the rows of the named one or of the first with a table."""
    from python_calamine import CalamineError, CalamineWorkbook

    _check_size(data, limits)
    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        if name is not None and name not in book.sheet_names:
            hint = did_you_mean(name, book.sheet_names) or f" It has: {', '.join(book.sheet_names)}."
            raise SourceError(f"The workbook has no sheet {name!r}.{hint}")
        sheet = _first_with_a_table(book, [name] if name else book.sheet_names)
    except CalamineError as error:
        raise SourceError(f"The workbook cannot be read: {error}. Save it again as .xlsx.") from None
    return list(book.sheet_names), _rows(sheet, text_cells(data, sheet.name))


def _first_with_a_table(book: "CalamineWorkbook", names: list[str]) -> "CalamineSheet":
    """A cover note is read only if no table follows it."""
    notes = []
    for name in names:
        sheet = book.get_sheet_by_name(name, load_merged_cells=False)
        if sheet.height > _LINES_OF_A_NOTE or min(sheet.height, sheet.width) > 1:
            return sheet
        if sheet.height:
            notes.append(sheet)
    if not notes:
        raise SourceError("The workbook has no data. Send one with at least a row.")
    return notes[0]


def _rows(sheet: "CalamineSheet", texts: dict[int, list[tuple[int, str]]]) -> Iterator[Row]:
    first_column = (sheet.start or (0, 0))[1]
    for line, values in enumerate(sheet.iter_rows(), start=1):
        cells = [_cell(value) for value in values]
        for column, text in texts.get(line, ()):
            if 0 <= column - first_column < len(cells):
                cells[column - first_column] = text
        yield Row(line, "\t".join(cells).rstrip("\t"), cells)


def _check_size(data: bytes, limits: Limits) -> None:
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            if "xl/workbook.xml" not in archive.namelist():
                raise UnsupportedError(
                    "Received a zip archive that is not an .xlsx workbook. Send a file from inside it."
                )
            limits.check(
                "max_body", sum(entry.file_size for entry in archive.infolist()), "The unpacked workbook"
            )
            for name in archive.namelist():
                # A sheet is held as a full grid, so one cell in a far corner costs as much as all of them.
                columns, rows = {b""}, 0
                for cell in _CELL_NAME.finditer(archive.read(name)):
                    columns.add(cell[1])
                    rows = max(rows, int(cell[2]))
                width = max(map(column_number, columns))
                limits.check("max_body", width * rows * 8, "The sheet's grid, at 8 bytes a cell,")
    except (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, RuntimeError) as error:
        raise SourceError(
            f"The workbook is damaged or cut short ({error}). Send the whole .xlsx file."
        ) from None


def _cell(value: Any) -> str:
    if isinstance(value, str):
        return value
    if isinstance(value, datetime | date | time):
        return value.isoformat()
    if isinstance(value, timedelta):
        minutes, seconds = divmod(value, timedelta(minutes=1))
        return f"{minutes // 60}:{minutes % 60:02}:{str(seconds)[5:]}"
    if isinstance(value, float) and value.is_integer() and abs(value) <= 2**53:
        value = int(value)
    cell = TypedCell(value)
    cell.value = value
    return cell
