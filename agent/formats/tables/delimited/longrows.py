"""Rows with more cells than their header. The further cells may be columns, R's row names, or parts of a value."""

from collections import Counter
from collections.abc import Callable
from functools import cached_property
from typing import Any

from agent.formats.format import SourceQuestion
from agent.formats.tables.cells import Row, column_of, is_word, usual_width
from agent.formats.tables.delimited.overflow import joined_at
from agent.formats.tables.delimited.shifts import ROWS_SEEN, ShiftSigns
from agent.formats.tables.names import header_texts, lacks_one_cell, start_with_quotes, unique_names
from agent.formats.tables.padding import widths_that_are_padded
from agent.formats.tables.source import Tabular, is_a_habit

Choice = tuple[str, dict[str, Any]]

_MOST_COLUMNS_OFFERED = 8


def long_rows_in(header_rows: list[Row], body: list[Row], source: Tabular, delimiter: str) -> "LongRows":
    """A spreadsheet that saves a file with long rows pads the header and the other rows to their width."""
    named = max((row.span for row in header_rows), default=0)
    width = len(header_texts(header_rows))
    if any(named < row.span <= len(row.cells) <= width for row in body):
        unpadded = _UnderBlankHeaders(_cut_at(named, header_rows), _cut_at(named, body), source, delimiter)
        if unpadded.have_no_column or unpadded.show_signs():
            return unpadded
    return LongRows(header_rows, body, source, delimiter)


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
        return row.span > self._signs.in_use or is_quoted or self._signs.hidden_in(row)

    def shifted_lines(self, do_overflow: bool) -> set[int]:
        """The lines whose cells seem to have moved, if any."""
        if not (do_overflow or self._seem_shifted()):
            return set()
        return {row.line for row in self._long + self._like_long_rows()}

    def _like_long_rows(self) -> list[Row]:
        """The rows that end in a blank, but have as many cells as many long rows, and a sign of a shift."""
        counts = Counter(len(row.cells) for row in self._long)
        widths = {width for width, count in counts.items() if is_a_habit(count, len(self._body))}
        widths -= widths_that_are_padded(self._others, self._signs.in_use)
        return [row for row in self._others if len(row.cells) in widths and self._signs.any_in(row)]

    def show_signs(self) -> bool:
        return self._most_have(self._signs.any_in)

    def _seem_shifted(self) -> bool:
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
        first = self._long[0]
        return SourceQuestion(
            f"Line {first.line} has {len(first.cells)} cells, but the header has {self._width}. "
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

    @property
    def have_no_column(self) -> bool:
        """Whether the source has named its columns already, and has none for these cells."""
        return 0 < len(self._source.columns or ()) <= self._width

    def _seem_shifted(self) -> bool:
        """Two whole numbers side by side are too weak a sign here."""
        signs = self._signs
        return self.have_no_column or self._most_have(
            lambda row: signs.has_torn_text(row) or signs.clashes(row)
        )

    def _like_long_rows(self) -> list[Row]:
        """If the last column may be blank, nothing tells a padded row from a shifted one."""
        if self._source.trailing_blanks is not None and is_a_habit(len(self._long), len(self._body)):
            return self._others
        return list(filter(self._signs.has_torn_text, self._others))

    @cached_property
    def _may_have_row_names(self) -> bool:
        return False

    def _overflows(self, names: list[str]) -> list[Choice]:
        """All rows have as many cells, so no number of cells tells which rows to join."""
        return []
