"""Headings that part a table's rows into groups. A heading becomes a field of the rows below it."""

import re
from itertools import pairwise
from typing import Literal

from agent.formats.tables.cells import Row, column_of, figure_columns, is_word
from agent.formats.tables.reports.totals import has_a_label

_HEADING_PLACES = 3  # a heading inside another may be indented by a column
_ROWS_SEEN = 50
_RECORDS_IN_A_GROUP = 1.5  # on average, at the least
_PAGE = re.compile(r"(?i)\b(?:page|seite|p[aá]gina)\b")


class OpenHeadings:
    """The headings that hold at some row, outermost first."""

    def __init__(self, end_in_totals: bool = False) -> None:
        self.rows: list[Row] = []
        self._end_in_totals = end_in_totals
        self._after_total = False

    @property
    def text(self) -> str | None:
        return " > ".join("".join(row.cells).strip() for row in self.rows) or None

    def open(self, headings: list[Row]) -> None:
        """Start a group. Headings nest by their indents, or else until a total closes them, or else replace others."""
        indents = [_indent(row) for row in self.rows]
        if len({*indents, _indent(headings[0])}) > 1:
            kept = sum(indent < _indent(headings[0]) for indent in indents)
        elif self._end_in_totals or self._after_total:
            kept = len(self.rows)
        else:
            kept = max(0, len(self.rows) - len(headings))
        self.rows, self._after_total = self.rows[:kept] + headings, False

    def close(self, total: Row) -> Row | None:
        """End a group. If the total names an outer heading, return the innermost, which may have been a record."""
        named = [place for place, row in enumerate(self.rows) if _names_heading(total, row)]
        names_an_outer = bool(named) and named[-1] < len(self.rows) - 1
        passed_over = self.rows[-1] if names_an_outer and self._end_in_totals else None
        self.rows, self._after_total = self.rows[: named[-1] if named else -1], True
        return passed_over


def _names_heading(total: Row, heading: Row) -> bool:
    return "".join(heading.cells).strip().casefold() in total.text.casefold()


def end_in_totals(body: list[Row]) -> bool:
    """Whether most groups end in a total that names them."""
    headings = list(filter(could_be_a_heading, body))
    totals = [row for row in body if row.filled > 1 and has_a_label(row.cells)]
    return 2 * sum(any(_names_heading(total, row) for total in totals) for row in headings) > len(headings)


def _indent(row: Row) -> tuple[int, int]:
    cell = row.cells[row.span - 1]
    return row.span, len(cell) - len(cell.lstrip())


def could_be_a_heading(row: Row) -> bool:
    return row.filled == 1 and row.span <= _HEADING_PLACES and not row.fault


def headings_among(body: list[Row]) -> Literal["sure", "perhaps", "none"]:
    """A row of one cell may as well be a record whose other values are missing."""
    if not body or not could_be_a_heading(body[0]):
        return "none"
    starts = [(above, row) for above, row in pairwise(body[:-1]) if row.filled == 1 < above.filled]
    records = _records(body)
    totals = sum(row.filled > 1 for row in body) - len(records)
    if not records or not (totals or (starts and _are_few_and_distinct(body, records))):
        return "none"
    if _are_set_off(starts, totals) or _is_no_record(body[0], records[:_ROWS_SEEN]):
        return "sure"
    return "perhaps" if is_word("".join(body[0].cells)) else "none"


def _are_few_and_distinct(body: list[Row], records: list[Row]) -> bool:
    headings = [row.text for row in body if row.filled == 1]
    return len(set(headings)) == len(headings) <= len(records) / _RECORDS_IN_A_GROUP


def _are_set_off(starts: list[tuple[Row, Row]], totals: int) -> bool:
    """Whether each group ends in a total or a gap. `starts` has each later heading, after the row above it."""
    return totals >= max(1, len(starts)) or (
        bool(starts) and not any(row.follows(above) for above, row in starts)
    )


def headings_above(title: list[Row], header: Row, body: list[Row]) -> bool:
    """Whether the header is repeated for each group, below its heading."""
    if not title:
        return False
    above = [title[-1], *(row for row, below in pairwise(body) if below.cells == header.cells)]
    texts = {row.text for row in above if could_be_a_heading(row) and not _PAGE.search(row.text)}
    return len(texts) == len(above) > 1


def is_left_to_headings(place: int, body: list[Row]) -> bool:
    """Whether the records leave this column blank."""
    return not any(map(str.strip, column_of(_records(body[:_ROWS_SEEN]), place)))


def _records(body: list[Row]) -> list[Row]:
    return [row for row in body if row.filled > 1 and not has_a_label(row.cells)]


def _is_no_record(heading: Row, records: list[Row]) -> bool:
    place = heading.span - 1
    is_short = len(heading.cells) < min(len(row.cells) for row in records)
    clashes = is_word(heading.cells[place]) and (is_short or place in figure_columns(records))
    return clashes or is_left_to_headings(place, records)
