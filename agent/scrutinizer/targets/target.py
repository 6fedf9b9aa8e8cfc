"""A target, as the matcher sees it."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

from agent.pipeline.steps.mapping.rule import Rule
from agent.schema.paths import path_text


class KnownName(NamedTuple):
    """One entry of a field's `x-names`."""

    keys: frozenset[str]
    """Its spellings, each as `name_key` gives it."""
    beside: str | None = None
    """Another field of the target. The name counts only in events that have that one too."""
    unless: str | None = None
    """Likewise, the name does not count if some event has that one too."""
    type: str | None = None
    """If given, the name counts only for a column of this type."""
    asks: bool = False
    """Whether it is only worth a question."""


@dataclass(frozen=True, eq=False)
class TargetField:
    keys: tuple[str, ...]
    options: dict[str, Any]
    """Those of its rule in the `map` step, but for its sources."""
    title: str = ""
    description: str = ""
    examples: list[Any] = field(default_factory=list)
    meanings: tuple[str, ...] = ()
    """The short names of the recognizers that its `format` suggests."""
    sure_meanings: tuple[str, ...] = ()
    """Those of `x-meanings`."""
    names: tuple[KnownName, ...] = ()
    """The best first."""
    phrases: dict[str, list[str]] = field(default_factory=dict)
    has_a_default: bool = False
    is_in_headers_only: bool = False
    """Whether a value of its name inside a message is about something else, as a process's number may be."""

    @cached_property
    def address(self) -> str:
        return path_text(self.keys)

    @cached_property
    def rule(self) -> Rule:
        return Rule.model_validate(self.options)

    @property
    def is_required(self) -> bool:
        """Whether every record fails if it has no source."""
        return self.rule.required and not self.rule.nullable and self.rule.value is None


class Target(NamedTuple):
    name: str
    fields: list[TargetField]
    is_sparse: bool
    """Whether it is a schema for many kinds of event, so that a sample has few of its fields."""
    is_a_table: bool
    lists_unmapped: bool
    warnings: list[str]
