"""The times of a batch's events, in whichever form is quickest to compare."""

import re
from collections.abc import Callable
from datetime import UTC, datetime, timedelta
from functools import lru_cache
from typing import Any, NamedTuple

import msgspec

from agent.errors import Misfit
from agent.pipeline.steps.bykey.times import SECOND, read_time

_FINER_THAN_A_DATETIME = re.compile(r"\.[0-9]{7}")
_EPOCH = datetime(1970, 1, 1)


class TimeColumn(NamedTuple):
    marks: list[Any]
    """For each event, something that compares as its time does."""
    kinds: list[str]
    nanoseconds_of: Callable[[Any], int] = int
    mark_of: Callable[[int], Any] = int
    """Gives the mark of a time in nanoseconds, which must be whole milliseconds."""


def read_times(values: list[Any], faults: dict[int, Misfit], field: str) -> TimeColumn:
    """Reads a batch's times. Each value that is no time gets an entry in `faults`."""
    if column := _together(values):
        return column
    column = TimeColumn([], [])
    for place, value in enumerate(values):
        try:
            time, kind = read_time(value)
        except Misfit as misfit:
            faults[place], time, kind = misfit.after(f"{field}: "), 0, ""
        column.marks.append(time)
        column.kinds.append(kind)
    return column


def _together(values: list[Any]) -> TimeColumn | None:
    """Reads all the times at once. None unless they are of one kind, and a datetime holds them whole."""
    try:
        joined, times = "".join(values), msgspec.convert(values, list[datetime])
        epoch, kind = (_EPOCH.replace(tzinfo=UTC), "instant") if times[0].tzinfo else (_EPOCH, "timestamp")
        spans = [time - epoch for time in times]
    except (TypeError, msgspec.ValidationError):
        return None
    # `read_time` takes no small letters.
    if "t" in joined or "z" in joined or _FINER_THAN_A_DATETIME.search(joined):
        return None
    return TimeColumn(spans, [kind] * len(spans), _nanoseconds_of, _span_of)


def _nanoseconds_of(span: timedelta) -> int:
    return (span.days * 86_400 + span.seconds) * SECOND + span.microseconds * 1000


@lru_cache(maxsize=64)
def _span_of(nanoseconds: int) -> timedelta:
    return timedelta(microseconds=nanoseconds // 1000)
