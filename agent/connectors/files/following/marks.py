"""Places in followed files. A file is known by what it holds, as rotation renames, copies and packs it."""

import io
import os
import re
import zlib
from pathlib import Path
from typing import IO, Self

from msgspec import Struct, field

from agent.formats.containers.compression import SIGNATURE_BYTES, compression_of
from agent.values.digests import digest_of

EDGE, HEAD = 2048, 1 << 16  # bytes
_SEARCHED, _TAIL_END = 4 << 20, 64  # bytes
# A stack trace may come again word for word, so a tail needs this many bytes, and lines that are not indented.
_LEAST_TAIL, _TAIL_LINES = 512, 12
HOLE = bytes(8)  # a writer that keeps its offset when its file is truncated leaves one of any length

_LINE_BREAK = re.compile(b"\n")


class Count(Struct):
    """The records of a file that were delivered. A reader holds bytes back, so no offset can say that."""

    records: int = 0
    last: str = ""
    """A digest of the last of those records."""
    source: str = ""
    """A digest of the pipeline's source, by which the records were counted."""


class Tail(Struct):
    """The last whole lines that were read, by which a file is known to have been edited."""

    length: int
    digest: str
    ending: int
    """A checksum of the tail's last bytes, which makes a search quick."""

    @classmethod
    def of(cls, last_bytes: bytes) -> Self | None:
        """The tail of these bytes; or None if its lines are so few that another file might have them by chance."""
        start = end = last_bytes.rfind(b"\n") + 1
        lines = 0
        while start and (lines < _TAIL_LINES or end - start < _LEAST_TAIL):
            start = last_bytes.rfind(b"\n", 0, start - 1) + 1
            lines += not last_bytes[start : start + 1].isspace()
        if end - start < _LEAST_TAIL or (lines < _TAIL_LINES and len(last_bytes) < HEAD):
            return None
        return cls(
            end - start, digest_of(last_bytes[start:end]), zlib.crc32(last_bytes[end - _TAIL_END : end])
        )

    def is_among(self, data: bytes) -> bool:
        ends = (found.end() for found in _LINE_BREAK.finditer(data, self.length - 1))
        likely = (end for end in ends if zlib.crc32(data[end - _TAIL_END : end]) == self.ending)
        return any(digest_of(data[end - self.length : end]) == self.digest for end in likely)


class Mark(Struct):
    """A place in a growing file."""

    offset: int = 0
    """How many bytes have been read."""
    fingerprint: str = ""
    head: str = ""
    """A digest of up to `HEAD` of those bytes, after any hole."""
    head_length: int = 0
    inode: int = 0
    modified: int = 0
    """The file's time when the mark was made, in nanoseconds."""
    paused_at: int = 0
    """The offset at which the reader last let go of all that it held."""
    count: Count = field(default_factory=Count)
    """The records that have been delivered since `paused_at`."""
    has_records: bool = False
    """A file with no record yet cannot be told from others with the same header, and need not be."""
    tail: Tail | None = None

    def is_in(self, file: IO[bytes]) -> bool:
        """Whether the file holds what was read. A packed file is known by a long head alone, as seeking is slow."""
        if self.head_length == HEAD and not isinstance(file, io.FileIO):
            return digest_of(start_of(file, HEAD)) == self.head
        return fingerprint_at(file, self.offset) == self.fingerprint

    def has_traces_in(self, file: IO[bytes]) -> bool:
        """Whether the file starts as this one did, or has its last lines near their old place or its own end."""
        if self.head_length == HEAD and digest_of(start_of(file, HEAD)) == self.head:
            return True
        if self.tail is None:
            return False
        end = min(file.seek(0, os.SEEK_END), self.offset + _SEARCHED // 4)
        file.seek(max(0, end - _SEARCHED))
        return self.tail.is_among(file.read(_SEARCHED))


def fingerprint_at(file: IO[bytes], offset: int) -> str:
    """A digest of the first and the last `EDGE` bytes before the offset."""
    file.seek(0)
    first = file.read(min(EDGE, offset))
    file.seek(max(0, offset - EDGE))
    return digest_of(first + file.read(min(EDGE, offset)))


def start_of(file: IO[bytes], size: int) -> bytes:
    """The file's first `size` bytes, after any hole."""
    file.seek(0)
    start = file.read(size)
    if start.startswith(HOLE):
        while not (start := start.lstrip(b"\0")) and (start := file.read(size)):
            pass
        start += file.read(size - len(start))
    return start


def open_unpacked(path: Path) -> IO[bytes]:
    with path.open("rb") as file:
        compression = compression_of(file.read(SIGNATURE_BYTES))
    opened: IO[bytes] = compression.open(path) if compression else path.open("rb", buffering=0)
    return opened
