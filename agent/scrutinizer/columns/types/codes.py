"""Whether values that read as numbers are codes, and would lose something as numbers."""

import re
from collections.abc import Collection

from agent.scrutinizer.columns.types.reading import Ambiguity, ColumnReading
from agent.sdk import Column
from agent.values.numeric.numbers import Number, is_padded

_DIALLED = re.compile(r"(?m)^\+\d[\d ]{7,}$")
_MARKS_OF_A_DECIMAL = (".", ",", "e-", "e+", "E-", "E+")
_VERSION = re.compile(r"\d{1,3}\.\d{1,3}")
_CODE_WORDS = ("code", "codes", "id", "guid", "identifier", "sku", "ref", "icd", "codigo", "kode")
_AMOUNT_WORDS = (
    "coverage", "count", "rate", "ratio", "score", "size", "total", "amount", "price", "cost", "value", "percent",
    "share", "average", "mean", "time", "per", "latitude", "longitude", "lat", "lon", "area", "weight", "load",
)  # fmt: skip
_LAST_ZERO = re.compile(r"(?m)[.,]\d*0$")
_FLOAT_OF_AN_INTEGER = re.compile(r"\d+(\.0)?")  # as a data frame writes a column of ids that has gaps
_DECIDING_FORMS = (_LAST_ZERO, re.compile(r"[.,]\d*[1-9]"), re.compile(r"[.,]\d\d"))


def are_codes(reading: ColumnReading, everything: str, column: Column) -> bool:
    padded = any(map(is_padded, reading.misfits))
    dialled = "+" in everything and "-" not in everything and _DIALLED.search(everything) is not None
    if padded or dialled or reading.type != "decimal":
        return padded or dialled
    only_letters_e = not any(mark in everything for mark in _MARKS_OF_A_DECIMAL)  # 12E3 among digits
    loses_zeros = _is_called_a_code(column) and _has_fractions(reading) and _LAST_ZERO.search(everything)
    return only_letters_e or bool(loses_zeros) or _are_versions(reading.values, column)


def number_or_code(reading: ColumnReading, column: Column) -> Ambiguity | None:
    """An id of 250.00 may be a whole number that a spreadsheet has dressed up. One of 60.88 may be 60.80 next."""
    if reading.type != "decimal" or not _speaks_of_a_code(column):
        return None
    written_out = (text for text in reading.values if not _FLOAT_OF_AN_INTEGER.fullmatch(text.strip()))
    if (example := next(written_out, None)) is None:
        return None
    as_code = ("a code, to be kept as written", {"type": "text"})
    if _has_fractions(reading):
        choices = [as_code, ("a number", {"type": "decimal"})]
    else:
        choices = [(f"the number {int(reading.values[example])}", {"type": "integer"}), as_code]
    return Ambiguity(f"What is {example.strip()}?", choices)


def deciding_forms(column: Column) -> tuple[re.Pattern[str], ...]:
    """The forms of which a single decimal may decide, under this header, whether all are codes."""
    return _DECIDING_FORMS if _speaks_of_a_code(column) else ()


def twins_would_decide(numbers: Collection[str], column: Column) -> bool:
    """Whether the numbers would be versions if they had twins: 1.1 and 1.10 are one amount, but two versions."""
    return not column.says(_AMOUNT_WORDS) and _look_like_versions(numbers)


def have_twins(numbers: Collection[str]) -> bool:
    """Whether two numbers differ only by a last zero. No version has a zero after its point, as 3.07 has."""
    shorter = (text[:-1] for text in numbers if text[-1] == "0" and "." in text)
    has_twins = any(text in numbers and text[-1] != "0" for text in shorter)
    return has_twins and not any(re.search(r"\.0\d", text) for text in numbers)


def _look_like_versions(numbers: Collection[str]) -> bool:
    return all(_VERSION.fullmatch(text) or text.isdigit() for text in numbers)


def _has_fractions(reading: ColumnReading) -> bool:
    return any(value != int(value) for value in reading.values.values())


def _is_called_a_code(column: Column) -> bool:
    """The header's last word decides: `icd9_code` and `code_2` are codes, and `code_coverage` is not."""
    words = [word for word in column.words if not word.isdigit()]
    return bool(words) and words[-1] in _CODE_WORDS


def _speaks_of_a_code(column: Column) -> bool:
    """Whether the header has a word for a code anywhere, as `id_produit` and `Code (ICD-9)` do."""
    return _is_called_a_code(column) or bool(column.says(_CODE_WORDS) and not column.says(_AMOUNT_WORDS))


def _are_versions(numbers: dict[str, Number], column: Column) -> bool:
    if column.says(("version", "ver", "release", "versión")) is not None:
        return _look_like_versions(numbers)
    return twins_would_decide(numbers, column) and have_twins(numbers)
