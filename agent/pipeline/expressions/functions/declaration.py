"""Declaring a function. Its parameters' annotations say what it takes, and its docstring what it does."""

import inspect
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Annotated, Any

from agent.errors import Misfit
from agent.pipeline.expressions.terms import NUMBERS, TEXTS, VARIES, Evaluate, Kind, Term
from agent.schema import FieldType
from agent.schema.model import EMPTY
from agent.values.numeric import numbers

Gives = Callable[[Sequence[Term]], tuple[FieldType, FieldType]]
"""Gives the type of a result and that of its items, from the arguments."""

Text = Annotated[str, Kind("text", TEXTS)]
Number = Annotated[numbers.Number, Kind("a number", NUMBERS)]
Integer = Annotated[int, Kind("a whole number", ("integer",))]
List = Annotated[list[Any], Kind("a list", ("list",))]
Anything = Annotated[Any, Kind("any value", (*TEXTS, *NUMBERS, "boolean", "list", "object"))]


def one_or_more(words: str, read: Callable[[str], Any]) -> Kind:
    """The kind of an argument that is text or a list of texts. Either becomes a tuple."""
    each = Kind(words, TEXTS, read)
    return Kind(
        f"{words} or a list",
        (*TEXTS, "list"),
        lambda value: tuple(map(each.take, value if isinstance(value, list) else [value])),
    )


@dataclass
class Function:
    run: Callable[..., Any]
    result: str | Gives
    examples: dict[str, Any]
    """Calls, each with what it gives."""
    item: str = "empty"
    is_lazy: bool = False
    """Whether the function is given None too, and each argument as a function that works it out."""
    reads_the_event: bool = False
    """Whether a lazy function is given its arguments as written, and returns the function for an event."""

    @property
    def name(self) -> str:
        return self.run.__name__.rstrip("_")

    @cached_property
    def parameters(self) -> list[inspect.Parameter]:
        return list(inspect.signature(self.run).parameters.values())

    @property
    def signature(self) -> str:
        """The call as the manual and an error show it, such as `trim(text, characters?)`."""
        return f"{self.name}({', '.join(map(_as_shown, self.parameters))})"

    def takes(self, count: int) -> bool:
        least = sum(each.default is each.empty for each in self.parameters)
        is_open = any(each.kind is each.VAR_POSITIONAL for each in self.parameters)
        return least <= count and (is_open or count <= len(self.parameters))

    def kind(self, place: int) -> Kind:
        kind: Kind = self.parameters[min(place, len(self.parameters) - 1)].annotation.__metadata__[0]
        return kind

    def argument(self, place: int, term: Term, quoted: str) -> Callable[[Any], Any]:
        """Give the function that makes a value ready for a parameter. A constant is made ready once."""
        kind = self.kind(place)
        if not term.may_be(kind.types):
            raise kind.refusal(quoted, term.type.name)
        if term.value is VARIES and kind.is_written:
            raise Misfit(f"{kind.words} must be written out here, in quotes")
        if term.value is VARIES or term.value is None:
            return kind.take
        ready = kind.take(term.value)
        return lambda value: ready

    def bound(self, takers: Sequence[Callable[[Any], Any]]) -> Callable[..., Any]:
        def call(*values: Any) -> Any:
            if None in values:
                return None
            return self.run(*[take(value) for take, value in zip(takers, values, strict=True)])

        return call

    def lazily(self, arguments: Sequence[Term]) -> Evaluate:
        if self.reads_the_event:
            evaluate: Evaluate = self.run(*(term.value for term in arguments))
            return evaluate
        evaluators = [term.evaluate for term in arguments]
        return lambda event: self.run(*[partial(each, event) for each in evaluators])

    def gives(self, arguments: Sequence[Term]) -> tuple[FieldType, FieldType]:
        if not isinstance(self.result, str):
            return self.result(arguments)
        is_long = self.result in NUMBERS and any(
            each.type.long for each in arguments if each.type.name in NUMBERS
        )
        return FieldType(self.result, is_long), FieldType(self.item)


def _as_shown(parameter: inspect.Parameter) -> str:
    if parameter.kind is parameter.VAR_POSITIONAL:
        return f"{parameter.name}..."
    return parameter.name if parameter.default is parameter.empty else f"{parameter.name}?"


def function(
    gives: str | Gives, examples: dict[str, Any], **traits: Any
) -> Callable[[Callable[..., Any]], Function]:
    return partial(Function, result=gives, examples=examples, **traits)


def as_the_first(arguments: Sequence[Term]) -> tuple[FieldType, FieldType]:
    return arguments[0].type, arguments[0].item


def as_its_items(arguments: Sequence[Term]) -> tuple[FieldType, FieldType]:
    return arguments[0].item, EMPTY
