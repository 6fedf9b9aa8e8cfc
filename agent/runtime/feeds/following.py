"""Reading a growing file, a turn at a time, across its rotations."""

import hashlib
import io
import logging
import os
import time
from pathlib import Path
from typing import IO

from msgspec.structs import replace

from agent.connectors.contract import MOST_BYTES, Unavailable
from agent.connectors.files.positions import EDGE, Mark, Position, fingerprint, open_unpacked
from agent.connectors.files.rotation import find_again, mark_before, rotated_since
from agent.errors import AgentError
from agent.formats import Format, Records
from agent.formats.abilities import Binary
from agent.pipeline import Pipeline
from agent.runtime.feeds.reading import NOTHING, Reading
from agent.runtime.inputs import sample_of
from agent.values import jsontext

log = logging.getLogger("agent.feed")

_PAUSE_SECONDS = 0.5  # of quiet, after which the last record is taken to be whole
_HANDOVER_SECONDS = 2.0  # for which a rotated file may still get lines from a writer that has not noticed
_HOLE = bytes(8)  # a writer that keeps its offset when its file is truncated leaves one of any length


def digest_of(source: Format) -> str:
    return hashlib.sha256(jsontext.encode(source.keys)).hexdigest()[:16]


class _Cursor:
    """One file and its reader. A reader cannot be stored, so it gets back to a mark by reading up to it."""

    def __init__(self, file: IO[bytes], pipeline: Pipeline, name: str, delivered: Mark) -> None:
        self.file, self._delivered = file, delivered
        file.seek(0)
        head = file.read(MOST_BYTES)
        self._is_in_a_hole = head.startswith(_HOLE)
        while head.startswith(_HOLE):
            head = head.lstrip(b"\0") or file.read(MOST_BYTES)
        self.source = pipeline.source_for(sample_of(head, False), name)
        if isinstance(self.source, Binary):
            raise AgentError(f"{name}: a {self.source.format} file does not grow. Name its folder instead.")
        self._reader, self._digest = self.source.reader(pipeline.environment.limits), digest_of(self.source)
        self._offset, self._head, self._tail = 0, b"", b""
        self._paused_at, self._records = delivered.paused_at, 0
        self._to_skip = delivered.records if delivered.source == self._digest else 0
        self.status, self._last_data = os.fstat(file.fileno()), time.monotonic()
        self.succeeded_at: float | None = None

    @property
    def mark(self) -> Mark:
        if self._offset < self._delivered.offset:
            return self._delivered
        return Mark(
            self._offset,
            fingerprint(self._head, self._tail),
            self.status.st_ino,
            self.status.st_mtime_ns,
            self._paused_at,
            max(self._records, self._to_skip),
            self._digest,
        )

    @property
    def quiet_seconds(self) -> float:
        return time.monotonic() - self._last_data

    @property
    def bytes_left(self) -> int:
        return max(0, self.status.st_size - self._offset)

    def more_bytes(self) -> bytes | None:
        """None if the file no longer holds what was read, as after a truncation."""
        to_pause = self._paused_at - self._offset
        is_packed = not isinstance(self.file, io.FileIO)  # so it does not change, and is slow to go back in
        again = b"" if is_packed else self._tail
        self.file.seek(self._offset - len(again))
        status = os.fstat(self.file.fileno())
        data = self.file.read(len(again) + (min(to_pause, 8 * MOST_BYTES) if to_pause > 0 else MOST_BYTES))
        if not data.startswith(again):
            return None
        self.status = status
        return data[len(again) :]

    def feed(self, data: bytes, final: bool = False) -> list[Records]:
        self._offset, self._last_data = self._offset + len(data), time.monotonic()
        self._head, self._tail = (self._head + data[:EDGE])[:EDGE], (self._tail + data[-EDGE:])[-EDGE:]
        if self._is_in_a_hole:
            data = data.lstrip(b"\0")
            self._is_in_a_hole = not data
        if self._offset > self._paused_at or final:
            return list(map(self._new_in, self._reader.feed(data, final)))
        self._reader.skim(data)
        if self._offset == self._paused_at:
            self._reader.flush()
        return []

    def pause(self) -> list[Records]:
        if self._offset <= self._paused_at:
            return []
        held = self._new_in(self._reader.flush())
        self._paused_at, self._records, self._to_skip = self._offset, 0, 0
        return [held]

    def _new_in(self, records: Records) -> Records:
        known = self._to_skip - self._records
        self._records += len(records.inputs)
        return records.after(known) if known > 0 else records


