"""Giving events the fields of a target, and holding them to it."""

from functools import lru_cache
from typing import Any, Self

from pydantic import Field as Option
from pydantic import model_validator

from agent.errors import Misfit
from agent.pipeline.abilities import MovesFields, Relocates, WantsText
from agent.pipeline.batch import Batch
from agent.pipeline.step import Action, Environment, Example, Name
from agent.pipeline.steps.mapping.filler import ABSENT, Filler, value_at
from agent.pipeline.steps.mapping.rule import Rule
from agent.pipeline.steps.mapping.schemas import UNMAPPED, mapped_schema
from agent.schema import Field, Schema
from agent.schema.model import is_in, parents_of
from agent.schema.names import name_key
from agent.schema.paths import Path, path_text
from agent.values.jsontext import Event

_FORMS_REMEMBERED = 256


class Map(MovesFields, Relocates, WantsText):
    """Gives the event the fields of a [target](targets.md), and puts all its others under `unmapped`."""

    kind = "map"
    examples = [
        Example(
            {
                "fields": {
                    "source.ip": {"from": "client", "type": "ip"},
                    "code": {"from": "n", "type": "text"},
                }
            },
            {"client": "192.0.2.7", "n": 12, "ms": 40},
            {"source": {"ip": "192.0.2.7"}, "code": "12", "unmapped": {"ms": 40}},
        )
    ]

    fields: dict[Name, Rule] = Option(
        description="Each field of the target, with [its rule](targets.md#the-map-step)."
    )
    add_column: bool = Option(
        default=True,
        description="Whether a table that exists gets a column `unmapped`. If not, that goes into its `_extra` if it "
        "has one. Otherwise known fields are left out, and a record with a new one fails.",
    )

    @model_validator(mode="after")
    def _are_distinct_places(self) -> Self:
        paths = [Field(name).keys for name in self.fields]
        parents = {parent for path in paths for parent in parents_of(path)}
        for name, path in zip(self.fields, paths, strict=True):
            if path[0] == UNMAPPED or Field(name).is_in_a_list:
                raise ValueError(
                    f"{name} cannot be a field of the target, as it is in {UNMAPPED} or in a list"
                )
            if path in parents or paths.count(path) > 1:
                raise ValueError(f"{name} is the place of another of the fields too")
        if every_item := [each for each in self.needs if None in Field(each).keys]:
            raise ValueError(
                f"{every_item[0]} is several values. Explode the list first, or set a field to them"
            )
        return self

    @property
    def needs(self) -> list[str]:
        return list(dict.fromkeys(each for rule in self.fields.values() for each in rule.reads))

    def addresses_before(self, address: str) -> list[str]:
        path = Field(address).keys
        if path[0] == UNMAPPED:
            return [path_text(path[1:])] if path[1:] else []
        return [
            each
            for name, rule in self.fields.items()
            if is_in(Field(name).keys, path)
            for each in rule.sources
        ]

    def wants_as_written(self, address: str) -> bool:
        return any(
            address in rule.sources or (rule.by_name and name_key(address) == name_key(name))
            for name, rule in self.fields.items()
            if rule.type == "text"
        )

    def schema_after(self, schema: Schema, environment: Environment) -> Schema:
        return mapped_schema(schema, self.fields, self.add_column)

    def start(self, schema: Schema, environment: Environment) -> Action:
        fillers = [(name, Field(name).keys, Filler(rule, schema)) for name, rule in self.fields.items()]
        required = [
            (Field(name).keys, Field(rule.required_in).keys if rule.required_in else (), rule)
            for name, rule in self.fields.items()
            if rule.required or rule.required_in
        ]

        awaited = {name_key(name): name for name, rule in self.fields.items() if rule.by_name}

        @lru_cache(_FORMS_REMEMBERED)
        def namesakes_among(keys: tuple[str, ...]) -> dict[str, str]:
            """Where each awaited field would be: under another spelling at the top, or in its own place."""
            spelt = {awaited[name_key(key)]: path_text([key]) for key in keys if name_key(key) in awaited}
            return {name: name for name in awaited.values() if Field(name).keys[0] in keys} | spelt

        def mapped(event: Event, masks: bool) -> Event:
            namesakes = namesakes_among(tuple(event)) if awaited else {}
            result: Event = {}
            taken: list[Path] = []
            for name, path, filler in fillers:
                try:
                    if (value := filler.value_in(event, namesakes.get(name), taken, masks)) is not ABSENT:
                        _put(path, value, result)
                except Misfit as misfit:
                    raise misfit.after(f"{name}: ") from None
            for path, holder, rule in required:
                _require(path, holder, rule, result)
            for path in taken:
                _remove(path, event)
            return result | {UNMAPPED: event} if event else result

        def run(batch: Batch) -> None:
            results = batch.each(lambda event: mapped(event, batch.provenance.is_masked))
            batch.replace([result or {} for result in results], batch.origins)

        return run


def _put(path: Path, value: Any, event: Any) -> None:
    for key in path[:-1]:
        event = event.setdefault(key, {})
    event[path[-1]] = value


def _require(path: Path, holder: Path, rule: Rule, result: Event) -> None:
    """Fail an event that lacks a required field, unless it also lacks `holder`, the object that requires it."""
    if value_at(path, result) is not ABSENT or value_at(holder, result) is ABSENT:
        return
    if not rule.nullable:
        why = (
            f"the record has no value in {' or '.join(rule.sources)}" if rule.sources else "it has no source"
        )
        raise Misfit.without_values(f"{path_text(path)} is required, and {why}")
    _put(path, None, result)


def _remove(path: Path, holder: Any) -> None:
    """An object goes with its last field. What is in a list stays, so that the other items keep their places."""
    key = path[0]
    if type(holder) is not dict or key not in holder:
        return
    if len(path) > 1:
        _remove(path[1:], holder[key])
    if len(path) == 1 or holder[key] == {}:
        del holder[key]
