"""Looking over a followed folder, at a cost that stays small however many files it has."""

import os
import time
from contextlib import suppress
from pathlib import Path, PurePath
from typing import NamedTuple

from agent.connectors.files.reading import holds_no_data
from agent.errors import Unavailable, UnsupportedError
from agent.formats.containers.folders import refuse_versioned_table

# Seconds between two scans of a small folder: while it changes, and while it does not.
_SOONEST, _LATEST = 0.5, 5.0
_WHILE_CHANGING, _WHILE_QUIET = 10, 150  # times what a scan takes, for a large folder
_UNFINISHED = (".tmp", ".part", ".partial", ".filepart", ".crdownload")


class Version(NamedTuple):
    """A file's state. Nobody can set `changed`, so it shows a file that was replaced by its look-alike."""

    inode: int
    size: int
    modified: int
    changed: int

    @classmethod
    def of(cls, status: os.stat_result) -> "Version":
        return cls(status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns)


class Listing:
    """A new file changes its folder's time. A file that grows does not, and waits for the next scan of all."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._folder_times: dict[str, int] = {}
        self._scanned_at, self._cost = -float("inf"), 0.0
        self.is_changing = False

    @property
    def seconds_to_wait(self) -> float:
        """The time until the next look. The caller watches the top folder's time meanwhile."""
        if self.is_changing or len(self._folder_times) > 1:
            return max(_SOONEST if self.is_changing else 1.0, len(self._folder_times) / 1000)
        return max(_SOONEST, self._scanned_at + self._quiet_interval - time.monotonic())

    @property
    def _quiet_interval(self) -> float:
        return max(_LATEST, _WHILE_QUIET * self._cost)

    def files_if_due(self) -> dict[str, Version] | None:
        """The files, by their paths inside the folder; or None if no scan is due."""
        self.is_changing = self.is_changing or self._has_a_folder_changed()
        interval = max(_SOONEST, _WHILE_CHANGING * self._cost) if self.is_changing else self._quiet_interval
        if time.monotonic() - self._scanned_at < interval:
            return None
        started, files = time.thread_time(), dict[str, Version]()
        self._folder_times = {}
        try:
            self._scan(str(self._folder), "", files)
        except UnsupportedError as error:
            self._scanned_at = -float("inf")
            raise Unavailable(f"{self._folder}: {error}") from None
        except OSError as error:
            self._scanned_at = -float("inf")
            raise Unavailable(f"{self._folder} cannot be read: {error.strerror}.") from None
        self._scanned_at, self._cost, self.is_changing = time.monotonic(), time.thread_time() - started, False
        return files

    def _has_a_folder_changed(self) -> bool:
        try:
            return any(os.stat(each).st_ctime_ns != seen for each, seen in self._folder_times.items())  # noqa: PTH116
        except OSError:
            return True

    def _scan(self, folder: str, prefix: str, files: dict[str, Version]) -> None:
        self._folder_times[folder] = os.stat(folder).st_ctime_ns  # noqa: PTH116
        with os.scandir(folder) as entries:
            for entry in entries:
                name = entry.name
                if name[0] in "._" or name.endswith(".metadata.json"):
                    refuse_versioned_table(PurePath(prefix, name))
                if name[0] in ".~_" and holds_no_data(PurePath(name)):
                    continue
                if entry.is_dir(follow_symlinks=False):
                    with suppress(FileNotFoundError, PermissionError):
                        self._scan(entry.path, f"{prefix}{name}/", files)
                elif _is_a_file(entry) and not name.lower().endswith(_UNFINISHED):
                    with suppress(FileNotFoundError):
                        files[prefix + name] = Version.of(entry.stat())


def _is_a_file(entry: os.DirEntry[str]) -> bool:
    """A link that leads nowhere, or in a circle, is no file."""
    return os.path.isfile(entry) if entry.is_symlink() else entry.is_file()  # noqa: PTH113
