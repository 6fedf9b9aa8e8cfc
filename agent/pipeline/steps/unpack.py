"""Steps that take a field apart and add the parts to the event. The field itself stays."""

from collections.abc import Callable, Container
from functools import partial
from typing import Annotated, Any, Self

from pydantic import BeforeValidator, model_validator
from pydantic import Field as Option

from agent.errors import Misfit, PipelineError, PluginError, shown
from agent.pipeline.abilities import RunsPlugins, Unpacks
from agent.pipeline.batch import Batch, DecodeAll
from agent.pipeline.expectation import Expectation
from agent.pipeline.step import Action, Environment, Example, Name, Overwrite, Prefix, Texts
from agent.plugins.blame import FAULTS, as_misfit, blame, class_name, in_this_process, is_built_in
from agent.schema import FieldType, Parts, Schema
from agent.schema.paths import Field, Path, add
from agent.sdk import BaseSplitCounter, Entries, FieldTokenizer
from agent.values.jsontext import Event, as_text
from agent.values.messages.names import free_name
from agent.values.plain import plain

Decode = Callable[[Any], Event | None]


def guarded(kind: type[FieldTokenizer]) -> Decode:
    """The tokenizer's `decode`, with any fault of a user's class turned into a misfit that names its line."""
    try:
        decode = kind().decode
    except FAULTS as error:
        raise PluginError(f"{class_name(kind)} cannot be created: {blame(error, kind.__module__)}.") from None

    def checked(value: Any) -> Event | None:
        try:
            entries = plain(in_this_process(decode, plain(value)))
        except FAULTS as error:
            raise as_misfit(error, kind.__module__).after(f"{class_name(kind)}: ") from None
        if entries is not None and not isinstance(entries, dict):
            rule = f"{class_name(kind)}.decode must return a dict or None"
            raise Misfit(f"{rule}, not {shown(entries)}", rule)
        return entries

    return decode if is_built_in(kind) else checked


def prefixed(decode: Decode, prefix: str) -> Decode:
    def with_prefix(value: Any) -> Event:
        return {prefix + key: item for key, item in (decode(value) or {}).items()}

    return with_prefix if prefix else decode


def _together(kind: type[FieldTokenizer], prefix: str) -> DecodeAll | None:
    """Give a built-in's `decode_together`. A user's class may have inherited one that ignores its `decode`."""
    if not is_built_in(kind) or kind.decode_together is FieldTokenizer.decode_together:
        return None
    decode_all = kind().decode_together

    def with_prefix(texts: list[str]) -> Entries | None:
        entries = decode_all(texts)
        return entries and {prefix + name: values for name, values in entries.items()}

    return with_prefix


def _held_to(parts: Parts | None, decode: Decode) -> Decode:
    """The parts of a value are held to the sample as the fields of a record are."""
    hold = Expectation(parts.fields).hold if parts and parts.fields else None

    def held(value: Any) -> Event | None:
        entries = decode(value)
        if entries and hold:
            hold(entries)
        return entries

    return held if hold else decode


def beside(event: Event, parts: Event, seen: Container[Path]) -> Event:
    """A key that the sample lacked takes a free name if the event has it already: `host_2` beside `host`."""
    clashing = [key for key in parts if (key,) not in seen and event.get(key) not in (None, parts[key])]
    if not clashing:
        return parts
    names = {key: free_name(key, event.keys() | parts.keys()) for key in clashing}
    return {names.get(key, key): value for key, value in parts.items()}


def as_layouts(field: str, layouts: list[dict[str, Any]], overwrite: bool) -> dict[str, Any]:
    return {"layouts": {"field": field, "layouts": layouts} | ({"overwrite": True} if overwrite else {})}


def _paired(value: Any) -> Any:
    """DFS has no maps, so it gives fields and classes in turn."""
    in_turn = isinstance(value, list) and len(value) % 2 == 0 and all(isinstance(item, str) for item in value)
    return dict(zip(value[::2], value[1::2], strict=True)) if in_turn else value


