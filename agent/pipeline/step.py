"""The contract that every step keeps. A step's model is its validation, its schema and its reference."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Container, Hashable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Any, ClassVar, NamedTuple, Self

from pydantic import BaseModel, ConfigDict
from pydantic import Field as Option

from agent.errors import Misfit, PipelineError
from agent.limits import Limits
from agent.pipeline.batch import Batch, ConvertAll
from agent.pipeline.expressions import Written
from agent.plugins import Registry
from agent.schema import Schema
from agent.validation import one_or_more, validated
from agent.values.jsontext import Event

Action = Callable[[Batch], object]
Entry = dict[str, Any]
"""A step as the document writes it."""
Name = Annotated[str, Option(min_length=1)]
Texts = Annotated[list[str], one_or_more(str)]
Overwrite = Annotated[
    bool, Option(description="Whether a different value that is already there may be replaced.")
]
Prefix = Annotated[str, Option(description="Put before the name of each added field.")]
Nulls = Annotated[
    Texts, Option(description="Texts that mean no value, in any letter case. Blank text always does.")
]


@dataclass
class Environment:
    """What the operator has set up for pipelines to use."""

    registry: Registry
    limits: Limits = field(default_factory=Limits)
    lookups: Path | None = None
    mask_key: str | None = None
    indexes: dict[Hashable, Any] = field(default_factory=dict)
    """Lookup files that have been read, so that each is indexed once."""


class Stateful(ABC):
    """An action that remembers earlier events."""

    @abstractmethod
    def __call__(self, batch: Batch) -> None: ...

    @abstractmethod
    def save(self) -> Any:
        """What it remembers, as JSON values."""

    @abstractmethod
    def restore(self, state: Any) -> None:
        """Go back to what `save` gave."""

    def cost_of(self, state: Any) -> int:
        """Roughly the characters that `save` has looked through to give this."""
        return len(repr(state))

    def store(self) -> Any:
        """What of that is to outlast this process."""
        return self.save()

    def resume(self, state: Any) -> None:
        """Go on from what `store` gave, in this process or another."""
        self.restore(state)

    def has_emptied_since(self, state: Any) -> bool:
        """Whether it has let go of all that some collection held then, as a buffer does."""
        return False

    def forget(self, records: Container[int]) -> None:  # noqa: B027
        """The output has refused these records of the latest input, so they may come again."""

    def start_file(self) -> None:  # noqa: B027
        """Another file begins, which need not follow on from the last."""

    def options_to_resume(self) -> dict[str, Any]:
        """Options with which a new instance of its step would start where it now is."""
        return {}


class Example(NamedTuple):
    options: Any
    event: Event
    result: Event | list[Event] | None
    """None if the event is dropped."""

    @property
    def results(self) -> list[Event]:
        return [self.result] if isinstance(self.result, dict) else self.result or []


@dataclass(frozen=True)
class FieldReading:
    """How a step reads the values of its field, so that a revision can tell which no longer fit."""

    address: str
    type: str
    read: Callable[[Any], Any]
    answers: dict[str, Any] = field(default_factory=dict)
    """What the step has settled about the field, as the answers to a report's questions would."""


