"""A growing file as an input, across its rotations."""

import logging
import os
import time
from contextlib import ExitStack
from pathlib import Path
from typing import IO

import msgspec
from msgspec.structs import replace

from agent.connectors.contract import MOST_BYTES
from agent.connectors.files.following.history import History
from agent.connectors.files.following.marks import Count, Mark, open_unpacked, start_of
from agent.connectors.files.following.rotation import Rotations, Unread
from agent.connectors.files.reading import name_in_events
from agent.engine.inputs import Delivery, Idle, Input
from agent.errors import AgentError, Unavailable
from agent.formats import JSON_EVENTS, Format, Records
from agent.formats.abilities import Binary
from agent.formats.containers.compression import DAMAGE
from agent.pipeline import Pipeline
from agent.pipeline.state.contract import Changes, Entries
from agent.runtime.feeds.files.counting import Misaligned, counted_by, lost_its_place, source_entry
from agent.runtime.feeds.files.cursor import Cursor
from agent.runtime.reading.inputs import sample_of

log = logging.getLogger("agent.feed")

MARK, HISTORY = "mark", "history"

_PAUSE_SECONDS = 0.5  # of quiet, after which the last record is taken to be whole
_HANDOVER_SECONDS = 2.0  # for which a rotated file may still get lines from a writer that has not noticed
_SOON, _LATER, _UNTIL_IT_CHANGES = 0.2, 5.0, 60.0  # seconds


def file_scope(path: Path) -> str:
    return f"file {name_in_events(str(path))}"


