"""One file of a folder of Parquet parts. Its footer has its last batch's number, and the folder's census."""

import hashlib
import json
import os
import re
from pathlib import Path
from typing import Any, NamedTuple, Self

import msgspec
import pyarrow as pa
import pyarrow.parquet as pq

from agent.connectors.files.writing.drafts import whole_file
from agent.errors import Unavailable
from agent.formats.arrow.tables import widened
from agent.schema.census import Census

NAME = re.compile(r"part-\d{8}T\d{12}-[0-9a-f]{8}\.parquet")
"""The names of the agent's own parts. Other tools' files are left alone."""

_BATCHES, _CENSUS = b"agent.batches", b"agent.census"
_FACTS = ("kind", "whole_digits", "places", "beyond_integers", "beyond_floats", "distant", "has_non_objects")


class Footer(NamedTuple):
    columns: bytes
    """A digest of the columns' names and types."""
    batches: dict[str, int]
    census: Census | None
    """A part that 0.2.0 wrote has none."""

    @classmethod
    def of(cls, path: Path) -> Self:
        footer = pq.read_metadata(path)
        notes = footer.metadata or {}
        census = msgspec.json.decode(notes[_CENSUS], type=Census) if _CENSUS in notes else None
        return cls(digest_of(footer.schema.to_arrow_schema()), json.loads(notes.get(_BATCHES, "{}")), census)


def digest_of(schema: pa.Schema) -> bytes:
    """The same for a schema and for its copy from a file, although Parquet calls a list's item an element."""
    columns = repr([(field.name, str(field.type)) for field in schema]).replace("list<item:", "list<element:")
    return hashlib.sha256(columns.encode()).digest()


def read(path: Path) -> pa.Table:
    with pq.ParquetFile(path) as part:
        return part.read()


def write(path: Path, rows: pa.Table, batches: dict[str, int], census: Census) -> None:
    notes = {_BATCHES: json.dumps(batches), _CENSUS: json.dumps(_noted(census))}
    with whole_file(path) as file:
        pq.write_table(rows.replace_schema_metadata(notes), file)


def widen(path: Path, schema: pa.Schema, census: Census) -> None:
    """Rewrite a part with wider columns. It keeps its name and its time, so that no loader takes it for new."""
    status, rows = path.stat(), read(path)
    if (wider := _with_the_same_values(rows, schema)) is None:
        raise Unavailable(f"{path} does not fit the columns of the other parts. Move it out of the folder.")
    write(path, wider, Footer.of(path).batches, census)
    os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))


def _with_the_same_values(rows: pa.Table, schema: pa.Schema) -> pa.Table | None:
    """The part is the only copy of its rows, so the way back is tried before it is replaced."""
    try:
        wider = widened(rows, schema)
        return wider if widened(wider, rows.schema).equals(rows) else None
    except (pa.ArrowException, ValueError, TypeError, AttributeError, ArithmeticError):
        return None


def _noted(census: Census) -> dict[str, Any]:
    facts = {name: getattr(census, name) for name in _FACTS}
    facts["members"] = {name: _noted(member) for name, member in census.members.items()}
    facts["item"] = census.item and _noted(census.item)
    return {name: fact for name, fact in facts.items() if fact}
