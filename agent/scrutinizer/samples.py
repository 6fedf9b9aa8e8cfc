"""One file of a sample: its source, and its records."""

from array import array
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import chain
from typing import Any, NamedTuple, cast

from agent.formats import Detection, Format, Reader, Records, detect
from agent.formats.containers.folders import with_partitions
from agent.formats.detection.proving import READINGS_TO_SETTLE, allowing
from agent.formats.reader import numbered
from agent.formats.resend import read_again
from agent.limits import Limits
from agent.pipeline import Environment
from agent.scrutinizer.columns.store import Chunk, ColumnStore
from agent.scrutinizer.options import Options
from agent.values import jsontext
from agent.values.columns import Columns


@dataclass(eq=False)
class SampleFile:
    name: str
    data: bytes
    options: Options
    detection: Detection
    source: Format
    """How the file is read. In a series, that is at first on its own, and in the end as a variant."""

    def with_its_rest(self, batches: Iterable[Records], source: Format, limits: Limits) -> Iterator[Records]:
        """The batches of the sample, and then those of any records that were found further on in the file."""
        later = (replace(each, file=None) for each in read_again(self.options.rest.records, source, limits))
        return numbered(chain(batches, later))


class Packed(NamedTuple):
    """A batch that is kept for the proof, which saves reading the file again.

    To stay small, it has the raw input of only those records that could not be read.
    """

    bare: Records
    size: int
    events: dict[str, Chunk] | bytes
    unread: dict[int, Any]

    @classmethod
    def of(cls, batch: Records, chunks: dict[str, Chunk] | None) -> "Packed":
        unread = {place: batch.inputs[place] for place in batch.faults}
        events = chunks or jsontext.encode(batch.events)
        bare = replace(batch, inputs=[], held=[], lines=_compact(batch.lines))
        return cls(bare, len(batch.inputs), events, unread)

    def unpacked(self, only: Collection[str] | None = None) -> Records:
        """The records again. With `only`, their other fields may be left out."""
        inputs = [None] * self.size
        for place, given in self.unread.items():
            inputs[place] = given
        if isinstance(self.events, bytes):
            return replace(self.bare, inputs=inputs, held=jsontext.decode(self.events))
        names = [name for name in self.events if only is None or name in only] or list(self.events)
        columns = Columns({name: self.events[name].values() for name in names})
        return replace(self.bare, inputs=inputs, held=columns)


def _compact(lines: list[int | None]) -> Any:
    """The line numbers in little room. Those of short records would take more than the records themselves."""
    if None in lines or not lines:
        return lines
    numbers = cast(list[int], lines)
    consecutive = range(numbers[0], numbers[0] + len(numbers))
    return consecutive if numbers == list(consecutive) else array("Q", numbers)


class FileContent(NamedTuple):
    """What one reading of a file gave."""

    store: ColumnStore
    records: int
    packed: list[Packed]
    reader: Reader


def open_file(
    name: str, data: bytes, options: Options, environment: Environment
) -> tuple[SampleFile, FileContent]:
    """Detect and read a file, widening its source until that takes as normal all that the file shows."""
    given = options.rest.encoding_after(data) | options.source
    detection = detect(data, given, environment.registry, environment.limits, name)
    source = allowing(detection.source, options.rest.keys, options.source)
    file = SampleFile(name, data, options, detection, source)
    read = read_file(file, source, environment.limits)
    for _ in range(READINGS_TO_SETTLE):
        wider = allowing(file.source, read.reader.shown | options.rest.keys, options.source)
        if wider is file.source:
            break
        del read  # so that the file is never in memory twice
        file.source, read = wider, read_file(file, wider, environment.limits)
    return file, read


def read_file(file: SampleFile, source: Format, limits: Limits) -> FileContent:
    reader, store = source.reader(limits), ColumnStore()
    batches = file.with_its_rest(reader.feed(file.data, final=True), source, limits)
    packed = list(fill(store, with_partitions(batches, source, file.name), limits))
    store.lead_with(reader.headings)
    return FileContent(store, sum(batch.size for batch in packed), packed, reader)


def fill(store: ColumnStore, batches: Iterable[Records], limits: Limits, first: int = 0) -> Iterator[Packed]:
    """Add the batches to the store, in which the first record gets the index `first`."""
    for batch in batches:
        start = first + batch.first
        rows = batch.places(start) if batch.faults else range(start, start + len(batch.inputs))
        yield Packed.of(batch, store.add(rows, batch.held))
        limits.check("max_columns", len(store.names), f"A sample of {len(store.names)} columns")
