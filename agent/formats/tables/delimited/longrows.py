"""Rows with more cells than their header. The further cells may be columns, R's row names, or parts of a value.

In `Smith, John,Leeds` and `van,21,50` a value holds the delimiter, and the cells after it have shifted.
"""

import re
from functools import cached_property
from itertools import pairwise
from typing import Any

from agent.formats.format import SourceQuestion
from agent.formats.tables.cells import Row, column_of, figure_columns, is_word, word_columns
from agent.formats.tables.delimited.overflow import joined_at
from agent.formats.tables.names import (
    ROW_NAMES,
    header_texts,
    lacks_one_cell,
    start_with_quotes,
    unique_names,
)
from agent.formats.tables.source import Tabular, is_a_habit

Choice = tuple[str, dict[str, Any]]

_WHOLE = r"[-+(]?[$£€]? ?(?:[0-9]+|[0-9]{1,3}(?:\.[0-9]{3})+)"
_NUMBER = re.compile(_WHOLE + r",(?:[0-9]+|[0-9]{3}\.[0-9]+) ?[)%$£€]?")
_THOUSANDS_OR_CENTS = re.compile(_WHOLE + r",(?:[0-9]{2}|[0-9]{3}(?:\.[0-9]+)?)")
_MOST_COLUMNS_OFFERED = 4
_ROWS_SEEN = 50


class LongRows:
    def __init__(self, header_rows: list[Row], body: list[Row], delimiter: str) -> None:
        self._header_rows, self._body, self._delimiter = header_rows, body, delimiter
        self._header = header_texts(header_rows)
        self._width = len(self._header)
        self._named = max((row.span for row in header_rows), default=0)
        self._long = [row for row in body if self._is_long(row)]
        self.others = [row for row in body if not self._is_long(row)]

    def _is_long(self, row: Row) -> bool:
        """Blank cells at the end of a row may be padding."""
        return len(row.cells) > self._width > 0 and row.span > self._named

    def seem_shifted(self) -> bool:
        """Whether most long rows show some sign that a value holds the delimiter."""
        if not (seen := self._long[:_ROWS_SEEN]):
            return False
        if self._may_have_row_names and start_with_quotes(self._header_rows + seen):  # as R writes them
            return bool(set.intersection(*map(self._torn_amounts, seen)))
        signs = (self._clashes(row) or self._torn_texts(row) or self._torn_numbers(row) for row in seen)
        return 2 * sum(map(bool, signs)) > len(seen)

    def _clashes(self, row: Row) -> bool:
        """Whether a word stands where the rows that fit have figures, or a figure where they have words."""
        figures, words = self._kinds
        return row.count_words(figures) > 0 or row.count_figures(words) > 0

    @cached_property
    def _kinds(self) -> tuple[list[int], list[int]]:
        """The places of figures and of words in the rows that fit the header. One such row may be damage."""
        whole = [row for row in self.others if len(row.cells) >= self._width][:_ROWS_SEEN]
        return (figure_columns(whole), word_columns(whole)) if len(whole) > 1 else ([], [])

    def _torn_texts(self, row: Row) -> list[int]:
        """The places of the cells that the next cell goes on from, after a blank, as in `Smith, John`."""
        has_spaced_names = any(cell[:1] == " " for each in self._header_rows for cell in each.cells)
        following = [] if has_spaced_names else row.cells[1 : self._width + 1]
        return [place for place, cell in enumerate(following) if cell[:1] == " " and is_word(cell)]

    def _torn_numbers(self, row: Row) -> list[int]:
        """The places of the cells that make one number with the next. Any two whole numbers do, as in `6,160`."""
        has_more_tears = len(row.cells) > self._width + 1
        return [
            place
            for place, text in self._unquoted_pairs(row)
            if _NUMBER.fullmatch(text)
            and (has_more_tears or not self._clashes(joined_at(place, self._width, row, ",")))
        ]

    def _torn_amounts(self, row: Row) -> set[int]:
        return {place for place, text in self._unquoted_pairs(row) if _THOUSANDS_OR_CENTS.fullmatch(text)}

    def _unquoted_pairs(self, row: Row) -> list[tuple[int, str]]:
        """Each two neighbouring cells that the row has with a bare comma between them, by the first one's place."""
        pairs = enumerate(map(",".join, pairwise(row.cells[: self._width + 1])))
        return [(place, text) for place, text in pairs if text in row.text]

    @cached_property
    def _may_have_row_names(self) -> bool:
        first_cells = column_of(self._body, 0)
        return lacks_one_cell(self._header, self._body) and len(set(first_cells)) == len(first_cells)

    def question(self, source: Tabular) -> SourceQuestion | None:
        """A few long rows that fail are damage, and need no question."""
        columns, names = source.columns or [], unique_names(self._header)
        do_fail = len(columns) <= self._width and source.long_rows == "error"
        if not self._long or (do_fail and not is_a_habit(len(self._long), len(self._body))):
            return None
        damage: Choice = ("Damage: such rows fail", {"columns": names, "long_rows": "error"})
        further: Choice = ("Further columns, with no name", {"columns": names, "long_rows": "keep"})
        row_names: Choice = ("The first cell names its row, as in R", {"columns": [ROW_NAMES, *names]})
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
        places = self._torn_texts(row) or self._torn_numbers(row)
        places = places or [place for place in range(self._width) if all(map(is_word, row.cells[place:][:2]))]
        padded = {"columns": names} if self._named < self._width else {}  # so that padding is not joined
        values = {place: joined_at(place, self._width, row, self._delimiter).cells[place] for place in places}
        return [
            (f"Part of {names[place]}, as in {values[place]}", {"overflow": names[place]} | padded)
            for place in places[:_MOST_COLUMNS_OFFERED]
        ]
