"""Excel 2003's XML workbooks."""

import re
from xml.parsers import expat

from agent.errors import Misfit, SourceError, attempt
from agent.formats.workbooks.book import Book, book_of_sheets
from agent.formats.workbooks.markup import Markup
from agent.formats.workbooks.notes import (
    Attributes,
    Place,
    Range,
    check_grid,
    local,
    local_attributes,
    parser_for,
)
from agent.formats.workbooks.numberformats import number_format
from agent.formats.workbooks.sheets import Sheet, sheet_of_cells, typed_cell
from agent.limits import Limits
from agent.validation import DayZero
from agent.values.numeric.numbers import PLAIN

_OPENING = re.compile(
    r"(?s)\s*+<.{0,2000}?<?(?:\w+:)?Workbook\b[^>]*urn:schemas-microsoft-com:office:spreadsheet"
)
_NO_DAY = "1899-12-31T"  # stands before a time of day


class SpreadsheetMl(Markup):
    """Excel 2003's XML [workbooks](#workbooks)."""

    names = ("spreadsheetml",)
    title = "An Excel 2003 worksheet"

    @classmethod
    def opens(cls, text: str) -> bool:
        return _OPENING.match(text) is not None

    def parsed(self, text: str, limits: Limits) -> Book:
        walker = _Walker(limits)
        try:
            walker.parser.Parse(text.lstrip(), False)
        except (expat.ExpatError, ValueError) as error:
            raise SourceError(f"The workbook's XML is malformed ({error}). Save it again.") from None
        cut_off = walker.end_early()
        book = book_of_sheets(self.format, walker.sheets, walker.hidden)
        book.day_zero, book.cut_off = walker.day_zero, cut_off
        return book


class _Walker:
    def __init__(self, limits: Limits) -> None:
        self._limits, self.parser = limits, parser_for(self._start)
        self.sheets: list[Sheet] = []
        self.hidden: list[str] = []
        self.day_zero: DayZero = 1900
        self._open: list[tuple[str, Attributes]] = []
        self._texts: list[str] = []
        self.parser.EndElementHandler, self.parser.CharacterDataHandler = self._end, self._texts.append
        self._formats: dict[str, str] = {}  # of numbers, by style
        self._name = ""
        self._cells: dict[Place, str] = {}
        self._merged: list[Range] = []
        self._row = self._column = self._next_row = self._next_column = 0

    def end_early(self) -> str | None:
        """If the file has ended before its root, close its last sheet without the last row, and return that row."""
        if not self._open:
            return None
        tags = [tag for tag, _ in self._open]
        last = [place for place in self._cells if place[0] == self._row and "Row" in tags]
        text = "\t".join(map(self._cells.pop, last))
        if "Worksheet" in tags:
            self._end_sheet()
        return text

    def _start(self, written: str, named: Attributes) -> None:
        tag, attributes = local(written), local_attributes(named)
        self._limits.check("max_depth", len(self._open) + 1, "The nesting of the XML")
        match tag:
            case "NumberFormat" if self._open:
                self._formats[self._open[-1][1].get("ID", "")] = attributes.get("Format", "")
            case "Date1904":
                self.day_zero = 1904
            case "Worksheet":
                self._name, self._next_row = attributes.get("Name") or f"Sheet{len(self.sheets) + 1}", 0
            case "Row":
                self._row, self._next_column = _place(attributes, self._next_row), 0
                self._next_row = self._row + 1 + int(attributes.get("Span", 0))
            case "Cell":
                self._start_cell(attributes)
            case "Data" | "Visible":
                self._texts.clear()
        self._open.append((tag, attributes))

    def _start_cell(self, attributes: Attributes) -> None:
        self._column = _place(attributes, self._next_column)
        self._next_column = self._column + 1 + int(attributes.get("MergeAcross", 0))
        if down := int(attributes.get("MergeDown", 0)):
            self._merged.append(((self._row, self._column), (self._row + down, self._column)))

    def _end(self, _: str) -> None:
        tag, attributes = self._open.pop()
        holder, of_holder = self._open[-1] if self._open else ("", {})
        if tag == "Data" and holder == "Cell" and (text := "".join(self._texts)):  # a comment has data too
            check_grid(self._row, self._column, self._limits)
            shown_as = self._formats.get(of_holder.get("StyleID", ""), "")
            self._cells[self._row, self._column] = _cell(text, attributes.get("Type"), shown_as)
        elif tag == "Visible" and "Hidden" in "".join(self._texts):
            self.hidden.append(self._name)
        elif tag == "Worksheet":
            self._end_sheet()

    def _end_sheet(self) -> None:
        self.sheets.append(
            sheet_of_cells(self._name, _without_midnights(self._cells), self._merged, self._limits)
        )
        self._cells, self._merged = {}, []


def _place(attributes: Attributes, following: int) -> int:
    """A row or a cell says where it stands only after a gap."""
    return max(following, int(attributes.get("Index", 0)) - 1)


def _cell(text: str, kind: str | None, shown_as: str) -> str:
    if kind == "Boolean":
        return typed_cell(text.strip() == "1")
    if kind == "DateTime":
        return text.strip().removeprefix(_NO_DAY).removesuffix(".000")
    if kind != "Number" or (number := attempt(PLAIN.read, text)) is Misfit:
        return text
    # The file has a float's seventeen digits, of which the last are noise.
    number = number if isinstance(number, int) else float(number)
    return number_format(shown_as).text_for(number) or typed_cell(number)


def _without_midnights(cells: dict[Place, str]) -> dict[Place, str]:
    """Dates have a time of day too. It is kept only in a column where some time is not midnight."""
    moments = {place: cell for place, cell in cells.items() if re.fullmatch(r"\d{4}-\d\d-\d\dT[\d:.]+", cell)}
    with_clocks = {column for (_, column), cell in moments.items() if not cell.endswith("T00:00:00")}
    return cells | {place: cell[:10] for place, cell in moments.items() if place[1] not in with_clocks}
