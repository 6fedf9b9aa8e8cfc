"""How well a reading explains the head of a sample. Its score is the product of six terms, each from 0 to 1."""

import math
from collections.abc import Collection, Iterable
from dataclasses import astuple, dataclass, field, replace
from functools import cached_property
from typing import Any

from agent.errors import Misfit
from agent.formats.detection.cellmarks import TEXT, CellMarks, is_enclosed
from agent.formats.detection.proving import allowing
from agent.formats.format import Reading
from agent.formats.reader import Records
from agent.limits import Limits
from agent.values.jsontext import as_text
from agent.values.messages.continuation import TRACE
from agent.values.names.words import spread
from agent.values.text.syntax import uncuttable_spans

# What text counts for when it gives no event. A record that fails aloud is still better than one read as nonsense.
_UNREAD = 0.6
_MARKED_ASIDE = 0.95  # for a line whose own syntax says that it is no record
_MARKED = ("comment", "directive", "envelope", "heading", "repeated header", "rule", "total")
_SWALLOWED = 0.6  # a line that joins the record above although it is of no trace, and nothing encloses it
_MENDED = 0.6
_TORN = 0.6
_RECORDS_SEEN, _CELLS_SEEN, _CHARACTERS_SEEN = 24, 16, 1000


@dataclass(frozen=True)
class Terms:
    coverage: float
    """How much of the text became records."""
    regularity: float
    """How many records have the shape that the source gives them, with nothing mended."""
    whole_values: float
    """How many cells are one typed value, and not a scrap or several values."""
    untorn: float
    """How few records had a time, a number or an address cut in two."""
    separation: float
    """How plainly the data sets its values apart."""
    simplicity: float
    """How far the data names its own fields."""

    @cached_property
    def score(self) -> float:
        return math.prod(astuple(self))


@dataclass(frozen=True)
class Record:
    text: str
    cells: list[Any]
    mended: bool = False

    @cached_property
    def filled(self) -> list[str]:
        return [text for cell in self.cells if cell is not None and (text := as_text(cell).strip())]


@dataclass
class Result:
    """What a reading made of some text."""

    size: int
    header: Record | None = None
    records: list[Record] = field(default_factory=list)
    lost: float = 0
    """The number of characters that gave no event, each weighted by how much that counts against the reading."""
    unread: list[str] = field(default_factory=list)
    """The texts that failed, or were set aside although nothing marks them as no record."""

    def add(self, batch: Records, reading: Reading) -> None:
        for place in batch.faults:
            self._leave_unread(batch.inputs[place])
        for entry in () if reading.is_declared else batch.set_aside:
            if entry["why"] in _MARKED:
                self.lost += (1 - _MARKED_ASIDE) * len(entry["text"])
            else:
                self._leave_unread(entry["text"])
        for place, event in zip(batch.places(), batch.events, strict=True):
            try:
                record = Record(batch.inputs[place], list(reading.cells(event)), place in batch.mended)
            except Misfit:
                self._leave_unread(batch.inputs[place])
            else:
                self.records.append(record)
                self.lost += 0 if reading.is_declared else (1 - _SWALLOWED) * _swallowed(record)

    def _leave_unread(self, text: str) -> None:
        self.lost += (1 - _UNREAD) * len(text)
        self.unread.append(text)


def read_head(reading: Reading, head: str, is_whole: bool, given: Collection[str], limits: Limits) -> Result:
    """Read the head as the pipeline would: with any keys, such as `footer`, that a first reading calls for."""
    result, shown = _read(reading, head, is_whole, limits)
    source = allowing(reading.source, shown, given)
    if source is not reading.source:
        result, _ = _read(replace(reading, source=source), head, is_whole, limits)
    return result


def _read(reading: Reading, head: str, is_whole: bool, limits: Limits) -> tuple[Result, dict[str, Any]]:
    reader = reading.source.in_charset("utf-8").reader(limits)
    result = Result(len(head))
    for batch in reader.feed(head.replace("\0", "\ufffd").encode(errors="replace"), final=is_whole):
        result.add(batch, reading)
    if not is_whole:
        result.add(reader.flush(), reading)
    if reader.header:
        result.header = Record(reader.header, list(reader.headings.values()))
    return result, reader.shown


def measure(result: Result, reading: Reading, marks: CellMarks) -> Terms:
    coverage = max(0, 1 - result.lost / max(1, result.size))
    if reading.is_declared:
        return Terms(coverage, 1, 1, 1, 1, 1)
    seen = spread(result.records, _RECORDS_SEEN)
    with_header = [result.header, *seen] if result.header else seen
    cells = ((cell, record.text) for record in with_header for cell in spread(record.cells, _CELLS_SEEN))
    return Terms(
        coverage=coverage,
        regularity=_mean(map(_regularity, result.records), 1),
        whole_values=_mean((marks.of(cell, text) for cell, text in cells if cell not in (None, "")), TEXT),
        untorn=_mean((_TORN if _is_torn(record) else 1 for record in seen), 1),
        separation=reading.separation,
        simplicity=reading.simplicity,
    )


def _mean(values: Iterable[float], of_none: float) -> float:
    found = list(values)
    return sum(found) / len(found) if found else of_none


def _regularity(record: Record) -> float:
    """A line that was not cut at all says nothing for the reading."""
    if not record.mended:
        return 1
    return 0 if record.cells[0] == record.text else _MENDED


def _swallowed(record: Record) -> int:
    """The number of characters in lines that joined the record, although they are neither quoted nor a trace."""
    if "\n" not in record.text:
        return 0
    open_cells = (
        cell for cell in record.cells if isinstance(cell, str) and not is_enclosed(cell, record.text)
    )
    further = (line for cell in open_cells for line in cell.split("\n")[1:])
    return sum(len(line) for line in further if not (TRACE.match(line) or line.startswith(("[", "#"))))


def _is_torn(record: Record) -> bool:
    """Whether some cell starts or ends inside a value."""
    text, edges, position = record.text[:_CHARACTERS_SEEN], set(), 0
    for cell in record.cells if len(record.cells) > 1 else ():
        if isinstance(cell, str) and (start := text.find(cell, position)) >= 0:
            position = start + len(cell)
            edges |= {start, position}
    return bool(edges) and any(
        not edges.isdisjoint(range(start + 1, end)) for start, end in uncuttable_spans(text)
    )
