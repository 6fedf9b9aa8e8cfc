"""Functions on times. They work on a time as it is written: its own offset stays, and none is made up."""

import re
from datetime import UTC, timedelta, timezone, tzinfo
from decimal import Decimal
from functools import partial
from typing import Annotated

from agent.errors import Misfit
from agent.pipeline.expressions.functions.declaration import Integer, Number, as_the_first, function
from agent.pipeline.expressions.terms import TEXTS, Kind
from agent.values.numeric import arithmetic, numbers
from agent.values.times import moments
from agent.values.times.clock import instant_text, now_ms
from agent.values.times.moments import Moment, read_moment
from agent.values.times.zones import find_zone

_DAY = 86_400
_ITS_OWN = timezone(timedelta(), "the time's own")
_UNITS = ("year", "month", "week", "day", "hour", "minute", "second")
_OF_THE_DATE, _OF_THE_CLOCK = "YymdjaAbBGVu", "HIMSfp"


def _kind(words: str, *kinds: str) -> Kind:
    def read(text: str) -> Moment:
        if (moment := read_moment(text)).kind not in kinds:
            raise Misfit.of_value(text, f"is not {words}")
        return moment

    return Kind(words, ("text", *kinds), read)


def _one_of(units: tuple[str, ...], text: str) -> str:
    if text not in units:
        raise Misfit.of_value(text, f"is not one of {', '.join(units)}")
    return text


def _known_directives(text: str) -> str:
    known = f"{_OF_THE_DATE}{_OF_THE_CLOCK}z%"
    for directive in re.findall("(?s)%.?", text):
        _one_of(tuple(f"%{letter}" for letter in known), directive)
    return text


Time = Annotated[Moment, _kind("a date or a time", "date", "time", "timestamp", "instant")]
Dated = Annotated[Moment, _kind("a time with a date", "date", "timestamp", "instant")]
Clocked = Annotated[Moment, _kind("a time with a time of day", "time", "timestamp", "instant")]
Whole = Annotated[Moment, _kind("a date with its time of day", "timestamp", "instant")]
Instant = Annotated[Moment, _kind("a time with an offset", "instant")]
Unit = Annotated[str, Kind("a unit", TEXTS, partial(_one_of, _UNITS))]
Format = Annotated[str, Kind("a format", TEXTS, _known_directives, is_written=True)]
Zone = Annotated[tzinfo, Kind("a zone", TEXTS, find_zone)]


@function("integer", {'year("2024-03-25")': 2024})
def year(time: Dated) -> int:
    """The year."""
    return time.minute.year


@function("integer", {'month("2024-03-25")': 3})
def month(time: Dated) -> int:
    """The month, from 1 to 12."""
    return time.minute.month


@function("integer", {'day("2024-03-25")': 25})
def day(time: Dated) -> int:
    """The day of the month."""
    return time.minute.day


@function("integer", {'weekday("2024-03-25")': 1})
def weekday(time: Dated) -> int:
    """The day of the week, from 1 for Monday to 7 for Sunday."""
    return time.minute.isoweekday()


@function("integer", {'hour("2024-03-25T09:05:30+01:00")': 9})
def hour(time: Clocked) -> int:
    """The hour."""
    return time.minute.hour


@function("integer", {'minute("09:05:30")': 5})
def minute(time: Clocked) -> int:
    """The minute."""
    return time.minute.minute


@function("integer", {'second("09:05:30.25")': 30})
def second(time: Clocked) -> int:
    """The whole seconds."""
    return int(time.seconds)


@function("date", {'date("2024-03-25T23:30:00-05:00")': "2024-03-25"})
def date(time: Dated) -> str:
    """The date alone."""
    return time._replace(kind="date").text


