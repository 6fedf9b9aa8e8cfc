"""The values in an Arrow array. Times become text inside Arrow, as Python's own would lose their nanoseconds."""

from collections.abc import Iterator
from decimal import Decimal
from itertools import islice
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import types

from agent.formats.arrow.types import holds_json
from agent.formats.binary.typedfile import OutOfRange
from agent.values import jsontext
from agent.values.jsontext import Event

_PER_SECOND = {"s": 0, "ms": 3, "us": 6, "ns": 9}  # as powers of ten
_DAYS = range(-719_528, 2_932_897)  # since 1970


def values_of(array: pa.Array) -> list[Any]:
    kind = array.type
    if types.is_dictionary(kind):
        return values_of(array.dictionary_decode())
    if types.is_nested(kind):
        return _nested(array)
    if types.is_temporal(kind):
        return _times(array)
    if holds_json(kind):
        return [text and jsontext.decode_record(text) for text in array.to_pylist()]
    if types.is_float32(kind):  # by its shortest text, as 0.1 would widen to 0.10000000149
        return values_of(array.cast(pa.string()).cast(pa.float64()))
    return list(array.to_pylist())


def _nested(array: pa.Array) -> list[Any]:
    kind, are_valid = array.type, array.is_valid().to_pylist()
    if types.is_struct(kind):
        names, members = [field.name for field in kind], zip(*map(values_of, array.flatten()), strict=True)
        return [
            dict(zip(names, each, strict=True)) if is_valid else None
            for each, is_valid in zip(members, are_valid, strict=True)
        ]
    if types.is_map(kind):
        entries = pa.list_(pa.struct([kind.key_field, kind.item_field]))
        return [None if each is None else _object_of(each) for each in _nested(array.cast(entries))]
    items = iter(values_of(array.flatten()))
    return [
        None if length is None else list(islice(items, length))
        for length in pc.list_value_length(array).to_pylist()
    ]


def _object_of(entries: list[Event]) -> Event | list[Event]:
    """A map that repeats a key stays the list of its entries."""
    found = {jsontext.as_text(key): value for key, value in map(dict.values, entries)}
    return found if len(found) == len(entries) else entries


def _times(array: pa.Array) -> list[Any]:
    kind = array.type
    if types.is_duration(kind):
        counts = array.cast(pa.int64()).to_pylist()
        return [None if count is None else Decimal(count).scaleb(-_PER_SECOND[kind.unit]) for count in counts]
    if types.is_timestamp(kind) and kind.tz:
        array = array.cast(pa.timestamp(kind.unit, "UTC"))
    texts = pc.replace_substring(array.cast(pa.string()), " ", "T")
    texts = pc.replace_substring_regex(texts, r"(?:(\.[0-9]*[1-9])0*|\.0+)(Z?)$", r"\1\2").to_pylist()
    for place, count in _beyond_the_calendar(array):
        texts[place] = OutOfRange(count)
    return list(texts)


def _beyond_the_calendar(array: pa.Array) -> Iterator[tuple[int, int]]:
    """The place and the count of each time that is outside the years 0 to 9999. Arrow may write it as any other."""
    if types.is_timestamp(array.type):
        counts, per_day = array.cast(pa.int64()), 86_400 * 10 ** _PER_SECOND[array.type.unit]
    elif types.is_date32(array.type):
        counts, per_day = array.cast(pa.int32()), 1
    else:
        return
    if any(end is not None and end // per_day not in _DAYS for end in pc.min_max(counts).as_py().values()):
        numbered = enumerate(counts.to_pylist())
        yield from ((place, count) for place, count in numbered if count and count // per_day not in _DAYS)
