"""Taking the top of a table: its title, its header, and any heading between them."""

from agent.errors import Misfit
from agent.formats.reader import Reader, Records
from agent.formats.tables.cells import Row, is_rule, table_rows
from agent.formats.tables.columns import TableColumns
from agent.formats.tables.reports.outline import Outline
from agent.formats.tables.reports.sections import own_rows
from agent.formats.tables.source import Tabular
from agent.formats.tables.top.later import likely_header, may_start_with_names, records_among, start_of

_FAR_TOO_WIDE = 5  # times the limit
_PAST_THE_END = 1 << 62
_UNKNOWN_HEADER = Misfit.without_values(
    "the first row has none of the columns' names, and may be a header with others or a record. "
    "Give the source aliases for those names, or headerless: keep"
)


def take_opening(
    head: list[Row], reader: Reader, source: Tabular, columns: TableColumns, outline: Outline, out: Records
) -> int:
    """Find the header among a file's first rows, and name the columns. Returns the line at which the body starts."""
    rows = table_rows(head, source.comment)
    # A table that is far too wide is refused before a million names are compared, and any other once it is named.
    width = next((row.filled for row in rows if row.line > source.skip_rows), 0)
    reader.limits.check("max_columns", width // _FAR_TOO_WIDE, f"A table of {width} columns")
    start = start_of(rows, source)
    header_rows = rows[start.header : start.body]
    body = own_rows(header_rows, rows[start.body :])
    columns.find(header_rows, body, out)
    headings = outline.start(rows[: start.header], body)
    if start.body == 0:
        if header := _unknown_header(rows, source, columns):
            reader.declare("\n".join(row.text for row in header), out)
        return 1
    end = rows[start.body - 1].line + 1
    title = [row for row in head if row.line < end and row.filled and row not in header_rows + headings]
    _take_title(title, body, source, out)
    outline.take_headings(headings, out)
    return next((row.line for row in head if row.line >= end), _PAST_THE_END)


def _unknown_header(rows: list[Row], source: Tabular, columns: TableColumns) -> list[Row]:
    """The rows that may be a header with other names or another delimiter, in a file where none was found.

    The records fail, and are given back under this header, so that a mended source can read them by its names.
    """
    if source.header_rows and source.headerless == "error" and may_start_with_names(rows):
        columns.doubt = _UNKNOWN_HEADER
        return likely_header(rows, source)
    has_uncut_rows = len(columns.names) > 1 and any(len(row.cells) == 1 for row in rows)
    header = likely_header(rows, source) if has_uncut_rows else []
    return header if header and len(header[0].cells) == 1 else []


def _take_title(title: list[Row], body: list[Row], source: Tabular, out: Records) -> None:
    """A title that is longer than the sample's may have taken in records."""
    has_grown = title and title[-1].line > source.skip_rows
    like_records = records_among(table_rows(title, source.comment), body) if has_grown and body else []
    for row in title:
        if row in like_records:
            out.fail_at_line(row.line, row.text, "looks like a record, but stands above the table's start")
        elif source.comment and row.text.startswith(source.comment):
            out.put_aside(row.line, row.text, "comment")
        else:
            out.put_aside(row.line, row.text, "rule" if is_rule(row.text) else "title")
