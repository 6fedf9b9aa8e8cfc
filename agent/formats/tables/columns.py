"""Putting a row's cells under their columns' names."""

from typing import Any

from agent.errors import Misfit
from agent.formats.reader import Reader, Records
from agent.formats.tables.cells import Grid, Row, figure_columns, word_columns
from agent.formats.tables.names import column_names, unique_names, width_of
from agent.formats.tables.padding import width_of_long_rows, widths_that_are_padded
from agent.formats.tables.reports.totals import Totals
from agent.formats.tables.source import Tabular
from agent.formats.tables.top.start import BODY_ROWS
from agent.schema.names import Names, name_key
from agent.values.columns import Columns
from agent.values.names.words import counted
from agent.values.text.syntax import is_figure

# With this many short rows, they are the sample's habit, and not damage.
_FEWEST_SHORT_ROWS, _SHORT_SHARE = 2, 0.02


class TableColumns:
    """A table's columns as its first rows showed them. It makes events of rows, and fails those that do not fit."""

    def __init__(self, reader: Reader, source: Tabular) -> None:
        self._reader, self._source = reader, source
        self.names: list[str] = []
        self.known = Names(())
        """The names, for matching however they are spelt."""
        self.width = 0
        """The number of cells that a whole row has, padding included; 0 until the table is found."""
        self.usual_width = 0
        """The number of cells that most rows have."""
        self.header: list[list[str]] = []
        """The header's rows, as `keys_of` gives them."""
        self.header_keys: set[str] = set()
        """The `name_key` of each cell of the header, and of each name."""
        self.has_numeric_names = False
        """Whether some name starts with a digit, so that a figure does not tell a record from the header."""
        self.figures: list[int] = []
        """The places of the columns that hold figures."""
        self.previous: list[str] = []
        """The cells of the last record."""
        self.doubt: Misfit | None = None
        """Why no row can be trusted to have its cells in this order."""
        self.words: list[int] = []
        """The places of the columns that never hold a figure."""
        self.always_filled: list[int] = []
        """The places of the columns in which none of the first rows is blank."""
        self.totals = Totals(source.totals)
        self.group_fields: dict[str, str | None] = dict.fromkeys(
            [source.group_field] if source.group_field else ()
        )
        """The field that the current heading adds to each event, with its value."""
        self._long_width = 0
        """The number of cells that most rows have, if they are longer than the header and not by padding."""
        self._whole_rows = self._short_rows = self._fewest_cells = self._whole_before_short = 0

    def find(self, header_rows: list[Row], body: list[Row], out: Records) -> None:
        """Name the columns by the header, or by the source if there is none, and learn their kinds from the body."""
        known, body = self._source.columns or [], list(map(self._source.fitted, body))
        if len(known) <= width_of(header_rows, []):  # the sample gave the further cells no column
            body = self._source.unshifted(header_rows, body)
        if header_rows or not known:
            headings = _headers_by_name(header_rows, body, self._source.known_names(), self._source.row_names)
            self._name(headings, header_rows, out)
        else:
            self._name(dict.fromkeys(known, ""), [], out)
        if not header_rows and self._source.header_rows:
            self.header = [list(map(name_key, known))]
        body = self._without_new_padding(header_rows, body)
        self.usual_width = self._padded_width(header_rows, body)
        self.width = max(self.usual_width, len(self.names))
        self._long_width = width_of_long_rows(header_rows, body, self.width)
        self._learn_kinds(body[:-1][:BODY_ROWS] or body)  # the last row may be a total

    def reorder(self, header: Row, out: Records) -> None:
        """Go on under the same names in another order."""
        old = self.names
        self._name(_headers_by_name([header], [], self.known), [header], out)
        places = {name: place for place, name in enumerate(self.names)}
        self.figures, self.words, self.always_filled = (
            sorted(places[old[place]] for place in kind if place < len(old) and old[place] in places)
            for kind in (self.figures, self.words, self.always_filled)
        )

    def record(self, row: Row, out: Records) -> None:
        cells, names = row.cells, self.names
        if row.fault or row.mended or self.doubt or not len(cells) == len(names) == self.usual_width:
            row = self._fitted(row)
            if fault := self._fault(row) or self.doubt:
                out.fail(row.text, fault, line=row.line)
                return
            if row.mended or len(row.cells) != self.usual_width:
                out.mended.add(len(out.inputs))
            names, cells = self._names_for(row), row.cells + [""] * (len(names) - len(row.cells))
        self._emit(row, names, cells, out)

    def _emit(self, row: Row, names: list[str], cells: list[str], out: Records) -> None:
        self.previous = cells
        self.totals.add(cells)
        self._whole_rows += 1
        event = dict(zip(names, [cell or None for cell in cells] if "" in cells else cells, strict=False))
        if self.group_fields:
            event |= {name: heading for name, heading in self.group_fields.items() if event.get(name) is None}
        out.add(row.text, event, row.line)

    @property
    def are_regular(self) -> bool:
        """Whether a row with a cell for each name is an event of just those cells."""
        return len(self.names) == self.usual_width and not (self.doubt or self.group_fields)

    def record_all(self, grid: Grid, out: Records) -> None:
        """Do what `record` does for each row of the grid, provided that the columns `are_regular`."""
        self.previous = grid.row(-1).cells
        self.totals.add_lines(grid.texts, grid.cells_of)
        self._whole_rows += len(grid.texts)
        values: list[list[Any]] = grid.columns[:]
        for place in grid.with_blanks:
            values[place] = [cell or None for cell in values[place]]
        events = Columns(dict(zip(self.names, values, strict=True)))
        out.add_all(grid.texts, events, range(grid.line, grid.line + len(grid.texts)))

    def _fitted(self, row: Row) -> Row:
        fitted = self._source.fitted(row)
        return row if fitted is row or self._clashes(fitted) else fitted

    def note_short_rows(self) -> None:
        """Once all rows have come, note `min_cells` if rows are short by habit, or lack only optional cells."""
        habit = max(_FEWEST_SHORT_ROWS * bool(self._whole_rows), _SHORT_SHARE * self._whole_rows, 1)
        if self._short_rows >= habit or (self._short_rows and self._are_optional_from(self._fewest_cells)):
            self._reader.shown["min_cells"] = self._fewest_cells

    def _are_optional_from(self, place: int) -> bool:
        """Whether other rows leave the columns from here on blank, or the one column left is a note after a figure."""
        lacking = set(range(place, len(self.names)))
        is_a_note = len(lacking) == 1 and place in self.words and place - 1 in self.figures
        could_be_cut_off = self._whole_rows == self._whole_before_short
        return place > 1 and (lacking.isdisjoint(self.always_filled) or (is_a_note and not could_be_cut_off))

    def _name(self, headings: dict[str, str], header_rows: list[Row], out: Records) -> None:
        self._reader.headings, self.names = headings, list(headings)
        self._reader.limits.check("max_columns", len(self.names), f"A table of {len(self.names)} columns")
        self.known = Names(self.names, self._source.aliases)
        self.has_numeric_names = any(name[:1].isdigit() for name in self.names)
        self.header = [keys_of(row) for row in header_rows]
        self.header_keys = self.known.keys.union(*self.header) - {""}
        if header_rows:
            self._reader.declare("\n".join(row.text for row in header_rows), out)

    @property
    def _trailing_blanks(self) -> int | None:
        """The sample's padding, provided that the column which may be blank is still the last."""
        is_still_last = self.names[-1:] == (self._source.columns or self.names)[-1:]
        return self._source.trailing_blanks if is_still_last else None

    def _without_new_padding(self, header_rows: list[Row], body: list[Row]) -> list[Row]:
        """Leave out the rows with more blank cells than the sample's had, if all of them could have shifted."""
        if self._trailing_blanks is None:
            return body
        most = max(len(self.names), width_of(header_rows, [])) + self._trailing_blanks
        usual = width_of(header_rows, body)
        if usual <= most or usual in widths_that_are_padded(body, len(self.names)):
            return body
        have_shifted = all(self._source.could_be_torn(row) for row in body if len(row.cells) == usual)
        return [row for row in body if len(row.cells) <= most] if have_shifted else body

    def _padded_width(self, header_rows: list[Row], body: list[Row]) -> int:
        """Cells past the last column are padding if they are blank, and in the header, the sample or several rows."""
        width, usual = len(self.names), width_of(header_rows, body)
        alike = [row for row in (*header_rows, *body[:BODY_ROWS]) if len(row.cells) == usual]
        blank = sum(not "".join(row.cells[width:]).strip() for row in alike)
        fewest_rows = 1 if usual - width == self._trailing_blanks else 2
        if usual <= width or (blank >= fewest_rows and blank > len(alike) / 2):
            return usual
        return max(width, min(usual - 1, width_of(header_rows, [])))

    def _learn_kinds(self, body: list[Row]) -> None:
        self.figures = figure_columns(body)
        whole = [row for row in body if len(row.cells) >= len(self.names)]
        columns = enumerate(zip(*(row.cells for row in whole), strict=False))
        self.always_filled = [place for place, cells in columns if all(map(str.strip, cells))]
        self.words = word_columns(whole)

    def _fault(self, row: Row) -> Misfit | None:
        if row.fault:
            return Misfit.of_line(row.line, row.fault)
        count, wanted = len(row.cells), len(self.names)
        if count == 1 < wanted and (mark := _other_delimiter(row.text, wanted)):
            return Misfit.of_line(row.line, f"is separated by {mark!r}; change the source's delimiter")
        if count < wanted:
            advice = self._why_too_short(row)
        else:
            is_too_long = self._source.long_rows == "error" and self._is_shifted(row)
            advice = self._source.long_row_advice if is_too_long else None
        if not advice:
            return None
        stand_in = f"the line has too {'few' if count < wanted else 'many'} cells;"
        return Misfit.about(f"line {row.line} has {counted(count, 'cell')}, not {wanted};", stand_in, advice)

    def _why_too_short(self, row: Row) -> str | None:
        """Why a short row fails, if it does. Its cells must be of their columns' kinds, or the gap is in the middle."""
        cells = row.cells
        if len(cells) > 1 and self._clashes(row):
            return "one seems to be missing in the middle"
        self.previous = cells + [""] * (len(self.names) - len(cells))
        self._short_rows += 1
        self._whole_before_short = self._whole_rows
        self._fewest_cells = min(self._fewest_cells or len(cells), len(cells))
        if len(cells) < (self._source.min_cells or len(self.names)):
            is_one_cell_of_two = len(cells) == 1 and len(self.names) == 2
            may_be_parted = is_one_cell_of_two and row.text.count(",") == 1
            other = ", or its delimiter if the comma separates cells" if may_be_parted else ""
            return f"set the source's min_cells if that is normal{other}"
        return None

    def _names_for(self, row: Row) -> list[str]:
        """The columns' names, and one for each further cell if any of those is filled."""
        further = row.cells[len(self.names) :]
        if not any(map(str.strip, further)):
            return self.names
        self._reader.limits.check("max_columns", len(row.cells), f"Line {row.line}")
        return unique_names(self.names + [""] * len(further))

    def _is_shifted(self, row: Row) -> bool:
        """A blank cell too many is harmless only if the last column shows, by its figure, that nothing has moved.

        In `van,21,50,` it shows nothing if that column may be blank.
        """
        cells, width = row.cells, len(self.names)
        if any(map(str.strip, cells[width:])):
            return len(cells) > self.width or bool(self._reader.header)
        if len(cells) <= self.width:
            return False
        has_a_new_gap = any(
            old and not cell for old, cell in zip(self.previous, cells[: width - 1], strict=False)
        )
        last = width - 1
        may_be_blank = last not in self.always_filled or self._trailing_blanks is not None
        may_be_torn = may_be_blank and self._source.could_be_torn(row)
        ends_as_usual = last in self.figures and is_figure(cells[last]) and not may_be_torn
        return len(cells) == self._long_width or has_a_new_gap or not ends_as_usual or self._clashes(row)

    def _clashes(self, row: Row) -> bool:
        return row.clashes_with(self.figures, self.words)


def _headers_by_name(
    header_rows: list[Row], body: list[Row], known: Names, has_row_names: bool = False
) -> dict[str, str]:
    """Each column's header as it is written, by the column's name. A known name keeps its known spelling."""
    found = column_names(header_rows, body, known.known, has_row_names)
    matched, texts = known.match(found), list(found.values())
    names = [matched.get(name, name) for name in found]
    # Cells past the header's end are a new column only in a sample. Later, they are a sign of shifted rows.
    while header_rows and known.known and len(names) > 1 and not texts[-1] and names[-1] not in known.known:
        del names[-1], texts[-1]
    return dict(zip(unique_names(names), texts, strict=True))


def keys_of(row: Row) -> list[str]:
    keys = [name_key(cell) for cell in row.cells]
    while keys and not keys[-1]:
        keys.pop()
    return keys


def _other_delimiter(text: str, width: int) -> str | None:
    """The usual delimiter that would give the line this width. One comma proves nothing, as many values have one."""
    marks = (mark for mark in ",;\t|" if text.count(mark) == width - 1 > (mark == ","))
    return None if text.startswith('"') else next(marks, None)
