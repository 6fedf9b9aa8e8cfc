"""The start of a file, as a sample of it."""

from collections.abc import Iterator
from itertools import chain
from typing import NamedTuple

from agent.connectors.files.reading import STANDARD_INPUT, open_input, pieces_of
from agent.errors import naming
from agent.formats.containers.archives import name_inside, opened
from agent.formats.known import signed_format
from agent.limits import Limits
from agent.runtime.reading.inputs import head_of, sample_of

_LEAST_SAMPLE = 1 << 14  # bytes


class Start(NamedTuple):
    name: str
    data: bytes
    is_whole: bool

    @property
    def as_file(self) -> tuple[str | None, bytes]:
        """The name and the data, as the scrutinizer takes them."""
        return None if self.name == STANDARD_INPUT else self.name, self.data


class Sample(NamedTuple):
    files: list[tuple[str | None, bytes]]
    warnings: list[str]


def sample_of_files(locations: list[str], size: int, limits: Limits, advice: str = "") -> Sample:
    """The start of each file, with a warning for each that is longer. `advice` ends such a warning."""
    size = min(size, limits.max_body // len(locations))
    starts = [start for location in locations for start in read_samples(location, size, limits)]
    warnings = [
        f"Only the first {len(data):,} bytes{f' of {name}' if len(starts) > 1 else ''} were read{advice}."
        for name, data, is_whole in starts
        if not is_whole
    ]
    return Sample([start.as_file for start in starts], warnings)


def read_samples(location: str, size: int, limits: Limits, name: str | None = None) -> list[Start]:
    """The start of a file, or of each file in an archive. An archive's files share the usual limit on a body."""
    size, name = min(size, limits.max_body), name or location
    shared = max(size, min(limits.max_body, Limits.max_body))
    with open_input(location) as file, naming(name):
        pieces, members = opened(filter(None, pieces_of(file)))
        if members is None:
            return [_start_of(name, pieces, size, limits)]
        archive, starts = None if name == STANDARD_INPUT else name, list[Start]()
        for path, inner in members:
            starts.append(_start_of(name_inside(archive, path), inner, size, limits))
            while _size_of(starts) > shared and size > _LEAST_SAMPLE:
                size //= 2
                starts = [_shortened(each, size, limits) for each in starts]
            limits.check("max_body", _size_of(starts), "The series")
        return starts


def _size_of(starts: list[Start]) -> int:
    return sum(len(each.data) for each in starts)


def _shortened(start: Start, size: int, limits: Limits) -> Start:
    shorter = _start_of(start.name, iter([start.data]), size, limits)
    return shorter._replace(is_whole=start.is_whole and shorter.is_whole)


def _start_of(name: str, pieces: Iterator[bytes], size: int, limits: Limits) -> Start:
    first = next(pieces, b"")
    pieces, binary = filter(None, chain([first], pieces)), signed_format(first)
    if binary and (short := binary.shortened(pieces, size)):
        return Start(name, *short)
    head, whole = head_of(pieces, size, limits.max_body)
    return Start(name, head if whole or signed_format(head) else sample_of(head[:size], whole), whole)
