"""Logs: a record is a line, with any lines that continue it."""

import re

from agent.formats.format import Source
from agent.formats.reader import LineReader, Records
from agent.limits import Limits
from agent.values.linepattern import compile_pattern
from agent.values.syntax import TIME

FIELD = "line"

# A line that opens with a time is a record in some other layout. It must fail, not vanish into the one above.
_DATED = re.compile(rf"(?:\[|[A-Z]{{4,7}} +\[?)?(?=.{{0,20}}\d[-/ ]\w)(?:{TIME})")


class LinesReader(LineReader):
    def __init__(self, source: Source, limits: Limits) -> None:
        super().__init__(source, limits)
        self._start = compile_pattern(source.record_start) if source.record_start else None

    def take(self, lines: list[str], ends: list[str], out: Records, final: bool) -> int:
        title = min(len(lines), max(0, self.source.skip_rows + 1 - self.number))
        for number, line in enumerate(lines[:title], start=self.number):
            if line.strip():
                out.put_aside(number, line, "title")
        if self._start is None:
            texts, used = list(filter(str.strip, lines[title:])), len(lines)
        else:
            starts = [
                place
                for place in range(title, len(lines))
                if self._start.starts(lines[place]) or _DATED.match(lines[place])
            ]
            # The last record may yet be continued.
            used = len(lines) if final or not starts else starts[-1]
            orphans = lines[title : starts[0] if starts else used]
            texts = list(filter(str.strip, orphans))
            for start, end in zip(starts, [*starts[1:], used], strict=False):
                if end > start:
                    texts.append(lines[start] if end == start + 1 else _joined(lines[start:end]))
        out.inputs += texts
        out.events += [{FIELD: text} for text in texts]
        return used


def _joined(lines: list[str]) -> str:
    """Blank lines after a record are no part of it."""
    while len(lines) > 1 and not lines[-1].strip():
        lines.pop()
    return "\n".join(lines)