class TokenizerEnricher(Unpacks, RunsPlugins):
    """Runs a field tokenizer on each named field, and adds what it returns to the event."""

    kind = "tokenizer enricher"
    examples = [
        Example(
            {"tokenizers": {"at": "agent.tokenizers.LatitudeLongitudeDecoder"}},
            {"at": "151.2,-33.8"},
            {"at": "151.2,-33.8", "longitude": 151.2, "latitude": -33.8},
        )
    ]

    tokenizers: Annotated[
        dict[Name, str], BeforeValidator(_paired, json_schema_input_type=dict[Name, str] | list[str])
    ] = Option(min_length=1, description="For each field, the full name of a tokenizer class.")
    prefix: Prefix = ""
    overwrite: Overwrite = False
    into: Name | None = Option(
        default=None, description="An object to put the parts in, instead of the event."
    )

    @property
    def runs_plugins(self) -> bool:
        return not all(name.startswith("agent.") for name in self.tokenizers.values())

    @property
    def label(self) -> str:
        return f"{self.kind} ({', '.join(self.tokenizers.values())})"

    @property
    def needs(self) -> list[str]:
        return list(self.tokenizers)

    def schema_after(self, schema: Schema, environment: Environment) -> Schema:
        """What a tokenizer returns is known where it has run on the sample, or says so itself."""
        if self.into:
            return schema.with_value(self.into, FieldType("object"))
        for address, tokenizer in self.tokenizers.items():
            if parts := self._known_parts(address, schema):
                schema = schema.with_added(parts.fields, self.overwrite, address)
            elif declared := environment.registry.tokenizer(tokenizer).declared_fields:
                added: dict[Path, FieldType] = {
                    (self.prefix + name,): FieldType(kind) for name, kind in declared.items()
                }
                schema = schema.with_added(added, self.overwrite, address)
            else:
                schema = schema.with_unknown(f"{tokenizer} did not run on {address} in its sample")
        return schema

    def with_layouts(self, added: list[dict[str, Any]]) -> dict[str, Any] | None:
        if len(self.tokenizers) > 1 or self.prefix or self.into:
            return None
        [(field, tokenizer)] = self.tokenizers.items()
        return as_layouts(field, [{"name": "original", "tokenizer": tokenizer}, *added], self.overwrite)

    def _known_parts(self, address: str, schema: Schema) -> Parts | None:
        parts = schema.type_of(address).parts
        return parts if (parts.tokenizer, parts.prefix) == (self.tokenizers[address], self.prefix) else None

    def start(self, schema: Schema, environment: Environment) -> Action:
        decoders, problems = [], []
        for name, tokenizer in self.tokenizers.items():
            try:
                kind = environment.registry.tokenizer(tokenizer)
                parts = self._known_parts(name, schema) if kind.named_by_data else None
                decode = _held_to(parts, prefixed(guarded(kind), self.prefix))
                fit = partial(beside, seen=parts.fields) if parts and not self.overwrite else None
                decoders.append((Field(name), decode, _together(kind, self.prefix), fit))
            except PluginError as error:
                problems += error.problems
        if problems:
            raise PipelineError(*problems)

        def run(batch: Batch) -> None:
            for source, decode, decode_all, fit in decoders:
                if self.into:
                    batch.each(partial(self._put_inside, Field(self.into), source, decode), source.text)
                elif not (decode_all and batch.unpack_together(source, decode_all)):
                    batch.unpack(source, decode, self.overwrite, fit)

        return run

    def _put_inside(self, target: Field, source: Field, decode: Decode, event: Event) -> None:
        if (value := source.get(event)) is not None and (entries := decode(value)):
            if isinstance(holder := target.get(event), dict):
                add(holder, entries, self.overwrite)
            else:
                target.put(event, entries, self.overwrite, "into")


class _Separated(BaseSplitCounter):
    def __init__(self, separator: str) -> None:
        self.separator = separator


class Split(Unpacks, RunsPlugins):
    """Splits a field, minding quotes and escapes, and adds the parts."""

    kind = "split"
    examples = [
        Example(
            {"field": "peer", "counter": "colon", "into": ["host", "port"]},
            {"peer": "gate:22"},
            {"peer": "gate:22", "host": "gate", "port": "22"},
        )
    ]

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
    def runs_plugins(self) -> bool:
        return self.separator is None

    @property
    def label(self) -> str:
        return f"{self.kind} ({self.separator or self.counter})"

    @model_validator(mode="after")
    def _names_differ(self) -> Self:
        if len(set(self.into)) < len(self.into):
            raise ValueError("into names a field twice")
        return self

    @property
    def needs(self) -> list[str]:
        return [self.field]

    def schema_after(self, schema: Schema, environment: Environment) -> Schema:
        if not self.into:
            return schema.with_unknown(f"the split of {self.field} does not name its parts with into")
        return schema.with_text_parts(self.field, self.into, self.overwrite)

    def decoder(self, environment: Environment) -> Decode:
        counter = (
            _Separated(self.separator) if self.separator else environment.registry.split_counter(self.counter)
        )
        stem = Field(self.field).keys[-1]

        def decode(value: Any) -> Event:
            try:
                parts = plain(list(counter.split(as_text(value))))
            except FAULTS as error:
                raise as_misfit(error, type(counter).__module__).after(
                    f"{class_name(type(counter))}: "
                ) from None
            names = self.into or [f"{stem}_{number}" for number in range(1, len(parts) + 1)]
            if len(parts) > len(names):
                raise Misfit.about(
                    f"{shown(value)} has {len(parts)}",
                    "the value has more",
                    f"parts, but into names {len(names)}",
                )
            return dict.fromkeys(names) | {
                name: part or None for name, part in zip(names, parts, strict=False)
            }

        return decode

    def start(self, schema: Schema, environment: Environment) -> Action:
        source, decode = Field(self.field), self.decoder(environment)
        return lambda batch: batch.unpack(source, decode, self.overwrite)
