"""Parquet for an input that never ends. A Parquet file cannot be added to, so this is a folder of parts."""

import logging
import os
import posixpath
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

import pyarrow as pa

from agent.connectors.files.writing.appending import on_disk
from agent.connectors.files.writing.drafts import locked_folder
from agent.connectors.files.writing.parquet import part
from agent.connectors.files.writing.parquet.columns import FolderColumns, combined
from agent.connectors.files.writing.partitioned.folder import PartitionedFolder
from agent.connectors.files.writing.partitioned.partitioning import NOTE, Split
from agent.connectors.files.writing.suffixes import FileKind, new_part_name
from agent.engine.outputs import BatchId, Buffered, RemembersBatches
from agent.engine.retry import for_a_while
from agent.errors import Misfit, Unavailable
from agent.formats.arrow.tables import widened
from agent.formats.binary.parquet.measuring import census_of
from agent.schema import Schema
from agent.schema.cells import Refused
from agent.schema.census import Census
from agent.values.columns import Events, as_dicts

log = logging.getLogger("agent.feed")

_PART_BYTES = 8 << 20  # in memory; it bounds what one batch has to write again
_SECONDS_AT_A_TIME = 2  # so that a large folder shows as a problem and not as a hang


class _Seen(NamedTuple):
    stamp: tuple[int, int, int]
    """The inode, the time and the size, one of which changes when the part is written again."""
    columns: bytes


class _Newest(NamedTuple):
    name: str
    size: int


