"""Whole numbers that measure something, and so may have a fraction in the next record."""

from agent.scrutinizer.columns.study import Study
from agent.sdk import Column
from agent.values.numeric.numbers import NUMBERS

_MEASURES = (
    "amount", "area", "average", "avg", "balance", "cost", "density", "depth", "discount", "distance", "elevation",
    "fare", "fee", "height", "humidity", "length", "mass", "mean", "median", "pct", "percent", "percentage",
    "precipitation", "pressure", "price", "rain", "rainfall", "rate", "ratio", "revenue", "salary", "share", "speed",
    "tax", "temp", "temperature", "voltage", "volume", "weight", "width", "altitude", "concentration", "wage",
    "kg", "km", "cm", "mm", "kwh", "mph", "eur", "usd", "gbp", "betrag", "preis", "gewicht", "montant", "prix",
    "poids", "importe", "precio", "peso",
)  # fmt: skip
_COUNTS = (
    "id", "no", "nr", "num", "number", "code", "count", "year", "month", "day", "week", "quarter", "rank", "index",
    "row", "key", "class", "type", "status", "flag", "qty", "quantity", "bytes", "content", "n", "age",
)  # fmt: skip
_FEWEST_BESIDE, _MOSTLY = 4, 0.75


def allow_fractions(studies: list[Study]) -> None:
    """Cast whole numbers to decimal if they measure something.

    Their header may say so; or nearly all the numbers beside them have fractions, and nothing says that they count.
    """
    numbers = [study for study in studies if study.report.type in NUMBERS]
    decimals = sum(study.report.type == "decimal" for study in numbers)
    are_measures = decimals >= max(_FEWEST_BESIDE, _MOSTLY * len(numbers))
    for study in numbers:
        reading, is_open = study.reading, not (study.answers.type or study.meaning)
        is_whole = reading and reading.type == "integer" and not reading.ambiguity
        if reading and is_open and is_whole and _measures(study.view, are_measures):
            reading.type = "decimal"
            study.report.assumption = "Whole numbers that measure something are cast to decimal."


def _measures(column: Column, is_among_measures: bool) -> bool:
    is_named = bool(column.says(_MEASURES)) or "%" in column.header
    is_like_the_others = is_among_measures and bool(column.position and column.header)
    return not column.says(_COUNTS) and (is_named or is_like_the_others)
