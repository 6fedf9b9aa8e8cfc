"""Files and pipes as batches of records, in constant memory."""

import base64
import gzip
import io
import os
import re
import select
import stat
import zlib
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, islice
from typing import Any, BinaryIO

from agent.errors import SourceError
from agent.formats import RecordStream, Source
from agent.formats.binary.xlsx import ZIP
from agent.formats.stream import GZIP, PIECE
from agent.pipeline import Outcome, Pipeline, Run
from agent.pipeline.resend import Kept, read_again
from agent.values import jsontext

SAMPLE_BYTES = 8 << 20  # read to detect the source, for a pipeline that has none
PAUSE = b""

_PAUSE_SECONDS = 0.5
_ERROR_KEYS = {"index", "step", "message", "input", "file"}
_REMARK = re.compile(rb"[^{].{0,1000}?, line \d+, set aside \(|[\d,]+ received, ")
_RESENT_SAMPLE = 1000


def pieces_of(file: BinaryIO, name: str, on_read: Callable[[int], None] | None = None) -> Iterator[bytes]:
    """The bytes as they come, without their gzip. `PAUSE` marks where a pipe went quiet."""
    raw = _raw_pieces(file, on_read)
    first = next(filter(None, raw), b"")
    if not first.startswith(GZIP):
        yield from chain([first] if first else [], raw)
        return
    try:
        with gzip.GzipFile(fileobj=_Joined(filter(None, chain([first], raw)))) as unpacked:
            yield from iter(lambda: unpacked.read1(PIECE), b"")
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise SourceError(f"{name}: the gzip data is damaged or cut short ({error}).") from None


def _raw_pieces(file: BinaryIO, on_read: Callable[[int], None] | None) -> Iterator[bytes]:
    is_pipe = (
        isinstance(file, io.FileIO)
        and os.name == "posix"
        and not stat.S_ISREG(os.fstat(file.fileno()).st_mode)
    )
    while True:
        if is_pipe and not select.select([file], [], [], _PAUSE_SECONDS)[0]:
            yield PAUSE
        if not (data := file.read(PIECE)):
            return
        if on_read:
            on_read(len(data))
        yield data


class _Joined(io.RawIOBase):
    def __init__(self, pieces: Iterator[bytes]) -> None:
        self._pieces, self._rest = pieces, b""

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        data = self._rest or next(self._pieces, b"")
        size = min(len(data), len(buffer))
        buffer[:size], self._rest = data[:size], data[size:]
        return size


def head_of(pieces: Iterator[bytes], size: int, whole_limit: int) -> tuple[bytes, bool]:
    """At least `size` bytes, or what came before a pause; and whether that is everything. A workbook is read whole."""
    head = bytearray()
    for piece in pieces:
        head += piece
        if len(head) > (whole_limit if head.startswith(ZIP) else size) or (
            piece == PAUSE and not head.startswith(ZIP)
        ):
            return bytes(head), False
    return bytes(head), True


def sample_of(head: bytes, whole: bool) -> bytes:
    """Without the record that was cut in two."""
    if whole or head.startswith(ZIP):
        return head
    end = head.rfind(b"\n") + 1
    return head[: end + head.startswith(b"\xff\xfe")] if end else head


def is_errors_file(head: bytes) -> bool:
    """Whether this is what `--errors` wrote, or what was kept of standard error."""
    line = next((line for line in head[: 1 << 20].split(b"\n") if not _REMARK.match(line)), b"")
    try:
        first = jsontext.decode(line) if line.startswith(b'{"index":') else None
    except jsontext.DECODE_ERRORS:
        return False
    return isinstance(first, dict) and first.keys() >= _ERROR_KEYS


def source_of(pipeline: Pipeline, pieces: Iterator[bytes]) -> tuple[Source | None, bytes, bool]:
    """The source, the bytes that were read to find it, and whether they are all. None for a file of errors."""
    declared = pipeline.document.source
    first = next(pieces, b"")
    size = 0 if declared and declared.format and not first.startswith(b'{"index":') else SAMPLE_BYTES
    head, whole = (
        head_of(chain([first], pieces), size, pipeline.environment.limits.max_body) if first else (b"", True)
    )
    if is_errors_file(head):
        return None, head, whole
    return (
        pipeline.source_for(sample_of(head, whole)) if head.strip() else declared or Source(format="lines"),
        head,
        whole,
    )


def outcomes_of(pipeline: Pipeline, pieces: Iterator[bytes], counts: dict[str, int]) -> Iterator[Outcome]:
    """Run one input through the pipeline, and add to `counts`."""
    source, head, whole = source_of(pipeline, pieces)
    if source is None:
        yield from _resent(pipeline, chain([head], pieces), counts)
        return
    run, stream = (
        Run(pipeline, source, counts),
        RecordStream(source.filled(format="lines"), pipeline.environment.limits),
    )
    # A short head that is not the whole was ended by a pause.
    paused = [PAUSE] if not whole and len(head) < SAMPLE_BYTES and not pipeline.document.source else []
    for piece in chain([head] if head else [], paused, pieces):
        if piece == PAUSE:
            yield run.feed(stream.flush(), last=True)
        else:
            yield from map(run.feed, stream.feed(piece))
    yield from run.over(stream.feed(b"", final=True))


def error_entries(outcome: Outcome, name: str) -> list[dict[str, Any]]:
    """Errors as they are written to a file, which `agent enrich` takes back as an input."""
    pairs = zip(outcome.errors, outcome.headers, strict=True)
    return [error | {"file": name} | ({"header": header} if header else {}) for error, header in pairs]


def set_aside_entries(outcome: Outcome, name: str) -> list[dict[str, Any]]:
    return [entry | {"file": name} for entry in outcome.set_aside]


def _resent(pipeline: Pipeline, pieces: Iterable[bytes], counts: dict[str, int]) -> Iterator[Outcome]:
    lines = (
        line
        for line in io.BufferedReader(_Joined(filter(None, pieces)))
        if line.strip() and not _REMARK.match(line)
    )
    encoding = (pipeline.document.source or Source()).encoding
    kept = (_kept(line, encoding) for line in lines)
    head = list(islice(kept, _RESENT_SAMPLE))
    sample = "\n".join([*filter(None, [head[0][0]]), *(jsontext.as_text(given) for _, given in head)])
    source = pipeline.source_for(sample.encode(errors="surrogateescape"))
    yield from Run(pipeline, source, counts).over(
        read_again(chain(head, kept), source, pipeline.environment.limits)
    )


def _kept(line: bytes, encoding: str) -> Kept:
    try:
        entry = jsontext.decode(line)
        raw = entry.get("input_base64")
        return entry.get("header"), base64.b64decode(raw).decode(
            encoding, "surrogateescape"
        ) if raw else entry["input"]
    except (*jsontext.DECODE_ERRORS, KeyError, AttributeError):
        raise SourceError(
            "A line in this file of failed records is not an error with its input. Mend or remove it."
        ) from None
