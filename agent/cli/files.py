"""The files that commands read and write."""

import io
import os
import sys
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager
from itertools import chain
from pathlib import Path
from typing import IO, BinaryIO, NamedTuple

from agent.connectors.files.places import OnDisk
from agent.connectors.files.reading import STANDARD_INPUT, open_input, pieces_of
from agent.errors import AgentError, did_you_mean, naming
from agent.formats.archives import name_inside, opened
from agent.formats.known import signed_format
from agent.limits import Limits
from agent.pipeline.documents.dfs import is_dfs
from agent.runtime.inputs import head_of, sample_of
from agent.runtime.saved import read_saved, saved_files
from agent.values.printable import printable, writer_to

_LEAST_SAMPLE = 1 << 14  # bytes


class Start(NamedTuple):
    name: str
    data: bytes
    is_whole: bool


def read_samples(name: str, size: int, limits: Limits) -> list[Start]:
    """The start of a file, or of each file in an archive. Those share the limit on a body."""
    size = min(size, limits.max_body)
    with open_input(name) as file, naming(name):
        pieces, members = opened(filter(None, pieces_of(file)))
        if members is None:
            return [_start_of(name, pieces, size, limits)]
        starts: list[Start] = []
        for path, inner in members:
            starts.append(
                _start_of(name_inside(None if name == STANDARD_INPUT else name, path), inner, size, limits)
            )
            while _size_of(starts) > limits.max_body and size > _LEAST_SAMPLE:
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


def pipeline_text(given: str, folder: Path) -> bytes:
    if os.path.exists(given) and not Path(given).is_dir():  # noqa: PTH110 - Path raises at a long script
        return Path(given).read_bytes()
    if is_dfs(given):
        return given.encode()
    saved = saved_files(folder)
    if given not in saved:
        raise AgentError(
            f"{given}: there is no such file, and no pipeline of that name in {folder}.{did_you_mean(given, saved)}"
        )
    return read_saved(saved[given])


def refuse_to_replace(target: str | None, option: str, inputs: Iterable[str | None]) -> None:
    if target is None or Path(target).is_char_device():
        return
    for name in filter(None, inputs):
        try:
            same = os.path.samestat(Path(target).stat(), os.fstat(0) if name == "-" else Path(name).stat())
        except OSError:
            same = Path(target).resolve() == Path(name[:4000]).absolute()
        if same:
            raise AgentError(
                f"{option} {target} would replace a file that this command uses. Choose another name."
            )


def output_file(name: str) -> AbstractContextManager[IO[bytes]]:
    return OnDisk(name).writing()


def remark(line: str) -> None:
    sys.stderr.write(f"{printable(line)}\n")  # in one piece, as routes have threads


def take_standard_output() -> BinaryIO:
    """The real standard output. From now on, whatever a plug-in prints goes to standard error."""
    sys.stdout.flush()
    real = writer_to(io.FileIO(os.dup(1), "w"))
    os.dup2(2, 1)
    sys.stdout = sys.stderr
    return real
