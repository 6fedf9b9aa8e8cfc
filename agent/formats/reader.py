"""What every format's reader gives, and how it is fed."""

import re
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, NamedTuple

from agent.errors import Misfit, SourceError
from agent.formats.text import Decoder, readable
from agent.limits import Limits
from agent.values.columns import Events, as_dicts, extended, kept
from agent.values.jsontext import Event

if TYPE_CHECKING:
    from agent.formats.format import Format

PIECE = 1 << 18  # bytes; small enough that a batch of events stays in the processor's cache
BATCH_RECORDS = 1000  # in a batch, where records are not read from pieces of bytes
SETTLED = "settled keys"  # the entry of `Records.notes` that holds `Reader.settled`

_LINE_END = re.compile(r"(\r\n|\n|\r)")


class FromFile(NamedTuple):
    name: str | None
    source: "Format"


@dataclass
class Records:
    """A batch as it was read: consecutive records, each an event or a fault."""

    first: int = 0
    """The index of the batch's first record in the whole input."""
    inputs: list[Any] = field(default_factory=list)
    """Every record as it came."""
    held: Events = field(default_factory=list)
    """The events, as dicts or by field."""
    faults: dict[int, str] = field(default_factory=dict)
    """Why a record could not be read, by its place in `inputs`."""
    redacted: dict[int, str] = field(default_factory=dict)
    """Each fault, worded with nothing from the record. A fault that has no entry here is hidden under a mask."""
    mended: set[int] = field(default_factory=set)
    """The places of records that were read although they were not quite as the source says."""
    undecoded: dict[int, bytes] = field(default_factory=dict)
    """The bytes of records that do not fit the encoding, which text cannot hold."""
    set_aside: list[dict[str, Any]] = field(default_factory=list)
    headers: dict[int, str] = field(default_factory=dict)
    """Each header, by the place in `inputs` from which it holds. A record can be read again beneath its header."""
    metadata: dict[int, Event] = field(default_factory=dict)
    """The fields that came with a record but are not in it, such as its topic, by the record's place."""
    file: FromFile | None = None
    """The records' file, if their input holds several, as an archive or a file of failures does."""
    lines: list[int | None] = field(default_factory=list)
    """For each record, the line of its file on which it starts, or its row in a sheet. The list may end early."""
    numbers: list[int] = field(default_factory=list)
    """Each record's index in its file, if the batch leaves out some of the file's records."""
    notes: dict[str, Any] = field(default_factory=dict)
    """What steps have learned from these records as a whole, such as their year. No record's value is kept here."""
    are_replayed: bool = False
    """Whether the records failed before, and now come without their neighbours, for which `notes` stand in."""
    shown: dict[str, Any] = field(default_factory=dict)
    """The keys that a source would need to take these records as normal: the reader's `shown`."""

    @property
    def events(self) -> list[Event]:
        self.held = as_dicts(self.held)
        return self.held

    @property
    def end(self) -> int:
        """The index of the record that follows the batch."""
        return self.first + len(self.inputs)

    def add(self, given: Any, event: Event, line: int | None = None) -> None:
        self._append([given], [line])
        if isinstance(self.held, list):
            self.held.append(event)
        else:
            self.held = extended(self.held, [event])

    def add_all(self, given: list[Any], events: Events, lines: Iterable[int | None] = ()) -> None:
        self._append(given, lines)
        self.held = extended(self.held, events)

    def fail(
        self, given: Any, fault: Misfit | str, redacted: str | None = None, line: int | None = None
    ) -> None:
        """Add a record that cannot be read. `redacted` goes with a fault that is given as text."""
        self.note_fault(len(self.inputs), Misfit(fault, redacted) if isinstance(fault, str) else fault)
        self._append([given], [line])

    def fail_at_line(self, line: int, text: str, predicate: str) -> None:
        """Add a record that fails as in "line 7 is cut off". The predicate holds nothing from the record."""
        self.fail(text, Misfit.of_line(line, predicate), line=line)

    def note_fault(self, place: int, fault: Misfit) -> None:
        self.faults[place] = str(fault)
        if fault.redacted:
            self.redacted[place] = fault.redacted

    def _append(self, given: list[Any], lines: Iterable[int | None]) -> None:
        if lacking := len(self.inputs) - len(self.lines):
            self.lines += [None] * lacking
        self.lines += lines
        self.inputs += given

    def fail_after_all(self, faults: Mapping[int, Misfit | str]) -> None:
        """Fail records that already have events. `faults` is keyed by their places in `inputs`."""
        self.held = kept(self.held, [place not in faults for place in self.places()])
        for place, fault in faults.items():
            self.note_fault(place, Misfit(fault) if isinstance(fault, str) else fault)

    def put_aside(self, line: int, text: str, why: str) -> None:
        self.set_aside.append({"line": line, "text": text, "why": why})

    def extend(self, other: "Records", start: int = 0) -> None:
        """Append the other batch's records, from the place `start` on."""
        shift = len(self.inputs) - start

        def moved(by_place: dict[int, Any]) -> dict[int, Any]:
            return {place + shift: value for place, value in by_place.items() if place >= start}

        if self.headers or other.headers:
            self.headers |= {len(self.inputs): other.header_of(start) or ""} | moved(other.headers)
        events = other.held[start - sum(place < start for place in other.faults) :]
        self.add_all(other.inputs[start:], events, other.lines[start:])
        self.faults |= moved(other.faults)
        self.redacted |= moved(other.redacted)
        self.mended |= {place + shift for place in other.mended if place >= start}
        self.undecoded |= moved(other.undecoded)
        self.metadata |= moved(other.metadata)
        self.set_aside += [] if start else other.set_aside

    def after(self, count: int) -> "Records":
        """A copy of the batch without its first `count` records."""
        start = max(0, min(count, len(self.inputs)))
        rest = Records(self.first + start, file=self.file, numbers=self.numbers[start:], notes=self.notes)
        rest.extend(self, start)
        return rest

    def before(self, count: int) -> "Records":
        """A copy of the batch with only its first `count` records."""
        faults = {place: why for place, why in self.faults.items() if place < count}
        return replace(self, inputs=self.inputs[:count], held=self.held[: count - len(faults)], faults=faults)

    def places(self, first: int = 0) -> list[int]:
        """For each event, its place in `inputs`, counted from `first`."""
        every = range(first, first + len(self.inputs))
        return [place for place in every if place - first not in self.faults] if self.faults else list(every)

    def indexes(self) -> list[int]:
        """For each event, the index of its record in the whole input."""
        return self.places(self.first)

    def number_of(self, place: int) -> int:
        return self.numbers[place] if self.numbers else self.first + place

    def line_of(self, place: int) -> int | None:
        return self.lines[place] if place < len(self.lines) else None

    def header_of(self, place: int) -> str | None:
        return next((text for start, text in reversed(self.headers.items()) if start <= place), None)


