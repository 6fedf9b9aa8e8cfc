"""Reading a log: a record is a line, with any lines that continue it."""

import re
from itertools import pairwise

from agent.formats.reader import LineReader, Records
from agent.limits import Limits
from agent.values.linepattern import compile_pattern
from agent.values.syntax import TIME

FIELD = "line"

# A line that opens with a time is a record in some other layout. It must fail, not vanish into the one above.
_DATED = re.compile(rf"(?:\[|[A-Z]{{4,7}} +\[?)?(?=.{{0,20}}\d[-/ ]\w)(?:{TIME})")


class LinesReader(LineReader):
    def __init__(self, encoding: str, skip_rows: int, record_start: str | None, limits: Limits) -> None:
        super().__init__(encoding, limits)
        self._skip_rows = skip_rows
        self._start = compile_pattern(record_start) if record_start else None

    def take(self, lines: list[str], ends: list[str], out: Records, final: bool) -> int:
        title = min(len(lines), max(0, self._skip_rows + 1 - self.number))
        for number, line in enumerate(lines[:title], start=self.number):
            if line.strip():
                out.put_aside(number, line, "title")
        texts, held = self._records(lines[title:], final)
        out.inputs += texts
        out.events += [{FIELD: text} for text in texts]
        return len(lines) - held

    def _records(self, lines: list[str], final: bool) -> tuple[list[str], int]:
        """The text of each, and how many lines are held back as the last record may yet be continued."""
        start = self._start
        starts = (
            [place for place, line in enumerate(lines) if start.starts(line) or _DATED.match(line)]
            if start
            else []
        )
        if not starts:
            return list(filter(str.strip, lines)), 0
        used = len(lines) if final else starts.pop()
        texts = list(filter(str.strip, lines[: starts[0] if starts else used]))
        texts += [
            lines[first] if end == first + 1 else _joined(lines[first:end])
            for first, end in pairwise([*starts, used])
        ]
        return texts, len(lines) - used


def _joined(lines: list[str]) -> str:
    """Blank lines after a record are no part of it."""
    while len(lines) > 1 and not lines[-1].strip():
        lines.pop()
    return "\n".join(lines)
