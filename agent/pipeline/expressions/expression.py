"""An expression as a step holds it."""

import ast
from decimal import Decimal
from functools import lru_cache
from typing import Annotated, Any

from pydantic import AfterValidator, BeforeValidator

from agent.pipeline.batch import Batch
from agent.pipeline.expressions.references import addresses_in, optional_in
from agent.pipeline.expressions.source import Mistake, Source
from agent.pipeline.expressions.terms import REASON, Evaluate, Term
from agent.schema import Schema
from agent.values.jsontext import Event


class Expression:
    def __init__(self, text: str) -> None:
        self._source = source = Source(text)
        self.fields = list(dict.fromkeys(addresses_in(source.tree, source)))
        self.optional = set(optional_in(source.tree, source))
        calls = [node.func for node in ast.walk(source.tree) if isinstance(node, ast.Call)]
        self.asks_for_error = any(isinstance(name, ast.Name) and name.id == "error" for name in calls)

    def value(self, schema: Schema) -> Term:
        return self._built(schema, as_a_condition=False)

    def condition(self, schema: Schema) -> Evaluate:
        """Build the expression into a function that gives True or False."""
        return self._built(schema, as_a_condition=True).evaluate

    def _built(self, schema: Schema, as_a_condition: bool) -> Term:
        # Here, so that a process which runs no expression is spared it.
        from agent.pipeline.expressions.builder import Builder

        build = Builder.condition if as_a_condition else Builder.term
        try:
            term = build(builder := Builder(self._source, schema), self._source.tree)
        except Mistake:
            if not schema.unknown:
                raise
            # What may add any field, as a node may, may also have changed the type of one.
            term = build(builder := Builder(self._source, Schema(unknown=schema.unknown)), self._source.tree)
        return term._replace(evaluate=builder.work.whole(term.evaluate))


parsed = lru_cache(maxsize=1024)(Expression)


def _as_text(value: Any) -> Any:
    """YAML reads the expressions `0` and `true` as values."""
    return str(value) if isinstance(value, bool | int | float | Decimal) else value


def _well_formed(text: str) -> str:
    parsed(text)
    return text


Written = Annotated[
    str, BeforeValidator(_as_text, json_schema_input_type=str | float | bool), AfterValidator(_well_formed)
]
"""An option that is an expression."""


def evaluated(batch: Batch, evaluate: Evaluate) -> list[Any]:
    """Evaluate an expression for each event as `Batch.each` would, with `error()` giving that event's reason."""
    if not batch.reasons:
        return batch.each(evaluate)
    reasons = map(batch.reasons.get, batch.origins)

    def with_reason(event: Event) -> Any:
        REASON.set(next(reasons))
        return evaluate(event)

    return batch.each(with_reason)
