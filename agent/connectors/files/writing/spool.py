"""An output that keeps events on the disk as Arrow's columns, until the type of each column is known."""

import tempfile
import threading
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import pyarrow as pa

from agent.engine.outputs import BatchId, Buffered
from agent.formats.arrow.fitting import table_if_it_fits
from agent.formats.arrow.tables import arrow_table, widened
from agent.formats.arrow.types import DecimalType
from agent.formats.reader import BATCH_RECORDS
from agent.schema.cells import Refused
from agent.schema.census import Census
from agent.values import jsontext
from agent.values.columns import Columns, Events, values_of

_IN_MEMORY = 8 << 20  # bytes
_KEPT_AS_THEY_ARE = ("empty", "boolean", "text", "date")


class _Batch(NamedTuple):
    rows: pa.Table
    originals: bytes
    """The values of some columns as JSON, in case such a column later needs another type.

    Arrow forgets a time's offset, how a number was written, and which keys an object lacked.
    """


class _Stored(NamedTuple):
    start: int
    size: int
    originals_size: int
    schema: pa.Schema


class ArrowSpool(Buffered[_Batch]):
    """Each batch has the types that were wide enough when it came. It gets the final ones when it is read."""

    def __init__(self, census: Census, decimal: DecimalType, folder: Path | None = None) -> None:
        super().__init__()
        self.census, self.rows, self._decimal = census, 0, decimal
        self._stored: list[_Stored] = []
        self._file = tempfile.SpooledTemporaryFile(_IN_MEMORY, dir=str(folder) if folder else None)  # noqa: SIM115
        self._lock = threading.Lock()  # a query engine reads from its own threads

    def write(self, events: Events) -> Refused:
        if (table := table_if_it_fits(events, self.census, self._decimal)) is not None:
            self.written.append(self._batch_of(events, table))
            return {}
        taken, refused = self.census.admit(events)
        # Sparse events take far more room as columns.
        size = len(events) if isinstance(taken, Columns) else BATCH_RECORDS
        for start in range(0, len(taken), size):
            some = taken[start : start + size]
            self.written.append(self._batch_of(some, arrow_table(some, self.census, self._decimal)))
        return refused

    def _batch_of(self, events: Events, rows: pa.Table) -> _Batch:
        originals = {
            name: values_of(name, events)
            for name, member in self.census.members.items()
            if member.kind not in _KEPT_AS_THEY_ARE and rows.schema.field(name).type != pa.int64()
        }
        return _Batch(rows, jsontext.encode(originals))

    def send(self, written: list[_Batch], batch: BatchId) -> None:
        for table, originals in (each for each in written if each.rows):
            [rows] = table.combine_chunks().to_batches()
            is_as_before = self._stored and self._stored[-1].schema == rows.schema
            schema = self._stored[-1].schema if is_as_before else rows.schema
            start, size = self._file.tell(), self._file.write(rows.serialize())
            self._stored.append(_Stored(start, size, self._file.write(originals), schema))
            self.rows += rows.num_rows

    @property
    def final_schema(self) -> pa.Schema:
        return arrow_table([], self.census, self._decimal).schema

    def tables(self) -> Iterator[pa.Table]:
        """Every batch so far, with the final types. The batches can be read any number of times."""
        final = self.final_schema
        for start, size, originals_size, schema in self._stored:
            with self._lock:
                self._file.seek(start)
                rows = pa.ipc.read_record_batch(pa.py_buffer(self._file.read(size)), schema)
                originals = self._file.read(originals_size) if schema != final else b""
            table = pa.Table.from_batches([rows])
            yield table if schema == final else widened(table, final, jsontext.decode(originals))

    def close(self) -> None:
        self._file.close()
