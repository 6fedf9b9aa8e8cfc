"""The keys that all tables share, and their detection."""

from collections import Counter
from collections.abc import Collection
from typing import Annotated, Any, Literal, Self

from pydantic import Field as Option

from agent.formats.abilities import HandMade, HasTitle, JoinsKeys, union
from agent.formats.setaside import MostSetAside
from agent.formats.tables.cells import Row, table_rows
from agent.formats.tables.names import ColumnNames, SkipRows, Titled, column_names
from agent.formats.tables.reports.sections import own_rows
from agent.formats.tables.top.start import find_start
from agent.schema.names import Names
from agent.values.names.words import counted

HEAD_LINES = 200  # how far past `skip_rows` a header is looked for

Marker = Annotated[str, Option(min_length=1, max_length=16, pattern=r"^[^\r\n]+$")]
FooterKind = Literal["note", "remark", "summary", "total"]

_RAGGED_SHARE = 0.1
_FOUND = ("skip_rows", "titled", "header_rows", "columns", "long_rows")


def is_a_habit(long_rows: int, rows: int) -> bool:
    """Whether too many rows are longer than their header to be mere damage."""
    return long_rows > max(1, _RAGGED_SHARE * rows)


class Tabular(HandMade, HasTitle, JoinsKeys):
    gathered = {
        "skip_rows": max,
        "trailing_blanks": max,
        "min_cells": min,
        "totals": max,
        "total_labels": union,
        "footer": lambda one, other: dict(Counter(one) | Counter(other)),
        "other_tables": union,
        "most_set_aside": max,
    }

    comment: Marker | None = Option(
        default=None, title="Comments start with", description="What starts a comment line."
    )
    skip_rows: SkipRows = 0
    titled: Titled = False
    header_rows: int = Option(
        default=1, ge=0, le=20, title="Header rows", description="Rows that make up the header."
    )
    columns: ColumnNames = None
    long_rows: Literal["error", "keep"] = Option(
        default="error",
        title="Rows that are too long",
        description="What becomes of a row with too many cells.",
    )
    row_names: bool = Option(
        default=False,
        description="Whether each row starts with a name that the header has no cell for, as in R's tables.",
    )
    trailing_blanks: int | None = Option(
        default=None,
        ge=0,
        description="If the last column may be blank: the number of blank cells past the header's end.",
    )
    min_cells: int | None = Option(
        default=None, ge=1, description="The fewest cells that a row may have, if rows may be short."
    )
    footer: dict[FooterKind, Annotated[int, Option(ge=0)]] = Option(
        default={}, description="How many rows of each [kind](#what-is-set-aside) may follow the last record."
    )
    totals: bool = Option(
        default=False, description="Whether [totals and subtotals](#totals-and-groups) are set aside."
    )
    total_labels: list[str] = Option(default=[], description="Further names that mark a row as a total.")
    group_field: Annotated[str, Option(min_length=1)] | None = Option(
        default=None,
        title="Field for headings",
        description="The field in which a heading, which is a row of one cell, goes to the rows below it.",
    )
    other_tables: list[list[str]] = Option(
        default=[], description="The headers of further tables, whose rows are set aside."
    )
    most_set_aside: MostSetAside = None
    headerless: Literal["error", "keep"] = Option(
        default="error",
        description="What becomes of a table of words whose first row may be a record or an unknown header.",
    )

    @property
    def reach(self) -> int:
        """The number of lines in which the header is looked for."""
        return self.skip_rows + HEAD_LINES

    @property
    def field_names(self) -> list[str] | None:
        return self.columns and list(dict.fromkeys(filter(None, [*self.columns, self.group_field])))

    @property
    def long_row_advice(self) -> str:
        return "set the source's long_rows to keep if that is normal"

    def describe(self) -> str:
        return super().describe() + self.describe_header()

    def describe_header(self) -> str:
        usual = {0: ", with no header", 1: ", with a header"}
        title = f" below {counted(self.skip_rows, 'line')} of title" if self.skip_rows else ""
        return usual.get(self.header_rows, f", with a header of {self.header_rows} rows") + title

    def known_names(self) -> Names:
        return Names(self.columns or (), self.aliases)

    def without_title(self) -> Self:
        return self.model_copy(update={"skip_rows": 0, "titled": False})

    def fitted(self, row: Row) -> Row:
        """The row, with any further cells joined to the column that the source says they belong to."""
        return row

    def unshifted(self, header_rows: list[Row], body: list[Row]) -> list[Row]:
        """The rows that can show what the columns are: all but those whose cells seem to have moved."""
        return body

    def could_be_torn(self, row: Row) -> bool:
        """Whether a value of this row may hold the delimiter, so that a blank cell too many is its last value."""
        return False

    def parts_of(self, rows: list[Row]) -> tuple[list[Row], list[Row]]:
        """The header's rows, and the rows below them."""
        rows = [row for row in table_rows(rows, self.comment) if row.line > self.skip_rows]
        return rows[: self.header_rows], rows[self.header_rows :]

    def with_table_in(self, head: list[Row]) -> Self:
        """This source, with where the table starts and what its columns are."""
        given = self.model_fields_set
        rows = [row for row in table_rows(head, self.comment) if row.line > self.skip_rows]
        if not rows:
            return self.filled(skip_rows=0, header_rows=1)
        if "skip_rows" in given:
            rows = rows[:1] + own_rows(rows[:1], rows[1:])
        start = find_start(
            rows, self.header_rows if "header_rows" in given else None, at_top="skip_rows" in given
        )
        source = self.filled(skip_rows=rows[start.header].line - 1, header_rows=start.body - start.header)
        has_a_title_alone = start.body == start.header and source.skip_rows > 0
        if has_a_title_alone and ("skip_rows" not in given or source._finds_its_title(head)):
            source = source.filled(titled=True)
        return source._with_columns(rows[start.header : start.body], rows[start.body :])

    def found_again(self, rows: list[Row], given: Collection[str], **fixed: Any) -> Self:
        """This source, with its table's start and columns found anew around the `fixed` keys."""
        kept = {key: value for key, value in self.keys.items() if key not in _FOUND or key in given}
        source = self.model_construct(**(kept | fixed))
        return source.with_table_in([row for row in rows if row.line <= source.reach])

    def _finds_its_title(self, head: list[Row]) -> bool:
        """Whether a search ends the title where `skip_rows` does. A later file may have none."""
        rows = table_rows(head, self.comment)
        return find_start(rows, 0, at_top=False).body == sum(row.line <= self.skip_rows for row in rows)

    def _with_columns(self, header_rows: list[Row], body: list[Row]) -> Self:
        body = self.unshifted(header_rows, own_rows(header_rows, body))
        names = list(column_names(header_rows, body, has_row_names=self.row_names))
        long_rows = sum(row.span > len(names) for row in body)
        source = self.filled(columns=names)
        return source.filled(long_rows="keep") if is_a_habit(long_rows, len(body)) else source
