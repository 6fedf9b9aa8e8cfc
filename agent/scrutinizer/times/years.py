"""Telling a two-digit year from a day: years keep to a narrow range, and sorted dates only rise."""

import re
from dataclasses import dataclass

from agent.scrutinizer.times.hypothesis import Hypothesis

# How much likelier one reading must be. Most dates have their year last, so the other way needs more.
_ODDS, _LONG_ODDS = 20, 1000
_SORTED_BY_DESIGN = 5  # distinct dates; fewer may be sorted by chance
_MOST_DATES = 100  # that count as evidence, which keeps the odds within a float
_MANY_YEARS = 8
_MANY_MONTHS, _SEVERAL_YEARS = 6, 5
# As in 28-Nov-14, Nov 28 14 and 28.11.14
_NEVER_YEAR_FIRST = re.compile(r"%d.?%b.?%y|^(?>.*?%b)(?>.*?%d).*%y|%d\.%m\.%y")


@dataclass(frozen=True)
class _Dates:
    """A column's dates as one hypothesis reads them, in order."""

    days: list[str]
    clocks: int

    @classmethod
    def of(cls, hypothesis: Hypothesis, texts: list[str]) -> "_Dates":
        values = hypothesis.reading.values
        clocks = {iso.partition("T")[2] for iso in values.values()}
        return cls([values[text].partition("T")[0] for text in texts if text in values], len(clocks))

    @property
    def count(self) -> int:
        return min(len(set(self.days)), _MOST_DATES)

    @property
    def years(self) -> set[int]:
        return {int(day[:4]) for day in self.days}

    @property
    def span(self) -> int:
        return max(self.years) - min(self.years) + 1

    @property
    def are_sorted(self) -> bool:
        return self.days in (sorted(self.days), sorted(self.days, reverse=True))


def without_unlikely_years(hypotheses: list[Hypothesis], texts: list[str]) -> list[Hypothesis]:
    """The hypotheses with the year first, or those with it last; or all, if the dates do not tell."""
    first = [each for each in hypotheses if each.order == "ymd"]
    last = [each for each in hypotheses if each.order != "ymd"]
    if not first or not last:
        return hypotheses
    verdict = _year_comes_first(first[0], last[0], texts)
    return hypotheses if verdict is None else first if verdict else last


def _year_comes_first(first: Hypothesis, last: Hypothesis, texts: list[str]) -> bool | None:
    if not all(form.whole_days for form in first.formats):
        return _are_months_of_years(_Dates.of(first, texts)) or None
    if any(iso[0] == "-" for each in (first, last) for iso in each.reading.values.values()):
        return None  # some have no year at all
    if all(_NEVER_YEAR_FIRST.search(form.text) for form in last.formats):
        return False
    return _weigh(_Dates.of(first, texts), _Dates.of(last, texts))


def _weigh(first: _Dates, last: _Dates) -> bool | None:
    if first.count >= _SORTED_BY_DESIGN and first.are_sorted != last.are_sorted:
        return first.are_sorted
    odds_for_first = (last.span / first.span) ** first.count
    if odds_for_first < 1 / _ODDS:
        return False
    # Dates on one day of each month look like one year too, so a narrow range is not enough for the year first.
    over_many_years = len(first.years) >= _MANY_YEARS
    at_any_hour = first.clocks >= first.count > 1 and first.days[0][2:4] != "01"
    is_first = (over_many_years and odds_for_first > _LONG_ODDS) or (at_any_hour and odds_for_first > _ODDS)
    return is_first or None


def _are_months_of_years(months: _Dates) -> bool:
    """Were the 19 in Oct-19 a day, then over many months some days would be early or late in theirs."""
    varied = len({month[5:] for month in months.days}) >= _MANY_MONTHS and len(months.years) >= _SEVERAL_YEARS
    return varied and (31 / months.span) ** months.count > _LONG_ODDS
