"""Working with the ISO 8601 text that events hold times as. No digit of a fraction is lost."""

import re
from collections.abc import Collection
from datetime import UTC, datetime, timedelta, tzinfo
from decimal import Decimal
from typing import NamedTuple

from agent.errors import Misfit
from agent.values.numeric import arithmetic
from agent.values.numeric.numbers import Number
from agent.values.text.syntax import ISO_DATE, ISO_OFFSET

_CLOCK = r"(?P<minute>\d\d:\d\d)(?::(?P<seconds>(?:[0-5]\d|60)(?:\.\d{1,30})?))?"
_ISO = re.compile(rf"(?P<date>{ISO_DATE})?(?:(?(date)[T ]){_CLOCK}(?P<offset>{ISO_OFFSET})?)?", re.ASCII)
_EPOCH = datetime(1970, 1, 1)
_OUT_OF_RANGE = "the time is not between the years 1 and 9999"
_FIRST_NANOSECOND_YEAR, _AFTER_NANOSECOND_YEARS = "1678", "2262"


def has_distant(texts: Collection[str]) -> bool:
    """Whether one of these dates or timestamps lies outside the years that 64 bits of nanoseconds reach."""
    return bool(texts) and (min(texts) < _FIRST_NANOSECOND_YEAR or max(texts) >= _AFTER_NANOSECOND_YEARS)


class Moment(NamedTuple):
    kind: str
    """`date`, `time`, `timestamp` or `instant`."""
    minute: datetime
    seconds: Decimal = Decimal(0)
    """The seconds are kept apart, as a datetime has neither nanoseconds nor leap seconds."""

    @property
    def text(self) -> str:
        written = self.minute.isoformat()
        if self.kind == "date":
            return written[:10]
        offset = "Z" if self.minute.tzinfo is UTC else written[19:]
        return f"{written[:17]}{'0' * (self.seconds < 10)}{self.seconds:f}{offset}"

    @property
    def since_epoch(self) -> Number:
        """The seconds since 1970. A moment with no offset counts as if it were in UTC."""
        span = self.minute.replace(tzinfo=None) - _EPOCH - (self.minute.utcoffset() or timedelta())
        whole = self.seconds == int(self.seconds)
        return arithmetic.add(span // timedelta(seconds=1), int(self.seconds) if whole else self.seconds)

    def later(self, seconds: Number) -> "Moment":
        total = arithmetic.add(self.seconds, seconds)
        rest = arithmetic.as_decimal(arithmetic.remainder(total, 60))
        try:
            minute = self.minute + timedelta(
                minutes=int(arithmetic.as_decimal(arithmetic.floor_divide(total, 60)))
            )
        except OverflowError:
            raise Misfit.without_values(_OUT_OF_RANGE) from None
        return Moment(self.kind, minute, Decimal(int(rest)) if rest == int(rest) else rest)

    def in_zone(self, zone: tzinfo) -> "Moment":
        try:
            local = self.minute.astimezone(zone)
        except OverflowError:
            raise Misfit.without_values(_OUT_OF_RANGE) from None
        if local.second:
            raise Misfit.without_values(
                "the zone's offset was not whole minutes then, which ISO 8601 cannot write"
            )
        return Moment(self.kind, local, self.seconds)


def moment_in(text: str) -> Moment | None:
    match = _ISO.fullmatch(text)
    if not (text and match):
        return None
    day, minute, seconds, offset = match.groups()
    kind = "time" if not day else "date" if not minute else "instant" if offset else "timestamp"
    try:
        start = datetime.fromisoformat(f"{day or '1970-01-01'}T{minute or '00:00'}{offset or ''}")
    except ValueError:
        return None
    return Moment(kind, start, Decimal(seconds or 0))


def read_moment(text: str) -> Moment:
    if (moment := moment_in(text)) is None:
        raise Misfit.of_value(text, "is not a time in ISO 8601; convert it with a timestamp step first")
    return moment


def from_epoch(seconds: Number) -> Moment:
    return Moment("instant", _EPOCH.replace(tzinfo=UTC)).later(seconds)
