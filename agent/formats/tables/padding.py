"""Blank cells past a table's last column.

Under `name,price,discount`, the row `van,21,50,` has a delimiter too many, or else a torn price and no discount.
The second reading is open only if the last column may be blank.
"""

from agent.formats.tables.cells import Row
from agent.formats.tables.names import column_names, width_of

_BLANK_SHARE = 0.1  # of the last column; with fewer blanks, a whole file of them is far-fetched


def trailing_blanks_in(header_rows: list[Row], body: list[Row]) -> int | None:
    """The number of blank cells that most rows have past the header's end, if the last column is often blank."""
    columns = len(column_names(header_rows, body))
    whole = [row for row in body if len(row.cells) >= columns >= row.span]
    if columns < 2 or not whole or sum(row.span < columns for row in whole) < _BLANK_SHARE * len(whole):
        return None
    return max(0, width_of([], whole) - max(columns, width_of(header_rows, [])))


def widths_that_are_padded(rows: list[Row], columns: int) -> set[int]:
    """A row that leaves the last column blank too, as `car,30,,` does, shows that rows of its width are padded."""
    return {len(row.cells) for row in rows if row.span < columns}


def width_of_long_rows(header_rows: list[Row], body: list[Row], columns: int) -> int:
    """The number of cells that most rows have, if half of those rows have a value past the header's end; or 0."""
    usual, end = width_of(header_rows, body), max(columns, width_of(header_rows, []))
    are_long = [row.span > end for row in body if len(row.cells) == usual]
    return usual if usual > end and 2 * sum(are_long) >= len(are_long) else 0
