"""Opening a workbook of any kind."""

import io
import struct
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from xml.parsers.expat import ExpatError
from zipfile import BadZipFile, ZipFile

from agent.errors import SourceError, UnsupportedError, did_you_mean
from agent.formats.binary.notes import Container
from agent.formats.binary.ods import Ods
from agent.formats.binary.sheets import Sheet
from agent.formats.binary.xls import Xls
from agent.formats.binary.xlsb import Xlsb
from agent.formats.binary.xlsx import Xlsx
from agent.limits import Limits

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


class Book:
    def __init__(self, data: bytes, limits: Limits) -> None:
        from python_calamine import CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

        with _saying_damage():
            self.container = _container(data, limits)
            self._book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        self._last: Sheet | None = None
        worksheets = [each for each in self._book.sheets_metadata if each.typ == SheetTypeEnum.WorkSheet]
        self.visible = [each.name for each in worksheets if each.visible == SheetVisibleEnum.Visible]
        self.hidden = [each.name for each in worksheets if each.name not in self.visible]

    def sheet(self, name: str) -> Sheet:
        if name not in (names := self.visible + self.hidden):
            hint = did_you_mean(name, names) or f" It has: {', '.join(names)}."
            raise SourceError(f"The workbook has no sheet {name!r}.{hint}")
        if self._last is None or self._last.name != name:
            self._last = self._loaded(name)
        return self._last

    def _loaded(self, name: str) -> Sheet:
        with _saying_damage():
            notes = self.container.notes(name)
            values = self._book.get_sheet_by_name(name, load_merged_cells=notes.merged is None)
            return Sheet(values, notes, values.merged_cell_ranges if notes.merged is None else notes.merged)

    def sheets(self, names: list[str]) -> Iterator[Sheet]:
        """Those that are not empty."""
        return (sheet for sheet in map(self.sheet, names) if sheet.height)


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
