"""The compressions that any format may come in, and the codings of HTTP."""

import bz2
import gzip
import io
import lzma
import sys
import zlib
from collections.abc import Callable, Iterable, Iterator
from itertools import chain
from typing import IO, Any, NamedTuple

from agent.errors import SourceError, UnsupportedError, shown
from agent.formats.reader import PIECE
from agent.limits import Limits

if sys.version_info >= (3, 14):
    from compression import zstd as zstd
else:
    from backports import zstd as zstd

SIGNATURE_BYTES = 10
DAMAGE = (OSError, EOFError, zlib.error, lzma.LZMAError, zstd.ZstdError)
"""What reading a compressed file may raise."""

_WINDOWS = {"identity": 0, "deflate": 15, "gzip": 31, "x-gzip": 31}  # as zlib takes them
_ZSTD_WINDOW: dict[int, int] = {zstd.DecompressionParameter.window_log_max: 25}  # 32 MiB for each body
_MOST_STREAMS = 10_000  # in one body; each costs time, however little it holds


class Compression(NamedTuple):
    name: str
    signatures: tuple[bytes, ...]
    open: Callable[[Any], Any]


_COMPRESSIONS = (
    Compression("gzip", (b"\x1f\x8b",), gzip.open),
    # The second is a frame to skip, with which pzstd starts.
    Compression("zstd", (b"\x28\xb5\x2f\xfd", b"\x50\x2a\x4d\x18"), zstd.open),
    Compression("xz", (b"\xfd7zXZ\0",), lzma.open),
    Compression("bz2", tuple(b"BZh%d1AY&SY" % level for level in range(1, 10)), bz2.open),
)
SIGNATURES = tuple(signature for each in _COMPRESSIONS for signature in each.signatures)


class CutShortError(SourceError):
    """The packed data ends too soon. All that came before the end is sound."""


class PiecesFile(io.RawIOBase):
    """Pieces of bytes, as a file to read."""

    def __init__(self, pieces: Iterable[bytes]) -> None:
        self._pieces, self._rest = filter(None, pieces), memoryview(b"")

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        data = self._rest or memoryview(next(self._pieces, b""))
        size = min(len(data), len(buffer))
        buffer[:size], self._rest = data[:size], data[size:]
        return size


def pieces_in(file: IO[bytes]) -> Iterator[bytes]:
    return iter(lambda: file.read(PIECE), b"")


def compression_of(start: bytes) -> Compression | None:
    return next((each for each in _COMPRESSIONS if start.startswith(each.signatures)), None)


def decompressed(pieces: Iterator[bytes]) -> Iterator[bytes]:
    first = next(filter(None, pieces), b"")
    if not (compression := compression_of(first)):
        yield from chain([first] if first else [], pieces)
        return
    try:
        with compression.open(PiecesFile(chain([first], pieces))) as unpacked:
            yield from iter(lambda: unpacked.read1(PIECE), b"")
    except DAMAGE as error:
        if isinstance(error, OSError) and error.errno:  # the disk has failed, not the data
            raise
        kind = CutShortError if isinstance(error, EOFError) else SourceError
        raise kind(f"The {compression.name} data is damaged or cut short ({error}). Send it whole.") from None


def without_coding(body: list[bytes], content_encoding: str) -> Iterator[bytes]:
    """Undo the Content-Encoding of a request's body."""
    coding, pieces = content_encoding.strip().lower(), filter(None, body)
    if coding == "zstd":
        return _without_zstd(pieces)
    if coding not in _WINDOWS:
        raise UnsupportedError(
            f"The Content-Encoding {shown(coding)} is unknown. Send gzip, deflate, zstd or none."
        )
    return _inflated(pieces, coding) if _WINDOWS[coding] else pieces


def _without_zstd(pieces: Iterator[bytes]) -> Iterator[bytes]:
    try:
        with zstd.ZstdFile(PiecesFile(pieces), options=_ZSTD_WINDOW) as unpacked:
            yield from iter(lambda: unpacked.read1(PIECE), b"")
    except (zstd.ZstdError, EOFError):
        raise _damaged("zstd") from None


def _damaged(coding: str) -> SourceError:
    return SourceError(
        f"The {coding} data that Content-Encoding declares is damaged or cut short. Send it whole."
    )


def _inflated(pieces: Iterator[bytes], coding: str) -> Iterator[bytes]:
    streams = (zlib.decompressobj(_WINDOWS[coding]) for _ in range(_MOST_STREAMS))
    stream = None
    try:
        for data in pieces:
            while data:
                if (stream is None or stream.eof) and (stream := next(streams, None)) is None:
                    raise SourceError(
                        f"The body is more than {_MOST_STREAMS:,} {coding} streams. Pack it as one."
                    )
                yield from filter(None, [stream.decompress(data, PIECE)])
                data = stream.unused_data if stream.eof else stream.unconsumed_tail
    except zlib.error:
        raise _damaged(coding) from None
    if stream and not stream.eof:
        raise _damaged(coding)


def expand(data: bytes, limits: Limits, *, is_sample: bool = False) -> bytes:
    """The data without its compression, within the limit. Only a sample may be cut short."""
    limits.check("max_body", len(data), "The data")
    if not data.startswith(SIGNATURES):
        return data
    return joined(decompressed(iter([data])), limits, is_sample=is_sample)


def joined(pieces: Iterable[bytes], limits: Limits, *, is_sample: bool, earlier: int = 0) -> bytes:
    """Join the pieces, within the limit. The `earlier` bytes of the same input count towards the limit too."""
    whole = io.BytesIO()
    try:
        for piece in pieces:
            whole.write(piece)
            limits.check("max_body", earlier + whole.tell(), "The data")
    except CutShortError:
        if not (is_sample and whole.tell()):
            raise
    return whole.getvalue()
