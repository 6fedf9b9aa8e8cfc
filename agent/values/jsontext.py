"""JSON in and out, with every number keeping its exact value."""

import json
import math
import re
from collections import Counter
from decimal import Decimal
from itertools import chain
from typing import Any

import msgspec

from agent.errors import Misfit, shown
from agent.values.numeric.numbers import exact

Event = dict[str, Any]

decode = msgspec.json.Decoder(float_hook=exact).decode
_encoder = msgspec.json.Encoder(decimal_format="number")
encode = _encoder.encode
encode_lines = _encoder.encode_lines

DECODE_ERRORS = (ValueError, ArithmeticError, RecursionError)
ENCODE_ERRORS = (TypeError, ValueError, OverflowError, RecursionError, msgspec.EncodeError)

_CONSTANTS = {"NaN": "null", "Infinity": '"Infinity"', "-Infinity": '"-Infinity"'}
_CONSTANT = re.compile(r'"(?>(?:[^"\\]++|\\.)*)"?|NaN|-?Infinity')  # text is matched too, to be passed over
_CONTAINERS = (dict, list)
_TYPES = {
    bool: "boolean",
    int: "integer",
    float: "decimal",
    Decimal: "decimal",
    str: "text",
    dict: "object",
    list: "list",
}


def type_name(kind: type) -> str:
    """The report's word for a Python type."""
    return _TYPES.get(kind, "text")


def as_json(value: Any) -> str:
    """The value as JSON text, with every number exact, also a `Decimal`."""
    return encode(value).decode()


def as_text(value: Any) -> str:
    return value if isinstance(value, str) else as_json(value)


def decode_whole(text: str) -> Any:
    """Decode, but refuse an object that repeats a key: one of its values would vanish."""
    try:
        value = decode(text)
        if may_have_lost_keys(text, value):
            json.loads(text, object_pairs_hook=_refuse_repeats)
    except Misfit:
        raise
    except DECODE_ERRORS as error:
        raise Misfit(f"not valid JSON: {error}", "not valid JSON") from None
    return value


def decode_record(text: str) -> Any:
    """As `decode_whole`, but NaN becomes null and an infinity stays as its word, since Python writes both."""
    try:
        return decode_whole(text)
    except Misfit:
        if "NaN" not in text and "Infinity" not in text:
            raise
        return decode_whole(_CONSTANT.sub(lambda found: _CONSTANTS.get(found[0], found[0]), text))


def without_infinity(number: float) -> float | str | None:
    """A binary format's float as `decode_record` would give it: NaN is null, and an infinity is its word."""
    return number if math.isfinite(number) else decode(_CONSTANTS[json.dumps(number)])


def may_have_lost_keys(text: str, value: Any) -> bool:
    """A cheap screen: each key has a colon, so a value written back with fewer has lost one."""
    escaped = text.count("\\u003a") + text.count("\\u003A") if "\\" in text else 0
    return encode(value).count(b":") < text.count(":") + escaped


def _refuse_repeats(pairs: list[tuple[str, Any]]) -> None:
    for key, count in Counter(key for key, _ in pairs).items():
        if count > 1:
            raise Misfit.about(f"the key {shown(key)} occurs {count} times", "a key repeats", "in one object")


def depth_of(value: Any) -> int:
    depth, level = 0, [value]
    while any(issubclass(kind, _CONTAINERS) for kind in set(map(type, level))):
        depth += 1
        inside = (
            item.values() if isinstance(item, dict) else item
            for item in level
            if isinstance(item, _CONTAINERS)
        )
        level = list(chain.from_iterable(inside))
    return depth


def copy_of(value: Any) -> Any:
    """A copy that shares no list or object with the value."""
    if type(value) is dict:
        return {key: copy_of(item) if type(item) in _CONTAINERS else item for key, item in value.items()}
    return list(map(copy_of, value)) if type(value) is list else value
