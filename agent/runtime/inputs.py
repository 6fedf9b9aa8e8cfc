"""Running one input through a pipeline, batch by batch and in constant memory."""

import base64
import io
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import chain, islice
from typing import Any, NamedTuple, Self

from agent.connectors.files import PAUSE
from agent.errors import SourceError
from agent.formats import JSON_EVENTS, Format, Reader, Records
from agent.formats.compression import PiecesFile
from agent.formats.keys import Keys
from agent.formats.known import signed_format
from agent.formats.resend import Kept, read_again
from agent.pipeline import Outcome, Pipeline, Run
from agent.pipeline.tally import Tally
from agent.values import jsontext

SAMPLE_BYTES = 8 << 20  # read to detect the source, for a pipeline that has none

_ERROR_KEYS = {"index", "step", "message", "input", "file"}
_REMARK = re.compile(rb"[^{].{0,1000}?, line \d+, set aside \(|[\d,]+ received, |warning: ")
_SIGNATURE_BYTES = 16
_RESENT_SAMPLE = 1000


def head_of(pieces: Iterator[bytes], size: int, whole_limit: int) -> tuple[bytes, bool]:
    """At least `size` bytes, or what came before a pause; and whether that is all. A binary file is read whole."""
    head = bytearray()
    for piece in pieces:
        head += piece
        is_binary = signed_format(bytes(head[:_SIGNATURE_BYTES])) is not None
        if len(head) > (whole_limit if is_binary else size) or (piece == PAUSE and not is_binary):
            return bytes(head), False
    return bytes(head), True


def sample_of(head: bytes, whole: bool) -> bytes:
    """Without the record that was cut in two."""
    if whole or signed_format(head):
        return head
    end = head.rfind(b"\n") + 1
    return head[: end + head.startswith(b"\xff\xfe")] if end else head


def is_errors_file(head: bytes) -> bool:
    """Whether this is what `--errors` wrote, or what was kept of standard error."""
    line = next((line for line in io.BytesIO(head) if not _REMARK.match(line)), b"")
    try:
        first = jsontext.decode(line) if line.startswith(b'{"index":') else None
    except jsontext.DECODE_ERRORS:
        return False
    return isinstance(first, dict) and first.keys() >= _ERROR_KEYS


class Opening(NamedTuple):
    source: Format | None
    """None for a file of errors."""
    head: bytes
    """The bytes that were read to find it."""
    is_whole: bool


def opening_of(pipeline: Pipeline, pieces: Iterator[bytes]) -> Opening:
    declared, first = pipeline.document.source, next(pieces, b"")
    size = 0 if declared and not first.startswith(b'{"index":') else SAMPLE_BYTES
    head, is_whole = (
        head_of(chain([first], pieces), size, pipeline.environment.limits.max_body) if first else (b"", True)
    )
    if is_errors_file(head):
        return Opening(None, head, is_whole)
    source = pipeline.source_for(sample_of(head, is_whole)) if head.strip() else declared or JSON_EVENTS
    return Opening(source, head, is_whole)


def records_of(pipeline: Pipeline, pieces: Iterator[bytes]) -> tuple[Format, Iterator[Records | None]]:
    """An input's source, and its batches. None follows the last batch before a pause."""
    pipeline.start_file()
    source, head, is_whole = opening_of(pipeline, pieces)
    if source is None:
        return _resent(pipeline, chain([head], pieces))
    # A short head that is not the whole was ended by a pause.
    paused = [PAUSE] if not is_whole and len(head) < SAMPLE_BYTES and not pipeline.document.source else []
    return source, _batches(
        source.reader(pipeline.environment.limits), chain([head] if head else [], paused, pieces)
    )


def _batches(reader: Reader, pieces: Iterable[bytes]) -> Iterator[Records | None]:
    for piece in pieces:
        yield from (reader.flush(), None) if piece == PAUSE else reader.feed(piece)
    yield from reader.feed(b"", final=True)


def outcomes_of(pipeline: Pipeline, pieces: Iterator[bytes], tally: Tally) -> Iterator[Outcome]:
    """Run one input through the pipeline, and add to `tally`."""
    source, batches = records_of(pipeline, pieces)
    return Run(pipeline, source, tally).over(batches)


@dataclass
class Leftovers:
    """The failed records and the set-aside lines of some files."""

    errors: list[dict[str, Any]] = field(default_factory=list)
    """As they are written to a file, which `agent enrich` takes back as an input."""
    errors_without_values: list[dict[str, Any]] = field(default_factory=list)
    set_aside: list[dict[str, Any]] = field(default_factory=list)

    def add(self, outcome: Outcome, name: str) -> Self:
        pairs = zip(outcome.errors, (detail.header for detail in outcome.details), strict=True)
        self.errors += [
            error | {"file": name} | ({"header": header} if header else {}) for error, header in pairs
        ]
        self.errors_without_values += [error | {"file": name} for error in outcome.without_values().errors]
        self.set_aside += [entry | {"file": name} for entry in outcome.set_aside]
        return self


def _resent(pipeline: Pipeline, pieces: Iterable[bytes]) -> tuple[Format, Iterator[Records]]:
    lines = (
        line for line in io.BufferedReader(PiecesFile(pieces)) if line.strip() and not _REMARK.match(line)
    )
    kept = (_kept(line, pipeline.document.source_keys) for line in lines)
    head = list(islice(kept, _RESENT_SAMPLE))
    sample = "\n".join([*filter(None, [head[0][0]]), *(jsontext.as_text(given) for _, given in head)])
    source = pipeline.source_for(sample.encode(errors="surrogateescape"))
    return source, read_again(chain(head, kept), source, pipeline.environment.limits)


def _kept(line: bytes, keys: Keys) -> Kept:
    encoding = keys.get("encoding", "utf-8")
    try:
        entry = jsontext.decode(line)
        raw = entry.get("input_base64")
        if entry.get("encoding") == encoding and keys.get("check_encoding", True):
            encoding = "utf-8"  # nothing has been mended, so bytes that are not UTF-8 fail again
        given = base64.b64decode(raw).decode(encoding, "surrogateescape") if raw else entry["input"]
        return entry.get("header"), given
    except (*jsontext.DECODE_ERRORS, KeyError, AttributeError):
        raise SourceError(
            "A line in this file of failed records is not an error with its input. Mend or remove it."
        ) from None
