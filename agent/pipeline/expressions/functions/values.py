"""Functions on any value."""

from typing import Annotated, Any

from agent.errors import Misfit
from agent.pipeline.expressions.functions.declaration import Anything, function
from agent.pipeline.expressions.terms import REASON, TEXTS, Evaluate, Kind, check_size, either
from agent.schema import Field
from agent.values.jsontext import as_text, type_name

Sized = Annotated[
    str | list[Any] | dict[str, Any], Kind("text, a list or an object", (*TEXTS, "list", "object"))
]


@function("mixed", {'field("items[*].qty")': [2, 1]})
def field(address: Annotated[str, Kind("the field's address", TEXTS, is_written=True)]) -> Any:
    """The field at any [address](pipelines.md#fields). With `[*]`, a list that has a value or None for each item."""
    raise Misfit("the field's address must be written out here, in quotes")  # or `path_in` would have read it


@function("boolean", {'has("items[0].qty")': True, 'has("note")': False}, is_lazy=True, reads_the_event=True)
def has(address: Annotated[str, Kind("the field's address", TEXTS, is_written=True)]) -> Evaluate:
    """Whether the event has that field, even if it is null."""
    slots = Field(address or "").slots
    return lambda event: bool(slots(event))


@function(either, {'coalesce(None, "EUR")': "EUR", "coalesce(0, 1)": 0}, is_lazy=True)
def coalesce(*values: Anything) -> Any:
    """The first value that is not None. The later ones are not worked out."""
    return next((found for value in values if (found := value()) is not None), None)


@function("text", {}, is_lazy=True)
def error() -> str | None:
    """In the `else` of a [`try`](steps.md#try), why the event failed."""
    return REASON.get()


@function("integer", {'len("bolt")': 4, "len([1, 2])": 2})
def len_(value: Sized) -> int:
    """How many characters, items or keys the value has."""
    return len(value)


@function("text", {"text(1.50)": "1.5", "text([1, True])": "[1,true]"})
def text(value: Anything) -> str:
    """Text as it is, and anything else as JSON."""
    written = as_text(value)
    check_size(0 if written is value else len(written))
    return written


@function("text", {"type_of(1.5)": "decimal", 'type_of("1.5")': "text"})
def type_of(value: Anything) -> str:
    """The value's type: `boolean`, `integer`, `decimal`, `text`, `list` or `object`."""
    return type_name(type(value))
