"""The files that commands read and write."""

import io
import os
import sys
from contextlib import AbstractContextManager
from pathlib import Path
from typing import IO, BinaryIO

from agent.connectors.files.places import OnDisk
from agent.errors import AgentError, did_you_mean
from agent.pipeline.documents.dfs import is_dfs
from agent.runtime.saved.folder import read_saved, saved_files
from agent.values.text.printable import printable, writer_to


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
