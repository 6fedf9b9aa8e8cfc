"""Putting a row's cells under their columns' names."""

from agent.formats.reader import Reader, Records
from agent.formats.tables.cells import Row
from agent.formats.tables.names import column_names, name_key, unique_names
from agent.formats.tables.source import Tabular


class TableColumns:
    def __init__(self, reader: Reader, source: Tabular) -> None:
        self._reader, self._source = reader, source
        self.names: list[str] = []
        self.width = 0
        """The number of cells that a whole row has, padding included; 0 until the table is found."""
        self.usual_width = 0
        """The number that most rows have."""
        self.header: list[list[str]] = []
        """The header's rows, as `keys_of` gives them."""
        self.words: set[str] = set()
        """The header's cells as written, and the names."""
        self.previous: list[str] = []
        """The cells of the last record."""

    def adopt(self, header_rows: list[Row], body: list[Row], out: Records) -> None:
        """Name the columns by this header; or if there is none, as the source does."""
        known = self._source.columns or []
        self._reader.headings = (
            self._headings(header_rows, body) if header_rows or not known else dict.fromkeys(known, "")
        )
        self.names = list(self._reader.headings)
        self._reader.limits.check("max_columns", len(self.names), f"A table of {len(self.names)} columns")
        self.width = max(self.width, len(self.names))
        self.header = [keys_of(row) for row in header_rows]
        if header_rows:
            self._reader.declare("\n".join(row.text for row in header_rows), out)
        elif self._source.header_rows and known:
            self.header = [list(map(name_key, known))]
        self.words = {cell for row in header_rows for cell in row.cells} | set(self.names)

    def _headings(self, header_rows: list[Row], body: list[Row]) -> dict[str, str]:
        exact = set(self._source.columns or ())
        known = {name_key(name): name for name in self._source.columns or ()}
        found = column_names(header_rows, body)
        names = [name if name in exact else known.get(name_key(name), name) for name in found]
        return dict(zip(unique_names(names), found.values(), strict=True))

    def record(self, row: Row, out: Records) -> None:
        cells, names = row.cells, self.names
        if row.fault or row.mended or not len(cells) == len(names) == self.usual_width:
            if fault := row.fault or self._fault(row):
                out.fail(row.text, fault)
                return
            if row.mended or len(cells) != self.usual_width:
                out.mended.add(len(out.inputs))
            names, cells = self._names_for(row), cells + [""] * (len(names) - len(cells))
        self.previous = cells
        out.inputs.append(row.text)
        out.events.append(
            dict(zip(names, [cell or None for cell in cells] if "" in cells else cells, strict=False))
        )

    def _fault(self, row: Row) -> str | None:
        count, wanted = len(row.cells), len(self.names)
        if count == 1 < wanted and (mark := _other_delimiter(row.text, wanted)):
            return f"line {row.line} is separated by {mark!r}; change the source's delimiter"
        if count > self.width and self._source.long_rows == "error" and self._is_shifted(row.cells):
            hint = "set the source's long_rows to keep if that is normal"
            return f"line {row.line} has {count} cells, not {wanted}; {hint}"
        return None

    def _names_for(self, row: Row) -> list[str]:
        """With a name for each further cell, if any of those is filled."""
        further = row.cells[len(self.names) :]
        if not any(map(str.strip, further)):
            return self.names
        self._reader.limits.check("max_columns", len(row.cells), f"Line {row.line}")
        return unique_names(self.names + [""] * len(further))

    def _is_shifted(self, cells: list[str]) -> bool:
        """Extra cells are harmless only if they are blank and no new gap has pushed the others along."""
        width, above = len(self.names), self.previous
        if any(map(str.strip, cells[width:])):
            return True
        if len(above) != width:
            return False
        new_gap = any(old and not cell for old, cell in zip(above, cells[: width - 1], strict=False))
        return new_gap or bool(cells[width - 1] and not above[-1])


def keys_of(row: Row) -> list[str]:
    keys = [name_key(cell) for cell in row.cells]
    while keys and not keys[-1]:
        keys.pop()
    return keys


def _other_delimiter(text: str, width: int) -> str | None:
    """One comma proves nothing, as many a value has one."""
    marks = (mark for mark in ",;\t|" if text.count(mark) == width - 1 > (mark == ","))
    return None if text.startswith('"') else next(marks, None)
