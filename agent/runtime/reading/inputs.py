"""From the bytes of a file or a pipe to its records, batch by batch and in constant memory."""

from collections.abc import Iterable, Iterator
from functools import partial
from itertools import chain
from typing import NamedTuple

from agent.connectors.files.reading import PAUSE, STANDARD_INPUT, name_in_events
from agent.engine.inputs import InputFile
from agent.errors import naming
from agent.formats import JSON_EVENTS, Format, Reader, Records
from agent.formats.containers.archives import Member, Read, as_one_input, name_inside, opened
from agent.formats.known import signed_format
from agent.pipeline import Pipeline
from agent.runtime.reading.resent import is_errors_file, resent

SAMPLE_BYTES = 8 << 20  # read to find the source, for a pipeline that has none or several

_SIGNATURE_BYTES = 16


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
    """The head, without a last record that was cut in two."""
    if whole or signed_format(head):
        return head
    end = (head.rfind(b"\n") + 1) or (head.rfind(b"\x1e") + 1)
    return head[: end + head.startswith(b"\xff\xfe")] if end else head


class Opening(NamedTuple):
    source: Format | None
    """The file's source, or None for a file of failed records."""
    head: bytes
    """The bytes that were read to find the source."""
    is_whole: bool


def opening_of(
    pipeline: Pipeline, pieces: Iterator[bytes], name: str | None, given: Format | None = None
) -> Opening:
    declared, first = pipeline.document.source, next(pieces, b"")
    size = SAMPLE_BYTES if pipeline.needs_a_sample or first.startswith(b'{"index":') else 0
    head, is_whole = (
        head_of(chain([first], pieces), size, pipeline.environment.limits.max_body) if first else (b"", True)
    )
    if is_errors_file(head):
        return Opening(None, head, is_whole)
    if given or not head.strip():
        return Opening(given or declared or JSON_EVENTS, head, is_whole)
    return Opening(pipeline.source_for(sample_of(head, is_whole), name), head, is_whole)


def records_of(
    pipeline: Pipeline, pieces: Iterator[bytes], name: str | None, given: Format | None = None
) -> tuple[Format, Iterator[Records | None]]:
    """An input's source, and its batches. None follows the last batch before a pause."""
    pieces, members = opened(pieces)
    if members is None:
        return _records_of_file(pipeline, pieces, name, given)

    def read(path: str, member: Member) -> Read:
        source, batches = _records_of_file(pipeline, member.pieces, path, given)
        return source, filter(None, batches)

    archive = None if name in (None, STANDARD_INPUT) else name_in_events(str(name))
    paths = ((name_inside(archive, member.path), member) for member in members)
    return as_one_input((path, partial(read, path, member)) for path, member in paths)


def _records_of_file(
    pipeline: Pipeline, pieces: Iterator[bytes], name: str | None, given: Format | None
) -> tuple[Format, Iterator[Records | None]]:
    if left_out := pipeline.left_out(name):
        return left_out
    source, head, is_whole = opening_of(pipeline, pieces, name, given)
    if source is None:
        return resent(pipeline, chain([head], pieces))
    # A short head that is not the whole was ended by a pause.
    paused = [PAUSE] if not is_whole and len(head) < SAMPLE_BYTES and pipeline.needs_a_sample else []
    reader = source.reader(pipeline.environment.limits)
    return source, _batches(reader, chain([head] if head else [], paused, pieces))


def _batches(reader: Reader, pieces: Iterable[bytes]) -> Iterator[Records | None]:
    for piece in pieces:
        yield from (reader.flush(), None) if piece == PAUSE else reader.feed(piece)
    yield from reader.feed(b"", final=True)


def input_file(
    pipeline: Pipeline, pieces: Iterator[bytes], name: str, given: Format | None = None
) -> InputFile:
    """The file as the engine's input. An error in reading it names the file."""
    with naming(name):
        source, batches = records_of(pipeline, pieces, name, given)
    shown = name_in_events(name)
    return InputFile(source, named(batches, name), shown, None if name == STANDARD_INPUT else shown)


def named(batches: Iterable[Records | None], name: str) -> Iterator[Records | None]:
    with naming(name):
        yield from batches
