"""Measuring for how long a condition has held."""

from typing import Any

from msgspec import Struct
from pydantic import Field as Option

from agent.errors import Misfit
from agent.pipeline.abilities import Derives
from agent.pipeline.expressions import Written, parsed
from agent.pipeline.step import Action, Environment, Example, Name, Overwrite
from agent.pipeline.steps.bykey.keys import MOST_KEYS, By, ByKey, Keys, MaxKeys
from agent.pipeline.steps.bykey.perevent import PerEvent
from agent.pipeline.steps.bykey.times import (
    DAY,
    KeyTime,
    check_same_kind,
    check_time_field,
    in_seconds,
    length_text,
    read_time,
)
from agent.schema import Field, FieldType, Schema
from agent.values.jsontext import Event

_FAR = 30 * DAY  # An event that leaps less may be right, and then one before it could hide a break.


class Duration(ByKey, Derives):
    """Adds the seconds for which a condition has held without a break, by the events' own times.

    That is 0 for the first such event of a key, and null where it does not hold.
    See [Time](time.md#previous-carry-and-duration).
    """

    kind = "duration"
    examples = [
        Example(
            {"time": "ts", "while": 'state == "running"', "as": "running_s"},
            {"ts": "2026-03-01T10:00:00Z", "state": "running"},
            {"ts": "2026-03-01T10:00:00Z", "state": "running", "running_s": 0},
        )
    ]

    time: Name = Option(description="The field with the event's time.")
    while_: Written = Option(alias="while", description="The condition, as an [expression](expressions.md).")
    by: By = []
    as_: Name = Option(default="duration", alias="as", description="The field for the seconds.")
    overwrite: Overwrite = False
    max_keys: MaxKeys = MOST_KEYS

    @property
    def needs(self) -> list[str]:
        return [self.time, *self.by]

    @property
    def expressions(self) -> list[str]:
        return [*super().expressions, self.while_]

    @property
    def state_options(self) -> list[Any]:
        return [self.time, self.while_, self.by]

    def schema_after(self, schema: Schema, environment: Environment) -> Schema:
        return schema.with_value(self.as_, FieldType("decimal"))

    def start(self, schema: Schema, environment: Environment) -> Action:
        check_time_field(self.time, schema)
        return _Stopwatch(self, schema)


class _Spell(Struct, array_like=True):
    kind: str
    time: KeyTime
    since: int | None
    """When the condition began to hold, if it still does."""


class _Stopwatch(PerEvent[_Spell]):
    held_type = _Spell

    def __init__(self, step: Duration, schema: Schema) -> None:
        super().__init__(Keys(step.by, schema), step.max_keys)
        self._time, self._holds = Field(step.time), parsed(step.while_).condition(schema)
        self._target, self._overwrite = Field(step.as_), step.overwrite

    def follow(self, event: Event, held: _Spell | None) -> _Spell:
        try:
            time, kind = read_time(self._time.get(event))
        except Misfit as misfit:
            raise misfit.after(f"{self._time.text}: ") from None
        held = held or _Spell(kind, KeyTime(), None)
        check_same_kind(kind, held.kind)
        key_time = held.time.after(time, _FAR)
        if key_time.reached is not None and time < key_time.reached:
            behind = length_text(key_time.reached - time)
            raise Misfit(
                f"it is late: {behind} earlier than its key's latest event",
                "it is late: earlier than its key's latest event",
            )
        since = min(time, time if held.since is None else held.since) if self._holds(event) else None
        self._target.put(event, None if since is None else in_seconds(time - since), self._overwrite)
        return _Spell(kind, key_time, since)

    def follow_replayed(self, event: Event) -> None:
        self._target.put(event, None, self._overwrite)
