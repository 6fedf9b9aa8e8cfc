"""Reading a table of text lines: find its header among the first lines, then take its rows."""

from abc import abstractmethod

from agent.formats.reader import LineReader, Records
from agent.formats.tables.cells import Row
from agent.formats.tables.source import Tabular
from agent.formats.tables.table import Table
from agent.limits import Limits


class TableReader(LineReader):
    def __init__(self, source: Tabular, limits: Limits) -> None:
        super().__init__(source.decoder(), limits)
        self.table, self._reach = Table(self, source), source.reach

    @abstractmethod
    def head_rows(self, head: list[str], ends: list[str]) -> list[Row]:
        """The file's first lines, cut into cells."""

    @abstractmethod
    def take_rows(self, lines: list[str], ends: list[str], number: int, out: Records, final: bool) -> int:
        """Give the table the rows that start at line `number`, and return how many lines they used."""

    def take(self, lines: list[str], ends: list[str], out: Records, final: bool) -> int:
        skipped = 0
        if not self.table.columns.width:
            if not lines or (len(lines) < self._reach and not final):
                return 0
            head = lines[: self._reach]
            skipped = min(self.table.start(self.head_rows(head, ends), out) - 1, len(head))
        used = self.take_rows(lines[skipped:], ends[skipped:], self.number + skipped, out, final)
        if final:
            self.table.finish(out)
        return skipped + used
