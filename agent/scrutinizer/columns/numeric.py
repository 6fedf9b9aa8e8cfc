"""Whether a column holds numbers or booleans, and in which notation."""

import re
from collections import Counter
from collections.abc import Mapping

from agent.scrutinizer.columns.reading import Doubt, Reading
from agent.scrutinizer.options import Answers
from agent.sdk import Column
from agent.values.booleans import PAIRS, read_boolean
from agent.values.jsontext import as_text
from agent.values.numbers import GROUP_MARKS, Notation, narrow
from agent.values.times.epochs import CountFormat

_UNIT = r"[A-Z]{0,2}\$|[%¢£¤¥\u20a0-\u20bf]|EUR|USD|GBP|CHF|JPY|CAD|AUD|SEK|NOK|DKK|PLN|CZK|INR|BRL|MXN|kr\.?|zł|Kč"
_NUMBER_LIKE = re.compile(
    rf"\s*+[-+−(]?(?:({_UNIT})\s?)?[-+−(]?[.,]?\d[\d.,'’ \xa0\u202f\u2009]*?(?:[eE][-+]?\d+)?\s?({_UNIT})?[-)]?\s*+"
)
# Headers that could be over an amount as well as over a date.
_EVENT_WORDS = (
    "booked",
    "posted",
    "due",
    "issued",
    "shipped",
    "created",
    "updated",
    "opened",
    "closed",
    "expires",
)
_SERIAL = CountFormat("serial_date")
_PADDED = re.compile(r"\s*-?0\d+(?:[.,]\d+)?\s*")
_VERSION = re.compile(r"\d{1,3}\.\d{1,3}")


def read_booleans(counts: Mapping[str, int], probe: list[str]) -> Reading | None:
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
    reading = Reading("boolean")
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
) -> Reading | None:
    alike = [match for text in probe if len(text) < 400 and (match := _NUMBER_LIKE.fullmatch(narrow(text)))]
    if not answers.type and (not alike or any(map(_PADDED.fullmatch, probe))):
        return None
    everything = narrow("\n".join(counts))
    units = Counter(match[1] or match[2] for match in alike if match[1] or match[2])
    unit = units.most_common(1)[0][0] if units and 2 * units.total() >= len(alike) - 1 else None
    # A few values rule most notations out, and often the column too.
    failing = {
        each: Reading("").take(probe, each.read).misfits
        for each in _notations(everything, unit, answers.decimal)
    }
    fewest = min(failing.values(), key=len)
    if (
        not answers.type
        and len(fewest) > len(probe) / 2
        and 2 * sum(map(counts.__getitem__, fewest)) > sum(map(counts.__getitem__, probe))
    ):
        return None
    notations = [notation for notation, misfits in failing.items() if len(misfits) == len(fewest)]
    readings = [_reading(counts, notation) for notation in notations]
    best = min(readings, key=lambda reading: reading.misfit_count(counts))
    if not answers.type and _are_codes(best, everything, column):
        return None
    rivals = [other for other in readings if other.misfits == best.misfits and other.values != best.values]
    if rivals:
        best.doubt = _doubt(best, rivals[0])
    elif not answers.type and column.says(_EVENT_WORDS) and all(map(_SERIAL.read, best.values)) and probe:
        as_date = f"a spreadsheet's date: {probe[0]} is {_SERIAL.read(probe[0])}"
        best.doubt = Doubt(
            f"What is {probe[0]}?", [(as_date, {"type": "date"}), ("a number", {"type": best.type})]
        )
    return best


def _notations(everything: str, unit: str | None, decimal: str | None) -> list[Notation]:
    """Every notation that the marks in the column allow, the plainest first."""
    groups = [
        None,
        *(group for group, marks in GROUP_MARKS.items() if any(mark in everything for mark in marks)),
    ]
    decimals = [decimal] if decimal else [".", ","] if "," in everything or "." in groups else ["."]
    return [Notation(mark, group, unit) for mark in decimals for group in groups if group != mark]


def _reading(counts: Mapping[str, int], notation: Notation) -> Reading:
    reading = Reading("integer")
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


def _are_codes(reading: Reading, everything: str, column: Column) -> bool:
    """Whether values that read as numbers would lose something as numbers."""
    texts = reading.values
    if any(map(_PADDED.fullmatch, reading.misfits)):
        return True
    if "+" in everything and re.search(r"(?m)^\+\d[\d ]{7,}$", everything) and "-" not in everything:
        return True  # dialled
    if reading.type != "decimal":
        return False
    if not any(mark in everything for mark in (".", ",", "e-", "e+", "E-", "E+")):
        return True  # 12E3 among digits
    twins = len(set(texts.values())) < len(texts) and any(
        text + "0" in texts and "." in text and text[-1] != "0" for text in texts
    )
    told = column.says(("version", "ver", "release", "versión"))
    return bool(twins or told) and all(_VERSION.fullmatch(text) or text.isdigit() for text in texts)


def _doubt(one: Reading, other: Reading) -> Doubt:
    example = next(text for text, value in one.values.items() if other.values[text] != value)
    choices = []
    for reading in (one, other):
        mark = reading.options.get("decimal", ".")
        role = "a decimal mark" if mark in example else "a mark between thousands"
        choices.append(
            (f"{role}: {example.strip()} is {as_text(reading.values[example])}", {"decimal": mark})
        )
    return Doubt(f"What is the {'comma' if ',' in example else 'point'} in {example.strip()}?", choices)
