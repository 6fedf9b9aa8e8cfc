"""Cutting lines into records, headers and the rest, as a user's format declares them."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from enum import Enum

from agent.sdk import LineFormat, RecordFormat

_LONGEST_TITLE = 10  # lines


class Kind(Enum):
    RECORD = "record"
    CUT_SHORT = "a record that lacks its end"
    HEADER = "header"
    STRAY = "lines that belong to nothing"
    # These are set aside, with their value as the reason.
    TITLE = "title"
    COMMENT = "comment"
    FOOTER = "footer"


@dataclass
class Block:
    kind: Kind
    number: int
    """The number of the block's first line."""
    lines: list[str]
    size: int = 0


def matches(pattern: str | None, line: str) -> bool:
    return pattern is not None and re.match(pattern, line) is not None


class Cutter:
    """A block goes on until its declared end, or else until the next block starts."""

    def __init__(self, plugin: LineFormat | RecordFormat) -> None:
        self._comment = plugin.comment
        self._starts: dict[Kind, str | None] = {Kind.RECORD: None}
        self._end: str | None = None
        self._length: int | None = 1
        if isinstance(plugin, RecordFormat):
            self._starts = {
                Kind.HEADER: plugin.header_start,
                Kind.FOOTER: plugin.footer_start,
                Kind.RECORD: plugin.record_start,
            }
            self._end, self._length = plugin.record_end, plugin.record_lines
        self._is_at_the_top = True
        self.open: Block | None = None

    def take(self, line: str, number: int) -> Iterator[Block]:
        """The blocks that this line completes."""
        if self.open and self.open.kind is Kind.RECORD and self._length:
            pass  # the record's lines are counted, whatever they look like
        elif line.strip() and matches(self._comment, line):
            yield Block(Kind.COMMENT, number, [line])
            return
        elif line.strip() and (kind := self._started_by(line)):
            yield from self._close(kind)
            self.open = Block(kind, number, [])
        if self.open:
            self.open.lines.append(line)
            self.open.size += len(line) + 1
            if self._is_complete(self.open):
                yield self._taken(self.open, Kind.RECORD)
            elif line.strip() and matches(self._end, line) and len(self.open.lines) > 1:
                # A record whose start is damaged must not vanish into a header or a footer.
                yield self._taken(self.open, Kind.STRAY)

    def finish(self) -> Iterator[Block]:
        """The end of the file serves as the blank line that ends a record."""
        if self.open and self.open.kind is Kind.RECORD and matches(self._end, ""):
            yield self._taken(self.open, Kind.RECORD)
        yield from self._close(None)

    def _started_by(self, line: str) -> Kind | None:
        if declared := next((kind for kind, start in self._starts.items() if matches(start, line)), None):
            return declared
        # With no pattern for its start, a record follows a header or a footer of one line.
        if self._starts[Kind.RECORD] is None:
            return None if self.open and self.open.kind is Kind.RECORD else Kind.RECORD
        return None if self.open else Kind.STRAY

    def _is_complete(self, block: Block) -> bool:
        is_at_its_end = len(block.lines) == self._length or matches(self._end, block.lines[-1])
        return block.kind is Kind.RECORD and is_at_its_end

    def _close(self, following: Kind | None) -> Iterator[Block]:
        if not (block := self.open):
            return
        has_a_declared_end = self._end is not None or self._length is not None
        is_a_title = self._is_at_the_top and following is Kind.HEADER and len(block.lines) <= _LONGEST_TITLE
        if block.kind is Kind.RECORD and has_a_declared_end:
            yield self._taken(block, Kind.CUT_SHORT)
        else:
            yield self._taken(block, Kind.TITLE if block.kind is Kind.STRAY and is_a_title else block.kind)

    def _taken(self, block: Block, kind: Kind) -> Block:
        """Close the block as one of this kind. Blank lines at its end are dropped, unless its lines are counted."""
        while not (self._length or block.lines[-1].strip()):
            block.lines.pop()
        block.kind, self.open, self._is_at_the_top = kind, None, False
        return block
