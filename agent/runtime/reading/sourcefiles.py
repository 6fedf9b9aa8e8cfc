"""The digests and counts by which a table recognises a file that it has loaded before."""

import hashlib
import zlib
from collections.abc import Generator, Iterable, Iterator
from contextlib import closing, suppress
from itertools import islice
from typing import Any, BinaryIO, TypeVar

from agent.connectors.files.reading import absolute_name, name_in_events, open_input, pieces_of
from agent.engine.loads import Extent, Original, SourceFile
from agent.errors import AgentError
from agent.formats import Records
from agent.formats.containers.folders import partitions_in
from agent.formats.reader import PIECE
from agent.pipeline import Pipeline
from agent.runtime.feeds.files.counting import record_digest
from agent.runtime.reading.inputs import records_of
from agent.values import jsontext
from agent.values.digests import digest_of

Batch = TypeVar("Batch")

_SKETCHED = 32  # records


def source_file(location: str, name: str, pipeline: Pipeline) -> SourceFile:
    """`name` is the file's path inside the folder that was given, or else the last part of its location."""
    shown, source = name_in_events(location), pipeline.document.source
    file = SourceFile(shown, absolute_name(location), name_in_events(name), is_masked=pipeline.masks)
    if (source is None or source.partitions) and (partitions := partitions_in(shown)):
        file.partition = digest_of(jsontext.encode(partitions))[:16]
    return file


def digest_of_start(file: BinaryIO, size: int) -> str:
    digest = hashlib.sha256()
    while size and (piece := file.read(min(PIECE, size))):
        digest.update(piece)
        size -= len(piece)
    return digest.hexdigest()[:32]


def measured(batches: Iterable[Batch], file: SourceFile) -> Iterator[Batch]:
    """Count and checksum the records as they pass. With a mask there are no checksums, which might give values away."""
    file.records, file.sketch = 0, []
    for records in batches:
        if isinstance(records, Records) and records.inputs:
            file.records += len(records.inputs)
            if not file.is_masked:
                file.last_record = record_digest(records.inputs[-1])
                file.sketch += _sketch_of(records.inputs[: _SKETCHED - len(file.sketch)])
        yield records


def _sketch_of(records: Iterable[Any]) -> list[int]:
    return [zlib.crc32(record_digest(each).encode()) for each in records]


class Reread(Original):
    def __init__(self, location: str, file: SourceFile, pipeline: Pipeline) -> None:
        self._location, self._file, self._pipeline = location, file, pipeline

    def has_grown_from(self, earlier: Extent) -> bool:
        """The earlier last record must be unchanged too: it may have been cut short, or the source revised since."""
        if earlier.size >= self._file.size:
            return False
        with suppress(AgentError, OSError), open_input(self._location) as file:
            if digest_of_start(file, earlier.size) != earlier.digest:
                return False
            last = self._digest_at(earlier.records - 1, self._file.size)
            return last is not None and last == (
                earlier.last_record or self._digest_at(earlier.records - 1, earlier.size)
            )
        return False

    def _digest_at(self, index: int, size: int) -> str | None:
        with closing(self._records(size)) as records:
            return next(map(record_digest, islice(records, index, None)), None)

    def sketch(self) -> list[int]:
        with suppress(AgentError, OSError), closing(self._records(self._file.size)) as records:
            return [] if self._file.is_masked else _sketch_of(islice(records, _SKETCHED))
        return []

    def _records(self, size: int) -> Generator[Any, None, None]:
        with open_input(self._location) as file:
            _, batches = records_of(self._pipeline, pieces_of(file, size=size), self._file.shown)
            for records in filter(None, batches):
                yield from records.inputs
