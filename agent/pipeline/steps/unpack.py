"""Steps that take a field apart and add the parts to the event. The field itself stays."""

import re
from collections.abc import Callable
from typing import Annotated, Any, Self

from pydantic import BeforeValidator, model_validator
from pydantic import Field as Option

from agent.errors import Misfit, PipelineError, PluginError, shown
from agent.pipeline.batch import Batch
from agent.pipeline.plain import plain
from agent.pipeline.step import Action, Environment, Name, Overwrite, Prefix, Step, Texts
from agent.plugins.blame import FAULTS, blame, class_name, is_built_in
from agent.schema.paths import Field, refuse_overwriting
from agent.sdk import BaseSplitCounter, FieldTokenizer
from agent.values.jsontext import Event, as_text
from agent.values.linepattern import compile_pattern

Decode = Callable[[Any], Event | None]


def _unpack(batch: Batch, source: Field, decode: Decode, prefix: str, overwrite: bool) -> None:
    events = batch.events
    for place, value in enumerate(source.column(events)):
        try:
            if value is None or not (entries := decode(value)):
                continue
            if prefix:
                entries = {prefix + key: item for key, item in entries.items()}
            event = events[place]
            merged = events[place] = event | entries
            if len(merged) < len(event) + len(entries) and not overwrite:
                refuse_overwriting(event, entries)
        except Misfit as misfit:
            batch.fail(batch.origins[place], f"{source.text}: {misfit}")


def guarded(kind: type[FieldTokenizer]) -> Decode:
    """The tokenizer's `decode`, with any fault of a user's class turned into a misfit that names its line."""
    try:
        decode = kind().decode
    except FAULTS as error:
        raise PluginError(f"{class_name(kind)} cannot be created: {blame(error, kind.__module__)}.") from None

    def checked(value: Any) -> Event | None:
        try:
            entries = plain(decode(plain(value)))
        except FAULTS as error:
            raise Misfit(f"{class_name(kind)}: {blame(error, kind.__module__)}") from None
        if entries is not None and not isinstance(entries, dict):
            raise Misfit(f"{class_name(kind)}.decode must return a dict or None, not {shown(entries)}")
        return entries

    return decode if is_built_in(kind) else checked


def _paired(value: Any) -> Any:
    """DFS has no maps, so it gives fields and classes in turn."""
    in_turn = isinstance(value, list) and len(value) % 2 == 0 and all(isinstance(item, str) for item in value)
    return dict(zip(value[::2], value[1::2], strict=True)) if in_turn else value


class TokenizerEnricher(Step):
    """Runs a field tokenizer on each named field, and adds what it returns to the event."""

    kind = "tokenizer enricher"
    runs_plugins = True
    tokenizers: Annotated[dict[Name, str], BeforeValidator(_paired)] = Option(
        min_length=1, description="For each field, the full name of a tokenizer class."
    )
    prefix: Prefix = ""
    overwrite: Overwrite = False

    @property
    def label(self) -> str:
        return f"{self.kind} ({', '.join(self.tokenizers.values())})"

    def start(self, environment: Environment) -> Action:
        decoders, problems = [], []
        for name, tokenizer in self.tokenizers.items():
            try:
                decoders.append((Field(name), guarded(environment.registry.tokenizer(tokenizer))))
            except PluginError as error:
                problems += error.problems
        if problems:
            raise PipelineError(*problems)

        def run(batch: Batch) -> None:
            for source, decode in decoders:
                _unpack(batch, source, decode, self.prefix, self.overwrite)

        return run


class Parse(Step):
    """Matches a field against patterns, and adds the named parts. A value that fits none fails."""

    kind = "parse"
    field: Name = Option(default="line", description="The field to match.")
    pattern: Texts = Option(
        default=[], description="A [pattern](logs.md#patterns), or several to try in order."
    )
    regex: str | None = Option(
        default=None, description="Instead, a Python regular expression with named groups."
    )
    prefix: Prefix = ""
    overwrite: Overwrite = False

    @model_validator(mode="after")
    def _one_way(self) -> Self:
        if bool(self.pattern) == bool(self.regex):
            raise ValueError("give either pattern or regex")
        return self

    def decoder(self) -> Decode:
        if self.regex:
            try:
                expression = re.compile(self.regex, re.DOTALL)
            except (re.error, RecursionError, OverflowError) as error:
                raise Misfit(f"regex: {error}") from None
            if not expression.groupindex:
                raise Misfit("regex has no named group; write one as (?P<name>...)")
        patterns = [compile_pattern(text) for text in self.pattern]

        def decode(value: Any) -> Event:
            text = as_text(value)
            if self.regex and (match := expression.search(text)):
                return match.groupdict()
            for pattern in patterns:
                if (parts := pattern.read(text)) is not None:
                    return parts
            raise Misfit("the text does not fit the pattern")

        return decode

    def start(self, environment: Environment) -> Action:
        source, decode = Field(self.field), self.decoder()
        return lambda batch: _unpack(batch, source, decode, self.prefix, self.overwrite)


class _Separated(BaseSplitCounter):
    def __init__(self, separator: str) -> None:
        self.separator = separator


class Split(Step):
    """Splits a field, minding quotes and escapes, and adds the parts."""

    kind = "split"
    runs_plugins = True
    field: Name = Option(description="The field to split.")
    counter: str = Option(default="csv", description="The short name of a split counter.")
    separator: Name | None = Option(default=None, description="A separator to use instead of a counter.")
    into: Texts = Option(
        default=[],
        description="Names for the parts. Missing parts are null, and too many fail. "
        "By default, as many as there are: `FIELD_1`, `FIELD_2` and so on.",
    )
    overwrite: Overwrite = False

    @property
    def label(self) -> str:
        return f"{self.kind} ({self.separator or self.counter})"

    @model_validator(mode="after")
    def _names_differ(self) -> Self:
        if len(set(self.into)) < len(self.into):
            raise ValueError("into names a field twice")
        return self

    def decoder(self, environment: Environment) -> Decode:
        counter = (
            _Separated(self.separator) if self.separator else environment.registry.split_counter(self.counter)
        )
        stem = Field(self.field).keys[-1]

        def decode(value: Any) -> Event:
            try:
                parts = plain(list(counter.split(as_text(value))))
            except FAULTS as error:
                raise Misfit(
                    f"{class_name(type(counter))}: {blame(error, type(counter).__module__)}"
                ) from None
            names = self.into or [f"{stem}_{number}" for number in range(1, len(parts) + 1)]
            if len(parts) > len(names):
                raise Misfit(f"{shown(value)} has {len(parts)} parts, but into names {len(names)}")
            return dict.fromkeys(names) | {
                name: part or None for name, part in zip(names, parts, strict=False)
            }

        return decode

    def start(self, environment: Environment) -> Action:
        source, decode = Field(self.field), self.decoder(environment)
        return lambda batch: _unpack(batch, source, decode, "", self.overwrite)
