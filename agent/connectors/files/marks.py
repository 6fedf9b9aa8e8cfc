"""Places in followed files. A file is known by what it holds, as rotation renames, copies and packs it."""

import bz2
import gzip
import hashlib
import lzma
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import IO, Any

from msgspec import Struct, field

from agent.formats.compression import GZIP, ZSTD, zstd

EDGE, HEAD = 2048, 1 << 16  # bytes
HOLE = bytes(8)  # a writer that keeps its offset when its file is truncated leaves one of any length
UNREADABLE = (OSError, EOFError, zlib.error, lzma.LZMAError, zstd.ZstdError)

_UNPACKERS: dict[bytes, Callable[[Path], Any]] = {
    GZIP: gzip.open,
    ZSTD: zstd.open,
    b"\xfd7zXZ\0": lzma.open,
    **{b"BZh%d1AY&SY" % level: bz2.open for level in range(1, 10)},
}


class Count(Struct):
    """The records of a file that were delivered. A reader holds bytes back, so no offset can say that."""

    records: int = 0
    last: str = ""
    """A digest of the last of them."""
    source: str = ""
    """A digest of the source by which they were counted."""


class Mark(Struct):
    """A place in a growing file."""

    offset: int = 0
    """The bytes that have been read."""
    fingerprint: str = ""
    head: str = ""
    """A digest of up to `HEAD` of those bytes, after any hole."""
    head_length: int = 0
    inode: int = 0
    modified: int = 0
    """The file's time then, in nanoseconds."""
    paused_at: int = 0
    """The offset at which the reader last let go of all that it held."""
    count: Count = field(default_factory=Count)
    """Since then."""
    has_records: bool = False
    """Until it has, a file cannot be told from others with the same header, and need not be."""


def digest_of(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:32]


def fingerprint_at(file: IO[bytes], offset: int) -> str:
    """Of the first and the last `EDGE` bytes before the offset."""
    file.seek(0)
    first = file.read(min(EDGE, offset))
    file.seek(max(0, offset - EDGE))
    return digest_of(first + file.read(min(EDGE, offset)))


def start_of(file: IO[bytes], size: int) -> bytes:
    """So many of its first bytes, after any hole."""
    file.seek(0)
    start = file.read(size)
    if start.startswith(HOLE):
        while not (start := start.lstrip(b"\0")) and (start := file.read(size)):
            pass
        start += file.read(size - len(start))
    return start


def open_unpacked(path: Path) -> IO[bytes]:
    with path.open("rb") as file:
        start = file.read(10)
    unpack = next((opener for magic, opener in _UNPACKERS.items() if start.startswith(magic)), None)
    opened: IO[bytes] = unpack(path) if unpack else path.open("rb", buffering=0)
    return opened
