"""A closer look at the table that won: which of the file's tables it is, its first row, and its groups."""

from typing import Any, NamedTuple

from agent.formats.format import Reading, SourceQuestion
from agent.formats.sample import Sample
from agent.formats.tables.cells import Row, is_word, table_rows
from agent.formats.tables.doubts import whether_a_log
from agent.formats.tables.names import unique_names
from agent.formats.tables.reports.headings import headings_above, headings_among, is_left_to_headings
from agent.formats.tables.reports.sections import Section, own_rows, sections_in
from agent.formats.tables.reports.totals import Looks, has_a_label, is_their_sum
from agent.formats.tables.source import Tabular
from agent.formats.tables.top.firstrow import has_known_names, means_what_its_column_does
from agent.formats.tables.top.start import BODY_ROWS, is_header_by_default
from agent.formats.tables.top.title import is_likely_a_table, table_in_title
from agent.values.names.words import counted

ROWS_SEARCHED = 20_000

_CLEARLY_LARGER = 2
_FEWEST_ADDED = 4
_MOST_CHOICES, _NAMES_SHOWN = 12, 6

Settled = tuple[Tabular, SourceQuestion | None]


class _Parts(NamedTuple):
    rows: list[Row]
    """All the file's rows, from its title on."""
    header_rows: list[Row]
    body: list[Row]
    own: list[Row]
    """The body as far as any further table."""


def settled_table(source: Tabular, rows: list[Row], sample: Sample) -> Reading:
    parts, questions = _parted(source, table_rows(rows, source.comment)), []
    for settle in (_title_or_table, _which_table, _first_row, _groups, _unnamed_total, _table_or_log):
        before, (source, question) = source, settle(source, parts, sample)
        questions += [question] if question else []
        if (source.skip_rows, source.header_rows) != (before.skip_rows, before.header_rows):
            parts = _parted(source, parts.rows)
    return Reading(source, questions=tuple(questions))


def _parted(source: Tabular, rows: list[Row]) -> _Parts:
    header_rows, body = source.parts_of(rows)
    return _Parts(rows, header_rows, body, own_rows(header_rows, body))


def _title_in(rows: list[Row], source: Tabular) -> list[Row]:
    return [row for row in rows[: source.reach] if row.line <= source.skip_rows]


def main_among(sizes: list[int]) -> int:
    """The place of the main table among tables of these sizes: the first, unless another is clearly larger."""
    return sizes.index(max(sizes)) if max(sizes) > _CLEARLY_LARGER * sizes[0] else 0


def _title_or_table(source: Tabular, parts: _Parts, sample: Sample) -> Settled:
    if parts.header_rows or not sample.given.keys().isdisjoint(("skip_rows", "header_rows")):
        return source, None
    if not (rows := table_in_title(_title_in(parts.rows, source), parts.body)):
        return source, None
    as_a_table = {"skip_rows": rows[0].line - 1, "header_rows": 1}
    with_a_header = source.found_again(parts.rows, sample.given, **as_a_table)
    if "columns" in sample.given:
        return with_a_header if source.known_names().match(rows[0].filled_cells) else source, None
    choices = [("A title", {"skip_rows": source.skip_rows}), ("The header and the first records", as_a_table)]
    text = f"Lines {rows[0].line} to {rows[-1].line} have fewer cells than the rows below. What are they?"
    if is_likely_a_table(rows, parts.body[0], source):
        return with_a_header, SourceQuestion(text, choices[::-1])
    return source, SourceQuestion(text, choices)


def _which_table(source: Tabular, parts: _Parts, sample: Sample) -> Settled:
    rows, header_rows, _, records = parts
    is_alone = len(header_rows) + len(records) == len(rows)
    if is_alone or not header_rows or not sample.given.keys().isdisjoint(("skip_rows", "columns")):
        return source, None
    own = Section(header_rows[0], records)
    lines = range(own.header.line, records[-1].line if records else 0)
    sections = [
        own,
        *(each for each in sections_in(rows) if each.header.line not in lines and each.is_a_table),
    ]
    if len(sections) == 1:
        return source, None
    main = sections.pop(main_among([len(section.rows) for section in sections]))
    choices = [(_described(each), {"skip_rows": each.header.line - 1}) for each in (main, *sections)]
    text = (
        f"The sample holds several tables, and the one at line {main.header.line} was read. Which is wanted?"
    )
    chosen = source if main is own else source.found_again(rows, sample.given, skip_rows=main.header.line - 1)
    return chosen, SourceQuestion(text, choices[:_MOST_CHOICES])


def _described(section: Section) -> str:
    return f"line {section.header.line}, {counted(section.records, 'row')}: {_listed(section.header)}"


def _listed(row: Row) -> str:
    return ", ".join(row.filled_cells[:_NAMES_SHOWN])


def _first_row(source: Tabular, parts: _Parts, sample: Sample) -> Settled:
    header_rows, body = source.parts_of(parts.rows[: source.reach])
    if len(header_rows) != 1 or not sample.given.keys().isdisjoint(("header_rows", "columns")):
        return source, None
    [first] = header_rows
    if not is_header_by_default(first, body[:BODY_ROWS]):
        return source, None
    is_record, is_header = means_what_its_column_does(first, body, sample), has_known_names(first, sample)
    choices = [("It is the header", {"header_rows": 1}), ("It is a record", {"header_rows": 0})]
    if is_record:
        source = source.found_again(parts.rows, sample.given, header_rows=0)
        choices.reverse()
    question = SourceQuestion(f"Is the first row a header or a record? It holds: {_listed(first)}", choices)
    return source, question if is_record == is_header else None


def _groups(source: Tabular, parts: _Parts, sample: Sample) -> Settled:
    rows, header_rows, body, own = parts
    names = source.columns or []
    if "group_field" in sample.given or len(names) < 2 or not header_rows:
        return source, None
    field = unique_names([*names, "group"])[-1]
    if headings_above(_title_in(rows, source), header_rows[0], body):
        return source.filled(group_field=field), None
    if (verdict := headings_among(own)) == "none":
        return source, None
    place = own[0].span - 1
    has_a_name = place < len(names) and any(map(str.strip, header_rows[-1].cells_at([place])))
    if has_a_name and is_left_to_headings(place, own):
        field = names[place]
    if verdict == "sure":
        return source.filled(group_field=field), None
    choices: list[tuple[str, dict[str, Any]]] = [
        ("A record", {"group_field": None}),
        ("The heading of the rows below it", {"group_field": field}),
    ]
    return source, SourceQuestion(f"What is a row of one cell, such as {_listed(own[0])}?", choices)


def _unnamed_total(source: Tabular, parts: _Parts, sample: Sample) -> Settled:
    """Note a first or last row that has a name of its own, such as a country's, and is the sum of the others."""
    records = [row.cells for row in parts.own if row.has_several_filled]
    if len(records) <= _FEWEST_ADDED or sample.given.get("totals") is False:
        return source, None
    for cells, others in ((records[-1], records[:-1]), (records[0], records[1:])):
        name = next(filter(is_word, cells), None)
        if name and not has_a_label(cells) and is_their_sum(cells, others, Looks.BARE):
            is_its_own = all(name not in other for other in others)
            return source.filled(total_labels=[name.strip()]) if is_its_own else source, None
    return source, None


def _table_or_log(source: Tabular, parts: _Parts, sample: Sample) -> Settled:
    return source, whether_a_log(source, parts.rows[: source.reach], sample)
