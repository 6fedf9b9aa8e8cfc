"""A value for a column of a real table. `COPY` would round numbers, drop offsets and guess at dates without a word."""

import re
from collections.abc import Callable
from contextlib import suppress
from decimal import Decimal
from functools import partial
from typing import Any, NamedTuple

from agent.errors import Misfit, shown
from agent.schema.cells import is_time, places_of_seconds, unfit
from agent.schema.census import places_of
from agent.values import jsontext
from agent.values.numbers import Number, shortest_single

_PLAIN_NUMBER = re.compile(r"-?(?:0|[1-9][0-9]*)(?:\.[0-9]+)?")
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


class Column(NamedTuple):
    name: str
    type: str
    """Of its items, if it is an array."""
    declared: str
    """The same with its limits, such as `numeric(8,2)`."""
    is_array: bool
    is_generated: bool

    @property
    def converter(self) -> Callable[[Any], Any]:
        """For values that are not null. It raises `Misfit` for one that the column would change."""
        return partial(_array, self._of_items) if self.is_array else self._of_items

    @property
    def query_for_changed(self) -> str | None:
        """For a type whose rules only the server knows: a query for the first of some cells that it would change."""
        if self.type not in _EXACTLY_AS:
            return None
        exact = _EXACTLY_AS[self.type] + "[]" * self.is_array
        own = self.declared + "[]" * self.is_array
        return (
            f"SELECT cell FROM unnest(%s::text[]) AS cell WHERE cell::{own}::{exact} <> cell::{exact} LIMIT 1"
        )

    @property
    def _of_items(self) -> Callable[[Any], Any]:
        limits = [int(each) for each in re.findall(r"-?[0-9]+", self.declared)]
        places = limits[0] if limits else _USUAL_PLACES
        if self.type in _TIMES:
            return partial(self._time, places)
        if self.type in ("character", "character varying") and limits:
            return partial(self._short_text, limits[0])
        converters: dict[str, Callable[[Any], Any]] = {
            "boolean": _boolean,
            "smallint": _integer,
            "integer": _integer,
            "bigint": _integer,
            "numeric": partial(self._numeric, limits[-1] if limits else None),
            "money": partial(self._numeric, None),
            "time with time zone": partial(self._with_seconds, places),
            "interval": partial(self._with_seconds, places),
            "real": self._real,
            "double precision": self._double,
            "json": _json,
            "jsonb": _jsonb,
            "bytea": lambda value: jsontext.as_text(value).encode(),
        }
        return converters.get(self.type, _text)

    def _time(self, places: int, value: Any) -> Any:
        if not is_time(value, _TIMES[self.type]):
            raise unfit(value, _TIMES[self.type])
        return self._with_seconds(places, value)

    def _with_seconds(self, places: int, value: Any) -> str:
        if "." in (text := _text(value)) and places_of_seconds(text) > places:
            raise self.would_change(value)
        return text

    def _numeric(self, scale: int | None, value: Any) -> Number:
        """A scale below 0 rounds to tens, hundreds and so on."""
        number = _number(value, "decimal")
        if scale is not None and (
            places_of(number) > max(0, scale) or (scale < 0 and int(number) % 10**-scale)
        ):
            raise self.would_change(value)
        return number

    def _double(self, value: Any) -> Number:
        number = _number(value, "decimal")
        if type(number) is not float and Decimal(repr(float(Decimal(number)))) != number:
            raise self.would_change(value)
        return number

    def _real(self, value: Any) -> Number:
        with suppress(OverflowError):
            if shortest_single(number := float(self._double(value))) == number:
                return number
        raise self.would_change(value)

    def _short_text(self, length: int, value: Any) -> str:
        if len(text := _text(value)) > length:
            raise self.would_change(value)
        return text

    def would_change(self, value: Any) -> Misfit:
        start = f"the column's {self.declared} would round or cut"
        return Misfit(f"{start} {shown(value)}. Widen the column", f"{start} the value. Widen the column")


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
        for quoted, bare in _ITEM.findall(text) if convert is not _boolean else ():
            if bare.upper() != "NULL":
                convert(quoted or bare)
        return text

    def written(item: Any) -> str:
        if item is None:
            return "NULL"
        if type(item) is list and convert not in (_json, _jsonb):
            return _array(convert, item)
        cell = convert(item)
        text = f"\\x{cell.hex()}" if type(cell) is bytes else str(cell)
        return '"' + text.replace("\\", "\\\\").replace('"', '\\"') + '"'

    return "{" + ",".join(map(written, value)) + "}"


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
