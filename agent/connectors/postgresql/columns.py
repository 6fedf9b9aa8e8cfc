"""A value for a column of a real table. `COPY` would round numbers, drop offsets and guess at dates without a word."""

import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from decimal import Decimal
from functools import partial
from typing import Any

from agent.connectors.tables.database import Column
from agent.connectors.tables.values import (
    TIME_KEYWORDS,
    as_boolean,
    as_bytes,
    as_double,
    as_integer,
    as_number,
    as_time,
    converted,
    decimal_keywords,
    would_change,
)
from agent.errors import Misfit
from agent.schema.cells import are_times, places_of_seconds
from agent.schema.census import places_of
from agent.values import jsontext
from agent.values.jsontext import as_json
from agent.values.numeric.numbers import Number, shortest_single

_ITEM = re.compile(r'"((?:[^"\\]|\\.)*)"|([^\s{},"](?:[^{},]*[^\s{},])?)')
_TIMES = {
    "date": "date",
    "time without time zone": "time",
    "timestamp without time zone": "timestamp",
    "timestamp with time zone": "instant",
}
_USUAL_PLACES = 6  # of seconds
# `money` follows the server's locale, `interval hour` drops minutes, and the last two are cut to a number of bytes.
_EXACTLY_AS = {"money": "numeric", "interval": "interval", "name": "text", '"char"': "text"}
_HOLDS_NUL = (
    "PostgreSQL's text cannot hold a NUL. Take it out with a set step and replace(), or make the column BYTEA"
)


_PLAIN_TYPES: dict[str, tuple[type, ...]] = {
    "boolean": (bool,),
    "smallint": (int,),
    "integer": (int,),
    "bigint": (int,),
    "numeric": (int, float, Decimal),
    "double precision": (float,),
    "text": (str,),
}
_KEYWORDS: dict[str, dict[str, Any]] = {
    "boolean": {"type": "boolean"},
    "smallint": {"type": "integer", "minimum": -(2**15), "maximum": 2**15 - 1},
    "integer": {"type": "integer", "minimum": -(2**31), "maximum": 2**31 - 1},
    "bigint": {"type": "integer"},
    "real": {"type": "number"},
    "double precision": {"type": "number"},
    "money": {"type": "number"},
    "json": {"x-json": True},
    "jsonb": {"x-json": True},
}
_integer = partial(as_integer, "Widen it with ALTER TABLE ... ALTER ... TYPE numeric")


@dataclass(frozen=True)
class PostgresqlColumn(Column):
    type: str
    """The column's type without its limits; for an array, that of its items."""
    is_array: bool

    def cells(self, values: list[Any]) -> list[Any]:
        if self.is_array:
            return converted(values, partial(_array, self._converter))
        if self.type in _TIMES and are_times(values, _TIMES[self.type]):
            has_room = places_of_seconds(" ".join(filter(None, values))) <= self._places
            return values if has_room else converted(values, self._converter)
        cells = converted(values, self._converter, _PLAIN_TYPES.get(self.declared, ()))
        if self.declared == "text":
            _text("".join(filter(None, cells)))
        return cells

    def comparable(self, cells: list[Any]) -> list[Any]:
        if self.is_array:
            return cells
        if self.type.startswith("timestamp"):
            return list(map(datetime.fromisoformat, cells))
        return list(map(str.lower, cells)) if self.type in ("uuid", "citext") else cells

    @property
    def full_type(self) -> str:
        return self.declared + "[]" * self.is_array

    @property
    def query_for_changed(self) -> str | None:
        """A query for the first cell that the column would change, if only the server knows the type's rules."""
        if self.type not in _EXACTLY_AS:
            return None
        exact = _EXACTLY_AS[self.type] + "[]" * self.is_array
        own = self.full_type
        return (
            f"SELECT cell FROM unnest($1::text[]) AS cell WHERE cell::{own}::{exact} <> cell::{exact} LIMIT 1"
        )

    @property
    def keywords(self) -> dict[str, Any]:
        if self.is_array:
            return {"type": "array"}
        if self.type in _TIMES:
            return TIME_KEYWORDS[_TIMES[self.type]]
        if self.type == "numeric":
            return decimal_keywords(self.limits)
        if self.type in ("character", "character varying") and self.limits:
            return {"type": "string", "maxLength": self.limits[0]}
        return _KEYWORDS.get(self.type, {"type": "string"})

    @property
    def _places(self) -> int:
        return self.limits[0] if self.limits else _USUAL_PLACES

    @property
    def _converter(self) -> Callable[[Any], Any]:
        limits = self.limits
        if self.type in _TIMES:
            return self._time
        if self.type in ("character", "character varying") and limits:
            return partial(self._short_text, limits[0])
        converters: dict[str, Callable[[Any], Any]] = {
            "boolean": as_boolean,
            "smallint": _integer,
            "integer": _integer,
            "bigint": _integer,
            "numeric": partial(self._numeric, limits[-1] if limits else None),
            "money": partial(self._numeric, None),
            "time with time zone": self._with_seconds,
            "interval": self._with_seconds,
            "real": self._real,
            "double precision": partial(as_double, self.declared),
            "json": as_json,
            "jsonb": _jsonb,
            "bytea": as_bytes,
        }
        return converters.get(self.type, _text)

    def _time(self, value: Any) -> Any:
        return self._with_seconds(as_time(_TIMES[self.type], value))

    def _with_seconds(self, value: Any) -> str:
        if "." in (text := _text(value)) and places_of_seconds(text) > self._places:
            raise would_change(self.declared, value)
        return text

    def _numeric(self, scale: int | None, value: Any) -> Number:
        """A scale below 0 rounds to tens, hundreds and so on."""
        number = as_number(value)
        if scale is None:
            return number
        if places_of(number) > max(0, scale) or (scale < 0 and int(number) % 10**-scale):
            raise would_change(self.declared, value)
        return number

    def _real(self, value: Any) -> Number:
        with suppress(OverflowError):
            if shortest_single(number := as_double(self.declared, value)) == number:
                return number
        raise would_change(self.declared, value)

    def _short_text(self, length: int, value: Any) -> str:
        if len(text := _text(value)) > length:
            raise would_change(self.declared, value)
        return text


def _text(value: Any) -> str:
    if type(value) is not str:
        return jsontext.as_text(value)
    if "\0" in value:
        raise Misfit.without_values(_HOLDS_NUL)
    return value


def _array(convert: Callable[[Any], Any], value: Any) -> str:
    """Text is taken to be in PostgreSQL's own notation, and its items are checked as a list's are."""
    if type(value) is not list:
        text = _text(value)
        for quoted, bare in _ITEM.findall(text) if convert is not as_boolean else ():
            if bare.upper() != "NULL":
                convert(quoted or bare)
        return text

    def written(item: Any) -> str:
        if item is None:
            return "NULL"
        if type(item) is list and convert not in (as_json, _jsonb):
            return _array(convert, item)
        cell = convert(item)
        text = f"\\x{cell.hex()}" if type(cell) is bytes else str(cell)
        return '"' + text.replace("\\", "\\\\").replace('"', '\\"') + '"'

    return "{" + ",".join(map(written, value)) + "}"


def _jsonb(value: Any) -> str:
    if "\\u0000" in (text := as_json(value)).replace("\\\\", ""):
        raise Misfit.without_values(
            "PostgreSQL's JSONB cannot hold a NUL. Drop the field, or make the column JSON"
        )
    return text
