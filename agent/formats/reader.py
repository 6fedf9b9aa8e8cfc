"""What every format's reader gives, and how it is fed."""

import re
from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from typing import Any

from agent.formats.format import Source
from agent.limits import Limits
from agent.values.jsontext import Event

_LINE_END = re.compile(r"(\r\n|\n|\r)")


@dataclass
class Records:
    """Consecutive records: those that could be read as events, and the others as faults."""

    first: int = 0
    """The index of the first of them in the whole input."""
    inputs: list[Any] = field(default_factory=list)
    """Every record as it came."""
    events: list[Event] = field(default_factory=list)
    faults: dict[int, str] = field(default_factory=dict)
    """Why a record could not be read, by its place in `inputs`."""
    undecoded: dict[int, bytes] = field(default_factory=dict)
    """The bytes of records that do not fit the encoding, which text cannot hold."""
    set_aside: list[dict[str, Any]] = field(default_factory=list)
    headers: dict[int, str] = field(default_factory=dict)
    """From which place in `inputs` each header holds. A record can be read again beneath its header."""

    def add(self, given: Any, event: Event) -> None:
        self.inputs.append(given)
        self.events.append(event)

    def fail(self, given: Any, message: str) -> None:
        self.faults[len(self.inputs)] = message
        self.inputs.append(given)

    def put_aside(self, line: int, text: str, why: str) -> None:
        self.set_aside.append({"line": line, "text": text, "why": why})

    def places(self, first: int = 0) -> list[int]:
        """For each event, its place in `inputs`, counted from `first`."""
        every = range(first, first + len(self.inputs))
        return [place for place in every if place - first not in self.faults] if self.faults else list(every)

    def indexes(self) -> list[int]:
        """For each event, the index of its record in the whole input."""
        return self.places(self.first)

    def header_of(self, place: int) -> str | None:
        return next((text for start, text in reversed(self.headers.items()) if start <= place), None)


class Reader(ABC):
    """Is fed text in pieces of any size, and gives the same records however the text was cut."""

    def __init__(self, source: Source, limits: Limits) -> None:
        self.source, self.limits = source, limits
        self.skimming = False
        """True while the records only need counting, so that a reader may skip making their events."""
        self.header: str | None = None
        self.headings: dict[str, str] = {}
        """Each column's name, with its header as written, for formats that declare their columns."""

    @abstractmethod
    def feed(self, text: str, out: Records, final: bool) -> None:
        """Add to `out` whatever can be decided now, and hold back the rest."""

    def flush(self, out: Records) -> None:  # noqa: B027
        """The input has paused: stop waiting for lines that might belong to the last record."""

    def declare(self, header: str, out: Records) -> None:
        self.header = out.headers[len(out.inputs)] = header


class LineReader(Reader):
    """A reader that works on whole lines."""

    def __init__(self, source: Source, limits: Limits) -> None:
        super().__init__(source, limits)
        self.number = 1
        """The number of the first line that has not been taken yet."""
        self._lines: list[str] = []
        self._ends: list[str] = []
        self._partial: list[str] = []

    @abstractmethod
    def take(self, lines: list[str], ends: list[str], out: Records, final: bool) -> int:
        """Read from the start of `lines`; say how many were used. If `final`, all must be."""

    def feed(self, text: str, out: Records, final: bool) -> None:
        self._partial.append(text)
        if not final and "\n" not in text and "\r" not in text:
            self.limits.check("max_body", sum(map(len, self._partial)), f"Line {self.number}")
            return
        text = "".join(self._partial)
        held = "\r" if text.endswith("\r") and not final else ""  # a line feed may follow
        lines, ends = split_lines(text.removesuffix(held))
        last = lines.pop()
        self._partial = [] if final else [last + held]
        if final and last:
            lines.append(last)
            ends.append("")
        self._lines += lines
        self._ends += ends
        self._advance(out, final)

    def flush(self, out: Records) -> None:
        self._advance(out, True)

    def _advance(self, out: Records, final: bool) -> None:
        used = self.take(self._lines, self._ends, out, final)
        self._lines, self._ends = self._lines[used:], self._ends[used:]
        self.number += used
        self.limits.check("max_body", sum(map(len, self._lines)), f"The record at line {self.number}")


def split_lines(text: str) -> tuple[list[str], list[str]]:
    """The lines, then what ended each. The last line has no end, and may be empty."""
    if "\r" not in text:
        lines = text.split("\n")
        return lines, ["\n"] * (len(lines) - 1)
    pieces = _LINE_END.split(text)
    return pieces[::2], pieces[1::2]
