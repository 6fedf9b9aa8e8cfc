"""Setting a field."""

from functools import partial
from typing import Any, Self

from pydantic import Field as Option
from pydantic import model_validator

from agent.errors import Misfit
from agent.limits import Limits
from agent.pipeline.batch import Batch
from agent.pipeline.expressions import Written, evaluated, parsed
from agent.pipeline.expressions.terms import Term, check_size, constant, size_of
from agent.pipeline.plain import plain
from agent.pipeline.step import Action, Environment, Example, Name, Overwrite, Step
from agent.schema import Field, Schema
from agent.schema.paths import path_text
from agent.values.jsontext import Event, copy_of, depth_of


class Set(Step):
    """Gives a field a value, or the value of an [expression](expressions.md). Missing objects are created.

    It may replace a field that `to` or `when` reads.
    """

    kind = "set"
    examples = [
        Example(
            {"field": "total", "to": "price * qty"},
            {"price": 0.1, "qty": 3},
            {"price": 0.1, "qty": 3, "total": 0.3},
        ),
        Example({"field": "meta.env", "value": "prod"}, {"n": 1}, {"n": 1, "meta": {"env": "prod"}}),
        Example(
            {"field": "level", "to": "upper(level)", "when": "level != None"},
            {"level": "warn"},
            {"level": "WARN"},
        ),
    ]
    lambda_option = "to"

    field: Name = Option(description="The field to set.")
    to: Written | None = Option(default=None, description="An expression.")
    value: Any = Option(default=None, description="Instead, a value as it is.")
    overwrite: Overwrite = False

    @model_validator(mode="after")
    def _is_usable(self) -> Self:
        if (self.to is None) != ("value" in self.model_fields_set):
            raise ValueError("give either to, with an expression, or value")
        keys = Field(self.field).keys
        if None in keys or not isinstance(keys[-1], str):
            raise ValueError(
                "field must name one key of an object. To set one in each item, explode the list first"
            )
        return self

    @property
    def needs(self) -> list[str]:
        return []

    @property
    def expressions(self) -> list[str]:
        return super().expressions + ([self.to] if self.to else [])

    @property
    def defaults(self) -> list[str]:
        keys = Field(self.field).keys
        return [path_text(keys)] * any(keys in parsed(text).optional for text in self.expressions)

    def _term(self, schema: Schema) -> Term:
        return parsed(self.to).value(schema) if self.to else constant(plain(self.value))

    def schema_after(self, schema: Schema, environment: Environment) -> Schema:
        term = self._term(schema)
        return schema.with_value(self.field, term.type, term.item)

    def start(self, schema: Schema, environment: Environment) -> Action:
        evaluate, target = self._term(schema).evaluate, Field(self.field)
        read = [Field(address).keys for text in self.expressions for address in parsed(text).fields]
        may_replace = self.overwrite or any(keys[: len(target.keys)] == target.keys for keys in read)
        put = partial(target.put, overwrite=may_replace, option="")

        def run(batch: Batch) -> None:
            budget = _Budget(environment.limits, len(target.keys))
            evaluated(batch, lambda event: put(event, budget.taken(evaluate(event))))

        return run


class _Budget:
    """What one step may add to one batch, so that a few short records cannot fill a worker's memory."""

    def __init__(self, limits: Limits, depth: int) -> None:
        self._limits, self._left, self._depth = limits, limits.max_body, depth

    def taken(self, value: Any) -> Any:
        if type(value) is str:
            self._left -= len(value)
        elif isinstance(value, list | dict):
            value = self._copied(value)
        if self._left < 0:
            why = f"the values set in this batch are too large. {self._limits.describe('max_body')}"
            raise Misfit(why, why)
        return value

    def _copied(self, value: Event | list[Any]) -> Any:
        """A later step must not change two fields at once."""
        if depth_of(value) + self._depth > self._limits.max_depth:
            raise Misfit(why := f"the value is nested too deeply. {self._limits.describe('max_depth')}", why)
        check_size(size := size_of(value))
        self._left -= size
        return copy_of(value)
