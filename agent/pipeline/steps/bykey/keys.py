"""What the steps that work by key share: their options, and the key of an event."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Annotated, Any

from pydantic import Field as Option

from agent.errors import Misfit
from agent.pipeline.abilities import NeedsNeighbours
from agent.pipeline.batch import Batch
from agent.pipeline.step import Environment, Texts
from agent.schema import Field, FieldType, Schema
from agent.schema.model import Borrowed
from agent.schema.paths import path_text
from agent.values.columns import are_texts
from agent.values.comparing import canonical
from agent.values.jsontext import Event, copy_of

MOST_KEYS = 100_000

By = Annotated[
    Texts,
    Option(description="The fields whose values make an event's key. With none, all events have one key."),
]
MaxKeys = Annotated[
    int, Option(gt=0, le=10_000_000, description="The most keys. A record with one more fails.")
]

_NEVER_TEXT = ("integer", "decimal", "boolean", "date", "time", "timestamp", "instant")


class ByKey(NeedsNeighbours):
    def cluster_problem(self, environment: Environment) -> str | None:
        return (
            f"The step {self.kind} must see all of a key's events in their order, "
            "and a cluster would part them between its workers. Run without --cluster."
        )


class Keys:
    def __init__(self, by: list[str], schema: Schema) -> None:
        for address in by:
            if Field(address).is_in_a_list:
                raise Misfit(
                    f"by: {address!r} is in a list. Explode the list first, or set a field to the item"
                )
        refuse_hidden(by, schema)
        self._by, self._schema = by, schema
        self._fields = [Field(address) for address in by]
        self.paths = list(map(schema.path, by))
        self._targets = [Field(path_text(path)) for path in self.paths]

    def of(self, batch: Batch) -> list[str]:
        """Gives each event a text that is the same for equal keys. A missing value counts as null."""
        columns = [_texts_of(batch.column(field)) for field in self._fields]
        if len(columns) == 1:
            return columns[0]
        return list(map(",".join, zip(*columns, strict=True))) if columns else [""] * len(batch)

    def of_event(self, event: Event) -> str:
        return self.of(Batch([event], [0]))[0]

    def values_at(self, batch: Batch, place: int) -> list[Any]:
        event = batch.held[place]
        return [copy_of(field.get(event)) for field in self._fields]

    def as_event(self, values: list[Any]) -> Event:
        """Gives an event with the key's fields alone, where the step's input had them."""
        event: Event = {}
        for target, value in zip(self._targets, values, strict=True):
            target.put(event, copy_of(value), overwrite=True)
        return event

    def added_to(self, after: Schema, step: str) -> Schema:
        """Adds the key's fields to the schema of the events that a step makes."""
        for address, target in zip(self._by, self._targets, strict=True):
            after = with_copy_of(address, self._schema, target.text, after)
            # Many events share it, and each of them may have another value to hide.
            after = with_borrowed(address, step, self._by, after)
        return after


def _texts_of(values: list[Any]) -> list[str]:
    # A dict would take true for 1.
    if not (are_texts(values) or set(map(type, values)) <= {str, int, type(None)}):
        return list(map(canonical, values))
    known = {value: canonical(value) for value in set(values)}
    return list(map(known.__getitem__, values))


def refuse_hidden(addresses: Iterable[str], schema: Schema) -> None:
    for address in addresses:
        if schema.path(address) in schema.hidden:
            raise Misfit(
                f"a mask has given different values of {address!r} the same text, so they cannot be told apart. "
                "Mask it with method: hash, or after this step"
            )


def type_of(address: str, schema: Schema) -> FieldType:
    return schema.value_type(schema.listed_path(address))


def with_copy_of(address: str, schema: Schema, target: str, after: Schema) -> Schema:
    """Adds to `after` a field with the type that `address` has in `schema`."""
    return after.with_value(target, type_of(address, schema)).with_insides(target, schema, address)


def with_borrowed(address: str, step: str, by: list[str], schema: Schema) -> Schema:
    """Marks a field that gets its values from other events of the key, which a later mask must know."""
    borrowed = Borrowed(address, step, tuple(by), type_of(address, schema).name not in _NEVER_TEXT)
    return replace(schema, borrowed=schema.borrowed | {borrowed})
