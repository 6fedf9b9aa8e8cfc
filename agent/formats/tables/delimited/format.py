"""Delimited text. Each dialect that the first lines allow is a reading."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import partial
from typing import Annotated, Literal, Self

from pydantic import Field as Option
from pydantic import model_validator

from agent.formats.abilities import ImpliedByKeys, Revisable
from agent.formats.detection.separation import NO_CUT, UNUSUAL, at_best, separation, strength_of
from agent.formats.detection.simplicity import table_simplicity
from agent.formats.format import CouldWin, Format, Reading, SourceQuestion
from agent.formats.reader import Records
from agent.formats.sample import Sample
from agent.formats.tables.cells import Row, table_rows, usual_width
from agent.formats.tables.delimited.candidates import (
    comment_mark,
    dialects,
    is_padded,
)
from agent.formats.tables.delimited.dialect import Dialect
from agent.formats.tables.delimited.longrows import about_long_rows, shifted_lines
from agent.formats.tables.delimited.overflow import has_long_rows, joined_at, overflowing_column
from agent.formats.tables.delimited.shifts import could_be_torn
from agent.formats.tables.names import unique_names
from agent.formats.tables.padding import trailing_blanks_in
from agent.formats.tables.reader import TableReader
from agent.formats.tables.reports.sections import own_rows
from agent.formats.tables.settle import ROWS_SEARCHED, settled_table
from agent.formats.tables.source import Marker, Tabular
from agent.formats.tables.top.start import BODY_ROWS
from agent.limits import Limits
from agent.values.columns import FEWEST_TOGETHER
from agent.values.text.syntax import ISO_CLOCK

Character = Annotated[str, Option(min_length=1, max_length=1, pattern=r"^[^\r\n]$")]

_SEP_LINE = re.compile(r'(?i)"?sep=(.)"?[,;\t]*')
_MARK_NAMES = {",": "comma", "\t": "tab", ";": "semicolon", "|": "pipe", " ": "space", ":": "colon"}
_ESCAPES_SEEN = 50
_ENOUGH_ROWS = 3
_ANSWERS_ABOUT_LONG_ROWS = ("columns", "long_rows", "overflow", "row_names")


class _Marks(Format):
    """The keys that say how lines are cut. As a base class, it puts them before a table's other keys."""

    delimiter: Marker | None = Option(
        default=",", title="Delimiter", description="What separates cells; null for one column."
    )
    quote: Character | None = Option(
        default='"', title="Quote", description="What encloses a cell. Doubled, it stands for itself."
    )
    escape: Character | None = Option(
        default=None,
        title="Escape",
        description="The character that makes the next quote, delimiter or escape plain text.",
    )
    trim: bool = Option(
        default=False, title="Trim blanks", description="Whether blanks around a delimiter are padding."
    )

    overflow: str | None = Option(
        default=None, description="The column that takes the further cells of a row that is too long."
    )
    excel_text: bool = Option(
        default=False, description='Whether a cell written `="007"` is the text inside.'
    )
    escaped_line_ends: bool = Option(
        default=False,
        description="Whether an escape at the end of a line makes that line end part of the cell.",
    )
    row_end: Literal["\x1e"] | None = Option(
        default=None, description="ASCII's record separator, if that ends each row in place of a line end."
    )

    @model_validator(mode="after")
    def _differ(self) -> Self:
        if self.delimiter and any(mark and mark in self.delimiter for mark in (self.quote, self.escape)):
            raise ValueError("the delimiter must not hold the quote or the escape")
        return self

    def dialect(self) -> Dialect:
        return Dialect(
            self.delimiter, self.quote, self.escape, self.trim, self.excel_text, self.escaped_line_ends
        )


