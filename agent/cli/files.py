"""The files that commands read and write."""

import io
import os
import sys
from collections.abc import Iterable
from contextlib import AbstractContextManager
from itertools import chain
from pathlib import Path
from typing import IO, BinaryIO

from agent.connectors.files.places import OnDisk
from agent.connectors.files.reading import open_input, pieces_of
from agent.errors import AgentError, did_you_mean, naming
from agent.formats.known import signed_format
from agent.limits import Limits
from agent.pipeline.documents.dfs import is_dfs
from agent.runtime.inputs import head_of, sample_of
from agent.runtime.saved import read_saved, saved_files
from agent.values.printable import printable, writer_to


def read_sample(name: str, size: int, limits: Limits) -> tuple[bytes, bool]:
    """The start of a file, and whether that is all of it."""
    size = min(size, limits.max_body)
    with open_input(name) as file, naming(name):
        pieces = filter(None, pieces_of(file))
        first = next(pieces, b"")
        pieces, binary = filter(None, chain([first], pieces)), signed_format(first)
        if binary and (short := binary.shortened(pieces, size)):
            return short
        head, whole = head_of(pieces, size, limits.max_body)
    return (head if whole or signed_format(head) else sample_of(head[:size], whole)), whole


def pipeline_text(given: str, folder: Path) -> bytes:
    if is_dfs(given):
        return given.encode()
    if Path(given).exists() and not Path(given).is_dir():
        return Path(given).read_bytes()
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
    print(printable(line), file=sys.stderr)


def take_standard_output() -> BinaryIO:
    """The real standard output. From now on, whatever a plug-in prints goes to standard error."""
    sys.stdout.flush()
    real = writer_to(io.FileIO(os.dup(1), "w"))
    os.dup2(2, 1)
    sys.stdout = sys.stderr
    return real