def numbered(batches: Iterable[Records], first: int = 0) -> Iterator[Records]:
    """Number the records of batches that were read separately, as if they were one input."""
    for records in batches:
        records.first = first
        first = records.end
        yield records


class Reader(ABC):
    """A reader is fed bytes in pieces of any size, and gives the same records however the bytes were cut."""

    def __init__(self, limits: Limits) -> None:
        self.limits = limits
        self.skimming = False
        """True while the records only need counting, so that a reader may skip making their events."""
        self.header: str | None = None
        self.headings: dict[str, str] = {}
        """Each column's name, with its header as written, for formats that declare their columns."""
        self.shown: dict[str, Any] = {}
        """The keys that a source would need to take all that has been read as normal. Only a sample's are acted on."""
        self.settled: dict[str, Any] = {}
        """The keys that the source left open, as this file's start has decided them."""
        self._count = 0

    @abstractmethod
    def batches(self, data: bytes, final: bool) -> Iterator[Records]:
        """Yield the records that can be decided now, and hold back the rest of the bytes."""

    def release(self, out: Records) -> None:  # noqa: B027
        """The input has paused: stop waiting for lines that might belong to the last record."""

    def feed(self, data: bytes, final: bool = False) -> Iterator[Records]:
        return map(self._finished, self.batches(data, final))

    def flush(self) -> Records:
        out = self.new_batch()
        self.release(out)
        return self._finished(out)

    def skim(self, data: bytes, final: bool = False) -> None:
        """Pass over some bytes, to reach the state in which the next ones would be read."""
        self.skimming = True
        for _ in self.feed(data, final):
            pass
        self.skimming = False

    def new_batch(self) -> Records:
        return Records(headers={0: self.header} if self.header else {})

    def declare(self, header: str, out: Records) -> None:
        """Note the header under which the following records stand."""
        self.header = out.headers[len(out.inputs)] = header

    def _finished(self, out: Records) -> Records:
        if self.settled:
            out.notes[SETTLED] = self.settled
        out.first, out.shown = self._count, self.shown
        self._count += len(out.inputs)
        return out


