"""Adding the values inside a log's messages."""

from collections.abc import Iterable
from functools import lru_cache
from typing import Any, Literal

from pydantic import Field as Option

from agent.errors import Misfit
from agent.pipeline.abilities import HasTemplates
from agent.pipeline.batch import Batch
from agent.pipeline.step import Action, Environment, Example, Name, Texts
from agent.schema import Field, FieldType, Schema
from agent.values.columns import Columns
from agent.values.jsontext import Event
from agent.values.messages.continuation import message_lines
from agent.values.messages.names import free_name
from agent.values.messages.numbered import NUMBERED
from agent.values.messages.params import add_line
from agent.values.messages.roles import Roles
from agent.values.messages.templates import Templates, compile_templates
from agent.values.text.linepattern import without_colours
from agent.values.text.pairs import read_pairs


class Params(HasTemplates):
    """Adds the [values inside a message](messages.md), typed, as one object. No message fails."""

    kind = "params"
    examples = [
        Example(
            {"templates": ["moved %{part} to shelf %{shelf:number}"]},
            {"message": "moved bolts to shelf 4"},
            {"message": "moved bolts to shelf 4", "params": {"part": "bolts", "shelf": 4}},
        )
    ]

    field: Texts = Option(
        default=["message"],
        min_length=1,
        description="The message, or several fields of which the first with text is.",
    )
    unless: dict[Name, Name] = Option(
        default={},
        description="For such a field, another whose value shows that it has been taken apart already.",
    )
    pairs: bool = Option(
        default=True,
        description="Whether pairs are read too. If not, only the text before the first pair is.",
    )
    naming: Literal["roles", "numbered"] = Option(
        default="numbered",
        description="`roles` is what the scrutinizer suggests. `numbered` keeps the names of release 0.2.0.",
    )
    addresses: dict[Name, Name] = Option(
        default={}, description="With `roles`: for a name of addresses, the one to give them in its place."
    )
    text: Texts = Option(default=[], description="With `roles`: the names whose digits stay text.")
    templates: Texts = Option(
        default=[], description="To try in order. A message that fits none is read without."
    )
    as_: Name = Option(
        default="params",
        alias="as",
        description="The field for the values. `_2` is added where an event has it.",
    )

    @property
    def needs(self) -> list[str]:
        return self.field

    @property
    def compiled(self) -> Templates:
        roles = _roles(tuple(self.addresses.items()), tuple(self.text))
        return compile_templates(tuple(self.templates), roles if self.naming == "roles" else NUMBERED)

    def schema_after(self, schema: Schema, environment: Environment) -> Schema:
        return schema.with_field(self.as_, FieldType("object", holds_pieces=True))

    def lines(self, events: list[Event]) -> list[str]:
        return lines_of(self.messages(Batch(events, [])))

    def widened(self, suggested: dict[str, Any]) -> dict[str, Any] | None:
        return {"templates": self.templates + suggested["templates"]}

    def messages(self, batch: Batch) -> list[Any]:
        """Each event's message, or None where the event has none."""
        found: list[Any] = []
        for name in self.field:
            texts = batch.column(Field(name))
            if name in self.unless:
                marks = batch.column(Field(self.unless[name]))
                texts = [text if mark is None else None for text, mark in zip(texts, marks, strict=True)]
            found = [one or other for one, other in zip(found, texts, strict=True)] if found else texts
        return found if self.pairs else [read_pairs(text)[1] if type(text) is str else None for text in found]

    def start(self, schema: Schema, environment: Environment) -> Action:
        templates, name = self.compiled, self.as_
        if len(Field(name).keys) > 1:
            raise Misfit("as must name a field at the top of the event")
        if self.naming != "roles" and (self.addresses or self.text):
            raise Misfit("addresses and text need naming: roles")

        def run(batch: Batch) -> None:
            found = [
                params_of(text, templates) if type(text) is str else None for text in self.messages(batch)
            ]
            if isinstance(batch.held, Columns) and name not in batch.held.by_name and None not in found:
                batch.replace(Columns(batch.held.by_name | {name: found}), batch.origins)
                return
            for event, params in zip(batch.events, found, strict=True):
                if params is not None:
                    event[free_name(name, event) if name in event else name] = params

        return run


@lru_cache(maxsize=32)
def _roles(addresses: tuple[tuple[str, str], ...], text: tuple[str, ...]) -> Roles:
    """The same `Roles` object for the same options, as the templates that are compiled for it are cached."""
    return Roles(dict(addresses), text)


def lines_of(messages: Iterable[Any]) -> list[str]:
    return [
        line for text in messages if isinstance(text, str) for line in message_lines(without_colours(text))
    ]


def params_of(message: str, templates: Templates) -> dict[str, Any]:
    if message.isprintable():  # one line, with no colours
        return templates.params(message.strip())
    params: dict[str, Any] = {}
    for line in lines_of([message]):
        add_line(params, templates.params(line), templates.naming)
    return params
