"""The expressions of `compute`: ordinary ones, over aggregates of ordinary ones."""

import ast
from collections.abc import Callable
from dataclasses import replace

from agent.errors import did_you_mean
from agent.pipeline.expressions.builder import Builder
from agent.pipeline.expressions.functions import FUNCTIONS
from agent.pipeline.expressions.references import addresses_in, path_in
from agent.pipeline.expressions.source import Source
from agent.pipeline.expressions.terms import Term, constant, in_words
from agent.pipeline.steps.windows.aggregates import AGGREGATES, Aggregate, Count
from agent.schema import Schema
from agent.schema.paths import path_text

_OTHER_NAMES = {
    "avg": "mean",
    "average": "mean",
    "stdev": "stddev",
    "std": "stddev",
    "distinct": "count_distinct",
}


def aggregate_in(node: ast.AST) -> str | None:
    """The name of the aggregate that the node calls. `min` and `max` of several values are the usual functions."""
    match node:
        case ast.Call(ast.Name(name), arguments) if name in AGGREGATES:
            return None if name in FUNCTIONS and len(arguments) > 1 else name
    return None


def fields_aggregated(text: str) -> list[str]:
    """The fields of the events that an expression reads."""
    source = Source(text)
    calls = filter(aggregate_in, ast.walk(source.tree))
    return [address for call in calls for address in addresses_in(call, source)]


class Computing:
    """Builds the expressions. Each sees the window's event so far, with each aggregate's result under its text."""

    def __init__(self, events: Schema, max_distinct: int) -> None:
        self._events, self._max_distinct = events, max_distinct
        self.aggregates: dict[str, Aggregate] = {}
        """The aggregates that the expressions call, by the text of each call."""

    def term_of(self, text: str, window: Schema) -> Term:
        """Builds one expression. `window` has the fields that the window's event has before this one."""
        source = Source(text)
        builder = _OverAggregates(source, window, lambda call: self._result_of(call, source))
        term = builder.term(source.tree)
        return term._replace(evaluate=builder.work.whole(term.evaluate))

    def _result_of(self, call: ast.Call, source: Source) -> Term:
        name = aggregate_in(call) or ""
        kind = AGGREGATES[name]
        if call.keywords or len(call.args) > 1 or not (call.args or kind is Count):
            raise source.mistake(call, f"it is called as {name}(value)")
        argument = self._argument(call.args[0], source) if call.args else constant(1)
        if kind.takes and not argument.may_be(kind.takes):
            raise source.mistake(call, f"{name} cannot take {in_words(argument.type.name)}; convert it first")
        if kind is Count and argument.type.name == "boolean" and not argument.path:
            raise source.mistake(call, "false would be counted too. Write count(1 if ... else None)")
        text = ast.unparse(call)
        aggregate = self.aggregates.setdefault(text, kind(argument, self._max_distinct))
        return Term(lambda window: window[text], aggregate.type, argument.item)

    def _argument(self, node: ast.expr, source: Source) -> Term:
        term = (builder := Builder(source, self._events)).term(node)
        return term._replace(evaluate=builder.work.whole(term.evaluate))


class _OverAggregates(Builder):
    def __init__(self, source: Source, window: Schema, result_of: Callable[[ast.Call], Term]) -> None:
        super().__init__(source, window)
        self._result_of = result_of

    def term(self, node: ast.expr) -> Term:
        if isinstance(node, ast.Call) and aggregate_in(node):
            return self._result_of(node)
        if (path := path_in(node, self._source)) and not self._is_the_windows(path_text(path)):
            address = path_text(path)
            raise self._source.mistake(
                node,
                f"a window has many values of {address}. Say which, as in last({address}), or add it to by",
            )
        match node:
            case ast.Call(ast.Name(name)) if name not in FUNCTIONS and not path:
                usual = _OTHER_NAMES.get(name.lower(), name.lower())
                hint = (
                    did_you_mean(usual, [*AGGREGATES, *FUNCTIONS])
                    or f" The aggregates are {', '.join(AGGREGATES)}."
                )
                raise self._source.mistake(node, f"there is no function {name!r}.{hint}")
        return super().term(node)

    def _is_the_windows(self, address: str) -> bool:
        return replace(self._schema, unknown=None).may_have(address)
