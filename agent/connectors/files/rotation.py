"""Finding a log again after it was renamed, copied or packed, and the files that came after it."""

import os
import re
import stat
import zlib
from contextlib import suppress
from pathlib import Path
from typing import IO

from agent.connectors.files.positions import Mark, edges_of, fingerprint, open_unpacked

UNREADABLE = (OSError, EOFError, zlib.error)


def find_again(path: Path, mark: Mark) -> IO[bytes] | None:
    """The file that holds what was read, under the log's own name or any that starts like it."""
    relatives = {
        each: status for each, status in _files_beside(path).items() if each.name.startswith(path.stem)
    }
    likeliest_first = sorted(
        relatives, key=lambda each: (relatives[each].st_ino != mark.inode, each != path, each.suffix == ".gz")
    )
    return next((open_unpacked(each) for each in likeliest_first if _holds(each, mark)), None)


def rotated_since(path: Path, mark: Mark) -> Path | None:
    """The oldest file that logrotate has made of the log after the one with this mark."""
    later = sorted(entry for entry in _rotated(path) if entry[0] > mark.modified)
    return next((each for _, each in later if _has_data(each) and not _holds(each, mark)), None)


def mark_before(path: Path) -> Mark:
    """For a log that has nothing yet: all that is rotated from now on is to be read."""
    return Mark(modified=max((modified for modified, _ in _rotated(path)), default=1), is_done=True)


def _rotated(path: Path) -> list[tuple[int, Path]]:
    """Each after its time."""
    is_rotated = re.compile(rf"{re.escape(path.name)}[-._][0-9][-._0-9T]*(?:\.gz)?").fullmatch
    return [
        (status.st_mtime_ns, each) for each, status in _files_beside(path).items() if is_rotated(each.name)
    ]


def _holds(path: Path, mark: Mark) -> bool:
    with suppress(*UNREADABLE), open_unpacked(path) as file:
        return fingerprint(*edges_of(file, mark.offset)) == mark.fingerprint
    return False


def _has_data(path: Path) -> bool:
    """A file that is still being packed is passed over for its original."""
    with suppress(*UNREADABLE), open_unpacked(path) as file:
        return bool(file.read(1)) and not (path.suffix == ".gz" and path.with_suffix("").exists())
    return False


def _files_beside(path: Path) -> dict[Path, os.stat_result]:
    found = {}
    for each in path.parent.glob("*"):
        with suppress(FileNotFoundError):
            found[each] = each.stat()
    return {each: status for each, status in found.items() if stat.S_ISREG(status.st_mode)}
