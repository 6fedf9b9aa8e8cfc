"""What only some steps can do. Other code asks whether a step has an ability, and never which step it is."""

from abc import abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, ClassVar, Self

from agent.errors import Misfit, PipelineError
from agent.pipeline.step import Entry, Environment, Step
from agent.schema import Schema
from agent.validation import validated
from agent.values.digests import digest_of
from agent.values.jsontext import Event

if TYPE_CHECKING:  # a pipeline without messages starts sooner if it does not load them
    from agent.values.messages.templates import Templates


class HasShorthand(Step):
    """A step whose main option may be written without its name."""

    listed_option: ClassVar[str | None] = None
    """The option that is meant if the step is given a list instead of its options."""
    lambda_option: ClassVar[str] = "when"
    """The option that DFS means by a lambda in the first brackets."""


class Branches(Step):
    """A step that holds lists of other steps. Its action finds what runs each list in `Batch.branches`."""

    @property
    @abstractmethod
    def branches(self) -> list[list[Entry]]: ...

    @abstractmethod
    def schema_joined(self, schema: Schema, branches: Sequence[Schema]) -> Schema:
        """The schema of the step's output, given that of its input and that at the end of each branch."""

    def holding(self, steps: Sequence[Sequence[Step]]) -> Self:
        """This step, once the steps in each of its branches have been read."""
        return self

    def condition_of(self, branch: int) -> str | None:
        """The expression that sends an event down that branch, if there is one."""
        return None

    def takes_all(self, branch: int) -> bool:
        """Whether every event that comes to the step goes down that branch."""
        return False

    def catches(self, branch: int) -> bool:
        """Whether the events of that branch have failed in another."""
        return False

    @property
    def needs(self) -> list[str]:
        return []

    def schema_after(self, schema: Schema, environment: Environment) -> Schema:
        return schema


class Derives(Step):
    """A step that makes fields of other fields."""

    @property
    def sources(self) -> list[str]:
        return self.needs


class Unpacks(Derives):
    """A step that adds the parts of a field."""

    def with_layouts(self, added: list[dict[str, Any]]) -> Entry | None:
        """Give a step that also takes these `layouts` apart, if this step's field is a log's line."""
        return None


class CopiesValues(Step):
    """A step that puts the values of fields into others, as they are or as part of some text."""

    @property
    @abstractmethod
    def copied(self) -> dict[str, list[str]]:
        """Each field that the step writes, with the fields that it makes that one of."""


class Relocates(Step):
    """A step that gives values other addresses."""

    @abstractmethod
    def addresses_before(self, address: str) -> list[str]:
        """Where the value that is at this address after the step may have been before it, if it was elsewhere."""


class Renames(Derives, CopiesValues, Relocates):
    def addresses_before(self, address: str) -> list[str]:
        return [old for new, old in self.renames.items() if new == address]

    @property
    def copied(self) -> dict[str, list[str]]:
        return {new: [old] for new, old in self.renames.items()}

    @property
    @abstractmethod
    def renames(self) -> dict[str, str]:
        """Each new name, with the old one."""


class FillsIn(Step):
    @property
    @abstractmethod
    def defaults(self) -> list[str]:
        """The fields that the step reads only to fill them in, so that no event need have them."""


class Removes(Step):
    """A step that removes the fields that it `needs`."""


class MovesFields(Step):
    """A step after which fields that it does not name may be elsewhere, or gone."""


class WantsText(Step):
    @abstractmethod
    def wants_as_written(self, address: str) -> bool:
        """Whether a revision must leave this field unconverted."""


class Widens(Step):
    """A step that a revision can teach further values."""

    @abstractmethod
    def widened(self, suggested: dict[str, Any]) -> dict[str, Any] | None:
        """The options to change, so that the step also takes the values for which `suggested` was suggested."""


class HasTemplates(Widens):
    @property
    @abstractmethod
    def compiled(self) -> "Templates":
        """The step's templates, with its way of naming values."""

    @abstractmethod
    def lines(self, events: list[Event]) -> list[str]:
        """The lines of these events' messages."""


