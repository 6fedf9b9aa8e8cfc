"""A value for a column of a real table. `COPY` would round numbers, drop offsets and guess at dates without a word."""

import re
from collections.abc import Callable
from contextlib import suppress
from decimal import Decimal
from typing import Any, NamedTuple

from agent.errors import Misfit, shown
from agent.schema.cells import is_time, places_of_seconds, unfit
from agent.schema.census import places_of
from agent.values import jsontext
from agent.values.numbers import Number, shortest_single

_PLAIN_NUMBER = re.compile(r"-?(?:0|[1-9][0-9]*)(?:\.[0-9]+)?")
_TIMES = {
    "date": "date",
    "time without time zone": "time",
    "timestamp without time zone": "timestamp",
    "timestamp with time zone": "instant",
}
_HOLDS_NUL = (
    "PostgreSQL's text cannot hold a NUL. Take it out with a set step and replace(), or make the column BYTEA"
)


class Column(NamedTuple):
    """As `information_schema.columns` describes it."""

    name: str
    type: str
    length: int | None
    scale: int | None
    places: int | None
    """Of seconds."""

    @property
    def converter(self) -> Callable[[Any], Any]:
        """For values that are not null. It raises `Misfit` for one that the column would change."""
        if self.type in _TIMES:
            return self._time
        converters: dict[str, Callable[[Any], Any]] = {
            "boolean": _boolean,
            "smallint": _integer,
            "integer": _integer,
            "bigint": _integer,
            "numeric": self._numeric,
            "money": self._replace(scale=2)._numeric,
            "time with time zone": self._with_seconds,
            "interval": self._with_seconds,
            "real": self._real,
            "double precision": self._double,
            "json": _json,
            "jsonb": _jsonb,
            "bytea": lambda value: jsontext.as_text(value).encode(),
        }
        return converters.get(self.type, self._short_text if self.length else _text)

    def _time(self, value: Any) -> Any:
        if not is_time(value, _TIMES[self.type]):
            raise unfit(value, _TIMES[self.type])
        return self._with_seconds(value)

    def _with_seconds(self, value: Any) -> str:
        if "." in (text := _text(value)) and places_of_seconds(text) > (self.places or 0):
            raise self._would_change(value)
        return text

    def _numeric(self, value: Any) -> Number:
        number = _number(value, "decimal")
        if self.scale is not None and places_of(number) > self.scale:
            raise self._would_change(value)
        return number

    def _double(self, value: Any) -> Number:
        number = _number(value, "decimal")
        if type(number) is not float and Decimal(repr(float(Decimal(number)))) != number:
            raise self._would_change(value)
        return number

    def _real(self, value: Any) -> Number:
        with suppress(OverflowError):
            if shortest_single(number := float(self._double(value))) == number:
                return number
        raise self._would_change(value)

    def _short_text(self, value: Any) -> str:
        if len(text := _text(value)) > (self.length or 0):
            raise self._would_change(value)
        return text

    def _would_change(self, value: Any) -> Misfit:
        start = f"the column's {self.type} would round or cut"
        return Misfit(f"{start} {shown(value)}. Widen the column", f"{start} the value. Widen the column")


def _text(value: Any) -> str:
    if type(value) is not str:
        return jsontext.as_text(value)
    if "\0" in value:
        raise Misfit.without_values(_HOLDS_NUL)
    return value


def _json(value: Any) -> str:
    return jsontext.encode(value).decode()


def _jsonb(value: Any) -> str:
    if "\\u0000" in (text := _json(value)).replace("\\\\", ""):
        raise Misfit.without_values(
            "PostgreSQL's JSONB cannot hold a NUL. Drop the field, or make the column JSON"
        )
    return text


def _boolean(value: Any) -> bool:
    if type(value) is not bool:
        raise unfit(value, "boolean")
    return value


def _number(value: Any, kind: str) -> Number:
    if type(value) is not bool and isinstance(value, int | float | Decimal):
        return value
    if type(value) is str and _PLAIN_NUMBER.fullmatch(value):
        return Decimal(value)
    raise unfit(value, kind)


def _integer(value: Any) -> int:
    if type(value) is int:
        return value
    number = _number(value, "integer")
    if not -(2**63) <= number < 2**63 or number != int(number):
        misfit, cure = unfit(value, "integer"), "Widen it with ALTER TABLE ... ALTER ... TYPE numeric"
        raise Misfit(f"{misfit}. {cure}", f"{misfit.redacted}. {cure}")
    return int(number)
