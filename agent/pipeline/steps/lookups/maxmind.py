"""MaxMind's databases, which hold a record for each network."""

import mmap
from collections.abc import Iterator
from functools import lru_cache, partial
from itertools import islice
from pathlib import Path
from typing import Any

from agent.errors import Misfit, PipelineError
from agent.pipeline.steps.lookups.tables import Index, is_blank
from agent.schema import Field, FieldType
from agent.schema.model import EMPTY
from agent.schema.paths import Path as FieldPath
from agent.schema.paths import path_text
from agent.values.jsontext import Event, as_text
from agent.values.networks import read_address

_RECORDS_STUDIED = 500  # for their columns; a city database has millions
_TEXT, _LONGEST_SHORT_TEXT = 0b010_00000, 28  # one byte before a short text has its type and its length


def read_database(path: Path) -> Index:
    import maxminddb

    faults = (maxminddb.InvalidDatabaseError, ValueError, TypeError)
    try:
        database = maxminddb.open_database(path)
        records = [record for _, record in islice(database, _RECORDS_STUDIED)]
        version = database.metadata().ip_version
    except faults:
        raise PipelineError(f"{path.name} is not a MaxMind database, or is damaged.") from None
    columns: dict[str, FieldType] = {}
    for address, value in (pair for record in records for pair in _fields(record, ())):
        columns[address] = columns.get(address, EMPTY).widened(value)

    @lru_cache(maxsize=4096)
    def record_for(text: str) -> Event | None:
        address = read_address(text)
        try:
            record = database.get(address) if address.version <= version else None
        except faults:
            raise Misfit.without_values(f"{path.name} is damaged") from None
        return record if isinstance(record, dict) else None

    return Index(
        lambda value: None if is_blank(value) else record_for(as_text(value)),
        columns,
        lru_cache(partial(_has_keys, path)) if len(records) == _RECORDS_STUDIED else None,
    )


def _has_keys(path: Path, column: str) -> bool:
    """Whether the file spells each key of the address somewhere, which is far quicker than reading every record."""
    keys = [key.encode() for key in Field(column).keys if isinstance(key, str)]
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
        return all(data.find(_as_stored(key)) >= 0 for key in keys)


def _as_stored(text: bytes) -> bytes:
    return bytes([_TEXT | len(text)]) + text if len(text) <= _LONGEST_SHORT_TEXT else text


def _fields(record: Any, within: FieldPath) -> Iterator[tuple[str, Any]]:
    """Each address and value in a record. Of a list, only the first item counts, such as the largest subdivision."""
    if not isinstance(record, dict | list):
        return
    for key, value in record.items() if isinstance(record, dict) else enumerate(record[:1]):
        yield path_text((*within, key)), value
        yield from _fields(value, (*within, key))
