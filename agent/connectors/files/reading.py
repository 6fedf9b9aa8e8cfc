"""Files and pipes, read as their bytes come."""

import io
import os
import select
import stat
import sys
from collections.abc import Callable, Iterable, Iterator
from pathlib import PurePath
from typing import BinaryIO

from agent.connectors.files.places import OnDisk, Place
from agent.errors import SourceError
from agent.extras import needing
from agent.formats.containers.compression import decompressed
from agent.formats.containers.folders import is_hidden, refuse_versioned_table
from agent.formats.reader import PIECE
from agent.formats.text import readable
from agent.values.addresses import is_a_path, without_passwords

PAUSE = b""
STANDARD_INPUT = "-"
JOB_MARKERS = CLAIM, DONE = "_JOB", "_SUCCESS"

_PAUSE_SECONDS = 0.5


def place_of(name: str) -> Place:
    if is_a_path(name):
        return OnDisk(name.removeprefix("file://"))
    with needing("s3" if name.startswith("s3") else "cluster", f"A {name.partition(':')[0]}:// URL"):
        from agent.connectors.files.stores import InStore
    return InStore(name)


def files_among(names: Iterable[str]) -> list[str]:
    """The names, with each folder replaced by the files below it, sorted, and without hidden ones or Office's locks."""
    found = []
    for name in names:
        if name == STANDARD_INPUT or not (place := place_of(name)).is_folder():
            found.append(name)
        elif inside := files_in(place):
            found += inside
        else:
            raise SourceError(f"{name}: the folder has no files.")
    return found


def files_in(folder: Place) -> list[str]:
    paths = sorted(folder.files_below())
    for path in paths:
        refuse_versioned_table(path)
    return [(folder / str(path)).name for path in paths if not holds_no_data(path)]


def holds_no_data(path: PurePath) -> bool:
    return is_hidden(path) or path.name in JOB_MARKERS


def name_in_events(name: str) -> str:
    """A file's name may hold bytes that are no text, and a URL a password."""
    return readable(without_passwords(name))


def absolute_name(name: str) -> str:
    """The name by which a table knows a file. Links are not followed, as `latest.csv` may lead elsewhere each day."""
    return name_in_events(os.path.abspath(place_of(name).name) if is_a_path(name) else name)  # noqa: PTH100


def open_input(name: str) -> BinaryIO:
    """The file is unbuffered, so that a pipe gives what it has at once."""
    if name == STANDARD_INPUT:
        return open(sys.stdin.fileno(), "rb", buffering=0, closefd=False)
    return place_of(name).open()


def pieces_of(
    file: BinaryIO, on_read: Callable[[int], None] | None = None, size: int | None = None
) -> Iterator[bytes]:
    """The bytes as they come, without their compression. `PAUSE` marks where a pipe went quiet."""
    return decompressed(_raw_pieces(file, on_read, sys.maxsize if size is None else size))


def _raw_pieces(file: BinaryIO, on_read: Callable[[int], None] | None, size: int) -> Iterator[bytes]:
    is_pipe = (
        isinstance(file, io.FileIO)
        and os.name == "posix"
        and not stat.S_ISREG(os.fstat(file.fileno()).st_mode)
    )
    while True:
        if is_pipe and not select.select([file], [], [], _PAUSE_SECONDS)[0]:
            yield PAUSE
        if not (data := file.read(min(PIECE, size))):
            return
        size -= len(data)
        if on_read:
            on_read(len(data))
        yield data
