"""The rows of further tables in a file. They are set aside only if the sample had that table."""

from typing import NamedTuple

from agent.errors import Misfit
from agent.formats.reader import Reader, Records
from agent.formats.setaside import SetAsideBound
from agent.formats.tables.cells import Row
from agent.formats.tables.source import Tabular
from agent.schema.names import name_key

_MOST_NOTED = 50


class OtherTable(NamedTuple):
    width: int
    line: int
    is_set_aside: bool


class OtherTables:
    def __init__(self, reader: Reader, source: Tabular) -> None:
        self._reader, self._bound = reader, SetAsideBound(source.most_set_aside, reader.shown)
        self._known = [list(map(name_key, names)) for names in source.other_tables]
        self._own_header: str | None = None
        self._rows = 0
        self.current = OtherTable(0, 0, False)

    def enter(self, header: Row, out: Records, has_records: bool) -> None:
        """Start a further table. If it `has_records` like ours, its rows fail, whatever the sample had."""
        names = header.filled_cells
        if not has_records and names not in (shown := self._reader.shown.setdefault("other_tables", [])):
            shown += [names][: _MOST_NOTED - len(shown)]
        if self._own_header is None:
            self._own_header = self._reader.header or ""
        is_known = list(map(name_key, names)) in self._known
        self.current, self._rows = OtherTable(len(header.cells), header.line, is_known and not has_records), 0
        self._reader.declare(header.text, out)

    def leave(self, out: Records) -> None:
        """Go back under the first table's header, if a further table was entered."""
        if self._own_header is not None:
            self._reader.declare(self._own_header, out)
        self._own_header = None

    def doubt(self) -> None:
        """Fail the rows from here on, as they could be the first table's."""
        self.current = self.current._replace(is_set_aside=False)

    def take(self, rows: list[Row], out: Records) -> None:
        for row in rows:
            self._rows += 1
            if fault := self._why_not_aside(row):
                out.fail(row.text, fault, line=row.line)
            else:
                out.put_aside(row.line, row.text, "another table")

    def _why_not_aside(self, row: Row) -> Misfit | None:
        where = f"line {row.line} is in another table, whose header is line {self.current.line}"
        stand_in = "the line is in another table"
        if not self.current.is_set_aside:
            advice = "If it holds no records, add that header to the source's other_tables"
            return Misfit.about(f"{where}.", f"{stand_in}.", advice)
        if not self._bound.allows(self._rows):
            return self._bound.fault(f"{where}, and that table", f"{stand_in}, which")
        return None
