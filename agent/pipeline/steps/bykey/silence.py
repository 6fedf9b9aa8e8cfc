"""Noticing that a key has stopped sending."""

from collections.abc import Callable
from typing import Any

from msgspec import Struct
from msgspec.structs import replace
from pydantic import Field as Option

from agent.errors import Misfit
from agent.pipeline.abilities import Emits
from agent.pipeline.batch import Batch
from agent.pipeline.step import Action, Environment, Example
from agent.pipeline.steps.bykey.keys import MOST_KEYS, By, ByKey, Keys, MaxKeys
from agent.pipeline.steps.bykey.quiet import WaitsForQuiet
from agent.pipeline.steps.bykey.times import MILLISECOND, SomeLength, nanoseconds_in
from agent.schema import Field, FieldType, Schema
from agent.values.jsontext import Event
from agent.values.times.clock import instant_text, now_ms

_ADDED = {"silent": FieldType("boolean"), "since": FieldType("instant")}


class Silence(ByKey, Emits):
    """Lets every event through, and adds one when a key has sent nothing for a while. It needs a feed.

    That event has the key's fields, `silent: true`, and `since`: when the key's last event came.
    See [Time](time.md#silence).
    """

    kind = "silence"
    minds_corrections = False
    examples = [Example({"after": "5m", "by": ["sensor"]}, {"sensor": "a"}, {"sensor": "a"})]

    after: SomeLength = Option(description="For how long a key may send nothing, such as `90s` or `5m`.")
    by: By = []
    max_keys: MaxKeys = MOST_KEYS

    @property
    def needs(self) -> list[str]:
        return self.by

    @property
    def state_options(self) -> list[Any]:
        return [self.by]

    @property
    def problem_without_a_feed(self) -> str:
        return (
            "it needs a feed, as files and requests do not show when nothing came. "
            "Run it in a feed or with --follow; to try it, give agent test a case with a clock."
        )

    def schema_after(self, schema: Schema, environment: Environment) -> Schema:
        if taken := [each for each in self.by if Field(each).keys[0] in _ADDED]:
            raise Misfit(f"by: the step's own events have a field {taken[0]!r}. Rename it first")
        alarm = Keys(self.by, schema).added_to(Schema(), self.kind)
        for name, kind in _ADDED.items():
            alarm = alarm.with_field(name, kind)
        return schema.either(alarm)

    def start(self, schema: Schema, environment: Environment) -> Action:
        return _Watch(self, schema)


class _Last(Struct, array_like=True):
    values: list[Any]
    heard: int | None
    came: int
    """When the key's last event came by the clock, in milliseconds since 1970."""
    predates_a_mask: bool = False


class _Watch(WaitsForQuiet[_Last]):
    """A key is forgotten once it has been reported, and so is reported again only after it has come back."""

    held_type = _Last

    def __init__(self, step: Silence, schema: Schema) -> None:
        super().__init__(step.max_keys, nanoseconds_in(step.after) // MILLISECOND, schema.masks)
        self._keys = Keys(step.by, schema)

    def take(self, batch: Batch) -> None:
        if batch.ledger.is_replay:  # an old record is no sign of life
            return
        now, seen = now_ms(), set()
        for place, key in enumerate(self._keys.of(batch)):
            if key in seen:
                continue
            try:
                self.check_room_for(key)
            except Misfit as misfit:
                self.refuse(batch, place, misfit)
            else:
                self.put(key, _Last(self._keys.values_at(batch, place), self.hear(), now))
                seen.add(key)

    def on_quiet(self, key: str) -> None:
        self.emit(self._alarm(last := self.by_key[key]), last)
        self.remove(key)

    def from_before_a_mask(self, held: _Last) -> _Last:
        return replace(held, predates_a_mask=True)

    def _alarm(self, last: _Last) -> Event:
        return self._keys.as_event(last.values) | {"silent": True, "since": instant_text(last.came)}

    def end(self) -> None:
        """An input that ends has not gone silent."""

    def is_made_of(self, event: Event) -> Callable[[Event], bool]:
        last = self.by_key.get(self._keys.of_event(event))
        return lambda made: last is not None and made == self._alarm(last)
