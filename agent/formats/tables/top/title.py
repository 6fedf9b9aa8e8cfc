"""A title that may be the table's own start: a header and its records, above more rows that are too long."""

from agent.formats.tables.cells import Row, could_be_a_header, figure_columns, has_usual_names, outline
from agent.formats.tables.source import Tabular
from agent.formats.tables.top.start import BODY_ROWS


def table_in_title(title: list[Row], body: list[Row]) -> list[Row]:
    """The title's last rows, if they are a header and rows that start as the records do, with no gap below."""
    first_forms = {outline(row.cells[0]) for row in body[:BODY_ROWS]}
    rows = [*title, *body[:1]]
    for place in reversed(range(len(rows) - 1)):
        row, narrow = rows[place], title[place + 1 :]
        if not rows[place + 1].follows(row) or not row.has_several_filled:
            break
        figures = figure_columns(narrow)
        if figures and could_be_a_header(row) and row.count_words(figures) == len(figures):
            return title[place:]
        if outline(row.cells[0]) not in first_forms:
            break
    return []


def is_likely_a_table(rows: list[Row], first_long_row: Row, source: Tabular) -> bool:
    """Labelled values seldom have a usual name over their figures, and a torn value in the row below them."""
    header, *records = rows
    is_torn = source.could_be_torn(first_long_row._replace(cells=first_long_row.cells[: header.span + 1]))
    return is_torn and len(records) > 1 and has_usual_names(header, figure_columns(records))
