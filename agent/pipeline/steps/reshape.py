"""Steps that add, rename and remove fields."""

from functools import reduce
from typing import Self

from pydantic import Field as Option
from pydantic import model_validator

from agent.errors import Misfit
from agent.pipeline.abilities import Removes, Renames
from agent.pipeline.batch import Batch
from agent.pipeline.step import Action, Environment, Example, Name, Overwrite, Step, Texts
from agent.schema import TEXT, FieldType, Schema
from agent.schema.paths import Field, add, path_text
from agent.values.jsontext import Event


class Rename(Renames):
    """Gives a field another name. A field at the top of the event keeps its place."""

    kind = "rename"
    examples = [
        Example({"field": "lat", "as": "latitude"}, {"lat": 51.5, "n": 1}, {"latitude": 51.5, "n": 1})
    ]

    field: Name = Option(description="The field to rename.")
    as_: Name = Option(alias="as", description="The field's new name.")
    overwrite: Overwrite = False

    @property
    def needs(self) -> list[str]:
        return [self.field]

    @property
    def renames(self) -> dict[str, str]:
        return {self.as_: self.field}

    def schema_after(self, schema: Schema, environment: Environment) -> Schema:
        return schema.renamed(self.field, self.as_)

    def start(self, schema: Schema, environment: Environment) -> Action:
        source, target = Field(self.field), Field(self.as_)

        def rename(event: Event) -> None:
            slots = source.slots(event)
            if not slots or source.keys == target.keys:
                return
            value, (holder, old) = source.get(event), slots[0]
            if holder is event and target.name is not None:
                add(event, {target.name: value}, self.overwrite, "as")
                renamed = {
                    target.name if key == old else key: item
                    for key, item in event.items()
                    if key != target.name
                }
                event.clear()
                event.update(renamed)
            else:
                _remove(source, event)
                target.put(event, value, self.overwrite)

        return lambda batch: batch.each(rename)


class RenameAll(Renames):
    """Gives several fields at the top of the event other names. Each keeps its place."""

    kind = "rename all"
    examples = [
        Example({"names": {"Paid Date": "paid_date"}}, {"Paid Date": "a", "n": 1}, {"paid_date": "a", "n": 1})
    ]

    names: dict[str, Name] = Option(min_length=1, description="Each old name, with the new one.")

    @model_validator(mode="after")
    def _are_distinct(self) -> Self:
        if len({*self.names, *self.names.values()}) < 2 * len(self.names):
            raise ValueError("each name, old or new, may stand only once")
        return self

    @property
    def needs(self) -> list[str]:
        return list(self.renames.values())

    @property
    def renames(self) -> dict[str, str]:
        return {path_text([new]): path_text([old]) for old, new in self.names.items()}

    def schema_after(self, schema: Schema, environment: Environment) -> Schema:
        for new, old in self.renames.items():
            schema = schema.renamed(old, new)
        return schema

    def start(self, schema: Schema, environment: Environment) -> Action:
        def rename(event: Event) -> None:
            renamed = {self.names.get(name, name): value for name, value in event.items()}
            if len(renamed) < len(event):
                taken = next(new for old, new in self.names.items() if old in event and new in event)
                raise Misfit.without_values(f"the event has a field {taken!r} already")
            event.clear()
            event.update(renamed)

        return lambda batch: batch.each(rename)


class FileName(Step):
    """Adds the name of the file that the event is from, or null if it has none; and if asked, its line."""

    kind = "file name"
    examples = [Example({"as": "file"}, {"n": 1}, {"n": 1, "file": None})]

    as_: Name = Option(default="file", alias="as", description="The field for the file's name.")
    line: Name | None = Option(
        default=None,
        description="A field for [the line](formats.md#lines) on which the event's record starts.",
    )
    overwrite: Overwrite = False

    @property
    def needs(self) -> list[str]:
        return []

    def schema_after(self, schema: Schema, environment: Environment) -> Schema:
        schema = schema.with_field(self.as_, TEXT)
        return schema.with_field(self.line, FieldType("integer")) if self.line else schema

    def start(self, schema: Schema, environment: Environment) -> Action:
        name_field, line_field = Field(self.as_), self.line and Field(self.line)

        def run(batch: Batch) -> None:
            batch.each(lambda event: name_field.put(event, batch.provenance.name, self.overwrite))
            if line_field:
                lines = map(batch.ledger.line_of, batch.records)
                batch.each(lambda event: line_field.put(event, next(lines), self.overwrite))

        return run


class Drop(Removes):
    """Removes fields from the event."""

    kind = "drop"
    examples = [
        Example(
            {"fields": ["line", "user.key"]},
            {"line": "a", "user": {"id": 1, "key": "k"}},
            {"user": {"id": 1}},
        )
    ]

    fields: Texts = Option(min_length=1, description="The fields to remove.")

    @property
    def needs(self) -> list[str]:
        return self.fields

    def schema_after(self, schema: Schema, environment: Environment) -> Schema:
        return reduce(Schema.without, self.fields, schema)

    def start(self, schema: Schema, environment: Environment) -> Action:
        fields = [Field(text) for text in self.fields]

        def drop(event: Event) -> None:
            for field in fields:
                _remove(field, event)

        return lambda batch: batch.each(drop)


def _remove(field: Field, event: Event) -> None:
    for holder, key in reversed(field.slots(event)):
        del holder[key]
