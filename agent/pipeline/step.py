"""The contract that every step keeps. A step's model is its validation, its schema and its reference."""

from abc import abstractmethod
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Any, ClassVar, NamedTuple

from pydantic import BaseModel, ConfigDict
from pydantic import Field as Option

from agent.errors import Misfit
from agent.limits import Limits
from agent.pipeline.batch import Batch, ConvertAll
from agent.pipeline.expressions import Written
from agent.plugins import Registry
from agent.schema import Schema
from agent.validation import one_or_more
from agent.values.jsontext import Event

Action = Callable[[Batch], object]
Entry = dict[str, Any]
"""A step as the document writes it."""
Name = Annotated[str, Option(min_length=1)]
Texts = Annotated[list[str], one_or_more(str)]
Overwrite = Annotated[
    bool, Option(description="Whether a different value that is already there may be replaced.")
]
Prefix = Annotated[str, Option(description="Text to put before the name of each added field.")]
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


class Example(NamedTuple):
    options: Any
    event: Event
    result: Event | list[Event] | None
    """The event or events that come out; None if the step drops the event."""

    @property
    def results(self) -> list[Event]:
        return [self.result] if isinstance(self.result, dict) else self.result or []


class Step(BaseModel):
    """The base of all steps. A step that can do more also derives from a class in `abilities.py`."""

    model_config = ConfigDict(extra="forbid", frozen=True, strict=True, defer_build=True)

    kind: ClassVar[str]
    examples: ClassVar[Sequence[Example]]
    """The manual shows the examples, and the tests run them."""

    when: Written | None = Option(
        default=None, description="An expression. An event for which it is false skips the step."
    )

    @abstractmethod
    def start(self, schema: Schema, environment: Environment) -> Action:
        """Check all that can be checked before the first event, and give the function that does the work.

        `schema` is that of the events that will come to the step.
        """

    @abstractmethod
    def schema_after(self, schema: Schema, environment: Environment) -> Schema:
        """The schema of the step's output. `schema.with_unknown` is an answer too."""

    @property
    @abstractmethod
    def needs(self) -> list[str]:
        """The fields that the step reads, apart from those that its expressions name."""

    @property
    def expressions(self) -> list[str]:
        return [self.when] if self.when else []

    @property
    def label(self) -> str:
        """How to name this step if it hangs or crashes."""
        return self.kind


def null_texts(nulls: list[str]) -> frozenset[str]:
    return frozenset(text.strip().lower() for text in ("", *nulls))


def each_distinct_once(convert: Callable[[str], Any]) -> ConvertAll:
    """Convert a column by its distinct texts, or give None if any does not fit. `convert` must keep no state."""

    def convert_all(texts: list[str]) -> list[Any] | None:
        try:
            known = {text: convert(text) for text in set(texts)}
        except Misfit:
            return None
        return list(map(known.__getitem__, texts))

    return convert_all
