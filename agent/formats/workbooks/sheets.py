"""A workbook's sheet as rows of text."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from functools import partial
from itertools import islice
from typing import TYPE_CHECKING, Any

from agent.formats.tables.cells import Row
from agent.formats.workbooks.notes import Place, Range, SheetNotes, check_grid
from agent.formats.workbooks.numberformats import duration_text
from agent.limits import Limits

if TYPE_CHECKING:
    from python_calamine import CalamineSheet

_LINES_OF_A_NOTE = 3
_SEEN_FOR_CLOCKS = 1000
_NEVER = 1 << 62


class TypedCell(str):
    """A number or a boolean: text while the table is being found, and itself again in the event."""

    value: Any


@dataclass
class Sheet:
    name: str
    height: int
    width: int
    merged: list[Range]
    """The merged ranges, counted from the first of the `cells`."""
    cells: Callable[[], Iterator[list[str]]]
    """Gives each row, at the sheet's full width."""

    @property
    def could_be_a_table(self) -> bool:
        return self.height > _LINES_OF_A_NOTE or min(self.height, self.width) > 1

    def head(self, count: int) -> list[Row]:
        return list(islice(self.rows(), count))

    def rows(self, body_line: int = _NEVER) -> Iterator[Row]:
        """From `body_line` on, a cell that is merged downward stands in each of its rows."""
        starts: defaultdict[int, list[tuple[int, int]]] = defaultdict(list)
        for (row, column), (last_row, _) in self.merged:
            if last_row > row and row + 1 >= body_line and 0 <= column < self.width:
                starts[row].append((column, last_row))
        carried: dict[int, tuple[str, int]] = {}
        for row, cells in enumerate(self.cells()):
            carried = {place: held for place, held in carried.items() if held[1] >= row}
            if carried and any(cells):
                cells = [carried[place][0] if place in carried else cell for place, cell in enumerate(cells)]
            carried |= {place: (cells[place], last_row) for place, last_row in starts.get(row, ())}
            yield Row(row + 1, "\t".join(cells).rstrip("\t"), cells)


def sheet_of_cells(name: str, by_place: dict[Place, str], merged: list[Range], limits: Limits) -> Sheet:
    """A sheet whose cells have been read already."""
    height, width = (max((place[side] + 1 for place in by_place), default=0) for side in (0, 1))
    check_grid(height - 1, width - 1, limits)

    def cells() -> Iterator[list[str]]:
        return ([by_place.get((row, column), "") for column in range(width)] for row in range(height))

    return Sheet(name, height, width, merged, cells)


def binary_sheet(values: "CalamineSheet", notes: SheetNotes) -> Sheet:
    """A sheet of a binary workbook. calamine leaves out the empty columns on its left."""
    first = (values.start or (0, 0))[1]
    merged = values.merged_cell_ranges if notes.merged is None else notes.merged
    moved = [((row, column - first), last) for (row, column), last in merged]
    return Sheet(
        values.name, values.height, values.width, moved, partial(_binary_cells, values, notes, first)
    )


def _binary_cells(sheet: "CalamineSheet", notes: SheetNotes, first: int) -> Iterator[list[str]]:
    clocks = _clock_places(sheet, {column - first for column in notes.clock_columns})
    rows: Iterator[list[Any]] = sheet.iter_rows(preserve_errors=True)
    noted = {row for row, _ in notes.texts}
    for row, values in enumerate(rows):
        cells = [value if isinstance(value, str) else typed_cell(value) for value in values]
        for place in clocks:
            if type(values[place]) is date:
                cells[place] += "T00:00:00"
        if row in noted:
            cells = [notes.texts.get((row, first + place), cell) for place, cell in enumerate(cells)]
        yield cells


def _clock_places(sheet: "CalamineSheet", formatted: set[int]) -> set[int]:
    """The columns with times of day. calamine gives a bare date for midnight, which must keep its column's type."""
    rows = islice(sheet.iter_rows(), _SEEN_FOR_CLOCKS)
    seen = {place for values in rows for place, value in enumerate(values) if type(value) is datetime}
    return seen | formatted.intersection(range(sheet.width))


def typed_cell(value: Any) -> str:
    if isinstance(value, date | time):
        return value.isoformat()
    if isinstance(value, timedelta):
        return duration_text(value)
    if not isinstance(value, int | float):
        return str(value.value)  # an error, such as #DIV/0!
    if isinstance(value, float) and value.is_integer() and abs(value) <= 2**53:
        value = int(value)
    cell = TypedCell(value)
    cell.value = value
    return cell