class Delimited(Tabular, _Marks, ImpliedByKeys, Revisable):
    """Any delimiter, also of several characters; one column; `sep=` and comment lines; line breaks in cells."""

    names = ("delimited",)
    title = "A table"
    implied_by = ("delimiter", "quote", "escape")
    revisable = ("delimiter",)

    @classmethod
    def propose(cls, sample: Sample, could_win: CouldWin) -> Iterator[Reading]:
        declared = _SEP_LINE.fullmatch(sample.lines[0])
        fixed = ({"delimiter": declared[1]} if declared else {}) | dict(sample.given)
        start = sample.given.get("skip_rows") or int(bool(declared))
        for marks in dialects(sample.lines[start:], fixed, sample.registry.separators):
            if could_win(at_best(strength_of(marks.delimiter)) if marks.delimiter else NO_CUT):
                row_end = {"row_end": sample.row_end} if sample.row_end else {}
                source = cls.around(sample, **marks._asdict(), **row_end)._with_late_escape(sample)
                yield source._with_escaped_line_ends(sample)._reading(sample, start)

    def _reading(self, sample: Sample, start: int) -> Reading:
        source = self.filled(excel_text=True) if self.quote == '"' and self._has_excel_text(sample) else self
        rows = source._first_rows(sample, start)
        if comment := comment_mark(rows):
            source = source.filled(comment=comment)
        if is_padded(table_rows(rows, source.comment), source.delimiter):
            source = source.filled(trim=True)
            rows = source._first_rows(sample, start)
        if source.delimiter == " ":
            source = source._between_blanks(table_rows(rows, source.comment), sample)
            rows = list(map(source.fitted, rows))
        source = source.with_table_in(rows)
        rows, mark = table_rows(rows, source.comment), source.delimiter
        header_rows, body = source.parts_of(rows)
        strength = UNUSUAL if mark == "," and source.trim else strength_of(mark)
        apart = separation(mark or "", strength, rows, body, sample) if rows else NO_CUT
        return Reading(source, table_simplicity(header_rows, body), apart)

    def _has_excel_text(self, sample: Sample) -> bool:
        edge = re.escape(self.delimiter or "\n")
        cell = rf'(?m)(?:^|{edge})(?:="[^"\n]*"|"=""[^"\n]*""")(?:\r?$|{edge})'
        return "=" in sample.text and '="' in sample.text and re.search(cell, sample.text) is not None

    def _between_blanks(self, rows: list[Row], sample: Sample) -> Self:
        """A blank too many is more likely inside a cell than before a further one, so a long row never just passes."""
        source = self.filled(long_rows="error")
        if "columns" in sample.given or not has_long_rows(rows[:BODY_ROWS]):
            return source
        names, place = unique_names(rows[0].cells), overflowing_column(rows[0], rows[1:BODY_ROWS], " ")
        if place == len(names) - 1 and re.search(ISO_CLOCK, rows[1].text):  # a log below its title
            return source
        if place is None:
            return source.filled(columns=names)
        return source.filled(columns=names, overflow=names[place])

    def settled(self, sample: Sample) -> Reading:
        found = self.dialect().rows(sample.lines[:ROWS_SEARCHED], sample.ends, 1, 0, True)
        rows = list(map(self.fitted, found))
        reading = settled_table(self, rows, sample)
        source, questions = reading.source, reading.questions
        assert isinstance(source, Delimited)
        header_rows, body = source._first_parts(rows)
        if question := source._about_long_rows(header_rows, body, sample):
            questions += (question,)
        reading = replace(
            reading, source=source._with_trailing_blanks(header_rows, body), questions=questions
        )
        if not self.excel_text:
            return reading
        return replace(reading, as_text=self._excel_text_columns(reading.source.field_names or [], sample))

    def _first_parts(self, rows: list[Row]) -> tuple[list[Row], list[Row]]:
        """The header's rows, and those of the table's rows that are within reach."""
        header_rows, body = self.parts_of([row for row in rows if row.line <= self.reach])
        return header_rows, own_rows(header_rows, body)

    def _about_long_rows(
        self, header_rows: list[Row], body: list[Row], sample: Sample
    ) -> SourceQuestion | None:
        if not self.delimiter or not sample.given.keys().isdisjoint(_ANSWERS_ABOUT_LONG_ROWS):
            return None
        return about_long_rows(header_rows, body, self, self.delimiter)

    def _with_trailing_blanks(self, header_rows: list[Row], body: list[Row]) -> Self:
        blanks = trailing_blanks_in(header_rows, self.unshifted(header_rows, body))
        return self if blanks is None else self.filled(trailing_blanks=blanks)

    def unshifted(self, header_rows: list[Row], body: list[Row]) -> list[Row]:
        if not self.delimiter or self.long_rows == "keep" or self.row_names:
            return body
        shifted = shifted_lines(header_rows, body, self, self.delimiter, is_joined=bool(self.overflow))
        return [row for row in body if row.line not in shifted]

    def could_be_torn(self, row: Row) -> bool:
        return could_be_torn(row)

    def _excel_text_columns(self, names: list[str], sample: Sample) -> tuple[str, ...]:
        """The columns that have cells written `="007"`."""
        as_written = self.model_copy(update={"excel_text": False})
        rows = as_written._first_rows(sample, self.skip_rows + self.header_rows)
        whole = (zip(names, row.cells, strict=True) for row in rows if len(row.cells) == len(names))
        return tuple({name: None for cells in whole for name, cell in cells if cell.startswith('="')})

    @property
    def long_row_advice(self) -> str:
        if self.delimiter == " ":
            return "if one column alone holds blanks, name it in the source's overflow"
        return super().long_row_advice

    def fitted(self, row: Row) -> Row:
        if not (self.overflow and self.delimiter and self.columns and self.overflow in self.columns):
            return row
        return joined_at(self.columns.index(self.overflow), len(self.columns), row, self.delimiter)

    def _first_rows(self, sample: Sample, start: int) -> list[Row]:
        """The rows within reach. A last one whose quoted cell goes on is left out, unless there are few others."""
        rows = partial(
            self.dialect().rows, sample.lines[start : self.reach], sample.ends[start:], start + 1, 0
        )
        first = list(rows(len(sample.lines) <= self.reach))
        return first if len(first) > _ENOUGH_ROWS or len(sample.lines) <= self.reach else list(rows(True))

    def _with_late_escape(self, sample: Sample) -> Self:
        """The first escaped quote may come long after the lines that the judge reads."""
        if self.escape or "escape" in sample.given or not self.quote or "\\" in (self.delimiter or ""):
            return self
        if f"\\{self.quote}" not in sample.text:
            return self
        lines = [line for line in sample.lines if f"\\{self.quote}" in line][:_ESCAPES_SEEN]
        escaping = self.model_copy(update={"escape": "\\"})
        return escaping if escaping._count_mended(lines) < self._count_mended(lines) else self

    def _with_escaped_line_ends(self, sample: Sample) -> Self:
        """MySQL escapes line ends. A path may end in a backslash too, but then joining makes no row whole."""
        may_be_backslash = self.escape in (None, "\\") and sample.given.get("escape", "\\") == "\\"
        if not may_be_backslash or "\\\n" not in sample.text:
            return self
        joining = self.model_copy(update={"escape": "\\"}).filled(escaped_line_ends=True)
        return joining if joining._count_irregular(sample) == 0 < self._count_irregular(sample) else self

    def _count_irregular(self, sample: Sample) -> int:
        rows = [row for row in self.dialect().rows(sample.lines, sample.ends, 1, 0, True) if row.text]
        width = usual_width(rows)
        return sum(len(row.cells) != width for row in rows) if width > 1 else len(rows)

    def _count_mended(self, lines: list[str]) -> int:
        dialect = self.dialect()
        return sum(row.mended for line in lines for row in dialect.rows([line], [""], 1, 0, True))

    def reader(self, limits: Limits) -> TableReader:
        return _Reader(self, limits)

    def read_again(self, header: str | None, texts: list[str], limits: Limits) -> Iterable[Records]:
        if self.row_end:
            header, texts = None, [self.row_end.join([header, *texts] if header else texts)]
        return super().read_again(header, texts, limits)

    def describe(self) -> str:
        if self.delimiter is None or len(self.columns or ()) == 1:
            return super().describe()
        name = _MARK_NAMES.get(self.delimiter)
        title = f"A {name}-separated table" if name else f"A table separated by {self.delimiter!r}"
        return f"{title} in {self.encoding}{self.describe_header()}"


