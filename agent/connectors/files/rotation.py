"""Finding a log again after it was renamed, copied or packed, and the files that were made of it since."""

import glob
import os
import re
import stat
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from agent.connectors.files.history import Finished, History
from agent.connectors.files.marks import HEAD, UNREADABLE, Mark, open_unpacked, start_of
from agent.connectors.files.places import note_beside
from agent.errors import Unavailable

_PACKED, _OTHERWISE_PACKED = (".gz", ".bz2", ".xz", ".zst"), (".lz4", ".zip", ".Z", ".br", ".7z", ".lzo")
_NUMBER = r"[0-9](?:[-._0-9T]*[0-9])?"
_DATE = r"(?:19|20)[0-9]{2}[-._]?[01][0-9][-._0-9T]*"


class Unread(NamedTuple):
    path: Path
    grown_from: Finished | None = None
    """If only its late lines are unread."""


class Rotations:
    def __init__(self, path: Path, history: History) -> None:
        self._path, self.history = path, history
        name, stem, suffix = map(re.escape, (path.name, path.stem, path.suffix))
        self._usual = rf"{name}[-._]{_NUMBER}|{stem}[-._]{_DATE}{suffix}"
        self._numbered = re.compile(rf"{stem}[-._][0-9]+{suffix}")
        """`app-1.log` may be a rotation of `app.log`, or another program's log."""
        self._own_number = 0

    def begin(self, mark: Mark, until: int | None = None) -> None:
        """What is there already is not to be read: all of it, or that which is no newer than `until`."""
        for path, status in self._relatives().items():
            if status.st_size and (until is None or status.st_mtime_ns <= until or _holds(path, mark)):
                self.history.finished.append(Finished.unread(_head_of(path), status))

    def find(self, mark: Mark) -> Path | None:
        """The file that holds what was read. Its name is noted, as it shows how the log is rotated."""
        files = _files_in(self._path.parent)
        by_inode = [path for path, status in files.items() if status.st_ino == mark.inode]
        by_inode.sort(key=lambda path: path != self._path)
        if mark.has_records:
            # A copy that somebody made earlier holds the same, but lacks the rest.
            newest_first = reversed(self._whole_relatives())
            others = sorted(newest_first, key=lambda path: not self._may_be_rotated(path))
            candidates = (path for path in (*by_inode, self._path, *others) if _holds(path, mark))
        else:  # then the name must tell, as another program's log may have been given the inode
            candidates = (path for path in by_inode if path == self._path or self._may_be_rotated(path))
        if (found := next(candidates, None) or self._find_below(mark)) and found != self._path:
            self._note_naming(found)
        return found

    def _find_below(self, mark: Mark) -> Path | None:
        """As under logrotate's `olddir`. Other logs lie there too, so a few bytes alone prove nothing."""
        below = _files_in(self._path.parent, f"*/{glob.escape(self._path.stem)}*") if mark.has_records else {}
        for path, status in below.items():
            if self._is_rotated(path) and (mark.tail or status.st_ino == mark.inode) and _holds(path, mark):
                self.history.folder = path.parent.name
                return path
        return None

    def _note_naming(self, rotated: Path) -> None:
        pieces = re.split(f"({_NUMBER})", _unpacked_name(rotated).replace(self._path.stem, "\0", 1))
        naming = _NUMBER.join(map(re.escape, pieces[::2]))
        self.history.naming = naming.replace("\0", re.escape(self._path.stem))
        self._own_number = _number_in(rotated)

    def finish(self, mark: Mark, modified: int) -> None:
        """`modified` is the time of the file that was read, which may be a copy of the log."""
        read_to = mark if mark.has_records else None
        finished = Finished(mark.head, mark.head_length, mark.inode, modified, mark.has_records, read_to)
        self.history.finished.append(finished)
        self.history.since = max(self.history.since, mark.modified)

    def oldest_unread(self, is_in_doubt: bool = False) -> Unread | None:
        """`is_in_doubt` if the log has gone, nobody knows where."""
        for unread in self._take_stock():
            path = unread.path
            if unread.grown_from or self._is_rotated(path):
                _check_readable(path)
                return unread
            if is_in_doubt and not self.history.naming and self._may_be_rotated(path):
                raise Unavailable(
                    f"{self._path} was replaced, and the feed cannot tell whether {path.name} is a rotation of it. "
                    f"If it is, rename it to {self._path.name}.{_number_in(path)}; if not, move it to another folder."
                )
        return None

    def has_unread_but(self, mark: Mark, status: os.stat_result) -> bool:
        """Whether there is one besides the file that is being read, which then gets no more lines."""
        rotated = (
            path for path, grown_from in self._take_stock() if not grown_from and self._is_rotated(path)
        )
        others = (path for path in rotated if not os.path.samestat(path.stat(), status))
        return any(not (mark.has_records and _holds(path, mark)) for path in others)

    def _may_be_rotated(self, path: Path) -> bool:
        return self._is_rotated(path) or bool(self._numbered.fullmatch(_unpacked_name(path)))

    def _is_rotated(self, path: Path) -> bool:
        namings = filter(None, [self._usual, self.history.naming])
        return any(re.fullmatch(naming, _unpacked_name(path)) for naming in namings)

    def _take_stock(self) -> list[Unread]:
        """Bring the history up to date with the files beside the log. Gives those that it lacks, oldest first."""
        history, files = self.history, self._whole_relatives()
        versions = {(status.st_ino, status.st_mtime_ns) for status in files.values()}
        present = [each for each in history.finished if each.version in versions]
        gone = [each for each in history.finished if each.version not in versions]
        gone.sort(key=lambda each: -each.modified)
        untouched, unread = {each.version for each in present}, []
        for path, status in files.items():
            if (status.st_ino, status.st_mtime_ns) in untouched:
                continue
            head = _head_of(path)
            if not (known := next((each for each in gone if each.is_the_file_with(head, status)), None)):
                unread += [Unread(path)] if history.may_be_unread(head, status) else []
                continue
            gone.remove(known)
            if _may_have_late_lines(path, status, known):
                unread.append(Unread(path, known))
                present.append(known)
            else:
                present.append(replace(known, inode=status.st_ino, modified=status.st_mtime_ns))
        history.keep(present, gone)
        return unread

    def _whole_relatives(self) -> dict[Path, os.stat_result]:
        """Oldest first. One that is still being packed is passed over for its original."""
        files = self._relatives()
        whole = (
            path
            for path, status in files.items()
            if status.st_size and not (path.suffix in _PACKED and path.with_suffix("") in files)
        )
        by_age = sorted(
            whole, key=lambda path: (files[path].st_mtime_ns, abs(_number_in(path) - self._own_number))
        )
        return {path: files[path] for path in by_age}

    def _relatives(self) -> dict[Path, os.stat_result]:
        """Not the log itself, which may be a link to one of them; nor a feed's output."""
        files = _files_in(self._path.parent)
        files |= _files_in(self._path.parent / self.history.folder) if self.history.folder else {}
        live, naming = files.get(self._path), self.history.naming
        return {
            path: status
            for path, status in files.items()
            if (self._path.stem in path.name or (naming and re.fullmatch(naming, _unpacked_name(path))))
            and not (live and os.path.samestat(live, status))
            and note_beside(path) not in files
        }


