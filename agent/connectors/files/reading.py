"""Files and pipes: read as their bytes come, and written so that they appear only when whole."""

import io
import os
import select
import shutil
import stat
import uuid
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, BinaryIO, Protocol

from agent.errors import SourceError
from agent.formats.compression import without_gzip
from agent.formats.reader import PIECE

PAUSE = b""
STANDARD_INPUT = "-"
DRAFTS = ".*.tmp"

_PAUSE_SECONDS = 0.5


def files_among(names: Iterable[str]) -> list[str]:
    """With each folder as the files below it, in order of name, but for hidden ones and Office's locks."""
    found = []
    for name in names:
        if name == STANDARD_INPUT or not (folder := Path(name)).is_dir():
            found.append(name)
            continue
        below = (path.relative_to(folder) for path in sorted(folder.rglob("*")) if path.is_file())
        shown = [
            str(folder / path)
            for path in below
            if not any(part.startswith((".", "~$")) for part in path.parts)
        ]
        if not shown:
            raise SourceError(f"{name}: the folder has no files.")
        found += shown
    return found


def pieces_of(file: BinaryIO, on_read: Callable[[int], None] | None = None) -> Iterator[bytes]:
    """The bytes as they come, without their gzip. `PAUSE` marks where a pipe went quiet."""
    return without_gzip(_raw_pieces(file, on_read))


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


class Storage(Protocol):
    """The part of an fsspec file system that writing needs."""

    def open(self, path: str, mode: str) -> IO[bytes]: ...
    def mv(self, draft: str, path: str) -> None: ...
    def rm_file(self, path: str) -> None: ...


class _Disk:
    """A move survives a power cut."""

    def open(self, path: str, mode: str) -> IO[bytes]:
        return Path(path).open(mode)

    def mv(self, draft: str, path: str) -> None:
        _sync(Path(draft))
        Path(draft).replace(path)
        _sync(Path(path).parent)

    def rm_file(self, path: str) -> None:
        Path(path).unlink()


DISK = _Disk()


@contextmanager
def whole_file(path: str, storage: Storage = DISK) -> Iterator[IO[bytes]]:
    """A file that appears under its name only once everything has been written."""
    draft = path.removesuffix(Path(path).name) + DRAFTS.replace("*", uuid.uuid4().hex)
    try:
        with storage.open(draft, "wb") as file:
            if storage is DISK and Path(path).exists():
                shutil.copymode(path, draft)  # before anything is written, as the old file may be private
            yield file
        storage.mv(draft, path)
    except BaseException:
        with suppress(OSError):
            storage.rm_file(draft)
        raise


def _sync(path: Path) -> None:
    if os.name == "posix":
        descriptor = os.open(path, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
