"""Many rows at once, by column; and which of them need a look of their own."""

import re
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator
from itertools import compress, count
from typing import NamedTuple

from agent.formats.tables.cells import Row
from agent.formats.tables.reports.totals import has_a_label, is_called_total, may_hold_a_label
from agent.formats.tables.source import Tabular
from agent.schema.names import name_key
from agent.values.nulls import is_null_marker

_SIGNED = r"[-+$£€]?[0-9][0-9.,]*+$"
_NO_FIGURE = re.compile(rf"(?m)\n(?![0-9]|{_SIGNED})(.*)")
_NO_NUMBER = re.compile(rf"(?m)\n(?!{_SIGNED})(.*)")
_BLANK_OR_RULE = r"(?=\s|\Z|[-=+|─`:](?![0-9]))"

CellsByColumn = list[list[str]]


class Grid(NamedTuple):
    """Consecutive lines, each of which is one whole row with all its cells."""

    line: int
    texts: list[str]
    columns: CellsByColumn
    with_blanks: list[int]
    """The places of the columns that may have an empty cell."""
    cut: Callable[[list[str]], Iterable[list[str]]]
    """Gives the cells of each of some of the texts again."""

    @classmethod
    def of(
        cls,
        line: int,
        texts: list[str],
        columns: CellsByColumn,
        cut: Callable[[list[str]], Iterable[list[str]]],
    ) -> "Grid":
        return cls(
            line, texts, columns, [place for place, column in enumerate(columns) if not all(column)], cut
        )

    def row(self, place: int) -> Row:
        return Row(self.line + place, self.texts[place], [column[place] for column in self.columns])

    def rows(self) -> list[Row]:
        return list(map(Row, count(self.line), self.texts, map(list, zip(*self.columns, strict=True))))

    def part(self, start: int, end: int) -> "Grid":
        if end - start == len(self.texts):
            return self
        columns = [column[start:end] for column in self.columns]
        return self._replace(line=self.line + start, texts=self.texts[start:end], columns=columns)


class ColumnKinds(NamedTuple):
    """What a table's first rows showed, as `TableColumns` has it."""

    figures: list[int]
    words: list[int]
    header_keys: set[str]


def labelled_rows(grid: Grid, source: Tabular) -> set[int]:
    """The places of those with a cell that is called a total."""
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


def unusual_rows(grid: Grid, kinds: ColumnKinds, comment: str | None) -> set[int]:
    """The places of all that could be blank, a comment, a rule, a header, a footer or a total with no label."""
    first = grid.columns[0]
    opening = f"(?:{_BLANK_OR_RULE}|(?={re.escape(comment)}))" if comment else _BLANK_OR_RULE
    odd = _found(re.compile(rf"\n{opening}(.*)"), first)
    return {
        *_places_of(odd, first),
        *_without_a_figure(grid, kinds),
        *_named(grid, kinds),
        *_bare(grid, kinds),
    }


def _without_a_figure(grid: Grid, kinds: ColumnKinds) -> Iterator[int]:
    """A marker of no value is as far from a header's word as a figure is."""
    for place in kinds.figures[:1]:
        column = grid.columns[place]
        others = _found(_NO_NUMBER if _has_figures_for_names(kinds) else _NO_FIGURE, column)
        markers = {cell for cell in others if cell.strip() and is_null_marker(cell)}
        markers -= {cell for cell in markers if name_key(cell) in kinds.header_keys}
        yield from _places_of(others - markers, column)


def _named(grid: Grid, kinds: ColumnKinds) -> Iterator[int]:
    """Where a figure does not tell a record from the header, its cells must."""
    if _has_figures_for_names(kinds) if kinds.figures else len(grid.columns) > 1:
        for column in (*grid.columns[:2], grid.columns[-1]):
            yield from _places_of(
                {cell for cell in set(column) if name_key(cell) in kinds.header_keys}, column
            )


def _has_figures_for_names(kinds: ColumnKinds) -> bool:
    return any(key[:1].isdigit() for key in kinds.header_keys)


def _bare(grid: Grid, kinds: ColumnKinds) -> set[int]:
    """Those with hardly more than figures, which lack some of what describes a record."""
    fewest_blanks = max(1, len(grid.columns) - len(kinds.figures) - 1)
    if len(grid.with_blanks) < fewest_blanks:
        return set()
    blanks = Counter(place for at in grid.with_blanks for place in _places_of({""}, grid.columns[at]))
    described = [grid.columns[place] for place in {0, *kinds.words} if place < len(grid.columns)]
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
