"""Outputs for an input that never ends: files that are added to, and are durable after each batch."""

import csv
import gzip
import io
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, BinaryIO

from agent.connectors.contract import Output, Unavailable
from agent.connectors.files.drafts import lock, sync
from agent.connectors.files.places import OnDisk, note_beside
from agent.connectors.files.suffixes import FileKind
from agent.connectors.files.whole import GZIP_LEVEL
from agent.errors import Misfit
from agent.formats.tables.delimited.writer import Rows, field_under
from agent.formats.writer import EXTRA, extra_name, extras_of
from agent.schema import Schema
from agent.schema.cells import Refused
from agent.schema.census import Census
from agent.values import jsontext
from agent.values.columns import Events, as_dicts, writable
from agent.values.jsontext import Event
from agent.values.printable import writer_to


@contextmanager
def on_disk(path: Path) -> Iterator[None]:
    """A full disk can be mended, like a database that is down."""
    try:
        yield
    except OSError as error:
        raise Unavailable(f"{path} cannot be written: {error.strerror or error}.") from None


class GrowingFile:
    """It is opened anew for each batch, so it may be moved away at any time, and several feeds may share it."""

    def __init__(self, path: Path, mode: int = 0o666, is_guarded: bool = False) -> None:
        """If it is guarded, its note stays, and keeps a later command from replacing it."""
        self.path, self._mode, self._is_guarded = path, mode, is_guarded
        self._is_packed, self._note = FileKind.of(str(path)).is_packed, note_beside(path)
        """The note says where the batch that is being added starts and ends. If a kill tears that, it is taken off."""
        self._pipe: BinaryIO | None = None

    def close(self) -> None:
        if self._pipe:
            self._pipe.close()

    def add(self, make: Callable[[], bytes]) -> None:
        """`make` is called once no other process can add to the file."""
        with on_disk(self.path):
            if self._pipe or OnDisk(str(self.path)).is_special():
                self._pipe = self._pipe or writer_to(io.FileIO(self.path, "a"))
                self._pipe.write(make())
                self._pipe.flush()
                return
            self.path.parent.mkdir(parents=True, exist_ok=True)
            with open(
                self.path, "a+b", 0, opener=lambda path, flags: os.open(path, flags, self._mode)
            ) as file:
                lock(file, waits=True)
                self._take_off_torn_batch(file)
                if data := make():
                    self._append(
                        file, gzip.compress(data, GZIP_LEVEL) if self._is_packed else _open_line(file) + data
                    )

    def reading(self) -> IO[str]:
        opener = gzip.open if self._is_packed else open
        return opener(self.path, "rt", encoding="utf-8-sig", errors="replace", newline="")

    def _append(self, file: BinaryIO, data: bytes) -> None:
        status = os.fstat(file.fileno())
        with suppress(OSError):  # a file may be writable where its folder is not
            self._note.write_text(f"{status.st_ino} {status.st_size} {status.st_size + len(data)}")
            sync(self._note)
        try:
            rest = memoryview(data)
            while rest:
                rest = rest[file.write(rest) :]
            os.fsync(file.fileno())
        except OSError:
            file.truncate(status.st_size)
            raise
        finally:
            self._clear_note()
        with suppress(OSError):
            if not status.st_size:
                sync(self.path.parent)

    def _clear_note(self) -> None:
        with suppress(OSError):
            self._note.write_text("") if self._is_guarded else self._note.unlink()

    def _take_off_torn_batch(self, file: BinaryIO) -> None:
        with suppress(OSError, ValueError):
            inode, start, end = map(int, self._note.read_text().split())
            status = os.fstat(file.fileno())
            if status.st_ino == inode and start < status.st_size < end:
                file.truncate(start)
            self._clear_note()


def _open_line(file: BinaryIO) -> bytes:
    """A line break, if the file does not end with one."""
    file.seek(max(0, file.seek(0, os.SEEK_END) - 1))
    return b"" if file.read(1) in (b"", b"\n") else b"\n"


class GrowingLines(Output):
    def __init__(self, file: GrowingFile) -> None:
        self._file = file

    def prepare(self, schema: Schema) -> None:
        self._file.add(bytes)

    def write(self, events: Events) -> Refused:
        self._file.add(lambda: jsontext.encode_lines(writable(events)))
        return {}

    def close(self) -> None:
        self._file.close()


class GrowingCsv(Output):
    """The header that the file has stays, so fields that come later go to the JSON column."""

    def __init__(self, file: GrowingFile, delimiter: str) -> None:
        self._file, self._delimiter, self._schema = file, delimiter, Schema()

    def prepare(self, schema: Schema) -> None:
        self._schema = schema
        self._file.add(bytes)

    def write(self, events: Events) -> Refused:
        refused: Refused = {}
        self._file.add(lambda: self._lines(as_dicts(events), refused))
        return refused

    def _lines(self, events: list[Event], refused: Refused) -> bytes:
        with self._file.reading() as file:
            header = list(map(field_under, next(csv.reader(file, delimiter=self._delimiter), [])))
        fields = header or self._first_header(events)
        extra = fields[-1] if fields[-1].rstrip("_") == EXTRA else None
        if not extra:
            others = enumerate(extras_of(events, fields))
            refused |= {place: _NO_COLUMN for place, other in others if other}
        rows = Rows(fields[:-1] if extra else fields, extra, self._delimiter)
        lines = rows.lines([event for place, event in enumerate(events) if place not in refused])
        lines = lines if header else rows.header() + lines
        self.escaped += rows.escaped
        return lines

    def _first_header(self, events: list[Event]) -> list[str]:
        census = Census.of(self._schema.untyped())
        census.admit(events)
        return [*census.members, extra_name(census.members)]


_NO_COLUMN = Misfit.without_values(
    f"the file's header lacks some of the event's fields, and has no {EXTRA} at its end"
)
