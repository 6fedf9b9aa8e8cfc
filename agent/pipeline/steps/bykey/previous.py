"""Giving an event a value of the one before it."""

from typing import Any

from pydantic import Field as Option

from agent.pipeline.abilities import CopiesValues, Derives
from agent.pipeline.step import Action, Environment, Example, Name, Overwrite
from agent.pipeline.steps.bykey.keys import MOST_KEYS, By, ByKey, Keys, MaxKeys, with_borrowed, with_copy_of
from agent.pipeline.steps.bykey.perevent import PerEvent
from agent.schema import Field, Schema
from agent.values.jsontext import Event, copy_of


class Previous(ByKey, Derives, CopiesValues):
    """Adds the value that a field had in the key's previous event. For its first event, that is null.

    See [Time](time.md#previous-carry-and-duration).
    """

    kind = "previous"
    examples = [Example({"field": "meter", "as": "before"}, {"meter": 7}, {"meter": 7, "before": None})]

    field: Name = Option(description="The field to remember.")
    by: By = []
    as_: Name = Option(default="previous", alias="as", description="The field for its previous value.")
    overwrite: Overwrite = False
    max_keys: MaxKeys = MOST_KEYS

    @property
    def needs(self) -> list[str]:
        return [self.field, *self.by]

    @property
    def copied(self) -> dict[str, list[str]]:
        return {self.as_: [self.field]}

    @property
    def state_options(self) -> list[Any]:
        return [self.field, self.by]

    def schema_after(self, schema: Schema, environment: Environment) -> Schema:
        return with_borrowed(self.as_, self.kind, self.by, with_copy_of(self.field, schema, self.as_, schema))

    def start(self, schema: Schema, environment: Environment) -> Action:
        return _LastValue(self, schema)


class _LastValue(PerEvent[list[Any]]):
    def __init__(self, step: Previous, schema: Schema) -> None:
        super().__init__(Keys(step.by, schema), step.max_keys)
        self._source, self._target, self._overwrite = Field(step.field), Field(step.as_), step.overwrite

    def follow(self, event: Event, held: list[Any] | None) -> list[Any]:
        value = copy_of(self._source.get(event))
        self._target.put(event, copy_of(held[0]) if held else None, self._overwrite)
        return [value]
