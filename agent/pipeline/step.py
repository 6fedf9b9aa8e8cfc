"""The contract that every step keeps. A step's model is its validation, its schema and its reference."""

from abc import abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Any, ClassVar

from pydantic import BaseModel, BeforeValidator, ConfigDict
from pydantic import Field as Option

from agent.limits import Limits
from agent.pipeline.batch import Batch
from agent.plugins import Registry

Action = Callable[[Batch], None]
Name = Annotated[str, Option(min_length=1)]
Texts = Annotated[list[str], BeforeValidator(lambda value: [value] if isinstance(value, str) else value)]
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
    indexes: dict[tuple[Path, str], Any] = field(default_factory=dict)
    """Lookup files that have been read, so that each is indexed once."""


class Step(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, strict=True, defer_build=True)

    kind: ClassVar[str]
    runs_plugins: ClassVar[bool] = False

    @abstractmethod
    def start(self, environment: Environment) -> Action:
        """Check all that can be checked before the first event, and give the function that does the work."""

    def check(self, environment: Environment) -> None:
        """Raise what `start` would, but create no node: its `init` may open or write things."""
        self.start(environment)

    @property
    def label(self) -> str:
        """How to name this step if it hangs or crashes."""
        return self.kind

    def keeps_state(self, environment: Environment) -> bool:
        """Whether one event can affect a later one."""
        return False


def null_texts(nulls: list[str]) -> frozenset[str]:
    return frozenset(text.strip().lower() for text in ("", *nulls))
