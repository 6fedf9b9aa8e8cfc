"""Notes on Excel's binary workbooks, .xls and .xlsb. Both are runs of numbered records ([MS-XLS], [MS-XLSB])."""

import io
from collections.abc import Iterator
from struct import unpack_from
from zipfile import ZipFile

from agent.errors import UnsupportedError
from agent.formats.binary.notes import Container, SheetNotes
from agent.limits import Limits

_END_OF_SHEET, _DATE_1904, _SEVERAL_NUMBERS = 0x0A, 0x22, 0xBD
_XLS_VALUES = frozenset({0x06, 0xBD, 0xD6, 0xFD, 0x203, 0x204, 0x205, 0x27E})

_ROW, _PROPERTIES = 0, 153
_XLSB_VALUES = range(2, 12)


class Xls(Container):
    """The library loads all its sheets at once, so all are checked here."""

    name = "xls"

    def __init__(self, data: bytes, limits: Limits) -> None:
        super().__init__(limits)
        rows_above = last_row = last_column = 0
        for kind, body in _xls_records(_workbook_stream(data)):
            if kind in _XLS_VALUES:
                row, column = unpack_from("<HH", body)
                if kind == _SEVERAL_NUMBERS:
                    [column] = unpack_from("<H", body, len(body) - 2)
                last_row, last_column = max(last_row, row), max(last_column, column)
            elif kind == _END_OF_SHEET:
                rows_above, last_row = rows_above + last_row, 0
            elif kind == _DATE_1904 and body[0]:
                self.day_zero = 1904
        self.check_grid(rows_above + last_row, last_column)

    def notes(self, sheet: str) -> SheetNotes:
        return SheetNotes()


class Xlsb(Container):
    name = "xlsb"

    def __init__(self, archive: ZipFile, limits: Limits) -> None:
        super().__init__(limits)
        if any(
            kind == _PROPERTIES and body[0] & 1
            for kind, body in _xlsb_records(archive.read("xl/workbook.bin"))
        ):
            self.day_zero = 1904
        for name in archive.namelist():
            if name.startswith("xl/worksheets/") and name.endswith(".bin") and "binaryIndex" not in name:
                self._check_sheet(archive.read(name))

    def notes(self, sheet: str) -> SheetNotes:
        return SheetNotes()

    def _check_sheet(self, data: bytes) -> None:
        row = last_row = last_column = 0
        for kind, body in _xlsb_records(data):
            if kind == _ROW:
                [row] = unpack_from("<I", body)
            elif kind in _XLSB_VALUES:
                last_row, last_column = max(last_row, row), max(last_column, *unpack_from("<I", body))
        self.check_grid(last_row, last_column)


def _workbook_stream(data: bytes) -> bytes:
    import olefile

    with olefile.OleFileIO(io.BytesIO(data)) as file:
        for name in filter(file.exists, ("Workbook", "Book")):
            return file.openstream(name).read()
    raise UnsupportedError(
        "Received an Office file that is no workbook, or one that has a password. Save it as .xlsx with none."
    )


def _xls_records(data: bytes) -> Iterator[tuple[int, bytes]]:
    position = 0
    while position + 4 <= len(data):
        kind, size = unpack_from("<HH", data, position)
        position += 4 + size
        yield kind, data[position - size : position]


def _xlsb_records(data: bytes) -> Iterator[tuple[int, bytes]]:
    position = 0
    while position < len(data):
        kind, position = _seven_bits_a_byte(data, position)
        size, position = _seven_bits_a_byte(data, position)
        position += size
        yield kind, data[position - size : position]


def _seven_bits_a_byte(data: bytes, start: int) -> tuple[int, int]:
    """A number of up to four bytes, and where it ends."""
    number = 0
    for count, byte in enumerate(data[start : start + 4]):
        number |= (byte & 0x7F) << 7 * count
        if byte < 0x80:
            return number, start + count + 1
    raise ValueError("a record is cut short")
