"""Finding a date as it may have been written before a step converted it."""

import re
from collections.abc import Container, Iterator
from functools import lru_cache

from agent.values.times.calendars import LANGUAGES, month_names, name_key

ISO_DATE = re.compile(r"(\d{4})-(\d\d)-(\d\d)")

# With combining marks, and without East Asian signs, which may stand right before a month's name.
_LETTER = r"(?:[^\W\d_\u3000-\U0010ffff]|[\u0300-\u036f\u0900-\u0963])"
_MONTH = rf"(?P<month>{_LETTER}++)"
_DAY, _YEAR = r"(?P<day>\d\d?)(?:st|nd|rd|th|er|º)?", r"(?P<year>\d{4})"
_GAP = r"[ ,()+./:_\xa0\u2010-\u2015-]*+(?:(?:of|del?) |d['’])?"
_HAS_A_YEAR = re.compile(_YEAR).search
_WITH_A_NAME = [
    re.compile(rf"(?<!\d){_DAY}{_GAP}{_MONTH}{_GAP}{_YEAR}(?!\d)"),
    re.compile(rf"(?<!{_LETTER}){_MONTH}{_GAP}{_DAY}{_GAP}{_YEAR}(?!\d)"),
    re.compile(rf"(?<!\d){_YEAR}{_GAP}{_MONTH}{_GAP}{_DAY}(?!\d)"),
]


@lru_cache(maxsize=4096)
def in_figures(year: str, month: str, day: str) -> frozenset[str]:
    """The date's digits in each usual order, without the signs between its parts."""
    pairs = [(d, m) for d in (day, day.lstrip("0")) for m in (month, month.lstrip("0"))]
    return frozenset({year + month + day}).union(
        *((d + m + year, m + d + year, f"{m}{d},{year}") for d, m in pairs)
    )


def named_in(lower: str, dates: Container[str]) -> Iterator[tuple[int, int, str]]:
    """Where the text has one of these dates with its month's name, in any language that `timestamp` reads."""
    if not _HAS_A_YEAR(lower):
        return
    for found in (each for pattern in _WITH_A_NAME for each in pattern.finditer(lower)):
        for month in range(1, 13):
            date = f"{found['year']}-{month:02}-{int(found['day']):02}"
            if date in dates and _is_a_name_of(month, found["month"]):
                yield found.start(), found.end(), date


def _is_a_name_of(month: int, word: str) -> bool:
    return any(month_names(language).get(name_key(word)) == month for language in LANGUAGES)
