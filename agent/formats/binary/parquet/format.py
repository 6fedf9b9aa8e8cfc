"""Parquet, as a source."""

from collections.abc import Iterable, Iterator
from typing import IO

from agent.extras import needing
from agent.formats.binary.typedfile import TypedFile, spooled
from agent.values.jsontext import Event


class Parquet(TypedFile):
    """Parquet, [with its types](#parquet-and-avro)."""

    names = ("parquet",)
    title = "A Parquet file"
    signatures = (b"PAR1\x15",)  # the magic, and the first byte of the Thrift that follows it

    def rows(self, file: IO[bytes]) -> Iterator[list[Event]]:
        with needing("parquet", "Parquet"):
            from agent.formats.binary.parquet.reader import rows_in
        return rows_in(file)

    def plain_columns(self, file: IO[bytes]) -> list[str]:
        with needing("parquet", "Parquet"):
            from agent.formats.binary.parquet.reader import plain_columns
        return plain_columns(file)

    @classmethod
    def shortened(cls, pieces: Iterable[bytes], size: int) -> tuple[bytes, bool]:
        with needing("parquet", "Parquet"):
            from agent.formats.binary.parquet.reader import first_rows
        with spooled(pieces) as file, cls.reading():
            return first_rows(file, size)
