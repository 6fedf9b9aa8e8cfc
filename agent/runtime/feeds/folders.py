"""Reading the files that appear in a folder: each once, when it has stopped changing."""

import hashlib
import os
import time
from collections.abc import Generator, Iterator
from contextlib import suppress
from pathlib import Path
from typing import IO

from msgspec.structs import replace

from agent.connectors.files.places import OnDisk
from agent.connectors.files.positions import Mark, Position
from agent.connectors.files.reading import files_in, name_in_events
from agent.errors import LimitError, SourceError
from agent.formats import JSON_EVENTS, Records
from agent.formats.compression import without_gzip
from agent.formats.reader import PIECE
from agent.pipeline import Pipeline
from agent.runtime.feeds.following import digest_of
from agent.runtime.feeds.reading import NOTHING, Reading
from agent.runtime.inputs import records_of

_SETTLED_SECONDS, _SCAN_SECONDS = 2.0, 1.0
_UNFINISHED = (".tmp", ".part", ".partial", ".filepart", ".crdownload")
_BATCHES_A_TURN = 8
_WAS_CUT = (
    "the file grew after it was read, so this record may have come out cut short, and now comes again. "
    "Remove its first copy, and upload under a name that ends in .part"
)


class FolderReader:
    def __init__(self, position: Position, pipeline: Pipeline) -> None:
        self.position, self._pipeline = position, pipeline
        self._folder = Path(position.path)
        self._waiting: dict[str, tuple[Path, int]] = {}
        """Each file that is to be read, with its size."""
        self._locked: set[str] = set()
        """Those that could not be opened. They are tried again, but fail only once."""
        self._scanned = -_SCAN_SECONDS
        self._turns = self._all_turns()

    @property
    def bytes_left(self) -> int:
        return sum(size for _, size in self._waiting.values())

    def turn(self) -> Reading:
        return next(self._turns)

    def close(self) -> None:
        self._turns.close()

    def _all_turns(self) -> Generator[Reading, None, None]:
        while True:
            if time.monotonic() - self._scanned >= _SCAN_SECONDS:
                self._scan()
            for name, (path, _) in list(self._waiting.items()):
                try:
                    with path.open("rb") as file:
                        yield from self._turns_of(name, file)
                except FileNotFoundError:
                    pass
                except PermissionError as error:
                    if name not in self._locked:
                        yield Reading(JSON_EVENTS, [_unreadable(error.strerror, 0)], str(self._folder / name))
                    self._locked.add(name)
                del self._waiting[name]
            yield NOTHING

    def _scan(self) -> None:
        """A file that was only renamed keeps its mark, once its content bears that out. One that has gone loses it."""
        self._scanned, old, self.position.marks = time.monotonic(), self.position.marks, {}
        by_version = {(mark.inode, mark.offset, mark.modified): mark for mark in old.values()}
        for path in map(Path, files_in(OnDisk(str(self._folder)))):
            with suppress(FileNotFoundError):
                name, status = name_in_events(str(path.relative_to(self._folder))), path.stat()
                same = by_version.get((status.st_ino, status.st_size, status.st_mtime_ns))
                if mark := same or old.get(name):
                    self.position.marks[name] = (
                        mark if mark is old.get(name) else replace(mark, is_done=False)
                    )
                if not (same and self.position.marks[name].is_done) and _is_ready(path, status):
                    self._waiting[name] = path, status.st_size

    def _turns_of(self, name: str, file: IO[bytes]) -> Iterator[Reading]:
        status, path = os.fstat(file.fileno()), str(self._folder / name)
        earlier = self.position.marks.get(name, Mark())
        mark = Mark(status.st_size, _digest(file, status.st_size), status.st_ino, status.st_mtime_ns)
        known, was_cut = _records_in_common(file, earlier, mark)
        if was_cut:
            yield Reading(JSON_EVENTS, [_failure(known, _WAS_CUT)], path)
        try:
            source, batches = records_of(self._pipeline, without_gzip(_start_of(file, mark.offset)), path)
            mark.source, self.position.marks[name] = digest_of(source), mark
            known = mark.records = known if earlier.source == mark.source else 0
            if not known:
                self._pipeline.start_file()
            for turn in _turns(filter(None, batches)):
                mark.records = max(known, turn[-1].first + len(turn[-1].inputs))
                yield Reading(source, [each.after(known - each.first) for each in turn], path)
        except (SourceError, LimitError) as error:
            mark.is_done, self.position.marks[name] = True, mark
            yield Reading(JSON_EVENTS, [_unreadable(error, mark.records)], path)
        mark.is_done = True


def _turns(batches: Iterator[Records]) -> Iterator[list[Records]]:
    """What was read before any damage is given before its error."""
    turn: list[Records] = []
    try:
        for records in batches:
            turn.append(records)
            if len(turn) == _BATCHES_A_TURN:
                yield turn
                turn = []
    except (SourceError, LimitError):
        yield from filter(None, [turn])
        raise
    yield from filter(None, [turn])


def _is_ready(path: Path, status: os.stat_result) -> bool:
    """By the time of its last change of any kind, as a copy may be given its original's time."""
    return abs(time.time() - status.st_ctime) >= _SETTLED_SECONDS and path.suffix.lower() not in _UNFINISHED


def _records_in_common(file: IO[bytes], earlier: Mark, now: Mark) -> tuple[int, bool]:
    """Those that were delivered whole, if the file has at most grown; and whether it grew inside the next."""
    if earlier.fingerprint == now.fingerprint:
        return earlier.records, False
    if not 0 < earlier.offset < now.offset or _digest(file, earlier.offset) != earlier.fingerprint:
        return 0, False
    file.seek(earlier.offset - 1)
    is_inside_a_line = earlier.records > 0 and b"\n" not in file.read(3).replace(b"\r", b"")[:2]
    return earlier.records - is_inside_a_line, is_inside_a_line


def _start_of(file: IO[bytes], size: int) -> Iterator[bytes]:
    file.seek(0)
    while size > 0 and (piece := file.read(min(PIECE, size))):
        size -= len(piece)
        yield piece


def _digest(file: IO[bytes], size: int) -> str:
    digest = hashlib.sha256()
    for piece in _start_of(file, size):
        digest.update(piece)
    return digest.hexdigest()[:32]


def _unreadable(error: object, index: int) -> Records:
    """It stands for the rest of the file, so that one bad file does not hold up the others."""
    return _failure(
        index, f"the file cannot be read from here on: {str(error).rstrip('.')}", "the file cannot be read"
    )


def _failure(index: int, message: str, redacted: str | None = None) -> Records:
    out = Records(index)
    out.fail("", message, redacted)
    return out
