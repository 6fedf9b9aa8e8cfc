"""The columns of a table that the agent wrote, and the room that their values need."""

import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import types

from agent.formats.arrow.tables import as_in_an_event
from agent.formats.arrow.types import JSON_TEXT
from agent.formats.arrow.values import values_of
from agent.schema.census import Census


def census_of(table: pa.Table) -> Census:
    columns = {name: _census(table[name].combine_chunks()) for name in table.column_names}
    return Census("object", members=columns)


def _census(values: pa.Array) -> Census:
    kind = values.type
    if types.is_struct(kind):
        members = zip(kind.names, map(_census, values.flatten()), strict=True)
        return Census("object", members=dict(members))
    if types.is_list(kind):
        return Census("list", item=_census(values.flatten()))
    if kind == pa.string():
        return Census("text" if values.null_count < len(values) else "empty")
    census = Census(_kind_of(kind), is_declared=True, has_non_objects=kind == JSON_TEXT)
    if types.is_decimal(kind):
        census.count([as_in_an_event(each) for each in values_of(pc.unique(values.drop_null()))])
    elif types.is_floating(kind) or getattr(kind, "unit", None) == "ns":
        census.count(values_of(pc.unique(values)))
    elif types.is_integer(kind) or types.is_timestamp(kind):
        census.count(values_of(pa.array(pc.min_max(values).values())))
    return census


def _kind_of(kind: pa.DataType) -> str:
    if types.is_integer(kind) or (types.is_decimal(kind) and not kind.scale):
        return "integer"
    if types.is_decimal(kind) or types.is_floating(kind):
        return "decimal"
    if types.is_timestamp(kind):
        return "instant" if kind.tz else "timestamp"
    if types.is_time(kind):
        return "time"
    return {"bool": "boolean", "date32[day]": "date"}.get(str(kind), "mixed")