@dataclass(frozen=True)
class FieldReading:
    """How a step reads the values of its field, so that a revision can tell which no longer fit."""

    address: str
    type: str
    read: Callable[[Any], Any]
    answers: dict[str, Any] = field(default_factory=dict)
    """What the step has settled about the field, as the answers to a report's questions would."""


class Converts(Widens):
    """A step that converts the values of one field."""

    @abstractmethod
    def field_reading(self, schema: Schema) -> FieldReading | None:
        """How the step reads its field; None if the result goes to another field."""

    @abstractmethod
    def in_notation(self, options: dict[str, Any]) -> Self:
        """This step for files that write its field another way. Raises `Misfit` for options of any other kind."""

    def _with_instead(self, options: dict[str, Any], replaceable: Sequence[str]) -> Self:
        if others := options.keys() - set(replaceable):
            raise Misfit(f"a notation has no {', '.join(sorted(others))}; it takes {', '.join(replaceable)}")
        kept = self.model_dump(by_alias=True, exclude_unset=True, exclude=set(replaceable))
        problems: list[str] = []
        if (step := validated(type(self), kept | options, "notations", problems)) is None:
            raise PipelineError(*problems)
        return step


class Masks(Step):
    @property
    def digest(self) -> str:
        """A digest of the mask's options. It is stored with what the mask has seen, so that an edit shows."""
        return digest_of(self.model_dump_json(exclude_defaults=True).encode())

    @property
    @abstractmethod
    def masked_fields(self) -> list[str]: ...

    @abstractmethod
    def secrets(self, event: Event) -> set[str]:
        """The values that the step would hide."""


class MakesGroups(Step):
    """A step that holds events back until it has enough, so that it matters where an input is cut."""


class ReadsFiles(Step):
    @property
    @abstractmethod
    def files(self) -> list[str]:
        """The names of the files in the lookup folder that the step reads."""


class RunsPlugins(Step):
    @property
    def runs_plugins(self) -> bool:
        """Whether, with these options, the step may call a user's class."""
        return True


class HasEffects(Step):
    """A step that may act on the world, so that it should not be started in vain, nor given an event twice."""

    @abstractmethod
    def check(self, schema: Schema, environment: Environment) -> None:
        """Raise what `start` would, but start nothing."""

    @abstractmethod
    def helpers(self, earlier: Sequence[Step], environment: Environment) -> list[Step]:
        """Steps to run just before this one, given the earlier ones."""


class Remembers(Step):
    """A step in which one event can affect a later one."""

    def keeps_state(self, environment: Environment) -> bool:
        """Whether the step keeps state with these options. If it does, its action is `Stateful`."""
        return True

    @property
    @abstractmethod
    def state_options(self) -> list[Any]:
        """The options that give the state its meaning. If one is edited, the state starts afresh."""

    def cluster_problem(self, environment: Environment) -> str | None:
        """Why a cluster must not run the step."""
        return None

    @property
    def problem_for_some(self) -> str | None:
        """Why the step cannot work on only some of the events."""
        return None


def keeps_state(step: Step, environment: Environment) -> bool:
    return isinstance(step, Remembers) and step.keeps_state(environment)


class Emits(Step):
    """A step that may make events which belong to no record. Its action is an `Emitter`."""

    def emits(self, environment: Environment) -> bool:
        """Whether the step makes such events with these options."""
        return True

    def holds_records(self, environment: Environment) -> bool:
        """Whether records that the step has taken are lost unless it is told of the end, or its state is kept."""
        return False

    @property
    def problem_without_a_feed(self) -> str | None:
        """Why the step cannot run on an input that has no time of its own, such as a file or a request."""
        return None


class Absorbs(Emits):
    """A step that lets no event through. Their records are counted as `windowed`."""

    def holds_records(self, environment: Environment) -> bool:
        return True


class NeedsNeighbours(Remembers):
    """A step whose result for an event depends on all the events before it. A few kept records say nothing of it."""

    minds_corrections: ClassVar[bool] = True
    """Whether the step's results would be wrong for a corrected file, once it has had the earlier version."""
