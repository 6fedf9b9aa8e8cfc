"""A checked pipeline, ready to run."""

import hashlib
import json
from collections.abc import Container
from dataclasses import replace
from functools import cached_property, partial
from typing import Any, TypeVar

from agent.errors import PipelineError, UnknownFormatError
from agent.formats import JSON_EVENTS, Format, Records, source_in
from agent.formats.abilities import Binary
from agent.formats.containers.archives import Read, as_one_input, unpacked_files
from agent.formats.known import signed_format
from agent.formats.logs.linesreader import FIELD as LINE
from agent.formats.variants import Variant, is_named, suits, variants_of
from agent.pipeline.abilities import (
    Converts,
    Emits,
    FieldReading,
    Masks,
    RunsPlugins,
    Unpacks,
    keeps_state,
)
from agent.pipeline.choosing import Chooser
from agent.pipeline.documents.document import read_document
from agent.pipeline.documents.shape import schema_of
from agent.pipeline.expectation import Expectation
from agent.pipeline.notations import Notated
from agent.pipeline.placed import walk
from agent.pipeline.privacy import masked_later, masks_too_late, may_change
from agent.pipeline.running.made import Emitters
from agent.pipeline.running.stages import Chain, Stage, every_stage
from agent.pipeline.state.contract import Forgetful, HasAStart, Stateful, TakesInOrder
from agent.pipeline.step import Environment, Step
from agent.schema import Field, Schema

Able = TypeVar("Able", bound=Step)


