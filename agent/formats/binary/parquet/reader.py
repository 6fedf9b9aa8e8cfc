"""Reading Parquet."""

import io
from collections.abc import Iterator
from decimal import Decimal
from typing import IO, Any

import pyarrow as pa
import pyarrow.parquet as pq
from pyarrow import types

from agent.errors import SourceError
from agent.formats.arrow.types import holds_json
from agent.formats.arrow.values import values_of
from agent.formats.reader import BATCH_RECORDS, PIECE
from agent.values.jsontext import Event
from agent.values.times.moments import moment_in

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
    """Arrow gives an INT96 time either its nanoseconds or its true century, so such a file is read both ways."""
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


def plain_columns(file: IO[bytes]) -> list[str]:
    return [
        field.name
        for field in pq.read_schema(file)
        if not types.is_temporal(field.type)
        and not types.is_nested(field.type)
        and not holds_json(field.type)
    ]


def first_rows(file: IO[bytes], size: int) -> tuple[bytes, bool]:
    """A Parquet file of the first rows, about `size` bytes of them as JSON; and whether those are all the rows."""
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
