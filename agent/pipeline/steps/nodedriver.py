"""Handing a node its points, and working out which record each event that it emits came from."""

import time
from collections.abc import Callable, Iterator
from itertools import groupby
from typing import Any

from agent.errors import Misfit, shown
from agent.limits import Limits
from agent.pipeline.batch import Batch
from agent.pipeline.plain import plain
from agent.plugins.blame import FAULTS, blame, class_name, in_this_process
from agent.sdk import Faxe
from agent.values.jsontext import Event

LARGEST_GROUP = 10_000  # for a node that only takes groups; it bounds memory on an endless input


def defines(kind: type[Faxe], method: str) -> bool:
    return getattr(kind, method) is not getattr(Faxe, method)


class Driver:
    def __init__(self, node: Faxe, limits: Limits) -> None:
        self._node, self._limits = node, limits
        self._takes_groups = defines(type(node), "handle_batch")
        self._output: list[tuple[int, Event]] = []
        self._allowance = 0
        self._point_like: dict[int, Event] = {}  # events that have just the keys of a point
        node._deliver = self._collect

    def __call__(self, batch: Batch) -> None:
        now = time.time_ns() // 1_000_000
        events, origins = batch.events, batch.origins
        batch.replace([], [])
        self._remember_point_like(events)
        if batch.groups and self._takes_groups:
            for group in _groups(batch.groups, origins):
                points = [{"ts": now, "data": event} for event in events[group]]
                if self._call(self._node.handle_batch, points, origins[group], batch):
                    self._attribute(events[group], origins[group], batch)
            return
        for event, origin in zip(events, origins, strict=True):
            if self._call(self._node.handle_point, {"ts": now, "data": event}, [origin], batch):
                for _, output in self._output:
                    batch.events.append(output)
                    batch.origins.append(origin)

    def _remember_point_like(self, events: list[Event]) -> None:
        if len(self._point_like) > LARGEST_GROUP:
            self._point_like.clear()
        self._point_like |= {
            id(event): event for event in events if len(event) == 2 and "ts" in event and "data" in event
        }

    def _call(self, handle: Callable[[Any], None], given: Any, origins: list[int], batch: Batch) -> bool:
        self._output, self._allowance = [], self._limits.max_emits * len(origins)
        try:
            in_this_process(handle, given)
        except FAULTS as error:
            kind = type(self._node)
            for origin in origins:
                batch.ledger.fail(origin, Misfit(blame(error, kind.__module__)), class_name(kind))
            return False
        return True

    def _collect(self, output: Any) -> None:
        for item in output if isinstance(output, list | tuple) else (output,):
            if not isinstance(item, dict):
                raise Misfit(f"emit takes an event, a point or a list of them, not {shown(item)}")
            is_point = len(item) == 2 and "ts" in item and isinstance(item.get("data"), dict)
            event = item["data"] if is_point and id(item) not in self._point_like else item
            if len(self._output) >= self._allowance:
                raise Misfit(f"too many events were emitted. {self._limits.describe('max_emits')}")
            self._output.append((id(event), plain(event)))

    def _attribute(self, handed: list[Event], origins: list[int], batch: Batch) -> None:
        """An event is its record's if it was handed in, or if it extends the one handed in at its place."""
        by_identity = dict(zip(map(id, handed), origins, strict=True))
        emitted = [event for _, event in self._output]
        if all(identity in by_identity for identity, _ in self._output):
            owners = [by_identity[identity] for identity, _ in self._output]
        else:
            # Dealt out in turn, so that the counts add up. If that is only a guess, the batch stands or falls as one.
            owners = [origins[min(place, len(origins) - 1)] for place in range(len(emitted))]
            if len(emitted) != len(handed) or not all(
                old.items() <= new.items() for old, new in zip(handed, emitted, strict=True)
            ):
                batch.ledger.bind(origins)
        batch.events.extend(emitted)
        batch.origins.extend(owners)


def _groups(groups: dict[int, int], origins: list[int]) -> Iterator[slice]:
    start = 0
    for _, members in groupby(origins, groups.get):
        end = start + len(list(members))
        yield slice(start, end)
        start = end
