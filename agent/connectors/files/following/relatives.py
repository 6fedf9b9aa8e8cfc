"""The files that may have been made of a log, going by their names."""

import glob
import os
import re
import stat
from contextlib import suppress
from pathlib import Path

from agent.connectors.files.following.history import History
from agent.connectors.files.places import note_beside

PACKED, OTHERWISE_PACKED = (".gz", ".bz2", ".xz", ".zst"), (".lz4", ".zip", ".Z", ".br", ".7z", ".lzo")

_NUMBER = r"[0-9](?:[-._0-9T]*[0-9])?"
_DATE = r"(?:19|20)[0-9]{2}[-._]?[01][0-9][-._0-9T]*"

Files = dict[Path, os.stat_result]


class Relatives:
    def __init__(self, log: Path, history: History) -> None:
        self._log, self._history = log, history
        name, stem, suffix = map(re.escape, (log.name, log.stem, log.suffix))
        self._usual = rf"{name}[-._]{_NUMBER}|{stem}[-._]{_DATE}{suffix}"
        self._numbered = re.compile(rf"{stem}[-._][0-9]+{suffix}")
        self._own_number = 0

    def is_rotation(self, path: Path) -> bool:
        namings = filter(None, [self._usual, self._history.naming])
        return any(re.fullmatch(naming, _unpacked_name(path)) for naming in namings)

    def may_be_rotation(self, path: Path) -> bool:
        """`app-1.log` may be a rotation of `app.log`, or another program's log."""
        return self.is_rotation(path) or bool(self._numbered.fullmatch(_unpacked_name(path)))

    def learn_from(self, rotation: Path) -> None:
        pieces = re.split(f"({_NUMBER})", _unpacked_name(rotation).replace(self._log.stem, "\0", 1))
        naming = _NUMBER.join(map(re.escape, pieces[::2]))
        self._history.naming = naming.replace("\0", re.escape(self._log.stem))
        self._own_number = number_in(rotation)

    def oldest_first(self) -> Files:
        """The relatives that are not empty. A file that is still being packed is passed over for its original."""
        files = self._beside() | self._below()
        whole = (
            path
            for path, status in files.items()
            if status.st_size and not (path.suffix in PACKED and path.with_suffix("") in files)
        )
        by_age = sorted(
            whole, key=lambda path: (files[path].st_mtime_ns, abs(number_in(path) - self._own_number))
        )
        # The log may be a link to one of these files.
        live = files_in(self._log.parent, glob.escape(self._log.name)).get(self._log)
        return {path: files[path] for path in by_age if not (live and os.path.samestat(live, files[path]))}

    def _beside(self) -> Files:
        """The relatives in the log's folder. A feed's output is not among them, though it may hold the same lines."""
        files = files_in(self._log.parent)
        return {
            path: status
            for path, status in files.items()
            if (self._log.stem in path.name or self.is_rotation(path)) and note_beside(path) not in files
        }

    def _below(self) -> Files:
        """The relatives one folder down, as under logrotate's `olddir`.

        A folder with a log of the same name has that log's rotations, and is left out.
        """
        files = files_in(self._log.parent, f"*/{glob.escape(self._log.stem)}*")
        return {
            path: status
            for path, status in files.items()
            if self.may_be_rotation(path) and path.with_name(self._log.name) not in files
        }


def files_in(folder: Path, pattern: str = "*") -> Files:
    found = {}
    for each in folder.glob(pattern):
        with suppress(OSError):  # it has just been renamed, or is a link that leads nowhere
            found[each] = each.stat()
    return {each: status for each, status in found.items() if stat.S_ISREG(status.st_mode)}


def number_in(path: Path) -> int:
    return int("".join(re.findall("[0-9]", _unpacked_name(path))) or 0)


def _unpacked_name(path: Path) -> str:
    return path.stem if path.suffix in (*PACKED, *OTHERWISE_PACKED) else path.name
