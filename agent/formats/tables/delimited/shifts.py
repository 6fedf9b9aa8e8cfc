"""The signs that a value holds the delimiter, so that the cells after it have shifted.

`Smith, John,Leeds` has torn text, and `van,21,50` a torn number.
"""

import re
from functools import cached_property
from itertools import pairwise

from agent.formats.tables.cells import Row, figure_columns, is_word, word_columns
from agent.formats.tables.delimited.overflow import joined_at

ROWS_SEEN = 50

_MARKS_IN_TEXT = ",;|"
_NUMBER = re.compile(
    r"[-+(]?[$£€]? ?(?:[0-9]+|[0-9]{1,3}(?:\.[0-9]{3})+),(?:[0-9]+|[0-9]{3}\.[0-9]+) ?[)%$£€]?"
)


def could_be_torn(row: Row) -> bool:
    """Whether a row that ends in a blank cell could have shifted, going by that row alone."""
    has_torn_text = not _is_spaced(row) and any(_goes_on(cell, row) for cell in row.cells[1:])
    is_blank_quoted = row.text.endswith('""')  # a value, as R writes it after a row's name
    return has_torn_text or is_blank_quoted or bool(_number_pairs(row.cells, row))


def _goes_on(cell: str, row: Row) -> bool:
    """Whether the cell reads as more of the text before it, as ` John` does in `Smith, John`."""
    return cell[:1] == " " and is_word(cell) and any(mark + cell in row.text for mark in _MARKS_IN_TEXT)


def _number_pairs(cells: list[str], row: Row) -> list[int]:
    pairs = enumerate(map(",".join, pairwise(cells)))
    return [place for place, text in pairs if _NUMBER.fullmatch(text) and text in row.text]


class ShiftSigns:
    """Judges a row by the header, and by the rows that fit it."""

    def __init__(self, header_rows: list[Row], body: list[Row], width: int) -> None:
        self._header_rows, self._width = header_rows, width
        self._fitting = [row for row in body if len(row.cells) == width]
        self.in_use = max((row.span for row in header_rows + self._fitting), default=0)
        """The number of the header's cells that are not padding."""
        self._whole = [row for row in body if len(row.cells) >= width and row.span <= self.in_use]
        self._fewest_cells = min((len(row.cells) for row in self._whole), default=width)
        self._regular = [row for row in self._whole if len(row.cells) == self._fewest_cells]

    def any_in(self, row: Row) -> bool:
        return self.has_torn_text(row) or self.clashes(row) or bool(self.torn_numbers(row))

    def has_torn_text(self, row: Row) -> bool:
        return any(_goes_on(row.cells[place + 1], row) for place in self.before_a_blank(row))

    def has_shifted_text(self, row: Row) -> bool:
        """Whether text is torn before the last column, so that further values have moved."""
        return self.has_torn_text(row._replace(cells=row.cells[: self._width]))

    def clashes(self, row: Row) -> bool:
        return row.clashes_with(*self._kinds)

    def before_a_blank(self, row: Row) -> list[int]:
        """The places of the cells that the next cell goes on from after a blank, as in `Smith, John`."""
        following = [] if self._are_cells_spaced else row.cells[1 : self._width + 1]
        return [place for place, cell in enumerate(following) if cell[:1] == " "]

    def torn_numbers(self, row: Row) -> list[int]:
        """The places of the cells that make one number with the next. Any two whole numbers do, as in `6,160`."""
        places = _number_pairs(row.cells[: self._width + 1], row)
        if len(row.cells) > self._width + 1:  # one join would not show where the other cells belong
            return places
        return [place for place in places if not self.clashes(joined_at(place, self._width, row, ","))]

    def ends_in_a_blank_value(self, row: Row) -> bool:
        """Whether a row that ends in a blank cell too many has shifted, so that this cell is its last value."""
        if row.span != self._width or len(row.cells) > self._fewest_cells + 1:
            return False
        if len(row.cells) == self._fewest_cells:  # no row is shorter, to compare with
            return self.has_torn_text(row) and not _is_spaced(row)
        return self.has_torn_text(row) or (self._last_may_be_blank and self.any_in(row))

    @cached_property
    def _last_may_be_blank(self) -> bool:
        """Where other rows end in a figure every time, a blank after one is a delimiter too many."""
        (figures, _), last = self._kinds, self._width - 1
        is_always_a_figure = last in figures and all(row.cells[last].strip() for row in self._regular)
        return len(self._regular) > 1 and not is_always_a_figure

    @cached_property
    def _kinds(self) -> tuple[list[int], list[int]]:
        """The places of figures and of words in the rows that end where the header does. One may be damage."""
        rows = (self._regular if len(self._regular) > 1 else self._whole)[:ROWS_SEEN]
        return (figure_columns(rows), word_columns(rows)) if len(rows) > 1 else ([], [])

    @cached_property
    def _are_cells_spaced(self) -> bool:
        with_a_blank = sum(any(cell[:1] == " " for cell in row.cells) for row in self._fitting)
        return 2 * with_a_blank > len(self._fitting) or any(
            map(_is_spaced, self._header_rows + self._fitting)
        )


def _is_spaced(row: Row) -> bool:
    """Whether a blank follows every delimiter, as its writer's habit."""
    following = list(filter(None, row.cells[1:]))
    return bool(following) and all(cell[0] == " " for cell in following)
