"""Parquet for an input that never ends. A Parquet file cannot be added to, so this is a folder of parts."""

import hashlib
import json
import logging
import os
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from fnmatch import fnmatch
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from agent.connectors.files.appending import on_disk
from agent.connectors.files.drafts import locked_folder, whole_file
from agent.connectors.files.foldercolumns import FolderColumns
from agent.engine.outputs import BatchId, Buffered, RemembersBatches
from agent.errors import Unavailable
from agent.formats.binary.parquet.footer import census_of
from agent.formats.binary.parquet.writer import widened
from agent.schema import Schema
from agent.schema.cells import Refused
from agent.schema.census import Census
from agent.values.columns import Events, as_dicts

log = logging.getLogger("agent.feed")

_PARTS = "part-*.parquet"
_PART_BYTES = 8 << 20  # in memory; it bounds what one batch has to write again
_BATCHES = b"agent.batches"  # in a part's footer: each sender's last batch in it
_WIDENING_SECONDS = 2  # at a time, so that a large folder shows as a problem and not as a hang


class GrowingParquet(Buffered[pa.Table], RemembersBatches):
    """All parts have one schema: before a batch that needs a wider one goes in, the earlier parts are written again.

    The newest part is replaced by a longer one until it is full, or a slow feed would make a file of each event.
    """

    def __init__(self, folder: Path) -> None:
        super().__init__()
        self._folder, self._schema = folder, Schema()
        self._parts: dict[str, tuple[int, bytes]] = {}
        """By name, the inode of each and its schema."""
        self._census: Census | None = None
        """Of all the parts that have been seen."""
        self._batches: dict[str, int] = {}
        self._columns = FolderColumns(None, self._schema)
        self._newest: tuple[Path, pa.Table] | None = None

    def prepare(self, schema: Schema) -> None:
        self._schema = schema
        with self._locked():
            pass

    def last_batch(self, sender: str) -> int:
        with self._locked():
            return self._batches.get(sender, 0)

    def write(self, events: Events) -> Refused:
        with self._locked():
            if not self.written:
                self._columns = FolderColumns(self._census, self._schema)
            rows, refused = self._columns.table_of(as_dicts(events))
            self._widen_parts()
        self.written.append(rows)
        return refused

    def send(self, written: list[pa.Table], batch: BatchId) -> None:
        if not any(map(len, written)):
            return
        with self._locked():
            schema = self._widen_parts()
            path, earlier = self._part_to_extend()
            rows = pa.concat_tables(widened(each, schema) for each in [*earlier, *written]).combine_chunks()
            self._newest = None
            _write(path, rows.replace_schema_metadata({_BATCHES: json.dumps(dict([batch]))}))
        self._newest = (path, rows) if rows.nbytes < _PART_BYTES else None

    def _part_to_extend(self) -> tuple[Path, list[pa.Table]]:
        if self._newest and self._newest[0].name in self._parts:
            return self._newest[0], [self._newest[1]]
        return self._folder / f"part-{datetime.now(UTC):%Y%m%dT%H%M%S%f}-{uuid.uuid4().hex[:8]}.parquet", []

    @contextmanager
    def _locked(self) -> Iterator[None]:
        """Other feeds may write here too, and parts may be moved away."""
        with on_disk(self._folder):
            self._folder.mkdir(parents=True, exist_ok=True)
            with locked_folder(self._folder):
                with os.scandir(self._folder) as entries:
                    inodes = {each.name: each.inode() for each in entries}
                self._parts = {
                    name: known for name, known in self._parts.items() if known[0] == inodes.get(name)
                }
                for name in sorted(inodes.keys() - self._parts.keys()):
                    if fnmatch(name, _PARTS):
                        self._look_at(name, inodes[name])
                yield

    def _look_at(self, name: str, inode: int) -> None:
        try:
            footer = pq.read_metadata(self._folder / name)
        except FileNotFoundError:
            return
        except pa.ArrowInvalid:
            raise Unavailable(f"{self._folder / name} is damaged. Move it out of the folder.") from None
        self._parts[name] = inode, _digest_of(footer.schema.to_arrow_schema())
        self._census = self._census or Census("object")
        self._census.add(census_of(footer))
        for sender, number in json.loads((footer.metadata or {}).get(_BATCHES, "{}")).items():
            self._batches[sender] = max(number, self._batches.get(sender, 0))

    def _widen_parts(self) -> pa.Schema:
        """Each keeps its name and its time, so that no loader takes it for a new one."""
        if self._census:
            self._columns.add(self._census)
        schema, deadline = self._columns.schema, time.monotonic() + _WIDENING_SECONDS
        digest = _digest_of(schema)
        narrow = [self._folder / name for name, (_, own) in self._parts.items() if own != digest]
        for done, path in enumerate(narrow):
            if time.monotonic() > deadline:
                log.info("%s: %d more parts are to get the new columns.", self._folder, len(narrow) - done)
                raise Unavailable(f"{self._folder}: its earlier parts are being given new or wider columns.")
            with suppress(FileNotFoundError), pq.ParquetFile(path) as part:
                status, batches = path.stat(), (part.metadata.metadata or {}).get(_BATCHES, "{}")
                _write(path, widened(part.read(), schema).replace_schema_metadata({_BATCHES: batches}))
                os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))
            del self._parts[path.name]
            self._look_at(path.name, path.stat().st_ino)
        return schema


def _digest_of(schema: pa.Schema) -> bytes:
    """Parquet calls a list's item an element."""
    columns = repr([(field.name, str(field.type)) for field in schema]).replace("list<item:", "list<element:")
    return hashlib.sha256(columns.encode()).digest()


def _write(path: Path, rows: pa.Table) -> None:
    with whole_file(path) as file:
        pq.write_table(rows, file)