class Pipeline:
    """A document whose steps have been started. Their state and their nodes belong to this one object."""

    def __init__(
        self, given: Any, environment: Environment, *, only_check: bool = False, after: Schema | None = None
    ) -> None:
        """`after` is the schema of an earlier pipeline that feeds this one. It counts if this one has no shape."""
        self.environment = environment
        self.document = read_document(given, environment)
        self.steps = [placed.step for placed in self.document.steps]
        self.all_steps = [placed.step for placed in walk(self.document.steps)]
        """The steps, including those in branches."""
        self.schemas: list[Schema] = []
        """For each of `steps`, the schema of the events that come to it."""
        self.variants = (
            variants_of(self.document.source, environment.registry, self.document.problems)
            if self.document.source
            else []
        )
        self._notated: dict[str, Notated] = {}
        self.schema = self._source_schema()
        """The schema of the events that come out."""
        self.expectation = Expectation(self.schema.fields) if self.schema.fields else None
        if after:
            self.schema = self._following(after)
        self.chooser = Chooser(
            self.schema.top_names(), lambda field, options: self._notated[field].converter(options)
        )
        chain = Chain(self.schema, environment, self._with_notations, self.document.problems, only_check)
        for placed in self.document.steps:
            self.schemas.append(chain.schema)
            chain.add(placed)
        self.schema, self.stages, self.masks_in_state = chain.schema, chain.stages, chain.masks_in_state
        environment.registry.announce("")
        self._raise_problems()
        self.masks = bool(self.steps_that(Masks))
        self.stateful = any(keeps_state(step, environment) for step in self.all_steps)
        self.states = _states_among(self.stages)
        """The actions that keep state, by the numbers of their steps."""
        self.drops_repeats = any(isinstance(action, Forgetful) for action in self.states.values())
        self.depends_on_order = any(isinstance(action, TakesInOrder) for action in self.states.values())
        self.emitters = Emitters(self.stages)

    def _raise_problems(self) -> None:
        """Each check runs only if the earlier ones found nothing, as it would repeat their problems in other words."""
        problems = (
            self.document.problems
            or self._unused_notations()
            or list(masks_too_late(self.document.steps, self.schema, self.environment))
        )
        if problems:
            raise PipelineError(*map(self.document.with_line, problems))

    @cached_property
    def holds_records(self) -> bool:
        """Whether a step may keep records past their batch, as an open window does."""
        return any(step.holds_records(self.environment) for step in self.steps_that(Emits))

    def check_without_a_feed(self) -> None:
        """Raise an error for each step that would have nothing to do on a file or a request."""
        problems = [
            f"step {number} ({step.kind}): {step.problem_without_a_feed}"
            for number, step, *_ in walk(self.document.steps)
            if isinstance(step, Emits) and step.problem_without_a_feed
        ]
        if problems:
            raise PipelineError(*problems)

    @cached_property
    def version(self) -> str:
        """A short digest of the document, which comments and layout do not change."""
        return hashlib.sha256(json.dumps(self.document.written, default=str).encode()).hexdigest()[:12]

    @cached_property
    def masked_after(self) -> dict[str, list[tuple[str, Field]]]:
        """The fields that later masks hide, by the number of each step that could change them.

        Each is the mask's name for it, with the field that has its value at that step.
        """
        return {
            placed.number: [
                (name, Field(address)) for name, address in later if may_change(placed.step, address)
            ]
            for placed, later in masked_later(self.document.steps)
        }

    @cached_property
    def only_types(self) -> bool:
        """Whether the steps only convert and unpack. A filter or a mask would go wrong if a field has gone."""
        return all(isinstance(step, Converts | Unpacks) for step in self.all_steps)

    @cached_property
    def runs_plugins(self) -> bool:
        return bool(self.environment.registry.path.entries) and any(
            step.runs_plugins for step in self.steps_that(RunsPlugins)
        )

    def _source_schema(self) -> Schema:
        document = self.document
        source = document.source or JSON_EVENTS.model_copy(update=document.source_keys)
        schema = schema_of(document.shape, source)
        document.problems += [
            f"source: aliases: the sample had no field {address!r}.{schema.hint(address)}"
            for address in source.aliases
            if address not in document.shape and not schema.may_have(address)
        ]
        return schema.with_unknown("it has problems") if document.problems else schema

    def _following(self, earlier: Schema) -> Schema:
        """The source's schema, where an earlier pipeline gives the events. Its masks count even beside a shape."""
        if self.document.shape or self.document.problems:
            return replace(self.schema, hidden=earlier.hidden).after(earlier)
        return earlier

    def _with_notations(self, step: Step, schema: Schema) -> Notated | None:
        notations = [variant.source.notations for variant in self.variants if variant.source.notations]
        if not (notations and isinstance(step, Converts)):
            return None
        if (reading := step.field_reading(schema)) is None:
            return None
        if not (own := [each[reading.address] for each in notations if reading.address in each]):
            return None
        notated = Notated(step, reading, own, schema)
        self._notated.setdefault(reading.address, notated)
        return notated

    def _unused_notations(self) -> list[str]:
        fields = {field for variant in self.variants for field in variant.source.notations}
        return [
            f"source: notations: no cast or timestamp converts {field!r} under that name. Remove it from each variant."
            for field in sorted(fields - self._notated.keys())
        ]

    def steps_that(self, ability: type[Able]) -> list[Able]:
        """The steps that have an ability, including those in branches."""
        return [step for step in self.all_steps if isinstance(step, ability)]

    def places_of(self, ability: type[Step]) -> list[int]:
        """The places in `steps` of those that have an ability, or hold a step that has it."""
        return [
            place
            for place, placed in enumerate(self.document.steps)
            if any(isinstance(step, ability) for step in placed.steps)
        ]

    def field_reading(self, place: int) -> FieldReading | None:
        """How the step at that place reads its field, if it converts that field in every event."""
        if not isinstance(step := self.steps[place], Converts) or step.when:
            return None
        reading = step.field_reading(self.schemas[place])
        notated = self._notated.get(reading.address) if reading else None
        return notated.in_any_notation() if notated else reading

    def forget(self, records: Container[int]) -> None:
        for action in self.states.values():
            if isinstance(action, Forgetful):
                action.forget(records)

    def start_file(self) -> None:
        for action in self.states.values():
            if isinstance(action, HasAStart):
                action.start_file()

    def options_to_resume(self) -> dict[str, dict[str, Any]]:
        """By step number, the options with which a step that has no state would go on from where it is now."""
        return {
            number: options
            for number, action in self.states.items()
            if isinstance(action, HasAStart) and (options := action.options_to_resume())
        }

    @property
    def needs_a_sample(self) -> bool:
        """Whether the source of an input depends on what is in it."""
        return len(self.variants) != 1

    def source_for(self, sample: bytes, name: str | None = None, charset: str | None = None) -> Format:
        """The pipeline's own source or one of its variants; with no format, the one that the scrutinizer would find."""
        registry, limits = self.environment.registry, self.environment.limits
        if not self.variants:
            keys = self.document.source_keys | ({"encoding": charset} if charset else {})
            try:
                return source_in(sample, keys, registry, limits, name)
            except UnknownFormatError:
                steps_take_lines_apart = any(LINE in step.needs for step in self.all_steps)
                if not steps_take_lines_apart:
                    raise
                return source_in(sample, keys | {"format": "lines"}, registry, limits, name)
        return self.chooser.choose(
            self.variants_for(sample, charset), lambda source: source.read(sample, limits), name
        )

    def number_of(self, source: Format | None) -> int | None:
        """The number of the variant with this source, if the pipeline has several."""
        numbers = (variant.number for variant in self.variants if variant.source == source)
        return next(numbers, None) if len(self.variants) > 1 else None

    def variants_for(self, sample: bytes, charset: str | None = None) -> list[Variant]:
        """The variants that the sample's bytes allow. If a bad byte rules out every encoding, none is ruled out."""
        variants = (
            [each._replace(source=each.source.in_charset(charset)) for each in self.variants]
            if charset
            else self.variants
        )
        if not self.needs_a_sample:
            return variants
        suited = [variant for variant in variants if suits(variant.source, sample)]
        is_binary = signed_format(sample) is not None
        return (
            suited
            or [each for each in variants if isinstance(each.source, Binary) == is_binary]
            or variants[:1]
        )

    def read(
        self, data: bytes, source: Format | None = None, name: str | None = None, charset: str | None = None
    ) -> Read:
        """Give the source and the records of a file. The files of an archive are read as one input."""
        files = unpacked_files(name, data, self.environment.limits)
        if files[0][0] == name:
            return self._read_file(name, files[0][1], source, charset)
        return as_one_input(
            (inner or "", partial(self._read_file, inner, content, source, charset))
            for inner, content in files
        )

    def _read_file(self, name: str | None, data: bytes, source: Format | None, charset: str | None) -> Read:
        if left_out := self.left_out(name):
            return left_out
        source = source.in_charset(charset) if source else self.source_for(data, name, charset)
        return source, source.read(data, self.environment.limits)

    def left_out(self, name: str | None) -> Read | None:
        """If the source says to skip this file, give an input that only says so."""
        source = self.document.source
        if not (source and name and any(is_named(name, pattern) for pattern in source.skip_files)):
            return None
        out = Records()
        out.put_aside(1, name, "skipped file")
        return source, iter([out])


def _states_among(stages: list[Stage]) -> dict[str, Stateful]:
    return {each.number: each.action for each in every_stage(stages) if isinstance(each.action, Stateful)}
