"""Logs that name their columns in a directive: the W3C's extended format, which IIS writes, and Zeek's."""

import re
from collections.abc import Iterator

from agent.formats.format import CouldWin, Format, Reading
from agent.formats.reader import LineReader, Records
from agent.formats.sample import Sample
from agent.formats.tables.names import ColumnNames, unique_names
from agent.limits import Limits

_W3C, _ZEEK = _FIELDS = "#Fields:", "#fields\t"
_LOCAL_TIME = re.compile(r"(?i)#Time[ -]?(?:Format|zone): *+(?!UTC|GMT)")  # as Windows' firewall may say
_CELL = re.compile(r'"((?>(?:[^"]++|"")*))"(?!\S)|(\S+)')


class W3c(Format):
    """W3C, IIS and Zeek logs. Each `#Fields` line names the columns from there on, `-` is null, and times are UTC."""

    names = ("w3c",)
    title = "A W3C or Zeek log"
    announces_itself = True

    columns: ColumnNames = None

    @classmethod
    def propose(cls, sample: Sample, could_win: CouldWin) -> Iterator[Reading]:
        """The last `#Fields` line is kept, for later pieces of the log that have none of their own."""
        declared = [names for line in sample.lines if line.startswith(_FIELDS) and (names := _names(line))]
        if declared:
            is_local = any(_LOCAL_TIME.match(line) for line in sample.lines if line.startswith("#"))
            yield Reading(cls.around(sample, columns=declared[-1]), zone=None if is_local else "UTC")
        elif sample.insisted:
            yield Reading(cls.around(sample))

    def reader(self, limits: Limits) -> LineReader:
        return _Reader(self, limits)


class _Reader(LineReader):
    def __init__(self, source: W3c, limits: Limits) -> None:
        super().__init__(source.decoder(), limits)
        self._names = source.columns or []

    def take(self, lines: list[str], ends: list[str], out: Records, final: bool) -> int:
        for number, line in enumerate(lines, start=self.number):
            if line.startswith(_FIELDS):
                self._names = _names(line)
                self.limits.check("max_columns", len(self._names), f"Line {number}")
                self.declare(line, out)
            elif line.startswith("#"):
                out.put_aside(number, line, "directive")
            elif line.strip():
                self._record(number, line, out)
        return len(lines)

    def _record(self, number: int, line: str, out: Records) -> None:
        names = self._names
        cells = [bare or quoted.replace('""', '"') for quoted, bare in _CELL.findall(line)]
        if len(cells) != len(names) and "\t" in line:
            cells = line.split("\t")
        if len(cells) == len(names):
            event = {name: None if cell == "-" else cell for name, cell in zip(names, cells, strict=True)}
            out.add(line, event, number)
        else:
            fault = f"line {number} has {len(cells)} fields, but #Fields names {len(names)}"
            out.fail(line, fault, "the line does not have as many fields as #Fields names", number)


def _names(line: str) -> list[str]:
    return unique_names(line.removeprefix(_W3C).removeprefix(_ZEEK).split())
