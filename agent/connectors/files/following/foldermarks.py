"""What has been read of each file in a followed folder, also of those that have gone."""

import time
import zlib
from collections.abc import Callable, Collection

import msgspec
from msgspec import Struct, field

from agent.connectors.files.following.listing import Version
from agent.connectors.files.following.marks import Count
from agent.pipeline.state.contract import Changes, Entries

_REMEMBERED_SECONDS = 30 * 24 * 3600
_PREFIX = "file "
STARTS = (16, 64, 256, 1024, 4096)  # bytes


class FileMark(Struct):
    name: str
    version: Version
    digest: str
    """The digest of the whole file."""
    count: Count = field(default_factory=Count)
    is_done: bool = False
    has_failed: bool = False
    """Whether the rest of the file could not be read. The file is tried again if it is touched."""
    gone_at: int = 0
    starts: str = ""
    """Checksums of ever more of the file's first bytes. A file that begins with another has the other's as a prefix."""
    was_offered: bool = False
    """Whether the output was told of the file as a whole. A table has no trace of a file that 0.2.0 loaded."""

    @property
    def was_read_whole(self) -> bool:
        return self.is_done and not self.has_failed

    @property
    def key(self) -> str:
        return f"{_PREFIX}{self.digest} {self.name}"


class FolderMarks:
    def __init__(self, entries: Entries) -> None:
        self.changes: Changes = {}
        self.done: dict[str, Version] = {}
        """The files that are there and need no further look, by name."""
        self.sources = {key: text for key, text in entries.items() if not key.startswith(_PREFIX)}
        """The pipelines' sources by which the files' records were counted."""
        self._all: dict[str, FileMark] = {}
        self._by_name: dict[str, FileMark] = {}
        self._by_digest: dict[str, dict[str, FileMark]] = {}
        self._by_inode: dict[int, FileMark] = {}
        decode = msgspec.json.Decoder(FileMark).decode
        marks = [decode(text) for key, text in entries.items() if key.startswith(_PREFIX)]
        for mark in sorted(marks, key=lambda each: each.gone_at or float("inf")):
            self._add(mark)

    def _add(self, mark: FileMark) -> None:
        self._all[mark.key] = self._by_name[mark.name] = self._by_inode[mark.version.inode] = mark
        self._by_digest.setdefault(mark.digest, {})[mark.name] = mark
        if mark.is_done and not mark.gone_at:
            self.done[mark.name] = mark.version
        else:
            self.done.pop(mark.name, None)

    def named(self, name: str) -> FileMark | None:
        return self._by_name.get(name)

    def with_content(self, digest: str, is_a_copy: Callable[[str], bool]) -> FileMark | None:
        """The mark of a copy that has been read to its end, or else of the furthest. `is_a_copy` is given names."""
        copies = [each for each in self._by_digest.get(digest, {}).values() if is_a_copy(each.name)]
        whole = (each for each in reversed(copies) if each.was_read_whole)
        return next(whole, None) or max(copies, key=lambda each: each.count.records, default=None)

    def forerunners(self, name: str, version: Version) -> list[FileMark]:
        """The shorter files that this one may have grown from, where it is or after a move."""
        found = (self._by_name.get(name), self._by_inode.get(version.inode))
        return [each for each in found if each and 0 < each.version.size < version.size]

    def put(self, mark: FileMark, grown_from: FileMark | None = None) -> None:
        earlier = self._by_name.get(mark.name)
        if grown_from and grown_from.key in self._all:
            self._remove(grown_from)
        if earlier and earlier.key != mark.key and earlier.key in self._all:
            self._note_gone(earlier)
        self._add(mark)
        self.changes[mark.key] = msgspec.json.encode(mark).decode()

    def keep_source(self, entry: Entries) -> None:
        if not entry.keys() <= self.sources.keys():
            self.sources |= entry
            self.changes |= entry

    def note_present(self, names: Collection[str]) -> None:
        """Note that all other files have gone, perhaps only for a moment. They are forgotten after a month."""
        oldest = time.time() - _REMEMBERED_SECONDS
        for mark in [each for each in self._all.values() if each.gone_at or each.name not in names]:
            if mark.gone_at and mark.gone_at < oldest:
                self._remove(mark)
            else:
                self._note_gone(mark)

    def _note_gone(self, mark: FileMark) -> None:
        if not mark.gone_at:
            mark.gone_at = int(time.time())
            self.done.pop(mark.name, None)
            self.changes[mark.key] = msgspec.json.encode(mark).decode()

    def _remove(self, mark: FileMark) -> None:
        self.changes[mark.key] = None
        if self._by_name.get(mark.name) is mark:
            del self._by_name[mark.name]
            self.done.pop(mark.name, None)
        if self._by_inode.get(mark.version.inode) is mark:
            del self._by_inode[mark.version.inode]
        del self._all[mark.key]
        del self._by_digest[mark.digest][mark.name]
        if not self._by_digest[mark.digest]:
            del self._by_digest[mark.digest]


def starts_of(first_bytes: bytes) -> str:
    return "".join(f"{zlib.crc32(first_bytes[:size]):08x}" for size in STARTS if size <= len(first_bytes))
