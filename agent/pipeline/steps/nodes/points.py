"""The two forms of FAXE's points: how events are handed to a node, and how what it emits becomes events again."""

from collections import OrderedDict
from collections.abc import Iterator
from typing import Any

from agent.errors import Misfit, shown
from agent.pipeline.steps.group import LARGEST_GROUP
from agent.sdk import Batch, Faxe, Point
from agent.values.jsontext import Event
from agent.values.messages.names import free_name

_POINT_KEYS, _BATCH_KEYS = frozenset(Point.new()), frozenset(Batch.new())
_MILLISECONDS = range(10**11, 10**14)  # from 1973 on; a smaller number is more likely to count seconds
_ARRIVALS_REMEMBERED = 100_000


class DataPoints:
    """The form before FAXE's 1.0: a point is `{ts, data}`, and a batch is a list of them."""

    def __init__(self) -> None:
        self._arrival = 0
        self._look_alikes: dict[int, Event] = {}  # events that would be taken for points

    def arrive(self, events: list[Event]) -> None:
        self._arrival = Faxe.now()
        if len(self._look_alikes) > LARGEST_GROUP:
            self._look_alikes.clear()
        self._look_alikes |= {id(event): event for event in filter(self._is_wrapped, events)}

    def remember(self, state: Any) -> None:
        """Take note of the points in a node's stored state, which it may yet emit."""

    def point(self, event: Event) -> dict[str, Any]:
        return {"ts": self._arrival, "data": event}

    def batch(self, events: list[Event]) -> Any:
        return list(map(self.point, events))

    def events_in(self, output: Any) -> Iterator[tuple[int, Event]]:
        """Give each event in a node's output, after the identity of the dict that it is, or was made from."""
        for item in output if isinstance(output, list | tuple) else (output,):
            if not isinstance(item, dict):
                rule = "emit takes an event, a point or a list of them"
                raise Misfit(f"{rule}, not {shown(item)}", rule)
            if self._is_wrapped(item) and id(item) not in self._look_alikes:
                yield from self._unwrapped(item)
            else:
                yield id(item), item

    def _is_wrapped(self, item: dict[str, Any]) -> bool:
        return len(item) == 2 and "ts" in item and isinstance(item.get("data"), dict)

    def _unwrapped(self, item: dict[str, Any]) -> Iterator[tuple[int, Event]]:
        yield id(item["data"]), item["data"]


class FieldPoints(DataPoints):
    """The form since FAXE's 1.0: a point is `{ts, fields, tags, dtag}`, and a batch `{points, start_ts, dtag}`."""

    def __init__(self) -> None:
        super().__init__()
        self._arrivals: OrderedDict[int, None] = OrderedDict()
        self._own_times: set[int] = set()

    def arrive(self, events: list[Event]) -> None:
        super().arrive(events)
        self._arrivals[self._arrival] = None
        if len(self._arrivals) > _ARRIVALS_REMEMBERED:
            self._arrivals.popitem(last=False)
        self._own_times = {ts for ts in map(_own_time, events) if ts}

    def remember(self, state: Any) -> None:
        match state:
            case ["ts", int(ts)] if ts in _MILLISECONDS:
                self._arrivals[ts] = None
            case list() | dict():
                for inner in state.values() if isinstance(state, dict) else state:
                    self.remember(inner)

    def point(self, event: Event) -> dict[str, Any]:
        return Point.new(_own_time(event) or self._arrival) | {"fields": event}

    def batch(self, events: list[Event]) -> Any:
        points = super().batch(events)
        return Batch.new(points[0]["ts"]) | {"points": points}

    def _is_wrapped(self, item: dict[str, Any]) -> bool:
        return isinstance(item.get("fields"), dict) or (
            isinstance(item.get("points"), list) and _BATCH_KEYS.issuperset(item)
        )

    def _unwrapped(self, item: dict[str, Any]) -> Iterator[tuple[int, Event]]:
        if "fields" not in item:
            yield from self.events_in(item["points"])
            return
        if not _POINT_KEYS.issuperset(item):
            yield id(item), item
            return
        yield id(item["fields"]), self._event_of(item)

    def _event_of(self, point: dict[str, Any]) -> Event:
        """Make an event of a point. Its time and tags never replace a field that holds something of another kind."""
        event, ts, tags = dict(point["fields"]), point.get("ts"), point.get("tags")
        is_known = ts in self._own_times and "ts" in event
        if ts is not None and not is_known and not self._is_the_clocks(ts):
            event["ts" if _own_time(event) else free_name("ts", event)] = ts
        if tags and isinstance(event.get("tags"), dict):
            event["tags"] = event["tags"] | tags
        elif tags:
            event[free_name("tags", event)] = tags
        return event

    def _is_the_clocks(self, ts: Any) -> bool:
        """Whether a point's `ts` only says when the point came, or was made."""
        return ts not in self._own_times and (ts in self._arrivals or self._arrival <= ts <= Faxe.now())


def _own_time(event: Event) -> int | None:
    ts = event.get("ts")
    return ts if type(ts) is int and ts in _MILLISECONDS else None
