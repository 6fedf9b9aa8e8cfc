"""Whether a column holds numbers or booleans, and in which notation."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import replace

from agent.scrutinizer.columns.types.codes import are_codes, number_or_code
from agent.scrutinizer.columns.types.marks import (
    are_of_one_size,
    flags_in,
    marks_around,
    numbers_among,
    which_side,
)
from agent.scrutinizer.columns.types.reading import Ambiguity, ColumnReading
from agent.scrutinizer.columns.values import Values
from agent.scrutinizer.options import Answers
from agent.scrutinizer.times.epochs import as_serial_days
from agent.sdk import Column
from agent.values.booleans import PAIRS, read_boolean
from agent.values.jsontext import as_text
from agent.values.nulls import is_null_marker
from agent.values.numeric.flags import without_flag
from agent.values.numeric.numbers import Notation, is_padded, narrow
from agent.values.text.syntax import GROUP_MARKS

# Headers that could be over an amount as well as over a date.
_EVENT_WORDS = (
    "booked", "posted", "due", "issued", "shipped", "created", "updated", "opened", "closed", "expires",
)  # fmt: skip


def read_booleans(values: Values) -> ColumnReading | None:
    words = {text.strip().lower() for text in values.probe}
    pair = max(PAIRS, key=lambda pair: len(words.intersection(pair)))
    seen = words.intersection(pair)
    # A lone F or N is as likely a grade or a direction, and a lone NO a country.
    is_a_lone_letter = len(seen) == 1 and seen <= {"f", "t", "n", "ja", "sim", "non"}
    if not seen or is_a_lone_letter or values.probe in (["NO"], ["n"], ["y"]):
        return None
    reading = ColumnReading("boolean", read=read_boolean)
    for text in values.counts:
        if text.strip().lower() in pair:
            reading.values[text] = read_boolean(text)
        else:
            reading.reject(text)
    # Beside Y and N, a U is a third category, not a stray value.
    has_a_third_letter = len(pair[0]) == 1 and any(len(text) == 1 for text in reading.misfits)
    return None if has_a_third_letter and reading.misfit_count(values.counts) > 1 else reading


def read_numbers(values: Values, column: Column, answers: Answers) -> ColumnReading | None:
    reading = _read_plain(values, column, answers)
    if reading is None or reading.misfits:
        return _read_flagged(values, column, answers) or reading
    return reading


def _read_plain(values: Values, column: Column, answers: Answers) -> ColumnReading | None:
    counts, probe = values.counts, values.probe
    alike = numbers_among(probe)
    if not answers.type and (not alike or any(map(is_padded, probe))):
        return None
    everything = narrow("\n".join(counts))
    marks = marks_around(alike, answers)
    notations, misfits = _best_on_probe(_notations(everything, marks, answers.decimal), probe)
    if not answers.type and _are_most_of(misfits, probe, counts):
        return None
    readings = [_reading(counts, notation) for notation in notations]
    best = min(readings, key=lambda reading: reading.misfit_count(counts))
    if not answers.type and are_codes(best, everything, column):
        return None
    best.ambiguity = (
        _which_notation(best, readings) or which_side(alike, answers) or _what_else(best, column, answers)
    )
    return best


def _what_else(reading: ColumnReading, column: Column, answers: Answers) -> Ambiguity | None:
    if answers.type or not reading.values:
        return None
    return number_or_code(reading, column) or _number_or_date(reading, column, answers)


def _read_flagged(values: Values, column: Column, answers: Answers) -> ColumnReading | None:
    """Read the figures without their footnote flags, if some have one."""
    if not (flags := flags_in(values, column)):
        return None
    figures = {text: without_flag(text, flags)[0] for text in values.counts}
    bare = Values(Counter(figures.values()))
    bare.probe = [figures[text] for text in values.probe if not is_null_marker(figures[text])]
    reading = _read_plain(bare, column, answers) if bare.probe else None
    if reading is None or reading.read is None or reading.misfits:
        return None
    read_figure = reading.read
    reading.read = lambda text: read_figure(without_flag(text, flags)[0])
    reading.options["flags"] = flags
    reading.assumption = "A footnote flag after a figure is kept in a field of its own."
    reading.values = {
        text: reading.values[figure] for text, figure in figures.items() if figure in reading.values
    }
    return reading if are_of_one_size(reading.values, figures) else None


def _best_on_probe(notations: list[Notation], probe: list[str]) -> tuple[list[Notation], list[str]]:
    """The notations with the fewest misfits on the probe, and the misfits of the first. This rules most out."""
    misfits = {notation: ColumnReading("").take(probe, notation.read).misfits for notation in notations}
    fewest = min(misfits.values(), key=len)
    return [notation for notation in notations if len(misfits[notation]) == len(fewest)], fewest


def _are_most_of(some: list[str], probe: list[str], counts: Mapping[str, int]) -> bool:
    """Whether these texts are most of the probe, both as distinct values and as cells."""
    cells, all_cells = (sum(map(counts.__getitem__, texts)) for texts in (some, probe))
    return 2 * len(some) > len(probe) and 2 * cells > all_cells


def _notations(everything: str, marks: Notation, decimal: str | None) -> list[Notation]:
    """Every notation that the marks in the column allow, the plainest first."""
    seen = [group for group, signs in GROUP_MARKS.items() if any(sign in everything for sign in signs)]
    possible = [".", ","] if "," in everything or "." in seen else ["."]
    groups, decimals = [None, *seen], [decimal] if decimal else possible
    return [
        replace(marks, decimal=mark, group=group) for mark in decimals for group in groups if group != mark
    ]


def _reading(counts: Mapping[str, int], notation: Notation) -> ColumnReading:
    reading = ColumnReading("integer", read_together=notation.read_together).take(counts, notation.read)
    if set(map(type, reading.values.values())) - {int}:
        reading.type = "decimal"
    marks = {
        "decimal": notation.decimal if notation.decimal != "." else None,
        "group": notation.group,
        "unit": notation.unit,
        "negative": notation.negative,
    }
    reading.options = {name: mark for name, mark in marks.items() if mark}
    reading.format = notation.example if reading.options else None
    return reading


def _number_or_date(reading: ColumnReading, column: Column, answers: Answers) -> Ambiguity | None:
    days = as_serial_days(reading, answers) if column.says(_EVENT_WORDS) else None
    if days is None or days.type != "date":
        return None
    [(example, day)] = days.values.items()
    as_date = f"a spreadsheet's date: {example} is {day}"
    choices = [(as_date, {"type": "date"}), ("a number", {"type": reading.type})]
    return Ambiguity(f"What is {example}?", choices)


def _which_notation(one: ColumnReading, readings: list[ColumnReading]) -> Ambiguity | None:
    """The question to ask, if another notation reads the same cells as other numbers."""
    rivals = (each for each in readings if each.misfits == one.misfits and each.values != one.values)
    if (other := next(rivals, None)) is None:
        return None
    example = next(text for text, value in one.values.items() if other.values[text] != value)
    choices = []
    for reading in (one, other):
        mark = reading.options.get("decimal", ".")
        role = "a decimal mark" if mark in example else "a mark between thousands"
        label = f"{role}: {example.strip()} is {as_text(reading.values[example])}"
        choices.append((label, {"decimal": mark}))
    return Ambiguity(f"What is the {'comma' if ',' in example else 'point'} in {example.strip()}?", choices)
