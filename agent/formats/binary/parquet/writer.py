"""Writing Parquet. Each column gets the narrowest type that holds all its values exactly."""

import math
from collections.abc import Callable
from decimal import Decimal
from itertools import accumulate, chain
from typing import IO, Any

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from agent.formats.binary.parquet.reader import JSON_TEXT, holds_json, values_of
from agent.formats.reader import BATCH_RECORDS
from agent.formats.writer import TableWriter, extra_name, extras_of
from agent.schema.census import Census
from agent.values import jsontext
from agent.values.jsontext import Event
from agent.values.numbers import Number

_DIGITS = 38  # the most that DuckDB, Spark and most others read exactly
_SCALE_STEP = 9  # so that the files of one feed seldom differ in their scale
_ROW_GROUP_BYTES = 32 << 20
_PLAIN = {"boolean": pa.bool_(), "date": pa.date32(), "text": pa.string(), "empty": pa.string()}


def arrow_type(census: Census) -> pa.DataType:
    if census.kind in _PLAIN:
        return _PLAIN[census.kind]
    if census.kind in ("integer", "decimal"):
        return _number_type(census)
    if census.kind in ("time", "timestamp", "instant"):
        return _time_type(census)
    if census.kind == "list":
        return pa.list_(arrow_type(census.item or Census()))
    if census.kind == "object" and census.members and not census.has_unlisted:
        return pa.struct([(name, arrow_type(member)) for name, member in census.members.items()])
    return JSON_TEXT if census.has_non_objects else pa.json_()


def _number_type(census: Census) -> pa.DataType:
    if census.kind == "integer" and not census.beyond_integers:
        return pa.int64()
    room = _DIGITS - census.whole_digits
    if census.places > room:
        return pa.string() if census.beyond_floats else pa.float64()
    steps = math.ceil(max(census.places, census.kind == "decimal") / _SCALE_STEP)
    return pa.decimal128(_DIGITS, min(room, steps * _SCALE_STEP))


def _time_type(census: Census) -> pa.DataType:
    unit = "us" if census.places <= 6 else "ns"
    if census.places > 9 or (unit == "ns" and census.distant):
        return pa.string()
    return (
        pa.time64(unit)
        if census.kind == "time"
        else pa.timestamp(unit, "UTC" if census.kind == "instant" else None)
    )


def _array(values: list[Any], kind: pa.DataType) -> pa.Array:
    if pa.types.is_nested(kind):
        return _nested(values, kind)
    if holds_json(kind):
        return pa.array(_each(jsontext.encode, values), pa.string()).cast(kind)
    if kind == pa.float64():
        return pa.array(_each(float, values), kind)
    if pa.types.is_decimal(kind):
        return pa.array(_each(without_padding, values), pa.string()).cast(kind)
    return pa.array(values, kind) if kind in (pa.bool_(), pa.int64()) else _from_text(values, kind)


def _nested(values: list[Any], kind: pa.DataType) -> pa.Array:
    nulls = pa.array([each is None for each in values], pa.bool_())
    if pa.types.is_struct(kind):
        members = [_array([(each or {}).get(field.name) for each in values], field.type) for field in kind]
        return pa.StructArray.from_arrays(members, fields=list(kind), mask=nulls)
    ends = pa.array(accumulate((len(each or ()) for each in values), initial=0), pa.int32())
    items = _array(list(chain.from_iterable(filter(None, values))), kind.value_type)
    return pa.ListArray.from_arrays(ends, items, kind, mask=nulls)


def without_padding(number: Number) -> str:
    """Arrow counts trailing zeros as digits."""
    text = f"{Decimal(str(number or 0)):f}"
    return text.rstrip("0").rstrip(".") if "." in text else text


def _each(convert: Callable[[Any], Any], values: list[Any]) -> list[Any]:
    return [None if value is None else convert(value) for value in values]


def _from_text(values: list[Any], kind: pa.DataType) -> pa.Array:
    """Arrow reads ISO times from text exactly, and raises where a digit would be lost."""
    are_texts = set(map(type, values)) <= {str, type(None)}
    texts = pa.array(values if are_texts else _each(jsontext.as_text, values), pa.string())
    if not (pa.types.is_time(kind) or pa.types.is_timestamp(kind)):
        return texts.cast(kind)
    texts = pc.replace_substring_regex(texts, r"(\.[0-9]+?)0+($|[-+Z])", r"\1\2")  # Arrow counts zeros too
    if pa.types.is_time(kind):
        return pc.binary_join_element_wise("1970-01-01", texts, "T").cast(pa.timestamp(kind.unit)).cast(kind)
    return texts.cast(kind)


def arrow_table(events: list[Event], census: Census) -> pa.Table:
    columns = {
        name: _array([event.get(name) for event in events], arrow_type(member))
        for name, member in census.members.items()
    }
    if census.has_unlisted or not columns:
        columns[extra_name(columns)] = _array(extras_of(events, columns), pa.json_())
    return pa.table(columns)


def widened(table: pa.Table, schema: pa.Schema) -> pa.Table:
    """The same rows, in columns that were made for them and more."""
    names = set(table.schema.names)

    def column(field: pa.Field) -> pa.Array | pa.ChunkedArray:
        if field.name not in names:
            return pa.nulls(len(table), field.type)
        old = table[field.name]
        return old if old.type == field.type else _array(values_of(old.combine_chunks()), field.type)

    return pa.table(list(map(column, schema)), schema=schema)


class ParquetWriter(TableWriter):
    is_typed = True

    def __init__(self, file: IO[bytes], census: Census, apostrophes: bool = True) -> None:
        super().__init__(file, census)
        self._writer = pq.ParquetWriter(file, arrow_table([], census).schema)
        self._waiting: list[pa.Table] = []
        self._size = 0

    def write(self, events: list[Event]) -> None:
        for start in range(0, len(events), BATCH_RECORDS):  # sparse events take far more room as columns
            self._waiting.append(arrow_table(events[start : start + BATCH_RECORDS], self.census))
            self._size += self._waiting[-1].nbytes
            if self._size >= _ROW_GROUP_BYTES:
                self._write_row_group()

    def close(self) -> None:
        if self._waiting:
            self._write_row_group()
        self._writer.close()

    def _write_row_group(self) -> None:
        self._writer.write_table(pa.concat_tables(self._waiting))
        self._waiting, self._size = [], 0
