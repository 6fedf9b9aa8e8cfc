"""Whether a row among a table's records is a header: the table's own once more, or that of a further table."""

from enum import Enum, auto
from typing import NamedTuple

from agent.formats.tables.cells import (
    Row,
    could_be_a_header,
    has_periods_for_names,
    has_usual_names,
    names_over_figures,
    words_over_figures,
)
from agent.formats.tables.columns import TableColumns
from agent.schema.names import name_key

_WORDS_OF_A_HEADER = 3  # over figures; a record may have one or two, such as `pending`


class Heads(Enum):
    """What a row is the header of."""

    NOTHING = auto()
    MORE_RECORDS = auto()
    """As where two exports were joined, and the second has other columns."""
    ANOTHER_TABLE = auto()
    PERHAPS_ANOTHER = auto()
    """Or it is a wordy record. The next row will tell."""


class Above(NamedTuple):
    """What stands between the last record and a row."""

    gap: bool = False
    total: bool = False
    held_rows: bool = False


class Headers:
    def __init__(self, columns: TableColumns) -> None:
        self._columns = columns
        self.start_with_digits = False
        """Whether some name does, so that a figure does not tell a record from the header."""

    def names_in(self, row: Row, after_gap: bool) -> int:
        """How many of its cells are in the header. Most rows show at a glance that none is."""
        keys, cells = self._columns.header_keys, row.cells
        if not after_gap and (
            (self._has_a_figure(row) and not self.start_with_digits)
            or keys.isdisjoint(map(name_key, (*cells[:2], cells[-1])))
        ):
            return 0
        return sum(name_key(cell) in keys for cell in cells)

    def has_our_names(self, row: Row, named: int) -> bool:
        return named >= max(2, row.filled / 2) and self.could_be_one(row)

    def heads(self, row: Row, named: int, above: Above) -> Heads:
        """For a row in the table itself, of which `named` cells are in the header."""
        if self.has_our_names(row, named) or (not any(above) and self._has_a_word_over_every_figure(row)):
            return Heads.MORE_RECORDS
        if self._has_telling_words(row, named, above):
            return Heads.ANOTHER_TABLE
        return self._heads_by_its_form(row, named, above)

    def _heads_by_its_form(self, row: Row, named: int, above: Above) -> Heads:
        has_our_width = len(row.cells) == self._columns.width
        if (has_our_width and not any(above)) or not self.could_be_one(row):
            return Heads.NOTHING
        words = self.words_over_figures(row)
        has_further_signs = words >= _WORDS_OF_A_HEADER or named or not has_our_width or above.held_rows
        if any(above) and words and has_further_signs:
            return Heads.ANOTHER_TABLE
        return (
            Heads.PERHAPS_ANOTHER if not above.held_rows and (words or not has_our_width) else Heads.NOTHING
        )

    def is_borne_out(self, header: Row, row: Row, after_gap: bool) -> bool:
        """Whether the row after a possible header shows that it is one."""
        if len(header.cells) == self._columns.width:
            return self.words_over_figures(row) > 0
        names_needed = 1 if after_gap else 2  # a blank line above a header is evidence too
        return len(row.cells) == len(header.cells) and names_over_figures(header, row) >= names_needed

    def could_be_one(self, row: Row) -> bool:
        return bool(self._columns.previous) and could_be_a_header(row)

    def words_over_figures(self, row: Row) -> int:
        return words_over_figures(row, self._columns.figures)[0]

    def _has_a_word_over_every_figure(self, row: Row) -> bool:
        figures = self._columns.figures
        if len(figures) < _WORDS_OF_A_HEADER or self._has_a_figure(row):
            return False
        return self.words_over_figures(row) == len(figures) and self.could_be_one(row)

    def _has_telling_words(self, row: Row, named: int, above: Above) -> bool:
        """Years after one of our names, or usual names where a record would have figures."""
        figures = self._columns.figures
        if named and self._columns.previous and has_periods_for_names(row):
            return True
        is_set_off = above.gap or (len(figures) > 1 and not self._has_a_figure(row))
        return is_set_off and self.could_be_one(row) and has_usual_names(row, figures)

    def _has_a_figure(self, row: Row) -> bool:
        """At a glance, from the first column that should have one."""
        return any(
            cell[:1].isdigit() for place in self._columns.figures[:1] for cell in row.cells[place : place + 1]
        )
