"""Sorting a table's rows into records, lines to set aside, and rows of another table."""

from collections import Counter
from itertools import groupby
from typing import NamedTuple

from agent.formats.reader import Reader, Records
from agent.formats.tables.cells import (
    Row,
    could_be_a_header,
    has_periods_for_names,
    has_usual_names,
    is_comment,
    names_over_figures,
    table_rows,
    words_over_figures,
)
from agent.formats.tables.columns import TableColumns, keys_of
from agent.formats.tables.grid import ColumnKinds, Grid, labelled_rows, unusual_rows
from agent.formats.tables.later import may_start_with_names, records_among, start_of
from agent.formats.tables.reports.footer import close_with, could_be_a_record, may_be_a_footer
from agent.formats.tables.reports.outline import Outline
from agent.formats.tables.reports.sections import own_rows
from agent.formats.tables.source import Tabular
from agent.schema.names import name_key
from agent.values.columns import FEWEST_TOGETHER

_MAX_FOOTER_ROWS, _MOST_OTHER_TABLES = 30, 50
_WORDS_OF_A_HEADER = 3  # over figures; a record may have one or two, such as `pending`
_FAR_TOO_WIDE = 5  # times the limit
_PAST_THE_END = 1 << 62
_UNKNOWN_HEADER = (
    "the first row has none of the columns' names, and may be a header with others or a record. "
    "Give the source aliases for those names, or headerless: keep"
)


class _OtherTable(NamedTuple):
    width: int
    line: int
    is_set_aside: bool