class Follower:
    def __init__(self, position: Position, pipeline: Pipeline) -> None:
        self._path, self._pipeline = Path(position.path), pipeline
        self._mark = position.marks.get("", Mark())
        self._cursor: _Cursor | None = None

    @property
    def position(self) -> Position:
        mark = self._cursor.mark if self._cursor else self._mark
        return Position(str(self._path), {"": mark if mark.offset else self._mark})

    @property
    def bytes_left(self) -> int:
        cursor = self._cursor
        return (cursor.bytes_left if cursor else 0) + (
            0 if cursor and self._is_current(cursor) else self._size()
        )

    def turn(self) -> Reading:
        if (cursor := self._cursor or self._open()) is None:
            return NOTHING
        self._cursor = cursor
        data = cursor.more_bytes()
        if data is None:
            batches = self._go_on_in_its_copy(cursor)
        elif data:
            batches = cursor.feed(data)
        elif self._is_handed_over(cursor):
            batches = self._finish(cursor)
        else:
            batches = cursor.pause() if cursor.quiet_seconds >= _PAUSE_SECONDS else []
        return Reading(cursor.source, batches, str(self._path))

    def close(self) -> None:
        if self._cursor:
            self._cursor.file.close()
        self._cursor = None

    def _open(self) -> _Cursor | None:
        mark, name = self._mark, str(self._path)
        if mark.offset and not mark.is_done:
            if file := find_again(self._path, mark):
                return _Cursor(file, self._pipeline, name, mark)
            self._note_loss(mark)
        following = (mark.modified and rotated_since(self._path, mark)) or self._path
        if following == self._path and not self._size():
            if not (mark.offset or self._path.exists()):
                raise Unavailable(f"{self._path}: there is no such file yet.")
            self._mark = self._mark if mark.modified else mark_before(self._path)
            return None
        return _Cursor(open_unpacked(following), self._pipeline, name, Mark())

    def _go_on_in_its_copy(self, cursor: _Cursor) -> list[Records]:
        if (copy := find_again(self._path, cursor.mark)) is None:
            self._note_loss(cursor.mark)
            return self._finish(cursor)
        cursor.file.close()
        cursor.file = copy
        return []

    def _finish(self, cursor: _Cursor) -> list[Records]:
        batches = cursor.feed(b"", final=True)
        self._mark = replace(cursor.mark, is_done=True)
        self.close()
        return batches

    def _note_loss(self, mark: Mark) -> None:
        log.warning(
            "%s was emptied or replaced, with no copy beside it. Whatever it had past byte %d was not read.",
            self._path,
            mark.offset,
        )
        self._mark = replace(mark, is_done=True)

    def _is_handed_over(self, cursor: _Cursor) -> bool:
        """While the new file is empty, and for a moment after, a writer may still have the old one open."""
        if self._is_current(cursor) or not (self._size() or rotated_since(self._path, cursor.mark)):
            return False
        cursor.succeeded_at = cursor.succeeded_at or time.monotonic()
        return min(cursor.quiet_seconds, time.monotonic() - cursor.succeeded_at) >= _HANDOVER_SECONDS

    def _is_current(self, cursor: _Cursor) -> bool:
        try:
            return os.path.samestat(self._path.stat(), cursor.status)
        except FileNotFoundError:
            return False

    def _size(self) -> int:
        try:
            return self._path.stat().st_size
        except FileNotFoundError:
            return 0
