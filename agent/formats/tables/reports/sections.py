"""Tables that are stacked in one file, each under its own header."""

from itertools import dropwhile
from typing import NamedTuple

from agent.formats.tables.cells import (
    Row,
    could_be_a_header,
    figure_columns,
    has_periods_for_names,
    has_usual_names,
    names_over_figures,
)
from agent.formats.tables.reports.totals import is_called_total
from agent.values.text.syntax import is_figure

_MOST_HEADER_ROWS = 3  # below the header's first row


class Section(NamedTuple):
    header: Row
    rows: list[Row]
    """All the rows between this header and the next."""

    @property
    def records(self) -> int:
        """The number of rows, without the totals, the notes and the next table's title at their end."""

        def is_no_record(row: Row) -> bool:
            is_a_note = self.header.has_several_filled and not row.has_several_filled
            return is_a_note or is_called_total(row.cells)

        return len(list(dropwhile(is_no_record, reversed(self.rows))))

    @property
    def is_a_table(self) -> bool:
        """A block of labelled values, such as `Account:,1234`, is no table."""
        return len(self.rows) > 1 and not self.header.cells[0].rstrip().endswith(":")


def own_rows(header_rows: list[Row], body: list[Row]) -> list[Row]:
    """The rows below a header, as far as the next table."""
    return body[: _next_table(header_rows[-1], body, 0)] if header_rows else body


def sections_in(rows: list[Row]) -> list[Section]:
    """The tables whose header shows itself by the figures below it, or by its usual names."""
    found: list[Section] = []
    starts = (at for at in range(len(rows) - 1) if at == 0 or _is_a_break(rows[at - 1], rows[at]))
    place = next((at for at in starts if _heads_figures(rows[at], rows[at + 1])), len(rows))
    while place < len(rows):
        end = _next_table(rows[place], rows, place + 1)
        found.append(Section(rows[place], rows[place + 1 : end]))
        place = end
    return found


def _next_table(header: Row, rows: list[Row], start: int) -> int:
    for place in range(start + 1, len(rows) - 1):
        above, row, below = rows[place - 1 : place + 2]
        if not (_is_a_break(above, row) and _heads_figures(row, below)):
            continue
        if _is_another(header, row, below, _are_parted(above, row)) and _has_begun(rows[start:place]):
            return place
    return len(rows)


def _are_parted(above: Row, row: Row) -> bool:
    """Whether a gap or a title stands above the row."""
    may_be_a_title = not all(above.cells[:2]) or len(above.cells) == 1
    return not row.follows(above) or (may_be_a_title and len(above.cells) - above.cells.count("") == 1)


def _is_a_break(above: Row, row: Row) -> bool:
    if len(row.cells) != len(above.cells) or _are_parted(above, row):
        return True
    return (
        above.cells[-1][:1].isdigit()
        and row.cells[-1][:1].isalpha()
        and names_over_figures(row, above) > 1
        and has_usual_names(row, figure_columns([above]))
    )


def _heads_figures(row: Row, below: Row) -> bool:
    if below.span > row.span:
        return False
    if has_periods_for_names(row):
        return not has_periods_for_names(below)
    return could_be_a_header(row) and (names_over_figures(row, below) > 0 or has_usual_names(row, []))


def _is_another(header: Row, row: Row, below: Row, is_parted: bool) -> bool:
    """A record may have one word where a figure belongs, such as `pending`."""
    if sorted(header.cells) == sorted(row.cells):
        return False
    shares_a_name = any(cell.strip() and cell in header.cells for cell in row.cells)
    is_told_apart = row.span != header.span or shares_a_name or has_usual_names(row, figure_columns([below]))
    return names_over_figures(row, below) > 1 or (is_parted and is_told_apart)


def _has_begun(body: list[Row]) -> bool:
    """Until a figure has come, a row of words may be more of the same header."""
    return len(body) > _MOST_HEADER_ROWS or any(is_figure(cell) for row in body for cell in row.cells)
