"""Taking in what a plug-in returns."""

import math
from collections.abc import Callable, Mapping
from datetime import date, time
from decimal import Decimal
from numbers import Integral, Real
from typing import Any

from agent.errors import Misfit, shown

_AS_THEY_ARE = frozenset({str, int, bool, type(None)})


def plain(value: Any) -> Any:
    """A copy made of JSON's types alone, so that the plug-in cannot change it later."""
    if type(value) is dict or isinstance(value, Mapping):
        return {
            key if type(key) is str else _key(key): item
            if type(item) in _AS_THEY_ARE or (type(item) is float and item - item == 0)
            else plain(item)
            for key, item in value.items()
        }
    if type(value) in _AS_THEY_ARE:
        return value
    for kind, convert in _CONVERSIONS:
        if isinstance(value, kind):
            return convert(value)
    raise _unfit(value)


def _finite(number: Any) -> Any:
    if not (number.is_finite() if isinstance(number, Decimal) else math.isfinite(number)):
        raise _unfit(number)
    return number


def _unfit(value: Any) -> Misfit:
    return Misfit(f"JSON cannot hold {shown(value)}", "JSON cannot hold one of the values")


_CONVERSIONS: list[tuple[Any, Callable[[Any], Any]]] = [
    (list | tuple, lambda items: list(map(plain, items))),
    (Integral, int),
    (Real, lambda number: float(_finite(number))),
    (Decimal, _finite),
    (date | time, lambda moment: moment.isoformat()),
    (bytes, bytes.decode),
    (str, str.__str__),
]


def _key(key: object) -> str:
    if not isinstance(key, str | bytes | int):
        raise Misfit(f"JSON cannot have {shown(key)} as a key", "JSON cannot have one of the keys")
    return str(plain(key))
