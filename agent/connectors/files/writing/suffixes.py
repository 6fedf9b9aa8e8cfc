"""What a file's name asks to have written in it."""

import uuid
from datetime import UTC, datetime
from pathlib import PurePath
from pkgutil import resolve_name
from typing import NamedTuple

from agent.errors import AgentError
from agent.extras import needing
from agent.formats.writer import TableWriter
from agent.schema import Schema
from agent.schema.census import Census
from agent.values.addresses import check_options, fields_in, path_and_options, switch_in

_TABLES = {
    ".csv": "tables.delimited.writer:CsvWriter",
    ".tsv": "tables.delimited.writer:TsvWriter",
    ".parquet": "binary.parquet.writer:ParquetWriter",
}
SQLITE = (".sqlite", ".sqlite3")
_OTHER_FORMATS = (
    ".xlsx", ".xls", ".xlsb", ".xlsm", ".ods", ".xml", ".html", ".pdf", ".yaml", ".yml", ".sql",
    ".avro", ".orc", ".arrow", ".feather", ".pq", ".db", ".duckdb",
    ".zip", ".tar", ".tgz", ".7z", ".bz2", ".xz", ".zst", ".lz4", ".snappy", ".br",
)  # fmt: skip


def is_gzipped(name: str) -> bool:
    return name.lower().rstrip("/").endswith(".gz")


def suffix_of(name: str) -> str:
    """The suffix before any `.gz`: `.csv` for `may.csv.gz`."""
    return PurePath(name.lower().rstrip("/").removesuffix(".gz")).suffix


class FileKind(NamedTuple):
    suffix: str
    """A table's suffix, or else `.jsonl`."""
    is_packed: bool = False

    @classmethod
    def of(cls, name: str) -> "FileKind":
        is_packed, suffix = is_gzipped(name), suffix_of(name)
        if suffix in (*_OTHER_FORMATS, *SQLITE) or (suffix == ".parquet" and is_packed):
            raise AgentError(
                f"{name}: the agent cannot write {suffix}{'.gz' * is_packed}. "
                "Name a .jsonl, .csv or .tsv file, with or without .gz, or a .parquet or .sqlite file."
            )
        return cls(suffix if suffix in _TABLES else ".jsonl", is_packed)

    @property
    def ending(self) -> str:
        return self.suffix + ".gz" * self.is_packed

    @property
    def table_writer(self) -> type[TableWriter] | None:
        with needing("parquet", "Parquet"):
            return resolve_name(f"agent.formats.{_TABLES[self.suffix]}") if self.suffix in _TABLES else None

    def census_of(self, schema: Schema) -> Census:
        is_typed = (writer := self.table_writer) and writer.is_typed
        return Census.of(schema if is_typed else schema.untyped())

    @property
    def is_delimited(self) -> bool:
        return self.suffix in (".csv", ".tsv")


class FileTarget(NamedTuple):
    """An output such as `lake.parquet?partition_by=day`."""

    name: str
    kind: FileKind
    partition_by: list[str]
    apostrophes: bool

    @classmethod
    def of(cls, target: str) -> "FileTarget":
        name, options = path_and_options(target)
        kind = FileKind.of(name)
        check_options(name, options, ["partition_by", *["apostrophes"] * kind.is_delimited])
        partition_by = fields_in(name, options, "partition_by")
        return cls(name, kind, partition_by, switch_in(name, options, "apostrophes", True))


def new_part_name(kind: FileKind) -> str:
    """A file of lines is added to, so its folder needs only one part."""
    if kind.suffix != ".parquet":
        return f"part{kind.ending}"
    return f"part-{datetime.now(UTC):%Y%m%dT%H%M%S%f}-{uuid.uuid4().hex[:8]}.parquet"
