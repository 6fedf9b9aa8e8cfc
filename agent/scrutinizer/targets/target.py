"""A target, as the matcher sees it."""

from dataclasses import dataclass, field
from functools import cached_property
from itertools import product
from typing import Any, NamedTuple

from pydantic import BaseModel, ConfigDict

from agent.pipeline.steps.mapping.rule import Rule
from agent.schema.names import name_key
from agent.schema.paths import path_text

TAKE_ANY_TEXT = ("text", "any", "json")  # types of a rule


class KnownName(BaseModel):
    """One entry of a field's `x-names`."""

    model_config = ConfigDict(extra="forbid")

    name: str
    """`src|source ip|address?` stands for src, source, src ip, source ip, src address and source address."""
    beside: str | None = None
    """Another field of the target. The name counts only in events that have that field too."""
    unless: str | None = None
    """Another field of the target. The name does not count if some event has that field too."""
    type: str | None = None
    """If given, the name counts only for a column of this type."""
    ask: bool = False
    """Whether the name is only worth a question."""

    @property
    def words(self) -> list[list[str]]:
        """The alternatives for each word."""
        return [word.removesuffix("?").split("|") + [""] * word.endswith("?") for word in self.name.split()]

    @cached_property
    def keys(self) -> frozenset[str]:
        """The spellings, each as `name_key` gives it."""
        return frozenset(name_key(" ".join(each)) for each in product(*self.words)) - {""}


@dataclass(frozen=True, eq=False)
class TargetField:
    keys: tuple[str, ...]
    options: dict[str, Any]
    """The options of the field's rule in the `map` step, without its sources."""
    title: str = ""
    description: str = ""
    examples: list[Any] = field(default_factory=list)
    meanings: tuple[str, ...] = ()
    """The short names of the recognizers that the field's `format` suggests."""
    sure_meanings: tuple[str, ...] = ()
    """The short names of the recognizers that `x-meanings` lists."""
    names: tuple[KnownName, ...] = ()
    """The entries of `x-names`, the best first."""
    phrases: dict[str, list[str]] = field(default_factory=dict)
    has_a_default: bool = False
    is_in_headers_only: bool = False
    """Whether a value of this name inside a message is about something else, as a process's number may be."""

    @cached_property
    def address(self) -> str:
        return path_text(self.keys)

    @cached_property
    def rule(self) -> Rule:
        return Rule.model_validate(self.options)

    @property
    def is_required(self) -> bool:
        """Whether every record fails if the field has no source."""
        return self.rule.required and not self.rule.nullable and self.rule.value is None


class Target(NamedTuple):
    name: str
    fields: list[TargetField]
    is_sparse: bool
    """Whether the target is a schema for many kinds of event, so that a sample has few of its fields."""
    is_a_table: bool
    lists_unmapped: bool
    warnings: list[str]
