"""What the formats with sheets share; and .xlsx, .xls, .xlsb and .ods."""

from abc import abstractmethod
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import dropwhile, islice
from typing import Any

from pydantic import Field as Option

from agent.errors import Misfit
from agent.formats.abilities import Binary, Uncuttable
from agent.formats.documents.jsonreader import read_events
from agent.formats.format import Choices, CouldWin, Reading
from agent.formats.reader import BATCH_RECORDS, Reader, Records
from agent.formats.sample import Sample
from agent.formats.tables.names import unique_names
from agent.formats.tables.settle import settled_table
from agent.formats.tables.source import Tabular
from agent.formats.tables.table import Table
from agent.formats.workbooks.book import OFFICE, ZIP, Book, binary_book
from agent.formats.workbooks.choice import (
    EVERY_SHEET,
    SheetSize,
    main_sheet,
    other_tables,
    sheets_for,
    sizes_in,
    which_sheet,
)
from agent.formats.workbooks.sheets import Sheet, TypedCell
from agent.limits import Limits
from agent.validation import DayZero
from agent.values.numeric.numbers import is_number
from agent.values.times.epochs import CountFormat

_ROWS_SEARCHED = 2000
_ALIKE = "has these columns too. Set the source's sheet to one name, or to *"
_OTHER_DAYS = Misfit.without_values(
    "a number may be a serial day, and this workbook counts from another year. "
    "Change the source's date_system, and the format of any step that reads such days"
)
_SERIAL = CountFormat("serial_time")


class Sheets(Tabular, Uncuttable):
    gathered = Tabular.gathered | {"other_sheets": max}

    sheet: str | None = Option(
        default=None,
        title="Sheet",
        description="The worksheet, or `*` for all that have the columns. By default, the one that has them.",
    )
    other_sheets: int | None = Option(
        default=None,
        ge=0,
        description="How many further sheets may hold figures and be left unread, unless `sheet` names one.",
    )
    date_system: DayZero | None = Option(
        default=None, description="The year from which the workbook counts days."
    )

    @abstractmethod
    def opened(self, data: bytes, limits: Limits) -> Book: ...

    @classmethod
    def propose(cls, sample: Sample, could_win: CouldWin) -> Iterator[Reading]:
        book = cls.around(sample).opened(sample.data, sample.limits)
        source = cls.around(sample, format=book.format, date_system=book.day_zero)
        if (main := source.named_sheet) is not None:
            reading = source._reading(book.sheet(main), sample)
        else:
            main = main_sheet(sizes := sizes_in(book))
            reading = source.filled(other_sheets=0)._reading(book.sheet(main), sample)
            if not source.sheet and len(book.visible + book.hidden) > 1:
                reading = _among_others(reading, main, sizes, book)
        sheets = Choices([*book.visible, *book.hidden, EVERY_SHEET], source.sheet or main)
        yield replace(reading, choices={"sheet": sheets})

    def _reading(self, sheet: Sheet, sample: Sample) -> Reading:
        rows = sheet.head(self.reach + _ROWS_SEARCHED)
        return settled_table(self.with_table_in(rows[: self.reach]), rows, sample)

    @property
    def named_sheet(self) -> str | None:
        return None if self.sheet == EVERY_SHEET else self.sheet

    @property
    def sheet_field(self) -> str | None:
        return unique_names([*(self.columns or ()), "sheet"])[-1] if self.sheet == EVERY_SHEET else None

    @property
    def field_names(self) -> list[str] | None:
        names = super().field_names
        return [*names, self.sheet_field] if names and self.sheet_field else names

    @property
    def day_zero(self) -> DayZero:
        return self.date_system or 1900

    def reader(self, limits: Limits) -> Reader:
        return _Reader(self, limits)

    def read_again(self, header: str | None, texts: list[str], limits: Limits) -> Iterable[Records]:
        return read_events(
            texts, limits, advice="a row that had no place under the columns must be mended in its workbook"
        )


class Workbook(Sheets, Binary):
    """A sheet of a [workbook](#workbooks), or all the sheets that are alike. Each name reads every kind."""

    names = ("xlsx", "xls", "xlsb", "ods")
    title = "A worksheet"
    signatures = (ZIP, OFFICE)

    def opened(self, data: bytes, limits: Limits) -> Book:
        return binary_book(data, limits)

    def describe(self) -> str:
        return f"{self.title} in .{self.format}{self.describe_header()}"


