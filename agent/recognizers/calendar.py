"""Parts of dates, time zones, and Unix times."""

import re

from agent.sdk import (
    Column,
    ColumnExample,
    CountFormat,
    Number,
    NumberRecognizer,
    Recognizer,
    Verdict,
    day_names,
    month_names,
    name_key,
    zone_names,
)

_LANGUAGES = ("en", "es", "de", "fr")
_AMOUNTS = ("count", "total", "amount", "per", "cost", "sales", "rate", "percent", "avg", "average")


class Year(NumberRecognizer):
    short_name = "year"
    long_name = "Year"
    text_true = "could be a year"
    header_words = ("year", "yr", "fy", "año", "anio", "jahr", "année", "vigencia")
    veto_words = _AMOUNTS
    examples = ("1983", "2024")
    near_misses = ("83", "2024.5", "3000")
    column_examples = (
        ColumnExample("año", ["2019", "2020"]),
        ColumnExample("season", ["2019", "2020"]),
        ColumnExample("households", ["2019", "2020"], means=False),
        ColumnExample("cost_per_year", ["2019", "2020"], means=False),
    )

    def test_number(self, value: Number) -> bool:
        return 1600 <= value <= 2100 and value == int(value)

    def judge(self, column: Column) -> Verdict | None:
        if column.says(self.veto_words) or column.type not in ("integer", "decimal"):
            return None
        if verdict := super().judge(column):
            return verdict
        if column.says(("years", "date", "period", "periodo", "season")):
            return Verdict("the values are years and the header speaks of a date", 1.5)
        return None


class Quarter(Recognizer):
    short_name = "quarter"
    long_name = "Quarter"
    text_true = "could be a quarter of a year"
    header_words = ("quarter", "qtr", "trimestre", "quartal")
    examples = ("Q2", "2019-Q4", "Quarter 1", "4th", "3")
    near_misses = ("Q5", "5")
    column_examples = (
        ColumnExample("qtr", ["1", "2"]),
        ColumnExample("x", ["Q1", "Q2", "Q3"]),
        ColumnExample("queue", ["Q1", "Q2"], means=False),
    )
    _shape = re.compile(
        r"(?i)((FY ?)?\d{4}[-/ ]?(?=Q)|FY ?\d\d[- ]?)?"
        r"((Q|Qtr\.?|Quarter) ?[1-4]|[1-4](st|nd|rd|th)?( ?(Q|Qtr|Quarter))?)"
        r"([-/ ]+(FY ?)?(\d{4}|\d\d))?"
    )

    def test(self, cell: str) -> bool:
        return self._shape.fullmatch(cell) is not None

    def judge(self, column: Column) -> Verdict | None:
        named = {cell for cell in column.cells if "q" in cell.lower() and self.test(cell)}
        if len(named) >= 3 or any(len(cell) > 5 for cell in named):
            return Verdict("the values name quarters", 2)
        return super().judge(column)


class MonthNumber(NumberRecognizer):
    short_name = "month_number"
    long_name = "Month number"
    text_true = "could be a month's number"
    header_words = ("month", "mes", "monat", "mois")
    veto_words = (*_AMOUNTS, "day", "week", "last", "past", "order")
    examples = ("1", "12", "07")
    near_misses = ("0", "13")
    column_examples = (
        ColumnExample("month", ["1", "12"]),
        ColumnExample("month_sort_order", ["1", "2"], means=False),
    )

    def test(self, cell: str) -> bool:
        return super().test(cell.removeprefix("0"))

    def test_number(self, value: Number) -> bool:
        return value in range(1, 13)


class _CalendarName(Recognizer):
    distinctive = True

    def judge(self, column: Column) -> Verdict | None:
        """One `May` or `Sun` could be anything."""
        return super().judge(column) if len(column.cells) >= 3 or column.says(self.header_words) else None


class MonthName(_CalendarName):
    short_name = "month_name"
    long_name = "Month"
    text_true = "is the name of a month"
    header_words = ("month", "mes", "period", "monat", "mois")
    examples = ("July", "FEB", "marzo")
    near_misses = ("Monday", "7")
    column_examples = (
        ColumnExample("x", ["May", "June", "July"]),
        ColumnExample("month", ["May"]),
        ColumnExample("x", ["May", "June"], means=False),
    )

    def test(self, cell: str) -> bool:
        return (
            len(cell) < 12
            and cell[0].isalpha()
            and any(name_key(cell) in month_names(code) for code in _LANGUAGES)
        )


class Weekday(_CalendarName):
    short_name = "weekday"
    long_name = "Day of the week"
    text_true = "is the name of a day of the week"
    header_words = ("day", "weekday", "dow", "día", "days", "tag", "jour")
    examples = ("Wednesday", "SAT", "martes")
    near_misses = ("March", "3")
    column_examples = (ColumnExample("x", ["Mon", "Tue", "Wed"]), ColumnExample("star", ["Sun"], means=False))

    def test(self, cell: str) -> bool:
        return (
            2 < len(cell) < 12
            and cell[0].isalpha()
            and any(name_key(cell) in day_names(code) for code in _LANGUAGES)
        )


class Timezone(Recognizer):
    short_name = "timezone"
    long_name = "Time zone"
    text_true = "is an IANA time zone"
    examples = ("Australia/Sydney", "UTC")
    near_misses = ("Australia/Atlantis", "Japan")
    column_examples = (
        ColumnExample("x", ["UTC", "Europe/Paris"]),
        ColumnExample("x", ["UTC", "local"], means=False),
    )

    def test(self, cell: str) -> bool:
        return cell == "UTC" or ("/" in cell and cell[0].isupper() and cell in zone_names())


class _Epoch(Recognizer):
    form: CountFormat

    def test(self, cell: str) -> bool:
        return self.form.read(cell) is not None

    def judge(self, column: Column) -> Verdict | None:
        return Verdict("the column is read as Unix time", 3) if column.type == "timestamp" else None


class EpochSeconds(_Epoch):
    short_name = "epoch_seconds"
    long_name = "Unix time in seconds"
    text_true = "could be a Unix time in seconds"
    form = CountFormat("epoch_s")
    examples = ("1663094103", "1608207154.087")
    near_misses = ("4155550142", "1663094103000")
    column_examples = (
        ColumnExample("created", ["1663094103"]),
        ColumnExample("customer_id", ["1663094103"], means=False),
    )


class EpochMillis(_Epoch):
    short_name = "epoch_millis"
    long_name = "Unix time in milliseconds"
    text_true = "could be a Unix time in milliseconds"
    form = CountFormat("epoch_ms")
    examples = ("1445680800424",)
    near_misses = ("1445680800", "9780306406157")
    column_examples = (
        ColumnExample("time", ["1445680800424"]),
        ColumnExample("bytes", ["1445680800424"], means=False),
    )
