"""Conversions that columns of any database share. Each raises `Misfit` for a value that it would change."""

import re
from collections.abc import Callable
from decimal import Decimal
from types import NoneType
from typing import Any

from agent.errors import Misfit, shown
from agent.schema.cells import is_time, unfit
from agent.values import jsontext
from agent.values.numeric.numbers import Number

Convert = Callable[[Any], Any]

TIME_KEYWORDS: dict[str, dict[str, Any]] = {
    "date": {"type": "string", "format": "date"},
    "time": {"type": "string", "format": "time"},
    "timestamp": {"type": "string", "format": "date-time", "x-zoned": False},
    "instant": {"type": "string", "format": "date-time", "x-zoned": True},
}

_PLAIN_NUMBER = re.compile(r"-?(?:0|[1-9][0-9]*)(?:\.[0-9]+)?")


def converted(values: list[Any], convert: Convert, plain: tuple[type, ...] = ()) -> list[Any]:
    """Nulls stay as they are, and so do all the values if they are of the `plain` types."""
    types = set(map(type, values)) - {NoneType}
    if types.issubset(plain):
        return values
    if types == {str}:  # each text is converted once, as the times of a busy log repeat
        cells = {value: convert(value) for value in dict.fromkeys(values) if value is not None}
        return list(map(cells.get, values))
    return [None if value is None else convert(value) for value in values]


def would_change(declared: str, value: Any) -> Misfit:
    start = f"the column's {declared} would round or cut"
    return Misfit(f"{start} {shown(value)}. Widen the column", f"{start} the value. Widen the column")


def as_bytes(value: Any) -> bytes:
    return jsontext.as_text(value).encode()


def as_boolean(value: Any) -> bool:
    if type(value) is not bool:
        raise unfit(value, "boolean")
    return value


def as_time(kind: str, value: Any) -> str:
    if not is_time(value, kind):
        raise unfit(value, kind)
    return str(value)


def as_number(value: Any, kind: str = "decimal") -> Number:
    if type(value) is not bool and isinstance(value, int | float | Decimal):
        return value
    if type(value) is str and _PLAIN_NUMBER.fullmatch(value):
        return Decimal(value)
    raise unfit(value, kind)


def as_double(declared: str, value: Any) -> float:
    """The double that is written with the same digits as the value."""
    number = as_number(value)
    if type(number) is not float and Decimal(repr(float(Decimal(number)))) != number:
        raise would_change(declared, value)
    return float(number)


def as_integer(cure: str, value: Any) -> int:
    number = as_number(value, "integer")
    if not -(2**63) <= number < 2**63 or number != int(number):
        misfit = unfit(value, "integer")
        raise Misfit(f"{misfit}. {cure}", f"{misfit.redacted}. {cure}")
    return int(Decimal(str(number)))


def decimal_keywords(limits: list[int]) -> dict[str, Any]:
    """JSON Schema's keywords for a precision and perhaps a scale, as in `numeric(8,2)`."""
    if not limits:
        return {"type": "number"}
    precision, scale = [*limits, 0][:2]
    bound, unit = _power_of_ten(precision - scale), _power_of_ten(-scale)
    return {"type": "number", "multipleOf": unit, "exclusiveMinimum": -bound, "exclusiveMaximum": bound}


def _power_of_ten(exponent: int) -> Any:
    return 10**exponent if exponent >= 0 else Decimal(1).scaleb(exponent)
