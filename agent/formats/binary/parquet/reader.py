"""Reading Parquet. Times become text inside Arrow, as Python's own would lose their nanoseconds."""

import io
from collections.abc import Iterator
from decimal import Decimal
from itertools import islice
from typing import IO, Any

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from pyarrow import types

from agent.errors import SourceError
from agent.formats.binary.typedfile import OutOfRange
from agent.formats.reader import BATCH_RECORDS, PIECE
from agent.values import jsontext
from agent.values.jsontext import Event
from agent.values.times.moments import moment_in

_PER_SECOND = {"s": 0, "ms": 3, "us": 6, "ns": 9}  # as powers of ten
_DAYS = range(-719_528, 2_932_897)  # since 1970
JSON_TEXT = pa.opaque(pa.string(), "json", "scrutinizer-agent")
"""Other tools see text. ClickHouse cannot read Parquet's own JSON, unless each value is an object."""
_WRAP = Decimal(2**64).scaleb(-9)  # seconds, after which 64 bits of nanoseconds start again


def _batches(file: IO[bytes], int96_unit: str = "ns") -> Iterator[pa.RecordBatch]:
    opened = pq.ParquetFile(
        file,
        buffer_size=PIECE,
        pre_buffer=False,
        coerce_int96_timestamp_unit=int96_unit,
        page_checksum_verification=True,
    )
    names = opened.schema_arrow.names
    if len(set(names)) < len(names):
        raise SourceError("The Parquet file has two columns of one name. Rename one.")
    yield from opened.iter_batches(BATCH_RECORDS, use_threads=False)


def rows_in(file: IO[bytes]) -> Iterator[list[Event]]:
    """Arrow reads an INT96 time with its nanoseconds or with its true century, so such a file is read both ways."""
    if not _has_int96(file):
        return map(_rows, _batches(file))
    return (_unwrapped(_rows(fine), _rows(coarse)) for fine, coarse in _both_ways(file))


def _has_int96(file: IO[bytes]) -> bool:
    return any(column.physical_type == "INT96" for column in pq.read_metadata(file).schema)


def _both_ways(file: IO[bytes]) -> Iterator[tuple[pa.RecordBatch, pa.RecordBatch]]:
    return zip(_batches(file), _batches(file, "us"), strict=True)


def _unwrapped(fine: Any, coarse: Any) -> Any:
    if fine == coarse:
        return fine
    if isinstance(fine, list):
        return list(map(_unwrapped, fine, coarse))
    if isinstance(fine, dict):
        return dict(zip(coarse, map(_unwrapped, fine.values(), coarse.values()), strict=True))
    if not (isinstance(coarse, str) and (wrapped := moment_in(fine)) and (near := moment_in(coarse))):
        return coarse
    turns = round((Decimal(near.since_epoch) - Decimal(wrapped.since_epoch)) / _WRAP)
    return wrapped.later(turns * _WRAP).text if turns else fine


def _rows(batch: pa.RecordBatch) -> list[Event]:
    return values_of(batch.to_struct_array())


def holds_json(kind: pa.DataType) -> bool:
    return isinstance(kind, pa.JsonType) or kind == JSON_TEXT


def plain_columns(file: IO[bytes]) -> list[str]:
    return [
        field.name
        for field in pq.read_schema(file)
        if not types.is_temporal(field.type)
        and not types.is_nested(field.type)
        and not holds_json(field.type)
    ]


def first_rows(file: IO[bytes], size: int) -> tuple[bytes, bool]:
    """A file of as many as make about `size` bytes of JSON, and whether that is all."""
    taken, is_whole, has_int96 = list[tuple[pa.RecordBatch, pa.RecordBatch]](), True, _has_int96(file)
    for fine, coarse in _both_ways(file) if has_int96 else ((batch, batch) for batch in _batches(file)):
        if not (is_whole := size > 0):
            break
        taken.append((fine, coarse))
        size -= len(repr(_rows(fine)))
    are_distant = has_int96 and any(
        _unwrapped(_rows(fine), _rows(coarse)) != _rows(fine) for fine, coarse in taken
    )
    batches, out = [coarse if are_distant else fine for fine, coarse in taken], io.BytesIO()
    pq.write_table(pa.Table.from_batches(batches, None if batches else pq.read_schema(file)), out)
    return out.getvalue(), is_whole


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
