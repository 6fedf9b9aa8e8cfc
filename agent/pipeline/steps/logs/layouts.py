"""Taking apart a feed whose records are in several layouts."""

from collections.abc import Callable
from typing import Any, Literal, NamedTuple, Self

from pydantic import BaseModel, ConfigDict, model_validator
from pydantic import Field as Option

from agent.errors import Misfit, PipelineError, did_you_mean
from agent.pipeline.step import Action, Environment, Example, Name, Overwrite, Step, Texts
from agent.pipeline.steps.unpack import Decode, guarded, prefixed
from agent.plugins import Registry
from agent.schema import Field, Schema
from agent.values.jsontext import Event, as_text
from agent.values.linepattern import compile_pattern

_NO_LAYOUT = "the text is in none of the layouts"


class _Way(NamedTuple):
    name: str
    read: Callable[[str], Event | None]
    """None if the text is in another layout."""


class Layout(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, strict=True)

    name: Name = Option(description="What events in this layout are marked with.")
    pattern: Texts = Option(default=[], description="A [pattern](#patterns), or several to try in order.")
    tokenizer: str | None = Option(default=None, description="Instead, the full name of a tokenizer class.")
    recognizer: str | None = Option(
        default=None, description="With a tokenizer: the recognizer that says which lines are for it."
    )
    prefix: str = Option(default="", description="Put before the names that the tokenizer gives.")

    @model_validator(mode="after")
    def _one_way(self) -> Self:
        if bool(self.pattern) == bool(self.tokenizer) or (self.pattern and (self.recognizer or self.prefix)):
            raise ValueError("give either a pattern, or a tokenizer with perhaps its recognizer and prefix")
        return self

    def ways(self, registry: Registry) -> tuple[list[_Way], list[_Way]]:
        """Those that are sure of a line; and those to try once no layout is, as `LogLayout.is_sure` is strict."""
        if not self.tokenizer:
            return [_Way(self.name, compile_pattern(text).read) for text in self.pattern], []
        decode = prefixed(guarded(registry.tokenizer(self.tokenizer)), self.prefix)

        def tried(text: str) -> Event | None:
            try:
                return decode(text) or None
            except Misfit:
                return None

        if self.recognizer is None:
            return [_Way(self.name, tried)], []
        if (recognizer := registry.recognizers.get(self.recognizer)) is None:
            hint = did_you_mean(self.recognizer, registry.recognizers)
            raise PipelineError(f"there is no recognizer {self.recognizer!r}.{hint}")

        def recognised(text: str) -> Event | None:
            first = text.strip().partition("\n")[0].strip()
            return (decode(text) or {}) if registry.passes(recognizer, first) else None

        return [_Way(self.name, recognised)], [_Way(self.name, tried)] * recognizer.whole_lines


class Layouts(Step):
    """Takes a field apart by the first of several [layouts](logs.md#several-layouts) that fits, and says which."""

    kind = "layouts"
    runs_plugins = unpacks = True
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
    layouts: list[Layout] = Option(min_length=1, description="To try in order. Several may have one name.")
    as_: Name = Option(default="layout", alias="as", description="The field for the layout's name.")
    others: Literal["fail", "keep"] = Option(
        default="fail", description="What becomes of an event whose field is in none of them."
    )
    overwrite: Overwrite = False

    @property
    def needs(self) -> list[str]:
        return [self.field]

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

    def decoder(self, environment: Environment) -> Decode:
        sure, lenient = zip(*(layout.ways(environment.registry) for layout in self.layouts), strict=True)
        ways = [way for some in (*sure, *lenient) for way in some]

        def decode(value: Any) -> Event | None:
            text = as_text(value)
            for name, read in ways if text.strip() else ():
                if (parts := read(text)) is not None:
                    if self.as_ in parts:
                        raise Misfit(
                            clash := f"the record has its own {self.as_!r}; set the option as", clash
                        )
                    return {self.as_: name, **parts}
            if self.others == "fail":
                raise Misfit(_NO_LAYOUT, _NO_LAYOUT)
            return None

        return decode

    def start(self, schema: Schema, environment: Environment) -> Action:
        source, decode = Field(self.field), self.decoder(environment)
        return lambda batch: batch.unpack(source, decode, self.overwrite)
