"""Steps that rename and remove fields."""

from functools import reduce

from pydantic import Field as Option

from agent.pipeline.step import Action, Environment, Example, Name, Overwrite, Step, Texts
from agent.schema import Schema
from agent.schema.paths import Field, add
from agent.values.jsontext import Event


class Rename(Step):
    """Gives a field another name. A field at the top of the event keeps its place."""

    kind = "rename"
    examples = [
        Example({"field": "lat", "as": "latitude"}, {"lat": 51.5, "n": 1}, {"latitude": 51.5, "n": 1})
    ]

    field: Name = Option(description="The field to rename.")
    as_: Name = Option(alias="as", description="Its new name.")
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


class Drop(Step):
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