@function(
    as_the_first,
    {
        'truncate("2024-03-27T09:05:30Z", "hour")': "2024-03-27T09:00:00Z",
        'truncate("2024-03-27", "week")': "2024-03-25",
        'truncate("2024-03-31T12:00:00Z", "day", "Europe/Paris")': "2024-03-31T00:00:00+01:00",
    },
)
def truncate(time: Dated, unit: Unit, zone: Zone = _ITS_OWN) -> str:
    """The start of the `year`, `month`, `week`, `day`, `hour`, `minute` or `second`, at its offset or in a zone."""
    if zone is not _ITS_OWN:
        if time.kind != "instant":
            raise Misfit.without_values("a time with no offset cannot be moved to a zone")
        time = time.in_zone(zone)
    start = time.minute
    if unit == "week":
        start -= timedelta(days=start.weekday())
    resets = {"year": {"month": 1}, "month": {"day": 1}, "day": {"hour": 0}, "hour": {"minute": 0}}
    for smaller in _UNITS[_UNITS.index(unit) :]:
        start = start.replace(**resets.get(smaller, {}))  # type: ignore[arg-type]
    if _UNITS.index(unit) <= _UNITS.index("day"):  # if midnight came twice, a day starts at the first
        start = start.replace(fold=0)
    moment = Moment(time.kind, start, Decimal(int(time.seconds) if unit == "second" else 0))
    # By way of UTC, as the clocks may have jumped over that time.
    return (moment if zone is _ITS_OWN else moment.in_zone(UTC).in_zone(zone)).text


@function("decimal", {'seconds_between("2024-03-25T09:00:00Z", "2024-03-25T10:00:01.5+01:00")': 1.5})
def seconds_between(start: Time, end: Time) -> numbers.Number:
    """The seconds from `start` to `end`. Both have an offset, or neither has."""
    if len({(each.minute.tzinfo is None, each.kind == "time") for each in (start, end)}) > 1:
        raise Misfit.without_values("only one of the two has an offset, or a date")
    return arithmetic.subtract(end.since_epoch, start.since_epoch)


@function("integer", {'days_between("2024-02-28", "2024-03-01T00:30:00Z")': 2})
def days_between(start: Dated, end: Dated) -> int:
    """The days from the date of `start` to that of `end`."""
    return (end.minute.date() - start.minute.date()).days


@function(as_the_first, {'add_seconds("2024-03-25T09:00:00Z", -0.5)': "2024-03-25T08:59:59.5Z"})
def add_seconds(time: Whole, seconds: Number) -> str:
    """The time that many seconds later."""
    return time.later(seconds).text


@function(as_the_first, {'add_days("2024-02-28", 2)': "2024-03-01"})
def add_days(time: Dated, days: Integer) -> str:
    """The time that many days later, at the same offset."""
    return time.later(days * _DAY).text


@function("instant", {'to_zone("2024-07-01T12:00:00Z", "Europe/Paris")': "2024-07-01T14:00:00+02:00"})
def to_zone(time: Instant, zone: Zone) -> str:
    """The same instant, as the clocks of that zone show it."""
    return time.in_zone(zone).text


@function("text", {'format_time("2024-03-25T09:05:00Z", "%d %b %Y, %H:%M")': "25 Mar 2024, 09:05"})
def format_time(time: Time, format: Format) -> str:
    """The time written with `%Y %y %m %d %j %a %A %b %B %G %V %u %H %I %M %S %f %p %z` as in C, in English."""
    lacking = {"date": _OF_THE_CLOCK, "time": _OF_THE_DATE}.get(time.kind, "")
    lacking += "" if time.minute.tzinfo else "z"
    own = {
        "Y": f"{time.minute.year:04}",
        "S": f"{int(time.seconds):02}",
        "f": f"{int(time.seconds % 1 * 10**6):06}",
    }

    def part(directive: re.Match[str]) -> str:
        if directive[1] in lacking:
            raise Misfit.without_values(f"the time has nothing for {directive[0]}")
        return own.get(directive[1]) or time.minute.strftime(directive[0])

    return re.sub("%(.)", part, format)


@function("decimal", {'epoch_seconds("1970-01-02T00:00:00.25Z")': 86400.25})
def epoch_seconds(time: Instant) -> numbers.Number:
    """The seconds since 1970."""
    return time.since_epoch


@function("instant", {"from_epoch(1711357500250 / 1000)": "2024-03-25T09:05:00.25Z"})
def from_epoch(seconds: Number) -> str:
    """The time that many seconds after 1970, in UTC."""
    return moments.from_epoch(seconds).text


@function("text", {"as_time(1711357500250)": "2024-03-25T09:05:00.25Z"})
def as_time(value: Annotated[int | str, Kind("a time or a whole number", (*TEXTS, "integer"))]) -> str:
    """A time as it is, and a whole number as milliseconds since 1970."""
    return value if isinstance(value, str) else moments.from_epoch(arithmetic.divide(value, 1000)).text


@function("instant", {'now() > "2024"': True}, is_lazy=True)
def now() -> str:
    """This moment, in UTC."""
    return instant_text(now_ms())
