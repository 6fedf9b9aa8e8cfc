"""Whether values that could be times are meant as times. Where they are just digits, the header must say so."""

import re

from agent.scrutinizer.options import Answers
from agent.sdk import Column
from agent.values.text.syntax import YEAR_AND_MONTH, is_time_like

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
_BIRTH_WORDS = (
    "birth", "birthday", "birthdate", "dob", "born", "nacimiento", "naissance", "nascimento", "nascita",
    "geburtsdatum", "geburtstag", "geboortedatum", "bdate", "brthdt", "nac", "naiss",
)  # fmt: skip
_NOT_CLOCKS = ("ratio", "pace", "verse", "score", "scale", "odds", "duration", "lap", "length", "elapsed")
_BARE = re.compile(r"\s*\d+(?:[.,]\d+)?\s*")
_SPANNED_MONTHS = 3


def _is_about_something_else(column: Column) -> bool:
    """The last word of a header is its subject: `order_id_date` is a date; `date_id` and `sales_to_date` are not."""
    if len(column.words) > 2 and column.words[-2:] == ("to", "date") and column.words[-3] != "valid":
        return True
    return bool(column.says(_OTHER_WORDS)) and column.words[-1] not in (*_DAY_WORDS, "at", "ts")


def speaks_of_days(column: Column) -> bool:
    return bool(column.says(_DAY_WORDS)) and not _is_about_something_else(column)


def speaks_of_dates(column: Column) -> bool:
    """Beside other words, `day` may be a span of time, as in `day rate`."""
    is_only_a_day = not column.says(word for word in _DAY_WORDS if word not in ("day", "día"))
    return speaks_of_days(column) and not (is_only_a_day and len(column.words) > 1)


def speaks_of_time(column: Column) -> bool:
    return bool(column.says((*_DAY_WORDS, *_TIME_WORDS))) and not _is_about_something_else(column)


def speaks_of_births(column: Column) -> bool:
    return column.says(_BIRTH_WORDS) is not None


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
    if all_like(r"\d\d?:\d\d") and _are_durations(probe, column):
        return False
    like_versions = all_like(r"\d\d?\.\d\d?\.\d\d") and any(len(text) < 8 for text in probe)
    like_case_numbers = all_like(r"\d{4}-\d{3,4}|\d{6,8}[-_]\d{4}")
    return speaks_of_time(column) or not (like_versions or like_case_numbers or column.says(("version",)))


def _are_durations(probe: list[str], column: Column) -> bool:
    """0:06 among its like is minutes and seconds, far more often than just after midnight."""
    starts_with_nought = sum(text.startswith("0:") for text in probe)
    return bool(column.says(_NOT_CLOCKS)) or (starts_with_nought > 1 and 2 * starts_with_nought > len(probe))


def _could_be_compact(digits: list[str], column: Column) -> bool:
    lengths = {len(re.split("[.,]", text)[0]) for text in digits}
    if lengths == {6}:
        return speaks_of_days(column) and not all(re.fullmatch(YEAR_AND_MONTH, text) for text in digits)
    if speaks_of_time(column):
        return lengths <= {8, 10, 12, 14, 17, 20}
    # Serial numbers count up by one; dates that nobody has called dates must span months.
    months = {text[:6] for text in digits if text[:2] in ("19", "20")}
    spans_months = len(months) >= _SPANNED_MONTHS
    return lengths <= {8, 12, 14, 17, 20} and spans_months and not _is_about_something_else(column)
