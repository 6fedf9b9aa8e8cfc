"""Where windows start and end. All times are in nanoseconds since 1970."""

from bisect import bisect_right
from datetime import datetime, timedelta, tzinfo
from functools import lru_cache
from typing import NamedTuple

from agent.errors import Misfit
from agent.pipeline.steps.bykey.times import DAY, HOUR

_EPOCH, _MICROSECOND = datetime(1970, 1, 1), timedelta(microseconds=1)
_LARGEST_CHANGE = 3 * HOUR  # of a zone's clocks
_FINEST_OFFSET = HOUR // 4
# So far inside the years 1 to 9999 that any zone can write them.
_FIRST, _LAST = ((day - _EPOCH).days * DAY for day in (datetime(1, 1, 3), datetime(9999, 12, 30)))


class Interval(NamedTuple):
    """A stretch of time in which all events go into the same windows."""

    start: int
    end: int
    windows: list[tuple[int, int]]
    """The start and the end of each window, earliest first."""


class WindowGrid:
    def __init__(self, size: int, every: int, zone: tzinfo | None) -> None:
        """With a zone, `size` is a multiple of `every`, which divides a day or is a number of days."""
        self._size, self._every = size, every
        self._zone = zone if _FINEST_OFFSET % every else None  # or the zone would make no difference
        self._recent: list[Interval] = []
        self._starts_near = lru_cache(maxsize=64)(self._starts_near_day)

    def interval_of(self, time: int) -> Interval:
        for interval in self._recent:
            if interval.start <= time < interval.end:
                return interval
        if not _FIRST + self._size < time < _LAST - self._size:
            raise Misfit.without_values("its window would not lie between the years 1 and 9999")
        interval = self._in_zone(time) if self._zone else self._from_the_epoch(time)
        self._recent = [interval, *self._recent[:3]]
        return interval

    def _from_the_epoch(self, time: int) -> Interval:
        size, every = self._size, self._every
        last = time - time % every
        first = time - size - (time - size) % every + every
        windows = [(start, start + size) for start in range(first, last + 1, every)]
        return Interval(max(last, first - every + size), min(last + every, first + size), windows)

    def _in_zone(self, time: int) -> Interval:
        starts, count = self._starts_near(time // DAY), self._size // self._every
        last = bisect_right(starts, time) - 1
        windows = [(starts[at], starts[at + count]) for at in range(last - count + 1, last + 1)]
        return Interval(starts[last], starts[last + 1], windows)

    def _starts_near_day(self, day: int) -> list[int]:
        """The starts of the windows that reach into this UTC day: when the zone's clocks show a multiple of `every`.

        Where the clocks go back, a time that they show again starts a window only if a whole one fits in between.
        """
        every, margin = self._every, self._size + DAY + _LARGEST_CHANGE
        starts = set()
        for number in range((day * DAY - margin) // every - 1, ((day + 1) * DAY + margin) // every + 2):
            first, again = (self._when_clocks_show(number * every, fold) for fold in (0, 1))
            starts |= {first, again} if again - first >= every else {first}
        return sorted(starts)

    def _when_clocks_show(self, wall_clock: int, fold: int) -> int:
        within_the_years = min(max(wall_clock, _FIRST), _LAST)
        shown = (_EPOCH + within_the_years // 1000 * _MICROSECOND).replace(tzinfo=self._zone, fold=fold)
        return wall_clock - (shown.utcoffset() or timedelta()) // _MICROSECOND * 1000