def _among_others(reading: Reading, main: str, sizes: list[SheetSize], book: Book) -> Reading:
    """The sheet is named only if its columns would not find it, as its name may change from file to file."""
    source = reading.source
    assert isinstance(source, Sheets)
    alike = [sheet.name for sheet in sheets_for(source, book)]
    reading = reading if alike == [main] else replace(reading, source=source.filled(sheet=main))
    if question := which_sheet(main, sizes, alike):
        return replace(reading, questions=(question, *reading.questions))
    others = ", ".join(name for name in book.visible + book.hidden if name != main)
    return replace(
        reading, warnings=(f"Only the sheet {main} was read. Set sheet to read another: {others}.",)
    )


class _Reader(Reader):
    """A workbook cannot be read in pieces, so its bytes are kept until the last has come."""

    def __init__(self, source: Sheets, limits: Limits) -> None:
        super().__init__(limits)
        self._source = source
        self._pieces: list[bytes] = []

    def batches(self, data: bytes, final: bool) -> Iterator[Records]:
        self._pieces.append(data)
        self.limits.check("max_body", sum(map(len, self._pieces)), "The workbook")
        if not final:
            return
        source, book = self._source, self._source.opened(b"".join(self._pieces), self.limits)
        sheets = sheets_for(source, book) if source.named_sheet is None else [book.sheet(source.named_sheet)]
        has_other_days = source.date_system not in (None, book.day_zero)
        for sheet in sheets:
            is_unasked = sheet is not sheets[0] and not source.sheet
            doubt = _of_sheet(sheet, _ALIKE) if is_unasked else None
            for out in self._records(sheet):
                _as_events(out, {source.sheet_field: sheet.name} if source.sheet_field else {})
                yield _doubting(out, doubt, has_other_days)
        if source.other_sheets is not None and source.named_sheet is None:
            yield from self._unread(other_tables(book, sheets), source.other_sheets)
        if book.cut_off is not None:
            out = Records()
            out.fail(book.cut_off, Misfit.without_values("the file is cut off inside a table. Send it whole"))
            yield out

    def _records(self, sheet: Sheet) -> Iterator[Records]:
        table, out = Table(self, self._source), Records()
        body = table.start(sheet.head(self._source.reach), out)
        rows = dropwhile(lambda row: row.line < body, sheet.rows(body))
        while batch := list(islice(rows, BATCH_RECORDS)):
            table.take(batch, out)
            yield out
            out = Records()
        table.finish(out)
        yield out

    def _unread(self, sheets: list[Sheet], allowed: int) -> Iterator[Records]:
        """Fail the rows of each sheet past the number allowed, as it may hold records under other names."""
        self.shown["other_sheets"] = len(sheets)
        for sheet in sheets[allowed:]:
            out = Records()
            fault = _of_sheet(sheet, "lacks the columns. If it has no records, raise other_sheets")
            for row in (row for row in sheet.rows() if row.filled):
                out.fail(row.text, fault, line=row.line)
            yield out


def _of_sheet(sheet: Sheet, predicate: str) -> Misfit:
    return Misfit.about(f"the sheet {sheet.name}", "another sheet", predicate)


def _as_events(out: Records, added: dict[str, str]) -> None:
    for place, event in zip(out.places(), out.events, strict=True):
        event |= {name: cell.value for name, cell in event.items() if isinstance(cell, TypedCell)} | added
        out.inputs[place] = dict(event)


def _doubting(out: Records, of_all: Misfit | None, has_other_days: bool) -> Records:
    """Fail every event with the fault `of_all`, or else those with a number that may be a day of the other system."""
    if of_all or has_other_days:
        events = dict(zip(out.places(), out.events, strict=True))
        doubtful = [
            place for place, event in events.items() if of_all or any(map(_could_be_a_day, event.values()))
        ]
        out.fail_after_all(dict.fromkeys(doubtful, of_all or _OTHER_DAYS))
    return out


def _could_be_a_day(value: Any) -> bool:
    return is_number(value) and _SERIAL.read(str(value)) is not None
