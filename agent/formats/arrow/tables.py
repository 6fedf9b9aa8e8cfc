"""Events as an Arrow table, in the columns that a census has made room in."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from decimal import Decimal
from itertools import accumulate, chain
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from agent.formats.arrow import buffers
from agent.formats.arrow.types import DecimalType, arrow_type, holds_json, roomy_decimal
from agent.formats.arrow.values import values_of
from agent.formats.writer import extra_name, extras_of
from agent.schema.census import Census
from agent.values import columns, jsontext
from agent.values.columns import Events, as_dicts
from agent.values.numeric.numbers import Number, exact


def arrow_table(events: Events, census: Census, decimal: DecimalType = roomy_decimal) -> pa.Table:
    arrays = {
        name: array_of(columns.values_of(name, events), arrow_type(member, decimal))
        for name, member in census.members.items()
    }
    if census.has_unlisted or not arrays:
        arrays[extra_name(arrays)] = array_of(extras_of(as_dicts(events), arrays), pa.json_())
    return pa.table(arrays)


def widened(table: pa.Table, schema: pa.Schema, originals: Mapping[str, list[Any]] | None = None) -> pa.Table:
    """The same rows under a wider schema. A column in `originals` is made anew from the values there."""
    names = set(table.schema.names)

    def column(field: pa.Field) -> pa.Array | pa.ChunkedArray:
        if field.name not in names:
            return pa.nulls(len(table), field.type)
        old = table[field.name]
        if old.type == field.type:
            return old
        return array_of((originals or {}).get(field.name) or values_of(old.combine_chunks()), field.type)

    return pa.table(list(map(column, schema)), schema=schema)


def without_padding(number: Number) -> str:
    """The number as text with no trailing zeros, which Arrow would count as digits."""
    text = f"{Decimal(str(number or 0)):f}"
    return text.rstrip("0").rstrip(".") if "." in text else text


def as_in_an_event(number: Number) -> Number:
    """In an event, a number with a fraction is a float if that is exact."""
    text = without_padding(number)
    return exact(text) if "." in text else int(text)


def array_of(values: list[Any], kind: pa.DataType) -> pa.Array:
    if pa.types.is_nested(kind):
        return _nested(values, kind)
    if holds_json(kind):
        return _texts([each if each is None else jsontext.as_json(each) for each in values]).cast(kind)
    if pa.types.is_decimal(kind):
        return decimal_texts(values).cast(kind)
    if kind == pa.bool_():
        return _nullable(buffers.booleans, values, False)
    if kind in (pa.int64(), pa.float64()):
        return _nullable(lambda filled: buffers.numbers(filled, kind), values, 0)
    return times_in(_texts(values), kind) if pa.types.is_temporal(kind) else _texts(values)


def _nullable(build: Callable[[list[Any]], pa.Array], values: list[Any], filler: Any) -> pa.Array:
    """`build` raises `TypeError` at a null, which is quicker than looking for one."""
    with suppress(TypeError):
        return build(values)
    return buffers.with_nulls(build([filler if each is None else each for each in values]), values)


def _nested(values: list[Any], kind: pa.DataType) -> pa.Array:
    nulls = buffers.booleans([each is None for each in values])
    if pa.types.is_struct(kind):
        members = [array_of([(each or {}).get(field.name) for each in values], field.type) for field in kind]
        return pa.StructArray.from_arrays(members, fields=list(kind), mask=nulls)
    ends = buffers.numbers(list(accumulate((len(each or ()) for each in values), initial=0)), pa.int32())
    items = array_of(list(chain.from_iterable(filter(None, values))), kind.value_type)
    return pa.ListArray.from_arrays(ends, items, kind, mask=nulls)


def _texts(values: list[Any]) -> pa.Array:
    """A column of text holds any other value as its JSON."""
    with suppress(TypeError):
        return only_texts(values)
    return only_texts([each if each is None else jsontext.as_text(each) for each in values])


def only_texts(values: list[Any]) -> pa.Array:
    """Raises `TypeError` for a value that is neither text nor null."""
    return _nullable(buffers.texts, values, "")


def decimal_texts(numbers: list[Number | None]) -> pa.Array:
    return _nullable(_decimal_texts, numbers, 0)


def _decimal_texts(numbers: list[Number]) -> pa.Array:
    """JSON writes a batch of numbers at once. Only an exponent or a long number needs more care."""
    text = jsontext.as_json(numbers)[1:-1]
    if "n" in text:
        raise TypeError("null is no number")
    if not numbers or "e" in text or Decimal in set(map(type, numbers)):
        return buffers.texts(list(map(without_padding, numbers)))
    return buffers.pieces_of(text, ",")


def times_in(texts: pa.Array, kind: pa.DataType) -> pa.Array:
    """Arrow reads ISO times from text exactly, and raises where a digit would be lost."""
    if b"." in texts.buffers()[2].to_pybytes():
        # Arrow counts trailing zeros here too.
        texts = pc.replace_substring_regex(texts, r"(\.[0-9]+?)0+($|[-+Z])", r"\1\2")
    if pa.types.is_time(kind):
        return pc.binary_replace_slice(texts, 0, 0, "1970-01-01T").cast(pa.timestamp(kind.unit)).cast(kind)
    return texts.cast(kind)
