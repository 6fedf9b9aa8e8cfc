"""Settling a column's open question by its header, or by the columns beside it."""

import re
from collections.abc import Callable, Iterable

from agent.scrutinizer.columns.store import Cells
from agent.scrutinizer.columns.study import Study
from agent.scrutinizer.columns.types.columntype import read_column
from agent.scrutinizer.columns.types.reading import Answer, ColumnReading
from agent.scrutinizer.columns.values import TIMES, Values
from agent.values.names.words import spread
from agent.values.numeric.numbers import NUMBERS

CellsOf = Callable[[Study], Cells]

_DAY, _MONTH, _YEAR = "(?:dd?|tt|jj|gg)", "mm?", "(?:yy|jj|aa|åå)+"
_STATED = {
    order: re.compile(rf"(?i)(?<![^\W_]){first}[-/._ ]?{second}[-/._ ]?{third}(?![^\W_])")
    for order, (first, second, third) in {
        "dmy": (_DAY, _MONTH, _YEAR),
        "mdy": (_MONTH, _DAY, _YEAR),
        "ymd": (_YEAR, _MONTH, _DAY),
    }.items()
}
_DAY_AND_MONTH = re.compile(r"(?<!%[Yy].)(?<!%[Yy])%([dm])(\W*)%[dm]")
_PARTS = {
    ("year", "yr", "jahr", "anno", "año", "année"): 0,
    ("month", "mon", "monat", "mes", "mois"): 1,
    ("day", "tag", "día", "jour"): 2,
}
_COULD_BE_A_LIST = re.compile(r"[1-9]\d*+(?:,[1-9]\d?)?")  # such as the sizes 8,10
_ROWS_COMPARED = 200


def evident_answer(study: Study, others: list[Study], cells_of: CellsOf) -> Answer | None:
    """The one choice of the column's open question that something bears out."""
    reading = study.reading
    if reading is None or reading.ambiguity is None:
        return None
    choices = reading.open_answers
    if all(answer.keys() == {"decimal"} for answer in choices):
        return _only([{"decimal": mark} for mark in _marks_shown(reading, others)], choices)
    if reading.type not in TIMES or not all(answer.keys() <= {"order", "century"} for answer in choices):
        return None
    stated = [{"order": order} for order, pattern in _STATED.items() if pattern.search(study.view.header)]
    return (
        _only(stated, choices)
        or _only(_agreeing_with_parts(study, choices, others, cells_of), choices)
        or _only(_orders_shown(reading, others), choices)
    )


def offer_year_first(study: Study, others: list[Study], cells_of: CellsOf) -> None:
    """A year that stands in the header or beside the dates is only offered, as a later file will have another."""
    ambiguity = study.ambiguity
    if not ambiguity or "year" not in ambiguity.choices[0][1]:
        return
    if year := _year_nearby(study, others, cells_of):
        label = re.sub(r"^\d+: \d+", f"{year}: {year}", ambiguity.choices[0][0])
        other_years = [each for each in ambiguity.choices if each[1]["year"] != year]
        ambiguity.choices = [(label, {"year": year}), *other_years]


def _year_nearby(study: Study, others: list[Study], cells_of: CellsOf) -> int | None:
    stated = re.findall(r"(?<!\d)(?:19|20)\d\d(?!\d)", study.view.header)
    beside = [str(cells_of(other)[1][0]).strip() for other, part in _parts_among(others) if part == 0]
    dated = [
        other.report.min[:4]
        for other in others
        if other.report.type in ("date", "timestamp") and isinstance(other.report.min, str)
    ]
    years = (int(text) for text in (*stated, *beside, *dated) if len(text) == 4 and text.isdigit())
    return next(years, None)


def _only(shown: Iterable[Answer], choices: list[Answer]) -> Answer | None:
    distinct = list({tuple(answer.items()): answer for answer in shown}.values())
    return distinct[0] if len(distinct) == 1 and distinct[0] in choices else None


def _settled(others: list[Study], types: Iterable[str]) -> list[ColumnReading]:
    readings = (each.reading for each in others if each.reading)
    return [each for each in readings if each.type in types and not each.ambiguity]


def _marks_shown(reading: ColumnReading, others: list[Study]) -> list[str]:
    """The decimal mark of each column that has the same sign in its numbers, and shows what that sign is."""
    assert reading.ambiguity
    sign = "," if "comma" in reading.ambiguity.text else "."
    having = [each for each in others if _has_in_its_numbers(each, sign)]
    if sign == "," and len(having) == 1 and all(map(_COULD_BE_A_LIST.fullmatch, having[0].view.cells)):
        return []
    return [each.options.get("decimal", ".") for each in _settled(having, NUMBERS)]


def _has_in_its_numbers(study: Study, sign: str) -> bool:
    return any(
        each.options.get("group") == sign
        or (each.options.get("decimal", ".") == sign and each.type == "decimal")
        for each in _settled([study], NUMBERS)
    )


def day_and_month_in(reading: ColumnReading) -> tuple[str, str] | None:
    """The order of day and month in a reading's format, and what stands between the two."""
    found = _DAY_AND_MONTH.search(reading.format or "")
    return ("dmy" if found[1] == "d" else "mdy", found[2]) if found else None


def _orders_shown(reading: ColumnReading, others: list[Study]) -> list[Answer]:
    """The orders that other columns show. Only dates of the same form count, as one program wrote those."""
    own = day_and_month_in(reading)
    if own is None or " or " in (reading.format or ""):
        return []
    found = filter(None, map(day_and_month_in, _settled(others, TIMES)))
    return [{"order": order} for order, between in found if between == own[1]]


def _parts_among(others: list[Study]) -> list[tuple[Study, int]]:
    """The columns that hold a year, a month or a day as a number, each with its place in an ISO date."""
    numbers = [
        each
        for each in others
        if len(each.view.words) == 1 and each.view.cells and all(map(str.isdigit, each.view.cells))
    ]
    return [(each, place) for each in numbers for words, place in _PARTS.items() if each.view.says(words)]


def _agreeing_with_parts(
    study: Study, choices: list[Answer], others: list[Study], cells_of: CellsOf
) -> list[Answer]:
    parts = [(dict(zip(*cells_of(each), strict=True)), place) for each, place in _parts_among(others)]
    if not parts:
        return []
    rows = spread(list(zip(*cells_of(study), strict=True)), _ROWS_COMPARED)

    def agrees(answer: Answer) -> bool:
        values = Values.of([text for _, text in rows])
        dates = read_column(values, study.view, study.answers.model_copy(update=answer), study.textual).values
        # Until the century is settled, only the last two digits of a year can agree.
        modulus = 10_000 if "century" in answer else 100
        pairs = [
            (dates[text][:10].split("-"), str(by_row[row]).strip(), place)
            for row, text in rows
            for by_row, place in parts
            if text in dates and row in by_row
        ]
        known = [
            (int(date[place]), int(part)) for date, part, place in pairs if len(date) == 3 and part.isdigit()
        ]
        return bool(known) and all(own % modulus == part % modulus for own, part in known)

    return list(filter(agrees, choices))
