"""Opening a workbook of any kind."""

import io
import struct
import zlib
from abc import ABC, abstractmethod
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from xml.parsers.expat import ExpatError
from zipfile import BadZipFile, ZipFile

from agent.errors import SourceError, UnsupportedError, did_you_mean
from agent.formats.workbooks.notes import Container
from agent.formats.workbooks.ods import Ods
from agent.formats.workbooks.sheets import Sheet, StoredSheet
from agent.formats.workbooks.xls import Xls
from agent.formats.workbooks.xlsb import Xlsb
from agent.formats.workbooks.xlsx import Xlsx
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


class Book(ABC):
    format: str
    visible: list[str]
    hidden: list[str]
    day_zero: DayZero = 1900
    cut_off: str | None = None
    """If the file ends too soon, the text of the row that it ends in."""
    figures_of_a_table = 4
    """A sheet with fewer is taken for a cover or a note."""
    _last: Sheet | None = None

    @abstractmethod
    def _loaded(self, name: str) -> Sheet: ...

    def sheet(self, name: str) -> Sheet:
        if name not in (names := self.visible + self.hidden):
            hint = did_you_mean(name, names) or f" It has: {', '.join(names)}."
            raise SourceError(f"The workbook has no sheet {name!r}.{hint}")
        if self._last is None or self._last.name != name:
            self._last = self._loaded(name)
        return self._last

    def sheets(self, names: list[str]) -> Iterator[Sheet]:
        """Those that are not empty."""
        return (sheet for sheet in map(self.sheet, names) if sheet.height)


class ListedBook(Book):
    """One whose sheets have been read already."""

    def __init__(self, kind: str, sheets: list[Sheet], hidden: Collection[str] = ()) -> None:
        self.format, self._sheets = kind, {sheet.name: sheet for sheet in sheets}
        self.visible = [name for name in self._sheets if name not in hidden]
        self.hidden = [name for name in self._sheets if name in hidden]

    def _loaded(self, name: str) -> Sheet:
        return self._sheets[name]


class StoredBook(Book):
    """A binary workbook."""

    def __init__(self, data: bytes, limits: Limits) -> None:
        from python_calamine import CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

        with _saying_damage():
            self._container = _container(data, limits)
            self._book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        self.format, self.day_zero = self._container.name, self._container.day_zero
        worksheets = [each for each in self._book.sheets_metadata if each.typ == SheetTypeEnum.WorkSheet]
        self.visible = [each.name for each in worksheets if each.visible == SheetVisibleEnum.Visible]
        self.hidden = [each.name for each in worksheets if each.name not in self.visible]

    def _loaded(self, name: str) -> Sheet:
        with _saying_damage():
            notes = self._container.notes(name)
            values = self._book.get_sheet_by_name(name, load_merged_cells=notes.merged is None)
            return StoredSheet(
                values, notes, values.merged_cell_ranges if notes.merged is None else notes.merged
            )


@contextmanager
def _saying_damage() -> Iterator[None]:
    from python_calamine import CalamineError

    try:
        yield
    except (CalamineError, *_DAMAGE) as error:
        raise SourceError(
            f"The workbook is damaged or cut short ({error}). Save it again, and send it whole."
        ) from None


def _container(data: bytes, limits: Limits) -> Container:
    if data.startswith(OFFICE):
        return Xls(data, limits)
    archive = ZipFile(io.BytesIO(data))
    limits.check("max_body", sum(entry.file_size for entry in archive.infolist()), "The unpacked workbook")
    names = archive.namelist()
    if "xl/workbook.xml" in names:
        return Xlsx(archive, limits)
    if "xl/workbook.bin" in names:
        return Xlsb(archive, limits)
    if "mimetype" in names and b"opendocument.spreadsheet" in archive.read("mimetype"):
        return Ods(archive, limits)
    raise UnsupportedError(
        "Received a zip file that is no workbook: a document, or an archive inside another. "
        "Send the data by itself."
    )
