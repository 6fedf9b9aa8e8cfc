"""The rows that give a report its outline: the headings of groups, and their totals."""

from agent.formats.reader import Reader, Records
from agent.formats.tables.cells import Row
from agent.formats.tables.columns import TableColumns
from agent.formats.tables.groups import Groups, could_be_a_heading
from agent.formats.tables.source import HEAD_LINES, Tabular
from agent.formats.tables.totals import has_a_label, is_barer, is_called_total, leads_as_total


class Outline:
    def __init__(self, reader: Reader, source: Tabular, columns: TableColumns) -> None:
        self._reader, self._source, self._columns = reader, source, columns
        self._groups = Groups()
        self._header = ""
        self._total_lines: set[int] = set()  # of totals that have been found, and not yet taken
        self.has_headings_above = False
        """Whether each heading stands above a header of its own."""

    def start(self, title: list[Row], body: list[Row]) -> list[Row]:
        """Gives the row of the title that is the first group's heading, if one is."""
        self._header = self._reader.header or ""
        is_cut_short = len(body) > HEAD_LINES / 2
        if body and leads_as_total(body[0].cells, [row.cells for row in body[1:]], is_cut_short):
            self._total_lines.add(body[0].line)
        self.has_headings_above = (
            bool(title and body) and self.is_heading(title[-1]) and not self.is_heading(body[0])
        )
        return title[-1:] if self.has_headings_above else []

    def is_heading(self, row: Row) -> bool:
        """Provided that a record follows."""
        return bool(self._source.group_field) and could_be_a_heading(row)

    def could_be_a_total(self, cells: list[str]) -> bool:
        """At a glance."""
        columns = self._columns
        if has_a_label(cells):
            return True
        return "" in cells and columns.totals.is_patient and is_barer(cells, columns.previous, columns.words)

    def is_total(self, row: Row) -> bool:
        columns, cells = self._columns, row.cells
        if row.line not in self._total_lines:
            if row.filled < 2 - (not cells[0]) or not self.could_be_a_total(cells):
                return False
            is_like_the_others = (
                self._source.totals
                and is_called_total(cells)
                and is_barer(cells, columns.previous, columns.words)
            )
            if not (columns.totals.add_up_to(cells, has_a_label(cells)) or is_like_the_others):
                return False
        self._total_lines = {line for line in self._total_lines if line > row.line - HEAD_LINES} | {row.line}
        self._reader.shown["totals"] = True
        columns.totals.mark()
        return True

    def take_total(self, row: Row, out: Records) -> None:
        out.put_aside(row.line, row.text, "total")
        self._groups.close()
        self._name_group(out)

    def take_headings(self, rows: list[Row], out: Records) -> None:
        for row in rows:
            out.put_aside(row.line, row.text, "heading")
        if rows:
            self._groups.open(rows)
            self._columns.totals.mark()
            self._name_group(out)

    def take_record(self, row: Row, out: Records) -> None:
        """Unless it is, or may be, a total that the source does not allow for."""
        if row.line in self._total_lines:
            out.fail(
                row.text,
                f"line {row.line} is a total of other rows. To set it aside, give the source totals: true",
            )
        elif self._source.totals and is_called_total(row.cells):
            out.fail(
                row.text, f"line {row.line} is called a total, but the rows above it do not add up to it"
            )
        else:
            self._columns.record(row, out)

    def _name_group(self, out: Records) -> None:
        """A record that fails is given back with its headings, so that it can be read again."""
        if self._source.group_field:
            self._columns.heading = {self._source.group_field: self._groups.text}
            self._reader.declare(
                "\n".join(filter(None, [self._header, *(row.text for row in self._groups.rows)])), out
            )
