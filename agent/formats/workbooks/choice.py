"""Which sheets of a workbook hold the records."""

from typing import NamedTuple

from agent.errors import SourceError
from agent.formats.format import SourceQuestion
from agent.formats.tables.cells import table_rows
from agent.formats.tables.names import column_names
from agent.formats.tables.settle import main_among
from agent.formats.tables.source import HEAD_LINES, Tabular
from agent.formats.tables.top.later import start_of
from agent.formats.workbooks.book import Book
from agent.formats.workbooks.sheets import Sheet
from agent.values.names.words import counted
from agent.values.text.syntax import is_figure

EVERY_SHEET = "*"  # no sheet can be called so

_WEIGHT_OF_A_WORD = 0.1  # beside a figure; covers, contents and notes are all words
_MOST_CHOICES = 20


class SheetSize(NamedTuple):
    name: str
    height: int
    figures: float
    words: float
    has_figures: bool


def sizes_in(book: Book) -> list[SheetSize]:
    """The sizes of the visible sheets that could be tables, or else of the first sheet with data."""
    sizes = [_sized(sheet, book) for sheet in book.sheets(book.visible) if sheet.could_be_a_table]
    return sizes or [_sized(_first_with_data(book), book)]


def main_sheet(sizes: list[SheetSize]) -> str:
    return sizes[main_among([round(each.figures + _WEIGHT_OF_A_WORD * each.words) for each in sizes])].name


def which_sheet(main: str, sizes: list[SheetSize], alike: list[str]) -> SourceQuestion | None:
    [chosen] = (each for each in sizes if each.name == main)
    competitors = (
        each for each in sizes if each.has_figures or each.height > chosen.height or each.name in alike
    )
    others = [each for each in competitors if each is not chosen]
    if not others:
        return None
    listed = [chosen, *others[:_MOST_CHOICES]]
    choices = [(f"{each.name}, {counted(each.height, 'row')}", {"sheet": each.name}) for each in listed]
    if len(alike) > 1:
        choices.insert(1, (f"All {len(alike)} that have its columns", {"sheet": EVERY_SHEET}))
    return SourceQuestion(f"Several sheets hold tables, and {main} was read. Which is wanted?", choices)


def sheets_for(source: Tabular, book: Book) -> list[Sheet]:
    """The sheets that have the source's columns, the one with most of them first; or else the first with data."""
    by_name = book.sheets(book.visible) if source.columns and source.header_rows else ()
    found = [(count, sheet) for sheet in by_name if (count := _known_names(source, sheet))]
    return [sheet for _, sheet in sorted(found, key=lambda pair: -pair[0])] or [_first_with_data(book)]


def other_tables(book: Book, read: list[Sheet]) -> list[Sheet]:
    """The other visible sheets that hold figures."""
    names = [name for name in book.visible if all(name != sheet.name for sheet in read)]
    return [sheet for sheet in book.sheets(names) if _sized(sheet, book).has_figures]


def _known_names(source: Tabular, sheet: Sheet) -> int:
    """How many of the source's columns the sheet has, or 0 unless they are most of the source's and the sheet's."""
    rows = table_rows(sheet.head(source.reach), source.comment)
    start = start_of(rows, source)
    names = column_names(rows[start.header : start.body], []) if start.body else {}
    known = len(source.known_names().match(names))
    return known if 2 * known > max(len(names), len(source.columns or ())) else 0


def _first_with_data(book: Book) -> Sheet:
    """A cover note is read only if no table follows it."""
    note = None
    for sheet in book.sheets(book.visible):
        if sheet.could_be_a_table:
            return sheet
        note = note or sheet
    if note is None:
        hidden = f" To read a hidden sheet, name it in sheet: {', '.join(book.hidden)}." * bool(book.hidden)
        raise SourceError(f"The workbook has no data. Send one with at least a row.{hidden}")
    return note


def _sized(sheet: Sheet, book: Book) -> SheetSize:
    rows = [row for row in sheet.head(HEAD_LINES) if row.filled]
    cells, scale = [cell for row in rows for cell in row.cells if cell], max(1, sheet.height / HEAD_LINES)
    figures = sum(map(is_figure, cells))
    has_figures = figures * scale >= book.figures_of_a_table
    return SheetSize(sheet.name, sheet.height, figures * scale, (len(cells) - figures) * scale, has_figures)
