"""Reading a column of times: its formats, and the year and zone that the user supplied."""

from collections.abc import Sequence
from datetime import date
from functools import lru_cache

from agent.errors import Misfit, shown
from agent.values.times.epochs import COUNTS, CountFormat
from agent.values.times.format import CENTURY, TimeFormat
from agent.values.times.zones import AMBIGUOUS, find_zone, in_zone

AnyFormat = TimeFormat | CountFormat

_MONTHS_BACK = 2  # a feed may run this far backwards; any further, and it has passed New Year


@lru_cache(maxsize=64)
def compile_format(text: str, language: str = "en", century: int = CENTURY) -> AnyFormat:
    return CountFormat(text) if text in COUNTS else TimeFormat(text, language, century)


def kind_of(formats: Sequence[AnyFormat]) -> str:
    kinds = {form.kind for form in formats}
    return kinds.pop() if len(kinds) == 1 else "timestamp"


def months_ahead(before: int, after: int) -> int:
    return (after - before + _MONTHS_BACK) % 12 - _MONTHS_BACK


class TimeReader:
    """With a `year` that runs on, it remembers the last month that it read."""

    def __init__(
        self,
        formats: Sequence[AnyFormat],
        zone: str | None = None,
        year: int | None = None,
        month: int | None = None,
        runs_on: bool = True,
    ) -> None:
        self.formats, self.zone = formats, zone
        self.year, self.month, self._runs_on = year, month, runs_on
        if zone:
            find_zone(zone)

    def read(self, text: str) -> str:
        for form in self.formats:
            if iso := form.read(text):
                break
        else:
            formats = " or ".join(form.text for form in self.formats)
            raise Misfit(f"{shown(text)} is not a date or time in the format {formats}")
        if iso[0] == "-":
            iso = self._with_year(iso)
        if iso[-1] == "]":
            return self._with_named_zone(*iso[:-1].split("["))
        if self.zone and form.kind == "timestamp" and not form.has_zone:
            return in_zone(iso, self.zone)
        return iso

    def _with_year(self, iso: str) -> str:
        if self.year is None:
            raise Misfit("the date has no year; give the option year")
        year, month = self.year, int(iso[2:4])
        if self._runs_on and self.month:
            year += (self.month - 1 + months_ahead(self.month, month)) // 12
        try:
            date(year, month, int(iso[5:7]))
        except ValueError:
            raise Misfit(f"{year} has no day {iso[2:7]}") from None
        self.year, self.month = year, month
        return f"{year:04}{iso[1:]}"

    def _with_named_zone(self, wall_clock: str, name: str) -> str:
        if name in AMBIGUOUS:
            if self.zone is None:
                raise Misfit(f"several zones are called {name}; give the option zone")
            if offset := AMBIGUOUS[name].get(self.zone):
                return wall_clock + offset
            name = self.zone
        if "T" not in wall_clock:
            raise Misfit(f"the offset of {name} depends on a date, and {wall_clock} has none")
        return in_zone(wall_clock, name)
