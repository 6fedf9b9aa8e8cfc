"""One growing file and its reader."""

import io
import os
import time
from typing import IO

from agent.connectors.contract import MOST_BYTES
from agent.connectors.files.following.marks import EDGE, HEAD, HOLE, Count, Mark, Tail
from agent.formats import Format, Records
from agent.limits import Limits
from agent.runtime.feeds.files.counting import RecordCounter
from agent.values.digests import digest_of

_SKIMMED_BYTES = 4 * MOST_BYTES  # at a time


class Cursor:
    """A place in a file. It gets back to a mark by reading up to it, and raises `Misaligned` at other records."""

    def __init__(self, file: IO[bytes], source: Format, limits: Limits, delivered: Mark) -> None:
        self.source, self._delivered = source, delivered
        self._counter, self._reader = RecordCounter(delivered.count, source), source.reader(limits)
        self._offset, self._paused_at, self._has_records = 0, delivered.paused_at, delivered.has_records
        self._first_edge = self._last_bytes = self._head = b""
        self._tail: Tail | None = None
        self._is_in_a_hole = self.is_at_the_end = False
        self._modified, self._last_data = delivered.modified, time.monotonic()
        self.succeeded_at: float | None = None
        """When another file was first seen under this file's name."""
        self.go_on_in(file)

    def go_on_in(self, file: IO[bytes]) -> None:
        self.file, self.status = file, os.fstat(file.fileno())
        self.is_packed = not isinstance(file, io.FileIO)

    @property
    def mark(self) -> Mark:
        if self.is_short_of_its_mark or not self._counter.has_caught_up:
            return self._delivered
        return Mark(
            self._offset,
            digest_of(self._first_edge + self._last_bytes[-EDGE:]),
            digest_of(self._head),
            len(self._head),
            self.status.st_ino,
            self._modified,
            self._paused_at,
            self._counter.count,
            self._has_records,
            self._tail,
        )

    @property
    def is_short_of_its_mark(self) -> bool:
        return self._offset < self._paused_at

    @property
    def quiet_seconds(self) -> float:
        return time.monotonic() - self._last_data

    @property
    def is_paused(self) -> bool:
        return self._offset <= self._paused_at

    @property
    def bytes_left(self) -> int:
        return max(0, self.status.st_size - self._offset)

    def more_bytes(self, is_live: bool) -> bytes | None:
        """Reads on. Gives None if the file no longer holds what was read, as after a truncation.

        Only the time of the log itself is noted, as that of a copy says when the copy was made.
        """
        to_pause = self._paused_at - self._offset
        again = b"" if self.is_packed else self._last_bytes[-EDGE:]  # it is slow to go back in
        self.file.seek(self._offset - len(again))
        status = os.fstat(self.file.fileno())
        data = self.file.read(len(again) + (min(to_pause, _SKIMMED_BYTES) if to_pause > 0 else MOST_BYTES))
        if not data.startswith(again):
            return None
        self.status, self.is_at_the_end = status, len(data) == len(again)
        if is_live and not self.is_at_the_end:
            self._modified = status.st_mtime_ns
        return data[len(again) :]

    def feed(self, data: bytes, final: bool = False) -> list[Records]:
        self._is_in_a_hole |= not self._offset and data.startswith(HOLE)
        self._offset, self._last_data = self._offset + len(data), time.monotonic()
        self._first_edge = (self._first_edge + data[:EDGE])[:EDGE]
        self._last_bytes = (self._last_bytes + data[-HEAD:])[-HEAD:]
        self._tail = Tail.of(self._last_bytes)
        if self._is_in_a_hole:
            data = data.lstrip(b"\0")
            self._is_in_a_hole = not data
        self._head += data[: HEAD - len(self._head)]
        if self.is_paused and not final:
            self._reader.skim(data)
            if self._offset == self._paused_at:
                self._reader.flush()
            return []
        batches = list(map(self._new_in, self._reader.feed(data, final)))
        if final:
            self._counter.check_caught_up()
        return batches

    def pause(self) -> list[Records]:
        """Takes the last record to be whole. From here on, the offset alone says what has been delivered."""
        held = self._new_in(self._reader.flush())
        self._counter.check_caught_up()
        self._paused_at, self._counter = self._offset, RecordCounter(Count(), self.source)
        return [held]

    def _new_in(self, records: Records) -> Records:
        self._has_records |= bool(records.inputs)
        return self._counter.new_in(records)
