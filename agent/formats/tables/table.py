"""Sorting a table's rows into records, lines to set aside, and rows of another table.

Blank rows, comments, rules and the table's own header are taken alike in every state. For any other row:

- RECORDS and AFTER_TOTAL: a record comes out, and a total is set aside. A possible footer or heading is held.
  A further header starts another table, or is held if it is in doubt. After a total, less shows a row to be one.
- HOLDING: a record lets the held rows out before it. A further header makes them its title, and the end a footer.
- HEADER_IN_DOUBT: the row shows that the held one heads another table; or else it is taken as in HOLDING.
- OTHER_TABLE: the row is of that table, unless a gap comes before it and it fits only ours.

Each method that sorts a row returns the next state.
"""

from enum import Enum, auto

from agent.formats.reader import Reader, Records
from agent.formats.tables.cells import Grid, Row, has_periods_for_names, is_comment, is_rule
from agent.formats.tables.columns import TableColumns, keys_of
from agent.formats.tables.reports.footer import may_be_a_footer
from agent.formats.tables.reports.headers import Above, HeaderOf, Headers
from agent.formats.tables.reports.held import HeldRows
from agent.formats.tables.reports.othertables import OtherTables
from agent.formats.tables.reports.outline import Outline
from agent.formats.tables.screening import labelled_rows, unusual_rows
from agent.formats.tables.source import Tabular
from agent.formats.tables.top.opening import take_opening
from agent.values.columns import FEWEST_TOGETHER

_MAX_FOOTER_ROWS = 30


class State(Enum):
    """What the last row was."""

    RECORDS = auto()
    AFTER_TOTAL = auto()
    HOLDING = auto()
    """A footer, a heading, or another table's title. What follows will tell."""
    HEADER_IN_DOUBT = auto()
    """Another table's header, or a wordy record."""
    OTHER_TABLE = auto()


