"""What a part of an expression is built into, and the kinds of value that a function or an operator takes."""

from collections.abc import Callable, Collection, Sequence
from contextvars import ContextVar
from dataclasses import dataclass
from functools import reduce
from typing import Any, NamedTuple

from agent.errors import Misfit, shown
from agent.schema import FieldType
from agent.schema.model import EMPTY, WRITTEN_AS_TEXT
from agent.schema.paths import Path
from agent.values import jsontext
from agent.values.jsontext import Event, type_name

Evaluate = Callable[[Event], Any]

LARGEST_VALUE = 1_000_000  # characters
LARGEST_REPEAT = 10_000

NUMBERS, TEXTS = ("integer", "decimal"), WRITTEN_AS_TEXT
UNKNOWN = ("mixed", "empty")
VARIES: Any = object()

REASON: ContextVar[str | None] = ContextVar("reason", default=None)
"""Why the event in hand failed the `try` that it has come through."""

_IN_WORDS = {
    "integer": "a number",
    "decimal": "a number",
    "boolean": "a boolean",
    "list": "a list",
    "object": "an object",
    "date": "a date",
    "time": "a time of day",
    "timestamp": "a time with no offset",
    "instant": "a time",
}


class Term(NamedTuple):
    evaluate: Evaluate
    type: FieldType
    """The type that the schema leads us to expect. `evaluate` never counts on it."""
    item: FieldType = EMPTY
    """The type to expect of a list's items."""
    value: Any = VARIES
    """The term's value, if that is the same for every event."""
    path: Path = ()
    """The field's path, if the term is just a field."""

    def may_be(self, types: Collection[str]) -> bool:
        return self.type.name in types or self.type.name in UNKNOWN


def constant(value: Any) -> Term:
    item = reduce(FieldType.widened, value, EMPTY) if isinstance(value, list) else EMPTY
    return Term(lambda event: value, EMPTY.widened(value), item, value)


def in_words(type_: str) -> str:
    return _IN_WORDS.get(type_, "text")


@dataclass(frozen=True)
class Kind:
    words: str
    types: tuple[str, ...]
    """The types that a value may have, as a schema names them."""
    convert: Callable[[Any], Any] | None = None
    is_written: bool = False
    """Whether the value must be written in the expression itself, as data may not bring one."""

    def take(self, value: Any) -> Any:
        if (found := type_name(type(value))) not in self.types:
            raise self.refusal(shown(value), found)
        return self.convert(value) if self.convert else value

    def refusal(self, subject: str, found: str) -> Misfit:
        words = "a decimal" if found == "decimal" and "integer" in self.types else in_words(found)
        fault = f"is {words}, not {self.words}" + ("; convert it first" if found == "text" else "")
        return Misfit.about(subject, "a value", fault)


def size_of(value: Any) -> int:
    """A value's size in characters. A list may hold one large value many times, so it is measured as written."""
    if isinstance(value, str):
        return len(value)
    if isinstance(value, list):
        return sum(map(size_of, value)) + len(value) + 1
    return len(jsontext.encode(value)) if isinstance(value, dict) else len(str(value))


def check_size(size: int, largest: int = LARGEST_VALUE) -> None:
    if size > largest:
        raise Misfit.without_values(f"the result would have more than {largest:,} characters")


def either(terms: Sequence[Term]) -> tuple[FieldType, FieldType]:
    """The type that holds the value of any of these terms, and the same for their items."""
    types, items = [term.type for term in terms], [term.item for term in terms]
    return reduce(FieldType.either, types, EMPTY), reduce(FieldType.either, items, EMPTY)
