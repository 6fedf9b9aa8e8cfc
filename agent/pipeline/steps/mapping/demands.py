"""What a target demands of one field's values. A value is converted only where that loses nothing."""

import re
from collections.abc import Callable
from contextlib import suppress
from decimal import Decimal
from fractions import Fraction
from functools import cached_property
from ipaddress import ip_address
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict
from pydantic import Field as Option

from agent.errors import Misfit
from agent.pipeline.steps.cast import whole_number
from agent.schema.cells import is_time
from agent.values.booleans import read_boolean
from agent.values.jsontext import as_text, copy_of, decode_whole
from agent.values.names.words import some_of
from agent.values.numeric.numbers import Notation, Number, is_number
from agent.values.text.regexes import compile_regex

Type = Literal[
    "text",
    "integer",
    "decimal",
    "boolean",
    "date",
    "time",
    "timestamp",
    "ip",
    "list",
    "object",
    "json",
    "any",
]

_PLAIN = Notation()
_MIDNIGHT = re.compile(r"[T ]00:00(?::00(?:\.0+)?)?")
_DOLLAR = re.compile(r"(\\.|\[(?>(?:\\.|[^\]\\])*)\]?)|\$", re.DOTALL)
_MAY_BE_THOUSANDS = re.compile(r"\s*[-+]?[1-9][0-9]{0,2}\.[0-9]{3}\s*")
_DATE_LENGTH = len("2024-03-13")
_ALLOWED_SHOWN = 8


class Demands(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, strict=True)

    type: Type = Option(
        default="any",
        description="The field's type. For `list`, `object` and `json`, text that is JSON is parsed.",
    )
    zoned: bool | None = Option(
        default=None, description="Whether a timestamp must have an offset, or must have none."
    )
    midnight: bool = Option(
        default=False,
        description="Whether a date may stand for a timestamp at its midnight; if `zoned`, in UTC.",
    )
    min: Number | None = Option(default=None, description="The least number.")
    max: Number | None = Option(default=None, description="The greatest number.")
    above: Number | None = Option(default=None, description="Each number is greater than this one.")
    below: Number | None = Option(default=None, description="Each number is less than this one.")
    multiple_of: Number | None = Option(
        default=None, gt=0, description="Each number is a multiple of this one: `0.01` allows two decimals."
    )
    min_length: int | None = Option(
        default=None, ge=0, description="The fewest characters, or items of a list."
    )
    max_length: int | None = Option(
        default=None, ge=0, description="The most characters, or items of a list."
    )
    pattern: str | None = Option(default=None, description="A regular expression that is found in each text.")
    allowed: list[str | bool | Number] | None = Option(
        default=None,
        description="The only values. Text in another letter case becomes the one that is listed.",
    )
    spellings: dict[str, str | bool | Number] = Option(
        default={}, description="Values to replace first, in any letter case, such as `{'6': tcp}`."
    )

    def fitted(self, value: Any) -> Any:
        """Give the value in the form that the target demands, or raise `Misfit`."""
        if self.spellings:
            value = self._respelt.get(_folded(value), value)
        if self.midnight and is_time(value, "date"):
            value += "T00:00:00Z" if self.zoned else "T00:00:00"
        value = _CONVERTERS[self.type](value)
        if self.allowed is not None:
            value = self._as_allowed(value)
        if is_number(value):
            self._check_range(value)
        elif isinstance(value, str | list):
            self._check_form(value)
        return value

    def is_respelt(self, value: Any) -> bool:
        return bool(self.spellings) and _folded(value) in self._respelt

    @cached_property
    def _strict_pattern(self) -> str:
        """As in JSON Schema, `$` is the very end, and does not allow a line break after it."""
        return _DOLLAR.sub(lambda found: found[1] or r"\Z", self.pattern or "")

    @cached_property
    def _respelt(self) -> dict[str, Any]:
        return {_folded(written): meant for written, meant in self.spellings.items()}

    @cached_property
    def _allowed_by_folded(self) -> dict[str, list[str]]:
        alike: dict[str, list[str]] = {}
        for text in (each for each in self.allowed or () if isinstance(each, str)):
            alike.setdefault(_folded(text), []).append(text)
        return alike

    def _as_allowed(self, value: Any) -> Any:
        """Give the allowed value that is meant. Of two that differ only in case, each needs its own spelling."""
        allowed = self.allowed or []
        if isinstance(value, str):
            alike = self._allowed_by_folded.get(_folded(value), [])
            if value in alike or len(alike) == 1:
                return value if value in alike else alike[0]
        elif any(each == value and is_number(each) == is_number(value) for each in allowed):  # true is not 1
            return value
        raise Misfit.of_value(value, f"is none of {some_of(list(map(as_text, allowed)), _ALLOWED_SHOWN)}")

    def _check_range(self, number: Number) -> None:
        exact = _exact(number)
        if self.min is not None and exact < _exact(self.min):
            raise Misfit.of_value(number, f"is less than {self.min}")
        if self.max is not None and exact > _exact(self.max):
            raise Misfit.of_value(number, f"is more than {self.max}")
        if self.above is not None and exact <= _exact(self.above):
            raise Misfit.of_value(number, f"is not above {self.above}")
        if self.below is not None and exact >= _exact(self.below):
            raise Misfit.of_value(number, f"is not below {self.below}")
        if self.multiple_of and not _is_a_multiple(exact, _exact(self.multiple_of)):
            raise Misfit.of_value(number, f"is no multiple of {self.multiple_of}")

    def _check_form(self, value: str | list[Any]) -> None:
        if self.min_length and len(value) < self.min_length:
            raise Misfit.of_value(value, f"is shorter than {self.min_length}")
        if self.max_length is not None and len(value) > self.max_length:
            raise Misfit.of_value(value, f"is longer than {self.max_length}")
        if self.pattern and isinstance(value, str) and not compile_regex(self._strict_pattern).search(value):
            raise Misfit.of_value(value, f"does not match {self.pattern}")
        if self.zoned is not None and self.type == "timestamp" and is_time(value, "instant") != self.zoned:
            raise Misfit.of_value(
                value, "has no offset" if self.zoned else "has an offset, which would be lost"
            )


