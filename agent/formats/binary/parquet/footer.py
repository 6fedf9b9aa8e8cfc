"""The columns of a Parquet file that the agent wrote, and the room that their values need, from its footer alone."""

from collections.abc import Iterator
from decimal import Decimal

import pyarrow as pa
import pyarrow.parquet as pq
from pyarrow import types

from agent.schema.census import Census

_PLAIN = {"bool": "boolean", "date32[day]": "date", "string": "text"}
_ANY_PLACES = 99  # more than a decimal column can have
_NEAR_MICROSECONDS = 2**63 // 1000  # from the epoch; a time beyond has no count of nanoseconds

_Leaves = Iterator[list[pq.Statistics | None]]
"""For each column of plain values, in the file's order, its statistics in each row group."""


def census_of(footer: pq.FileMetaData) -> Census:
    groups = list(map(footer.row_group, range(footer.num_row_groups)))
    leaves = ([group.column(place).statistics for group in groups] for place in range(footer.num_columns))
    return _census(pa.struct(list(footer.schema.to_arrow_schema())), leaves)


def _census(kind: pa.DataType, leaves: _Leaves) -> Census:
    if types.is_struct(kind):
        return Census("object", members={field.name: _census(field.type, leaves) for field in kind})
    if types.is_list(kind):
        return Census("list", item=_census(kind.value_type, leaves))
    return _of_values(kind, next(leaves))


def _of_values(kind: pa.DataType, groups: list[pq.Statistics | None]) -> Census:
    if kind == pa.string() and all(each is not None and not each.num_values for each in groups):
        return Census()  # text only for want of any value
    known = [each for each in groups if each is not None and each.has_min_max]
    if types.is_timestamp(kind) or types.is_time(kind):
        return _of_times(kind, known)
    if types.is_integer(kind) or types.is_decimal(kind):
        return _of_numbers(kind, known)
    if types.is_floating(kind):
        return Census("decimal", places=_ANY_PLACES)
    return Census(_PLAIN.get(str(kind), "mixed"))


def _of_times(kind: pa.DataType, groups: list[pq.Statistics]) -> Census:
    extremes = [extreme for each in groups for extreme in (each.min_raw, each.max_raw)]
    name = "time" if types.is_time(kind) else "instant" if kind.tz else "timestamp"
    if kind.unit == "ns":
        return Census(name, places=9)
    return Census(name, distant=any(abs(each) >= _NEAR_MICROSECONDS for each in extremes))


def _of_numbers(kind: pa.DataType, groups: list[pq.Statistics]) -> Census:
    """Nothing says whether a float would hold each of them."""
    extremes = [extreme for each in groups for extreme in (each.min, each.max)]
    places = kind.scale if types.is_decimal(kind) else 0
    return Census(
        "decimal" if places else "integer",
        whole_digits=max((max(0, Decimal(each).adjusted() + 1) for each in extremes if each), default=0),
        places=places,
        beyond_integers=types.is_decimal(kind),
        beyond_floats=True,
    )
