"""Cells that hold their own delimiter with no quotes around them, as words do between blanks."""

from collections import Counter

from agent.formats.tables.cells import Row, could_be_a_header, outline
from agent.values.text.syntax import is_figure

_CLEAR_LEAD = 0.25  # of a column, in which the rows agree better than with the next best choice


def joined_at(place: int, width: int, row: Row, delimiter: str) -> Row:
    """The row, with its further cells joined into the one at `place`. Quoted cells are never joined to others."""
    end = place + len(row.cells) - width + 1
    parts = row.cells[place:end]
    if len(parts) < 2 or any(delimiter in part for part in parts):
        return row
    return row._replace(cells=[*row.cells[:place], delimiter.join(parts), *row.cells[end:]])


def has_long_rows(rows: list[Row]) -> bool:
    """Whether no row is narrower than the header, and some are wider. If all are one wider, they have labels."""
    if len(rows) < 2 or not could_be_a_header(rows[0]) or rows[0].filled < len(rows[0].cells):
        return False
    more = {len(row.cells) - len(rows[0].cells) for row in rows[1:]}
    return min(more) >= 0 and more not in ({0}, {1})


def overflowing_column(header: Row, body: list[Row], delimiter: str) -> int | None:
    """The one column that, if it takes each row's further cells, leaves the others regular."""
    width = len(header.cells)
    ways = {place: [joined_at(place, width, row, delimiter).cells for row in body] for place in range(width)}
    ranked = sorted(((_regularity(rows, place, width), place) for place, rows in ways.items()), reverse=True)
    (best, place), (second, _) = ranked[:2]
    return place if best - second >= _CLEAR_LEAD and _is_text_beside_figures(place, ways[place]) else None


def _is_text_beside_figures(place: int, rows: list[list[str]]) -> bool:
    are_figures = [all(map(is_figure, column)) for column in zip(*rows, strict=False)]
    return any(are_figures) and not any(is_figure(cells[place]) for cells in rows)


def _regularity(rows: list[list[str]], taker: int, width: int) -> float:
    """The share of cells that have their column's usual form, summed over all columns but `taker`."""
    fitting = [cells for cells in rows if len(cells) == width]
    columns = (column for place, column in enumerate(zip(*fitting, strict=True)) if place != taker)
    return sum(
        max(Counter(map(_form, column)).values()) * (1 + is_figure(column[0])) for column in columns
    ) / len(rows)


def _form(cell: str) -> str:
    if is_figure(cell):
        return "figure"
    return outline(cell) if any(map(str.isdigit, cell)) and " " not in cell else "words"
