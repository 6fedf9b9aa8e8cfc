"""Where the table starts in a file that a source is reading, which may not be the file that it was made from."""

import re

from agent.formats.tables.cells import (
    Row,
    column_of,
    figure_columns,
    has_usual_names,
    is_word,
    outline,
    usual_width,
)
from agent.formats.tables.names import header_texts, unique_names
from agent.formats.tables.source import Tabular
from agent.formats.tables.top.start import BODY_ROWS, Start, are_period_names, find_start
from agent.schema.names import Names, name_key
from agent.values.text.syntax import is_figure

_USUAL_DELIMITER = re.compile(r"[,;\t|]")
_NAME_OUTLINE = re.compile(r"[Aa _.()/-]*9?")


def start_of(rows: list[Row], source: Tabular) -> Start:
    top = sum(row.line <= source.skip_rows for row in rows)
    as_told = Start(top, min(top + source.header_rows, len(rows)))
    if not source.header_rows:
        return find_start(rows, 0, at_top=False) if source.titled else as_told
    if not source.columns:
        return as_told
    start = _find_by_name(rows, source.known_names(), source.header_rows)
    if start is None:
        guesses = as_told, find_start(rows, source.header_rows, at_top=False)
        return next((guess for guess in guesses if _has_names(guess, rows)), Start(0, 0))
    is_mid_feed = start.header > top and _are_records(rows[: start.header], rows[start.body :])
    return Start(0, 0) if is_mid_feed else start


def likely_header(rows: list[Row], source: Tabular) -> list[Row]:
    """The rows that have the known names between other delimiters, or else the rows where the header should be."""
    if not source.header_rows:
        return []
    recut = [
        row._replace(cells=[cell.strip('"') for cell in _USUAL_DELIMITER.split(row.text)]) for row in rows
    ]
    if start := _find_by_name(recut, source.known_names(), source.header_rows):
        return rows[start.header : start.body]
    return [row for row in rows if row.line > source.skip_rows][: source.header_rows]


def may_start_with_names(rows: list[Row]) -> bool:
    """Whether nothing shows that the first row is a record, as among words alone."""
    if not rows or not _could_be_names(rows[0]):
        return False
    first, below = rows[0], rows[1:]
    if not below:
        return has_usual_names(first, [])
    return not any(_is_like_its_column(cell, column_of(below, at)) for at, cell in enumerate(first.cells))


def records_among(above: list[Row], body: list[Row]) -> list[Row]:
    """The rows of a title that are as full as the records, with figures where those have them."""
    width, figures = usual_width(body), figure_columns(body[:BODY_ROWS])
    return [
        row
        for row in above
        if _is_as_full_as_records(row, width, figures) and (row.count_figures(figures) or not figures)
    ]


def _could_be_names(row: Row) -> bool:
    cells = list(filter(str.strip, row.cells))
    return len(set(cells)) == len(cells) >= len(row.cells) - 1 and not any(map(is_figure, cells))


def _is_like_its_column(cell: str, column: list[str]) -> bool:
    """Whether the cell occurs again in its column, or has the form of a code or an address that does."""
    form = outline(cell)
    return bool(cell) and (
        cell in column or (not _NAME_OUTLINE.fullmatch(form) and form in map(outline, column))
    )


def _has_names(start: Start, rows: list[Row]) -> bool:
    """Whether a header stands at this start, although it has none of the known names."""
    if start.body >= len(rows):
        return False
    last, below = rows[start.body - 1], rows[start.body :][:BODY_ROWS]
    figures = figure_columns(below)
    if not any(map(is_figure, last.cells)):
        over_figures = last.cells_at(figures)
        return bool(over_figures) and all(map(is_word, over_figures))
    return are_period_names(last.cells, below, figures)


def _find_by_name(rows: list[Row], names: Names, header_rows: int) -> Start | None:
    """The rows that hold most of the known names, if any do."""
    best, best_score, wanted = None, 0, len(names.known)
    for place in range(len(rows) - header_rows + 1):
        header = header_texts(rows[place : place + header_rows])
        found = sum(
            name_key(name) in names.keys
            for name, text in zip(unique_names(header), header, strict=True)
            if text
        )
        named = sum(map(bool, header))
        if found > best_score and (found * 2 >= wanted or found >= 2 or found == named):
            if found < named and _follows_records(rows, place, wanted):
                continue  # a record that happens to hold a column's name
            best, best_score = Start(place, place + header_rows), found
            if found == wanted:
                break
    return best


def _follows_records(rows: list[Row], place: int, width: int) -> bool:
    above = rows[place - 1] if place else None
    return (
        above is not None and len(above.cells) == width == above.filled and above.line + 1 == rows[place].line
    )


def _are_records(above: list[Row], body: list[Row]) -> bool:
    """Whether rows above a header are records, as in a piece cut from the middle of a feed."""
    width, figures = usual_width(body), figure_columns(body[:BODY_ROWS])
    alike = all(_is_as_full_as_records(row, width, figures) for row in above)
    return bool(above) and alike and (bool(figures) or width > 2)


def _is_as_full_as_records(row: Row, width: int, figures: list[int]) -> bool:
    return len(row.cells) == width and not row.count_words(figures) and row.filled > width / 2
