"""Matching a field against a pattern of ours, a grok pattern or a regular expression."""

import re
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any, Self

from pydantic import Field as Option
from pydantic import model_validator

from agent.errors import Misfit, PipelineError
from agent.limits import Limits
from agent.pipeline.abilities import ReadsFiles, Unpacks
from agent.pipeline.batch import Batch
from agent.pipeline.step import Action, Environment, Example, Name, Overwrite, Prefix, Texts
from agent.pipeline.steps.lookups.folder import LookupFile, bytes_of, lookup_file
from agent.pipeline.steps.unpack import Decode, as_layouts, prefixed
from agent.schema import Field, FieldType, Schema
from agent.schema.model import EMPTY
from agent.schema.paths import path_text
from agent.sdk import Entries
from agent.validation import listed
from agent.values.grok import Grok, read_definitions
from agent.values.jsontext import Event, as_text
from agent.values.text.linepattern import compile_pattern

_NO_MATCH = "the text does not fit the pattern"


class Parse(Unpacks, ReadsFiles):
    """Matches a field against patterns, and adds the named parts. A value that fits none fails."""

    kind = "parse"
    examples = [
        Example(
            {"pattern": "%{level:level} %{message}"},
            {"line": "WARN slow disk"},
            {"line": "WARN slow disk", "level": "WARN", "message": "slow disk"},
        ),
        Example(
            {"grok": "%{IP:client} %{NUMBER:took:float}"},
            {"line": "192.0.2.1 0.25"},
            {"line": "192.0.2.1 0.25", "client": "192.0.2.1", "took": 0.25},
        ),
    ]

    field: Name = Option(default="line", description="The field to match.")
    pattern: Texts = Option(
        default=[], description="A [pattern](logs.md#patterns), or several to try in order."
    )
    regex: str | None = Option(
        default=None, description="A Python regular expression with named groups, instead of `pattern`."
    )
    grok: Texts = Option(
        default=[], description="A [grok pattern](logstash.md#grok), or several, instead of `pattern`."
    )
    definitions: dict[Name, Name] = Option(
        default={}, description="Further names that `grok` may use, each with its pattern."
    )
    pattern_files: Texts = Option(
        default=[], description="Files of such definitions, in the `--lookups` folder."
    )
    prefix: Prefix = ""
    overwrite: Overwrite = False

    @model_validator(mode="after")
    def _one_way(self) -> Self:
        if sum(map(bool, (self.pattern, self.regex, self.grok))) != 1:
            raise ValueError("give one of pattern, regex and grok")
        if (self.definitions or self.pattern_files) and not self.grok:
            raise ValueError("definitions and pattern_files are for grok")
        return self

    @property
    def needs(self) -> list[str]:
        return [self.field]

    @property
    def files(self) -> list[str]:
        return self.pattern_files

    def schema_after(self, schema: Schema, environment: Environment) -> Schema:
        if self.grok:
            return _Groks(self, environment).schema_after(schema)
        expression = self._expression()
        names = [name for text in self.pattern for name in compile_pattern(text).names]
        names += expression.groupindex if expression else ()
        return schema.with_text_parts(self.field, (self.prefix + name for name in names), self.overwrite)

    def with_layouts(self, added: list[dict[str, Any]]) -> dict[str, Any] | None:
        if not self.pattern or self.prefix:
            return None
        options = self.model_dump(exclude_unset=True)
        if all("pattern" in layout for layout in added):
            more = [text for layout in added for text in listed(layout["pattern"])]
            return {self.kind: options | {"pattern": self.pattern + more}}
        return as_layouts(self.field, [{"name": "original", "pattern": self.pattern}, *added], self.overwrite)

    def _expression(self) -> re.Pattern[str] | None:
        try:
            expression = re.compile(self.regex, re.DOTALL) if self.regex else None
        except (re.error, RecursionError, OverflowError) as error:
            advice = ". Write (?P<name>...), or give it as grok" if "?<" in str(error) else ""
            raise Misfit(f"regex: {error}{advice}") from None
        if expression and not expression.groupindex:
            raise Misfit("regex has no named group; write one as (?P<name>...)")
        return expression

    def decoder(self) -> Decode:
        expression, patterns = self._expression(), [compile_pattern(text) for text in self.pattern]

        def decode(value: Any) -> Event:
            text = as_text(value)
            if expression and (match := expression.search(text)):
                return match.groupdict()
            for pattern in patterns:
                if (parts := pattern.read(text)) is not None:
                    return parts
            raise Misfit.without_values(_NO_MATCH)

        return decode

    def start(self, schema: Schema, environment: Environment) -> Action:
        if self.grok:
            return _Groks(self, environment)
        source, decode = Field(self.field), prefixed(self.decoder(), self.prefix)
        return lambda batch: batch.unpack(source, decode, self.overwrite)


class _Groks:
    """A step's grok patterns, which follow the changes of its files."""

    def __init__(self, step: Parse, environment: Environment) -> None:
        self._step, self._source = step, Field(step.field)
        read: Callable[[Path], dict[str, str]] = partial(_definitions_in, limits=environment.limits)
        self._files: list[LookupFile[dict[str, str]]] = [
            lookup_file(name, "grok", read, environment) for name in step.pattern_files
        ]
        self._compile(self._current_definitions())

    def _current_definitions(self) -> dict[str, str]:
        return {
            name: text for file in self._files for name, text in file.current().items()
        } | self._step.definitions

    def _compile(self, definitions: dict[str, str]) -> None:
        try:
            self._groks = [Grok(text, definitions) for text in self._step.grok]
        except Misfit as misfit:
            raise PipelineError(f"grok: {misfit}") from None
        self._definitions = definitions
        self._captures = [capture for grok in self._groks for capture in grok.captures.values()]
        self._fields = {
            path: Field(path_text([self._step.prefix + path[0], *path[1:]])) for path, *_ in self._captures
        }
        self._wanted = {each.path for each in self._captures if not each.is_spare}

    def schema_after(self, schema: Schema) -> Schema:
        types: dict[str, FieldType] = {}
        for path, kind, *_ in self._captures:
            address = self._fields[path].text
            types[address] = types.get(
                address, schema.type_of(address) if self._step.overwrite else EMPTY
            ).either(FieldType(kind))
        for address, joined in types.items():
            schema = schema.with_value(address, joined)
        return schema

    def __call__(self, batch: Batch) -> None:
        if self._files and (definitions := self._current_definitions()) != self._definitions:
            self._compile(definitions)
        if not batch.unpack_together(self._source, self._parse_together):
            batch.each(self._parse, self._source.text)

    def _parse_together(self, texts: list[str]) -> Entries | None:
        """The parts by field, if the first pattern fits every text."""
        entries = self._groks[0].read_together(texts)
        return entries and {self._step.prefix + name: values for name, values in entries.items()}

    def _parse(self, event: Event) -> None:
        if (value := self._source.get(event)) is None:
            return
        text = as_text(value)
        parts = next((found for grok in self._groks if (found := grok.read(text)) is not None), None)
        if parts is None:
            raise Misfit.without_values(_NO_MATCH)
        for path, part in parts.items():
            field = self._fields[path]
            if field.name is not None and field.name not in event:
                event[field.name] = part
            elif path in self._wanted:
                field.put(event, part, self._step.overwrite or field.keys == self._source.keys, "prefix")


def _definitions_in(path: Path, limits: Limits) -> dict[str, str]:
    try:
        return read_definitions(bytes_of(path, limits).decode("utf-8-sig"))
    except (Misfit, UnicodeDecodeError) as error:
        raise PipelineError(f"{path.name}: {error}.") from None
