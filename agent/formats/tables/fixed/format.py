"""Fixed-width and space-aligned tables."""

import re
from collections.abc import Iterator
from itertools import pairwise
from typing import Annotated, Self

from pydantic import Field as Option

from agent.errors import SourceError
from agent.formats.abilities import ImpliedByKeys
from agent.formats.detection.separation import NO_CUT, UNUSUAL, at_best, separation
from agent.formats.detection.simplicity import table_simplicity
from agent.formats.format import CouldWin, Format, Reading
from agent.formats.reader import Records
from agent.formats.sample import Sample
from agent.formats.tables.cells import Row
from agent.formats.tables.fixed.widths import measure_widths, starts_of, straddles, table_lines, title_length
from agent.formats.tables.fixed.words import words_in_a_row
from agent.formats.tables.reader import TableReader
from agent.formats.tables.settle import settled_table
from agent.formats.tables.source import Tabular
from agent.limits import Limits
from agent.values.text.syntax import is_figure


class _Widths(Format):
    """The keys that say how lines are cut. As a base class, it puts them before a table's other keys."""

    widths: list[Annotated[int, Option(gt=0)]] | None = Option(
        default=None,
        min_length=1,
        title="Column widths",
        description="Characters in each fixed column; the last runs to the end of the line.",
    )
    aligned: bool = Option(
        default=False, description="Whether blanks part the fixed columns, so that they may be measured anew."
    )
    words: int | None = Option(
        default=None,
        ge=2,
        title="Words in a row",
        description="In place of `widths`: the number of one-word columns, as from `ps`. The last takes the rest.",
    )


class Fixed(Tabular, _Widths, ImpliedByKeys):
    """Fixed-width and space-aligned tables. Columns with no blank between them need `widths`."""

    names = ("fixed",)
    title = "A fixed-width table"
    implied_by = ("widths", "words")

    @classmethod
    def propose(cls, sample: Sample, could_win: CouldWin) -> Iterator[Reading]:
        source = cls.around(sample)
        if _has_comments(sample.filled):
            source = source.filled(comment="#")
        head = source.without_comments(sample.lines[: source.reach])
        if not (source.widths or source.words) and could_win(at_best(UNUSUAL)):
            source = source._measured(head[source.skip_rows :])
        if source.widths or source.words:
            title = title_length(head) if source.aligned and "skip_rows" not in sample.given else 0
            rows = list(map(source.fitted, source.rows(head[title:], title + 1, source.widths)))
            source = source.with_table_in(rows)
            header_rows, body = source.parts_of(rows)
            rows = header_rows + body
            apart = separation("  ", UNUSUAL, rows, body, sample) if rows else NO_CUT
            yield Reading(source, table_simplicity(header_rows, body), apart)
        elif sample.insisted:
            raise SourceError("No fixed columns can be seen. Give widths, such as widths=5,22,20.")

    def _measured(self, lines: list[str]) -> Self:
        """This source with measured widths, or with `words` where widths would merge columns or cut a value."""
        widths, table = measure_widths(lines), table_lines(lines)
        words = words_in_a_row(table)
        if words and (
            not widths or words > len(widths) or any(straddles(line, starts_of(widths)) for line in table)
        ):
            return self.model_copy(update={"words": words}).filled(aligned=True, long_rows="error")
        return self.model_copy(update={"widths": widths}).filled(aligned=True) if widths else self

    def without_comments(self, lines: list[str]) -> list[str]:
        """The lines with a blank one for each comment, as comments do not keep to the columns."""
        return ["" if line.startswith(self.comment) else line for line in lines] if self.comment else lines

    def rows(self, lines: list[str], number: int, widths: list[int] | None) -> Iterator[Row]:
        if widths:
            return _rows(lines, number, widths, self.aligned)
        rows = (Row(at, line, line.split() or [""]) for at, line in enumerate(lines, start=number))
        return (row if any(map(is_figure, row.cells)) else self.fitted(row) for row in rows)

    def fitted(self, row: Row) -> Row:
        if self.widths or not self.words or len(row.cells) <= self.words:
            return row
        return row._replace(cells=row.text.strip().split(None, self.words - 1))

    def settled(self, sample: Sample) -> Reading:
        rows = self.rows(sample.lines[: self.reach], 1, self.widths)
        return settled_table(self, [self.fitted(row) for row in rows if not row.fault], sample)

    def reader(self, limits: Limits) -> TableReader:
        if not (self.widths or self.words):
            raise SourceError("A source of the format fixed needs widths, such as [5, 22, 20].")
        return _Reader(self, limits)


