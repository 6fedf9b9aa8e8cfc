"""The W3C extended log format, which IIS writes. Each `#Fields` line names the columns from there on."""

import re

from agent.formats.format import Source
from agent.formats.reader import LineReader, Records
from agent.formats.tables.header import unique_names
from agent.limits import Limits

_FIELDS = "#Fields:"
_CELL = re.compile(r'"((?>(?:[^"]++|"")*))"(?!\S)|(\S+)')


class W3cReader(LineReader):
    def __init__(self, source: Source, limits: Limits) -> None:
        super().__init__(source, limits)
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
                cells = [bare or quoted.replace('""', '"') for quoted, bare in _CELL.findall(line)]
                if len(cells) != len(self._names) and "\t" in line:
                    cells = line.split("\t")
                if len(cells) == len(self._names):
                    out.add(
                        line,
                        {
                            name: None if cell == "-" else cell
                            for name, cell in zip(self._names, cells, strict=True)
                        },
                    )
                else:
                    out.fail(
                        line, f"line {number} has {len(cells)} fields, but #Fields names {len(self._names)}"
                    )
        return len(lines)


def _names(line: str) -> list[str]:
    return unique_names(line.removeprefix(_FIELDS).split())


def detect_w3c(lines: list[str], source: Source) -> Source | None:
    """The last `#Fields` line is kept, for later pieces of the log that have none of their own."""
    declared = [line for line in lines if line.startswith(_FIELDS) and _names(line)]
    return source.filled(format="w3c", columns=_names(declared[-1])) if declared else None