class Table:
    def __init__(self, reader: Reader, source: Tabular) -> None:
        self._reader, self._source = reader, source
        self.columns = TableColumns(reader, source)
        self._outline = Outline(reader, source, self.columns)
        self._held = HeldRows(reader, source, self.columns, self._outline)
        self._headers, self._others = Headers(self.columns), OtherTables(reader, source)
        self._state = State.RECORDS
        self._after_gap = False

    def start(self, head: list[Row], out: Records) -> int:
        """Take the title and the header from a file's first rows. Returns the line at which the body starts."""
        return take_opening(head, self._reader, self._source, self.columns, self._outline, out)

    def take(self, rows: list[Row], out: Records) -> None:
        self._outline.look_over(self._held.rows + rows)
        for row in rows:
            self._take_row(row, out)
        self.columns.totals.end_batch()

    def take_grid(self, grid: Grid, out: Records) -> None:
        """Do what `take` does, but take each run of rows that need no sorting together."""
        labelled = labelled_rows(grid, self._source)
        self._outline.look_over(self._held.rows + [grid.row(place) for place in labelled])
        names, start = self.columns.names, 0
        for place in sorted(labelled | unusual_rows(grid, self.columns, self._source.comment)):
            self._take_run(grid, range(start, place), names, out)
            self._take_row(grid.row(place), out)
            start = place + 1
        self._take_run(grid, range(start, len(grid.texts)), names, out)
        self.columns.totals.end_batch()

    def _take_run(self, grid: Grid, places: range, screened_names: list[str], out: Records) -> None:
        """Take usual rows one by one until the table is among its records, and then the rest together."""
        columns = self.columns
        for place in places:
            # A repeated header may have reordered the columns since the grid was screened.
            may_go_together = columns.names is screened_names and columns.are_regular
            is_among_records = self._state is State.RECORDS and columns.previous and not self._after_gap
            if may_go_together and is_among_records and places.stop - place >= FEWEST_TOGETHER:
                columns.record_all(grid.part(place, places.stop), out)
                return
            self._take_row(grid.row(place), out)

    def finish(self, out: Records) -> None:
        if self._held.rows:
            if self._state is State.HEADER_IN_DOUBT and not all(row.is_prose for row in self._held.rows):
                self._held.release_as_records(out)
            else:
                self._held.release_as_footer(out)
            self._state = State.RECORDS
        self.columns.note_short_rows()
        if self._source.totals:
            self._reader.shown.setdefault("footer", {})  # until they were set aside, the last totals were one

    def _take_row(self, row: Row, out: Records) -> None:
        if self._state is State.RECORDS and not self._after_gap and self._is_plainly_a_record(row.cells):
            self.columns.record(row, out)
        elif row.cells[0].strip() or row.filled:
            self._state = self._sort(row, out)
            self._after_gap &= self._state is State.OTHER_TABLE and row.filled == 1  # a title between tables
        else:
            self._after_gap = True

    def _is_plainly_a_record(self, cells: list[str]) -> bool:
        """Most rows have all their cells and a figure where it belongs, and need no sorting."""
        columns, first = self.columns, cells[0][:1]
        may_be_a_heading = columns.group_fields and not cells[-1]
        if len(cells) != len(columns.names) or columns.has_numeric_names or may_be_a_heading:
            return False
        place = columns.figures[0] if columns.figures else 0
        has_its_figure = first.isdigit() or (
            first.isalpha() and place < len(cells) and cells[place][:1].isdigit()
        )
        return has_its_figure and not self._outline.could_be_a_total(cells)

    def _sort(self, row: Row, out: Records) -> State:
        if why := self._decoration(row):
            out.put_aside(row.line, row.text, why)
            return self._state
        named = self._headers.names_in(row, self._after_gap)
        if named and self._headers.is_repeated(row):
            return self._take_repeated_header(row, out)
        if self._headers.has_our_names(row, named):
            return self._enter_other_table(row, out, has_records=True)
        if self._state is State.OTHER_TABLE:
            return self._in_other_table(row, out)
        if self._state is State.HEADER_IN_DOUBT:
            return self._below_a_header_in_doubt(row, out)
        return self._in_own_table(row, named, out)

    def _in_own_table(self, row: Row, named: int, out: Records) -> State:
        match self._headers.header_of(row, named, self._above):
            case HeaderOf.MORE_RECORDS:
                return self._enter_other_table(row, out, has_records=True)
            case HeaderOf.ANOTHER_TABLE:
                return self._enter_other_table(row, out, has_records=False)
            case HeaderOf.PERHAPS_ANOTHER if not self._outline.is_total(row):
                self._held.add(row, self._after_gap)
                return State.HEADER_IN_DOUBT
            case _:
                return self._take_own(row, out)

    def _below_a_header_in_doubt(self, row: Row, out: Records) -> State:
        header = self._held.rows[-1]
        if not self._headers.is_borne_out(header, row, self._held.are_after_gap):
            return self._take_own(row, out)
        self._others.enter(header, out, has_records=False)
        self._others.take([*self._held.take(), row], out)
        return State.OTHER_TABLE

    def _in_other_table(self, row: Row, out: Records) -> State:
        """The first table resumes only after a gap, or if the other one turns out to have no rows."""
        other, width = self._others.current, len(row.cells)
        is_ours = width == self.columns.width != other.width and not row.count_words(self.columns.figures)
        if is_ours and (self._after_gap or row.line == other.line + 1):
            self._others.leave(out)
            return self._take_own(row, out)
        is_set_off = self._after_gap or width != other.width
        if is_set_off and (self._headers.could_be_further_header(row) or has_periods_for_names(row)):
            return self._enter_other_table(row, out, has_records=False)
        if self._after_gap and width == self.columns.width == other.width:
            self._others.doubt()
        self._others.take([row], out)
        return State.OTHER_TABLE

    def _take_own(self, row: Row, out: Records) -> State:
        is_total = self._outline.is_total(row)
        if is_total and self._source.totals:
            self._held.release_as_records(out)
            self._outline.take_total(row, out)
            return State.AFTER_TOTAL
        if len(self._held.rows) < _MAX_FOOTER_ROWS and (is_total or self._may_be_no_record(row)):
            self._held.add(row, self._after_gap)
            return State.HEADER_IN_DOUBT if self._state is State.HEADER_IN_DOUBT else State.HOLDING
        self._held.release_as_records(out)
        self._outline.take_record(row, out)
        return State.AFTER_TOTAL if is_total else State.RECORDS

    def _take_repeated_header(self, row: Row, out: Records) -> State:
        """If the header has the same names in another order or spelling, that holds from here on."""
        self._others.leave(out)
        if keys_of(row) not in self.columns.header:
            self.columns.reorder(row, out)
        held = self._held.rows
        if self._outline.has_headings_above and held and self._outline.is_heading(held[-1]):
            self._outline.take_headings([held.pop()], out)
        for title in self._held.take_title(out):
            out.put_aside(title.line, title.text, "title")
        out.put_aside(row.line, row.text, "repeated header")
        return State.AFTER_TOTAL if self._state is State.AFTER_TOTAL else State.RECORDS

    def _enter_other_table(self, header: Row, out: Records, has_records: bool) -> State:
        self._others.enter(header, out, has_records)
        above = self._held.take_title(out) if self._others.current.is_set_aside else self._held.take()
        self._others.take([*above, header], out)
        return State.OTHER_TABLE

    @property
    def _above(self) -> Above:
        return Above(self._after_gap, self._state is State.AFTER_TOTAL, bool(self._held.rows))

    def _may_be_no_record(self, row: Row) -> bool:
        is_parted = any(self._above)
        return self._outline.is_heading(row) or may_be_a_footer(row, self.columns, self._after_gap, is_parted)

    def _decoration(self, row: Row) -> str | None:
        if self._source.comment and is_comment(row, self._source.comment, self.columns.width):
            return "comment"
        first = row.cells[0][:1]
        may_be_a_rule = first in "-=+|─`: " and (self.columns.width > 1 or first == "`")
        return "rule" if may_be_a_rule and is_rule(row.text) else None