class TextReader(Reader):
    """A reader that works on text. A record whose bytes do not fit the encoding fails."""

    def __init__(self, decoder: Decoder, limits: Limits) -> None:
        super().__init__(limits)
        self.decoder = decoder
        self._beyond_ascii = False

    @abstractmethod
    def read(self, text: str, out: Records, final: bool) -> None:
        """Add to `out` whatever can be decided now, and hold back the rest."""

    def batches(self, data: bytes, final: bool) -> Iterator[Records]:
        for start in range(0, len(data) or 1, PIECE):
            last = final and start + PIECE >= len(data)
            text = self.decoder.decode(data[start : start + PIECE], last)
            self._beyond_ascii = self._beyond_ascii or not text.isascii()
            out = self.new_batch()
            self.read(text, out, last)
            yield out

    def _finished(self, out: Records) -> Records:
        if self._beyond_ascii and not self.skimming:
            self._refuse_garbled(out)
        return super()._finished(out)

    def _refuse_garbled(self, out: Records) -> None:
        for header in out.headers.values():
            if fault := self.decoder.fault(header):
                raise SourceError(f"The header cannot be read: {fault}.")
        if self.decoder.may_be_garbled(out.inputs):
            faults = {
                place: fault for place, given in enumerate(out.inputs) if (fault := self.decoder.fault(given))
            }
            out.fail_after_all(faults)
            for place in faults:
                out.undecoded[place] = self.decoder.original(out.inputs[place])
                out.inputs[place] = readable(out.inputs[place])
        for entry in out.set_aside:
            entry["text"] = readable(entry["text"])


class LineReader(TextReader):
    """A reader that works on whole lines."""

    def __init__(self, decoder: Decoder, limits: Limits) -> None:
        super().__init__(decoder, limits)
        self.number = 1
        """The number of the first line that has not been taken yet."""
        self.line_end: str | None = None
        """What ends a line, if the usual line ends do not."""
        self._lines: list[str] = []
        self._ends: list[str] = []
        self._partial: list[str] = []
        self._held = self._retry_at = 0  # counts of the characters in `_lines`

    @abstractmethod
    def take(self, lines: list[str], ends: list[str], out: Records, final: bool) -> int:
        """Read records from the start of `lines`, and return how many lines were used. If `final`, use them all."""

    def read(self, text: str, out: Records, final: bool) -> None:
        self._partial.append(text)
        if not final and not any(end in text for end in self.line_end or "\n\r"):
            self.limits.check("max_body", sum(map(len, self._partial)), f"Line {self.number}")
            return
        text = "".join(self._partial)
        held = "\r" if text.endswith("\r") and not final else ""  # a line feed may follow
        lines, ends = split_lines(text.removesuffix(held), self.line_end)
        last = lines.pop()
        self._partial = [] if final else [last + held]
        if final and last:
            lines.append(last)
            ends.append("")
        self._lines += lines
        self._ends += ends
        self._held += len(text) - len(last)
        if final or self._held >= self._retry_at:
            self._advance(out, final)

    def release(self, out: Records) -> None:
        self._advance(out, True)

    def _advance(self, out: Records, final: bool) -> None:
        used = self.take(self._lines, self._ends, out, final)
        self._lines, self._ends = self._lines[used:], self._ends[used:]
        self.number += used
        self._held = sum(map(len, self._lines))
        self.limits.check("max_body", self._held, f"The record at line {self.number}")
        # Waiting until the text has doubled keeps one huge record from being scanned over and over.
        self._retry_at = min(2 * self._held, self.limits.max_body) if self._held > PIECE else 0


def split_lines(text: str, end: str | None = None) -> tuple[list[str], list[str]]:
    """The lines, and what ended each of them. The last line has no end, and may be empty."""
    if end:  # a writer may add a usual line end to its own
        lines = [line.removeprefix("\r\n").removeprefix("\n") for line in text.split(end)]
        return lines, [end] * (len(lines) - 1)
    if "\r" not in text:
        lines = text.split("\n")
        return lines, ["\n"] * (len(lines) - 1)
    pieces = _LINE_END.split(text)
    return pieces[::2], pieces[1::2]
