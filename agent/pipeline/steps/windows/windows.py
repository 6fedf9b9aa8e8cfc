"""The open windows of each key: which an event goes into, when they close, and when an event is late."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from agent.errors import Misfit
from agent.pipeline.batch import Batch
from agent.pipeline.state.contract import HasWindows, Unfinished
from agent.pipeline.steps.bykey.quiet import WaitsForQuiet
from agent.pipeline.steps.bykey.times import (
    HOUR,
    MILLISECOND,
    KeyTime,
    check_same_kind,
    length_text,
    read_time,
    time_text,
)
from agent.pipeline.steps.windows.cutshort import OPEN
from agent.pipeline.steps.windows.grid import Interval, WindowGrid
from agent.pipeline.steps.windows.plan import Plan, Summary, WindowInputs
from agent.values.jsontext import Event

_FAR = 10  # windows with their grace; but at least an hour
_FORGOTTEN_TO = "forgotten to"  # a shared figure: the last end among the windows of forgotten keys


class _Key(Struct, array_like=True):
    values: list[Any]
    kind: str
    time: KeyTime
    heard: int | None = None
    open: dict[int, Summary] = {}
    """The open windows, by their starts."""
    closed_to: int | None = None
    """No window that ends here or before can still open. It is kept, as `grace` may be edited."""
    closed_early: list[int] = []
    """The ends of later windows, which were closed by quiet or by the input's end."""
    predates_a_mask: bool = False


@dataclass(slots=True)
class _Stretch:
    """Events of one key, in one batch, that go into the same windows. They are summed up together, which is quick.

    Most events only join their key's stretch. One that opens or closes a window, or may be late, begins the next.
    """

    key: _Key
    interval: Interval
    places: list[int]
    caught_up: int
    """How many of the places have moved the key's time."""
    start: Any
    end: Any
    """A further event joins the stretch if its time lies between the marks `start` and `end`."""


