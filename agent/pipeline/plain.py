"""Taking in what a plug-in returns."""

import math
from collections.abc import Mapping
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
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    if isinstance(value, Integral):
        return int(value)
    if isinstance(value, Real) and math.isfinite(value):
        return float(value)
    if isinstance(value, Decimal) and value.is_finite():
        return value
    if isinstance(value, date | time):
        return value.isoformat()
    if isinstance(value, str | bytes):
        return value.decode() if isinstance(value, bytes) else str.__str__(value)
    raise Misfit(f"JSON cannot hold {shown(value)}")


def _key(key: object) -> str:
    if not isinstance(key, str | bytes | int):
        raise Misfit(f"JSON cannot have {shown(key)} as a key")
    return str(plain(key))
