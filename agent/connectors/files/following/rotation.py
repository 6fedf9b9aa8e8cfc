"""Finding a log again after it was renamed, copied or packed, and the files that were made of it since."""

import os
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from agent.connectors.files.following.history import Finished, History
from agent.connectors.files.following.marks import HEAD, Mark, open_unpacked, start_of
from agent.connectors.files.following.relatives import (
    OTHERWISE_PACKED,
    PACKED,
    Relatives,
    files_in,
    number_in,
)
from agent.errors import Unavailable
from agent.formats.containers.compression import DAMAGE


class Unread(NamedTuple):
    path: Path
    grown_from: Finished | None = None
    """The file as it was read before, if only its late lines are unread."""


class Rotations:
    def __init__(self, path: Path, history: History) -> None:
        self._path, self.history, self._relatives = path, history, Relatives(path, history)

    def begin(self, mark: Mark, until: int | None = None) -> None:
        """Note the existing rotations as not to be read: all of them, or those that are no newer than `until`."""
        for path, status in self._relatives.oldest_first().items():
            if until is None or status.st_mtime_ns <= until or _holds(path, mark):
                self.history.finished.append(Finished.unread(_head_of(path), status))

    def go_to(self, mark: Mark) -> Path | None:
        """The file that holds what was read. Its name is noted, as it shows how the log is rotated."""
        if (found := self._find(mark)) == self._path:
            return found
        if mark.has_records and not (found and self._relatives.may_be_rotation(found)):
            self._check_not_edited(mark)  # an editor leaves no copy, or one such as `app.log~`
        if found:
            self._relatives.learn_from(found)
        return found

    def _find(self, mark: Mark) -> Path | None:
        may_be_rotation = self._relatives.may_be_rotation
        by_inode = [
            path for path, status in files_in(self._path.parent).items() if status.st_ino == mark.inode
        ]
        by_inode.sort(key=lambda path: path != self._path)
        if not mark.has_records:  # then the name must tell, as another log may have been given the inode
            return next((path for path in by_inode if path == self._path or may_be_rotation(path)), None)
        if found := next((path for path in (*by_inode, self._path) if _holds(path, mark)), None):
            return found
        # A copy that somebody made earlier holds the same, but lacks the rest.
        likeliest_last = sorted(self._relatives.oldest_first(), key=may_be_rotation)
        return next((path for path in reversed(likeliest_last) if _holds(path, mark)), None)

    def _check_not_edited(self, mark: Mark) -> None:
        """Hold the feed if the log was edited. The edited log may have been rotated since."""
        rotated = [each.path for each in self._update_history() if not each.grown_from][:1]
        for path in (self._path, *rotated):
            with suppress(*DAMAGE), open_unpacked(path) as file:
                if mark.has_traces_in(file):
                    raise Unavailable(
                        f"{path} has been edited before byte {mark.offset}, so the feed cannot tell what it has read. "
                        f"Put it back as it was; or move it out of {self._path.parent}, and the rest of it is not read."
                    )

    def finish(self, mark: Mark, modified: int) -> None:
        """Note that a file has been read to its end. `modified` is its time; it may be a copy of the log."""
        read_to = mark if mark.has_records else None
        self.history.finished.append(Finished(mark.head, mark.head_length, mark.inode, modified, read_to))
        self.history.since = max(self.history.since, mark.modified)

    def oldest_unread(self, is_in_doubt: bool = False) -> Unread | None:
        """The next rotation to read. `is_in_doubt` says that the log has gone, and nobody knows where."""
        for unread in self._update_history():
            if self._relatives.is_rotation(path := unread.path):
                _check_readable(path)
                return unread
            if is_in_doubt and not self.history.naming:
                raise Unavailable(
                    f"{self._path} was replaced, and the feed cannot tell whether {path.name} is a rotation of it. "
                    f"If it is, rename it to {self._path.name}.{number_in(path)}; "
                    f"if not, move it out of {self._path.parent}."
                )
        return None

    def has_unread_but(self, mark: Mark, status: os.stat_result) -> bool:
        """Whether a rotation is unread besides the file that is being read, which then gets no more lines."""
        new = (path for path, grown_from in self._update_history() if not grown_from)
        rotations = filter(self._relatives.is_rotation, new)
        others = (path for path in rotations if not os.path.samestat(path.stat(), status))
        return any(not (mark.has_records and _holds(path, mark)) for path in others)

    def _update_history(self) -> list[Unread]:
        """Gives the files that the history lacks and that may be rotations, oldest first."""
        history, files = self.history, self._relatives.oldest_first()
        present, gone = history.present_and_gone(files.values())
        untouched, unread = {each.version for each in present}, []
        for path, status in files.items():
            if (status.st_ino, status.st_mtime_ns) in untouched or not self._relatives.may_be_rotation(path):
                continue
            head = _head_of(path)
            if not (known := next((each for each in gone if each.is_the_file_with(head)), None)):
                if history.may_be_unread(head, status, is_beside_the_log=path.parent == self._path.parent):
                    unread.append(Unread(path))
                continue
            gone.remove(known)
            if _may_have_late_lines(path, status, known):
                unread.append(Unread(path, known))
                present.append(known)
            else:
                present.append(replace(known, inode=status.st_ino, modified=status.st_mtime_ns))
        history.keep(present, gone)
        return unread


def _holds(path: Path, mark: Mark) -> bool:
    with suppress(*DAMAGE), open_unpacked(path) as file:
        return mark.is_in(file)
    return False


def _head_of(path: Path) -> bytes | None:
    """The file's first bytes, or None if they cannot be read."""
    with suppress(*DAMAGE), open_unpacked(path) as file:
        return None if path.suffix in OTHERWISE_PACKED else start_of(file, HEAD)
    return None


def _check_readable(path: Path) -> None:
    if path.suffix in OTHERWISE_PACKED:
        raise Unavailable(f"{path} may hold records that have not been read. Unpack it, or move it away.")


def _may_have_late_lines(path: Path, status: os.stat_result, finished: Finished) -> bool:
    if (mark := finished.read_to) is None:
        return False
    if path.suffix in PACKED:  # its length is not known until it has been read
        return status.st_mtime_ns != finished.modified and _holds(path, mark)
    return status.st_size > mark.offset and _holds(path, mark)
