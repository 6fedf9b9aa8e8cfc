"""A Parquet file for an input that ends. Its types are known only after the last event, so it is written then."""

from contextlib import closing

from agent.connectors.files.places import Place
from agent.connectors.files.writing.spool import ArrowSpool
from agent.formats.arrow.types import roomy_decimal
from agent.formats.binary.parquet.writer import ParquetWriter
from agent.schema import Schema
from agent.schema.census import Census


class WholeParquet(ArrowSpool):
    def __init__(self, place: Place) -> None:
        super().__init__(Census("object", is_declared=True), roomy_decimal, place.scratch)
        self._place = place

    def prepare(self, schema: Schema) -> None:
        self._place.check_room()
        self.census.declare(schema)

    def finish(self) -> None:
        with self._place.writing() as file, closing(ParquetWriter(file, self.census)) as writer:
            for table in self.tables():
                writer.write_table(table)
        self.close()
