"""One file of a followed folder: finding out how much of it has been read before, and reading the rest."""

import hashlib
import os
import time
from collections.abc import Generator, Iterator
from pathlib import Path
from typing import IO

from msgspec.structs import replace

from agent.connectors.files.following.foldermarks import STARTS, FileMark, FolderMarks, starts_of
from agent.connectors.files.following.listing import Version
from agent.connectors.files.following.marks import Count
from agent.connectors.files.reading import name_in_events
from agent.engine.inputs import NOTHING, Begins, Delivery, Ends, Idle, Turn
from agent.engine.loads import Load, Verdict
from agent.errors import LimitError, SourceError
from agent.formats import JSON_EVENTS, Format, Records
from agent.formats.abilities import Binary, Envelope, WholeLines
from agent.formats.containers.compression import SIGNATURE_BYTES, SIGNATURES, decompressed
from agent.formats.containers.folders import partitions_in
from agent.formats.documents.nested import Nested
from agent.formats.reader import PIECE
from agent.pipeline import Pipeline
from agent.runtime.feeds.files.counting import (
    Misaligned,
    Overlap,
    RecordCounter,
    counted_by,
    lost_its_place,
    source_entry,
)
from agent.runtime.reading.inputs import records_of
from agent.runtime.reading.sourcefiles import Reread, measured, source_file

_STALL_SECONDS = 10.0  # of quiet, after which an end that may have been cut is taken for the file's own
_LOOK_SECONDS = 0.5
_BATCHES_A_TURN, _PIECES_HASHED_A_TURN = 8, 128
_WAS_CUT = (
    "the file grew after it was read, so this record may have come out cut short, and now comes again. "
    "Remove its first copy, and upload under a name that ends in .part"
)

Turns = Iterator[Turn]


