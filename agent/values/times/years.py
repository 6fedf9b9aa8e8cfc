"""Placing a date that has no year."""

from dataclasses import dataclass
from datetime import date, timedelta
from typing import Protocol

from agent.errors import Misfit

HALF_A_YEAR = 6
_MONTHS_ACROSS = 2  # the longest pause that may hold a New Year
_LATE_DAYS = 31
_FAST_CLOCK = timedelta(days=2)  # a sender's zone and clock may be this far ahead
_NEAR_FUTURE = timedelta(days=31)


class Years(Protocol):
    def date_of(self, month: int, day: int) -> date: ...


def months_ahead(before: int, after: int) -> int:
    """From one month to another, in a feed that runs forwards but for some late lines."""
    return (after - before + _MONTHS_ACROSS) % 12 - _MONTHS_ACROSS


def _date(year: int, month: int, day: int) -> date:
    try:
        return date(year, month, day)
    except ValueError:
        raise Misfit(f"{year} has no day {month:02}-{day:02}", "the year has no such day") from None


@dataclass(frozen=True)
class FixedYear:
    year: int

    def date_of(self, month: int, day: int) -> date:
        return _date(self.year, month, day)


class YearOfArrival:
    """A live feed's dates are today's, or from the last eleven months."""

    def date_of(self, month: int, day: int) -> date:
        today = date.today()
        latest, horizon = today + _FAST_CLOCK, today + _NEAR_FUTURE
        placed = _date(horizon.year - ((month, day) > (horizon.month, horizon.day)), month, day)
        if placed > latest:
            raise Misfit.about(
                f"{month:02}-{day:02}", "the date", "is either a little in the future or nearly a year ago"
            )
        return placed


@dataclass
class RunningYear:
    """A year that follows the dates. It changes only where two of them stand close on either side of a New Year."""

    year: int
    month: int | None = None
    day: int | None = None
    """The day of the last date. It is None until a date has been read."""
    has_crossed: bool = False
    lag: int = 0
    """The months by which the last date was behind the furthest, so that a late line does not drag the feed back."""
    span: list[int] | None = None
    """The first and the last of the `months` in which dates are known to lie, if they are old."""

    @property
    def months(self) -> int:
        """The months from the year 0 to the month that the feed is in."""
        return 12 * self.year + (self.month or 1) - 1

    def look_back(self, span: list[int] | None) -> None:
        """Dates outside the span run on from its end."""
        if span:
            self.year, self.month, self.span, self.lag = span[1] // 12, span[1] % 12 + 1, span, 0

    def date_of(self, month: int, day: int) -> date:
        spanned = range(self.span[0], self.span[1] + 1) if self.span else ()
        if known := [months // 12 for months in spanned if months % 12 == month - 1]:
            if len(known) > 1:
                raise Misfit.without_values(
                    "the records around it span more than a year, so its year is unknown"
                )
            return _date(known[0], month, day)
        last = 12 * self.year + (self.month or month) - 1
        years = {year for start in (last, last + self.lag) if (year := self._year_from(start, month, day))}
        if len(years) != 1:
            raise Misfit.about(
                f"{month:02}-{day:02} is too far from the feed's last month, {self.year}-{self.month:02},",
                "the date is too far from the feed's last month",
                "for a year. Set the step's year and month, or year: arrival",
            )
        placed = _date(years.pop(), month, day)
        lag = last + self.lag - (12 * placed.year + month - 1)
        self.lag = lag if 0 < lag < HALF_A_YEAR and self.day else 0
        self.has_crossed |= placed.year != self.year
        self.year, self.month, self.day = placed.year, month, day
        return placed

    def _year_from(self, months: int, month: int, day: int) -> int | None:
        """`months` counts from the year 0 to the month that the feed is in."""
        year, move = months // 12, month - 1 - months % 12
        if abs(move) < HALF_A_YEAR or (move == HALF_A_YEAR and day <= (self.day or day)):
            return year
        if move <= _MONTHS_ACROSS - 12:
            return year + 1
        if self.day is None:
            return year if move > 0 else None  # the year that the user gave
        is_just_before = move == 11 and 31 - day + self.day <= _LATE_DAYS
        return year - 1 if is_just_before or (self.has_crossed and move >= 12 - _MONTHS_ACROSS) else None
