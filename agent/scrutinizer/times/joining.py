"""A moment that is spread over several columns: its date, its time of day, and its zone."""

import re
from itertools import product
from typing import Any, NamedTuple

from agent.scrutinizer.columns.study import Study
from agent.values.names.words import words_of
from agent.values.text.syntax import ISO_DATE
from agent.values.times.zones import AMBIGUOUS, ZONE, zone_names

_DATE_OR_TIME = frozenset(words_of("date time day of local fecha hora datum zeit uhrzeit timestamp datetime"))
_ZONE_WORDS = frozenset(words_of("zone timezone tz offset utc gmt zeitzone"))
_OF_ANY_NAME = frozenset(words_of("code name abbr id"))
_ZONE = re.compile(ZONE)


class Joined(NamedTuple):
    columns: list[Study]
    options: dict[str, Any]
    """The options of the `timestamp` step."""
    is_sure: bool = True


def joined_time(columns: list[Study], converted: list[Study], zone: str | None) -> Joined | None:
    """The columns that together give a moment. `converted` are the columns that are in ISO 8601 by then."""
    parts = _date_and_time(converted) or _lone_moment(converted)
    if not parts:
        return None
    zone = next(filter(None, (part.answers.zone for part in reversed(parts))), zone)
    options = dict(zip(("field", "time_field"), (part.field for part in parts), strict=False))
    written = "%Y-%m-%d %H:%M:%S" if len(parts) > 1 else "%Y-%m-%dT%H:%M:%S"
    told = {"zone": zone} if zone else {}
    if zones := _their_zones(parts, columns, zone):
        options |= {"zone_field": zones.field, "as": "timestamp", "format": f"{written} %z"}
        # Beside created_at, a zone's name may be the user's preference, and the time in UTC.
        has_zone_names = "/" in "".join(zones.view.cells)
        is_sure = len(parts) > 1 or _subject(zones) == _subject(parts[0]) or not has_zone_names
        return Joined([*parts, zones], options | told, is_sure)
    return Joined(parts, options | {"as": "timestamp", "format": written} | told) if len(parts) > 1 else None


def _date_and_time(columns: list[Study]) -> list[Study]:
    """The first date and time whose headers are about the same thing."""
    dates = [
        each
        for each in columns
        if each.report.type == "date" and re.fullmatch(ISO_DATE, str(each.report.min))
    ]
    times = [each for each in columns if each.report.type == "time" and "%z" not in str(each.report.format)]
    alone = len(dates) == len(times) == 1
    for day, clock in product(dates, times):
        # A time that names something of its own, such as `talk_time`, may be a duration.
        if _subject(day) == _subject(clock) or (alone and not _subject(clock)):
            return [day, clock]
    return []


def _lone_moment(columns: list[Study]) -> list[Study]:
    moments = [each for each in columns if each.report.type == "timestamp"]
    if len(moments) != 1:
        return []
    ends = (str(moments[0].report.min), str(moments[0].report.max))
    return [] if any(re.search(r"Z|[-+]\d\d:\d\d$", end) for end in ends) else moments


def _their_zones(parts: list[Study], columns: list[Study], zone: str | None) -> Study | None:
    if any(part.view.says(("utc", "gmt")) for part in parts):
        return None
    return next((each for each in columns if _holds_zones(each, parts[-1], zone)), None)


def _holds_zones(study: Study, clock: Study, zone: str | None) -> bool:
    is_about_something_else = _subject(study) - _subject(clock) - _OF_ANY_NAME
    if _ZONE_WORDS.isdisjoint(study.view.words) or is_about_something_else or study.reading:
        return False
    return bool(study.view.cells) and all(_is_a_sure_zone(cell, zone) for cell in study.view.cells)


def _is_a_sure_zone(cell: str, answered: str | None) -> bool:
    is_known = "/" not in cell or cell in zone_names()
    return bool(_ZONE.fullmatch(cell) and is_known and (answered or cell not in AMBIGUOUS))


def _subject(study: Study) -> frozenset[str]:
    return frozenset(study.view.words) - _DATE_OR_TIME - _ZONE_WORDS
