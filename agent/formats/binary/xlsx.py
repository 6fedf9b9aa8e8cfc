"""Excel workbooks."""

import io
import re
import zipfile
import zlib
from collections.abc import Iterator
from datetime import date, datetime, time, timedelta
from itertools import chain, islice
from typing import Any

from agent.errors import SourceError, UnsupportedError, did_you_mean
from agent.formats.binary.xlsxcells import column_number, text_cells
from agent.formats.format import Source
from agent.formats.reader import Reader, Records
from agent.formats.tables.cells import Row
from agent.formats.tables.table import HEAD_LINES, Table, detect_table
from agent.limits import Limits

ZIP = b"PK\x03\x04"

_CELL_NAME = re.compile(rb'<(?:\w+:)?c [^>]{0,80}?\br="([A-Z]{1,3})([0-9]{1,7})"')
_BATCH_ROWS = 2000


class _Typed(str):
    """A number or a boolean: text while the table is being found, and itself again in the event."""

    value: Any


class XlsxReader(Reader):
    """A workbook cannot be read in pieces, so its bytes are kept until the last has come."""

    def __init__(self, source: Source, limits: Limits) -> None:
        super().__init__(source, limits)
        self._pieces: list[bytes] = []

    def feed(self, text: str, out: Records, final: bool) -> None:
        raise SourceError("A workbook is not text.")

    def feed_bytes(self, data: bytes, final: bool) -> Iterator[Records]:
        self._pieces.append(data)
        self.limits.check("max_body", sum(map(len, self._pieces)), "The workbook")
        if not final:
            return
        rows = _sheet_rows(b"".join(self._pieces), self.source.sheet, self.limits)
        head = list(islice(rows, self.source.skip_rows + HEAD_LINES))
        table, out = Table(self, self.source, self.limits), Records()
        body = table.start(head, out)
        rows = chain((row for row in head if row.line >= body), rows)
        while True:
            batch = list(islice(rows, _BATCH_ROWS))
            table.take(batch, out)
            if not batch:
                table.finish(out)
            for place, event in zip(out.places(), out.events, strict=True):
                event.update({name: cell.value for name, cell in event.items() if isinstance(cell, _Typed)})
                out.inputs[place] = dict(event)
            yield out
            if not batch:
                return
            out = Records()


def detect_xlsx(data: bytes, source: Source, limits: Limits) -> Source:
    head = list(islice(_sheet_rows(data, source.sheet, limits), source.skip_rows + HEAD_LINES))
    return detect_table(head, source.filled(format="xlsx"))


def sheet_names(data: bytes) -> list[str]:
    from python_calamine import CalamineWorkbook

    return list(CalamineWorkbook.from_filelike(io.BytesIO(data)).sheet_names)


def _sheet_rows(data: bytes, name: str | None, limits: Limits) -> Iterator[Row]:
    from python_calamine import CalamineError, CalamineWorkbook

    _check_size(data, limits)
    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        if name is not None and name not in book.sheet_names:
            hint = did_you_mean(name, book.sheet_names) or f" It has: {', '.join(book.sheet_names)}."
            raise SourceError(f"The workbook has no sheet {name!r}.{hint}")
        sheet = None
        for each in [name] if name else book.sheet_names:
            candidate = book.get_sheet_by_name(each, load_merged_cells=False)
            if candidate.height > 3 or (candidate.height > 1 and candidate.width > 1):
                sheet = candidate
                break
            sheet = sheet or (
                candidate if candidate.height else None
            )  # a cover note, unless no table follows
    except CalamineError as error:
        raise SourceError(f"The workbook cannot be read: {error}. Save it again as .xlsx.") from None
    if sheet is None:
        raise SourceError("The workbook has no data. Send one with at least a row.")
    texts = text_cells(data, sheet.name)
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
    cell = _Typed(value)
    cell.value = value
    return cell
