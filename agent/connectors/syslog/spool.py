"""Syslog's messages on their way to a feed. Their senders keep no copy, so they go to the disk as they come."""

import sqlite3
import threading
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import msgspec

from agent.connectors.contract import MOST_BYTES, MOST_MESSAGES
from agent.connectors.syslog.framing import Frame
from agent.errors import Unavailable

ON_DISK, IN_MEMORY = 1 << 30, 32 << 20  # bytes that may wait

# What has been delivered is wiped, as a mask may have been meant for it.
_TABLES = """
PRAGMA auto_vacuum = FULL; PRAGMA journal_mode = TRUNCATE; PRAGMA secure_delete = ON;
CREATE TABLE IF NOT EXISTS spool (epoch TEXT NOT NULL, count INTEGER NOT NULL);
CREATE TABLE IF NOT EXISTS chunks (first INTEGER PRIMARY KEY, count INTEGER NOT NULL, frames BLOB NOT NULL)"""

_unpack = msgspec.msgpack.Decoder(list[Frame]).decode


class Spool:
    """Messages are numbered in the order that they came in. With no file, they wait in memory."""

    def __init__(self, file: Path | None) -> None:
        self._file, self._room, self._lock = file, ON_DISK if file else IN_MEMORY, threading.Lock()
        with self._failing_aloud():
            if file:
                file.parent.mkdir(parents=True, exist_ok=True)
                file.touch(mode=0o600)
            self._database = sqlite3.connect(file or ":memory:", check_same_thread=False)
            self._database.executescript(_TABLES)
        with self._transaction() as database:
            if not database.execute("SELECT 1 FROM spool").fetchone():
                database.execute("INSERT INTO spool VALUES (?, 0)", [uuid.uuid4().hex])
            self.epoch, self._count = database.execute("SELECT * FROM spool").fetchone()
            totals = "SELECT min(first), total(length(frames)) FROM chunks"
            oldest, self._size = database.execute(totals).fetchone()
        self._delivered = self._removed = self._count if oldest is None else oldest
        """The numbers of the next message to deliver and to remove. They differ while the disk cannot be written to."""

    @property
    def waiting(self) -> int:
        return int(self._count - self._delivered)

    @property
    def is_full(self) -> bool:
        return bool(self._size >= self._room)

    def add(self, frames: list[Frame]) -> None:
        chunk = msgspec.msgpack.encode(frames)
        with self._transaction() as database:
            database.execute("INSERT INTO chunks VALUES (?, ?, ?)", [self._count, len(frames), chunk])
            database.execute("UPDATE spool SET count = count + ?", [len(frames)])
            database.commit()
            self._count, self._size = self._count + len(frames), self._size + len(chunk)

    def oldest(self) -> tuple[int, list[Frame]]:
        """The number of the oldest waiting message, and as many messages from it on as make a delivery."""
        frames, size = list[Frame](), 0
        query = "SELECT frames FROM chunks WHERE first >= ? ORDER BY first"
        with self._transaction() as database:
            for [chunk] in database.execute(query, [self._delivered]):
                frames += _unpack(chunk)
                size += len(chunk)
                if len(frames) >= MOST_MESSAGES or size >= MOST_BYTES:
                    break
        return self._delivered, frames

    def remove_before(self, end: int) -> None:
        """The messages before `end` are not given again, even if this raises."""
        self._delivered = end = max(end, self._delivered)
        if end == self._removed:
            return
        with self._transaction() as database:
            [[size]] = database.execute("SELECT total(length(frames)) FROM chunks WHERE first < ?", [end])
            database.execute("DELETE FROM chunks WHERE first < ?", [end])
            database.commit()
            self._removed, self._size = end, self._size - size

    @contextmanager
    def _transaction(self) -> Iterator[sqlite3.Connection]:
        with self._lock, self._failing_aloud(), self._database:
            yield self._database

    @contextmanager
    def _failing_aloud(self) -> Iterator[None]:
        try:
            yield
        except (sqlite3.Error, OSError) as error:
            raise Unavailable(f"Syslog's messages cannot be kept in {self._file}: {error}.") from None

    def close(self) -> None:
        with self._lock:
            self._database.close()
