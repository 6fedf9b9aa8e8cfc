"""Asking before a log's first message is taken for a table's header or title, which gives no event and no error."""

from agent.formats.format import SourceQuestion
from agent.formats.logs.headerless import could_be_a_name, may_be_messages
from agent.formats.logs.walk import mostly
from agent.formats.sample import Sample
from agent.formats.tables.cells import Row, is_usual_name
from agent.formats.tables.source import Tabular
from agent.values.names.words import spread

_HEADER_KEYS = ("header_rows", "skip_rows", "columns")
_LINES_SEEN, _USUAL_NAMES = 24, 0.75


def whether_a_log(source: Tabular, rows: list[Row], sample: Sample) -> SourceQuestion | None:
    loses_a_line = source.header_rows or source.skip_rows
    is_text = bool(sample.encoding)
    is_known_to_be_a_table = sample.insisted or not sample.given.keys().isdisjoint(_HEADER_KEYS)
    if not (loses_a_line and is_text) or is_known_to_be_a_table:
        return None
    if _is_plainly_a_table(source, rows) or not may_be_messages(spread(sample.filled, _LINES_SEEN)):
        return None
    return SourceQuestion(
        "The first line was not read as a record. Is this a table, or a log?",
        [("A table", {"format": source.format}), ("A log, with a message on each line", {"format": "lines"})],
    )


def _is_plainly_a_table(source: Tabular, rows: list[Row]) -> bool:
    """Any line can be cut at its blanks, or not at all; then only its words can show it to be a header."""
    header_rows, body = source.parts_of(rows)
    names = [cell for row in header_rows for cell in row.filled_cells]
    if not names or mostly(map(is_usual_name, names), _USUAL_NAMES):
        return bool(names)
    is_parted_by_a_mark = len(names) > 1 and source.keys.get("delimiter") != " "
    is_regular = not source.skip_rows and all(
        len(row.cells) == len(header_rows[0].cells) and not row.mended for row in body
    )
    return is_parted_by_a_mark and is_regular and all(map(could_be_a_name, names))
