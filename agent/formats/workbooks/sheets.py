"""A workbook's sheet as rows of text."""

from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Iterator
from datetime import date, datetime, time, timedelta
from itertools import islice
from typing import TYPE_CHECKING, Any

from agent.formats.tables.cells import Row
from agent.formats.workbooks.notes import Place, SheetNotes, check_grid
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


class Sheet(ABC):
    def __init__(self, name: str, height: int, width: int, merged: list[tuple[Place, Place]]) -> None:
        """`merged` has the corners of each merged range, counted from the first cell that `_cells` gives."""
        self.name, self.height, self._width = name, height, width
        self._merged_down = [
            (top, bottom[0]) for top, bottom in merged if bottom[0] > top[0] and 0 <= top[1] < width
        ]

    @abstractmethod
    def _cells(self) -> Iterator[list[str]]:
        """Each row, at the sheet's full width."""

    @property
    def could_be_a_table(self) -> bool:
        return self.height > _LINES_OF_A_NOTE or min(self.height, self._width) > 1

    def head(self, count: int) -> list[Row]:
        return list(islice(self.rows(), count))

    def rows(self, body_line: int = _NEVER) -> Iterator[Row]:
        """From `body_line` on, a cell that is merged downward stands in each of its rows."""
        starts: defaultdict[int, list[tuple[int, int]]] = defaultdict(list)
        for (row, column), last_row in self._merged_down:
            if row + 1 >= body_line:
                starts[row].append((column, last_row))
        carried: dict[int, tuple[str, int]] = {}
        for row, cells in enumerate(self._cells()):
            carried = {place: held for place, held in carried.items() if held[1] >= row}
            if carried and any(cells):
                cells = [carried[place][0] if place in carried else cell for place, cell in enumerate(cells)]
            carried |= {place: (cells[place], last_row) for place, last_row in starts.get(row, ())}
            yield Row(row + 1, "\t".join(cells).rstrip("\t"), cells)


class ListedSheet(Sheet):
    """One whose cells have been read already."""

    def __init__(
        self, name: str, cells: dict[Place, str], merged: list[tuple[Place, Place]], limits: Limits
    ) -> None:
        height, width = (max((place[side] + 1 for place in cells), default=0) for side in (0, 1))
        check_grid(height - 1, width - 1, limits)
        super().__init__(name, height, width, merged)
        self._by_place = cells

    def _cells(self) -> Iterator[list[str]]:
        return (
            [self._by_place.get((row, column), "") for column in range(self._width)]
            for row in range(self.height)
        )


class StoredSheet(Sheet):
    """One of a binary workbook."""

    def __init__(self, values: "CalamineSheet", notes: SheetNotes, merged: list[tuple[Place, Place]]) -> None:
        self._values, self._notes = values, notes
        self._first_column = first = (values.start or (0, 0))[1]
        moved = [((row, column - first), bottom) for (row, column), bottom in merged]
        super().__init__(values.name, values.height, values.width, moved)

    def _cells(self) -> Iterator[list[str]]:
        notes, first, clocks = self._notes, self._first_column, self._clock_places()
        rows: Iterator[list[Any]] = self._values.iter_rows(preserve_errors=True)
        noted = {row for row, _ in notes.texts}
        for row, values in enumerate(rows):
            cells = [value if isinstance(value, str) else typed_cell(value) for value in values]
            for place in clocks:
                if type(values[place]) is date:
                    cells[place] += "T00:00:00"
            if row in noted:
                cells = [notes.texts.get((row, first + place), cell) for place, cell in enumerate(cells)]
            yield cells

    def _clock_places(self) -> set[int]:
        """The library gives a bare date for midnight, which must keep the type of its column."""
        formatted = {column - self._first_column for column in self._notes.clock_columns}
        rows = islice(self._values.iter_rows(), _SEEN_FOR_CLOCKS)
        seen = {place for values in rows for place, value in enumerate(values) if type(value) is datetime}
        return seen | formatted.intersection(range(self._values.width))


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