class Step(BaseModel):
    """Nothing outside a step asks which one it is. Whatever others need to know, it says here."""

    model_config = ConfigDict(extra="forbid", frozen=True, strict=True, defer_build=True)

    kind: ClassVar[str]
    examples: ClassVar[Sequence[Example]]
    """They are shown in the manual, and run as tests."""
    has_effects: ClassVar[bool] = False
    """Whether it may act on the world, so that it should not be given an event twice."""
    unpacks: ClassVar[bool] = False
    """Whether it adds the parts of a field."""
    moves_fields: ClassVar[bool] = False
    """Whether fields that it does not name may be elsewhere after it, or gone."""
    masks: ClassVar[bool] = False
    groups_events: ClassVar[bool] = False
    """Whether it holds events back until it has enough, so that it matters where an input is cut."""
    listed_option: ClassVar[str | None] = None
    """The option that it means if it is given a list instead of its options."""
    lambda_option: ClassVar[str] = "when"
    """The option that DFS means by a lambda in the first brackets."""

    when: Written | None = Option(
        default=None, description="An expression. Events for which it does not hold pass the step by."
    )

    @property
    def runs_plugins(self) -> bool:
        """Whether it may call a user's class."""
        return False

    @abstractmethod
    def start(self, schema: Schema, environment: Environment) -> Action:
        """Check all that can be checked before the first event, and give the function that does the work.

        `schema` is that of the events that will come to it.
        """

    @property
    @abstractmethod
    def needs(self) -> list[str]:
        """The fields that it reads, beside those that its expressions name."""

    @property
    def expressions(self) -> list[str]:
        return [self.when] if self.when else []

    @property
    def sources(self) -> list[str]:
        """The fields that it makes other fields of."""
        return self.needs if self.unpacks or self.renames else []

    @property
    def defaults(self) -> list[str]:
        """The fields that it reads only to fill them in, so that no event need have them."""
        return []

    @property
    def branches(self) -> list[list[Entry]]:
        """The lists of steps that it holds. Its action finds what runs each in `Batch.branches`."""
        return []

    def holding(self, steps: Sequence[Sequence["Step"]]) -> Self:
        """This step, once all that lie in each of its branches have been read."""
        return self

    def schema_joined(self, schema: Schema, branches: Sequence[Schema]) -> Schema:
        """The schema of its output, given that which `schema_after` gives and that at the end of each branch."""
        return schema

    def takes_all(self, branch: int) -> bool:
        """Whether every event that comes to it goes down that branch."""
        return False

    def catches(self, branch: int) -> bool:
        """Whether the events of that branch have failed in another."""
        return False

    @abstractmethod
    def schema_after(self, schema: Schema, environment: Environment) -> Schema:
        """The schema of its output. `schema.with_unknown` is an answer too."""

    def check(self, schema: Schema, environment: Environment) -> None:
        """Raise what `start` would, but create no node: its `init` may open or write things."""
        self.start(schema, environment)

    def helpers(self, earlier: Sequence["Step"], environment: Environment) -> list["Step"]:
        """Steps to run just before it, given the earlier ones."""
        return []

    @property
    def problem_for_some(self) -> str | None:
        """Why it cannot work on only some of the events."""
        return None

    @property
    def label(self) -> str:
        """How to name this step if it hangs or crashes."""
        return self.kind

    def keeps_state(self, environment: Environment) -> bool:
        """Whether one event can affect a later one. If so, its action is `Stateful`."""
        return False

    def cluster_problem(self, environment: Environment) -> str | None:
        """Why a cluster must not run it."""
        return None

    @property
    def files(self) -> list[str]:
        """The files that it reads in the lookup folder."""
        return []

    @property
    def renames(self) -> dict[str, str]:
        """Each new name that it gives, with the old one."""
        return {}

    def secrets(self, event: Event) -> set[str]:
        """The values that it would hide."""
        return set()

    def field_reading(self, schema: Schema) -> FieldReading | None:
        """For a step that converts a field in place."""
        return None

    def in_notation(self, options: dict[str, Any]) -> "Step | None":
        """This step for files that write its field another way. Raises `Misfit` for options of any other kind."""
        return None

    def _with_instead(self, options: dict[str, Any], replaceable: Sequence[str]) -> Self:
        if others := options.keys() - set(replaceable):
            raise Misfit(f"a notation has no {', '.join(sorted(others))}; it takes {', '.join(replaceable)}")
        kept = self.model_dump(by_alias=True, exclude_unset=True, exclude=set(replaceable))
        problems: list[str] = []
        if (step := validated(type(self), kept | options, "notations", problems)) is None:
            raise PipelineError(*problems)
        return step

    def with_layouts(self, added: list[dict[str, Any]]) -> dict[str, Any] | None:
        """For a step that takes a log's lines apart: the entry of one that also takes these `layouts`."""
        return None

    def unexplained(self, events: list[Event]) -> list[str]:
        """For a step with templates: the lines of these events' messages that fit none."""
        return []

    def widened(self, suggested: dict[str, Any]) -> dict[str, Any] | None:
        """The options to change, to also take the values for which a step of its kind was so suggested."""
        return None


def null_texts(nulls: list[str]) -> frozenset[str]:
    return frozenset(text.strip().lower() for text in ("", *nulls))


def each_distinct_once(convert: Callable[[str], Any]) -> ConvertAll:
    """For a conversion that remembers nothing. It declines if any text does not fit."""

    def convert_all(texts: list[str]) -> list[Any] | None:
        try:
            known = {text: convert(text) for text in set(texts)}
        except Misfit:
            return None
        return list(map(known.__getitem__, texts))

    return convert_all
