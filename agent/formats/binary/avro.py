"""Avro's container files, as a source."""

import struct
from collections.abc import Callable, Iterable, Iterator
from datetime import datetime, timedelta
from functools import cache, partial
from itertools import islice
from types import ModuleType
from typing import IO, Any
from uuid import UUID

from agent.extras import needing
from agent.formats.binary.typedfile import OutOfRange, TypedFile, spooled
from agent.formats.reader import BATCH_RECORDS
from agent.values.jsontext import Event
from agent.values.numeric.numbers import shortest_single

_EPOCH = datetime(1970, 1, 1)
_OF_A_DURATION = ("months", "days", "milliseconds")
_TIMES = (
    "int-date",
    *(f"long-{local}timestamp-{unit}" for local in ("", "local-") for unit in ("millis", "micros")),
)


class Avro(TypedFile):
    """Avro's container files, [with their types](#parquet-and-avro)."""

    names = ("avro",)
    title = "An Avro file"
    signatures = (b"Obj\x01",)

    def rows(self, file: IO[bytes]) -> Iterator[list[Event]]:
        reader = _fastavro().reader(file)
        singles = [field["name"] for field in _fields(reader) if _named_types(field) == {"float"}]
        while batch := list(islice(reader, BATCH_RECORDS)):
            for name in singles:
                for record in batch:
                    record[name] = record[name] and shortest_single(record[name])
            yield batch if _fields(reader) else [{"value": each} for each in batch]

    def plain_columns(self, file: IO[bytes]) -> list[str]:
        plain = {"string", "int", "long", "float", "double", "decimal", "enum", "bytes", "fixed", "uuid"}
        return [field["name"] for field in _fields(_fastavro().reader(file)) if _named_types(field) <= plain]

    @classmethod
    def shortened(cls, pieces: Iterable[bytes], size: int) -> tuple[bytes, bool]:
        """Avro's blocks stand alone, so a file can be cut after any block."""
        with spooled(pieces) as file, cls.reading():
            end = None
            for block in _fastavro().block_reader(file):
                if size <= 0:
                    end = block.offset
                    break
                size -= len(repr(list(block)))
            file.seek(0)
            return file.read(end or -1), end is None


@cache
def _fastavro() -> ModuleType:
    with needing("avro", "Avro"):
        import fastavro
        from fastavro.read import LOGICAL_READERS
    # Python's own times have no nanoseconds, so the library leaves these as bare numbers.
    LOGICAL_READERS["long-timestamp-nanos"] = lambda count, *_: _from_nanoseconds(count) + "Z"
    LOGICAL_READERS["long-local-timestamp-nanos"] = lambda count, *_: _from_nanoseconds(count)
    LOGICAL_READERS["fixed-uuid"] = lambda data, *_: str(UUID(bytes=data))
    LOGICAL_READERS["fixed-duration"] = _duration
    for name in _TIMES:
        LOGICAL_READERS[name] = partial(_within_range, LOGICAL_READERS[name])
    return fastavro


def _duration(data: bytes, *_: Any) -> dict[str, int]:
    return dict(zip(_OF_A_DURATION, struct.unpack("<3I", data), strict=True))


def _within_range(read: Callable[..., Any], count: int, *schemas: Any) -> Any:
    """fastavro would give up the whole file for one time that is out of range."""
    try:
        return read(count, *schemas)
    except (OverflowError, ValueError):
        return OutOfRange(count)


def _from_nanoseconds(count: int) -> str:
    seconds, fraction = divmod(count, 10**9)
    return f"{(_EPOCH + timedelta(seconds=seconds)).isoformat()}.{fraction:09}"


def _fields(reader: Any) -> list[dict[str, Any]]:
    return list(reader.writer_schema.get("fields", ())) if isinstance(reader.writer_schema, dict) else []


def _named_types(field: dict[str, Any]) -> set[str]:
    """The types that the field may have besides null, each by its logical name if it has one."""
    kinds = field["type"] if isinstance(field["type"], list) else [field["type"]]
    names = {each.get("logicalType", each["type"]) if isinstance(each, dict) else each for each in kinds}
    return set(map(str, names)) - {"null"}
