"""Finding a log again after it was renamed, copied or packed, and the files that were made of it since."""

import os
import re
import stat
from contextlib import suppress
from pathlib import Path

from msgspec import Struct

from agent.connectors.files.marks import (
    HEAD,
    UNREADABLE,
    Mark,
    digest_of,
    fingerprint_at,
    open_unpacked,
    start_of,
)
from agent.errors import Unavailable

_PACKED, _OTHERWISE_PACKED = (".gz", ".bz2", ".xz", ".zst"), (".lz4", ".zip", ".Z", ".br", ".7z", ".lzo")
_NUMBER = r"[0-9](?:[-._0-9T]*[0-9])?"
_DATE = r"(?:19|20)[0-9]{2}[-._]?[01][0-9][-._0-9T]*"
_MOST_GONE = 20  # files that are remembered although they are not to be seen, as they may be on their way


class Finished(Struct):
    """A file that has been read, or that was there before the feed began."""

    head: str
    head_length: int
    inode: int
    modified: int
    has_records: bool = True

    @property
    def version(self) -> tuple[int, int]:
        return self.inode, self.modified


class History(Struct):
    finished: list[Finished] = []
    since: int = 0
    """When the last of them was last written to. What is older was not made of the log afterwards."""
    naming: str | None = None
    """A pattern for the names that the log has been seen to get."""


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
                self.history.finished.append(_finished(_head_of(path), status, has_records=True))

    def find(self, mark: Mark) -> Path | None:
        """The file that holds what was read. Its name shows how the log is rotated."""
        files = _files_in(self._path.parent)
        by_inode = [path for path, status in files.items() if status.st_ino == mark.inode]
        relatives = sorted(self._relatives(), key=lambda path: path.suffix in _PACKED)
        likeliest_first = [*sorted(by_inode, key=lambda path: path != self._path), self._path, *relatives]
        holding = (path for path in likeliest_first if _holds(path, mark))
        found = next(holding if mark.has_records else iter(likeliest_first[: len(by_inode)]), None)
        if found and found != self._path:
            pieces = re.split(f"({_NUMBER})", _unpacked_name(found).replace(self._path.stem, "\0", 1))
            naming = _NUMBER.join(map(re.escape, pieces[::2]))
            self.history.naming = naming.replace("\0", re.escape(self._path.stem))
            self._own_number = _number_in(found)
        return found

    def finish(self, mark: Mark) -> None:
        finished = Finished(mark.head, mark.head_length, mark.inode, mark.modified, mark.has_records)
        self.history.finished.append(finished)
        self.history.since = max(self.history.since, mark.modified)

    def oldest_unread(self, is_in_doubt: bool = False) -> Path | None:
        """`is_in_doubt` if the log has gone, nobody knows where."""
        for path in self._unknown():
            if self._is_rotated(path):
                return _readable(path)
            if is_in_doubt and not self.history.naming and self._numbered.fullmatch(_unpacked_name(path)):
                raise Unavailable(
                    f"{self._path} was replaced, and the feed cannot tell whether {path.name} is a rotation of it. "
                    f"If it is, rename it to {self._path.name}.{_number_in(path)}; if not, move it to another folder."
                )
        return None

    def has_unread_but(self, mark: Mark, status: os.stat_result) -> bool:
        """Whether there is one besides the file that is being read, which then gets no more lines."""
        others = (path for path in self._unknown() if not os.path.samestat(path.stat(), status))
        return any(
            self._is_rotated(path) and not (mark.has_records and _holds(path, mark)) for path in others
        )

    def _is_rotated(self, path: Path) -> bool:
        namings = filter(None, [self._usual, self.history.naming])
        return any(re.fullmatch(naming, _unpacked_name(path)) for naming in namings)

    def _unknown(self) -> list[Path]:
        """The files beside the log that no finished one accounts for, oldest first."""
        history, files = self.history, self._whole_relatives()
        versions = {(status.st_ino, status.st_mtime_ns) for status in files.values()}
        present = [each for each in history.finished if each.version in versions]
        gone = [each for each in history.finished if each.version not in versions]
        untouched, unknown = {each.version for each in present}, []
        for path, status in files.items():
            if (status.st_ino, status.st_mtime_ns) in untouched:
                continue
            head = _head_of(path)
            if known := next((each for each in gone if _is_same(each, head, status)), None):
                gone.remove(known)
                present.append(_finished(head, status, known.has_records))
            elif status.st_mtime_ns >= history.since and _may_be_new(head, history.finished):
                unknown.append(path)
        history.finished = gone[-_MOST_GONE:] + present
        return unknown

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
        """Not the log itself, which may be a link to one of them."""
        files = _files_in(self._path.parent)
        live, naming = files.get(self._path), self.history.naming
        return {
            path: status
            for path, status in files.items()
            if (self._path.stem in path.name or (naming and re.fullmatch(naming, _unpacked_name(path))))
            and not (live and os.path.samestat(live, status))
        }


def _files_in(folder: Path) -> dict[Path, os.stat_result]:
    found = {}
    for each in folder.glob("*"):
        with suppress(FileNotFoundError):
            found[each] = each.stat()
    return {each: status for each, status in found.items() if stat.S_ISREG(status.st_mode)}


def _unpacked_name(path: Path) -> str:
    return path.stem if path.suffix in (*_PACKED, *_OTHERWISE_PACKED) else path.name


def _number_in(path: Path) -> int:
    return int("".join(re.findall("[0-9]", _unpacked_name(path))) or 0)


def _holds(path: Path, mark: Mark) -> bool:
    with suppress(*UNREADABLE), open_unpacked(path) as file:
        return fingerprint_at(file, mark.offset) == mark.fingerprint
    return False


def _head_of(path: Path) -> bytes | None:
    """None if it cannot be read."""
    with suppress(*UNREADABLE), open_unpacked(path) as file:
        return None if path.suffix in _OTHERWISE_PACKED else start_of(file, HEAD)
    return None


def _readable(path: Path) -> Path:
    if path.suffix in _OTHERWISE_PACKED:
        raise Unavailable(f"{path} may hold records that have not been read. Unpack it, or move it away.")
    return path


def _finished(head: bytes | None, status: os.stat_result, has_records: bool) -> Finished:
    return Finished(digest_of(head or b""), len(head or b""), status.st_ino, status.st_mtime_ns, has_records)


def _is_same(finished: Finished, head: bytes | None, status: os.stat_result) -> bool:
    """A file that has had a late line is the same file. One that only has the same header is not."""
    if not head:
        return False
    may_have_grown = finished.inode == status.st_ino and finished.has_records and finished.head_length > 0
    is_as_long = len(head) == finished.head_length or may_have_grown
    return is_as_long and digest_of(head[: finished.head_length]) == finished.head


def _may_be_new(head: bytes | None, finished: list[Finished]) -> bool:
    """A long file with a known start is a copy. Two short ones may be alike by chance."""
    if head is None or 0 < len(head) < HEAD:
        return True
    return bool(head) and digest_of(head) not in {each.head for each in finished}