class Windows(WaitsForQuiet[_Key], HasWindows):
    held_type = _Key

    def __init__(self, plan: Plan) -> None:
        size, every, self._grace = plan.step.lengths
        super().__init__(plan.step.max_keys, (size + self._grace) // MILLISECOND, plan.masks)
        self._plan, self._grid = plan, WindowGrid(size, every, plan.zone)
        self._far = max(HOUR, _FAR * (size + self._grace))
        self._may_forget = True

    def take(self, batch: Batch) -> None:
        inputs, stretches = self._plan.read(batch), dict[str, _Stretch]()
        is_regular = not inputs.faults and len(set(inputs.times.kinds)) == 1
        self._may_forget = True
        for place, (name, mark) in enumerate(zip(inputs.keys, inputs.times.marks, strict=True)):
            stretch = stretches.get(name)
            if (
                stretch
                and stretch.start <= mark < stretch.end
                and (is_regular or _fits(stretch, inputs, place))
            ):
                stretch.places.append(place)
                continue
            try:
                stretches[name] = self._next_stretch(stretch, batch, inputs, place)
            except Misfit as misfit:
                self.refuse(batch, place, misfit)
        for stretch in stretches.values():
            self._catch_up(stretch, inputs)
            self._sum_up(stretch, inputs)
        batch.ledger.windowed.update(batch.records)
        batch.replace([], [])

    def _next_stretch(
        self, last: _Stretch | None, batch: Batch, inputs: WindowInputs, place: int
    ) -> _Stretch:
        """Begins a stretch with an event that cannot join its key's last. If this raises, the event left no trace."""
        if place in inputs.faults:
            raise inputs.faults[place]
        name, times = inputs.keys[place], inputs.times
        time, kind = times.nanoseconds_of(times.marks[place]), times.kinds[place]
        interval = self._grid.interval_of(time)
        if last:
            self._catch_up(last, inputs)
            if last.interval != interval:
                self._sum_up(last, inputs)
        key = self.by_key.get(name) or self._new_key(
            name, self._plan.keys.values_at(batch, place), kind, time
        )
        check_same_kind(kind, key.kind)
        self.put(name, key := self._moved_on(key, time, interval))
        places = last.places if last else []  # those of the same interval are yet to be summed up
        places.append(place)
        # After a leap, the next event must be looked at closely.
        end = (
            min(interval.end, key.open[min(key.open)].end + self._grace)
            if key.time.leap is None
            else interval.start
        )
        return _Stretch(key, interval, places, len(places), times.mark_of(interval.start), times.mark_of(end))

    def _moved_on(self, before: _Key, time: int, interval: Interval) -> _Key:
        """Copies the key, with the interval's windows open, and those that the time has passed closed."""
        key = replace(before, time=before.time.after(time, self._far), open={}, predates_a_mask=False)
        self._advance(key)
        self._check_in_time(key, interval, time)
        key.open = {start: each for start, each in before.open.items() if not _has_passed(key, each.end)}
        passed = sorted(before.open.keys() - key.open.keys())
        for start, end in interval.windows:
            if start not in key.open:
                key.open[start] = self._plan.new_summary(end)
        self._count_open(len(key.open) - len(before.open))
        self.made += [self._event_of(before, start) for start in passed]
        key.heard = self.hear()
        return key

    def _catch_up(self, stretch: _Stretch, inputs: WindowInputs) -> None:
        """Moves the key's time past the events that have joined the stretch."""
        if joined := stretch.places[stretch.caught_up :]:
            key, times = stretch.key, inputs.times
            latest = times.nanoseconds_of(max(map(times.marks.__getitem__, joined)))
            key.time = key.time.after(latest, self._far)
            self._advance(key)

    def _sum_up(self, stretch: _Stretch, inputs: WindowInputs) -> None:
        windows, places = stretch.key.open, stretch.places
        stretch.places, stretch.caught_up = [], 0
        for start, _ in stretch.interval.windows if places else ():
            windows[start] = self._plan.with_events(windows[start], inputs, places)

    def _advance(self, key: _Key) -> None:
        if key.time.reached is not None and not _has_passed(key, key.time.reached - self._grace):
            key.closed_to = key.time.reached - self._grace
            key.closed_early = [end for end in key.closed_early if end > key.closed_to]

    def _check_in_time(self, key: _Key, interval: Interval, time: int) -> None:
        """An event with any closed window goes into none, as it would be missing from that one unnoticed."""
        for start, end in interval.windows:
            if not (_has_passed(key, end) or end in key.closed_early):
                continue
            window = f"its window from {time_text(start, key.kind, self._plan.zone)}"
            if not _has_passed(key, end):
                why = "closed when its key went quiet or its input ended"
                raise Misfit(f"it is late: {window} {why}", f"it is late: its window {why}")
            behind = length_text(max(key.time.reached or 0, (key.closed_to or 0) + self._grace) - time)
            raise Misfit(
                f"it is late: {behind} behind its key's time, with a grace of {self._plan.step.grace}, "
                f"so {window} has closed",
                "it is late: its window has closed",
            )

    def _new_key(self, name: str, values: list[Any], kind: str, time: int) -> _Key:
        self._plan.check_kind(kind)
        if len(self.by_key) >= self.max_keys and self._may_forget:
            self._forget_idle_keys(time - self._grace)
        self.check_room_for(name)
        return _Key(values, kind, KeyTime(), closed_to=self.shared.get(_FORGOTTEN_TO))

    def _forget_idle_keys(self, before: int) -> None:
        """Forgets the older half of the keys with no open window.

        So that no window comes twice, no new key gets a window as old as theirs.
        """
        ends = ((_last_end_of(key), name) for name, key in self.by_key.items() if not key.open)
        idle = sorted(each for each in ends if each[0] <= before)
        self._may_forget = bool(idle)  # once a batch is often enough to look in vain
        for end, name in idle[: (len(idle) + 1) // 2]:
            self.shared[_FORGOTTEN_TO] = max(end, self.shared.get(_FORGOTTEN_TO, end))
            self.remove(name)

    def _count_open(self, more: int) -> None:
        count, most = self.shared.get(OPEN, 0) + more, self._plan.step.max_windows
        if more > 0 and count > most:
            raise Misfit.without_values(
                f"the step would have more than {most:,} open windows. Raise max_windows"
            )
        self.shared[OPEN] = count

    @property
    def key_paths(self) -> list[list[str]]:
        return [list(map(str, path)) for path in self._plan.keys.paths]

    def open_windows(self) -> list[tuple[int, Summary, _Key]]:
        """Gives the start, the summary and the key of each open window, the earliest first."""
        found = sorted((start, name) for name, key in self.by_key.items() for start in key.open)
        return [(start, self.by_key[name].open[start], self.by_key[name]) for start, name in found]

    def _event_of(self, key: _Key, start: int) -> Event | Unfinished:
        return self._plan.event_of(start, key.open[start], key.kind, key.values)

    def from_before_a_mask(self, held: _Key) -> _Key:
        windows = {start: self._plan.without_single_values(each) for start, each in held.open.items()}
        return replace(held, open=windows, predates_a_mask=True)

    def on_quiet(self, key: str) -> None:
        self._close_early([key])

    def end(self) -> None:
        self._close_early([name for name, key in self.by_key.items() if key.open])

    def _close_early(self, names: list[str]) -> None:
        windows = sorted((start, name) for name in names for start in self.by_key[name].open)
        for start, name in windows:
            self.emit(self._event_of(self.by_key[name], start), self.by_key[name])
        self._count_open(-len(windows))
        for name in names:
            key = self.by_key[name]
            ends = sorted([*key.closed_early, *(each.end for each in key.open.values())])
            self.put(name, replace(key, open={}, heard=None, closed_early=ends))

    def is_made_of(self, event: Event) -> Callable[[Event], bool]:
        plan = self._plan
        time, kind = read_time(plan.time.get(event))
        starts = {time_text(start, kind, plan.zone) for start, _ in self._grid.interval_of(time).windows}
        name = plan.keys.of_event(event)
        return lambda made: made.get("start") in starts and plan.keys.of_event(made) == name


def _fits(stretch: _Stretch, inputs: WindowInputs, place: int) -> bool:
    return place not in inputs.faults and inputs.times.kinds[place] == stretch.key.kind


def _has_passed(key: _Key, end: int) -> bool:
    return key.closed_to is not None and end <= key.closed_to


def _last_end_of(key: _Key) -> int:
    return max(key.closed_early or [key.closed_to or 0])
