"""Whether a value can stand in a typed column as it is. Databases and Parquet would round or guess instead."""

import re
from collections.abc import Callable
from datetime import date, datetime, time
from typing import Any, TypeVar

from agent.errors import Misfit, shown
from agent.values.columns import Events
from agent.values.jsontext import Event

_DATE, _CLOCK = r"[0-9]{4}-[0-9]{2}-[0-9]{2}", r"(?:[01][0-9]|2[0-3]):[0-9]{2}(?::[0-9]{2}(?:\.[0-9]+)?)?"
_TIMES: dict[str, tuple[re.Pattern[str], Callable[[str], object]]] = {
    "date": (re.compile(_DATE), date.fromisoformat),
    "time": (re.compile(_CLOCK), time.fromisoformat),
    "timestamp": (re.compile(f"{_DATE}[T ]{_CLOCK}"), datetime.fromisoformat),
    "instant": (re.compile(f"{_DATE}[T ]{_CLOCK}(?:Z|[-+][0-9]{{2}}:?[0-5][0-9])"), datetime.fromisoformat),
}
TIMES = tuple(_TIMES)
_FRACTION = re.compile(r"\.([0-9]*[1-9])")
_BEYOND_THE_CLOCK = re.compile(r"(?:^|[T ])(?:24:00|[0-9]{2}:[0-9]{2}:60)")
_WANTED = {
    "boolean": "true or false",
    "integer": "whole numbers",
    "decimal": "numbers",
    "date": "ISO dates",
    "time": "ISO times of day",
    "timestamp": "ISO timestamps with no offset",
    "instant": "ISO timestamps with an offset",
    "object": "objects",
    "list": "lists",
}

Some = TypeVar("Some", list[Event], Events)
Refused = dict[int, Misfit]
"""Why an output does not take some events, by their places."""


class Unwanted(Misfit):
    """A refusal that only drops its event, and fails no record."""


def is_time(value: Any, kind: str) -> bool:
    """Whether the value is ISO text of that kind of time. A leap second is not, as no column type has one."""
    pattern, parse = _TIMES[kind]
    try:
        return type(value) is str and pattern.fullmatch(value) is not None and parse(value) is not None
    except ValueError:
        return False


def are_times(values: list[Any], kind: str) -> bool:
    """Whether `is_time` holds for each value that is not null. A value that repeats is parsed once."""
    pattern, parse = _TIMES[kind]
    try:
        texts = set(values) - {None}
        are_iso = re.fullmatch(f"(?>(?:{pattern.pattern}\n)*)", "\n".join([*texts, ""]))
        return bool(are_iso) and all(map(parse, texts))
    except (TypeError, ValueError):
        return False


def places_of_seconds(text: str) -> int:
    """The most decimal places that the seconds of any time in the text need."""
    return max(map(len, _FRACTION.findall(text)), default=0)


def unfit(value: Any, kind: str) -> Misfit:
    if kind in TIMES and isinstance(value, str) and _BEYOND_THE_CLOCK.search(value):
        return Misfit.of_value(value, "has a leap second or the hour 24, which no column of times can hold")
    wanted = f"the column holds {_WANTED[kind]}"
    return Misfit(f"{wanted}, not {shown(value)}", f"{wanted}, which the value is not")


def within(field: str, misfit: Misfit) -> Misfit:
    return misfit.after(f"{field}: ")


def refused_by(write: Callable[[Some], object], events: Some, first: int = 0) -> Refused:
    """Find the events that `write` refuses, by halving. `write` takes all, or raises `Misfit` and takes none."""
    try:
        write(events)
    except Misfit as misfit:
        if len(events) == 1:
            return {first: misfit}
        half = len(events) // 2
        return refused_by(write, events[:half], first) | refused_by(write, events[half:], first + half)
    return {}
