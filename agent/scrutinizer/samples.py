"""One file of a sample: its source, and its records."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

from agent.formats import Detection, Format, Reader, Records, detect
from agent.formats.format import READINGS_TO_SETTLE
from agent.limits import Limits
from agent.pipeline import Environment
from agent.scrutinizer.columns.store import ColumnStore
from agent.scrutinizer.options import Options

# Records take some 15 times their bytes, so a larger sample, or a packed one, is read again for its proof.
_KEPT_BYTES = 12 << 20


@dataclass(eq=False)
class SampleFile:
    name: str
    data: bytes
    options: Options
    detection: Detection
    source: Format
    """How it is read. In a series, that is at first on its own, and in the end as a variant."""


class Read(NamedTuple):
    store: ColumnStore
    records: int
    kept: list[Records] | None
    reader: Reader


def open_file(name: str, data: bytes, options: Options, environment: Environment) -> tuple[SampleFile, Read]:
    """With a source that takes as normal all that the file shows."""
    detection = detect(data, options.source, environment.registry, environment.limits)
    source, read = detection.source, read_file(data, detection.source, environment.limits)
    for _ in range(READINGS_TO_SETTLE):
        if (allowing := source.allowing(read.reader.shown, options.source)) is source:
            break
        del read
        source, read = allowing, read_file(data, allowing, environment.limits)
    return SampleFile(name, data, options, detection, source), read


def read_file(data: bytes, source: Format, limits: Limits) -> Read:
    reader, store = source.reader(limits), ColumnStore()
    batches = reader.feed(data, final=True)
    kept = list(batches) if len(data) <= _KEPT_BYTES and not source.signatures else None
    records = fill(store, kept or batches, limits)
    store.lead_with(reader.headings)
    return Read(store, records, kept, reader)


def fill(store: ColumnStore, batches: Iterable[Records], limits: Limits, first: int = 0) -> int:
    """Gives the number of records. `first` is the index that the first of them has in the store."""
    records = 0
    for batch in batches:
        store.add(batch.places(first + batch.first), batch.events)
        records += len(batch.inputs)
        limits.check("max_columns", len(store.names), f"A sample of {len(store.names)} columns")
    return records
