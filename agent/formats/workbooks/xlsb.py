"""Notes on an .xlsb workbook, whose parts are runs of numbered records, as [MS-XLSB] lists them."""

from collections.abc import Iterator
from struct import pack, unpack_from
from zipfile import ZipFile

from agent.formats.workbooks.notes import BookNotes, SheetNotes, check_grid, part_names
from agent.formats.workbooks.numberformats import BUILT_IN, NumberFormat, number_format
from agent.limits import Limits
from agent.validation import DayZero

_ROW, _SHORT_NUMBER, _NUMBER, _FORMULA_NUMBER = 0, 2, 5, 9
_VALUES = range(2, 12)
_NUMBERS = (_SHORT_NUMBER, _NUMBER, _FORMULA_NUMBER)
_FORMAT, _STYLE, _PROPERTIES, _SHEET, _CELL_STYLES = 44, 47, 153, 156, 617


def xlsb_notes(archive: ZipFile, limits: Limits) -> BookNotes:
    formats, links = _formats(archive), part_names(archive, "xl/_rels/workbook.bin.rels")
    day_zero: DayZero = 1900
    parts = {}
    for kind, body in _records(archive.read("xl/workbook.bin")):
        if kind == _PROPERTIES and body[0] & 1:
            day_zero = 1904
        elif kind == _SHEET:
            link, end = _text(body, 8)
            parts[_text(body, end)[0]] = links.get(link, "")
    return BookNotes("xlsb", day_zero, lambda name: _sheet_notes(archive.read(parts[name]), formats, limits))


def _sheet_notes(sheet: bytes, formats: dict[int, NumberFormat], limits: Limits) -> SheetNotes:
    notes = SheetNotes()
    row = last_row = last_column = 0
    for kind, body in _records(sheet):
        if kind == _ROW:
            [row] = unpack_from("<I", body)
        elif kind in _VALUES:
            column, style = unpack_from("<II", body)
            last_row, last_column = max(last_row, row), max(last_column, column)
            if kind in _NUMBERS and (shown_as := formats.get(style & 0xFFFFFF)):
                notes.note_number((row, column), _number(kind, body), shown_as)
    check_grid(last_row, last_column, limits)
    return notes


def _formats(archive: ZipFile) -> dict[int, NumberFormat]:
    """The number formats that matter, by the number of each cell style."""
    written, used = dict(BUILT_IN), list[NumberFormat]()
    styles = archive.read("xl/styles.bin") if "xl/styles.bin" in archive.namelist() else b""
    for kind, body in _records(styles):
        if kind == _FORMAT:
            written[unpack_from("<H", body)[0]] = _text(body, 2)[0]
        elif kind == _CELL_STYLES:
            used = []  # the earlier ones were those of named styles
        elif kind == _STYLE:
            used.append(number_format(written.get(unpack_from("<H", body, 2)[0], "")))
    return {style: found for style, found in enumerate(used) if found.matters}


def _number(kind: int, cell: bytes) -> float:
    if kind != _SHORT_NUMBER:
        return float(unpack_from("<d", cell, 8)[0])
    # A short number's two lowest bits say whether it is in hundredths, and whether it is whole or a double's top.
    [short] = unpack_from("<i", cell, 8)
    number = short >> 2 if short & 2 else unpack_from("<d", pack("<ii", 0, short & ~3))[0]
    return float(number / 100 if short & 1 else number)


def _text(body: bytes, start: int) -> tuple[str, int]:
    """The text that starts there, and the place where it ends."""
    end = start + 4 + 2 * max(0, unpack_from("<i", body, start)[0])
    return body[start + 4 : end].decode("utf-16-le"), end


def _records(data: bytes) -> Iterator[tuple[int, bytes]]:
    position = 0
    while position < len(data):
        kind, position = _seven_bits_a_byte(data, position)
        size, position = _seven_bits_a_byte(data, position)
        position += size
        yield kind, data[position - size : position]


def _seven_bits_a_byte(data: bytes, start: int) -> tuple[int, int]:
    """A number of up to four bytes, and the position after it."""
    number = 0
    for count, byte in enumerate(data[start : start + 4]):
        number |= (byte & 0x7F) << 7 * count
        if byte < 0x80:
            return number, start + count + 1
    raise ValueError("a record is cut short")
