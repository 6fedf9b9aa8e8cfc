"""The base classes for formats."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import Any

Fields = dict[str, Any]


class FileFormat:
    """The base of the classes in `formats.properties`. Derive yours from `LineFormat` or `RecordFormat`."""

    __slots__ = ()


class TextFormat(FileFormat):
    """What `LineFormat` and `RecordFormat` share. Each regular expression is matched at the start of a line."""

    name: str
    """What a pipeline's source gives as its `format`."""
    title: str
    """How a report's summary starts, such as "An MT940 statement"."""
    signature: str
    """A regular expression for how a file starts, below any blank lines and comments."""

    comment: str | None = None
    """A regular expression for lines that are set aside, wherever they stand."""
    line_end: str | None = None
    """What ends a line, if a line break does not."""
    text_fields: Sequence[str] = ()
    """The fields that only look like numbers, and must not be cast."""
    suffix: str | None = None
    """An output file whose name has this ending is written in this format. It needs `write`."""

    examples: Mapping[str, Sequence[Fields]] = {}
    near_misses: Sequence[str] = ()
    """Small files with their events, and files in which something must fail. `agent check` runs both."""

    def write(self, event: Fields) -> str:
        """The event as one record, with no line end after it. An exception fails the event's record."""
        raise NotImplementedError


class LineFormat(TextFormat, ABC):
    """A format in which each line is a record."""

    @abstractmethod
    def read(self, line: str) -> Fields | None:
        """The fields of a line that is not blank. None, or an exception, fails the line."""


class RecordFormat(TextFormat, ABC):
    """A format whose records have several lines, or stand under headers."""

    record_start: str | None = None
    """A regular expression for a record's first line. If it is None, any line may start a record."""
    record_end: str | None = None
    """A regular expression for a record's last line. If it is set, a record that lacks such a line fails."""
    record_lines: int | None = None
    """The number of lines in a record, if it is always the same."""
    header_start: str | None = None
    """A regular expression for a header's first line. If it is set, a record under no header fails."""
    footer_start: str | None = None
    """A regular expression for the first of some lines that are set aside. No header holds beyond them."""

    def read_header(self, lines: list[str]) -> Fields | None:
        """What `read` is to know of a header. None, or an exception, fails the header and its records."""
        return {} if len(lines) == 1 else None

    @abstractmethod
    def read(self, lines: list[str], header: Fields) -> Fields | None:
        """The fields of one record. None, or an exception, fails the record."""

    def check_footer(self, lines: list[str], header: Fields, records: list[Fields]) -> bool | None:
        """Raise, or return False, if the footer's count or total is not that of the `records` above it.

        If you define this, each header needs a footer, so a file that is cut short between two records fails.
        """
        return True
