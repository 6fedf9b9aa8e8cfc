"""Starting a pipeline's steps, each on the schema of the events that will come to it."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

from agent.errors import AgentError, Misfit, as_a_sentence
from agent.pipeline.abilities import (
    Branches,
    CopiesValues,
    Emits,
    FillsIn,
    HasEffects,
    MakesGroups,
    Remembers,
)
from agent.pipeline.expressions import parsed
from agent.pipeline.notations import Notated
from agent.pipeline.placed import Placed
from agent.pipeline.privacy import masks_bearing_on, with_spread
from agent.pipeline.step import Action, Environment, Step
from agent.pipeline.steps.branches import routing
from agent.pipeline.steps.group import Gather
from agent.schema import Field, Schema
from agent.schema.model import EMPTY


@dataclass(frozen=True)
class Stage:
    """A step that has been started."""

    number: str
    step: Step
    action: Action
    expected_fields: Sequence[Field] = ()
    """The fields that the step reads and that every record should have. The run warns if it meets none."""
    branches: Sequence[list["Stage"]] = ()
    is_helper: bool = False
    """Whether the stage only prepares for the step of its number, as one for a `when` does."""
    masks_before: Sequence[str] = ()
    """The digests of the masks that come before the step."""

    @cached_property
    def activity(self) -> str:
        return f"step {self.number}, {self.step.label}"

    @cached_property
    def makes_groups(self) -> bool:
        return isinstance(self.step, MakesGroups)


def every_stage(stages: Iterable[Stage]) -> Iterator[Stage]:
    for stage in stages:
        yield stage
        for branch in stage.branches:
            yield from every_stage(branch)


@dataclass
class Chain:
    """A list of steps as it is started: the pipeline's own, or a branch."""

    schema: Schema
    """The schema of the events that have been through the steps so far."""
    environment: Environment
    notate: Callable[[Step, Schema], Notated | None]
    problems: list[str]
    only_check: bool
    earlier: list[Step] = field(default_factory=list)
    converted: set[str] = field(default_factory=set)
    """The fields whose notations a step has taken on for all these events."""
    knows_error: bool = False
    """Whether these steps are in the `else` of a `try`, where `error()` has a reason to give."""
    is_for_some: bool = False
    """Whether some events go another way."""
    is_tried: bool = False
    """Whether a failure here is caught."""
    stages: list[Stage] = field(default_factory=list)
    masks_in_state: dict[str, list[str]] = field(default_factory=dict)
    """What `masks_bearing_on` gives for each step, by its number. All branches share the one dict."""

    def add(self, placed: Placed) -> None:
        """Start a step, and move the schema past it."""
        step, before = placed.step, self.schema
        for address in _defaults_of(step):
            if not before.may_have(address):
                self.schema = self.schema.with_value(address, EMPTY)
        problems = list(self._out_of_place(step, before))
        try:
            self._check_untried(step)
            self.schema = self._start(placed)
        except (AgentError, Misfit) as error:
            problems += error.problems if isinstance(error, AgentError) else [str(error)]
            self.schema = before.with_unknown("it has problems")
        self.problems += [f"step {placed.number} ({step.kind}): {as_a_sentence(each)}" for each in problems]
        self.earlier.append(step)

    def _out_of_place(self, step: Step, schema: Schema) -> Iterator[str]:
        yield from (schema.lack_of(address) for address in step.needs if not schema.may_have(address))
        if not self.knows_error and any(parsed(text).asks_for_error for text in step.expressions):
            yield "error() has a reason to give only in the else of a try."
        if (self.is_for_some or step.when) and isinstance(step, Remembers) and step.problem_for_some:
            yield step.problem_for_some

    def _check_untried(self, step: Step) -> None:
        if self.is_tried and isinstance(step, Emits) and step.emits(self.environment):
            raise Misfit(
                "the events that it makes belong to no record, so a try cannot catch them. Put it after the try"
            )

    def _start(self, placed: Placed) -> Schema:
        step, schema = placed.step, self.schema
        branches = [self._branch(placed, number) for number in range(len(placed.branches))]
        stages = self._stages(placed, [branch.stages for branch in branches])
        after = step.schema_after(schema, self.environment)
        after = replace(after, made_from=after.made_from or schema.made_from).after(schema)
        after = with_spread(step, schema, after)
        self.masks_in_state[placed.number] = masks_bearing_on(step, schema, after)
        if isinstance(step, CopiesValues):
            for address, sources in step.copied.items():
                after = after.with_copy(address, sources)
        if isinstance(step, Branches):
            after = step.schema_joined(
                after,
                [
                    _with_masks_placed(each.schema, schema, [at, *step.expressions])
                    for at, each in enumerate(branches)
                ],
            )
        if step.when:
            condition = routing([step.when], schema)
            expected_fields = self._expected_fields(step, parsed(step.when).fields)
            stages = [Stage(placed.number, step, condition, expected_fields, [stages], is_helper=True)]
            after = after.either(schema)
        self.stages += self._gathered(stages)
        return after

    def _gathered(self, stages: list[Stage]) -> list[Stage]:
        """The stages, after a `Gather` if a branch of theirs makes groups."""
        inside = every_stage(stage for stage in stages if stage.branches)
        if not any(stage.makes_groups for stage in inside):
            return stages
        gather = Gather()
        return [
            Stage(stages[0].number, gather, gather.start(self.schema, self.environment), is_helper=True),
            *stages,
        ]

    def _branch(self, holder: Placed, number: int) -> "Chain":
        step = holder.step
        assert isinstance(step, Branches)
        branch = replace(
            self,
            earlier=list(self.earlier),
            converted=set(self.converted),
            knows_error=self.knows_error or step.catches(number),
            is_for_some=self.is_for_some or bool(step.when) or not step.takes_all(number),
            is_tried=self.is_tried or any(map(step.catches, range(number + 1, len(holder.branches)))),
            stages=[],
        )
        for placed in holder.branches[number]:
            branch.add(placed)
        return branch

    def _stages(self, placed: Placed, branches: list[list[Stage]]) -> list[Stage]:
        step, schema, environment = placed.step, self.schema, self.environment
        environment.registry.announce(f"step {placed.number}, {step.label}")
        notated = self._notated(step)
        if self.only_check:
            (step.check if isinstance(step, HasEffects) else step.start)(schema, environment)
            return []
        action = step.start(schema, environment)
        read = [address for text in step.expressions if text != step.when for address in parsed(text).fields]
        helpers = step.helpers(self.earlier, environment) if isinstance(step, HasEffects) else []
        return [
            *(
                Stage(placed.number, helper, helper.start(schema, environment), is_helper=True)
                for helper in helpers
            ),
            Stage(
                placed.number,
                step,
                notated.start(action, environment) if notated else action,
                self._expected_fields(step, step.needs + read),
                branches,
                masks_before=sorted(mask.digest for mask in schema.masks),
            ),
        ]

    def _notated(self, step: Step) -> Notated | None:
        """The step's notations, if it is the first to convert a field which some variant writes another way."""
        notated = self.notate(step, self.schema)
        if notated is None or notated.address in self.converted:
            return None
        if step.when is None:
            self.converted.add(notated.address)
        return notated

    def _expected_fields(self, step: Step, addresses: list[str]) -> list[Field]:
        needed = [address for address in addresses if address not in _defaults_of(step)]
        return [
            Field(address)
            for address in needed
            if self.schema.unknown or self.schema.type_of(address).required
        ]


def _defaults_of(step: Step) -> list[str]:
    return step.defaults if isinstance(step, FillsIn) else []


def _with_masks_placed(branch: Schema, before: Schema, conditions: object) -> Schema:
    """The schema at a branch's end, in which the branch's own masks stand for the events that take the branch."""
    own = {mask.placed(conditions) for mask in branch.masks - before.masks}
    return replace(branch, masks=before.masks | own)
