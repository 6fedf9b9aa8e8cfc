"""The rows that give a report its outline: the headings of groups, and their totals."""

from collections import Counter

from agent.errors import Misfit
from agent.formats.reader import Reader, Records
from agent.formats.tables.cells import Row
from agent.formats.tables.columns import TableColumns
from agent.formats.tables.reports.headings import OpenHeadings, could_be_a_heading, end_in_totals
from agent.formats.tables.reports.totals import (
    Looks,
    has_a_label,
    is_barer,
    is_called_total,
    label_place,
    leading_totals,
    may_hold_a_label,
)
from agent.formats.tables.source import HEAD_LINES, Tabular

_TIMES_TO_LEARN, _MOST_LABELS = 2, 1000


class Outline:
    """Tells totals and headings from records, and keeps track of the group that each record is in."""

    def __init__(self, reader: Reader, source: Tabular, columns: TableColumns) -> None:
        self._reader, self._source, self._columns = reader, source, columns
        self._headings = OpenHeadings()
        self._header = ""
        self._total_lines: set[int] = set()  # of totals that have been found, and not yet taken
        self._may_have_labels, self._totals_lead = True, False
        self._total_is_a_value = False  # as in a column of Total, Male and Female
        self._labels = list(source.total_labels)
        self._proved: Counter[str] = Counter()  # how often each other label has been on a row that added up
        self.has_headings_above = False
        """Whether each heading stands above a header of its own."""

    def start(self, title: list[Row], body: list[Row]) -> list[Row]:
        """Look at the table's first rows. Returns the title's last row, if that is the first group's heading."""
        self._header = self._reader.header or ""
        self._headings = OpenHeadings(end_in_totals(body) if self._source.group_field else False)
        leading = leading_totals([self._labelled(row.cells) for row in body], len(body) > HEAD_LINES / 2)
        self._total_lines, self._totals_lead = {body[place].line for place in leading}, len(leading) > 1
        self.has_headings_above = (
            bool(title and body) and self.is_heading(title[-1]) and not self.is_heading(body[0])
        )
        return title[-1:] if self.has_headings_above else []

    def look_over(self, rows: list[Row]) -> None:
        """Search the rows that come next for labels, all at once, so that most need no search of their own."""
        self._may_have_labels = bool(self._source.total_labels) or may_hold_a_label(
            "\n".join([row.text for row in rows])
        )

    def is_heading(self, row: Row) -> bool:
        """Whether the row is a heading, provided that a record follows it."""
        return bool(self._source.group_field) and could_be_a_heading(row)

    def could_be_a_total(self, cells: list[str]) -> bool:
        """Whether the cells look like a total's, before anything is added up."""
        columns = self._columns
        if self._may_have_labels and has_a_label(self._labelled(cells)):
            return True
        blanks = cells.count("")
        is_sparse = (
            blanks > 0
            and len(cells) - blanks <= len(columns.figures) + 1
            and blanks > columns.previous.count("")
        )
        return (
            is_sparse and columns.totals.tries_bare_rows and is_barer(cells, columns.previous, columns.words)
        )

    def is_total(self, row: Row) -> bool:
        if row.line not in self._total_lines and not self._shows_a_total(row):
            return False
        self._total_lines = {line for line in self._total_lines if line > row.line - HEAD_LINES} | {row.line}
        self._reader.shown["totals"] = True
        self._columns.totals.mark()
        return True

    def _learn_label(self, cells: list[str]) -> None:
        """A label that has been on two totals is as good as the word "total", even where the figures are few."""
        place = label_place(cells)
        if place is None or is_called_total(cells) or len(self._proved) > _MOST_LABELS:
            return
        label = cells[place].strip()
        self._proved[label] += 1
        if self._proved[label] == _TIMES_TO_LEARN:
            self._labels.append(label)
            self._reader.shown["total_labels"] = self._labels[:]

    def _labelled(self, cells: list[str]) -> list[str]:
        labels = self._labels
        return ["Total" if cell.strip() in labels else cell for cell in cells] if labels else cells

    def _shows_a_total(self, row: Row) -> bool:
        cells = self._labelled(row.cells)
        fewest_filled = 2 if cells[0] else 1
        if row.filled < fewest_filled or not self.could_be_a_total(cells):
            return False
        if has_a_label(cells):
            return self._bears_out_its_label(cells)
        return self._columns.totals.add_up_to(cells, Looks.BARE)

    def _bears_out_its_label(self, cells: list[str]) -> bool:
        columns = self._columns
        is_bare, is_named = is_barer(cells, columns.previous, columns.words), is_called_total(cells)
        if is_named and (self._totals_lead or (is_bare and self._source.totals)):
            return True  # it may hold averages, or the rows above it may be a few of many
        if self._total_is_a_value and not is_bare:
            return False
        is_plain = is_named or is_bare or self._headings.text is not None
        if adds_up := columns.totals.add_up_to(cells, Looks.PLAINLY if is_plain else Looks.LABELLED):
            self._learn_label(cells)
        return adds_up

    def take_total(self, row: Row, out: Records) -> None:
        if heading := self._headings.close(row):
            why = "was taken for a heading, but has no total. It may be a record"
            out.fail(row.text, Misfit.of_line(heading.line, why), line=row.line)
        else:
            out.put_aside(row.line, row.text, "total")
        self._name_group(out)

    def take_headings(self, rows: list[Row], out: Records) -> None:
        for row in rows:
            out.put_aside(row.line, row.text, "heading")
        if rows:
            self._headings.open(rows)
            self._columns.totals.mark()
            self._name_group(out)

    def take_record(self, row: Row, out: Records) -> None:
        """Make an event of the row, unless it is or may be a total that the source does not allow for."""
        is_named = self._may_have_labels and is_called_total(self._labelled(row.cells))
        if row.line in self._total_lines:
            why = "is a total of other rows. To set it aside, give the source totals: true"
            out.fail_at_line(row.line, row.text, why)
        elif is_named and self._source.totals:
            out.fail_at_line(
                row.line, row.text, "is called a total, but the rows above it do not add up to it"
            )
            self._columns.totals.mark()
        else:
            self._total_is_a_value |= is_named
            self._columns.record(row, out)

    def _name_group(self, out: Records) -> None:
        """A record that fails is given back with its headings, so that it can be read again."""
        if self._source.group_field:
            self._columns.group_fields = {self._source.group_field: self._headings.text}
            lines = [self._header, *(row.text for row in self._headings.rows)]
            self._reader.declare("\n".join(filter(None, lines)), out)
