"""Parquet for an input that never ends. A Parquet file cannot be added to, so this is a folder of parts."""

import uuid
from datetime import UTC, datetime
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from agent.connectors.contract import Output
from agent.connectors.files.drafts import whole_file
from agent.connectors.files.growing import on_disk
from agent.formats.binary.parquet.writer import arrow_table
from agent.schema import Schema
from agent.schema.cells import Refused
from agent.schema.census import Census
from agent.values.columns import Events, as_dicts

_PART_BYTES = 8 << 20  # in memory; it bounds what one batch has to write again


class GrowingParquet(Output):
    """The newest part is replaced by a longer one until it is full, or a slow feed would make a file of each event."""

    def __init__(self, folder: Path) -> None:
        self._folder, self._schema, self._census = folder, Schema(), Census.of(Schema())
        self._newest: tuple[Path, pa.Table] | None = None

    def prepare(self, schema: Schema) -> None:
        with on_disk(self._folder):
            self._folder.mkdir(parents=True, exist_ok=True)
        if schema != self._schema:
            self._schema, self._census = schema, Census.of(schema)

    def write(self, events: Events) -> Refused:
        events, refused = self._census.admit(as_dicts(events))
        if events:
            path, rows = self._part_with(arrow_table(events, self._census))
            with on_disk(self._folder), whole_file(path) as file:
                pq.write_table(rows, file)
            self._newest = (path, rows) if rows.nbytes < _PART_BYTES else None
        return refused

    def _part_with(self, rows: pa.Table) -> tuple[Path, pa.Table]:
        if self._newest:
            path, earlier = self._newest
            if earlier.schema == rows.schema and path.exists():
                return path, pa.concat_tables([earlier, rows]).combine_chunks()
        return self._folder / f"part-{datetime.now(UTC):%Y%m%dT%H%M%S%f}-{uuid.uuid4().hex[:8]}.parquet", rows
