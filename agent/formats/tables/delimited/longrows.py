"""Rows with more cells than their header. The further cells may be columns, R's row names, or parts of a value.

In `Smith, John,Leeds` and `van,21,50` a value holds the delimiter, and the cells after it have shifted.
"""

import re
from functools import cached_property
from itertools import pairwise
from typing import Any

from agent.formats.format import SourceQuestion
from agent.formats.tables.cells import Row, column_of, figure_columns, is_word, usual_width, word_columns
from agent.formats.tables.delimited.overflow import joined_at
from agent.formats.tables.names import header_texts, lacks_one_cell, start_with_quotes, unique_names
from agent.formats.tables.source import Tabular, is_a_habit

Choice = tuple[str, dict[str, Any]]

_NUMBER = re.compile(
    r"[-+(]?[$£€]? ?(?:[0-9]+|[0-9]{1,3}(?:\.[0-9]{3})+),(?:[0-9]+|[0-9]{3}\.[0-9]+) ?[)%$£€]?"
)
_MOST_COLUMNS_OFFERED = 8
_ROWS_SEEN = 50


class LongRows:
    def __init__(self, header_rows: list[Row], body: list[Row], delimiter: str) -> None:
        self._header_rows, self._body, self._delimiter = header_rows, body, delimiter
        self._header = header_texts(header_rows)
        self._width = len(self._header)
        self._fitting = [row for row in body if len(row.cells) == self._width]
        self._in_use = max((row.span for row in header_rows + self._fitting), default=0)
        """The number of the header's cells that are not padding."""
        self._long: list[Row] = []
        self.others: list[Row] = []
        for row in body:
            (self._long if self._is_long(row) else self.others).append(row)

    def _is_long(self, row: Row) -> bool:
        """Blank cells at a row's end are padding, unless the row has shifted and its last value is blank."""
        if not len(row.cells) > self._width > 0:
            return False
        if row.span > self._in_use:
            return True
        if not row.span == self._width == len(row.cells) - 1:
            return False
        shows_no_padding = bool(self._fitting) or len(self._before_a_blank(row)) < self._width - 1
        is_text_torn = shows_no_padding and self._has_torn_text(row)
        return is_text_torn or (self._last_may_be_blank and self._seems_shifted(row))

    @cached_property
    def _last_may_be_blank(self) -> bool:
        """Where other rows end in a figure every time, a blank after one is a delimiter too many."""
        figures, _ = self._kinds
        is_always_a_figure = self._width - 1 in figures and all(
            row.cells[-1].strip() for row in self._fitting
        )
        return len(self._fitting) > 1 and not is_always_a_figure

    def seem_shifted(self) -> bool:
        """Whether most long rows show some sign that a value holds the delimiter."""
        seen = self._long[:_ROWS_SEEN]
        is_as_r_writes = self._may_have_row_names and start_with_quotes(self._header_rows + seen)
        return not is_as_r_writes and 2 * sum(map(self._seems_shifted, seen)) > len(seen)

    def _seems_shifted(self, row: Row) -> bool:
        return self._has_torn_text(row) or self._clashes(row) or bool(self._torn_numbers(row))

    def _has_torn_text(self, row: Row) -> bool:
        return any(is_word(row.cells[place + 1]) for place in self._before_a_blank(row))

    def _clashes(self, row: Row) -> bool:
        return row.clashes_with(*self._kinds)

    @cached_property
    def _kinds(self) -> tuple[list[int], list[int]]:
        """The places of figures and of words in the rows that end where the header does. One may be damage."""
        whole = [row for row in self._body if len(row.cells) >= self._width and row.span <= self._in_use]
        whole = (self._fitting if len(self._fitting) > 1 else whole)[:_ROWS_SEEN]
        return (figure_columns(whole), word_columns(whole)) if len(whole) > 1 else ([], [])

    def _before_a_blank(self, row: Row) -> list[int]:
        """The places of the cells that the next cell goes on from after a blank, as in `Smith, John`."""
        following = [] if self._are_cells_padded else row.cells[1 : self._width + 1]
        return [place for place, cell in enumerate(following) if cell[:1] == " "]

    @cached_property
    def _are_cells_padded(self) -> bool:
        return any(cell[:1] == " " for row in self._header_rows + self._fitting for cell in row.cells)

    def _torn_numbers(self, row: Row) -> list[int]:
        """The places of the cells that make one number with the next. Any two whole numbers do, as in `6,160`."""
        pairs = enumerate(map(",".join, pairwise(row.cells[: self._width + 1])))
        places = [place for place, text in pairs if _NUMBER.fullmatch(text) and text in row.text]
        if len(row.cells) > self._width + 1:  # one join would not show where the other cells belong
            return places
        return [place for place in places if not self._clashes(joined_at(place, self._width, row, ","))]

    @cached_property
    def _may_have_row_names(self) -> bool:
        first_cells = column_of(self._body, 0)
        return lacks_one_cell(self._header, self._body) and len(set(first_cells)) == len(first_cells)

    def question(self, source: Tabular) -> SourceQuestion | None:
        """A few long rows that fail are damage, and need no question."""
        columns, names = source.columns or [], unique_names(self._header[: self._in_use])
        do_fail = len(columns) <= self._in_use and source.long_rows == "error"
        if not self._long or (do_fail and not is_a_habit(len(self._long), len(self._body))):
            return None
        damage: Choice = ("Damage: such rows fail", {"columns": names, "long_rows": "error"})
        further: Choice = ("Further columns, with no name", {"columns": names, "long_rows": "keep"})
        row_names: Choice = ("The first cell names its row, as in R", {"row_names": True})
        in_use = damage if do_fail else row_names if columns[1:] == names else further
        others = [*self._overflows(names), further, *[row_names] * self._may_have_row_names, damage]
        first = self._long[0]
        return SourceQuestion(
            f"Line {first.line} has {len(first.cells)} cells, but the header has {self._width}. "
            "What are the further cells of such rows?",
            [in_use, *(choice for choice in others if choice is not in_use)],
        )

    def _overflows(self, names: list[str]) -> list[Choice]:
        """The columns that may hold the delimiter: those that show a sign of it, or else all that hold words."""
        row = self._long[0]
        places = self._before_a_blank(row) or self._torn_numbers(row)
        places = places or [place for place in range(self._width) if all(map(is_word, row.cells[place:][:2]))]
        places = [place for place in places if place < len(names)][-_MOST_COLUMNS_OFFERED:]
        # Padding counts as columns, or it would be joined to the value too.
        width = max(self._width, usual_width(self.others) if self.others else 0)
        padded = {"columns": unique_names(names + [""] * (width - len(names)))} if width > len(names) else {}
        values = {place: joined_at(place, width, row, self._delimiter).cells[place] for place in places}
        return [
            (f"Part of {names[place]}, as in {values[place]}", {"overflow": names[place]} | padded)
            for place in places
            if len(row.cells) > width
        ]
