"""Outputs for an input that ends: files that appear only when they are whole."""

import gzip
import io
import tempfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, ExitStack, closing, contextmanager
from typing import IO, cast

from agent.connectors.files.places import Place
from agent.connectors.files.writing.suffixes import FileKind, FileTarget, is_gzipped
from agent.engine.outputs import BatchId, Buffered
from agent.formats.containers.compression import PiecesFile, pieces_in
from agent.formats.reader import PIECE
from agent.schema import Schema
from agent.schema.cells import Refused
from agent.schema.census import Census
from agent.values import jsontext
from agent.values.columns import Events, writable

GZIP_LEVEL = 6  # gzip's own default; Python's 9 takes three times as long


Encode = Callable[[Events], tuple[bytes, Refused]]
"""Gives the text of the events, and names any that it refuses."""


def as_json_lines(events: Events) -> tuple[bytes, Refused]:
    return jsontext.encode_lines(writable(events)), {}


class Encoding(Buffered[bytes]):
    """An output that turns events into bytes as they are written."""

    def __init__(self, encode: Encode = as_json_lines) -> None:
        super().__init__()
        self._encode = encode

    def write(self, events: Events) -> Refused:
        text, refused = self._encode(events)
        self.written.append(text)
        return refused


class _Lines(Encoding):
    _lines: IO[bytes]

    def send(self, written: list[bytes], batch: BatchId) -> None:
        self._lines.writelines(written)
        if not isinstance(self._lines, gzip.GzipFile):
            self._lines.flush()  # it may be a pipe


class LinesOutput(_Lines):
    """JSON lines, to a stream that someone else opens and closes."""

    def __init__(self, file: IO[bytes]) -> None:
        super().__init__()
        self._lines = file


class WholeFile(_Lines):
    """A file of JSON lines, or of records in a user's format. The file is thrown away unless it is finished."""

    def __init__(self, place: Place, encode: Encode = as_json_lines) -> None:
        super().__init__(encode)
        self._place, self._stack, self._is_open = place, ExitStack(), False

    def prepare(self, schema: Schema) -> None:
        if not self._is_open:
            self._lines, self._is_open = self._stack.enter_context(self._opened()), True

    def _opened(self) -> AbstractContextManager[IO[bytes]]:
        return writing(self._place)

    def finish(self) -> None:
        self._stack.close()

    def close(self) -> None:
        self._stack.__exit__(GeneratorExit, GeneratorExit(), None)


class CountedFile(WholeFile):
    """The events of a table, as JSON lines, with the columns that they need."""

    census: Census

    def __init__(self, place: Place, kind: FileKind) -> None:
        super().__init__(place)
        self._kind = kind

    def prepare(self, schema: Schema) -> None:
        if not self._is_open:
            self.census = self._kind.census_of(schema)
        super().prepare(schema)

    def write(self, events: Events) -> Refused:
        taken, refused = self.census.admit(events)
        super().write(taken)
        return refused


class WholeTable(CountedFile):
    """A CSV file. Its columns are known only after the last event, so the events wait on the disk until then."""

    def __init__(self, place: Place, target: FileTarget) -> None:
        super().__init__(place, target.kind)
        self._apostrophes = target.apostrophes

    def _opened(self) -> AbstractContextManager[IO[bytes]]:
        self._place.check_room()
        return tempfile.TemporaryFile(dir=self._place.scratch)

    def finish(self) -> None:
        self._lines.seek(0)
        self.escaped = write_table(pieces_in(self._lines), self.census, self._place, self._apostrophes)
        super().finish()


def write_table(lines: Iterable[bytes], census: Census, place: Place, apostrophes: bool) -> int:
    """Writes a table of the JSON lines that a `CountedFile` wrote. Gives the number of escaped cells."""
    buffered, kind = io.BufferedReader(PiecesFile(lines)), FileKind.of(place.name)
    assert kind.table_writer
    with writing(place) as file, closing(kind.table_writer(file, census, apostrophes)) as writer:
        while batch := buffered.readlines(4 * PIECE):
            writer.write(list(map(jsontext.decode, batch)))
    return writer.escaped


@contextmanager
def writing(place: Place) -> Iterator[IO[bytes]]:
    with place.writing() as file:
        if not is_gzipped(place.name):
            yield file
            return
        with gzip.GzipFile("", "wb", GZIP_LEVEL, file, mtime=0) as packed:
            yield cast(IO[bytes], packed)
