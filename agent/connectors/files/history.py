"""The rotations of a log that need no reading, and how each is known again once it has been renamed or packed."""

import os
from typing import Self

from msgspec import Struct

from agent.connectors.files.marks import HEAD, Mark, digest_of

_MOST_GONE = 100  # files that are remembered although they are not to be seen, as they may be on their way
_TELLING = 256  # bytes; a shorter start may be another file's by chance


class Finished(Struct):
    """A file that has been read, or that was there before the feed began."""

    head: str
    head_length: int
    inode: int
    modified: int
    has_records: bool = True
    read_to: Mark | None = None
    """Where any late lines begin."""

    @classmethod
    def unread(cls, head: bytes | None, status: os.stat_result) -> Self:
        return cls(digest_of(head or b""), len(head or b""), status.st_ino, status.st_mtime_ns)

    @property
    def version(self) -> tuple[int, int]:
        return self.inode, self.modified

    def is_the_file_with(self, head: bytes | None, status: os.stat_result) -> bool:
        """One that has had a late line is the same file. One that only has the same header is not."""
        if not (head and self.head_length):
            return False
        may_have_grown = self.has_records and (self.inode == status.st_ino or self.head_length >= _TELLING)
        is_as_long = len(head) == self.head_length or may_have_grown
        return is_as_long and digest_of(head[: self.head_length]) == self.head


class History(Struct):
    finished: list[Finished] = []
    since: int = 0
    """A time in nanoseconds. No file that was last written before it is unread."""
    naming: str | None = None
    """A pattern for the names that the log has been seen to get."""
    folder: str | None = None
    """The one beside the log that it has been seen to be moved into."""

    def may_be_unread(self, head: bytes | None, status: os.stat_result) -> bool:
        """A long file with a known start is a copy. Two short ones may be alike by chance."""
        if status.st_mtime_ns < self.since or head == b"":
            return False
        return (
            head is None or len(head) < HEAD or digest_of(head) not in {each.head for each in self.finished}
        )

    def keep(self, present: list[Finished], gone: list[Finished]) -> None:
        """`gone` has the newest first. A file that is forgotten stays read, by its time."""
        self.since = max([self.since, *(each.modified + 1 for each in gone[_MOST_GONE:])])
        self.finished = gone[:_MOST_GONE] + present
