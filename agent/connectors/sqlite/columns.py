"""A value for a column of SQLite's. It takes anything, but turns text into numbers and rounds them without a word."""

import re
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import partial
from types import NoneType
from typing import Any

from agent.connectors.tables.database import Column
from agent.connectors.tables.values import (
    Convert,
    as_boolean,
    as_bytes,
    as_double,
    as_integer,
    as_json,
    as_number,
    as_time,
    converted,
    decimal_keywords,
)
from agent.errors import Misfit
from agent.schema.cells import are_times, is_time, unfit
from agent.values import jsontext

_READ_AS_A_NUMBER = re.compile(r"\s*[-+]?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?\s*")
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


@dataclass(frozen=True)
class SqliteColumn(Column):
    def cells(self, values: list[Any]) -> list[Any]:
        kind = self.declared.upper()
        if kind in _TIMES and are_times(values, _TIMES[kind]):
            return values
        if kind in _NUMBERS and set(map(type, values)) <= _NUMBERS[kind] and _are_small(values):
            return values
        return converted(values, *self._converter)

    @property
    def keywords(self) -> dict[str, Any]:
        """By the same words as its converter. SQLite ignores a declared length, but its author meant it."""
        by_word: dict[str, dict[str, Any]] = {
            "INT": {"type": "integer"},
            "JSON": {"x-json": True},
            "CHAR|CLOB|TEXT": {"type": "string"} | ({"maxLength": self.limits[0]} if self.limits else {}),
            "REAL|FLOA|DOUB": {"type": "number"},
            "NUM|DEC": decimal_keywords(self.limits),
            "BOOL": {"type": "boolean"},
            "TIMESTAMPTZ": {"type": "string", "format": "date-time", "x-zoned": True},
            "TIMESTAMP|DATETIME": {"type": "string", "format": "date-time"},
            "DATE": {"type": "string", "format": "date"},
            "TIME": {"type": "string", "format": "time"},
        }
        return next((each for word, each in by_word.items() if re.search(word, self.declared.upper())), {})

    @property
    def _converter(self) -> tuple[Convert, tuple[type, ...]]:
        """With the types that need none. SQLite itself looks for the first words, in this order."""
        by_word: dict[str, tuple[Convert, tuple[type, ...]]] = {
            "INT": (_integer, ()),
            "JSON.*TEXT": (as_json, ()),
            "CHAR|CLOB|TEXT": (jsontext.as_text, (str,)),
            "BLOB": (as_bytes, ()),
            "REAL|FLOA|DOUB": (partial(as_double, self.declared), (float,)),
            "NUM|DEC": (self._number, ()),
            "BOOL": (as_boolean, (bool,)),
            "JSON": (lambda value: self._any(as_json(value)), ()),
            "TIMESTAMPTZ": (_in_utc, ()),
            "TIMESTAMP|DATETIME": (_timestamp, ()),
            "DATE": (partial(as_time, "date"), ()),
            "TIME": (partial(as_time, "time"), ()),
            "^$|^ANY$": (self._as_it_is, (str,)),
        }
        found = (each for word, each in by_word.items() if re.search(word, self.declared.upper()))
        return next(found, (self._any, ()))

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

    def _any(self, value: Any) -> Any:
        """For a type that SQLite does not know, and so takes for a number's."""
        is_numeric_text = type(value) is str and _READ_AS_A_NUMBER.fullmatch(value)
        return self._number(value) if is_numeric_text else self._as_it_is(value)


def _are_small(numbers: list[Any]) -> bool:
    return bool(max(map(abs, filter(None, numbers)), default=0) < _EXACT)


def _timestamp(value: Any) -> str:
    return _in_utc(value) if is_time(value, "instant") else as_time("timestamp", value)


def _in_utc(value: Any) -> str:
    """So that instants sort and compare as text. No digit of a fraction is lost."""
    if (text := as_time("instant", value)).endswith("Z"):
        return text
    try:
        moment = datetime.fromisoformat(text).astimezone(UTC).replace(tzinfo=None)
    except OverflowError:
        raise unfit(value, "instant") from None
    return f"{moment.isoformat(timespec='seconds')}{''.join(_FRACTION.findall(text))}Z"
