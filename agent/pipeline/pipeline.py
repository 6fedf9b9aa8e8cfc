"""A checked pipeline, ready to run."""

from collections.abc import Iterator
from functools import cached_property
from typing import Any, NamedTuple

from agent.errors import AgentError, Misfit, PipelineError
from agent.formats import Format, Records, detect, expand
from agent.pipeline.document import read_document
from agent.pipeline.shape import schema_of
from agent.pipeline.step import Action, Environment, Stateful, Step
from agent.schema import Schema


class Stage(NamedTuple):
    """A step that has been started."""

    number: int
    step: Step
    activity: str
    action: Action


class Pipeline:
    """It has one instance of each of its nodes."""

    def __init__(self, given: Any, environment: Environment, *, only_check: bool = False) -> None:
        self.environment = environment
        self.document = read_document(given, environment)
        self.steps = [step for _, step in self.document.steps]
        self.stages: list[Stage] = []
        problems = self.document.problems
        for number, step in self.document.steps:
            try:
                self._start(number, step, only_check)
            except AgentError as error:
                problems += [f"step {number} ({step.kind}): {problem}" for problem in error.problems]
            except Misfit as misfit:
                problems.append(f"step {number} ({step.kind}): {str(misfit).rstrip('.')}.")
        environment.registry.announce("")
        if problems:
            raise PipelineError(*problems)
        self.masks = any(step.masks for step in self.steps)
        self.stateful = any(step.keeps_state(environment) for step in self.steps)

    def _start(self, number: int, step: Step, only_check: bool) -> None:
        activity = f"step {number}, {step.label}"
        self.environment.registry.announce(activity)
        if only_check:
            step.check(self.environment)
            return
        helpers = step.helpers([stage.step for stage in self.stages], self.environment)
        self.stages += [
            Stage(number, each, activity, each.start(self.environment)) for each in [*helpers, step]
        ]

    @cached_property
    def schema(self) -> Schema:
        """Of the events that come out."""
        schema = schema_of(self.document.shape)
        for step in self.steps:
            schema = step.schema_after(schema, self.environment)
        return schema

    @cached_property
    def _memories(self) -> dict[int, Stateful]:
        return {stage.number: stage.action for stage in self.stages if isinstance(stage.action, Stateful)}

    def save_state(self) -> dict[int, Any]:
        """What each step remembers, as JSON values, by the step's number."""
        return {number: action.save() for number, action in self._memories.items()}

    def restore_state(self, states: dict[int, Any]) -> None:
        for number, state in states.items():
            self._memories[number].restore(state)

    def options_to_resume(self) -> dict[int, dict[str, Any]]:
        """By step, the options with which a new copy of the pipeline would go on from here."""
        return {
            number: options
            for number, action in self._memories.items()
            if (options := action.options_to_resume())
        }

    def source_for(self, sample: bytes) -> Format:
        """The pipeline's own source; if it names no format, the one that the scrutinizer would find."""
        registry, limits = self.environment.registry, self.environment.limits
        return self.document.source or detect(sample, self.document.source_keys, registry, limits).source

    def read(self, data: bytes, source: Format | None = None) -> tuple[Format, Iterator[Records]]:
        data = expand(data, self.environment.limits)
        source = source or self.source_for(data)
        return source, source.read(data, self.environment.limits)
