"""Whether values that could be times are meant as times. Where they are just digits, the header must say so."""

import re

from agent.scrutinizer.options import Answers
from agent.sdk import Column
from agent.values.syntax import YEAR_AND_MONTH, is_time_like
from agent.values.times.epochs import COUNTS
from agent.values.times.reader import compile_format

_DAY_WORDS = ("date", "day", "dt", "datetime", "timestamp", "fecha", "fec", "datum", "dob", "día")
_TIME_WORDS = (
    "time", "ts", "tstamp", "epoch", "unix", "utc", "at", "when", "created", "updated", "modified", "start",
    "end", "expires", "exp", "iat", "seen", "since", "rt", "hora", "zeit", "published",
)  # fmt: skip
_OTHER_WORDS = (
    "id", "by", "no", "num", "number", "code", "count", "total", "amount", "bytes", "size", "duration",
    "elapsed", "taken", "phone", "version", "per", "sku", "key", "offset", "balance", "sales", "volume", "ip",
    "cpu", "latency", "user", "revenue",
)  # fmt: skip
_NOT_CLOCKS = ("ratio", "pace", "verse", "score", "scale", "odds", "duration", "lap", "length", "elapsed")
_ONLY_END_ALIKE = ("update", "uptime", "runtime", "lifetime", "overtime", "downtime", "candidate")
_UNITS = {"ms": "epoch_ms", "millis": "epoch_ms", "us": "epoch_us", "ns": "epoch_ns", "nanos": "epoch_ns"}
_BARE = re.compile(r"\s*\d+(?:[.,]\d+)?\s*")
_MOSTLY_COUNTS = 0.8  # the others may be placeholders, such as 0
_SPANNED_MONTHS = 3


def _ends_in(column: Column, *endings: str) -> bool:
    return any(word.endswith(endings) and word not in _ONLY_END_ALIKE for word in column.words)


def _is_about_something_else(column: Column) -> bool:
    """The last word of a header is its subject: `order_id_date` is a date; `date_id` and `sales_to_date` are not."""
    if len(column.words) > 2 and column.words[-2:] == ("to", "date") and column.words[-3] != "valid":
        return True
    return bool(column.says(_OTHER_WORDS)) and column.words[-1] not in (*_DAY_WORDS, "at", "ts")


def _speaks_of_days(column: Column) -> bool:
    said = column.says(_DAY_WORDS) or _ends_in(column, "date", "timestamp")
    return bool(said) and not _is_about_something_else(column)


def _speaks_of_time(column: Column) -> bool:
    said = column.says(_TIME_WORDS) or _ends_in(column, "time")
    return _speaks_of_days(column) or (bool(said) and not _is_about_something_else(column))


def count_formats(probe: list[str], column: Column, answers: Answers) -> list[str]:
    """The epoch or serial format that the values are in, if they are in one."""
    told = answers.type in ("date", "timestamp")
    unit = _UNITS.get(column.words[-1]) if column.words else None
    for name in COUNTS:
        hinted = _speaks_of_days(column) if name.startswith("serial") else _speaks_of_time(column)
        if not (name == "dotnet" or told or (hinted and unit in (None, name))):
            continue
        fitting = list(filter(compile_format(name).read, probe))
        if name == "serial_date" and len(fitting) < len(
            list(filter(compile_format("serial_time").read, probe))
        ):
            continue
        # 2024011512 is in range as an epoch, but such a column has its date in plain sight.
        if len(fitting) >= _MOSTLY_COUNTS * len(probe) and not all(
            re.match(rf"{YEAR_AND_MONTH}[0-3]\d", text) for text in fitting
        ):
            return [name]
    return []


def could_be_times(probe: list[str], column: Column, answers: Answers) -> bool:
    def all_like(pattern: str) -> bool:
        return all(re.fullmatch(pattern, text) for text in probe)

    if answers.type:
        return True
    if sum(map(is_time_like, probe)) < len(probe) / 2:
        return False
    bare = [text.strip() for text in probe if _BARE.fullmatch(text)]
    if len(bare) > len(probe) / 2:
        return _could_be_compact(bare, column)
    if all_like(r"\d\d?:\d\d") and column.says(_NOT_CLOCKS):
        return False
    like_versions = all_like(r"\d\d?\.\d\d?\.\d\d") and any(len(text) < 8 for text in probe)
    like_case_numbers = all_like(r"\d{4}-\d{3,4}|\d{6,8}[-_]\d{4}")
    return _speaks_of_time(column) or not (like_versions or like_case_numbers or column.says(("version",)))


def _could_be_compact(digits: list[str], column: Column) -> bool:
    lengths = {len(re.split("[.,]", text)[0]) for text in digits}
    if lengths == {6}:
        return _speaks_of_days(column) and not all(re.fullmatch(YEAR_AND_MONTH, text) for text in digits)
    if _speaks_of_time(column):
        return lengths <= {8, 10, 12, 14, 17, 20}
    # Serial numbers count up by one; dates that nobody has called dates must span months.
    months = {text[:6] for text in digits if text[:2] in ("19", "20")}
    return (
        lengths <= {8, 12, 14, 17, 20}
        and len(months) >= _SPANNED_MONTHS
        and not _is_about_something_else(column)
    )
