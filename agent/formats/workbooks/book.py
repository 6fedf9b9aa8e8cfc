"""Opening a workbook of any kind."""

import io
import struct
import zlib
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import lru_cache
from xml.parsers.expat import ExpatError
from zipfile import BadZipFile, ZipFile

from agent.errors import SourceError, UnsupportedError, did_you_mean
from agent.formats.workbooks.notes import BookNotes
from agent.formats.workbooks.ods import ods_notes
from agent.formats.workbooks.sheets import Sheet, binary_sheet
from agent.formats.workbooks.xls import xls_notes
from agent.formats.workbooks.xlsb import xlsb_notes
from agent.formats.workbooks.xlsx import xlsx_notes
from agent.limits import Limits
from agent.validation import DayZero

ZIP, OFFICE = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"

_DAMAGE = (
    BadZipFile,
    zlib.error,
    struct.error,
    ExpatError,
    EOFError,
    OSError,
    LookupError,
    ValueError,
    RuntimeError,
)


@dataclass
class Book:
    format: str
    visible: list[str]
    hidden: list[str]
    load_sheet: Callable[[str], Sheet]
    day_zero: DayZero = 1900
    cut_off: str | None = None
    """If the file ends too soon, the text of the row that it ends in."""
    figures_of_a_table: int = 4
    """A sheet with fewer figures is taken for a cover or a note."""

    def sheet(self, name: str) -> Sheet:
        if name not in (names := self.visible + self.hidden):
            hint = did_you_mean(name, names) or f" It has: {', '.join(names)}."
            raise SourceError(f"The workbook has no sheet {name!r}.{hint}")
        return self.load_sheet(name)

    def sheets(self, names: list[str]) -> Iterator[Sheet]:
        """The sheets of these names that are not empty."""
        return (sheet for sheet in map(self.sheet, names) if sheet.height)


def book_of_sheets(kind: str, sheets: list[Sheet], hidden: Collection[str] = ()) -> Book:
    """A workbook whose sheets have been read already."""
    by_name = {sheet.name: sheet for sheet in sheets}
    visible = [name for name in by_name if name not in hidden]
    return Book(kind, visible, [name for name in by_name if name in hidden], by_name.__getitem__)


def binary_book(data: bytes, limits: Limits) -> Book:
    from python_calamine import CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

    with _reporting_damage():
        notes = _notes_on(data, limits)
        values = CalamineWorkbook.from_filelike(io.BytesIO(data))

    @lru_cache(maxsize=1)
    def load_sheet(name: str) -> Sheet:
        with _reporting_damage():
            of_sheet = notes.of_sheet(name)
            return binary_sheet(
                values.get_sheet_by_name(name, load_merged_cells=of_sheet.merged is None), of_sheet
            )

    worksheets = [each for each in values.sheets_metadata if each.typ == SheetTypeEnum.WorkSheet]
    visible = [each.name for each in worksheets if each.visible == SheetVisibleEnum.Visible]
    hidden = [each.name for each in worksheets if each.name not in visible]
    return Book(notes.format, visible, hidden, load_sheet, notes.day_zero)


@contextmanager
def _reporting_damage() -> Iterator[None]:
    from python_calamine import CalamineError

    try:
        yield
    except (CalamineError, *_DAMAGE) as error:
        raise SourceError(
            f"The workbook is damaged or cut short ({error}). Save it again, and send it whole."
        ) from None


def _notes_on(data: bytes, limits: Limits) -> BookNotes:
    if data.startswith(OFFICE):
        return xls_notes(data, limits)
    archive = ZipFile(io.BytesIO(data))
    limits.check("max_body", sum(entry.file_size for entry in archive.infolist()), "The unpacked workbook")
    names = archive.namelist()
    if "xl/workbook.xml" in names:
        return xlsx_notes(archive, limits)
    if "xl/workbook.bin" in names:
        return xlsb_notes(archive, limits)
    if "mimetype" in names and b"opendocument.spreadsheet" in archive.read("mimetype"):
        return ods_notes(archive, limits)
    raise UnsupportedError(
        "Received a zip file that is no workbook: a document, or an archive inside another. "
        "Send the data by itself."
    )
