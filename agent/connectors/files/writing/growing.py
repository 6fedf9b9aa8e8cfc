"""Outputs for an input that never ends: JSON lines and CSV that are added to, and are durable after each batch."""

import csv
from typing import NamedTuple

from agent.connectors.files.writing.appending import GrowingFile, on_disk
from agent.connectors.files.writing.suffixes import FileTarget
from agent.connectors.files.writing.whole import Encode, Encoding, as_json_lines
from agent.engine.outputs import BatchId, Buffered, RemembersBatches, Written
from agent.errors import Misfit, Unavailable
from agent.formats.tables.delimited.writer import Rows, field_under
from agent.formats.writer import EXTRA, extra_name, extras_of
from agent.schema import Schema
from agent.schema.cells import Refused
from agent.schema.census import Census
from agent.values.columns import Events, as_dicts
from agent.values.jsontext import Event

_NO_COLUMN = Misfit.without_values(
    f"the file's header lacks some of the event's fields, and has no {EXTRA} at its end"
)


class _Growing(Buffered[Written], RemembersBatches):
    def __init__(self, file: GrowingFile) -> None:
        super().__init__()
        self._file, self._schema = file, Schema()

    def prepare(self, schema: Schema) -> None:
        self._schema = schema
        self._file.create()

    def last_batch(self, sender: str) -> int:
        return self._file.last_batch(sender)

    def forget(self, sender: str) -> None:
        self._file.forget(sender)

    def close(self) -> None:
        self._file.close()


class GrowingLines(_Growing[bytes], Encoding):
    def __init__(self, file: GrowingFile, encode: Encode = as_json_lines) -> None:
        super().__init__(file)
        self._encode = encode

    def send(self, written: list[bytes], batch: BatchId) -> None:
        self._file.add(lambda: b"".join(written), batch)


class _CsvText(NamedTuple):
    fields: list[str]
    header: bytes
    lines: bytes
    escaped: int


class GrowingCsv(_Growing[_CsvText]):
    """A file's header never changes, so fields that come later go to the JSON column."""

    def __init__(self, file: GrowingFile, target: FileTarget, header: list[str] | None = None) -> None:
        """`header` is for a file that has none yet."""
        super().__init__(file)
        self._delimiter = "," if target.kind.suffix == ".csv" else "\t"
        self._apostrophes, self._usual_header = target.apostrophes, header

    def write(self, events: Events) -> Refused:
        events = as_dicts(events)
        known = self.written[0].fields if self.written else self.header()
        fields = known or self._usual_header or first_header(self._schema, events)
        extra = fields[-1] if fields[-1].rstrip("_") == EXTRA else None
        left_over = () if extra else enumerate(extras_of(events, fields))
        refused = {place: _NO_COLUMN for place, fields_of_event in left_over if fields_of_event}
        rows = Rows(fields[:-1] if extra else fields, extra, self._delimiter, self._apostrophes)
        lines = rows.lines([event for place, event in enumerate(events) if place not in refused])
        in_lines, header = rows.escaped, rows.header()
        self.written.append(_CsvText(fields, header, lines, in_lines if known else rows.escaped))
        return refused

    def send(self, written: list[_CsvText], batch: BatchId) -> None:
        def text() -> bytes:
            if (header := self.header()) and header != written[0].fields:
                raise Unavailable(f"{self._file.path} has just been given another header.")
            return b"".join([b"" if header else written[0].header, *(each.lines for each in written)])

        if written:
            self._file.add(text, batch)
            self.escaped += sum(each.escaped for each in written)

    def header(self) -> list[str]:
        if not self._file.path.is_file():
            return []
        with on_disk(self._file.path), self._file.open_text() as file:
            return list(map(field_under, next(csv.reader(file, delimiter=self._delimiter), [])))


def first_header(schema: Schema, events: list[Event]) -> list[str]:
    census = Census.of(schema.untyped())
    census.admit(events)
    return [*census.members, extra_name(census.members)]


def growing_file(
    file: GrowingFile, target: FileTarget, header: list[str] | None = None
) -> GrowingCsv | GrowingLines:
    return GrowingCsv(file, target, header) if target.kind.is_delimited else GrowingLines(file)
