"""Reading a column of times: its formats, and the year and zone that the user supplied."""

from collections.abc import Sequence
from functools import lru_cache

from agent.errors import Misfit, shown
from agent.values.times.epochs import COUNTS, USUAL_YEARS, CountFormat
from agent.values.times.format import CENTURY, TimeFormat
from agent.values.times.moments import moment_in
from agent.values.times.years import FixedYear, RunningYear, YearOfArrival, Years
from agent.values.times.zones import AMBIGUOUS, find_zone, in_zone, offset_called

AnyFormat = TimeFormat | CountFormat


@lru_cache(maxsize=64)
def compile_format(
    text: str, language: str = "en", century: int = CENTURY, years: tuple[int, int] = USUAL_YEARS
) -> AnyFormat:
    """`years` are those that a count may be in."""
    return CountFormat(text, years) if text in COUNTS else TimeFormat(text, language, century)


def read_as_written(formats: Sequence[AnyFormat], text: str) -> str:
    """The ISO 8601 text by the first format that fits, with no year or zone added."""
    for form in formats:
        if iso := form.read(text):
            return iso
    raise Misfit


def kind_of(formats: Sequence[AnyFormat]) -> str:
    kinds = {form.kind for form in formats}
    return kinds.pop() if len(kinds) == 1 else "timestamp"


def years_for(year: int | str | None, month: int | None, runs_on: bool) -> Years | None:
    if isinstance(year, int):
        return RunningYear(year, month) if runs_on else FixedYear(year)
    return YearOfArrival() if year else None


class TimeReader:
    def __init__(
        self,
        formats: Sequence[AnyFormat],
        zone: str | None = None,
        years: Years | None = None,
        latest_year: int | None = None,
        repeated_hour: str | None = None,
    ) -> None:
        """`latest_year` is the last that two digits may stand for."""
        self.formats, self.zone, self.years = formats, zone, years
        self._repeated_hour = repeated_hour
        self._doubtful = [form for form in formats if latest_year and "%y" in form.text]
        self._too_late = f"{(latest_year or 0) + 1:04}"
        if zone:
            find_zone(zone)

    def read(self, text: str) -> str:
        for form in self.formats:
            if iso := form.read(text):
                break
        else:
            return self._in_no_format(text)
        if self._doubtful and iso >= self._too_late and form in self._doubtful:
            advice = "set the step's century, or its latest_year"
            raise Misfit.about(
                f"{shown(text)} may be in {iso[:4]} or {int(iso[:4]) - 100};",
                "the century is in doubt;",
                advice,
            )
        if iso[0] == "-":
            iso = self._with_year(iso)
        if iso[-1] == "]":
            return self._with_named_zone(*iso[:-1].split("["))
        if self.zone and form.kind == "timestamp" and not form.has_zone:
            return in_zone(iso, self.zone, self._repeated_hour)
        return iso

    def _in_no_format(self, text: str) -> str:
        if self.years and (whole := moment_in(text.strip())) and whole.kind == "instant":
            return whole.text  # as from RFC 5424, among lines of syslog that lack their year
        formats = " or ".join(form.text for form in self.formats)
        raise Misfit.of_value(text, f"is not a date or time in the format {formats}")

    def read_together(self, texts: list[str]) -> list[str] | None:
        """What `read` gives for each text, or None if the texts must be read one by one."""
        form = self.formats[0]
        needs_the_zone = self.zone and form.kind == "timestamp" and not form.has_zone
        return None if needs_the_zone else form.read_together(texts)

    def _with_year(self, iso: str) -> str:
        if self.years is None:
            raise Misfit.without_values("the date has no year; give the option year")
        return f"{self.years.date_of(int(iso[2:4]), int(iso[5:7])).year:04}{iso[1:]}"

    def _with_named_zone(self, wall_clock: str, name: str) -> str:
        if offset := offset_called(name, wall_clock, self.zone):
            return wall_clock + offset
        if name in AMBIGUOUS:
            if self.zone is None:
                raise Misfit.about(
                    f"several zones are called {name};",
                    "several zones have that name;",
                    "give the option zone",
                )
            name = self.zone
        if "T" not in wall_clock:
            raise Misfit(
                f"the offset of {name} depends on a date, and {wall_clock} has none",
                "the zone's offset depends on a date, and the time has none",
            )
        return in_zone(wall_clock, name, self._repeated_hour)
