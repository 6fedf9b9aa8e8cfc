"""Reading a log: a record is a line, with any lines that continue it."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import compress, count, pairwise
from typing import Literal

from agent.formats.logs.walk import ANCHORS, REACH
from agent.formats.reader import LineReader, Records
from agent.formats.text import Decoder
from agent.limits import Limits
from agent.values.columns import Columns
from agent.values.levels import LEVEL_WORD
from agent.values.messages.continuation import DATED_RECORD, RECORD, goes_on_from, is_of_a_trace
from agent.values.text.linepattern import compile_pattern, without_colours

FIELD = "line"

Joins = Literal["traces", "continuations", "text", "all"]


@dataclass(frozen=True)
class Boundaries:
    record_start: str | None
    inner_lines: list[str]
    joins: Joins
    quotes_output: bool


class LinesReader(LineReader):
    def __init__(
        self, decoder: Decoder, skip_rows: int, titled: bool, boundaries: Boundaries, limits: Limits
    ) -> None:
        super().__init__(decoder, limits)
        self._skip_rows, self._titled, self._joins = skip_rows, titled, boundaries.joins
        self._quotes_output = boundaries.quotes_output
        self._start = compile_pattern(boundaries.record_start) if boundaries.record_start else None
        self._inner = list(map(compile_pattern, boundaries.inner_lines))
        self._above: str | None = None
        """The last line that was used, and was not blank."""

    def take(self, lines: list[str], ends: list[str], out: Records, final: bool) -> int:
        if "\0" in "".join(lines):  # what a writer leaves when its file is truncated
            lines = [bare if self.is_a_record(bare := line.lstrip("\0")) else line for line in lines]
        title = min(len(lines), max(0, self._skip_rows + 1 - self.number))
        if self._titled and (
            found := [at for at, line in enumerate(lines[:title]) if self.is_a_record(line)]
        ):
            title, self._skip_rows = found[0], 0
        for number, line in enumerate(lines[:title], start=self.number):
            if line.strip():
                out.put_aside(number, line, "title")
        texts, places, held = self._records(lines[title:], final)
        out.add_all(texts, Columns({FIELD: texts}), map((self.number + title).__add__, places))
        self._above = self._filled_above(lines, len(lines) - held)
        return len(lines) - held

    def is_a_record(self, line: str) -> bool:
        return bool((self._start and self._start.starts(line)) or RECORD.match(line))

    def _records(self, lines: list[str], final: bool) -> tuple[list[str], list[int], int]:
        """The text of each, the place of its first line, and how many lines are held back.

        Lines are held back as the last record may yet be continued.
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
            seen |= set() if kind is None else {kind}

    def _is_foreign(self, line: str, above: str | None) -> bool:
        """Whether a line that does not start a record is no part of the one above either. It must not vanish."""
        if self._joins == "all":
            return False
        line = without_colours(line)
        if line.startswith("\0"):  # the rest of a line, after such a hole
            return True
        if line[:1].isspace():
            return bool(
                self._start and self._start.starts(line.lstrip()) and DATED_RECORD.match(line.lstrip())
            )
        if is_of_a_trace(line, above or ""):
            return DATED_RECORD.match(line) is not None
        if RECORD.match(line):
            return not self._is_quoted_output(line, above or "")
        return self._joins != "text" and not self._continues(line, above)

    def _is_quoted_output(self, line: str, above: str) -> bool:
        """Another program's `INFO: ready`, below a message that ends in a colon."""
        is_announced = self._joins == "text" and above.rstrip().endswith(":")
        if not (is_announced and LEVEL_WORD.match(line)) or ANCHORS["time"].search(line, 0, REACH):
            return False
        self.shown["quotes_output"] = True
        return self._quotes_output

    def _continues(self, line: str, above: str | None) -> bool:
        if above is None or not goes_on_from(line, without_colours(above)):
            return False
        self.shown["joins"] = "continuations"
        return self._joins == "continuations"


def _joined(lines: list[str]) -> str:
    """Blank lines after a record are no part of it."""
    while len(lines) > 1 and not lines[-1].strip():
        lines.pop()
    return "\n".join(lines)
