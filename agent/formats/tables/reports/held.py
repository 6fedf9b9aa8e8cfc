"""Rows whose meaning depends on what follows them."""

from collections import Counter
from itertools import groupby

from agent.errors import Misfit
from agent.formats.reader import Reader, Records
from agent.formats.tables.cells import Row
from agent.formats.tables.columns import TableColumns
from agent.formats.tables.reports.footer import footer_kind
from agent.formats.tables.reports.outline import Outline
from agent.formats.tables.source import FooterKind, Tabular


class HeldRows:
    """Held rows are records or headings before a record, a title before a header, and a footer before the end."""

    def __init__(self, reader: Reader, source: Tabular, columns: TableColumns, outline: Outline) -> None:
        self._reader, self._source, self._columns, self._outline = reader, source, columns, outline
        self.rows: list[Row] = []
        self.are_after_gap = False

    def add(self, row: Row, after_gap: bool) -> None:
        if not self.rows:
            self.are_after_gap = after_gap
        self.rows.append(row)

    def take(self) -> list[Row]:
        rows, self.rows = self.rows, []
        return rows

    def release_as_records(self, out: Records) -> None:
        for are_headings, rows in groupby(self.take(), key=self._outline.is_heading):
            if are_headings:
                self._outline.take_headings(list(rows), out)
            else:
                for row in rows:
                    self._outline.take_record(row, out)

    def take_title(self, out: Records) -> list[Row]:
        """The title of a further header. Rows that could be the last records before it are a footer instead."""
        rows = self.take()
        self.rows = [row for row in rows if self._kind(row) in ("remark", "total")]
        title = [row for row in rows if row not in self.rows]
        self.release_as_footer(out)
        return title

    def release_as_footer(self, out: Records) -> None:
        """Set aside the last rows of each kind, as many as the source's `footer` allows, and fail the others."""
        rows = self.take()
        kinds = list(map(self._kind, rows))
        counts, to_come = Counter(kinds), Counter(kinds)
        for row, kind in zip(rows, kinds, strict=True):
            if to_come[kind] <= self._source.footer.get(kind, 0):
                out.put_aside(row.line, row.text, "footer")
            else:
                advice = "If it is no record, give the source footer"
                why = f"looks like a {kind}, which the sample did not end with. {advice}"
                fault = Misfit.of_line(row.line, why)
                out.fail(row.text, f"{fault}: {{{kind}: {counts[kind]}}}", fault.redacted, row.line)
            to_come[kind] -= 1
        if counts:
            self._reader.shown["footer"] = dict(counts | Counter(self._reader.shown.get("footer")))

    def _kind(self, row: Row) -> FooterKind:
        return footer_kind(row, self._columns, self.are_after_gap)
