"""Gzip, which any format may come in; and the codings of HTTP."""

import gzip
import io
import sys
import zlib
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import Any

from agent.errors import SourceError, UnsupportedError, shown
from agent.formats.reader import PIECE
from agent.limits import Limits

if sys.version_info >= (3, 14):
    from compression import zstd as zstd
else:
    from backports import zstd as zstd

GZIP, ZSTD = b"\x1f\x8b", b"\x28\xb5\x2f\xfd"

_WINDOWS = {"identity": 0, "deflate": 15, "gzip": 31, "x-gzip": 31}  # as zlib takes them
_ZSTD_WINDOW: dict[int, int] = {zstd.DecompressionParameter.window_log_max: 25}  # 32 MiB for each body
_MOST_STREAMS = 10_000  # one after the other; each costs time, however little it holds


class CutShortError(SourceError):
    """The gzip data ends too soon. All that came before the end is sound."""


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


def without_gzip(pieces: Iterator[bytes]) -> Iterator[bytes]:
    first = next(filter(None, pieces), b"")
    if not first.startswith(GZIP):
        yield from chain([first] if first else [], pieces)
        return
    try:
        with gzip.GzipFile(fileobj=PiecesFile(chain([first], pieces))) as unpacked:
            yield from iter(lambda: unpacked.read1(PIECE), b"")
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        kind = CutShortError if isinstance(error, EOFError) else SourceError
        raise kind(f"The gzip data is damaged or cut short ({error}). Send it whole.") from None


def without_coding(body: list[bytes], content_encoding: str) -> Iterator[bytes]:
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
    """The data without its gzip, within the limit. Only a sample may be cut short."""
    limits.check("max_body", len(data), "The data")
    if not data.startswith(GZIP):
        return data
    unpacked = io.BytesIO()
    try:
        for piece in without_gzip(iter([data])):
            unpacked.write(piece)
            limits.check("max_body", unpacked.tell(), "The data")
    except CutShortError:
        if not (is_sample and unpacked.tell()):
            raise
    return unpacked.getvalue()
