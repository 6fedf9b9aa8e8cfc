"""Finding the rows of a grid that need a look of their own. All the others are records, and are taken together."""

import re
from collections import Counter
from collections.abc import Collection, Iterator
from itertools import compress, count

from agent.formats.tables.cells import Grid
from agent.formats.tables.columns import TableColumns
from agent.formats.tables.reports.totals import has_a_label, is_called_total, may_hold_a_label
from agent.formats.tables.source import Tabular
from agent.schema.names import name_key
from agent.values.columns import FEWEST_TOGETHER
from agent.values.nulls import is_null_marker
from agent.values.text.syntax import is_figure

_SIGNED = r"[-+$£€]?[0-9][0-9.,]*+$"
_NO_FIGURE = re.compile(rf"(?m)\n(?![0-9]|{_SIGNED})(.*)")
_NO_NUMBER = re.compile(rf"(?m)\n(?!{_SIGNED})(.*)")
_BLANK_OR_RULE = r"(?=\s|\Z|[-=+|─`:](?![0-9]))"


def labelled_rows(grid: Grid, source: Tabular) -> set[int]:
    """The places of the rows that have a total's label in some cell."""
    own = source.total_labels
    if not (own or may_hold_a_label("\n".join(grid.texts))):
        return set()
    places: set[int] = set()
    for column in grid.columns:
        if own or may_hold_a_label("\n".join(column)):
            labels = {
                cell
                for cell in set(column)
                if cell.strip() in own or has_a_label([cell]) or is_called_total([cell])
            }
            places.update(_places_of(labels, column))
    return places


def unusual_rows(grid: Grid, columns: TableColumns, comment: str | None) -> set[int]:
    """The places of the rows that could be blank, a comment, a rule, a header, a footer or an unlabelled total."""
    first = grid.columns[0]
    opening = f"(?:{_BLANK_OR_RULE}|(?={re.escape(comment)}))" if comment else _BLANK_OR_RULE
    odd = _found(re.compile(rf"\n{opening}(.*)"), first)
    return {
        *_places_of(odd, first),
        *_possible_headers_and_footers(set(_without_a_figure(grid, columns)), grid, columns),
        *_named(grid, columns),
        *_bare(grid, columns),
    }


def _without_a_figure(grid: Grid, columns: TableColumns) -> Iterator[int]:
    """The rows that lack the first figure. A null marker will do for one, unless it is also a column's name."""
    for place in columns.figures[:1]:
        column = grid.columns[place]
        others = _found(_NO_NUMBER if _has_figures_for_names(columns) else _NO_FIGURE, column)
        markers = {cell for cell in others if cell.strip() and is_null_marker(cell)}
        markers -= {cell for cell in markers if name_key(cell) in columns.header_keys}
        yield from _places_of(others - markers, column)


def _possible_headers_and_footers(places: set[int], grid: Grid, columns: TableColumns) -> set[int]:
    """Which of the rows that lack their first figure still need sorting.

    If most rows lack it, their column has changed its form, and sorting them all would take ten times as long.
    Only those rows are then sorted that have no figure at all, are sparse, or hold a column's name.
    """
    if len(places) < max(FEWEST_TOGETHER, len(grid.texts) / 2):
        return places
    wordy = places
    for column in (grid.columns[at] for at in columns.figures[1:]):
        wordy = {place for place in wordy if not is_figure(column[place])}
    blanks = Counter(place for at in grid.with_blanks for place in _places_of({""}, grid.columns[at]))
    sparse = (place for place in blanks if 2 * blanks[place] >= len(grid.columns))
    return wordy | places.intersection([*sparse, *_with_a_name(grid, columns)])


def _named(grid: Grid, columns: TableColumns) -> Iterator[int]:
    """The rows that hold a column's name, in a table where a figure does not tell a record from the header."""
    if _has_figures_for_names(columns) if columns.figures else len(grid.columns) > 1:
        yield from _with_a_name(grid, columns)


def _with_a_name(grid: Grid, columns: TableColumns) -> Iterator[int]:
    for column in (*grid.columns[:2], grid.columns[-1]):
        names = {cell for cell in set(column) if name_key(cell) in columns.header_keys}
        yield from _places_of(names, column)


def _has_figures_for_names(columns: TableColumns) -> bool:
    return any(key[:1].isdigit() for key in columns.header_keys)


def _bare(grid: Grid, columns: TableColumns) -> set[int]:
    """The rows that have hardly more than figures, and lack some of what describes a record."""
    fewest_blanks = max(1, len(grid.columns) - len(columns.figures) - 1)
    if len(grid.with_blanks) < fewest_blanks:
        return set()
    blanks = Counter(place for at in grid.with_blanks for place in _places_of({""}, grid.columns[at]))
    described = [grid.columns[place] for place in {0, *columns.words} if place < len(grid.columns)]
    return {
        place
        for column in described
        for place in _places_of(set(filter(is_null_marker, set(column))), column)
        if blanks[place] >= fewest_blanks
    }


def _found(after_a_line_end: re.Pattern[str], column: list[str]) -> set[str]:
    return set(after_a_line_end.findall("\n" + "\n".join(column)))


def _places_of(cells: Collection[str], column: list[str]) -> Iterator[int]:
    return compress(count(), map(cells.__contains__, column if cells else ()))
