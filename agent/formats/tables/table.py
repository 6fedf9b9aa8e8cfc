"""Sorting a table's rows into records, lines to set aside, and rows of another table.

Blank rows, comments, rules and the table's own header are taken alike in every state. For any other row:

- RECORDS and AFTER_TOTAL: a record comes out, and a total is set aside. A possible footer or heading is held.
  A further header starts another table, or is held if it is in doubt. After a total, less shows a row to be one.
- HOLDING: a record lets the held rows out before it. A further header makes them its title, and the end a footer.
- HEADER_IN_DOUBT: the row shows that the held one heads another table; or else it is taken as in HOLDING.
- OTHER_TABLE: the row is of that table, unless a gap comes before it and it fits only ours.
"""

from collections import Counter
from enum import Enum, auto
from itertools import groupby

from agent.errors import Misfit
from agent.formats.reader import Reader, Records
from agent.formats.tables.cells import Row, has_periods_for_names, is_comment, table_rows
from agent.formats.tables.columns import TableColumns, keys_of
from agent.formats.tables.grid import ColumnKinds, Grid, labelled_rows, unusual_rows
from agent.formats.tables.later import likely_header, may_start_with_names, records_among, start_of
from agent.formats.tables.reports.footer import close_with, could_be_a_record, may_be_a_footer
from agent.formats.tables.reports.headers import Above, Headers, Heads
from agent.formats.tables.reports.othertables import OtherTables
from agent.formats.tables.reports.outline import Outline
from agent.formats.tables.reports.sections import own_rows
from agent.formats.tables.source import Tabular
from agent.values.columns import FEWEST_TOGETHER

