"""Dropping the events that say nothing new."""

import re
from decimal import Decimal
from typing import Any

from pydantic import Field as Option

from agent.errors import Misfit
from agent.pipeline.step import Action, Environment, Example, Texts
from agent.pipeline.steps.bykey.keys import MOST_KEYS, By, ByKey, Keys, MaxKeys, refuse_hidden
from agent.pipeline.steps.bykey.perevent import PerEvent
from agent.schema import Field, Schema
from agent.values.comparing import identity
from agent.values.jsontext import Event, copy_of
from agent.values.numeric import arithmetic
from agent.values.numeric.numbers import is_number
from agent.values.text.syntax import NUMBER

_NUMBER = re.compile(NUMBER)


class Changes(ByKey):
    """Drops an event unless its `fields` differ from those of the last event that it let through for that key.

    A key's first event passes. See [Time](time.md#changes).
    """

    kind = "changes"
    examples = [Example({"fields": ["temp"], "deadband": 0.5}, {"temp": 20.5}, {"temp": 20.5})]

    fields: Texts = Option(min_length=1, description="The fields to compare. A missing one counts as null.")
    by: By = []
    deadband: int | float | Decimal = Option(
        default=0, ge=0, description="A number has changed only if it has moved by more than this."
    )
    max_keys: MaxKeys = MOST_KEYS

    @property
    def needs(self) -> list[str]:
        return self.fields + self.by

    @property
    def state_options(self) -> list[Any]:
        return [self.fields, self.by]

    def schema_after(self, schema: Schema, environment: Environment) -> Schema:
        return schema

    def start(self, schema: Schema, environment: Environment) -> Action:
        refuse_hidden(self.fields, schema)
        return _LastPassed(self, schema)


class _LastPassed(PerEvent[list[Any]]):
    def __init__(self, step: Changes, schema: Schema) -> None:
        super().__init__(Keys(step.by, schema), step.max_keys)
        self._fields, self._deadband = list(map(Field, step.fields)), step.deadband

    def follow(self, event: Event, held: list[Any] | None) -> list[Any] | None:
        values = [field.get(event) for field in self._fields]
        for field, value in zip(self._fields, values, strict=True) if self._deadband else ():
            if isinstance(value, str) and _NUMBER.fullmatch(value.strip()):
                fault = Misfit.of_value(value, "is text, and a deadband needs a number; convert it first")
                raise fault.after(f"{field.text}: ")
        return copy_of(values) if held is None or any(map(self._differ, held, values)) else None

    def _differ(self, old: Any, new: Any) -> bool:
        if self._deadband and is_number(old) and is_number(new):
            moved = arithmetic.as_decimal(arithmetic.subtract(new, old))
            return moved.copy_abs() > arithmetic.as_decimal(self._deadband)
        return identity(old) != identity(new)
