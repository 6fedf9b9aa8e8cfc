"""The rotations of a log that need no reading, and how each is known again once it has been renamed or packed."""

import os
from collections.abc import Iterable
from typing import Self

from msgspec import Struct

from agent.connectors.files.following.marks import HEAD, Mark
from agent.values.digests import digest_of

_MOST_GONE = 100  # files that are remembered although they are not to be seen, as they may be on their way


class Finished(Struct):
    """A file that has been read, or that was there before the feed began."""

    head: str
    head_length: int
    inode: int
    modified: int
    read_to: Mark | None = None
    """Where any late lines begin, if records of the file have been read."""

    @classmethod
    def unread(cls, head: bytes | None, status: os.stat_result) -> Self:
        return cls(digest_of(head or b""), len(head or b""), status.st_ino, status.st_mtime_ns)

    @property
    def version(self) -> tuple[int, int]:
        return self.inode, self.modified

    def is_the_file_with(self, head: bytes | None) -> bool:
        """A file that has gained a late line is still this file. One that only has the same header is not."""
        if not (head and self.head_length):
            return False
        is_as_long = len(head) == self.head_length or self.read_to is not None
        return is_as_long and digest_of(head[: self.head_length]) == self.head


class History(Struct):
    finished: list[Finished] = []
    since: int = 0
    """A time in nanoseconds. Every file that was last written before it counts as read."""
    naming: str | None = None
    """A pattern for the names that the log has been seen to get."""

    def present_and_gone(self, files: Iterable[os.stat_result]) -> tuple[list[Finished], list[Finished]]:
        """A file that has been changed or packed counts as gone. The gone ones are given newest first."""
        versions = {(status.st_ino, status.st_mtime_ns) for status in files}
        gone = (each for each in self.finished if each.version not in versions)
        present = [each for each in self.finished if each.version in versions]
        return present, sorted(gone, key=lambda each: -each.modified)

    def may_be_unread(self, head: bytes | None, status: os.stat_result, is_beside_the_log: bool) -> bool:
        """A file with a known start is a copy. But two short files beside the log may be alike by chance."""
        if status.st_mtime_ns < self.since or head == b"":
            return False
        if head is None or (is_beside_the_log and len(head) < HEAD):
            return True
        return digest_of(head) not in {each.head for each in self.finished}

    def keep(self, present: list[Finished], gone: list[Finished]) -> None:
        """Remember these files; `gone` has the newest first. A dropped file still counts as read, by `since`."""
        self.since = max([self.since, *(each.modified + 1 for each in gone[_MOST_GONE:])])
        self.finished = gone[:_MOST_GONE] + present
