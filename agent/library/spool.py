"""The rows of `agent.read`, on the disk, with the types that data frames take."""

import weakref
from collections.abc import Iterator

import pyarrow as pa

from agent.connectors.files.writing.spool import ArrowSpool
from agent.formats.arrow.types import holds_json, tight_decimal
from agent.schema import Schema
from agent.schema.census import Census


class FrameSpool(ArrowSpool):
    def __init__(self, schema: Schema) -> None:
        super().__init__(Census.of(schema), tight_decimal)
        self.census.leave_mixed_open()
        weakref.finalize(self, self._file.close)

    @property
    def schema(self) -> pa.Schema:
        return pa.schema(map(_for_frames, self.final_schema))

    def batches(self) -> Iterator[pa.RecordBatch]:
        wanted = self.schema
        for table in self.tables():
            yield from (table if table.schema == wanted else table.cast(wanted)).to_batches()


def _for_frames(field: pa.Field) -> pa.Field:
    """The field with JSON as plain text, as data frames know no such type."""
    kind = field.type
    if pa.types.is_struct(kind):
        return field.with_type(pa.struct(map(_for_frames, kind)))
    if pa.types.is_list(kind):
        return field.with_type(pa.list_(_for_frames(kind.value_field)))
    return field.with_type(pa.string()) if holds_json(kind) else field
