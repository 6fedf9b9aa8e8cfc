"""Whether a row among a table's records is a header: the table's own once more, or that of a further table."""

from enum import Enum, auto
from typing import NamedTuple

from agent.formats.tables.cells import (
    Row,
    could_be_a_header,
    has_periods_for_names,
    has_usual_names,
    names_over_figures,
)
from agent.formats.tables.columns import TableColumns, keys_of
from agent.schema.names import name_key

_WORDS_OF_A_HEADER = 3  # over figures; a record may have one or two, such as `pending`


class HeaderOf(Enum):
    """What a row is the header of."""

    NOTHING = auto()
    MORE_RECORDS = auto()
    """Records like ours, as where two exports were joined and the second has other columns."""
    ANOTHER_TABLE = auto()
    PERHAPS_ANOTHER = auto()
    """Another table, unless the row is a wordy record. The next row will tell."""


class Above(NamedTuple):
    """What stands between the last record and a row."""

    gap: bool
    total: bool
    held_rows: bool


class Headers:
    def __init__(self, columns: TableColumns) -> None:
        self._columns = columns

    def names_in(self, row: Row, after_gap: bool) -> int:
        """How many of the row's cells are in the table's header. Most rows show at a glance that none is."""
        keys, cells = self._columns.header_keys, row.cells
        if not after_gap and (
            (self._has_a_figure(row) and not self._columns.has_numeric_names)
            or keys.isdisjoint(map(name_key, (*cells[:2], cells[-1])))
        ):
            return 0
        return sum(name_key(cell) in keys for cell in cells)

    def is_repeated(self, row: Row) -> bool:
        """Whether the row is the table's own header, perhaps in another order or spelling."""
        columns, keys = self._columns, keys_of(row)
        if columns.width == 1 and not columns.figures:
            return False  # in one column of words, the header's word is a value too
        if keys in columns.header:
            return True
        cells = map(str.strip, row.cells[: len(keys)])
        return len(columns.header) == 1 and len(keys) == len(columns.names) == len(columns.known.match(cells))

    def has_our_names(self, row: Row, named: int) -> bool:
        """Whether the row is a header that shares most of its names with the table's, so that records follow it."""
        return named >= max(2, row.filled / 2) and self.could_be_further_header(row)

    def header_of(self, row: Row, named: int, above: Above) -> HeaderOf:
        """What a row among the table's own is the header of. `named` of its cells are in the table's header."""
        if not any(above) and self._has_a_word_over_every_figure(row):
            return HeaderOf.MORE_RECORDS
        if self._has_telling_words(row, named, above):
            return HeaderOf.ANOTHER_TABLE
        return self._header_by_its_form(row, named, above)

    def _header_by_its_form(self, row: Row, named: int, above: Above) -> HeaderOf:
        has_our_width = len(row.cells) == self._columns.width
        if (has_our_width and not any(above)) or not self.could_be_further_header(row):
            return HeaderOf.NOTHING
        words = row.count_words(self._columns.figures)
        has_further_signs = words >= _WORDS_OF_A_HEADER or named or not has_our_width or above.held_rows
        if any(above) and words and has_further_signs:
            return HeaderOf.ANOTHER_TABLE
        return (
            HeaderOf.PERHAPS_ANOTHER
            if not above.held_rows and (words or not has_our_width)
            else HeaderOf.NOTHING
        )

    def is_borne_out(self, header: Row, row: Row, after_gap: bool) -> bool:
        """Whether the row after a possible header shows that it is one."""
        if len(header.cells) == self._columns.width:
            return row.count_words(self._columns.figures) > 0
        names_needed = 1 if after_gap else 2  # a blank line above a header is evidence too
        return len(row.cells) == len(header.cells) and names_over_figures(header, row) >= names_needed

    def could_be_further_header(self, row: Row) -> bool:
        return bool(self._columns.previous) and could_be_a_header(row)

    def _has_a_word_over_every_figure(self, row: Row) -> bool:
        figures = self._columns.figures
        if len(figures) < _WORDS_OF_A_HEADER or self._has_a_figure(row):
            return False
        return row.count_words(figures) == len(figures) and self.could_be_further_header(row)

    def _has_telling_words(self, row: Row, named: int, above: Above) -> bool:
        """Whether the row has years after one of our names, or usual names where a record would have figures."""
        figures = self._columns.figures
        if named and self._columns.previous and has_periods_for_names(row):
            return True
        is_set_off = above.gap or (len(figures) > 1 and not self._has_a_figure(row))
        return is_set_off and self.could_be_further_header(row) and has_usual_names(row, figures)

    def _has_a_figure(self, row: Row) -> bool:
        """Whether the first column of figures starts with a digit in this row."""
        return any(cell[:1].isdigit() for cell in row.cells_at(self._columns.figures[:1]))