class GrowingParquet(Buffered[tuple[str, pa.Table]], RemembersBatches):
    """All parts have one schema: before a batch that needs a wider one goes in, the earlier parts are written again.

    The newest part is replaced by a longer one until it is full, or a slow feed would make a file of each event.
    A folder that is not partitioned has the one partition "".
    """

    def __init__(self, folder: Path, partitions: PartitionedFolder | None = None) -> None:
        super().__init__()
        self._folder, self._partitions, self._schema = folder, partitions, Schema()
        self._parts: dict[str, _Seen] = {}
        """The parts that have been seen, by their paths inside the folder."""
        self._census: Census | None = None
        """A census with room for all the parts that have been seen."""
        self._censuses: dict[bytes, Census] = {}
        """By the digest of a part's columns, the census that was last seen with them."""
        self._batches: dict[tuple[Path, str], int] = {}
        """The number of the last batch, by partition and sender."""
        self._columns = FolderColumns(None, self._schema)
        self._newest: dict[str, _Newest] = {}

    def prepare(self, schema: Schema) -> None:
        self._schema = self._partitions.claim(schema) if self._partitions else schema
        with on_disk(self._folder):
            self._folder.mkdir(parents=True, exist_ok=True)
            if not self._partitions and (self._folder / NOTE).exists():
                raise Unavailable(
                    f"{self._folder} is partitioned. Give its partition_by, or name a new folder."
                )

    def last_batch(self, sender: str) -> int:
        if self._partitions:
            return self._partitions.last_batch(sender)
        with self._up_to_date():
            return self._batches.get((self._folder, sender), 0)

    def write(self, events: Events) -> Refused:
        split = self._split(events)
        with self._up_to_date():
            if not self.written:
                self._columns = FolderColumns(self._census, self._schema)
            rows, refused = self._columns.table_of(split.events)
            self._widen_parts()
        split = split.without(refused)
        self.written += [(folder, rows.take(places)) for folder, places in split.by_folder().items()]
        return split.refused

    def _split(self, events: Events) -> Split:
        if self._partitions:
            return self._partitions.split(events)
        return Split(as_dicts(events), list(range(len(events))), [""] * len(events), {})

    def send(self, written: list[tuple[str, pa.Table]], batch: BatchId) -> None:
        if not written:
            return
        with self._up_to_date():
            schema, lacking = self._widen_parts(), dict[str, list[pa.Table]]()
            for partition, rows in written:
                taken = self._batches.get((self._folder / partition, batch.sender), 0)
                # A kill may have come between two partitions.
                if not self._partitions or taken < batch.number:
                    lacking.setdefault(partition, []).append(rows)
            for partition in for_a_while(lacking, _SECONDS_AT_A_TIME, "Many partitions are being written."):
                name, earlier = self._part_to_extend(partition, _PART_BYTES // len(lacking))
                rows = pa.concat_tables(widened(each, schema) for each in [*earlier, *lacking[partition]])
                (self._folder / partition).mkdir(parents=True, exist_ok=True)
                part.write(self._folder / name, rows.combine_chunks(), dict([batch]), self._columns.census)
                self._newest[partition] = _Newest(name, rows.nbytes)
        if self._partitions:
            self._partitions.note_batch(batch)

    def _part_to_extend(self, partition: str, full: int) -> tuple[str, list[pa.Table]]:
        newest = self._newest.pop(partition, None)
        if newest and newest.name in self._parts and newest.size < full:
            return newest.name, [part.read(self._folder / newest.name)]
        return posixpath.join(partition, new_part_name(FileKind(".parquet"))), []

    @contextmanager
    def _up_to_date(self) -> Iterator[None]:
        """Lock the folder and read any new footers. Other feeds may write here too, and parts may be moved away."""
        with on_disk(self._folder):
            self._folder.mkdir(parents=True, exist_ok=True)
            with locked_folder(self._folder):
                stamps = dict(_stamps_in(str(self._folder), "", self._partitions is not None))
                self._parts = {
                    name: seen for name, seen in self._parts.items() if seen.stamp == stamps.get(name)
                }
                new = sorted(stamps.keys() - self._parts.keys(), key=posixpath.basename, reverse=True)
                for name in self._within_the_time(new, "read"):
                    with suppress(FileNotFoundError):
                        self._parts[name] = _Seen(stamps[name], self._read_footer(self._folder / name))
                yield

    def _read_footer(self, path: Path) -> bytes:
        """Gives the digest of the part's columns. A part with no census is read, unless a later part's covers it."""
        try:
            columns, batches, census = part.Footer.of(path)
            if census:
                if census != self._censuses.get(columns):
                    self._add_census(census)
                self._censuses[columns] = census
            elif columns not in self._censuses:
                self._add_census(census_of(part.read(path)))
        except pa.ArrowInvalid:
            raise Unavailable(f"{path} is damaged. Move it out of the folder.") from None
        except Misfit as misfit:
            raise Unavailable(f"{path}: {misfit}. Move it out of the folder.") from None
        for sender, number in batches.items():
            self._batches[path.parent, sender] = max(number, self._batches.get((path.parent, sender), 0))
        return columns

    def _add_census(self, census: Census) -> None:
        self._census = combined(self._census or Census("object"), census)

    def _widen_parts(self) -> pa.Schema:
        try:
            self._columns.add(self._census or Census("object"))
        except Misfit as misfit:  # another feed has written meanwhile; the next attempt refuses the event
            raise Unavailable(f"{self._folder}: {misfit}.") from None
        schema = self._columns.schema
        columns = part.digest_of(schema)
        narrow = [name for name, seen in self._parts.items() if seen.columns != columns]
        for name in self._within_the_time(narrow, "given new or wider columns"):
            with suppress(FileNotFoundError):
                part.widen(self._folder / name, schema, self._columns.census)
        return schema

    def _within_the_time(self, names: list[str], task: str) -> Iterator[str]:
        deadline = time.monotonic() + _SECONDS_AT_A_TIME
        for done, name in enumerate(names):
            if done and time.monotonic() > deadline:
                log.info("%s: %d more parts are to be %s.", self._folder, len(names) - done, task)
                raise Unavailable(f"{self._folder}: its earlier parts are being {task}.")
            yield name


def _stamps_in(folder: str, prefix: str, is_partitioned: bool) -> Iterator[tuple[str, tuple[int, int, int]]]:
    with os.scandir(folder) as entries:
        for entry in entries:
            if part.NAME.fullmatch(entry.name):
                with suppress(FileNotFoundError):
                    status = entry.stat()
                    yield prefix + entry.name, (status.st_ino, status.st_ctime_ns, status.st_size)
            elif is_partitioned and "=" in entry.name and entry.is_dir():
                yield from _stamps_in(entry.path, f"{prefix}{entry.name}/", is_partitioned)
