"""Plain types. They match, but are never a column's meaning."""

from agent.sdk import BOOLEAN_WORDS, Column, ColumnExample, Number, NumberRecognizer, Recognizer, TimeFormat


class _Plain(Recognizer):
    def judge(self, column: Column) -> None:
        return None


class Boolean(_Plain):
    short_name = "boolean"
    long_name = "Boolean"
    text_true = "is a word for true or false"
    examples = ("true", "No", "Y")
    near_misses = ("1", "maybe")
    column_examples = (ColumnExample("active", ["yes", "no"], means=False),)

    def test(self, cell: str) -> bool:
        return cell.lower() in BOOLEAN_WORDS


class Integer(_Plain, NumberRecognizer):
    short_name = "integer"
    long_name = "Integer"
    text_true = "is a whole number"
    examples = ("0", "-42", "9007199254740993")
    near_misses = ("1.5", "02139")
    column_examples = (ColumnExample("count", ["3", "14"], means=False),)

    def test_number(self, value: Number) -> bool:
        return isinstance(value, int)


class Decimal(_Plain, NumberRecognizer):
    short_name = "decimal"
    long_name = "Decimal"
    text_true = "is a number"
    examples = ("1.5", "-2", "6.02e23")
    near_misses = ("004.60", "31E40072", "NaN")
    column_examples = (ColumnExample("cost", ["1.5", "2.25"], means=False),)

    def test_number(self, value: Number) -> bool:
        return True


class _Iso(_Plain):
    formats: tuple[TimeFormat, ...]

    def test(self, cell: str) -> bool:
        return cell[0].isdigit() and any(form.read(cell) for form in self.formats)


class IsoDate(_Iso):
    short_name = "iso_date"
    long_name = "ISO 8601 date"
    text_true = "is an ISO 8601 date"
    formats = (TimeFormat("%Y-%m-%d"),)
    examples = ("2024-02-29",)
    near_misses = ("2023-02-29", "29/02/2024")
    column_examples = (ColumnExample("day", ["2024-02-29"], means=False),)


class IsoTime(_Iso):
    short_name = "iso_time"
    long_name = "ISO 8601 time of day"
    text_true = "is an ISO 8601 time of day"
    formats = tuple(map(TimeFormat, ("%H:%M:%S", "%H:%M", "%H:%M:%S%z")))
    examples = ("23:59:01.250", "08:30")
    near_misses = ("25:00", "8.30")
    column_examples = (ColumnExample("opens", ["08:30"], means=False),)


class IsoTimestamp(_Iso):
    short_name = "iso_timestamp"
    long_name = "ISO 8601 date and time"
    text_true = "is an ISO 8601 date and time"
    formats = tuple(TimeFormat(f"%Y-%m-%d{mark}%H:%M:%S{zone}") for mark in "T " for zone in ("%z", ""))
    examples = ("2024-05-14T09:00:01Z", "2024-05-14 09:00:01.120")
    near_misses = ("2024-05-14", "2024-05-14T24:30:00")
    column_examples = (ColumnExample("seen", ["2024-05-14T09:00:01Z"], means=False),)
