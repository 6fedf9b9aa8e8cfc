"""Setting a field."""

import re
from functools import partial
from typing import Any, Self

from pydantic import Field as Option
from pydantic import model_validator

from agent.errors import Misfit
from agent.pipeline.abilities import CopiesValues, Derives, FillsIn, HasShorthand
from agent.pipeline.batch import Batch, GrowthAllowance
from agent.pipeline.expressions import Written, evaluated, parsed
from agent.pipeline.expressions.lambdas import is_lambda
from agent.pipeline.expressions.terms import Term, check_size, constant, size_of
from agent.pipeline.step import Action, Environment, Example, Name, Overwrite
from agent.schema import Field, Schema
from agent.schema.paths import path_text
from agent.values.jsontext import copy_of, depth_of
from agent.values.plain import plain

_LOGSTASH_FIELD, _LOGSTASH_VALUE = re.compile(r"(\[[^\W\d]\w*\]){2,}"), re.compile(r"%\{[\w@.\[\]]+\}")


class Set(Derives, CopiesValues, FillsIn, HasShorthand):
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
    to: Written | None = Option(default=None, description="An expression that gives the value.")
    value: Any = Option(default=None, description="A value that is taken as it is, instead of `to`.")
    overwrite: Overwrite = False

    @model_validator(mode="after")
    def _is_usable(self) -> Self:
        if (self.to is None) != ("value" in self.model_fields_set):
            raise ValueError("give either to, with an expression, or value")
        if isinstance(self.value, str) and (is_lambda(self.value) or _LOGSTASH_VALUE.search(self.value)):
            raise ValueError(
                """value is taken as it is. To put fields in, give to instead, as in f"{host}-a\""""
            )
        if _LOGSTASH_FIELD.fullmatch(self.field):
            raise ValueError("write field as a.b, not as [a][b]")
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
    def sources(self) -> list[str]:
        return [address for address in parsed(self.to).fields if address != self.field] if self.to else []

    @property
    def copied(self) -> dict[str, list[str]]:
        return {self.field: self.sources}

    @property
    def defaults(self) -> list[str]:
        keys = Field(self.field).keys
        is_optional = any(keys in parsed(text).optional for text in self.expressions)
        return [path_text(keys)] if is_optional else []

    def _term(self, schema: Schema) -> Term:
        return parsed(self.to).value(schema) if self.to else constant(plain(self.value))

    def schema_after(self, schema: Schema, environment: Environment) -> Schema:
        term = self._term(schema)
        after = schema.with_value(self.field, term.type, term.item)
        return after.with_insides(self.field, schema, path_text(term.path)) if term.path else after

    def start(self, schema: Schema, environment: Environment) -> Action:
        evaluate, target = self._term(schema).evaluate, Field(self.field)
        read = [Field(address).keys for text in self.expressions for address in parsed(text).fields]
        may_replace = self.overwrite or any(keys[: len(target.keys)] == target.keys for keys in read)
        put = partial(target.put, overwrite=may_replace, option="")

        def run(batch: Batch) -> None:
            growth, levels = batch.ledger.growth, environment.limits.max_depth - len(target.keys)
            evaluated(batch, lambda event: put(event, _taken(evaluate(event), growth, levels)))

        return run


def _taken(value: Any, growth: GrowthAllowance, levels: int) -> Any:
    """A list or an object is copied, so that no later step changes two fields at once."""
    if type(value) is str:
        growth.take(len(value))
    elif isinstance(value, list | dict):
        if depth_of(value) > levels:
            raise Misfit.without_values("the value would be nested deeper than --max-depth allows")
        check_size(size := size_of(value))
        growth.take(size)
        return copy_of(value)
    return value
