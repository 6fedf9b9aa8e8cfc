"""A value for a SQLite column. SQLite takes anything, but turns text into numbers and rounds them without a word."""

import re
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import partial
from types import NoneType
from typing import Any, NamedTuple

from agent.connectors.tables.database import Column
from agent.connectors.tables.values import (
    TIME_KEYWORDS,
    Convert,
    as_boolean,
    as_bytes,
    as_double,
    as_integer,
    as_number,
    as_time,
    converted,
    decimal_keywords,
)
from agent.errors import Misfit
from agent.schema.cells import are_times, is_time, unfit
from agent.values import jsontext
from agent.values.jsontext import as_json

_READ_AS_A_NUMBER = re.compile(r"\s*[-+]?(?:[0-9]++\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?\s*")
_FRACTION = re.compile(r"\.[0-9]+")
_CURE = "to TEXT, or round the field"
_EXACT = 2**53  # below it, a double and an integer have the same digits
# The agent's own types, whose values are checked a column at a time.
_TIMES = {"DATE": "date", "TIME": "time", "TIMESTAMP": "timestamp"}
_NUMBERS: dict[str, set[type]] = {
    "INTEGER": {int, NoneType},
    "BIGINT": {int, NoneType},
    "NUMERIC": {int, float, NoneType},
}
_integer = partial(as_integer, "Make the column NUMERIC, or TEXT for more than 18 digits")


class _Type(NamedTuple):
    keywords: dict[str, Any]
    convert: Convert
    plain: tuple[type, ...] = ()
    """The types of value that need no conversion."""


@dataclass(frozen=True)
class SqliteColumn(Column):
    def cells(self, values: list[Any]) -> list[Any]:
        kind = self.declared.upper()
        if kind in _TIMES and are_times(values, _TIMES[kind]):
            return values
        if kind in _NUMBERS and set(map(type, values)) <= _NUMBERS[kind] and _are_small(values):
            return values
        return converted(values, self._type.convert, self._type.plain)

    @property
    def keywords(self) -> dict[str, Any]:
        return self._type.keywords

    @property
    def _type(self) -> _Type:
        """The first that the declaration matches. SQLite itself looks for INT, CHAR, BLOB and REAL in this order."""
        # SQLite ignores a declared length, but the table's author meant it.
        text = {"type": "string"} | ({"maxLength": self.limits[0]} if self.limits else {})
        by_word = {
            "INT": _Type({"type": "integer"}, _integer),
            "JSON.*TEXT": _Type({"x-json": True}, as_json),
            "CHAR|CLOB|TEXT": _Type(text, jsontext.as_text, (str,)),
            "BLOB": _Type({}, as_bytes),
            "REAL|FLOA|DOUB": _Type({"type": "number"}, partial(as_double, self.declared), (float,)),
            "NUM|DEC": _Type(decimal_keywords(self.limits), self._number),
            "BOOL": _Type({"type": "boolean"}, as_boolean, (bool,)),
            "JSON": _Type({"x-json": True}, lambda value: self._of_unknown_type(as_json(value))),
            "TIMESTAMPTZ": _Type(TIME_KEYWORDS["instant"], _in_utc),
            "TIMESTAMP|DATETIME": _Type({"type": "string", "format": "date-time"}, _timestamp),
            "DATE": _Type(TIME_KEYWORDS["date"], partial(as_time, "date")),
            "TIME": _Type(TIME_KEYWORDS["time"], partial(as_time, "time")),
            "^$|^ANY$": _Type({}, self._as_it_is, (str,)),
        }
        found = (each for word, each in by_word.items() if re.search(word, self.declared.upper()))
        return next(found, _Type({}, self._of_unknown_type))

    def _number(self, value: Any) -> int | float:
        """SQLite would turn a large double into an integer with other digits."""
        if isinstance(number := as_number(value), int | float) and abs(number) < _EXACT:
            return number
        with suppress(Misfit):
            return _integer(number)
        try:
            return as_double(self.declared, number)
        except Misfit as misfit:
            raise Misfit(f"{misfit} {_CURE}", f"{misfit.redacted} {_CURE}") from None

    def _as_it_is(self, value: Any) -> Any:
        return jsontext.as_text(value) if type(value) in (str, list, dict, bool) else self._number(value)

    def _of_unknown_type(self, value: Any) -> Any:
        """SQLite treats a type that it does not know as numeric."""
        is_numeric_text = type(value) is str and _READ_AS_A_NUMBER.fullmatch(value)
        return self._number(value) if is_numeric_text else self._as_it_is(value)


def _are_small(numbers: list[Any]) -> bool:
    return bool(max(map(abs, filter(None, numbers)), default=0) < _EXACT)


def _timestamp(value: Any) -> str:
    return _in_utc(value) if is_time(value, "instant") else as_time("timestamp", value)


def _in_utc(value: Any) -> str:
    """An instant in UTC, so that instants sort and compare as text. No digit of a fraction is lost."""
    if (text := as_time("instant", value)).endswith("Z"):
        return text
    try:
        moment = datetime.fromisoformat(text).astimezone(UTC).replace(tzinfo=None)
    except OverflowError:
        raise unfit(value, "instant") from None
    return f"{moment.isoformat(timespec='seconds')}{''.join(_FRACTION.findall(text))}Z"