class FolderFile:
    def __init__(
        self, file: IO[bytes], path: Path, name: str, marks: FolderMarks, pipeline: Pipeline
    ) -> None:
        self._file, self._marks, self._pipeline = file, marks, pipeline
        self._shown = name_in_events(str(path))
        self._mark = FileMark(name, Version.of(os.fstat(file.fileno())), "")
        self._mark.starts = starts_of(self._bytes_at(0, STARTS[-1]))
        self._grown_from: FileMark | None = None
        file_facts = source_file(str(path), name, pipeline)
        self.load = Load(file_facts, Reread(str(path), file_facts, pipeline))
        self._count_at_the_end: Count | None = None

    @property
    def version(self) -> Version:
        return self._mark.version

    def turns(self) -> Turns:
        earlier = yield from self._recognise()
        same = earlier if earlier and earlier.was_read_whole and not self._grown_from else None
        self._mark.was_offered = same.was_offered if same else True
        if same and self._is_the_very_file(same):
            self._put(same.count, is_done=True)
        elif self._pipeline.left_out(self._shown):
            yield from self._read(None, Count(), has_grown=False)
        elif earlier or not self._may_be_half_uploaded_again or (yield from self._stays_as_it_is()):
            yield from self._offer(None if same else earlier, same)

    def _offer(self, begun: FileMark | None, same: FileMark | None) -> Turns:
        """Offers the file as a load. `begun` is the mark of its start, if that was read; `same` that of a copy."""
        self._describe(begun, same)
        yield Begins(self.load)
        if self.load.is_wanted:
            yield from self._read_by_either_source(
                begun.count if begun else Count(), bool(begun and begun.was_read_whole)
            )
            yield from self._end()
        elif self.load.verdict.fate == "skipped":
            self._put(same.count if same else Count(), is_done=True)

    def _is_the_very_file(self, same: FileMark) -> bool:
        """Whether the file has only been moved, or its folder was away. A move onto another's name is a change."""
        named = self._marks.named(self._mark.name)
        if named and named.digest != same.digest:
            return False
        now, before = self.version, (named or same).version
        return (before.inode, before.modified) == (now.inode, now.modified)

    def _describe(self, begun: FileMark | None, same: FileMark | None) -> None:
        file, named = self.load.file, self._marks.named(self._mark.name)
        file.digest, file.size = self._mark.digest, self.version.size
        file.same_as = same.name if same and same.count.records else None
        file.is_partial = bool(self._grown_from or (begun and begun.count.records))
        if self._grown_from:
            file.previous, file.has_grown = self._grown_from.digest, True
        elif named and named.digest != file.digest:
            file.previous = named.digest
            file.predates_ledger = bool(named.count.records and not named.was_offered)

    def _read_by_either_source(self, count: Count, has_grown: bool) -> Turns:
        """Reads by today's source; or by the one that counted the records, if today's finds others."""
        earlier = counted_by(count, self._marks.sources, self._pipeline.environment.registry)
        for source in [None, earlier] if earlier else [None]:
            try:
                return (yield from self._read(source, count, has_grown))
            except Misaligned:
                continue
        raise lost_its_place(self._shown)

    def _end(self) -> Turns:
        load, count = self.load, self._count_at_the_end
        if load.is_wanted and (count is None or (load.is_whole and self._has_changed)):
            load.verdict = Verdict(
                "skipped", "it changed while it was read, and will be read when it is quiet"
            )
        yield Ends(load)
        if load.is_whole and load.is_wanted and count is not None:
            self._put(count, is_done=True)
            yield NOTHING

    @property
    def _has_changed(self) -> bool:
        now = Version.of(os.fstat(self._file.fileno()))
        return (now.size, now.modified) != (self.version.size, self.version.modified)

    @property
    def _may_be_half_uploaded_again(self) -> bool:
        """Whether the file is shorter than the last file of its name, and starts as that did."""
        now, before = self._mark, self._marks.named(self._mark.name)
        if not (before and now.starts):
            return False
        return before.version.size > now.version.size and before.starts.startswith(now.starts)

    def _recognise(self) -> Generator[Idle, None, FileMark | None]:
        """Hashes the file, and finds the mark of one with the same bytes, or of one that it has grown from."""
        mark = self._mark
        if (named := self._marks.named(mark.name)) and named.version == mark.version:
            mark.digest = named.digest
            return named
        digest, start = hashlib.sha256(), 0
        forerunners = self._marks.forerunners(mark.name, mark.version)
        for end in sorted({mark.version.size, *(each.version.size for each in forerunners)}):
            for number, piece in enumerate(self._pieces(start, end), start=1):
                digest.update(piece)
                if not number % _PIECES_HASHED_A_TURN:
                    yield Idle()
            mark.digest, start = digest.hexdigest()[:32], end
            self._grown_from = next(
                (each for each in forerunners if each.digest == mark.digest), self._grown_from
            )
        if same := self._marks.with_content(mark.digest, self._is_in_its_partition):
            self._grown_from = None
        return same or self._grown_from

    def _is_in_its_partition(self, name: str) -> bool:
        """The same bytes under `country=FR/` are other records than under `country=DE/`."""
        source = self._pipeline.document.source
        has_none = source is not None and not source.partitions
        return has_none or partitions_in(name) == partitions_in(self._mark.name)

    def _read(self, source: Format | None, count: Count, has_grown: bool) -> Turns:
        """Reads by the pipeline's source, unless another is given. What came before any damage is delivered first."""
        try:
            source, batches = self._batches(self._mark.version.size, source)
        except (SourceError, LimitError) as error:
            return (yield from self._fail(error, count))
        counter = Overlap(self._shorter(source), source) if has_grown else RecordCounter(count, source)
        self._marks.keep_source(source_entry(source))
        for turn, damage, is_last in _in_turns(measured(batches, self.load.file)):
            if is_last and not damage and turn and self._may_end_too_soon(turn[-1], source):
                yield from self._deliver(turn[:-1], source, counter)
                if not (yield from self._stays_as_it_is()):
                    return
                turn = turn[-1:]
            yield from self._deliver(turn, source, counter, is_last and not damage)
            if damage:
                yield from self._fail(damage, counter.count if counter.has_caught_up else count)

    def _deliver(
        self, turn: list[Records], source: Format, counter: RecordCounter, is_done: bool = False
    ) -> Turns:
        batches = list(map(counter.new_in, turn))
        if is_done:
            counter.check_caught_up()
        if not counter.has_caught_up:
            yield Idle()
            return
        if isinstance(counter, Overlap) and counter.cut is not None:
            batches.insert(0, _failure(counter.cut, _WAS_CUT, _WAS_CUT))
            counter.cut = None
        self._count_at_the_end = counter.count if is_done else None
        if not self.load.is_whole:
            self._put(counter.count, is_done)
        yield Delivery(source, batches, self._shown, self._shown)

    def _fail(self, error: Exception, count: Count) -> Turns:
        if not (yield from self._stays_as_it_is()):
            return
        self._count_at_the_end = count
        if self.load.is_whole:
            self.load.hold_as_damaged(error)
        else:
            self._put(count, is_done=True, has_failed=True)
            yield unreadable(self._shown, error, count.records)

    def _may_end_too_soon(self, last: Records, source: Format) -> bool:
        """Whether an upload that has stalled could have given this last batch."""
        is_packed = last.file or self._bytes_at(0, SIGNATURE_BYTES).startswith(SIGNATURES)
        if not last.inputs or isinstance(source, Binary) or is_packed:
            return False
        is_damaged = len(last.inputs) - 1 in last.faults or last.mended  # as by a quote that is still open
        if is_damaged or isinstance(source, WholeLines | Envelope):
            return True
        ending = self._bytes_at(max(0, self._mark.version.size - 2), 2)  # a line break has two in UTF-16
        return not (isinstance(source, Nested) or ending.removesuffix(b"\0").endswith(b"\n"))

    def _stays_as_it_is(self) -> Generator[Idle, None, bool]:
        """Waits until the file has been quiet for longer than an upload stalls."""
        while not self._has_changed:
            if abs(time.time() - self.version.changed / 1e9) >= _STALL_SECONDS:
                return True
            yield Idle(_LOOK_SECONDS)
        return False

    def _put(self, count: Count, is_done: bool, has_failed: bool = False) -> None:
        mark = replace(self._mark, count=count, is_done=is_done, has_failed=has_failed)
        self._marks.put(mark, self._grown_from)

    def _batches(self, size: int, source: Format | None) -> tuple[Format, Iterator[Records]]:
        pieces = decompressed(self._pieces(0, size))
        source, batches = records_of(self._pipeline, pieces, self._shown, source)
        return source, filter(None, batches)

    def _shorter(self, source: Format) -> Iterator[Records]:
        assert self._grown_from
        yield from self._batches(self._grown_from.version.size, source)[1]

    def _pieces(self, start: int, end: int) -> Iterator[bytes]:
        while start < end and (piece := self._bytes_at(start, min(PIECE, end - start))):
            start += len(piece)
            yield piece

    def _bytes_at(self, start: int, size: int) -> bytes:
        self._file.seek(start)
        return self._file.read(size)


def _in_turns(batches: Iterator[Records]) -> Iterator[tuple[list[Records], Exception | None, bool]]:
    """Gives some batches at a time, with any damage that follows them, and whether they are the last."""
    turn: list[Records] = []
    try:
        for records in batches:
            if len(turn) == _BATCHES_A_TURN:
                yield turn, None, False
                turn = []
            turn.append(records)
    except (SourceError, LimitError) as damage:
        yield turn, damage, True
    else:
        yield turn, None, True


def unreadable(name: str, error: object, index: int) -> Delivery:
    """One failure stands for the rest of the file, so that it does not hold up the others."""
    why = f"the file cannot be read from here on: {str(error).rstrip('.')}"
    return Delivery(JSON_EVENTS, [_failure(index, why, "the file cannot be read")], name, name)


def _failure(index: int, message: str, redacted: str) -> Records:
    out = Records(index)
    out.fail("", message, redacted)
    return out
