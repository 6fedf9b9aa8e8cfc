"""Numbers that may be times: epochs, and the serial days of spreadsheets."""

import re

from agent.scrutinizer.columns.types.reading import ColumnReading
from agent.scrutinizer.options import Answers
from agent.scrutinizer.times.hints import speaks_of_dates, speaks_of_time
from agent.sdk import Column
from agent.values.names.words import spread
from agent.values.numeric.numbers import NUMBERS
from agent.values.text.syntax import YEAR_AND_MONTH
from agent.values.times.epochs import NEVER, USUAL_YEARS
from agent.values.times.reader import compile_format

_EPOCHS = ("epoch_s", "epoch_ms", "epoch_us", "epoch_ns")
_UNITS = {"ms": "epoch_ms", "millis": "epoch_ms", "us": "epoch_us", "ns": "epoch_ns", "nanos": "epoch_ns"}
_MOSTLY_COUNTS = 0.8  # the others may be placeholders, such as 0
_WINDOWS_WORDS = ("filetime", "logon", "logoff", "last set")
_SERIALS_CHECKED = 200


def count_formats(probe: list[str], column: Column, answers: Answers) -> list[str]:
    """The epoch or serial format that the values are in, if they are in one."""
    told = answers.type in ("date", "timestamp")
    unit = _UNITS.get(column.words[-1]) if column.words else None
    of_time = speaks_of_time(column)
    hinted = [name for name in _EPOCHS if told or (of_time and unit in (None, name))]
    if told or of_time or column.says(_WINDOWS_WORDS):
        hinted.append("filetime")
    if told or (speaks_of_dates(column) and not unit):
        hinted.append(_serial_format(probe, answers))
    return next(([name] for name in (*hinted, "dotnet") if _mostly_fit(name, probe)), [])


def as_serial_days(numbers: ColumnReading, answers: Answers) -> ColumnReading | None:
    """The other reading of numbers that would all be days of the usual years."""
    is_plain = numbers.type in NUMBERS and numbers.options.keys() <= {"decimal"}
    if not (is_plain and numbers.values):
        return None
    if not compile_format("serial_time").read(next(iter(numbers.values))):
        return None
    texts = spread(list(numbers.values), _SERIALS_CHECKED)
    form = compile_format(_serial_format(texts, answers))
    if numbers.misfits or not all(map(form.read, numbers.values)):
        return None
    options = {"format": form.text, "years": list(USUAL_YEARS)}
    return ColumnReading(form.kind, {texts[0]: form.read(texts[0])}, [], numbers.nulls, options, form.text)


def _serial_format(texts: list[str], answers: Answers) -> str:
    days, moments = (
        sum(map(bool, map(compile_format(name).read, texts))) for name in ("serial_date", "serial_time")
    )
    return ("serial_date" if days == moments else "serial_time") + "_1904" * (answers.day_zero == 1904)


def _mostly_fit(name: str, probe: list[str]) -> bool:
    probe = [text for text in probe if text not in NEVER] if name == "filetime" else probe
    fitting = list(filter(compile_format(name).read, probe))
    # 2024011512 is in range as an epoch, but such a column has its date in plain sight.
    shows_its_date = all(re.match(rf"{YEAR_AND_MONTH}[0-3]\d", text) for text in fitting)
    return len(fitting) >= _MOSTLY_COUNTS * len(probe) and not shows_its_date
