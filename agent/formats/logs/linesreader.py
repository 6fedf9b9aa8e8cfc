"""Reading a log: a record is a line, with any lines that continue it."""

from collections.abc import Iterator
from itertools import compress, count, pairwise
from typing import TYPE_CHECKING, Literal

from agent.formats.logs.walk import ANCHORS, REACH
from agent.formats.reader import LineReader, Records
from agent.limits import Limits
from agent.values.columns import Columns
from agent.values.levels import LEVEL_WORD
from agent.values.messages.continuation import DATED_RECORD, RECORD, goes_on_from, is_of_a_trace
from agent.values.text.linepattern import compile_pattern, without_colours

if TYPE_CHECKING:
    from agent.formats.logs.lines import Lines

FIELD = "line"

Joins = Literal["traces", "continuations", "text", "all"]


class LinesReader(LineReader):
    def __init__(self, source: "Lines", limits: Limits) -> None:
        super().__init__(source.decoder(), limits)
        self._source, self._skip_rows = source, source.skip_rows
        self._start = compile_pattern(source.record_start) if source.record_start else None
        self._inner = list(map(compile_pattern, source.inner_lines))
        self._above: str | None = None
        """The last line that was used, and was not blank."""

    def take(self, lines: list[str], ends: list[str], out: Records, final: bool) -> int:
        if "\0" in "".join(lines):  # what a writer leaves when its file is truncated
            lines = [bare if self.is_a_record(bare := line.lstrip("\0")) else line for line in lines]
        title = self._take_title(lines, out)
        texts, places, held = self._records(lines[title:], final)
        out.add_all(texts, Columns({FIELD: texts}), map((self.number + title).__add__, places))
        self._above = self._filled_above(lines, len(lines) - held)
        return len(lines) - held

    def _take_title(self, lines: list[str], out: Records) -> int:
        """Set aside the lines of the title, and return their number. With `titled`, a record ends it early."""
        title = lines[: max(0, self._skip_rows + 1 - self.number)]
        for place, line in enumerate(title):
            if self._source.titled and self.is_a_record(line):
                self._skip_rows = 0
                return place
            if line.strip():
                out.put_aside(self.number + place, line, "title")
        return len(title)

    def is_a_record(self, line: str) -> bool:
        return bool((self._start and self._start.starts(line)) or RECORD.match(line))

    def _records(self, lines: list[str], final: bool) -> tuple[list[str], list[int], int]:
        """Each record's text, the place of its first line, and how many lines are held back.

        Lines are held back because the last record may yet be continued.
        """
        starts = list(self._starts_of_blocks(lines)) if self._inner else self._starts(lines)
        used = len(lines) if final or not starts else starts.pop()
        lone = list(compress(count(), map(str.strip, lines[: starts[0] if starts else used])))
        texts = list(map(lines.__getitem__, lone))
        texts += [
            lines[first] if end == first + 1 else _joined(lines[first:end])
            for first, end in pairwise([*starts, used])
        ]
        return texts, lone + starts, len(lines) - used

    def _starts(self, lines: list[str]) -> list[int]:
        if (start := self._start) is None:
            return []
        return [
            at
            for at, line in enumerate(lines)
            if start.starts(line) or (line.strip() and self._is_foreign(line, self._filled_above(lines, at)))
        ]

    def _filled_above(self, lines: list[str], place: int) -> str | None:
        while place and not lines[place - 1].strip():
            place -= 1
        return lines[place - 1] if place else self._above

    def _starts_of_blocks(self, lines: list[str]) -> Iterator[int]:
        """A record has each of its inner lines once, so a second of one kind starts the next."""
        others, seen, is_open = set(self._starts(lines)), set[int](), False
        for at, line in enumerate(lines):
            kind = next((kind for kind, pattern in enumerate(self._inner) if pattern.starts(line)), None)
            is_the_next = (at in others) if kind is None else (kind in seen or not is_open)
            if is_the_next:
                seen, is_open = set(), True
                yield at
            if kind is not None:
                seen.add(kind)

    def _is_foreign(self, line: str, above: str | None) -> bool:
        """Whether a line that starts no record is no part of the one above either. Such a line must not vanish."""
        if self._source.joins == "all":
            return False
        line = without_colours(line)
        if line.startswith("\0"):  # the rest of a line, after the hole that a truncation left
            return True
        if line[:1].isspace():
            return bool(
                self._start and self._start.starts(line.lstrip()) and DATED_RECORD.match(line.lstrip())
            )
        if is_of_a_trace(line, above or ""):
            return DATED_RECORD.match(line) is not None
        if RECORD.match(line):
            return not self._is_quoted_output(line, above or "")
        return self._source.joins != "text" and not self._continues(line, above)

    def _is_quoted_output(self, line: str, above: str) -> bool:
        """Whether the line is another program's `INFO: ready`, below a message that ends in a colon."""
        is_announced = self._source.joins == "text" and above.rstrip().endswith(":")
        if not (is_announced and LEVEL_WORD.match(line)) or ANCHORS["time"].search(line, 0, REACH):
            return False
        self.shown["quotes_output"] = True
        return self._source.quotes_output

    def _continues(self, line: str, above: str | None) -> bool:
        if above is None or not goes_on_from(line, without_colours(above)):
            return False
        self.shown["joins"] = "continuations"
        return self._source.joins == "continuations"


def _joined(lines: list[str]) -> str:
    """Blank lines after a record are no part of it."""
    while len(lines) > 1 and not lines[-1].strip():
        lines.pop()
    return "\n".join(lines)
