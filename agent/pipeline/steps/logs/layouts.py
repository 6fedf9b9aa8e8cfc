"""Taking apart a feed whose records are in several layouts."""

from collections.abc import Callable, Mapping
from typing import Any, Literal, NamedTuple, Self

from pydantic import BaseModel, ConfigDict, model_validator
from pydantic import Field as Option

from agent.errors import Misfit, PipelineError, attempt, did_you_mean
from agent.formats.logs.groups import has_a_level
from agent.pipeline.abilities import RunsPlugins, Unpacks
from agent.pipeline.batch import Batch
from agent.pipeline.expectation import Expectation
from agent.pipeline.step import Action, Environment, Example, Name, Overwrite, Texts
from agent.pipeline.steps.unpack import beside, guarded
from agent.plugins import Registry
from agent.schema import Field, Schema
from agent.schema.paths import add
from agent.values.jsontext import Event, as_text
from agent.values.messages.names import free_name
from agent.values.text.linepattern import compile_pattern

_NO_LAYOUT = "the text is in none of the layouts"


class _Way(NamedTuple):
    name: str
    sender: str | None
    read: Callable[[str], Event | None]
    """Gives a text's parts, or None if the text is in another layout."""


class LayoutOptions(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, strict=True)

    name: Name = Option(description="What events in this layout are marked with.")
    pattern: Texts = Option(default=[], description="A [pattern](#patterns), or several to try in order.")
    tokenizer: str | None = Option(default=None, description="Instead, the full name of a tokenizer class.")
    recognizer: str | None = Option(
        default=None, description="With a tokenizer: the recognizer that says which lines are for it."
    )
    rename: dict[Name, Name] = Option(default={}, description="Other names for some of a tokenizer's parts.")
    sender: str | None = Option(
        default=None, description="If given, it is only for events with this in `by`."
    )

    @model_validator(mode="after")
    def _one_way(self) -> Self:
        if bool(self.pattern) == bool(self.tokenizer) or (self.pattern and (self.recognizer or self.rename)):
            raise ValueError("give either a pattern, or a tokenizer with perhaps its recognizer and rename")
        return self

    def ways(self, registry: Registry) -> tuple[list[_Way], list[_Way]]:
        """The ways that are sure of a line, and the lenient ways to try once no layout is sure."""
        if not self.tokenizer:
            return [_Way(self.name, self.sender, compile_pattern(text).read) for text in self.pattern], []
        tokenize = guarded(registry.tokenizer(self.tokenizer))

        def decode(text: str) -> Event:
            return _renamed(tokenize(text) or {}, self.rename)

        def tried(text: str) -> Event | None:
            parts = attempt(decode, text)
            return None if parts is Misfit else parts or None

        if self.recognizer is None:
            return [_Way(self.name, self.sender, tried)], []
        if (recognizer := registry.recognizers.get(self.recognizer)) is None:
            hint = did_you_mean(self.recognizer, registry.recognizers)
            raise PipelineError(f"there is no recognizer {self.recognizer!r}.{hint}")

        def recognised(text: str) -> Event | None:
            return decode(text) if registry.passes(recognizer, text.partition("\n")[0].strip()) else None

        lenient = _Way(self.name, self.sender, lambda text: None if has_a_level(text) else tried(text))
        return [_Way(self.name, self.sender, recognised)], [lenient] * recognizer.whole_lines


class Layouts(Unpacks, RunsPlugins):
    """Takes a field apart by the first of several [layouts](logs.md#several-layouts) that fits, and says which."""

    kind = "layouts"
    examples = [
        Example(
            {
                "layouts": [
                    {"name": "json", "tokenizer": "agent.tokenizers.JsonDecoder"},
                    {"name": "plain", "pattern": "%{level:level} %{message}"},
                ]
            },
            {"line": "WARN slow"},
            {"line": "WARN slow", "layout": "plain", "level": "WARN", "message": "slow"},
        )
    ]

    field: Name = Option(default="line", description="The field to take apart.")
    layouts: list[LayoutOptions] = Option(
        min_length=1, description="To try in order. Several may have one name."
    )
    by: Name | None = Option(default=None, description="The field that names the sender, such as `program`.")
    as_: Name = Option(default="layout", alias="as", description="The field for the layout's name.")
    others: Literal["fail", "keep"] = Option(
        default="fail", description="What becomes of an event whose field is in none of them."
    )
    overwrite: Overwrite = False

    @model_validator(mode="after")
    def _knows_its_senders(self) -> Self:
        if not self.by and any(layout.sender for layout in self.layouts):
            raise ValueError("a layout has a sender, so give by: the field that names it")
        return self

    @property
    def needs(self) -> list[str]:
        return [self.field, self.by] if self.by else [self.field]

    def schema_after(self, schema: Schema, environment: Environment) -> Schema:
        patterns = [compile_pattern(text) for layout in self.layouts for text in layout.pattern]
        names = [self.as_, *(name for pattern in patterns for name in pattern.names)]
        seen = schema.type_of(self.field).parts.fields
        schema = schema.with_added(seen, self.overwrite, self.field).with_text_parts(self.field, names, False)
        if not seen and any(layout.tokenizer for layout in self.layouts):
            return schema.with_unknown(
                f"the tokenizers of its layouts did not run on {self.field} in its sample"
            )
        return schema

    def with_layouts(self, added: list[dict[str, Any]]) -> dict[str, Any] | None:
        options = self.model_dump(exclude_unset=True, by_alias=True)
        return {self.kind: options | {"layouts": options["layouts"] + added}}

    def decoder(self, environment: Environment) -> Callable[[Any, Any], Event | None]:
        """A function that gives the parts of a value, given the value and its sender."""
        sure, lenient = zip(*(layout.ways(environment.registry) for layout in self.layouts), strict=True)
        ways = [way for some in (*sure, *lenient) for way in some]
        own = {self.as_} if self.overwrite else {self.as_, self.field}

        def decode(value: Any, sender: Any) -> Event | None:
            text = as_text(value).strip()
            for name, only_for, read in ways if text else ():
                if only_for in (None, sender) and (parts := read(text)) is not None:
                    clashes = {key: free_name(key, parts) for key in own if key in parts}
                    return {self.as_: name, **_renamed(parts, clashes)}
            if self.others == "fail":
                raise Misfit.without_values(_NO_LAYOUT)
            return None

        return decode

    def start(self, schema: Schema, environment: Environment) -> Action:
        source, decode = Field(self.field), self.decoder(environment)
        by = Field(self.by) if self.by else None
        seen = schema.type_of(self.field).parts.fields
        # No two layouts have the same parts.
        expected = Expectation(seen) if seen and len(self.layouts) == 1 else None

        def unpack(event: Event) -> None:
            if (value := source.get(event)) is not None and (parts := decode(value, by and by.get(event))):
                if expected:
                    expected.hold(parts)
                if seen and not self.overwrite:
                    parts = beside(event, parts, seen)
                add(event, parts, self.overwrite, "rename")

        def run(batch: Batch) -> None:
            batch.each(unpack)

        return run


def _renamed(parts: Event, names: Mapping[str, str]) -> Event:
    if not names:
        return parts
    renamed = {names.get(key, key): value for key, value in parts.items()}
    if len(renamed) < len(parts):
        raise Misfit.without_values("the text has a part with the name that rename gives to another")
    return renamed
