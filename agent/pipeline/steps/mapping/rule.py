"""Where one field of a target gets its value."""

import re
from collections.abc import Callable
from functools import lru_cache
from typing import Annotated, Any, NamedTuple, Self

from pydantic import Field as Option
from pydantic import model_validator

from agent.errors import Misfit
from agent.pipeline.step import Name, Texts
from agent.pipeline.steps.mapping.demands import Demands
from agent.pipeline.steps.mapping.phrases import Phrases
from agent.pipeline.steps.masking.scrubber import REDACTED
from agent.schema import Schema
from agent.schema.paths import Path
from agent.validation import one_or_more
from agent.values.jsontext import Event
from agent.values.nulls import is_null_marker
from agent.values.numbers import Number
from agent.values.regexes import compile_regex

ABSENT: Any = object()
"""The value of a field that an event lacks. Null is a value."""

_STAND_IN = re.compile(rf"{re.escape(REDACTED)}|^[0-9a-f]{{32}}$")
_TEXTS_REMEMBERED, _LONGEST_REMEMBERED = 1024, 100


class Rule(Demands):
    from_: Texts = Option(
        default=[],
        alias="from",
        description="Its sources. The first with a value is taken, and fails the record if it does not fit.",
    )
    maybe_from: Texts = Option(
        default=[], description="Further sources. A value that does not fit stays under `unmapped`."
    )
    beside: dict[Name, Texts] = Option(
        default={},
        description="For a source, other fields. It is taken only from events that have one of them.",
    )
    phrases: dict[Name, Annotated[list[Name], one_or_more(Name), Option(min_length=1)]] = Option(
        default={}, description="If no source has a value: each value, with the phrases that state it."
    )
    phrases_in: Texts = Option(default=[], description="The message that may state it: the first with text.")
    value: str | bool | Number | None = Option(
        default=None, description="Its value, if nothing else gives one."
    )
    required: bool = Option(default=False, description="Whether a record with no value for it fails.")
    required_in: Name | None = Option(
        default=None,
        description="An object that holds the field. It is required where that has other fields.",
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
        for constant in [*self.phrases, *[self.value] * (self.value is not None)]:
            self.fitted(constant)
        return self

    @property
    def sources(self) -> list[str]:
        return self.from_ + self.maybe_from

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


class _Source(NamedTuple):
    path: Path
    must_fit: bool
    beside: list[Path]


class Filler:
    """A rule that has been started."""

    def __init__(self, rule: Rule, schema: Schema) -> None:
        self._rule = rule
        self._sources = [
            _Source(schema.path(each), each in rule.from_, list(map(schema.path, rule.beside.get(each, ()))))
            for each in rule.sources
        ]
        self._phrases = Phrases(rule.phrases) if rule.phrases else None
        self._messages = list(map(schema.path, rule.phrases_in))
        self._fitted_text: Callable[[str], Any] = (
            rule.fitted
            if rule.type == "text" and not rule.pattern
            else lru_cache(_TEXTS_REMEMBERED)(rule.fitted)
        )

    def value_in(self, event: Event, taken: list[Path], is_masked: bool) -> Any:
        """It may be `ABSENT`. The sources whose values now stand in the target are added to `taken`."""
        found = ABSENT
        for source in self._sources:
            value = value_at(source.path, event)
            if value is ABSENT or (source.beside and not _has_one_of(source.beside, event)):
                continue
            if value is None:
                taken.append(source.path)
                found = None if self._rule.nullable else ABSENT
            elif (fitted := self._from(source, value, is_masked)) is not ABSENT:
                taken += [] if self._rule.is_respelt(value) else [source.path]
                return fitted
        otherwise = self._stated_in(event) or self._rule.value
        return found if otherwise is None else self._rule.fitted(otherwise)

    def _from(self, source: _Source, value: Any, is_masked: bool) -> Any:
        is_text = isinstance(value, str)
        if is_text and not source.must_fit and is_null_marker(value):
            return ABSENT
        try:
            is_short = is_text and len(value) <= _LONGEST_REMEMBERED
            return self._fitted_text(value) if is_short else self._rule.fitted(value)
        except Misfit:
            if is_masked and is_text and _STAND_IN.search(value) and self._takes_stand_ins(source):
                return value
            if source.must_fit:
                raise
            return ABSENT

    def _takes_stand_ins(self, source: _Source) -> bool:
        """What a mask leaves of an address is no address, but it has its place."""
        return source.must_fit or self._rule.type in ("text", "ip")

    def _stated_in(self, event: Event) -> str | None:
        if not self._phrases:
            return None
        texts = (text for path in self._messages if isinstance(text := value_at(path, event), str))
        return self._phrases.stated_in(next(texts, ""))


def value_at(path: Path, event: Event) -> Any:
    """Far quicker than `Field.get`, and it tells null from `ABSENT`."""
    value: Any = event
    for key in path:
        if type(value) is dict:
            value = value.get(key, ABSENT)
        elif type(value) is list and type(key) is int and key < len(value):
            value = value[key]
        else:
            return ABSENT
    return value


def _has_one_of(paths: list[Path], event: Event) -> bool:
    return any(value_at(path, event) is not ABSENT for path in paths)
