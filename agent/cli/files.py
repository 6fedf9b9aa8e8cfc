"""A command's pipeline, and its standard output and error."""

import io
import os
import sys
from pathlib import Path
from typing import BinaryIO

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


def remark(line: str) -> None:
    sys.stderr.write(f"{printable(line)}\n")  # in one write, as routes run in threads


def take_standard_output() -> BinaryIO:
    """The real standard output. From now on, whatever a plug-in prints goes to standard error."""
    sys.stdout.flush()
    real = writer_to(io.FileIO(os.dup(1), "w"))
    os.dup2(2, 1)
    sys.stdout = sys.stderr
    return real
