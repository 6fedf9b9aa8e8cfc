"""A column's type: the first reading that nearly all its values bear out."""

from collections import Counter
from collections.abc import Iterator
from decimal import Decimal

from agent.errors import Misfit
from agent.scrutinizer.columns.types.numeric import read_booleans, read_numbers
from agent.scrutinizer.columns.types.reading import ColumnReading
from agent.scrutinizer.columns.values import CONTAINERS, TIMES, Values
from agent.scrutinizer.options import Answers
from agent.scrutinizer.times.column import read_times
from agent.sdk import Column
from agent.values.booleans import read_boolean
from agent.values.jsontext import type_name
from agent.values.numeric.numbers import NUMBERS, is_number

_GIVE_A_FORMAT = "give its time format, such as %d/%m/%Y"


def read_column(values: Values, column: Column, answers: Answers, textual: bool) -> ColumnReading:
    if not values.probe and not answers.format and values.held not in CONTAINERS:
        return _without_values(values.counts, answers)
    if answers.type or answers.format:
        return _as_told(values, column, answers)
    for reading in filter(None, _possible_readings(values, column, answers, textual)):
        if reading.type in CONTAINERS or reading.holds_for(values.counts, values.misfit_share):
            return reading
    return ColumnReading("text")


def as_it_is_held(values: Values) -> ColumnReading:
    """The reading of a column that keeps the type which the file gives it."""
    return (values.held in (*NUMBERS, "boolean") and _as_typed(values)) or ColumnReading("text")


def _without_values(counts: Counter[str], answers: Answers) -> ColumnReading:
    """The reading of a column that is empty, or has only markers such as NA."""
    if answers.type in TIMES:
        raise Misfit(f"it has no value to show a format; {_GIVE_A_FORMAT}")
    if answers.type in (None, "text"):
        return ColumnReading("text" if counts or answers.type else "empty")
    reading = ColumnReading(str(answers.type))
    for text in counts:
        reading.reject(text)
    return reading


def _possible_readings(
    values: Values, column: Column, answers: Answers, textual: bool
) -> Iterator[ColumnReading | None]:
    """The readings to try, the most particular first: 20240317 is a number too."""
    if values.held not in (*CONTAINERS, "boolean"):
        yield read_times(values, column, answers)
    if values.held == "text":
        yield read_numbers(values, column, answers) or read_booleans(values)
    else:
        typed_in = _with_typed_in(values, column, answers) if textual and values.held == "mixed" else None
        yield typed_in or _as_typed(values)


def _as_told(values: Values, column: Column, answers: Answers) -> ColumnReading:
    if answers.type == "text":
        return ColumnReading("text")
    if values.held in CONTAINERS:
        raise Misfit(f"it holds {values.held}s, which can only become text; name a field inside it")
    if answers.type == "boolean":
        return ColumnReading("boolean").take(values.counts, read_boolean)
    if answers.type in NUMBERS and (numbers := read_numbers(values, column, answers)):
        numbers.type = str(answers.type)
        return numbers
    times = read_times(values, column, answers)
    if times is None:
        raise Misfit(f"no date or time format can be seen; {_GIVE_A_FORMAT}")
    if answers.type not in (None, times.type):
        raise Misfit(
            f"its values are {times.type}s ({times.format}), and a {answers.type} would drop or invent a part. "
            "To drop a part that never changes, write it out in a format, as in %d/%m/%Y 00:00"
        )
    return times


def _as_typed(values: Values) -> ColumnReading | None:
    """Values that came with a type keep it. The column's type is the usual one, with all numbers as one."""
    kinds = values.kinds
    names: Counter[str] = Counter()
    for kind, seen in kinds.items():
        names[type_name(kind).replace("decimal", "integer")] += seen
    [(usual, seen)] = names.most_common(1)
    if usual == "text" or 2 * seen < kinds.total():
        return None
    reading = ColumnReading("decimal" if usual == "integer" and kinds.keys() & {float, Decimal} else usual)
    fitting = {kind for kind in kinds if type_name(kind) in (usual, reading.type)}
    fits = {text: value for text, value in values.typed.items() if type(value) in fitting}
    for text in values.counts:
        if text not in fits:
            reading.reject(text)
    reading.values = {} if usual in CONTAINERS else fits
    return reading


def _with_typed_in(values: Values, column: Column, answers: Answers) -> ColumnReading | None:
    """A spreadsheet's column of numbers, some of which were typed in as text."""
    numbers = {text: value for text, value in values.typed.items() if is_number(value)}
    written = Values(Counter({text: seen for text, seen in values.counts.items() if text not in numbers}))
    if not numbers:
        return None
    if written.probe:
        reading = read_numbers(written, column, answers)
        # A footnote flag shows as one only beside the figures that have none.
        if reading is None or reading.misfits:
            reading = read_numbers(values, column, answers) or reading
    else:
        reading = ColumnReading("integer", nulls=list(written.counts))
    if reading:
        reading.values |= numbers
        if set(map(type, numbers.values())) != {int}:
            reading.type = "decimal"
    return reading
