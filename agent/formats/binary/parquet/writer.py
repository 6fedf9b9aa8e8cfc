"""Writing Parquet."""

from typing import IO

import pyarrow as pa
import pyarrow.parquet as pq

from agent.formats.arrow.tables import arrow_table
from agent.formats.reader import BATCH_RECORDS
from agent.formats.writer import TableWriter
from agent.schema.census import Census
from agent.values.jsontext import Event

_ROW_GROUP_BYTES = 32 << 20
_DICTIONARY_BYTES = 256 << 10  # with Arrow's 1 MiB, columns that seldom repeat take half of the writing time


class ParquetWriter(TableWriter):
    is_typed = True

    def __init__(self, file: IO[bytes], census: Census, apostrophes: bool = True) -> None:
        super().__init__(file, census)
        self._writer = pq.ParquetWriter(
            file, arrow_table([], census).schema, dictionary_pagesize_limit=_DICTIONARY_BYTES
        )
        self._waiting: list[pa.Table] = []
        self._size = 0

    def write(self, events: list[Event]) -> None:
        for start in range(0, len(events), BATCH_RECORDS):  # sparse events take far more room as columns
            self.write_table(arrow_table(events[start : start + BATCH_RECORDS], self.census))

    def write_table(self, rows: pa.Table) -> None:
        self._waiting.append(rows)
        self._size += rows.nbytes
        if self._size >= _ROW_GROUP_BYTES:
            self._write_row_group()

    def close(self) -> None:
        if self._waiting:
            self._write_row_group()
        self._writer.close()

    def _write_row_group(self) -> None:
        self._writer.write_table(pa.concat_tables(self._waiting))
        self._waiting, self._size = [], 0
