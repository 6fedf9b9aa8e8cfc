"""The two forms of FAXE's points: how events are handed to a node, and how what it emits becomes events again."""

from collections import deque
from collections.abc import Iterator
from typing import Any

from agent.errors import Misfit, shown
from agent.pipeline.steps.group import LARGEST_GROUP
from agent.schema.paths import add
from agent.sdk import Batch, Faxe, Point
from agent.values.jsontext import Event

_POINT_KEYS, _BATCH_KEYS = frozenset(Point.new()), frozenset(Batch.new())
_MILLISECONDS = range(10**11, 10**14)  # from 1973 on; a smaller number is more likely to count seconds
_ARRIVALS_REMEMBERED = 1000


class DataPoints:
    """Before FAXE's 1.0: a point is `{ts, data}`, and a batch is a list of them."""

    def __init__(self) -> None:
        self._arrival = 0
        self._look_alikes: dict[int, Event] = {}  # events that would be taken for points

    def arrive(self, events: list[Event]) -> None:
        self._arrival = Faxe.now()
        if len(self._look_alikes) > LARGEST_GROUP:
            self._look_alikes.clear()
        self._look_alikes |= {id(event): event for event in filter(self._is_wrapped, events)}

    def point(self, event: Event) -> dict[str, Any]:
        return {"ts": self._arrival, "data": event}

    def batch(self, events: list[Event]) -> Any:
        return list(map(self.point, events))

    def events_in(self, output: Any) -> Iterator[tuple[int, Event]]:
        """Each after the identity of the dict that it is, or was made from."""
        for item in output if isinstance(output, list | tuple) else (output,):
            if not isinstance(item, dict):
                raise Misfit(f"emit takes an event, a point or a list of them, not {shown(item)}")
            if self._is_wrapped(item) and id(item) not in self._look_alikes:
                yield from self._unwrapped(item)
            else:
                yield id(item), item

    def _is_wrapped(self, item: dict[str, Any]) -> bool:
        return len(item) == 2 and "ts" in item and isinstance(item.get("data"), dict)

    def _unwrapped(self, item: dict[str, Any]) -> Iterator[tuple[int, Event]]:
        yield id(item["data"]), item["data"]


class FieldPoints(DataPoints):
    """Since then: a point is `{ts, fields, tags, dtag}`, and a batch `{points, start_ts, dtag}`."""

    def __init__(self) -> None:
        super().__init__()
        self._arrivals: deque[int] = deque(maxlen=_ARRIVALS_REMEMBERED)
        self._own_times: set[int] = set()

    def arrive(self, events: list[Event]) -> None:
        super().arrive(events)
        self._arrivals.append(self._arrival)
        self._own_times = set()

    def point(self, event: Event) -> dict[str, Any]:
        if has_its_own := type(event.get("ts")) is int and event["ts"] in _MILLISECONDS:
            self._own_times.add(event["ts"])
        return Point.new(event["ts"] if has_its_own else self._arrival) | {"fields": event}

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
        event = dict(item["fields"])
        if self._is_news(item.get("ts"), event):
            add(event, {"ts": item["ts"]}, type(event.get("ts")) is int and event["ts"] in _MILLISECONDS, "")
        if tags := item.get("tags"):
            own = event.get("tags")
            add(event, {"tags": own | tags if isinstance(own, dict) else tags}, isinstance(own, dict), "")
        yield id(item["fields"]), event

    def _is_news(self, ts: Any, event: Event) -> bool:
        """Whether it is a time that the node chose, or that the event no longer holds; and not just the clock's."""
        if ts is None or ts in self._own_times:
            return ts is not None and "ts" not in event
        return not (self._arrival <= ts <= Faxe.now() or ts in self._arrivals)
