"""Where a followed file or folder has got to, and the input that keeps that."""

import gzip
import hashlib
import stat
import time
from contextlib import suppress
from pathlib import Path
from typing import IO, cast

import msgspec
from msgspec import Struct

from agent.connectors.contract import IDLE_SECONDS, Input, Onward, Progress, Unavailable
from agent.connectors.files.drafts import whole_file
from agent.connectors.files.growing import on_disk
from agent.errors import AgentError
from agent.formats.compression import GZIP

VERSION = 1
EDGE = 2048  # bytes


class Mark(Struct):
    """A place in one file. The file is known by what it holds, as rotation changes its name and copies it."""

    offset: int = 0
    """The bytes that have been read."""
    fingerprint: str = ""
    inode: int = 0
    modified: int = 0
    """The file's time then, in nanoseconds."""
    paused_at: int = 0
    """The offset at which the reader last let go of all that it held."""
    records: int = 0
    """Those that have been delivered since then. A new reader counts them off, as it holds some bytes back."""
    source: str = ""
    """A digest of the source by which they were counted."""
    is_done: bool = False


class Position(Struct):
    path: str
    marks: dict[str, Mark] = {}
    """For a folder, by the name of each file in it. A followed file has one."""
    version: int = VERSION


def fingerprint(head: bytes, tail: bytes) -> str:
    """Of the first and the last `EDGE` bytes that were read."""
    return hashlib.sha256(head + tail).hexdigest()[:32]


def edges_of(file: IO[bytes], offset: int) -> tuple[bytes, bytes]:
    """It leaves the file at the offset, if it is that long."""
    file.seek(0)
    head = file.read(min(EDGE, offset))
    file.seek(max(0, offset - EDGE))
    return head, file.read(min(EDGE, offset))


def open_unpacked(path: Path) -> IO[bytes]:
    with path.open("rb") as file:
        is_packed = file.read(len(GZIP)) == GZIP
    return cast(IO[bytes], gzip.open(path)) if is_packed else path.open("rb", buffering=0)


class FollowedInput(Input):
    def __init__(self, path: Path, kept_in: Path | None) -> None:
        self._kept_in, self._left, self._is_idle = kept_in, 0, False
        self._path, self._seen = path, _status_of(path)
        self._position = self._saved = _kept_position(kept_in, path)

    def take(self) -> Onward:
        self._save()
        if self._is_idle:
            time.sleep(IDLE_SECONDS)
        return Onward(self._position)

    def acknowledge(self, progress: Progress | None) -> None:
        assert progress
        self._is_idle = (progress.position, progress.bytes_left) == (self._position, self._left)
        self._position, self._left = progress.position, progress.bytes_left
        self._seen = _status_of(self._path)
        with suppress(Unavailable):  # the next take tries again, and says why it cannot
            self._save()

    @property
    def backlog(self) -> int:
        """With what a file has gained since the last delivery, as the output may be down."""
        (inode, size), (old_inode, old_size) = _status_of(self._path), self._seen
        return self._left + (size - old_size if inode == old_inode and size >= old_size else size)

    def _save(self) -> None:
        if self._kept_in and self._position != self._saved:
            with on_disk(self._kept_in):
                self._kept_in.parent.mkdir(parents=True, exist_ok=True)
                with whole_file(self._kept_in) as file:
                    file.write(self._position)
            self._saved = self._position


def _status_of(path: Path) -> tuple[int, int]:
    """The inode and the size of a file."""
    with suppress(OSError):
        if stat.S_ISREG((status := path.stat()).st_mode):
            return status.st_ino, status.st_size
    return 0, 0


def _kept_position(kept_in: Path | None, path: Path) -> bytes:
    """One for another path does not count."""
    start = Position(str(path.absolute()))
    try:
        kept = (
            msgspec.json.decode(kept_in.read_bytes(), type=Position)
            if kept_in and kept_in.exists()
            else start
        )
    except msgspec.DecodeError as error:
        raise AgentError(f"{kept_in} cannot be read: {error}. Remove it to read from the start.") from None
    if kept.version > VERSION:
        raise AgentError(f"{kept_in} has version {kept.version}, from a later release. Upgrade the agent.")
    return msgspec.json.encode(kept if kept.path == start.path else start)
