"""Sorting a table's rows into records and lines to set aside."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from agent.formats.reader import Reader, Records
from agent.formats.tables.cells import (
    Row,
    figure_columns,
    is_comment,
    is_word,
    table_rows,
    words_over_figures,
)
from agent.formats.tables.columns import TableColumns, keys_of
from agent.formats.tables.later import start_of
from agent.formats.tables.names import width_of
from agent.formats.tables.source import Tabular
from agent.formats.tables.start import BODY_ROWS
from agent.values.syntax import is_figure

_TOTAL = re.compile(
    r"(?i)\s*(?:grand |sub-?)?(?:totals?|sum|summe|gesamt|gesamtsumme|totaal|totale)\s*:?\s*$"
)
_MAX_FOOTER_ROWS = 30
_WORDS_OF_A_HEADER = 3  # over figures; a record may have one or two, such as `pending`
_PAST_THE_END = 1 << 62


class _OtherTable(NamedTuple):
    width: int
    line: int


class Table:
    def __init__(self, reader: Reader, source: Tabular) -> None:
        self._source = source
        self.columns = TableColumns(reader, source)
        self._figures: list[int] = []
        self._held: list[Row] = []  # a footer or another table's title, unless records follow
        self._held_may_be_a_header = False  # or it is a wordy record: the next row will tell
        self._after_gap = False
        self._other: _OtherTable | None = None

    def start(self, head: list[Row], out: Records) -> int:
        """Find the header among the first rows. Returns the number of the first line after it."""
        rows = table_rows(head, self._source.comment)
        start = start_of(rows, self._source)
        header_rows, body = rows[start.header : start.body], rows[start.body :]
        self._figures = figure_columns(body[:-1][:BODY_ROWS] or body)  # the last row may be a total
        self.columns.width = self.columns.usual_width = width_of(header_rows, body)
        self.columns.adopt(header_rows, body, out)
        if start.body == 0:
            return 1
        end = rows[start.body - 1].line + 1
        for row in head:
            if row.line < end and row.filled and row not in header_rows:
                out.put_aside(row.line, row.text, self._why_above(row))
        return next((row.line for row in head if row.line >= end), _PAST_THE_END)

    def take(self, rows: Iterable[Row], out: Records) -> None:
        columns = self.columns
        for row in rows:
            cells = row.cells
            is_full = len(cells) == len(columns.names) and cells[-1]
            is_plain = is_full and cells[0][:1].isdigit() and cells[0] not in columns.words
            if is_plain and not (self._after_gap or self._held or self._other):
                columns.record(row, out)
            elif cells[0].strip() or row.filled:
                self._sort(row, out)
                self._after_gap = False
            else:
                self._after_gap = True

    def finish(self, out: Records) -> None:
        if self._held_may_be_a_header and not all(row.is_prose for row in self._held):
            self._release(out)
        self._put_held_aside("footer", out)

    def _why_above(self, row: Row) -> str:
        if self._source.comment and row.text.startswith(self._source.comment):
            return "comment"
        return "rule" if row.is_rule else "title"

    def _sort(self, row: Row, out: Records) -> None:
        if why := self._decoration(row):
            out.put_aside(row.line, row.text, why)
        elif self._repeats_header(row, out):
            self._put_held_aside("title", out)
            out.put_aside(row.line, row.text, "repeated header")
            self._other = None
        elif self._is_in_other_table(row):
            self._put_held_aside("another table", out)
            out.put_aside(row.line, row.text, "another table")
        elif (self._held_may_be_a_header and not self._held) or (
            len(self._held) < _MAX_FOOTER_ROWS and self._may_be_a_footer(row)
        ):
            self._held.append(row)
        else:
            self._release(out)
            self.columns.record(row, out)

    def _decoration(self, row: Row) -> str | None:
        if self._source.comment and is_comment(row, self._source.comment, self.columns.width):
            return "comment"
        first = row.cells[0][:1]
        is_rule = first in "-=+|─` " and row.is_rule and (self.columns.width > 1 or first == "`")
        return "rule" if is_rule else None

    def _repeats_header(self, row: Row, out: Records) -> bool:
        """If it has the same names in another order, that order holds from here on."""
        columns = self.columns
        if not (self._after_gap or row.cells[0] in columns.words):
            return False
        if columns.width == 1 and not self._figures:
            return False  # in one column of words, the header's word is a value too
        keys = keys_of(row)
        if (
            len(columns.header) == 1
            and keys != columns.header[0]
            and sorted(keys) == sorted(columns.header[0])
        ):
            order = [columns.header[0].index(key) for key in keys]
            self._figures = [place for place, old in enumerate(order) if old in self._figures]
            columns.adopt([row], [], out)
        return keys in columns.header

    def _is_in_other_table(self, row: Row) -> bool:
        if self._other:
            self._other = None if self._resumes(row, self._other) else self._other
        elif self._held_may_be_a_header:
            self._other = _OtherTable(self.columns.width, row.line) if self._words(row) else None
        elif self._could_be_a_header(row):
            if self._is_surely_a_header(row):
                self._other = _OtherTable(len(row.cells), row.line)
            else:
                self._held_may_be_a_header = self._after_gap and self._words(row) > 0
        return self._other is not None

    def _resumes(self, row: Row, other: _OtherTable) -> bool:
        """The first table resumes only after a gap, or if the other one turns out to have no rows."""
        is_ours = len(row.cells) == self.columns.width != other.width and not self._words(row)
        return is_ours and (self._after_gap or row.line == other.line + 1)

    def _could_be_a_header(self, row: Row) -> bool:
        """Several different words, after some records and where a table could start."""
        if not self.columns.previous or not (self._is_parted or row.cells[0] in self.columns.words):
            return False
        cells = list(filter(str.strip, row.cells))
        return len(set(cells)) == len(cells) >= 2 and all(map(is_word, cells))

    def _is_surely_a_header(self, row: Row) -> bool:
        if sum(cell in self.columns.words for cell in filter(str.strip, row.cells)) >= max(2, row.filled / 2):
            return True
        words, other_shape = self._words(row), len(row.cells) != self.columns.width
        return (
            self._is_parted and words > 0 and (words >= _WORDS_OF_A_HEADER or other_shape or bool(self._held))
        )

    def _may_be_a_footer(self, row: Row) -> bool:
        """A total or a remark, which is a footer if no record follows it."""
        if self.columns.width == 1 or not self.columns.previous:
            return False
        first = row.cells[0]
        if _TOTAL.match(first):
            return 0 in self._figures or self._after_gap or row.filled < sum(map(bool, self.columns.previous))
        if 0 in self._figures and row.filled <= max(1, len(self.columns.names) / 2):
            return is_word(first)  # such as a closing balance under a column of dates
        return self._is_a_remark(row) and is_word(first)

    def _is_a_remark(self, row: Row) -> bool:
        first = row.cells[0]
        if row.filled > 1:
            if row.is_prose:
                return self._is_parted and bool(self._figures) and not any(map(is_figure, row.cells))
            is_label = 0 in self._figures or first.rstrip().endswith(":")
            return self._is_parted and len(row.cells) < self.columns.width and is_label
        is_sentence = " " in first.strip() and (" " not in self.columns.previous[0] or ":" in first)
        return self._is_parted or (len(row.cells) == 1 and is_sentence)

    @property
    def _is_parted(self) -> bool:
        """Whether a gap or a possible footer stands between the last record and this row."""
        return self._after_gap or bool(self._held)

    def _words(self, row: Row) -> int:
        return words_over_figures(row, self._figures)[0]

    def _release(self, out: Records) -> None:
        for row in self._held:
            self.columns.record(row, out)
        self._held, self._held_may_be_a_header = [], False

    def _put_held_aside(self, why: str, out: Records) -> None:
        for row in self._held:
            out.put_aside(row.line, row.text, why)
        self._held, self._held_may_be_a_header = [], False