class Table:
    def __init__(self, reader: Reader, source: Tabular) -> None:
        self._reader, self._source = reader, source
        self.columns = TableColumns(reader, source)
        self._outline = Outline(reader, source, self.columns)
        self._held: list[Row] = []  # a footer or another table's title, unless records follow
        self._held_may_be_a_header = False  # or it is a wordy record: the next row will tell
        self._after_gap = self._held_after_gap = self._after_total = False
        self._other: _OtherTable | None = None
        self._own_header = ""
        self._names_start_with_digits = False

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
        self._names_start_with_digits = any(name[:1].isdigit() for name in self.columns.names)
        if start.body == 0:
            if source.header_rows and source.headerless == "error" and may_start_with_names(rows):
                self.columns.doubt = _UNKNOWN_HEADER
            return 1
        end = rows[start.body - 1].line + 1
        title = [row for row in head if row.line < end and row.filled and row not in header_rows + headings]
        self._take_title(title, body, out)
        self._outline.take_headings(headings, out)
        return next((row.line for row in head if row.line >= end), _PAST_THE_END)

    def _refuse_if_far_too_wide(self, rows: list[Row]) -> None:
        """Before a million names are compared. One that is only a little too wide is refused once it is named."""
        width = next((row.filled for row in rows if row.line > self._source.skip_rows), 0)
        self._reader.limits.check("max_columns", width // _FAR_TOO_WIDE, f"A table of {width} columns")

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
        is_in_doubt = self._is_parted or self._other or self._held_may_be_a_header
        return is_unchanged and bool(columns.previous) and not is_in_doubt

    def _take_row(self, row: Row, out: Records) -> None:
        if not (self._is_parted or self._other) and self._is_plainly_a_record(row.cells):
            self.columns.record(row, out)
        elif row.cells[0].strip() or row.filled:
            self._sort(row, out)
            self._after_gap &= bool(self._other) and row.filled == 1  # a title between further tables
        else:
            self._after_gap = True

    def _add_up(self) -> None:
        if self._source.totals:
            self.columns.totals.catch_up()

    def finish(self, out: Records) -> None:
        if self._held_may_be_a_header and not all(row.is_prose for row in self._held):
            self._release(out)
        self._close_with(self._take_held(), out)
        self.columns.note_short_rows()
        if self._source.totals:
            self._reader.shown.setdefault("footer", {})  # until they were set aside, the last totals were one

    def _close_with(self, rows: list[Row], out: Records) -> None:
        if footer := close_with(rows, self.columns, self._held_after_gap, self._source.footer, out):
            self._reader.shown["footer"] = dict(footer | Counter(self._reader.shown.get("footer")))

    def _held_titles(self, out: Records) -> list[Row]:
        """What stands above a further header is its title, unless it could be the last record before it."""
        held = self._take_held()
        last = [row for row in held if could_be_a_record(row, self.columns, self._held_after_gap)]
        self._close_with(last, out)
        return [row for row in held if row not in last]

    def _is_plainly_a_record(self, cells: list[str]) -> bool:
        """Most rows have all their cells and a figure where it belongs, and need no sorting."""
        columns, first = self.columns, cells[0][:1]
        if (
            len(cells) != len(columns.names)
            or self._names_start_with_digits
            or (columns.heading and not cells[-1])
        ):
            return False
        place = columns.figures[0] if columns.figures else 0
        has_its_figure = first.isdigit() or (
            first.isalpha() and place < len(cells) and cells[place][:1].isdigit()
        )
        return has_its_figure and not self._outline.could_be_a_total(cells)

    def _take_title(self, title: list[Row], body: list[Row], out: Records) -> None:
        """A title that is longer than the sample's may have taken in records."""
        comment, has_grown = self._source.comment, title and title[-1].line > self._source.skip_rows
        like_records = records_among(table_rows(title, comment), body) if has_grown and body else []
        for row in title:
            if row in like_records:
                out.fail(row.text, f"line {row.line} looks like a record, but stands above the table's start")
            elif comment and row.text.startswith(comment):
                out.put_aside(row.line, row.text, "comment")
            else:
                out.put_aside(row.line, row.text, "rule" if row.is_rule else "title")

    def _sort(self, row: Row, out: Records) -> None:
        named = self._names_in(row)
        if why := self._decoration(row):
            out.put_aside(row.line, row.text, why)
        elif named and self._repeats_header(row, out):
            self._take_repeated_header(row, out)
        elif other := self._other_table(row, named, out):
            is_its_own = self._held_may_be_a_header or not other.is_set_aside
            for each in [*(self._take_held() if is_its_own else self._held_titles(out)), row]:
                self._take_foreign(each, other, out)
        else:
            self._sort_in_own_table(row, out)

    def _take_repeated_header(self, row: Row, out: Records) -> None:
        if self._outline.has_headings_above and self._held and self._outline.is_heading(self._held[-1]):
            self._outline.take_headings([self._held.pop()], out)
        for title in self._held_titles(out):
            out.put_aside(title.line, title.text, "title")
        out.put_aside(row.line, row.text, "repeated header")

    def _sort_in_own_table(self, row: Row, out: Records) -> None:
        is_total = self._outline.is_total(row)
        if is_total and self._source.totals:
            self._release(out)
            self._outline.take_total(row, out)
        elif self._may_not_be_a_record(row) or (is_total and len(self._held) < _MAX_FOOTER_ROWS):
            self._hold(row)
        else:
            self._release(out)
            self._outline.take_record(row, out)
        self._after_total = is_total

    def _may_not_be_a_record(self, row: Row) -> bool:
        if self._held_may_be_a_header and not self._held:
            return True
        return len(self._held) < _MAX_FOOTER_ROWS and (
            self._outline.is_heading(row)
            or may_be_a_footer(row, self.columns, self._after_gap, self._is_parted)
        )

    def _decoration(self, row: Row) -> str | None:
        if self._source.comment and is_comment(row, self._source.comment, self.columns.width):
            return "comment"
        first = row.cells[0][:1]
        is_rule = first in "-=+|─` " and row.is_rule and (self.columns.width > 1 or first == "`")
        return "rule" if is_rule else None

    def _names_in(self, row: Row) -> int:
        """How many of its cells are in the header. Most rows show at a glance that none is."""
        columns, cells = self.columns, row.cells
        if self._has_a_figure(row) and not (self._names_start_with_digits or self._after_gap):
            return 0
        if not self._after_gap and columns.header_keys.isdisjoint(map(name_key, (*cells[:2], cells[-1]))):
            return 0
        return sum(name_key(cell) in columns.header_keys for cell in cells)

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
            self._other = None
            columns.reorder(row, out)
            return True
        return False

    def _other_table(self, row: Row, named: int, out: Records) -> _OtherTable | None:
        """The further table that this row is in, if it is in one."""
        if self._heads_more_records(row, named):
            self._enter_other_table(row, out, has_records=True)
        elif self._other:
            self._go_on_in(self._other, row, out)
        elif self._held_may_be_a_header:
            if self._bears_out(self._held[-1], row):
                self._enter_other_table(self._held[-1], out)
        elif self._is_surely_a_header(row, named):
            self._enter_other_table(row, out)
        elif (self._is_parted or len(row.cells) != self.columns.width) and self._could_be_a_header(row):
            self._weigh_header(row, named, out)
        return self._other

    def _is_surely_a_header(self, row: Row, named: int) -> bool:
        """By its words: years after one of our names, or usual names where a record would have figures."""
        figures = self.columns.figures
        if named and self.columns.previous and has_periods_for_names(row):
            return True
        is_set_off = self._after_gap or (len(figures) > 1 and not self._has_a_figure(row))
        return is_set_off and self._could_be_a_header(row) and has_usual_names(row, figures)

    def _weigh_header(self, row: Row, named: int, out: Records) -> None:
        words, has_our_width = self._words(row), len(row.cells) == self.columns.width
        if (
            self._is_parted
            and words
            and (words >= _WORDS_OF_A_HEADER or named or not has_our_width or self._held)
        ):
            self._enter_other_table(row, out)
        elif not self._held and (words or not has_our_width):
            self._held_may_be_a_header = True

    def _bears_out(self, header: Row, row: Row) -> bool:
        """Whether the row after a possible header shows that it is one."""
        if len(header.cells) == self.columns.width:
            return self._words(row) > 0
        names_needed = 1 if self._held_after_gap else 2  # a blank line above a header is evidence too
        return len(row.cells) == len(header.cells) and names_over_figures(header, row) >= names_needed

    def _heads_more_records(self, row: Row, named: int) -> bool:
        """As where two exports were joined: it has our names, or follows straight on with a word over every figure."""
        if named >= max(2, row.filled / 2):
            return self._could_be_a_header(row)
        figures = self.columns.figures
        if len(figures) < _WORDS_OF_A_HEADER or self._other or self._is_parted or self._has_a_figure(row):
            return False
        return self._words(row) == len(figures) and self._could_be_a_header(row)

    def _has_a_figure(self, row: Row) -> bool:
        """At a glance, from the first column that should have one."""
        return any(
            cell[:1].isdigit() for place in self.columns.figures[:1] for cell in row.cells[place : place + 1]
        )

    def _enter_other_table(self, header: Row, out: Records, has_records: bool = False) -> None:
        """One with our columns' names holds records, whatever the sample showed. Rows fail under their own header."""
        names = [cell.strip() for cell in header.cells if cell.strip()]
        if not has_records and names not in (shown := self._reader.shown.setdefault("other_tables", [])):
            shown += [names][: _MOST_OTHER_TABLES - len(shown)]
        if not self._other:
            self._own_header = self._reader.header or ""
        is_known = any(
            list(map(name_key, known)) == list(map(name_key, names)) for known in self._source.other_tables
        )
        self._other = _OtherTable(len(header.cells), header.line, is_known and not has_records)
        self._reader.declare(header.text, out)

    def _go_on_in(self, other: _OtherTable, row: Row, out: Records) -> None:
        """The first table resumes only after a gap, or if the other one turns out to have no rows."""
        is_ours = len(row.cells) == self.columns.width != other.width and not self._words(row)
        if is_ours and (self._after_gap or row.line == other.line + 1):
            self._leave_other_table(out)
        elif (self._after_gap or len(row.cells) != other.width) and (
            self._could_be_a_header(row) or has_periods_for_names(row)
        ):
            self._enter_other_table(row, out)
        elif self._after_gap and len(row.cells) == self.columns.width == other.width:
            self._other = other._replace(is_set_aside=False)  # it could be in either

    def _leave_other_table(self, out: Records) -> None:
        if self._other:
            self._reader.declare(self._own_header, out)
        self._other = None

    def _take_foreign(self, row: Row, other: _OtherTable, out: Records) -> None:
        if other.is_set_aside:
            out.put_aside(row.line, row.text, "another table")
        else:
            advice = "If it holds no records, add that header to the source's other_tables"
            out.fail(
                row.text, f"line {row.line} is in another table, whose header is line {other.line}. {advice}"
            )

    def _could_be_a_header(self, row: Row) -> bool:
        return bool(self.columns.previous) and could_be_a_header(row)

    @property
    def _is_parted(self) -> bool:
        """Whether a gap, a total or a possible footer stands between the last record and this row."""
        return self._after_gap or self._after_total or bool(self._held)

    def _words(self, row: Row) -> int:
        return words_over_figures(row, self.columns.figures)[0]

    def _hold(self, row: Row) -> None:
        self._held_after_gap = self._held_after_gap if self._held else self._after_gap
        self._held.append(row)

    def _release(self, out: Records) -> None:
        for are_headings, rows in groupby(self._take_held(), key=self._outline.is_heading):
            if are_headings:
                self._outline.take_headings(list(rows), out)
            else:
                for row in rows:
                    self._outline.take_record(row, out)

    def _take_held(self) -> list[Row]:
        held, self._held, self._held_may_be_a_header = self._held, [], False
        return held
