"""Notes on an OpenDocument spreadsheet."""

import re
from collections import defaultdict
from datetime import timedelta
from itertools import product
from zipfile import ZipFile

from agent.formats.workbooks.notes import (
    Attributes,
    BookNotes,
    SheetNotes,
    check_grid,
    local,
    local_attributes,
    parser_for,
)
from agent.formats.workbooks.numberformats import duration_text
from agent.limits import Limits
from agent.validation import DayZero

_DURATION = re.compile(r"(-?)PT(\d{1,6})H(\d\d?)M(\d\d?(?:\.\d+)?)S")
_CODE = re.compile(r"0[\d-]*\d")


def ods_notes(archive: ZipFile, limits: Limits) -> BookNotes:
    """calamine loads all the sheets of an .ods file at once, so all are checked here."""
    content = _Content(limits)
    content.parser.ParseFile(archive.open("content.xml"))
    return BookNotes("ods", content.day_zero, content.sheets.__getitem__)


class _Content:
    def __init__(self, limits: Limits) -> None:
        self.limits = limits
        self.day_zero: DayZero = 1900
        self.sheets: defaultdict[str, SheetNotes] = defaultdict(lambda: SheetNotes(merged=[]))
        self._notes = SheetNotes()
        self._row = self._column = self._next_row = self._next_column = self._last_column = 0
        self._rows_above = 0  # in the sheets before this one
        self._last_row = -1
        self._number: str | None = None
        self._duration: str | None = None
        self._shown: list[str] = []
        self.parser = parser_for(self._start)
        self.parser.CharacterDataHandler, self.parser.EndElementHandler = self._shown.append, self._end

    def _start(self, tag: str, written: Attributes) -> None:
        attributes = local_attributes(written)
        match local(tag):
            case "table":
                self._notes, self._next_row = self.sheets[attributes.get("name", "")], 0
                self._rows_above, self._last_row = self._rows_above + self._last_row + 1, -1
            case "table-row":
                self._row, self._next_column = self._next_row, 0
                self._next_row += int(attributes.get("number-rows-repeated", 1))
            case "table-cell" | "covered-table-cell":
                self._start_cell(attributes)
            case "p":
                self._shown.clear()  # a comment comes before the cell's own text
            case "null-date" if attributes.get("date-value", "").startswith("1904"):
                self.day_zero = 1904

    def _start_cell(self, attributes: Attributes) -> None:
        self._column, self._number = self._next_column, attributes.get("value")
        self._next_column += int(attributes.get("number-columns-repeated", 1))
        self._shown.clear()
        self._duration = _beyond_a_day(attributes.get("time-value", ""))
        if not attributes.keys().isdisjoint(("value-type", "formula", "value", "time-value")):
            self._last_row = self._next_row - 1
            self._last_column = max(self._last_column, self._next_column - 1)
            check_grid(self._rows_above + self._last_row, self._last_column, self.limits)
        if (rows := int(attributes.get("number-rows-spanned", 1))) > 1 and self._notes.merged is not None:
            self._notes.merged.append(((self._row, self._column), (self._row + rows - 1, self._column)))

    def _end(self, tag: str) -> None:
        if local(tag) == "table-cell" and (text := self._duration or self._code()):
            places = product(range(self._row, self._next_row), range(self._column, self._next_column))
            self._notes.texts |= dict.fromkeys(places, text)

    def _code(self) -> str | None:
        shown = "".join(self._shown).strip()
        return (
            shown if _CODE.fullmatch(shown) and shown.replace("-", "").lstrip("0") == self._number else None
        )


def _beyond_a_day(written: str) -> str | None:
    """The text of a duration that is no time of day, or None for any other."""
    if not (match := _DURATION.fullmatch(written)):
        return None
    length = timedelta(hours=int(match[2]), minutes=int(match[3]), seconds=float(match[4]))
    return duration_text(-length if match[1] else length) if match[1] or length.days else None
