"""Writing CSV, as RFC 4180 has it, in UTF-8."""

import csv
import io
import re
from typing import IO, Any

from agent.formats.writer import TableWriter, extra_name, extras_of
from agent.schema.census import Census
from agent.values.jsontext import Event, as_text

# A dash alone and a negative number start like a formula, and are none.
_FORMULA = re.compile(r"[\t\r\n]|\s*(?!-(?:[0-9]+(?:\.[0-9]+)?)?\Z)[-=+@＝＋－＠]")


class Rows:
    """Events as lines under a header. Any other fields go to the column `extra`."""

    def __init__(self, fields: list[str], extra: str | None, delimiter: str, apostrophes: bool) -> None:
        self._fields, self._extra, self._delimiter = fields, extra, delimiter
        self._apostrophes, self.escaped = apostrophes, 0

    def header(self) -> bytes:
        names = [*self._fields, *filter(None, [self._extra])]
        return self._lines([[self._cell(name)] for name in names])

    def lines(self, events: list[Event]) -> bytes:
        columns = [[event.get(name) for event in events] for name in self._fields]
        columns += [extras_of(events, self._fields)] if self._extra else []
        return self._lines([list(map(self._cell, column)) for column in columns])

    def _cell(self, value: Any) -> str:
        if type(value) is not str:
            return "" if value is None else as_text(value)
        if self._apostrophes and _FORMULA.match(value):
            self.escaped += 1
            return "'" + value
        return value

    def _lines(self, columns: list[list[str]]) -> bytes:
        text = io.StringIO()
        csv.writer(text, delimiter=self._delimiter).writerows(zip(*columns, strict=True))
        return text.getvalue().encode()


def field_under(heading: str) -> str:
    """The field that a heading names, without any apostrophe that `Rows` has put before it."""
    return heading[1:] if heading.startswith("'") and _FORMULA.match(heading, 1) else heading


class CsvWriter(TableWriter):
    delimiter = ","

    def __init__(self, file: IO[bytes], census: Census, apostrophes: bool = True) -> None:
        super().__init__(file, census)
        extra = extra_name(census.members) if census.has_unlisted else None
        self._rows = Rows(list(census.members), extra, self.delimiter, apostrophes)
        file.write(self._rows.header())

    def write(self, events: list[Event]) -> None:
        self.file.write(self._rows.lines(events))
        self.escaped = self._rows.escaped


class TsvWriter(CsvWriter):
    delimiter = "\t"
