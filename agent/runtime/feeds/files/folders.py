"""A folder as an input: each file that appears is read once, when it has stopped changing."""

import time
from collections.abc import Generator, Iterator
from pathlib import Path

from agent.connectors.files.following.foldermarks import FolderMarks
from agent.connectors.files.following.listing import Listing, Version
from agent.connectors.files.reading import name_in_events
from agent.engine.inputs import NOTHING, Begins, Ends, Idle, Input, Turn
from agent.engine.loads import FileReport, Load
from agent.errors import Unavailable
from agent.formats.text import readable
from agent.pipeline import Pipeline
from agent.pipeline.state.contract import Entries
from agent.runtime.feeds.files.folderfile import FolderFile, unreadable

_SETTLED_SECONDS = 2.0
_MOST_CHANGES = 500  # to the marks, before they are committed although no record has come
_LONGEST_TURN = 0.25  # seconds, of passing over files that are known
# Nanoseconds. Files that were written closer together are in no true order, as from `cp -r`.
_BURST = 20_000_000


def folder_scope(path: Path) -> str:
    return f"folder {name_in_events(str(path))}"


class FolderInput(Input):
    def __init__(self, folder: Path, pipeline: Pipeline, position: Entries) -> None:
        self._folder, self._pipeline = folder, pipeline
        self._marks, self._listing = FolderMarks(position), Listing(folder)
        self._locked: set[str] = set()
        """The files that could not be opened. They are tried again, but fail only once."""
        self._held: dict[str, tuple[Version, FileReport]] = {}
        """The files that are held back, and why. They are tried again when they change, and by a new engine."""
        self._first_seen: dict[str, float] = {}
        """When each file that is still changing was first seen."""
        self._load: Load | None = None
        self.bytes_left, self._turn_ends = 0, 0.0
        self._turns = self._all_turns()

    @property
    def held(self) -> list[FileReport]:
        return [report for _, report in self._held.values()]

    def take(self) -> Turn:
        self._turn_ends = self._turn_ends or time.monotonic() + _LONGEST_TURN
        try:
            turn = next(self._turns)
        except (OSError, Unavailable) as error:
            self._turns, self._listing, self._load = self._all_turns(), Listing(self._folder), None
            if isinstance(error, Unavailable):
                raise
            raise Unavailable(f"{self._folder}: {error}.") from None
        if isinstance(turn, Begins | Ends):
            self._load = turn.load if isinstance(turn, Begins) else None
            return turn
        self._turn_ends = 0
        is_inside_a_load = self._load and self._load.is_whole and self._load.is_wanted
        if is_inside_a_load or (isinstance(turn, Idle) and not self._marks.changes):
            return turn
        changes, self._marks.changes = self._marks.changes, {}
        delivery = NOTHING._replace(is_caught_up=turn.is_caught_up) if isinstance(turn, Idle) else turn
        return delivery._replace(position={folder_scope(self._folder): changes})

    def close(self) -> None:
        self._turns.close()

    def _all_turns(self) -> Generator[Turn, None, None]:
        while True:
            ready = self._ready(self._listing.files_if_due())
            self.bytes_left = sum(version.size for _, version in ready)
            for name, version in ready:
                yield from self._turns_of(name)
                self.bytes_left -= version.size
                if len(self._marks.changes) >= _MOST_CHANGES or time.monotonic() > self._turn_ends:
                    yield Idle()
            yield Idle(self._listing.seconds_to_wait, is_caught_up=not self._has_a_slow_upload)

    def _ready(self, files: dict[str, Version] | None) -> list[tuple[str, Version]]:
        if files is None:
            return []
        names = {name if name.isascii() else readable(name): name for name in files}
        self._marks.note_present(names)
        done = self._marks.done
        waiting = [(name, files[name]) for shown, name in names.items() if done.get(shown) != files[name]]
        # A file that has changed counts as held until it has been read again.
        self._held = {name: self._held[name] for name, _ in waiting if name in self._held}
        tried = {(name, version) for name, (version, _) in self._held.items()}
        waiting = [each for each in waiting if each not in tried]
        # By the time of the last change of any kind, as a copy may be given its original's time.
        ready = [each for each in waiting if abs(time.time() - each[1].changed / 1e9) >= _SETTLED_SECONDS]
        self._listing.is_changing = len(ready) < len(waiting)
        unsettled = dict(waiting).keys() - dict(ready).keys()
        self._first_seen = {name: self._first_seen.get(name, time.monotonic()) for name in unsettled}
        return _oldest_first(ready)

    @property
    def _has_a_slow_upload(self) -> bool:
        """A slow upload is a backlog. The wait for a file to settle is not, or a busy folder would never catch up."""
        return any(time.monotonic() - seen > 2 * _SETTLED_SECONDS for seen in self._first_seen.values())

    def _turns_of(self, name: str) -> Iterator[Turn]:
        path = self._folder / name
        try:
            file = path.open("rb", buffering=0)
        except FileNotFoundError:
            return
        except PermissionError as error:
            if name not in self._locked:
                self._locked.add(name)
                yield unreadable(name_in_events(str(path)), error.strerror, 0)
            return
        with file:
            arrival = FolderFile(file, path, readable(name), self._marks, self._pipeline)
            yield from arrival.turns()
        if arrival.load.verdict.fate == "held":
            self._held[name] = arrival.version, arrival.load.report
        else:
            self._held.pop(name, None)


def _oldest_first(files: list[tuple[str, Version]]) -> list[tuple[str, Version]]:
    """Sorts files by the time of their last change, and by name within a burst."""
    bursts: list[list[tuple[str, Version]]] = []
    for name, version in sorted(files, key=lambda each: each[1].modified):
        if not bursts or version.modified - bursts[-1][-1][1].modified > _BURST:
            bursts.append([])
        bursts[-1].append((name, version))
    return [file for burst in bursts for file in sorted(burst)]
