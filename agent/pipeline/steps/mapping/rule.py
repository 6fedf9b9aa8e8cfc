"""Where one field of a target gets its value."""

from functools import cached_property
from typing import Annotated, Self

from pydantic import Field as Option
from pydantic import model_validator

from agent.pipeline.step import Name, Texts
from agent.pipeline.steps.mapping.demands import Demands
from agent.validation import one_or_more
from agent.values.numeric.numbers import Number
from agent.values.text.regexes import compile_regex


class Rule(Demands):
    from_: Texts = Option(
        default=[],
        alias="from",
        description="The field's sources. The first with a value is taken; one that does not fit fails the record.",
    )
    maybe_from: Texts = Option(
        default=[], description="Further sources. A value that does not fit stays under `unmapped`."
    )
    by_name: bool = Option(
        default=False,
        description="Whether a later record's field of the same name, in any spelling, is the source.",
    )
    beside: dict[Name, Texts] = Option(
        default={},
        description="Fields that a source needs beside it: `{status: method}` takes `status` only with a `method`.",
    )
    phrases: dict[Name, Annotated[list[Name], one_or_more(Name), Option(min_length=1)]] = Option(
        default={}, description="Values for when no source has one, each with the phrases that state it."
    )
    phrases_in: Texts = Option(
        default=[], description="The fields in which `phrases` are looked for. The first with text counts."
    )
    value: str | bool | Number | None = Option(
        default=None, description="The field's value, if nothing else gives one."
    )
    required: bool = Option(default=False, description="Whether a record with no value for the field fails.")
    required_in: Name | None = Option(
        default=None,
        description="An object that holds the field. The field is required in events that have the object.",
    )
    nullable: bool = Option(
        default=False, description="Whether null counts as a value. If not, a null leaves the field out."
    )

    @model_validator(mode="after")
    def _is_usable(self) -> Self:
        if bool(self.phrases) != bool(self.phrases_in):
            raise ValueError("phrases and phrases_in go together")
        if strangers := self.beside.keys() - set(self.sources):
            raise ValueError(f"beside: {min(strangers)} is none of the field's sources")
        if self.pattern:
            compile_regex(self.pattern)
        for constant in [*self.phrases, self.value]:
            if constant is not None:
                self.fitted(constant)
        return self

    @property
    def sources(self) -> list[str]:
        return self.from_ + self.maybe_from

    @cached_property
    def as_text(self) -> str:
        """A text that is the same for equal rules."""
        return repr(self.model_dump(exclude_defaults=True))

    @property
    def always_taken(self) -> str | None:
        """The source that no event keeps under `unmapped`, if there is one."""
        is_always = self.from_ and self.from_[0] not in self.beside and not self.spellings
        return self.from_[0] if is_always else None

    @property
    def reads(self) -> list[str]:
        return [
            *self.sources,
            *self.phrases_in,
            *(each for others in self.beside.values() for each in others),
        ]