_MAX_FOOTER_ROWS = 30
_FAR_TOO_WIDE = 5  # times the limit
_PAST_THE_END = 1 << 62
_UNKNOWN_HEADER = Misfit.without_values(
    "the first row has none of the columns' names, and may be a header with others or a record. "
    "Give the source aliases for those names, or headerless: keep"
)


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
        self._headers, self._others = Headers(self.columns), OtherTables(reader, source)
        self._state = State.RECORDS
        self._held: list[Row] = []
        self._after_gap = self._held_after_gap = False

    def start(self, head: list[Row], out: Records) -> int:
        """Find the header among the first rows. Returns the number of the first line after it."""
        source = self._source
        rows = table_rows(head, source.comment)
        self._refuse_if_far_too_wide(rows)
        start = start_of(rows, source)
        header_rows, body = rows[start.header : start.body], rows[start.body :]
        body = own_rows(header_rows[-1], body) if header_rows else body
        self.columns.find(header_rows, body, out)
        headings = self._outline.start(rows[: start.header], body)
        self._headers.start_with_digits = any(name[:1].isdigit() for name in self.columns.names)
        if start.body == 0:
            if source.header_rows and source.headerless == "error" and may_start_with_names(rows):
                self.columns.doubt = _UNKNOWN_HEADER
            self._keep_unknown_header(rows, out)
            return 1
        end = rows[start.body - 1].line + 1
        title = [row for row in head if row.line < end and row.filled and row not in header_rows + headings]
        self._take_title(title, body, out)
        self._outline.take_headings(headings, out)
        return next((row.line for row in head if row.line >= end), _PAST_THE_END)

    def _keep_unknown_header(self, rows: list[Row], out: Records) -> None:
        """The rows below it fail. A mended source may know it, and must then read them by its names."""
        is_uncut = len(self.columns.names) > 1 and any(len(row.cells) == 1 for row in rows)
        header = likely_header(rows, self._source) if self.columns.doubt or is_uncut else []
        if header and (self.columns.doubt or len(header[0].cells) == 1):
            self._reader.declare("\n".join(row.text for row in header), out)

    def _refuse_if_far_too_wide(self, rows: list[Row]) -> None:
        """Before a million names are compared. One that is only a little too wide is refused once it is named."""
        width = next((row.filled for row in rows if row.line > self._source.skip_rows), 0)
        self._reader.limits.check("max_columns", width // _FAR_TOO_WIDE, f"A table of {width} columns")

    def _take_title(self, title: list[Row], body: list[Row], out: Records) -> None:
        """A title that is longer than the sample's may have taken in records."""
        comment, has_grown = self._source.comment, title and title[-1].line > self._source.skip_rows
        like_records = records_among(table_rows(title, comment), body) if has_grown and body else []
        for row in title:
            if row in like_records:
                out.fail(
                    row.text,
                    Misfit.of_line(row.line, "looks like a record, but stands above the table's start"),
                    line=row.line,
                )
            elif comment and row.text.startswith(comment):
                out.put_aside(row.line, row.text, "comment")
            else:
                out.put_aside(row.line, row.text, "rule" if row.is_rule else "title")

    def take(self, rows: list[Row], out: Records) -> None:
        self._outline.look_over(self._held + rows)
        for row in rows:
            self._take_row(row, out)
        self._add_up()

    def take_grid(self, grid: Grid, out: Records) -> None:
        """As `take`, but the rows that need no sorting are taken together."""
        kinds = ColumnKinds(self.columns.figures, self.columns.words, self.columns.header_keys)
        labelled = labelled_rows(grid, self._source)
        self._outline.look_over(self._held + [grid.row(place) for place in labelled])
        start = 0
        for place in sorted(labelled | unusual_rows(grid, kinds, self._source.comment)):
            self._take_usual(grid, range(start, place), kinds, out)
            self._take_row(grid.row(place), out)
            start = place + 1
        self._take_usual(grid, range(start, len(grid.texts)), kinds, out)
        self._add_up()

    def _take_usual(self, grid: Grid, places: range, kinds: ColumnKinds, out: Records) -> None:
        """One by one, until the rest can go together."""
        for place in places:
            if places.stop - place >= FEWEST_TOGETHER and self._is_among_records(kinds):
                self.columns.record_all(grid.part(place, places.stop), out)
                return
            self._take_row(grid.row(place), out)

    def _is_among_records(self, kinds: ColumnKinds) -> bool:
        """With the columns still in the order that these kinds are of."""
        columns = self.columns
        is_unchanged = columns.are_regular and columns.figures is kinds.figures
        return (
            is_unchanged and bool(columns.previous) and self._state is State.RECORDS and not self._after_gap
        )

    def _add_up(self) -> None:
        if self._source.totals:
            self.columns.totals.catch_up()

    def finish(self, out: Records) -> None:
        if self._state is State.HEADER_IN_DOUBT and not all(row.is_prose for row in self._held):
            self._release(out)
        self._close_with(self._take_held(), out)
        self.columns.note_short_rows()
        if self._source.totals:
            self._reader.shown.setdefault("footer", {})  # until they were set aside, the last totals were one

    def _take_row(self, row: Row, out: Records) -> None:
        if self._state is State.RECORDS and not self._after_gap and self._is_plainly_a_record(row.cells):
            self.columns.record(row, out)
        elif row.cells[0].strip() or row.filled:
            self._sort(row, out)
            self._after_gap &= self._state is State.OTHER_TABLE and row.filled == 1  # a title between tables
        else:
            self._after_gap = True

    def _is_plainly_a_record(self, cells: list[str]) -> bool:
        """Most rows have all their cells and a figure where it belongs, and need no sorting."""
        columns, first = self.columns, cells[0][:1]
        if (
            len(cells) != len(columns.names)
            or self._headers.start_with_digits
            or (columns.heading and not cells[-1])
        ):
            return False
        place = columns.figures[0] if columns.figures else 0
        has_its_figure = first.isdigit() or (
            first.isalpha() and place < len(cells) and cells[place][:1].isdigit()
        )
        return has_its_figure and not self._outline.could_be_a_total(cells)

    def _sort(self, row: Row, out: Records) -> None:
        named = self._headers.names_in(row, self._after_gap)
        if why := self._decoration(row):
            out.put_aside(row.line, row.text, why)
        elif named and self._repeats_header(row, out):
            self._take_repeated_header(row, out)
        elif self._state is State.OTHER_TABLE:
            self._in_other_table(row, named, out)
        elif self._state is State.HEADER_IN_DOUBT:
            self._below_a_header_in_doubt(row, named, out)
        else:
            self._in_own_table(row, named, out)

    def _in_own_table(self, row: Row, named: int, out: Records) -> None:
        match self._headers.heads(row, named, self._above):
            case Heads.MORE_RECORDS:
                self._enter_other_table(row, out, has_records=True)
            case Heads.ANOTHER_TABLE:
                self._enter_other_table(row, out, has_records=False)
            case Heads.PERHAPS_ANOTHER if not self._outline.is_total(row):
                self._hold(row)
                self._state = State.HEADER_IN_DOUBT
            case _:
                self._take_own(row, out)

    def _below_a_header_in_doubt(self, row: Row, named: int, out: Records) -> None:
        if self._headers.has_our_names(row, named):
            self._enter_other_table(row, out, has_records=True)
        elif self._headers.is_borne_out(self._held[-1], row, self._held_after_gap):
            self._others.enter(self._held[-1], out, has_records=False)
            for each in [*self._take_held(), row]:
                self._others.take(each, out)
            self._state = State.OTHER_TABLE
        else:
            self._take_own(row, out)

    def _in_other_table(self, row: Row, named: int, out: Records) -> None:
        """The first table resumes only after a gap, or if the other one turns out to have no rows."""
        other, width = self._others.current, len(row.cells)
        is_ours = width == self.columns.width != other.width and not self._headers.words_over_figures(row)
        is_set_off = self._after_gap or width != other.width
        if self._headers.has_our_names(row, named):
            self._enter_other_table(row, out, has_records=True)
        elif is_ours and (self._after_gap or row.line == other.line + 1):
            self._leave_other_table(out)
            self._take_own(row, out)
        elif is_set_off and (self._headers.could_be_one(row) or has_periods_for_names(row)):
            self._enter_other_table(row, out, has_records=False)
        else:
            if self._after_gap and width == self.columns.width == other.width:
                self._others.doubt()
            self._others.take(row, out)

    def _take_own(self, row: Row, out: Records) -> None:
        is_total, has_room = self._outline.is_total(row), len(self._held) < _MAX_FOOTER_ROWS
        if is_total and self._source.totals:
            self._release(out)
            self._outline.take_total(row, out)
            self._state = State.AFTER_TOTAL
        elif has_room and (
            is_total
            or self._outline.is_heading(row)
            or may_be_a_footer(row, self.columns, self._after_gap, any(self._above))
        ):
            self._hold(row)
        else:
            self._release(out)
            self._outline.take_record(row, out)
            self._state = State.AFTER_TOTAL if is_total else State.RECORDS

    @property
    def _above(self) -> Above:
        return Above(self._after_gap, self._state is State.AFTER_TOTAL, bool(self._held))

    def _decoration(self, row: Row) -> str | None:
        if self._source.comment and is_comment(row, self._source.comment, self.columns.width):
            return "comment"
        first = row.cells[0][:1]
        is_rule = first in "-=+|─`: " and row.is_rule and (self.columns.width > 1 or first == "`")
        return "rule" if is_rule else None

    def _repeats_header(self, row: Row, out: Records) -> bool:
        """If it has the same names in another order or spelling, it holds from here on."""
        columns, keys = self.columns, keys_of(row)
        if columns.width == 1 and not columns.figures:
            return False  # in one column of words, the header's word is a value too
        if keys in columns.header:
            self._leave_other_table(out)
            return True
        cells = map(str.strip, row.cells[: len(keys)])
        if len(columns.header) == 1 and len(keys) == len(columns.names) == len(columns.known.match(cells)):
            self._leave_other_table(out)
            columns.reorder(row, out)
            return True
        return False

    def _take_repeated_header(self, row: Row, out: Records) -> None:
        if self._outline.has_headings_above and self._held and self._outline.is_heading(self._held[-1]):
            self._outline.take_headings([self._held.pop()], out)
        for title in self._held_titles(out):
            out.put_aside(title.line, title.text, "title")
        out.put_aside(row.line, row.text, "repeated header")

    def _enter_other_table(self, header: Row, out: Records, has_records: bool) -> None:
        self._others.enter(header, out, has_records)
        above = self._held_titles(out) if self._others.current.is_set_aside else self._take_held()
        for row in [*above, header]:
            self._others.take(row, out)
        self._state = State.OTHER_TABLE

    def _leave_other_table(self, out: Records) -> None:
        if self._state is State.OTHER_TABLE:
            self._others.leave(out)
            self._state = State.RECORDS

    def _hold(self, row: Row) -> None:
        if not self._held:
            self._held_after_gap, self._state = self._after_gap, State.HOLDING
        self._held.append(row)

    def _release(self, out: Records) -> None:
        for are_headings, rows in groupby(self._take_held(), key=self._outline.is_heading):
            if are_headings:
                self._outline.take_headings(list(rows), out)
            else:
                for row in rows:
                    self._outline.take_record(row, out)

    def _held_titles(self, out: Records) -> list[Row]:
        """What stands above a further header is its title, unless it could be the last record before it."""
        held = self._take_held()
        last = [row for row in held if could_be_a_record(row, self.columns, self._held_after_gap)]
        self._close_with(last, out)
        return [row for row in held if row not in last]

    def _close_with(self, rows: list[Row], out: Records) -> None:
        if footer := close_with(rows, self.columns, self._held_after_gap, self._source.footer, out):
            self._reader.shown["footer"] = dict(footer | Counter(self._reader.shown.get("footer")))

    def _take_held(self) -> list[Row]:
        held, self._held = self._held, []
        if self._state in (State.HOLDING, State.HEADER_IN_DOUBT):
            self._state = State.RECORDS
        return held
