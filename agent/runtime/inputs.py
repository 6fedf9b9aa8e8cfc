"""Running one input through a pipeline, batch by batch and in constant memory."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import chain
from typing import Any, NamedTuple, Self

from agent.connectors.files.reading import PAUSE, STANDARD_INPUT, name_in_events
from agent.formats import JSON_EVENTS, Format, Reader, Records
from agent.formats.known import signed_format
from agent.pipeline import Outcome, Pipeline, Run
from agent.pipeline.tally import Tally
from agent.runtime.resent import is_errors_file, resent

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
    """Without the record that was cut in two."""
    if whole or signed_format(head):
        return head
    end = head.rfind(b"\n") + 1
    return head[: end + head.startswith(b"\xff\xfe")] if end else head


class Opening(NamedTuple):
    source: Format | None
    """None for a file of errors."""
    head: bytes
    """The bytes that were read to find it."""
    is_whole: bool


def opening_of(pipeline: Pipeline, pieces: Iterator[bytes], name: str | None) -> Opening:
    declared, first = pipeline.document.source, next(pieces, b"")
    size = SAMPLE_BYTES if pipeline.needs_a_sample or first.startswith(b'{"index":') else 0
    head, is_whole = (
        head_of(chain([first], pieces), size, pipeline.environment.limits.max_body) if first else (b"", True)
    )
    if is_errors_file(head):
        return Opening(None, head, is_whole)
    source = pipeline.source_for(sample_of(head, is_whole), name) if head.strip() else declared or JSON_EVENTS
    return Opening(source, head, is_whole)


def records_of(
    pipeline: Pipeline, pieces: Iterator[bytes], name: str | None
) -> tuple[Format, Iterator[Records | None]]:
    """An input's source, and its batches. None follows the last batch before a pause."""
    source, head, is_whole = opening_of(pipeline, pieces, name)
    if source is None:
        return resent(pipeline, chain([head], pieces))
    # A short head that is not the whole was ended by a pause.
    paused = [PAUSE] if not is_whole and len(head) < SAMPLE_BYTES and pipeline.needs_a_sample else []
    return source, _batches(
        source.reader(pipeline.environment.limits), chain([head] if head else [], paused, pieces)
    )


def _batches(reader: Reader, pieces: Iterable[bytes]) -> Iterator[Records | None]:
    for piece in pieces:
        yield from (reader.flush(), None) if piece == PAUSE else reader.feed(piece)
    yield from reader.feed(b"", final=True)


def outcomes_of(pipeline: Pipeline, pieces: Iterator[bytes], name: str, tally: Tally) -> Iterator[Outcome]:
    """Run one input through the pipeline, and add to `tally`."""
    pipeline.start_file()
    source, batches = records_of(pipeline, pieces, name)
    return Run(pipeline, source, tally, None if name == STANDARD_INPUT else name_in_events(name)).over(
        batches
    )


@dataclass
class Leftovers:
    """The failed records and the set-aside lines of some files."""

    errors: list[dict[str, Any]] = field(default_factory=list)
    """As they are written to a file, which `agent enrich` takes back as an input."""
    errors_without_values: list[dict[str, Any]] = field(default_factory=list)
    set_aside: list[dict[str, Any]] = field(default_factory=list)

    def add(self, outcome: Outcome, name: str) -> Self:
        name = name_in_events(name)
        for error, detail in zip(outcome.errors, outcome.details, strict=True):
            context = {
                "file": error.get("file", name),
                "header": detail.header or None,
                "variant": detail.variant,
            }
            self.errors.append(error | {key: value for key, value in context.items() if value is not None})
        self.errors_without_values += [error | {"file": name} for error in outcome.without_values().errors]
        self.set_aside += [entry | {"file": name} for entry in outcome.set_aside]
        return self

    def extend(self, other: "Leftovers") -> None:
        self.errors += other.errors
        self.errors_without_values += other.errors_without_values
        self.set_aside += other.set_aside
