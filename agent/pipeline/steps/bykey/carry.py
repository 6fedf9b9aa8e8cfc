"""Filling gaps with a key's latest values."""

from typing import Any

from pydantic import Field as Option

from agent.errors import Misfit
from agent.pipeline.step import Action, Environment, Example, Texts
from agent.pipeline.steps.bykey.keys import MOST_KEYS, By, ByKey, Keys, MaxKeys, with_borrowed
from agent.pipeline.steps.bykey.perevent import PerEvent
from agent.schema import Field, Schema
from agent.schema.paths import path_text
from agent.values.jsontext import Event, copy_of


class Carry(ByKey):
    """Gives a field that is missing or null the latest value that it had for the key, if it has had any.

    See [Time](time.md#previous-carry-and-duration).
    """

    kind = "carry"
    examples = [Example({"fields": ["setpoint"]}, {"setpoint": 70}, {"setpoint": 70})]

    fields: Texts = Option(min_length=1, description="The fields to fill.")
    by: By = []
    max_keys: MaxKeys = MOST_KEYS

    @property
    def needs(self) -> list[str]:
        return self.fields + self.by

    @property
    def state_options(self) -> list[Any]:
        return [self.by]

    def schema_after(self, schema: Schema, environment: Environment) -> Schema:
        for address in self.fields:
            schema = with_borrowed(address, self.kind, self.by, schema)
        return schema

    def start(self, schema: Schema, environment: Environment) -> Action:
        if listed := [each for each in self.fields if Field(each).is_in_a_list]:
            raise Misfit(f"{listed[0]!r} is in a list, which has no gaps to fill. Explode the list first")
        return _Latest(self, schema)


class _Latest(PerEvent[Event]):
    """A key's values are held by address, so that they outlast an edit of `fields`."""

    def __init__(self, step: Carry, schema: Schema) -> None:
        super().__init__(Keys(step.by, schema), step.max_keys)
        self._fields = {address: Field(path_text(schema.path(address))) for address in step.fields}

    def follow(self, event: Event, held: Event | None) -> Event:
        latest = {}
        for address, field in self._fields.items():
            if (value := field.get(event)) is not None:
                latest[address] = copy_of(value)
            elif held and address in held:
                latest[address] = held[address]
                field.put(event, copy_of(held[address]), overwrite=True)
        return latest
