"""Files that appear only when they are whole. A draft is locked while its run lasts, and cleared by a later run."""

import os
import shutil
import sys
import uuid
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import lru_cache
from pathlib import Path
from typing import IO

_NAME = ".agent-*.tmp"


@contextmanager
def draft_in(folder: Path, mode: int = 0o666) -> Iterator[tuple[Path, IO[bytes]]]:
    """A new draft, which is removed at the end unless it has been moved."""
    _clear_old_drafts(folder)
    path, file = _locked_draft(folder, mode)
    try:
        with file:
            yield path, file
    finally:
        with suppress(OSError):
            path.unlink()


def _locked_draft(folder: Path, mode: int) -> tuple[Path, IO[bytes]]:
    while True:
        path = folder / _NAME.replace("*", uuid.uuid4().hex)
        file = open(path, "xb", opener=lambda name, flags: os.open(name, flags, mode))  # noqa: SIM115
        with suppress(OSError):  # where there are no locks, nothing is cleared either
            lock(file, waits=True)
        if path.exists():  # or another run has cleared it before it was locked
            return path, file
        file.close()


@contextmanager
def whole_file(path: Path) -> Iterator[IO[bytes]]:
    with draft_in(path.parent) as (draft, file):
        if path.exists():
            shutil.copymode(path, draft)  # before anything is written, as the old file may be private
        yield file
        if not file.closed:
            file.flush()
        _close_on_windows(file)
        move(draft, path)


def move(draft: Path, path: Path) -> None:
    """Rename a draft so that the result survives a power cut."""
    sync(draft)
    draft.replace(path)
    sync(path.parent)


def sync(path: Path) -> None:
    if os.name == "posix":
        descriptor = os.open(path, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


@lru_cache(maxsize=256)  # once, as a feed's folder may grow large
def _clear_old_drafts(folder: Path) -> None:
    for path in folder.glob(_NAME):
        with suppress(OSError), path.open("r+b") as file:
            lock(file, waits=False)
            _close_on_windows(file)
            path.unlink()


@contextmanager
def locked_folder(folder: Path) -> Iterator[None]:
    """Lock a folder against other processes that ask for the same, where the system has such locks."""
    with ExitStack() as stack:
        with suppress(OSError):
            stack.callback(os.close, descriptor := os.open(folder, os.O_RDONLY))
            lock(descriptor, waits=True)
        yield


def lock(file: IO[bytes] | int, waits: bool) -> None:
    if sys.platform != "win32":
        import fcntl

        fcntl.flock(file, fcntl.LOCK_EX | (0 if waits else fcntl.LOCK_NB))


def _close_on_windows(file: IO[bytes]) -> None:
    """Windows neither moves nor removes an open file, and so needs no lock."""
    if sys.platform == "win32":
        file.close()
