"""Whether a column holds numbers or booleans, and in which notation."""

import re
from collections import Counter
from collections.abc import Mapping

from agent.scrutinizer.columns.reading import Ambiguity, ColumnReading
from agent.scrutinizer.options import Answers
from agent.sdk import Column
from agent.values.booleans import PAIRS, read_boolean
from agent.values.jsontext import as_text
from agent.values.numbers import Notation, Number, narrow
from agent.values.syntax import GROUP_MARKS, NUMBER
from agent.values.times.epochs import CountFormat

_NUMBER = re.compile(NUMBER)
_LONGEST = 400
# Headers that could be over an amount as well as over a date.
_EVENT_WORDS = (
    "booked", "posted", "due", "issued", "shipped", "created", "updated", "opened", "closed", "expires",
)  # fmt: skip
_SERIAL = CountFormat("serial_date")
_PADDED = re.compile(r"\s*-?0\d+(?:[.,]\d+)?\s*")
_DIALLED = re.compile(r"(?m)^\+\d[\d ]{7,}$")
_MARKS_OF_A_DECIMAL = (".", ",", "e-", "e+", "E-", "E+")
_VERSION = re.compile(r"\d{1,3}\.\d{1,3}")


def read_booleans(counts: Mapping[str, int], probe: list[str]) -> ColumnReading | None:
    words = {text.strip().lower() for text in probe}
    pair = max(PAIRS, key=lambda pair: len(words.intersection(pair)))
    seen = words.intersection(pair)
    # A lone F or N is as likely a grade or a direction, and a lone NO a country.
    if (
        not seen
        or (len(seen) == 1 and seen <= {"f", "t", "n", "ja", "sim", "non"})
        or probe in (["NO"], ["n"], ["y"])
    ):
        return None
    reading = ColumnReading("boolean")
    for text in counts:
        if text.strip().lower() in pair:
            reading.values[text] = read_boolean(text)
        else:
            reading.reject(text)
    # Beside Y and N, a U is a third category, not a stray value.
    is_code = (
        len(pair[0]) == 1
        and any(len(text) == 1 for text in reading.misfits)
        and reading.misfit_count(counts) > 1
    )
    return None if is_code else reading


def read_numbers(
    counts: Mapping[str, int], probe: list[str], column: Column, answers: Answers
) -> ColumnReading | None:
    alike = [
        match for text in probe if len(text) < _LONGEST and (match := _NUMBER.fullmatch(narrow(text).strip()))
    ]
    if not answers.type and (not alike or any(map(_PADDED.fullmatch, probe))):
        return None
    everything = narrow("\n".join(counts))
    notations, misfits = _best_on_probe(_notations(everything, _usual_unit(alike), answers.decimal), probe)
    if not answers.type and _are_most_of(misfits, probe, counts):
        return None
    readings = [_reading(counts, notation) for notation in notations]
    best = min(readings, key=lambda reading: reading.misfit_count(counts))
    if not answers.type and _are_codes(best, everything, column):
        return None
    best.ambiguity = _which_notation(best, readings) or _number_or_date(best, probe[0], column, answers)
    return best


def _usual_unit(numbers: list[re.Match[str]]) -> str | None:
    """The commonest unit, if about half the numbers have one."""
    units = Counter(filter(None, (match["before"] or match["after"] for match in numbers)))
    return units.most_common(1)[0][0] if units and 2 * units.total() >= len(numbers) - 1 else None


def _best_on_probe(notations: list[Notation], probe: list[str]) -> tuple[list[Notation], list[str]]:
    """A few values rule most notations out. Gives those that are left, and the misfits of the first."""
    misfits = {notation: ColumnReading("").take(probe, notation.read).misfits for notation in notations}
    fewest = min(misfits.values(), key=len)
    return [notation for notation in notations if len(misfits[notation]) == len(fewest)], fewest


def _are_most_of(some: list[str], probe: list[str], counts: Mapping[str, int]) -> bool:
    """Both as distinct values and as cells."""
    cells, all_cells = (sum(map(counts.__getitem__, texts)) for texts in (some, probe))
    return 2 * len(some) > len(probe) and 2 * cells > all_cells


def _notations(everything: str, unit: str | None, decimal: str | None) -> list[Notation]:
    """Every notation that the marks in the column allow, the plainest first."""
    groups = [
        None,
        *(group for group, marks in GROUP_MARKS.items() if any(mark in everything for mark in marks)),
    ]
    decimals = [decimal] if decimal else [".", ","] if "," in everything or "." in groups else ["."]
    return [Notation(mark, group, unit) for mark in decimals for group in groups if group != mark]


def _reading(counts: Mapping[str, int], notation: Notation) -> ColumnReading:
    reading = ColumnReading("integer")
    if values := notation.read_together(counts):
        reading.values = dict(zip(counts, values, strict=True))
    else:
        reading.take(counts, notation.read)
    if set(map(type, reading.values.values())) - {int}:
        reading.type = "decimal"
    marks = {
        "decimal": notation.decimal if notation.decimal != "." else None,
        "group": notation.group,
        "unit": notation.unit,
    }
    reading.options = {name: mark for name, mark in marks.items() if mark}
    reading.format = notation.example if reading.options else None
    return reading


def _are_codes(reading: ColumnReading, everything: str, column: Column) -> bool:
    """Whether values that read as numbers would lose something as numbers."""
    padded = any(map(_PADDED.fullmatch, reading.misfits))
    dialled = "+" in everything and "-" not in everything and _DIALLED.search(everything) is not None
    if padded or dialled or reading.type != "decimal":
        return padded or dialled
    only_letters_e = not any(mark in everything for mark in _MARKS_OF_A_DECIMAL)  # 12E3 among digits
    return only_letters_e or _are_versions(reading.values, column)


def _are_versions(numbers: dict[str, Number], column: Column) -> bool:
    """1.1 and 1.10 are one number, but two versions."""
    has_twins = len(set(numbers.values())) < len(numbers) and any(
        text + "0" in numbers and "." in text and text[-1] != "0" for text in numbers
    )
    suspected = has_twins or column.says(("version", "ver", "release", "versión")) is not None
    return suspected and all(_VERSION.fullmatch(text) or text.isdigit() for text in numbers)


def _number_or_date(
    reading: ColumnReading, example: str, column: Column, answers: Answers
) -> Ambiguity | None:
    if answers.type or not column.says(_EVENT_WORDS) or not all(map(_SERIAL.read, reading.values)):
        return None
    as_date = f"a spreadsheet's date: {example} is {_SERIAL.read(example)}"
    return Ambiguity(
        f"What is {example}?", [(as_date, {"type": "date"}), ("a number", {"type": reading.type})]
    )


def _which_notation(one: ColumnReading, readings: list[ColumnReading]) -> Ambiguity | None:
    """The question to ask, if another notation reads the same cells as other numbers."""
    other = next(
        (each for each in readings if each.misfits == one.misfits and each.values != one.values), None
    )
    if other is None:
        return None
    example = next(text for text, value in one.values.items() if other.values[text] != value)
    choices = []
    for reading in (one, other):
        mark = reading.options.get("decimal", ".")
        role = "a decimal mark" if mark in example else "a mark between thousands"
        choices.append(
            (f"{role}: {example.strip()} is {as_text(reading.values[example])}", {"decimal": mark})
        )
    return Ambiguity(f"What is the {'comma' if ',' in example else 'point'} in {example.strip()}?", choices)