def _folded(value: Any) -> str:
    return as_text(value).strip().casefold()


def _exact(number: Number) -> Decimal | int:
    """A float stands for the digits that it prints."""
    return Decimal(repr(number)) if isinstance(number, float) else number


def _is_a_multiple(number: Decimal | int, unit: Decimal | int) -> bool:
    # 1e999999999 would take hours.
    is_absurd = any(abs(Decimal(each).adjusted()) > 1000 for each in (number, unit))
    return not is_absurd and Fraction(number) % Fraction(unit) == 0


def _as_text(value: Any) -> str:
    if isinstance(value, dict | list):
        raise Misfit.of_value(value, "is no single value")
    return as_text(value)


def _as_decimal(value: Any) -> Any:
    if is_number(value):
        return value
    if _MAY_BE_THOUSANDS.fullmatch(text := _as_text(value)):
        raise Misfit.of_value(
            text, "may have a decimal point or a mark between thousands. Cast the field first"
        )
    return _PLAIN.read(text)


def _as_timestamp(value: Any) -> Any:
    if not (is_time(value, "instant") or is_time(value, "timestamp")):
        raise Misfit.of_value(value, "is not an ISO timestamp")
    return value


def _as_date(value: Any) -> Any:
    is_a_whole_day = is_time(value, "timestamp") and _MIDNIGHT.fullmatch(value, _DATE_LENGTH)
    if not (is_a_whole_day or is_time(value, "date")):
        raise Misfit.of_value(value, "is not an ISO date")
    return value[:_DATE_LENGTH]


def _as_time(value: Any) -> Any:
    if not is_time(value, "time"):
        raise Misfit.of_value(value, "is not an ISO time of day")
    return value


def _as_ip(value: Any) -> Any:
    try:
        ip_address(_as_text(value))
    except ValueError:
        raise Misfit.of_value(value, "is not an IP address") from None
    return value


def _as_json(value: Any) -> Any:
    """Parse text that is a JSON object or list. Other text stays text."""
    if isinstance(value, str) and value.lstrip().startswith(("{", "[")):
        with suppress(Misfit):
            return decode_whole(value)
    return copy_of(value)


def _as_container(kind: type, name: str) -> Callable[[Any], Any]:
    def convert(value: Any) -> Any:
        if not isinstance(parsed := _as_json(value), kind):
            raise Misfit.of_value(value, f"is not {name}")
        return parsed

    return convert


_CONVERTERS: dict[str, Callable[[Any], Any]] = {
    "text": _as_text,
    "integer": lambda value: whole_number(_as_decimal(value)),
    "decimal": _as_decimal,
    "boolean": lambda value: read_boolean(_as_text(value)),
    "date": _as_date,
    "time": _as_time,
    "timestamp": _as_timestamp,
    "ip": _as_ip,
    "list": _as_container(list, "a list"),
    "object": _as_container(dict, "an object"),
    "json": _as_json,
    "any": copy_of,
}
