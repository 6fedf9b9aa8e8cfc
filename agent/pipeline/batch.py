"""Events on their way through the steps."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from agent.errors import Misfit
from agent.schema.paths import Field
from agent.values.jsontext import Event


@dataclass
class Batch:
    """Steps report what failed; the runner alone decides what that means."""

    events: list[Event]
    origins: list[int]
    """For each event, the index of the record that it came from."""
    last: bool = True
    """Whether a step that holds events back must let them go now."""
    step: str = ""
    failures: dict[int, tuple[str, str]] = field(default_factory=dict)
    groups: dict[int, int] = field(default_factory=dict)
    """After a `batch` step: the batch that each record belongs to."""
    bound: dict[int, list[list[int]]] = field(default_factory=dict)
    """Records whose events a node has mixed. If one of them fails, all do."""
    held_from: int | None = None
    """The first record that a step has held back for the next batch."""
    years: dict[str, tuple[int, int]] = field(default_factory=dict)
    """For each field whose year runs on, the year and month that it has reached."""

    def fail(self, origin: int, message: str) -> None:
        waiting, seen = [origin], set()
        while waiting:
            index = waiting.pop()
            self.failures.setdefault(index, (self.step, message))
            for group in self.bound.pop(index, ()):
                if id(group) not in seen:
                    seen.add(id(group))
                    waiting += group

    def each(self, change: Callable[[Event], object]) -> None:
        for event, origin in zip(self.events, self.origins, strict=True):
            try:
                change(event)
            except Misfit as misfit:
                self.fail(origin, str(misfit))

    def convert(self, target: Field, convert: Callable[[Any], Any]) -> None:
        """Replace each value of a field that is not null."""
        name = target.name
        for event, origin in zip(self.events, self.origins, strict=True):
            try:
                if name is None:
                    for holder, key in target.slots(event):
                        if holder[key] is not None:
                            holder[key] = convert(holder[key])
                elif (value := event.get(name)) is not None:
                    event[name] = convert(value)
            except Misfit as misfit:
                self.fail(origin, f"{target.text}: {misfit}")

    def convert_together(self, name: str, convert_all: Callable[[list[Any]], list[Any] | None]) -> bool:
        """The same for a field at the top of the event, in one call. False if that call declines."""
        holders = [event for event in self.events if event.get(name) is not None]
        converted = convert_all([event[name] for event in holders])
        for event, value in zip(holders, converted or (), strict=False):
            event[name] = value
        return converted is not None

    def keep(self, wanted: list[bool]) -> None:
        self.events = [event for event, keep in zip(self.events, wanted, strict=True) if keep]
        self.origins = [origin for origin, keep in zip(self.origins, wanted, strict=True) if keep]