def _files_in(folder: Path, pattern: str = "*") -> dict[Path, os.stat_result]:
    found = {}
    for each in folder.glob(pattern):
        with suppress(OSError):  # it has just been renamed, or is a link that leads nowhere
            found[each] = each.stat()
    return {each: status for each, status in found.items() if stat.S_ISREG(status.st_mode)}


def _unpacked_name(path: Path) -> str:
    return path.stem if path.suffix in (*_PACKED, *_OTHERWISE_PACKED) else path.name


def _number_in(path: Path) -> int:
    return int("".join(re.findall("[0-9]", _unpacked_name(path))) or 0)


def _holds(path: Path, mark: Mark) -> bool:
    with suppress(*UNREADABLE), open_unpacked(path) as file:
        return mark.is_in(file)
    return False


def _head_of(path: Path) -> bytes | None:
    """None if it cannot be read."""
    with suppress(*UNREADABLE), open_unpacked(path) as file:
        return None if path.suffix in _OTHERWISE_PACKED else start_of(file, HEAD)
    return None


def _check_readable(path: Path) -> None:
    if path.suffix in _OTHERWISE_PACKED:
        raise Unavailable(f"{path} may hold records that have not been read. Unpack it, or move it away.")


def _may_have_late_lines(path: Path, status: os.stat_result, finished: Finished) -> bool:
    if (mark := finished.read_to) is None:
        return False
    if path.suffix in _PACKED:  # its length is not known until it has been read
        return status.st_mtime_ns != finished.modified and _holds(path, mark)
    return status.st_size > mark.offset and _holds(path, mark)
