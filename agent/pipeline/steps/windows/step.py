"""The `window` step: its options, and the schema of its events."""

from typing import Any, Self

from pydantic import Field as Option
from pydantic import model_validator

from agent.pipeline.abilities import Absorbs, MovesFields
from agent.pipeline.expressions import Written
from agent.pipeline.step import Action, Environment, Example, Name
from agent.pipeline.steps.bykey.keys import MOST_KEYS, By, ByKey, MaxKeys
from agent.pipeline.steps.bykey.times import DAY, Length, SomeLength, nanoseconds_in
from agent.schema import Field, Schema
from agent.schema.model import overlap
from agent.schema.paths import path_text
from agent.values.times.zones import find_zone

_MOST_OVERLAP = 1000  # windows that one event goes into
_LONGEST = 36_525 * DAY


class Window(ByKey, Absorbs, MovesFields):
    """Groups events by their own time and by key. In their place, it emits one event for each window that has any.

    That event has `start`, `end`, the key's fields, and those of `compute`. See [Time](time.md#windows).
    """

    kind = "window"
    examples = [
        Example(
            {"time": "ts", "size": "1m", "by": ["sensor"], "compute": {"mean": "mean(temp)", "n": "count()"}},
            {"ts": "2026-03-01T10:00:07Z", "sensor": "a", "temp": 20.5},
            {
                "start": "2026-03-01T10:00:00Z",
                "end": "2026-03-01T10:01:00Z",
                "sensor": "a",
                "mean": 20.5,
                "n": 1,
            },
        )
    ]

    time: Name = Option(description="The field with the event's time.")
    size: SomeLength = Option(description="The length of a window, such as `10s`, `1m` or `1d`.")
    every: SomeLength | None = Option(
        default=None, description="How often a window starts, if they are to overlap."
    )
    grace: Length = Option(
        default="0s", description="For how long a window waits for events that are out of order."
    )
    zone: str | None = Option(
        default=None,
        description="Windows follow this zone's clocks and days, and are written with its offset.",
    )
    by: By = []
    compute: dict[Name, Written] = Option(
        default={},
        description="Each field to add, with an expression over [aggregates](time.md#what-to-compute).",
    )
    max_keys: MaxKeys = MOST_KEYS
    max_windows: int = Option(
        default=500_000, gt=0, description="The most open windows. A record that would open one more fails."
    )
    max_distinct: int = Option(
        default=100_000, gt=0, description="The most values for `count_distinct`. A window with more fails."
    )

    @property
    def lengths(self) -> tuple[int, int, int]:
        """`size`, `every` and `grace`, in nanoseconds."""
        return nanoseconds_in(self.size), nanoseconds_in(self.every or self.size), nanoseconds_in(self.grace)

    @model_validator(mode="after")
    def _covers_all_time(self) -> Self:
        size, every, grace = self.lengths
        if every > size:
            raise ValueError("every is longer than size, so some events would be in no window")
        if size > _MOST_OVERLAP * every:
            raise ValueError(f"size may be {_MOST_OVERLAP:,} times every at most")
        if max(size, grace) > _LONGEST:
            raise ValueError("size and grace may be 100 years at most")
        if self.zone is not None:
            find_zone(self.zone)
            if size % every or (DAY % every and every % DAY):
                raise ValueError(
                    "with a zone, windows must start at the same times each day: "
                    "size or every must divide a day or be whole days, and size be a multiple of every"
                )
        return self

    @model_validator(mode="after")
    def _names_each_field_once(self) -> Self:
        fields = list(map(Field, ("start", "end", *self.by, *self.compute)))
        for place, field in enumerate(fields):
            if any(overlap(field.keys, other.keys) for other in fields[:place]):
                raise ValueError(f"its events would have the field {path_text(field.keys)!r} twice")
            if field.is_in_a_list:
                raise ValueError(f"{path_text(field.keys)!r} is in a list. Explode the list first")
        return self

    @property
    def needs(self) -> list[str]:
        # Here and below, so that a process which runs no window is spared the import.
        from agent.pipeline.steps.windows.computing import fields_aggregated

        aggregated = (address for text in self.compute.values() for address in fields_aggregated(text))
        return list(dict.fromkeys([self.time, *self.by, *aggregated]))

    @property
    def state_options(self) -> list[Any]:
        return [self.time, *self.lengths[:2], self.zone, self.by]

    def schema_after(self, schema: Schema, environment: Environment) -> Schema:
        from agent.pipeline.steps.windows.plan import Plan

        return Plan(self, schema).schema

    def start(self, schema: Schema, environment: Environment) -> Action:
        from agent.pipeline.steps.windows.plan import Plan
        from agent.pipeline.steps.windows.windows import Windows

        return Windows(Plan(self, schema))
