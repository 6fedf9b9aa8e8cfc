"""Columns whose numbers or dates are written one way in some files, and another way in others."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from agent.scrutinizer.columns.types.columntype import read_column
from agent.scrutinizer.columns.types.neighbours import day_and_month_in
from agent.scrutinizer.columns.types.reading import ColumnReading
from agent.scrutinizer.columns.values import Values
from agent.scrutinizer.options import Answers
from agent.scrutinizer.samples import SampleFile
from agent.sdk import Column
from agent.values.jsontext import as_text
from agent.values.numeric.numbers import NUMBERS, Notation

NOTATION_KEYS = ("decimal", "group", "unit", "format", "language")

_CAN_DIFFER = {*NOTATION_KEYS, "century", "latest_year", "years"}

NotationAnswer = tuple[str, str]
"""An option and its value, such as (order, dmy)."""


@dataclass
class FileColumn:
    """One column's values in one file."""

    file: SampleFile
    cells: Sequence[Any]
    values: Values
    view: Column
    answers: Answers
    beside: list[ColumnReading]
    """The readings of the file's other columns."""
    reading: ColumnReading = field(init=False)

    def __post_init__(self) -> None:
        self.reading = read_column(self.values, self.view, self.answers, textual=True)

    @property
    def choices(self) -> dict[NotationAnswer, str]:
        """The answers that would settle the column's notation, each with its label."""
        offered = self.reading.ambiguity.choices if self.reading.ambiguity else []
        simple = all(len(answer) == 1 and answer.keys() <= {"order", "decimal"} for _, answer in offered)
        return {next(iter(answer.items())): label for label, answer in offered} if simple else {}

    @property
    def shown(self) -> NotationAnswer | None:
        """What the values prove of the notation."""
        return _shown_by(self.reading)

    @property
    def shown_beside(self) -> NotationAnswer | None:
        """What the file's other columns of this kind prove, if they agree."""
        found = {_shown_by(other) for other in self.beside if _form(other) == _form(self.reading)} - {None}
        return found.pop() if len(found) == 1 else None

    @property
    def style(self) -> object:
        """A mark that is the same for the files which one program wrote."""
        return self.file.source.format, self.file.source.keys.get("delimiter"), _form(self.reading)

    @property
    def notation(self) -> dict[str, Any]:
        return {key: value for key, value in self.reading.options.items() if key in NOTATION_KEYS}

    def is_read_by(self, notation: dict[str, Any]) -> bool:
        """Whether another file's notation gives these numbers just the same values."""
        if self.reading.type not in NUMBERS:
            return notation == self.notation
        again = ColumnReading(self.reading.type).take(self.reading.values, Notation(**notation).read)
        return again.values == self.reading.values

    def settle(self, answer: NotationAnswer) -> None:
        self.answers = self.answers.model_copy(update=dict([answer]))
        self.__post_init__()

    def plain(self) -> list[Any]:
        """The cells in a notation that every file can share."""
        converted = self.reading.values
        return [
            as_text(converted[value]) if isinstance(value, str) and value in converted else value
            for value in self.cells
        ]


@dataclass
class ByFile:
    columns: list[FileColumn]
    """The column in each file that has some value in it."""
    best_guess: dict[SampleFile, NotationAnswer]
    """The likeliest answer for each file that leaves its notation open."""

    def notation_for(self, column: FileColumn) -> dict[str, Any]:
        """The notation for one file. To keep variants few, a file of whole numbers gets that of the files like it."""
        alike = sorted(self.columns, key=lambda other: (other.style != column.style, other.shown is None))
        return next(other.notation for other in alike if other is column or column.is_read_by(other.notation))

    @property
    def usual(self) -> dict[str, Any]:
        return self.notation_for(self.columns[0])


def _shown_by(reading: ColumnReading) -> NotationAnswer | None:
    if reading.ambiguity:
        return None
    is_grouped = reading.type == "integer" and reading.options.get("group") in (".", ",")
    if reading.type == "decimal" or is_grouped:
        return "decimal", str(reading.options.get("decimal", "."))
    found = day_and_month_in(reading)
    return ("order", found[0]) if found else None


def _form(reading: ColumnReading) -> str | None:
    """What a column of dates has between its day and its month. Numbers are all of one form."""
    if reading.type in NUMBERS:
        return "number"
    found = day_and_month_in(reading)
    return found[1] if found else None


def by_file(columns: list[FileColumn], pooled: ColumnReading) -> ByFile | None:
    """Each file's notation. None if one reading of all values will do, or the files hold different kinds."""
    if not _are_of_one_kind(columns):
        return None
    proving = [column for column in columns if column.shown]
    for column in columns:
        if column.choices and (answer := _evident(column, proving)):
            column.settle(answer)
    open_ones = [column for column in columns if column.choices]
    if _will_do(pooled, columns):
        return None
    votes = Counter(column.shown for column in proving)
    return ByFile(columns, {each.file: _best_guess(each, votes) for each in open_ones})


def _will_do(pooled: ColumnReading, columns: list[FileColumn]) -> bool:
    """Whether the pooled reading reads each file as that file shows, and asks only where a file leaves it open."""
    settled = [column for column in columns if not column.choices]
    has_all = all(pooled.values.keys() >= column.reading.values.keys() for column in columns)
    asks_rightly = bool(pooled.ambiguity) == (len(settled) < len(columns))
    return has_all and asks_rightly and all(_agree(pooled, column) for column in settled)


def _are_of_one_kind(columns: list[FileColumn]) -> bool:
    """Pounds and euros are two kinds, and so are 5% and 0.05."""
    readings = [column.reading for column in columns]
    units = {reading.options.get("unit") for reading in readings}
    if len(units - {None}) > 1 or (len(units) > 1 and "%" in units):
        return False
    has_other_options = any(reading.options.keys() - _CAN_DIFFER for reading in readings)
    if has_other_options or any(each.reading.ambiguity and not each.choices for each in columns):
        return False
    types = {reading.type for reading in readings}
    return types <= set(NUMBERS) or types <= {"date", "timestamp"}


def _evident(column: FileColumn, proving: list[FileColumn]) -> NotationAnswer | None:
    """What the column's own file proves, or else all files of its style. A decimal comma beside 1.250 is not enough."""
    beside, shown = column.shown_beside, {other.shown for other in proving if other.style == column.style}
    if beside in column.choices and beside != ("decimal", ","):
        return beside
    answer = shown.pop() if len(shown) == 1 else None
    return answer if answer in column.choices and beside in (None, answer) else None


def _best_guess(column: FileColumn, votes: "Counter[NotationAnswer | None]") -> NotationAnswer:
    return max(column.choices, key=lambda answer: (answer == column.shown_beside, votes[answer]))


def _agree(pooled: ColumnReading, column: FileColumn) -> bool:
    return all(pooled.values.get(text) == value for text, value in column.reading.values.items())
