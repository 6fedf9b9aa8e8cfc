"""What a file's name asks to have written in it."""

from pathlib import PurePath
from pkgutil import resolve_name
from typing import NamedTuple

from agent.errors import AgentError
from agent.extras import needing
from agent.formats.writer import TableWriter

_TABLES = {
    ".csv": "tables.delimited.writer:CsvWriter",
    ".tsv": "tables.delimited.writer:TsvWriter",
    ".parquet": "binary.parquet.writer:ParquetWriter",
}
_OTHER_FORMATS = (
    ".xlsx", ".xls", ".xlsb", ".xlsm", ".ods", ".xml", ".html", ".pdf", ".yaml", ".yml", ".sql",
    ".avro", ".orc", ".arrow", ".feather", ".pq", ".db", ".sqlite", ".sqlite3", ".duckdb",
    ".zip", ".tar", ".tgz", ".7z", ".bz2", ".xz", ".zst", ".lz4", ".snappy", ".br",
)  # fmt: skip


class FileKind(NamedTuple):
    suffix: str
    """`.jsonl` for any that is not a table's."""
    is_packed: bool

    @classmethod
    def of(cls, name: str) -> "FileKind":
        lower = name.lower().rstrip("/")
        is_packed, suffix = lower.endswith(".gz"), PurePath(lower.removesuffix(".gz")).suffix
        if suffix in _OTHER_FORMATS or (suffix == ".parquet" and is_packed):
            raise AgentError(
                f"{name}: the agent cannot write {suffix}{'.gz' * is_packed}. "
                "Name a .jsonl, .csv or .tsv file, with or without .gz, or a .parquet file."
            )
        return cls(suffix if suffix in _TABLES else ".jsonl", is_packed)

    @property
    def ending(self) -> str:
        return self.suffix + ".gz" * self.is_packed

    @property
    def table_writer(self) -> type[TableWriter] | None:
        with needing("parquet", "Parquet"):
            return resolve_name(f"agent.formats.{_TABLES[self.suffix]}") if self.suffix in _TABLES else None
