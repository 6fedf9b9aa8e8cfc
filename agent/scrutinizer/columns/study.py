"""One column: its type, its statistics, and what is known of it so far."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from dataclasses import field as attribute
from decimal import Decimal
from itertools import islice
from typing import Any

from agent.errors import AgentError, Misfit
from agent.schema.paths import Key, path_text
from agent.scrutinizer.columns.long import LongColumn
from agent.scrutinizer.columns.statistics import clipped, statistics
from agent.scrutinizer.columns.store import Cells
from agent.scrutinizer.columns.types.columntype import as_it_is_held, read_column
from agent.scrutinizer.columns.types.reading import Ambiguity, ColumnReading
from agent.scrutinizer.columns.values import CONTAINERS, TIMES, Values, texts_in
from agent.scrutinizer.options import Answers
from agent.scrutinizer.report import ColumnReport, Suggestion
from agent.scrutinizer.times.epochs import as_serial_days
from agent.sdk import Column, Recognizer
from agent.values.numeric.numbers import NUMBERS, is_padded
from agent.values.text.syntax import has_a_digit
from agent.values.times.moments import has_distant

_SAMPLE = 60  # distinct values that recognizers see
_MISFITS_SHOWN = 20
_LONG_FROM_CELLS, _LONG_FROM_DISTINCT = 12_000, 4000


@dataclass(eq=False)
class Study:
    keys: tuple[Key, ...]
    view: Column
    """The column as recognizers see it."""
    answers: Answers
    textual: bool
    """Whether text here may stand for numbers, as it does in a CSV file and does not in JSON."""
    unpacked_from: tuple["Study", ...]
    report: ColumnReport = attribute(init=False)
    reading: ColumnReading | None = None
    """How the column's values could be converted. None if no step would change them."""
    weights: list[int] = attribute(default_factory=list)
    """How often each of `view.cells` occurs."""
    numbers: dict[str, Any] = attribute(default_factory=dict)
    shape: dict[str, Any] = attribute(default_factory=dict)
    meaning: Recognizer | None = None
    parts: list["Study"] = attribute(default_factory=list)
    described: list["Study"] = attribute(default_factory=list)
    """Parts that the report shows, but that the pipeline neither converts nor expects."""
    unpacking: Suggestion | None = None
    may_be: list["Study"] = attribute(default_factory=list)
    """In a series, the columns of other files that this one may be, while that is asked about."""
    mentions: set[str] = attribute(default_factory=set)
    """The kinds of personal data that stand somewhere in the column's text."""
    as_dates: ColumnReading | None = None
    """The reading as a spreadsheet's dates, for numbers that could be those."""

    def __post_init__(self) -> None:
        self.is_told = bool(self.answers.model_dump(exclude_none=True, exclude={"unpack", "day_zero"}))
        """Whether the user has said how to read the column. It is then converted even if some values misfit."""

    @property
    def field(self) -> str:
        return path_text(self.keys)

    @property
    def ambiguity(self) -> Ambiguity | None:
        """The open question for which the column stays as written."""
        return self.reading.ambiguity if self.reading else None

    @property
    def is_personal(self) -> bool:
        return bool(self.meaning and self.meaning.personal)

    @property
    def is_converted_unasked(self) -> bool:
        """In a format with types of its own, text is converted unasked only if it holds times."""
        return self.reading is not None and (self.textual or self.reading.type in TIMES)

    def examine(
        self, rows: Sequence[int], given: Sequence[Any], total: int, as_written: bool = False
    ) -> None:
        """`given` leaves out nulls; `total` is how many values there would be with them."""
        read = as_it_is_held if as_written else self._read
        values, long = self._to_type_by(given, read)
        reading = long.reading if long else read(values)
        for marker in reading.nulls:
            del values.counts[marker]
        self.report = self._report(reading, (rows, given), values, total)
        if long:
            long.correct(self.report, total)
        if values.held == "text" and not (self.textual or self.answers.type or reading.type in TIMES):
            self.report.type = "text"  # a quoted number stays text
        sample = [] if reading.type in CONTAINERS else values.spread(_SAMPLE)
        converted = long.values_of(sample) if long else reading.values
        self._show_recognizers(sample, values, converted if reading.type in NUMBERS else {})
        self.shape = self._shape(reading, values, total)
        self.as_dates = None if self.answers.type else as_serial_days(reading, self.answers)
        reading.values = {}
        self.reading = reading if self._would_change(reading, values.held) else None

    def _to_type_by(
        self, cells: Sequence[Any], read: Callable[[Values], ColumnReading]
    ) -> tuple[Values, LongColumn | None]:
        """All the column's values; or, for a long column, some of them and what is known of the rest."""
        if len(cells) <= _LONG_FROM_CELLS:
            return Values.of(cells), None
        if few := Values.of_at_most(_LONG_FROM_DISTINCT, cells):
            return few, None
        long = LongColumn(cells, read, self.view)
        return (Values.of(cells), None) if long.needs_all_values else (long.values, long)

    def _read(self, values: Values) -> ColumnReading:
        try:
            return read_column(values, self.view, self.answers, self.textual)
        except Misfit as misfit:
            parameters = self.answers.parameters(self.field)
            raise AgentError(f"column {self.field}: {misfit}.").blaming(parameters) from None

    @property
    def asks_about_its_point(self) -> bool:
        """Whether the only open question is if the point in values like 1.250 is a decimal point."""
        if not (self.reading and self.ambiguity):
            return False
        return self.reading.type == "decimal" and self.reading.options.keys().isdisjoint({"decimal", "group"})

    def _shape(self, reading: ColumnReading, values: Values, total: int) -> dict[str, Any]:
        is_a_cell_of_text = values.held == "text" and not self.unpacked_from
        marks = {
            "nulls": round(1 - values.kinds.total() / total, 2) if total else 0,
            "long": _has_too_many_digits(reading),
            "distant": reading.type == "timestamp" and has_distant(reading.values.values()),
            "nul": reading.type == "text" and "\0" in "".join(values.counts),
            "padded": self._has_padding(reading, values),
            "holds": is_a_cell_of_text and _kind_held(reading, self.view.cells),
            "from": self.unpacked_from and self.unpacked_from[-1].field,
        }
        return {"type": values.held} | {key: mark for key, mark in marks.items() if mark}

    def _has_padding(self, reading: ColumnReading, values: Values) -> bool:
        """Unless the user has given the type, a padded number is a misfit."""
        if reading.type not in ("text", *NUMBERS):
            return False
        texts = values.counts if reading.type == "text" or self.answers.type else reading.misfits
        return min(texts, default="1") < "1" and any(is_padded(text) for text in texts if text[0] in "0- ")

    def _would_change(self, reading: ColumnReading, held: str) -> bool:
        if reading.type in TIMES:
            return True
        if self.answers.type:
            return reading.type not in (held, "empty")
        return reading.type in (*NUMBERS, "boolean") and held in ("text", "mixed")

    def _report(self, reading: ColumnReading, cells: Cells, values: Values, total: int) -> ColumnReport:
        is_settled = reading.type != "text" and reading.ambiguity is None
        converted = reading.values if is_settled else None
        profile = statistics(texts_in(cells[1]), values.counts, converted, reading.type, total)
        misfits = set(reading.misfits)
        in_turn = zip(cells[0], texts_in(cells[1]), strict=True) if misfits else ()
        found = ({"row": row, "value": clipped(text)} for row, text in in_turn if text in misfits)
        return ColumnReport.model_construct(
            **dict(profile),
            name="[*]" if self.keys[-1] is None else str(self.keys[-1]),
            field=self.field,
            header=self.view.header,
            type=reading.type,
            format=reading.format,
            assumption=reading.assumption,
            misfit_count=reading.misfit_count(values.counts),
            misfits=list(islice(found, _MISFITS_SHOWN)),
        )

    def _show_recognizers(self, sample: list[str], values: Values, numeric: dict[str, Any]) -> None:
        self.weights = [values.counts[text] for text in sample]
        self.numbers = {text.strip(): numeric[text] for text in sample if text in numeric}
        self.view.type, self.view.cells = self.report.type, [text.strip() for text in sample]
        self.view.numbers = list(self.numbers.values())


def reachable(studies: list[Study]) -> Iterator[Study]:
    """Every column that the pipeline's events will have, each before its parts."""
    for study in studies:
        yield study
        yield from reachable(study.parts)


def _kind_held(reading: ColumnReading, cells: Sequence[str]) -> str | None:
    if reading.type in (*NUMBERS, *TIMES):
        return None if reading.misfits else "figures"
    return "words" if reading.type == "text" and cells and not any(map(has_a_digit, cells)) else None


def _has_too_many_digits(reading: ColumnReading) -> bool:
    """Whether some value has more digits than a 64-bit number or a microsecond time can hold."""
    values = reading.values.values()
    if reading.type in TIMES:
        return re.search(r"\.\d{7}", " ".join(values)) is not None
    if reading.type not in NUMBERS or not values:
        return False
    largest = 2**63 if reading.type == "integer" else 2**53
    is_too_large = any(type(end) is int and abs(end) >= largest for end in (min(values), max(values)))
    return is_too_large or Decimal in map(type, values)
