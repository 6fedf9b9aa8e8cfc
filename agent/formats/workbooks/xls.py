"""Notes on an .xls workbook."""

import io
from collections import defaultdict
from typing import Any

from agent.errors import SourceError
from agent.formats.workbooks.notes import BookNotes, Place, SheetNotes, check_grid
from agent.formats.workbooks.numberformats import NumberFormat, number_format
from agent.limits import Limits

_NUMBERS, _EMPTY = (2, 3), (0, 6)  # xlrd's types of cell


def xls_notes(data: bytes, limits: Limits) -> BookNotes:
    """calamine loads all the sheets of an .xls file at once, so all are checked here."""
    book = _opened(data)
    written = (book.format_map.get(style.format_key) for style in book.xf_list)
    formats = [number_format(each.format_str or "" if each else "") for each in written]
    notes: defaultdict[str, SheetNotes] = defaultdict(SheetNotes)
    rows = last_column = 0
    for sheet in book.sheets():
        last_row, column = _note_numbers(sheet, formats, notes[sheet.name])
        rows, last_column = rows + last_row, max(last_column, column)
    check_grid(rows, last_column, limits)
    return BookNotes("xls", 1904 if book.datemode else 1900, notes.__getitem__)


def _note_numbers(sheet: Any, formats: list[NumberFormat], notes: SheetNotes) -> Place:
    """Returns the last row and the last column that have a value."""
    last_row = last_column = 0
    for row in range(sheet.nrows):
        for column, kind in enumerate(sheet.row_types(row)):
            if kind not in _EMPTY:
                last_row, last_column = row, max(last_column, column)
            if kind in _NUMBERS and (shown_as := formats[sheet.cell_xf_index(row, column)]).matters:
                notes.note_number((row, column), sheet.cell_value(row, column), shown_as)
    return last_row, last_column


def _opened(data: bytes) -> Any:
    import xlrd

    try:
        return xlrd.open_workbook(
            file_contents=data, formatting_info=True, ragged_rows=True, logfile=io.StringIO()
        )
    except Exception as error:  # on a damaged file, xlrd raises errors of every kind
        raise SourceError(
            f"Received an Office file that is no workbook, has a password or is damaged ({error}). Save it as .xlsx."
        ) from None
