"""Steps that take an event's lists and objects apart, or leave only some of it."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from typing import Any, Literal, Self

from pydantic import Field as Option
from pydantic import model_validator

from agent.errors import Misfit, shown
from agent.limits import Limits
from agent.pipeline.abilities import MovesFields
from agent.pipeline.batch import Batch, Exploded, GrowthAllowance
from agent.pipeline.expressions.terms import size_of
from agent.pipeline.step import Action, Environment, Example, Name, Texts
from agent.schema import Field, FieldType, Schema
from agent.schema.model import is_in
from agent.schema.paths import Key, Path, path_text
from agent.values.jsontext import Event, copy_of

_AN_EVENT = 100  # characters that even an empty one counts as, for the memory that it takes


class Explode(MovesFields):
    """Makes one event of each item of a list. The item takes the list's place.

    If one of them fails later, the record fails, and none comes out.
    """

    kind = "explode"
    examples = [
        Example(
            {"field": "tags"}, {"n": 1, "tags": ["a", "b"]}, [{"n": 1, "tags": "a"}, {"n": 1, "tags": "b"}]
        ),
        Example({"field": "tags"}, {"n": 1, "tags": []}, {"n": 1, "tags": None}),
    ]

    field: Name = Option(description="The field that holds the list.")
    index: Name | None = Option(default=None, description="A field for the item's place, from 0.")
    empty: Literal["keep", "drop"] = Option(
        default="keep",
        description="What becomes of an event whose list is empty. If it is kept, the field is null.",
    )

    @model_validator(mode="after")
    def _is_one_list(self) -> Self:
        if None in Field(self.field).keys:
            raise ValueError("field must name one list, without [*]. For lists in a list, explode twice")
        return self

    @property
    def needs(self) -> list[str]:
        return [self.field]

    def schema_after(self, schema: Schema, environment: Environment) -> Schema:
        path = schema.path(self.field)
        items = (*path, None)
        fields = {
            path + other[len(items) :] if is_in(other, items) else other: kind
            for other, kind in schema.fields.items()
        }
        if path in fields and items not in schema.fields:
            has_objects = any(is_in(other, items) for other in schema.fields)
            fields[path] = FieldType("object") if has_objects else schema.unlisted
        schema = replace(schema, fields=fields)
        return schema.with_value(self.index, FieldType("integer")) if self.index else schema

    def start(self, schema: Schema, environment: Environment) -> Action:
        if not schema.unknown and schema.type_of(self.field).name not in ("list", "mixed", "empty"):
            raise Misfit(f"{self.field} is no list. To make one of text, set it to split(...) first")
        source, limits = Field(self.field), environment.limits

        def run(batch: Batch) -> None:
            made: Counter[int] = Counter()
            records = iter(batch.records)

            def explode(event: Event) -> list[Event]:
                record = next(records)
                if batch.provenance.is_masked:
                    batch.ledger.exploded.setdefault(record, []).append(Exploded(copy_of(event), source))
                events = self._exploded(
                    event, source, limits.max_emits - made[record], limits, batch.ledger.growth
                )
                made[record] += len(events)
                return events

            pairs = zip(batch.each(explode), batch.origins, strict=True)
            placed = [(event, origin) for events, origin in pairs for event in events or ()]
            batch.replace([event for event, _ in placed], [origin for _, origin in placed])

        return run

    def _exploded(
        self, event: Event, source: Field, most: int, limits: Limits, growth: GrowthAllowance
    ) -> list[Event]:
        if (items := source.get(event)) is None:
            return [event]
        if not isinstance(items, list):
            raise Misfit.of_value(items, "is no list").after(f"{self.field}: ")
        _put_at(source, event, None)
        if not items:
            return [event] if self.empty == "keep" else []
        if len(items) > most:
            raise Misfit.without_values(f"{self.field} has too many items. {limits.describe('max_emits')}")
        growth.take((len(items) - 1) * (size_of(event) + _AN_EVENT))
        events = [copy_of(event) for _ in items]
        index = Field(self.index) if self.index else None
        for place, (copy, item) in enumerate(zip(events, items, strict=True)):
            _put_at(source, copy, item)
            if index:
                index.put(copy, place, False, "index")
        return events


def _put_at(field: Field, event: Event, value: Any) -> None:
    holder, key = field.slots(event)[0]
    holder[key] = value


class Flatten(MovesFields):
    """Replaces objects with their fields, under joined names. Lists stay whole. A taken name fails the record."""

    kind = "flatten"
    examples = [
        Example({}, {"user": {"id": 1, "geo": {"town": "Leeds"}}}, {"user_id": 1, "user_geo_town": "Leeds"})
    ]

    separator: Name = Option(default="_", description="Text to put between the names.")
    fields: Texts = Option(
        default=[], description="The objects to flatten, at the top of the event; by default, all."
    )

    @model_validator(mode="after")
    def _are_at_the_top(self) -> Self:
        if any(Field(address).name is None for address in self.fields):
            raise ValueError("fields must be at the top of the event")
        return self

    @property
    def needs(self) -> list[str]:
        return self.fields

    @property
    def _names(self) -> set[str | None]:
        return {Field(address).name for address in self.fields}

    def schema_after(self, schema: Schema, environment: Environment) -> Schema:
        names, parents = self._names, {path[:-1] for path in schema.fields if isinstance(path[-1], str)}
        fields: dict[Path, FieldType] = {}
        for path, kind in schema.fields.items():
            depth = path.index(None) if None in path else len(path)
            if names and path[0] not in names:
                fields[path] = kind
            elif kind.name != "object" or depth < len(path):
                fields[self.separator.join(map(str, path[:depth])), *path[depth:]] = kind
            elif path not in parents:
                schema = schema.with_unknown(f"the fields inside {path_text(path)} are not in its shape")
                schema = replace(schema, has_loose_pieces=schema.has_loose_pieces or kind.holds_pieces)
        return replace(schema, fields=fields)

    def start(self, schema: Schema, environment: Environment) -> Action:
        names = self._names

        def flatten(event: Event) -> None:
            entries: list[tuple[str, Any]] = []
            for name, value in event.items():
                is_wanted = type(value) is dict and (not names or name in names)
                entries += self._leaves(name, value) if is_wanted else [(name, value)]
            event.clear()
            event.update(entries)
            if len(event) < len(entries):
                taken = Counter(name for name, _ in entries).most_common(1)[0][0]
                advice = "choose another separator"
                raise Misfit(
                    f"two fields would be called {shown(taken)}; {advice}",
                    f"two fields would have one name; {advice}",
                )

        return lambda batch: batch.each(flatten)

    def _leaves(self, name: str, value: Any) -> Iterator[tuple[str, Any]]:
        if type(value) is dict and value:
            for key, item in value.items():
                yield from self._leaves(name + self.separator + key, item)
        else:
            yield name, value


_Wanted = dict[Key, "_Wanted | None"]
"""For each key, what is wanted of its value; None for all of it."""


class Keep(MovesFields):
    """Removes all fields but some. They stay in the event's order."""

    kind = "keep"
    examples = [
        Example(
            {"fields": ["n", "user.id"]},
            {"n": 1, "line": "a", "user": {"id": 7, "key": "k"}},
            {"n": 1, "user": {"id": 7}},
        )
    ]

    fields: Texts = Option(min_length=1, description="The fields to keep.")

    @model_validator(mode="after")
    def _names_no_single_item(self) -> Self:
        if any(isinstance(key, int) for address in self.fields for key in Field(address).keys):
            raise ValueError("write [*] for the items of a list. To keep one item, set a field to it first")
        return self

    @property
    def needs(self) -> list[str]:
        return self.fields

    def schema_after(self, schema: Schema, environment: Environment) -> Schema:
        kept = list(map(schema.path, self.fields))
        fields = {
            path: kind
            for path, kind in schema.fields.items()
            if any(is_in(path, each) or is_in(each, path) for each in kept)
        }
        return replace(schema, fields=fields)

    def start(self, schema: Schema, environment: Environment) -> Action:
        paths = [path for address in self.fields for path in (Field(address).keys, (address,))]
        wanted = _tree(paths) or {}
        return lambda batch: batch.replace([_only(event, wanted) for event in batch.events], batch.origins)


def _tree(paths: list[Path]) -> _Wanted | None:
    if () in paths:
        return None
    return {key: _tree([path[1:] for path in paths if path[0] == key]) for key in {path[0] for path in paths}}


def _only(value: Any, wanted: _Wanted | None) -> Any:
    if wanted is None or value is None:
        return value
    if isinstance(value, list):
        return [_only(item, wanted[None]) for item in value if _may_hold(item, wanted[None])]
    return {
        key: _only(item, wanted[key])
        for key, item in value.items()
        if key in wanted and _may_hold(item, wanted[key])
    }


def _may_hold(value: Any, wanted: _Wanted | None) -> bool:
    """Whether a value could hold what is wanted of it. Text in place of an object cannot, and so is removed."""
    return (
        wanted is None
        or value is None
        or isinstance(value, dict)
        or (isinstance(value, list) and None in wanted)
    )
