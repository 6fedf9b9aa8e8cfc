"""Finding the value of one field of a target in an event."""

import re
from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

from agent.errors import Misfit
from agent.pipeline.steps.mapping.phrases import Phrases
from agent.pipeline.steps.mapping.rule import Rule
from agent.pipeline.steps.masking.scrubber import REDACTED
from agent.schema import Schema
from agent.schema.paths import Path
from agent.values.jsontext import Event
from agent.values.nulls import is_null_marker

ABSENT: Any = object()
"""The value of a field that an event lacks. Null is a value."""

_STAND_IN = re.compile(rf"{re.escape(REDACTED)}\S*|[0-9a-f]{{32}}")
_TEXTS_REMEMBERED, _LONGEST_REMEMBERED = 1024, 100
_SPELLINGS_REMEMBERED = 16


class _Source(NamedTuple):
    path: Path
    must_fit: bool
    beside: Sequence[Path]
    is_masked: bool


class Filler:
    """A rule that has been started."""

    def __init__(self, rule: Rule, schema: Schema) -> None:
        self._rule, self._schema = rule, schema
        self._sources = [self._source(each, each in rule.from_) for each in rule.sources]
        self._with_namesake = lru_cache(_SPELLINGS_REMEMBERED)(
            lambda name: [*self._sources, self._source(name, True)]
        )
        self._phrases = Phrases(rule.phrases) if rule.phrases else None
        self._messages = list(map(schema.path, rule.phrases_in))
        is_worth_remembering = rule.type not in ("list", "object", "json") and (
            rule.type != "text" or rule.pattern
        )
        self._fitted_text: Callable[[str], Any] = (
            lru_cache(_TEXTS_REMEMBERED)(rule.fitted) if is_worth_remembering else rule.fitted
        )

    def _source(self, address: str, must_fit: bool) -> _Source:
        schema, beside = self._schema, self._rule.beside.get(address, ())
        return _Source(
            schema.path(address), must_fit, list(map(schema.path, beside)), schema.type_of(address).is_masked
        )

    def value_in(self, event: Event, namesake: str | None, taken: list[Path], masks: bool) -> Any:
        """The field's value, or `ABSENT`. The sources whose values now stand in the target are added to `taken`."""
        found = ABSENT
        for source in self._with_namesake(namesake) if namesake else self._sources:
            value = value_at(source.path, event)
            if value is ABSENT or (source.beside and not _has_one_of(source.beside, event)):
                continue
            if value is None:
                taken.append(source.path)
                found = None if self._rule.nullable else ABSENT
            elif (fitted := self._from(source, value, masks)) is not ABSENT:
                if not self._rule.is_respelt(value):
                    taken.append(source.path)
                return fitted
        otherwise = self._stated_in(event) or self._rule.value
        return found if otherwise is None else self._rule.fitted(otherwise)

    def _from(self, source: _Source, value: Any, masks: bool) -> Any:
        """Fit one source's value to the field, or give `ABSENT`. `masks` is whether the pipeline has a mask."""
        is_text = isinstance(value, str)
        if is_text and not source.must_fit and is_null_marker(value):
            return ABSENT
        try:
            is_short = is_text and len(value) <= _LONGEST_REMEMBERED
            return self._fitted_text(value) if is_short else self._rule.fitted(value)
        except Misfit:
            if source.is_masked or (masks and not source.must_fit and self._is_a_stand_in(value)):
                return value
            if source.must_fit:
                raise
            return ABSENT

    def _is_a_stand_in(self, value: Any) -> bool:
        """What a mask leaves of an address in a message is no address, but it has its place."""
        may_be_personal = self._rule.type in ("text", "ip") and self._rule.allowed is None
        return may_be_personal and isinstance(value, str) and _STAND_IN.fullmatch(value) is not None

    def _stated_in(self, event: Event) -> str | None:
        if not self._phrases:
            return None
        texts = (text for path in self._messages if isinstance(text := value_at(path, event), str))
        return self._phrases.stated_in(next(texts, ""))


def value_at(path: Path, event: Event) -> Any:
    """The value at a path. This is far quicker than `Field.get`, and tells null from `ABSENT`."""
    value: Any = event
    for key in path:
        if type(value) is dict:
            value = value.get(key, ABSENT)
        elif type(value) is list and type(key) is int and key < len(value):
            value = value[key]
        else:
            return ABSENT
    return value


def _has_one_of(paths: Sequence[Path], event: Event) -> bool:
    return any(value_at(path, event) is not ABSENT for path in paths)
