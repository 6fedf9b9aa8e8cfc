"""Rows with more cells than their header. The further cells may be columns, R's row names, or parts of a value."""

from collections import Counter
from collections.abc import Callable
from functools import cached_property
from typing import Any

from agent.formats.format import SourceQuestion
from agent.formats.tables.cells import Row, column_of, is_word, usual_width
from agent.formats.tables.delimited.overflow import joined_at
from agent.formats.tables.delimited.shifts import ROWS_SEEN, ShiftSigns, could_be_torn
from agent.formats.tables.names import header_texts, lacks_one_cell, start_with_quotes, unique_names
from agent.formats.tables.padding import widths_that_are_padded
from agent.formats.tables.source import Tabular, is_a_habit
from agent.values.names.words import counted

Choice = tuple[str, dict[str, Any]]

_MOST_COLUMNS_OFFERED = 8


def shifted_lines(
    header_rows: list[Row], body: list[Row], source: Tabular, delimiter: str, is_joined: bool
) -> set[int]:
    """The lines whose cells seem to have moved. `is_joined` if the source says which column holds the delimiter."""
    unnamed = _under_blank_headers(header_rows, body, source, delimiter)
    if unnamed and unnamed.seem_shifted():
        return unnamed.lines()
    long_rows = LongRows(header_rows, body, source, delimiter)
    return long_rows.lines() if is_joined or long_rows.seem_shifted() else set()


def about_long_rows(
    header_rows: list[Row], body: list[Row], source: Tabular, delimiter: str
) -> SourceQuestion | None:
    unnamed = _under_blank_headers(header_rows, body, source, delimiter)
    if unnamed and (unnamed.seem_shifted() or unnamed.show_signs()):
        return unnamed.question()
    return LongRows(header_rows, body, source, delimiter).question()


def _under_blank_headers(
    header_rows: list[Row], body: list[Row], source: Tabular, delimiter: str
) -> "LongRows | None":
    """A spreadsheet that saves a file with long rows pads the header and the other rows to their width."""
    named = max((row.span for row in header_rows), default=0)
    width = len(header_texts(header_rows))
    if not any(named < row.span <= len(row.cells) <= width for row in body):
        return None
    return _UnderBlankHeaders(_cut_at(named, header_rows), _cut_at(named, body), source, delimiter)


def _cut_at(width: int, rows: list[Row]) -> list[Row]:
    """The rows without their blank cells past this width."""
    return [row._replace(cells=row.cells[: max(width, row.span)]) for row in rows]


class LongRows:
    def __init__(self, header_rows: list[Row], body: list[Row], source: Tabular, delimiter: str) -> None:
        self._header_rows, self._body, self._source, self._delimiter = header_rows, body, source, delimiter
        self._header = header_texts(header_rows)
        self._width = len(self._header)
        self._signs = ShiftSigns(header_rows, body, self._width)
        self._long: list[Row] = []
        self._others: list[Row] = []
        for row in body:
            (self._long if self._is_long(row) else self._others).append(row)

    def _is_long(self, row: Row) -> bool:
        """Blank cells at a row's end are padding, unless they are quoted or the row has shifted."""
        if not len(row.cells) > self._width > 0:
            return False
        is_quoted = row.text.endswith(f'{self._delimiter}""') and self._may_have_row_names
        return row.span > self._signs.in_use or is_quoted or self._signs.ends_in_a_blank_value(row)

    def lines(self) -> set[int]:
        return {row.line for row in self._long + self._like_long_rows()}

    def _like_long_rows(self) -> list[Row]:
        """The rows that end in a blank, but have as many cells as many long rows, and a sign of a shift."""
        counts = Counter(len(row.cells) for row in self._long)
        widths = {width for width, count in counts.items() if is_a_habit(count, len(self._body))}
        widths -= widths_that_are_padded(self._others, self._signs.in_use)
        return [row for row in self._others if len(row.cells) in widths and self._signs.any_in(row)]

    def show_signs(self) -> bool:
        return self._most_have(self._signs.any_in)

    def seem_shifted(self) -> bool:
        first_rows = self._header_rows + self._long[:ROWS_SEEN]
        is_as_r_writes = self._may_have_row_names and start_with_quotes(first_rows)
        return not is_as_r_writes and self.show_signs()

    def _most_have(self, sign: Callable[[Row], bool]) -> bool:
        seen = self._long[:ROWS_SEEN]
        return 2 * sum(map(sign, seen)) > len(seen)

    @cached_property
    def _may_have_row_names(self) -> bool:
        first_cells = column_of(self._body, 0)
        return lacks_one_cell(self._header, self._body) and len(set(first_cells)) == len(first_cells)

    def question(self) -> SourceQuestion | None:
        """A few long rows that fail are damage, and need no question."""
        columns, names = self._source.columns or [], unique_names(self._header[: self._signs.in_use])
        do_fail = len(columns) <= self._signs.in_use and self._source.long_rows == "error"
        if not self._long or (do_fail and not is_a_habit(len(self._long), len(self._body))):
            return None
        damage: Choice = ("Damage: such rows fail", {"columns": names, "long_rows": "error"})
        further: Choice = ("Further columns, with no name", {"columns": names, "long_rows": "keep"})
        row_names: Choice = ("The first cell names its row, as in R", {"row_names": True})
        in_use = damage if do_fail else row_names if columns[1:] == names else further
        others = [*self._overflows(names), further, *[row_names] * self._may_have_row_names, damage]
        first, named = self._long[0], counted(self._signs.in_use, "name")
        return SourceQuestion(
            f"Line {first.line} has {len(first.cells)} cells, but the header has {named}. "
            "What are the further cells of such rows?",
            [in_use, *(choice for choice in others if choice is not in_use)],
        )

    def _overflows(self, names: list[str]) -> list[Choice]:
        """The columns that may hold the delimiter: those that show a sign of it, or else all that hold words."""
        row = self._long[0]
        places = self._signs.before_a_blank(row) or self._signs.torn_numbers(row)
        places = places or [place for place in range(self._width) if all(map(is_word, row.cells[place:][:2]))]
        places = [place for place in places if place < len(names)][-_MOST_COLUMNS_OFFERED:]
        # Padding counts as columns, or it would be joined to the value too.
        width = max(self._width, usual_width(self._others) if self._others else 0)
        padded = {"columns": unique_names(names + [""] * (width - len(names)))} if width > len(names) else {}
        values = {place: joined_at(place, width, row, self._delimiter).cells[place] for place in places}
        return [
            (f"Part of {names[place]}, as in {values[place]}", {"overflow": names[place]} | padded)
            for place in places
            if len(row.cells) > width
        ]


class _UnderBlankHeaders(LongRows):
    """Rows that fill the header's last cells, which are blank. They may well be a column with no name."""

    def seem_shifted(self) -> bool:
        """A source that has its columns has settled this. For a sample, only shifted text is sign enough."""
        if columns := self._source.columns:
            return len(columns) <= self._width
        return self._most_have(self._signs.has_shifted_text)

    def _like_long_rows(self) -> list[Row]:
        """If most rows are long and the last column may be blank, others that could have shifted probably have."""
        are_most_long = len(self._long) >= len(self._others)
        may_end_in_a_blank = self._source.trailing_blanks is not None
        return list(filter(could_be_torn, self._others)) if are_most_long and may_end_in_a_blank else []

    @cached_property
    def _may_have_row_names(self) -> bool:
        return False

    def _overflows(self, names: list[str]) -> list[Choice]:
        """All rows have as many cells, so no number of cells tells which rows to join."""
        return []
