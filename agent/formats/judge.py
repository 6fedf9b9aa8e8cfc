"""Telling a table from a log, when lines could be read as either."""

import re
from dataclasses import dataclass
from functools import cached_property

from agent.formats.format import Source
from agent.formats.logs.layout import Layout
from agent.formats.logs.walk import ANCHORS, mostly
from agent.formats.tables.cells import Row
from agent.formats.tables.delimited import Trial
from agent.values.levels import LEVEL_WORD
from agent.values.words import spread

_TIME = ANCHORS["time"]
_MILLISECONDS_AFTER_COMMA = re.compile(r":\d\d,\d{3}[ \]|]")


@dataclass
class TableClaim:
    """The best delimited reading of some lines, and how well it stands up."""

    lines: list[str]
    trial: Trial
    table: Source

    @property
    def by_blanks_alone(self) -> bool:
        """Almost any text has one column, or can be cut at its blanks or colons."""
        return self.trial.fit.width == 1 or self.table.delimiter in (" ", ":")

    @property
    def is_clear(self) -> bool:
        return bool(
            self._header
            and len(self._header.cells) > 1
            and not self.by_blanks_alone
            and self.trial.fit.regular > 0.7
        )

    @property
    def may_be_aligned(self) -> bool:
        first, delimiter = self.lines[0], self.table.delimiter
        aligned_header = (
            bool(delimiter and delimiter not in first) and len(re.findall(r"\S {2,}\S", first)) >= 2
        )
        return self.by_blanks_alone or self.trial.fit.regular < 0.7 or aligned_header

    @property
    def is_prose(self) -> bool:
        """Lines of several words each, with no short one at the top that could be a column's name."""
        fit = self.trial.fit
        if not (fit.width == 1 or fit.regular < (0.9 if self.by_blanks_alone else 0.7)):
            return False
        wordy = mostly((len(line.split()) > 3 for line in self.lines), 0.5) and len(self.lines[0].split()) > 3
        return wordy and not any(line[0] == '"' for line in self.lines)

    def loses_to(self, layout: Layout, fixed: Source | None) -> bool:
        """Without a header, a table needs regular rows in which no time or level shares its cell with text."""
        fit = self.trial.fit
        if fixed:
            if layout.share < 0.95 and not any(line[0] in " \t" for line in self.lines):
                return False  # every line is a row, but only some have a time
            return not fixed.header_rows or fixed.skip_rows > 0 or self._starts_with_a_record
        if self.by_blanks_alone:
            is_named = self._header and (fit.width > 1 or len(self._header.text.split()) <= 3)
            return not (is_named and fit.regular > 0.95)
        if not (layout.has("time") or layout.has("level")):
            return fit.regular < 0.9
        body = spread(self._rows[self.table.header_rows :], 20)
        opens_with_time = mostly((_TIME.match(row.text.lstrip("[ ")) for row in body), 0.5)
        if (
            self.table.delimiter == "|"
            and opens_with_time
            and mostly((row.cells[-1].count(" ") > 1 for row in body), 0.5)
        ):
            return True  # a message comes last, and may hold the delimiter
        level_is_cell = mostly(
            (any(LEVEL_WORD.fullmatch(cell.strip()) for cell in row.cells) for row in body), 0.8
        )
        if layout.has("level") and (layout.has("time") or self._starts_with_a_record):
            return not level_is_cell or (layout.has("time") and self.table.delimiter not in (",", ";"))
        time_is_cut = self.table.delimiter == "," and mostly(
            (_MILLISECONDS_AFTER_COMMA.search(row.text) for row in body), 0.5
        )
        return (
            fit.regular < 0.9
            or time_is_cut
            or mostly((any(map(_has_time_and_words, row.cells)) for row in body), 0.5)
        )

    @cached_property
    def _rows(self) -> list[Row]:
        return [row for row in self.trial.rows if row.line > self.table.skip_rows and row.filled]

    @cached_property
    def _starts_with_a_record(self) -> bool:
        return bool(_TIME.search(self.lines[0][:400]) or LEVEL_WORD.match(self.lines[0].lstrip("[")))

    @cached_property
    def _header(self) -> Row | None:
        """The header's first row, unless that could as well be a log's record."""
        if not (self.table.header_rows and self._rows) or _TIME.search(self._rows[0].text[:400]):
            return None
        first = self._rows[0]
        has_level_beside_text = not LEVEL_WORD.fullmatch(first.cells[0].strip())
        return (
            None
            if self._starts_with_a_record and has_level_beside_text and not self.table.skip_rows
            else first
        )


def _has_time_and_words(cell: str) -> bool:
    rest, times = _TIME.subn(" ", cell[:400], count=1)
    return times > 0 and ":" in cell and len(re.findall(r"[^\W\d]{2,}", rest)) >= 2
