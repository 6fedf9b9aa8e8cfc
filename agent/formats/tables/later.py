"""Where the table starts in a file that a source is reading, which may not be the file that it was made from."""

from agent.formats.tables.cells import Row, figure_columns, is_word, usual_width, words_over_figures
from agent.formats.tables.names import headings, name_key, unique_names
from agent.formats.tables.source import Tabular
from agent.formats.tables.start import BODY_ROWS, Start, find_start


def start_of(rows: list[Row], source: Tabular) -> Start:
    top, known = sum(row.line <= source.skip_rows for row in rows), source.columns
    as_told = Start(top, min(top + source.header_rows, len(rows)))
    if not source.header_rows:
        return find_start(rows, 0, at_top=False) if source.titled else as_told
    if not known:
        return as_told
    start = _find_by_name(rows, known, source.header_rows)
    if start is None:
        return as_told if _is_renamed_header(rows[top:], source) else Start(0, 0)
    return (
        Start(0, 0)
        if start.header > top and _are_records(rows[: start.header], rows[start.body :])
        else start
    )


def _is_renamed_header(rows: list[Row], source: Tabular) -> bool:
    """Whether a header stands where it should, but with none of the known names."""
    if not rows or len(rows[0].cells) != len(source.columns or ()) or not all(map(is_word, rows[0].cells)):
        return False
    figures = figure_columns(rows[source.header_rows :][:BODY_ROWS])
    return len(figures) >= 2 and len(set(rows[0].cells)) == len(rows[0].cells)


def _find_by_name(rows: list[Row], names: list[str], header_rows: int) -> Start | None:
    """The rows that hold most of the known names, if any do."""
    known = set(map(name_key, names))
    best, best_score = None, 0.0
    for place in range(len(rows) - header_rows + 1):
        header = headings(rows[place : place + header_rows])
        found = sum(
            name_key(name) in known for name, text in zip(unique_names(header), header, strict=True) if text
        )
        named = sum(map(bool, header))
        if found > best_score and (found * 2 >= len(known) or found >= 2 or found == named):
            if found < named and _follows_records(rows, place, len(names)):
                continue  # a record that happens to hold a column's name
            best, best_score = Start(place, place + header_rows), found
            if found == len(known):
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
    alike = [
        len(row.cells) == width and words_over_figures(row, figures)[0] == 0 and row.filled > width / 2
        for row in above
    ]
    return bool(above) and all(alike) and (bool(figures) or width > 2)