class _Reader(TableReader):
    def __init__(self, source: Delimited, limits: Limits) -> None:
        super().__init__(source, limits)
        self._source, self._dialect, self.line_end = source, source.dialect(), source.row_end

    def head_rows(self, head: list[str], ends: list[str]) -> list[Row]:
        rows = list(self._source.dialect().rows(head, ends, 1, 0, True))
        if "trim" in self._source.model_fields_set:
            return rows
        self.settled["trim"] = self._has_become_padded(rows)
        if not self.settled["trim"]:
            return rows
        self._source = self._source.filled(trim=True)
        self._dialect = self._source.dialect()
        return self.head_rows(head, ends)

    def _has_become_padded(self, rows: list[Row]) -> bool:
        """Only a header shows that blanks are the writer's habit, and not part of some values."""
        names, delimiter = self._source.columns or [], self._source.delimiter
        header = next((row for row in rows if len(row.cells) > 1 and row.cells[1][:1] == " "), None)
        is_header = header and len(self._source.known_names().match(header.cells)) > len(names) / 2
        return bool(is_header) and is_padded(table_rows(rows), delimiter)

    def take_rows(self, lines: list[str], ends: list[str], number: int, out: Records, final: bool) -> int:
        columns = self.table.columns
        are_many = len(lines) >= FEWEST_TOGETHER and columns.are_regular
        if are_many and (grid := self._dialect.grid(lines, number, columns.width)):
            self.table.take_grid(grid, out)
        else:
            self.table.take(list(self._dialect.rows(lines, ends, number, columns.width, final)), out)
        return self._dialect.used