def _has_comments(lines: list[str]) -> bool:
    """A header may start with the mark too, but is laid out in columns."""
    marked = [line for line in lines if line.startswith("#")]
    return len(marked) < len(lines) and any(
        line.startswith("# ") and "  " not in line.strip() for line in marked
    )


class _Reader(TableReader):
    def __init__(self, source: Fixed, limits: Limits) -> None:
        super().__init__(source, limits)
        self._source, self._widths = source, source.widths
        self._has_short_rows = False

    def head_rows(self, head: list[str], ends: list[str]) -> list[Row]:
        if self._source.aligned and self._widths:
            self._widths = self._measured_anew(head, self._widths)
        return list(self._source.rows(head, 1, self._widths))

    def take_rows(self, lines: list[str], ends: list[str], number: int, out: Records, final: bool) -> int:
        rows = list(self._source.rows(lines, number, self._widths))
        if self._source.aligned and self._widths:
            rows = list(map(self._unless_spilt, rows))
        if rows and not ends[-1] and self._is_cut_off(rows):
            rows[-1] = rows[-1]._replace(fault="is cut off: it is short, and has no line end")
        self._has_short_rows |= any(row.filled and not row.cells[-1] for row in rows)
        self.table.take(rows, out)
        return len(lines)

    def _unless_spilt(self, row: Row) -> Row:
        """Text may run into a column of figures, and have a blank just at its edge: `Birch and Cedar|Ltd 2`."""
        for place in self.table.columns.figures:
            if 0 < place < len(row.cells) and " " in (cell := row.cells[place]) and cell[0].isalpha():
                is_run_on = f"{row.cells[place - 1][-1:]} {cell}" in row.text and row.cells[place - 1]
                if is_run_on and not is_figure(cell) and is_figure(cell.split()[-1]):
                    return _crossing(row.line, row.text)
        return row

    def _is_cut_off(self, rows: list[Row]) -> bool:
        """Whether the last row is the only one that ends before the last column."""
        *others, last = (not row.cells[-1] for row in rows if row.filled or row is rows[-1])
        has_others = bool(others or self.table.columns.previous)
        return last and has_others and not (any(others) or self._has_short_rows)

    def _measured_anew(self, head: list[str], known: list[int]) -> list[int]:
        """Programs that align their output widen a column when its values grow."""
        head = self._source.without_comments(head)
        measured = measure_widths(head) or known

        def misfits(widths: list[int]) -> int:
            return sum(straddles(line, starts_of(widths)) for line in head[self._source.skip_rows :])

        return measured if len(measured) > len(known) or misfits(measured) < misfits(known) else known


def _rows(lines: list[str], number: int, widths: list[int], aligned: bool) -> Iterator[Row]:
    starts = starts_of(widths)
    spans = list(pairwise([*starts, None]))
    for line_number, line in enumerate(lines, start=number):
        if not (aligned and straddles(line, starts)):
            yield Row(line_number, line, [line[start:end].strip() for start, end in spans])
        elif len(cells := re.split(r" {2,}", line.strip())) == len(starts):
            yield Row(line_number, line, cells, mended=True)
        else:
            yield _crossing(line_number, line)


def _crossing(number: int, line: str) -> Row:
    return Row(number, line, [line], "has a value that crosses a column's edge")