class Follower(Input):
    def __init__(self, path: Path, pipeline: Pipeline, position: Entries) -> None:
        self._path, self._pipeline, self._stored = path, pipeline, dict(position)
        self._mark = msgspec.json.decode(position.get(MARK, "{}"), type=Mark)
        """The mark as of the last delivery."""
        self._rotations = Rotations(path, msgspec.json.decode(position.get(HISTORY, "{}"), type=History))
        if HISTORY not in position:
            self._rotations.begin(self._mark)
        self._cursor: Cursor | None = None
        self._earlier_source: Format | None = None
        """The source that reads on until the file next pauses, if today's cuts the file into other records."""
        self.loss: str | None = None
        """The latest warning that records may have been missed."""

    def take(self) -> Delivery | Idle:
        try:
            cursor = self._cursor = self._cursor or self._open()
            batches = self._read_on(cursor) if cursor else []
        except Misaligned:
            self._fall_back()
            return Idle()
        except DAMAGE as error:
            self.close()
            raise Unavailable(f"{self._path} cannot be read: {error}.") from None
        except Unavailable:
            self.close()
            raise
        return self._delivery_of(batches, cursor)

    def _delivery_of(self, batches: list[Records], cursor: Cursor | None) -> Delivery | Idle:
        if self._cursor:
            self._mark = self._cursor.mark
            if self._earlier_source and self._cursor.is_paused and batches:
                self._earlier_source = None
                self.close()
        source, name = cursor.source if cursor else JSON_EVENTS, name_in_events(str(self._path))
        is_caught_up = self._is_caught_up(cursor)
        if (changes := self._changes(cursor)) or batches:
            return Delivery(
                source, batches, name, name, {file_scope(self._path): changes}, is_caught_up=is_caught_up
            )
        return Idle(self._seconds_to_wait() if cursor is self._cursor else 0, is_caught_up)

    def _is_caught_up(self, cursor: Cursor | None) -> bool:
        """Judges by the file's size before it was read, as a busy log has always grown since."""
        if cursor is not self._cursor or not self._path.parent.is_dir():
            return False
        if cursor is None:
            return True
        return not cursor.bytes_left and (self._is_live(cursor) or not (cursor.is_packed or self.bytes_left))

    def _changes(self, cursor: Cursor | None) -> Changes:
        written = {MARK: self._mark, HISTORY: self._rotations.history}
        now = {key: msgspec.json.encode(value).decode() for key, value in written.items()}
        now |= source_entry(cursor.source) if cursor else {}
        changed = dict(now.items() - self._stored.items())
        self._stored |= changed
        return dict(changed)

    def _seconds_to_wait(self) -> float:
        """The wait may be long, as the caller watches the log's own name meanwhile."""
        if (cursor := self._cursor) is None:
            return _UNTIL_IT_CHANGES
        if not cursor.is_at_the_end:
            return 0
        if not cursor.is_paused:
            return _SOON
        is_handing_over = cursor.succeeded_at or cursor.quiet_seconds < _LATER
        return _UNTIL_IT_CHANGES if self._is_live(cursor) else _SOON if is_handing_over else _LATER

    @property
    def bytes_left(self) -> int:
        cursor, live = self._cursor, self._live_status()
        is_ahead = live and not (cursor and self._is_live(cursor))
        return (cursor.bytes_left if cursor else 0) + (live.st_size if live and is_ahead else 0)

    def _read_on(self, cursor: Cursor) -> list[Records]:
        is_live = self._is_live(cursor)
        data = cursor.more_bytes(is_live)
        if data is None:
            return self._go_on_in_its_copy(cursor)
        if data and is_live and not self._mark.has_records and self._rotations.oldest_unread():
            self.close()  # a file that has only its header looks the same after it was copied and truncated
            return []
        if data:
            return cursor.feed(data)
        if not is_live and self._is_handed_over(cursor):
            return self._hand_over(cursor)
        return cursor.pause() if cursor.quiet_seconds >= _PAUSE_SECONDS and not cursor.is_paused else []

    def _open(self) -> Cursor | None:
        mark, live = self._mark, self._live_status()
        found = self._rotations.go_to(mark)
        if mark.has_records and found:
            return self._cursor_in(found, mark)
        if mark.has_records and live is None:
            raise Unavailable(f"{self._path} has gone, and no file beside it holds what was read.")
        unread = self._rotations.oldest_unread(is_in_doubt=bool(mark.inode and not found))
        if mark.has_records:
            self._note_loss(mark)
            self._rotations.finish(mark, mark.modified)
        self._mark = Mark(inode=live.st_ino if live else 0)
        if unread:
            return self._cursor_for(unread)
        return self._cursor_in(self._path, Mark()) if live and live.st_size else None

    def _cursor_for(self, unread: Unread) -> Cursor:
        path, earlier = unread
        if not (earlier and earlier.read_to):
            return self._cursor_in(path, Mark())
        cursor = self._cursor_in(path, earlier.read_to)
        self._rotations.history.finished.remove(earlier)
        return cursor

    def _cursor_in(self, path: Path, mark: Mark) -> Cursor:
        with ExitStack() as stack:
            file = stack.enter_context(open_unpacked(path))
            if mark.has_records and not mark.is_in(file):
                raise Unavailable(f"{path} is being rotated.")
            source = self._earlier_source or self._source_for(file)
            cursor = Cursor(file, source, self._pipeline.environment.limits, mark)
            stack.pop_all()
        return cursor

    def _source_for(self, file: IO[bytes]) -> Format:
        source = self._pipeline.source_for(sample_of(start_of(file, MOST_BYTES), False), str(self._path))
        if isinstance(source, Binary):
            raise AgentError(f"{self._path}: a {source.format} file does not grow. Name its folder instead.")
        return source

    def _fall_back(self) -> None:
        self.close()
        has_fallen_back, registry = bool(self._earlier_source), self._pipeline.environment.registry
        self._earlier_source = (
            None if has_fallen_back else counted_by(self._mark.count, self._stored, registry)
        )
        if self._earlier_source is None:
            raise lost_its_place(self._path)

    def _go_on_in_its_copy(self, cursor: Cursor) -> list[Records]:
        """After a truncation, reads on in the copy that the rotation made, if there is one."""
        if not cursor.mark.has_records and self._rotations.oldest_unread():
            self.close()
            return []
        if (copy := self._rotations.go_to(replace(cursor.mark, has_records=True))) is None:
            self._note_loss(cursor.mark)
            return self._finish(cursor)
        self._move(cursor, copy)
        return []

    def _hand_over(self, cursor: Cursor) -> list[Records]:
        """Goes on to the next file, unless that is this one again, as when a folder is put back from a copy."""
        found = self._rotations.go_to(cursor.mark)
        if found == self._path and cursor.mark.has_records:
            self._move(cursor, self._path)
            return []
        return self._finish(cursor)

    def _move(self, cursor: Cursor, path: Path) -> None:
        cursor.file.close()
        cursor.go_on_in(open_unpacked(path))

    def _finish(self, cursor: Cursor) -> list[Records]:
        if cursor.is_short_of_its_mark:
            self._note_loss(cursor.mark)
        batches = [] if cursor.is_short_of_its_mark else cursor.feed(b"", final=True)
        at_its_end = replace(cursor.mark, paused_at=cursor.mark.offset, count=Count())
        self._rotations.finish(at_its_end, cursor.status.st_mtime_ns)
        self._mark, self._earlier_source = Mark(), None
        self.close()
        return batches

    def _note_loss(self, mark: Mark) -> None:
        self.loss = (
            f"{self._path} was emptied or replaced, with no copy beside it. "
            f"Whatever it had past byte {mark.offset} was not read."
        )
        log.warning("%s", self.loss)

    def _is_handed_over(self, cursor: Cursor) -> bool:
        """While the new file is empty, and for a moment after, a writer may still have the old one open."""
        live = self._live_status()
        if cursor.is_packed or self._rotations.has_unread_but(cursor.mark, cursor.status):
            return True
        if not (live and live.st_size):
            return False
        cursor.succeeded_at = cursor.succeeded_at or time.monotonic()
        return min(cursor.quiet_seconds, time.monotonic() - cursor.succeeded_at) >= _HANDOVER_SECONDS

    def _is_live(self, cursor: Cursor) -> bool:
        return (live := self._live_status()) is not None and os.path.samestat(live, cursor.status)

    def _live_status(self) -> os.stat_result | None:
        try:
            return self._path.stat()
        except FileNotFoundError:
            return None

    def close(self) -> None:
        if self._cursor:
            self._cursor.file.close()
        self._cursor = None
