"""Plain data as JSON values and back, keeping the types that JSON lacks. Nothing read here can name code."""

import base64
from collections import Counter, OrderedDict, defaultdict, deque
from collections.abc import Callable
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from typing import Any

_AS_THEY_ARE = (str, int, bool, type(None))
_FACTORIES = {kind.__name__: kind for kind in (int, float, str, list, set, dict, Decimal, Counter, deque)}


class NotPlain(TypeError):
    """The value holds something other than data, such as a file or an object of the node's own."""


def _items(values: Any) -> list[Any]:
    return list(map(to_json, values))


def _pairs(mapping: Any) -> list[Any]:
    return [[to_json(key), to_json(item)] for key, item in mapping.items()]


def _mapping(pairs: list[Any]) -> dict[Any, Any]:
    return {from_json(key): from_json(item) for key, item in pairs}


def _with_factory(mapping: defaultdict[Any, Any]) -> list[Any]:
    name = getattr(mapping.default_factory, "__name__", "")
    if _FACTORIES.get(name) is not mapping.default_factory:
        raise NotPlain("a defaultdict with a factory of its own")
    return [name, _pairs(mapping)]


# For each type, how it is written and how it is read.
_CODECS: dict[type, tuple[Callable[[Any], Any], Callable[[Any], Any]]] = {
    float: (repr, float),
    Decimal: (str, Decimal),
    bytes: (lambda data: base64.b64encode(data).decode(), base64.b64decode),
    date: (date.isoformat, date.fromisoformat),
    time: (time.isoformat, time.fromisoformat),
    datetime: (datetime.isoformat, datetime.fromisoformat),
    timedelta: (lambda span: [span.days, span.seconds, span.microseconds], lambda parts: timedelta(*parts)),
    tuple: (_items, lambda items: tuple(map(from_json, items))),
    set: (_items, lambda items: set(map(from_json, items))),
    frozenset: (_items, lambda items: frozenset(map(from_json, items))),
    deque: (
        lambda queue: [queue.maxlen, _items(queue)],
        lambda saved: deque(map(from_json, saved[1]), saved[0]),
    ),
    dict: (_pairs, _mapping),
    Counter: (_pairs, lambda pairs: Counter(_mapping(pairs))),
    OrderedDict: (_pairs, lambda pairs: OrderedDict(_mapping(pairs))),
    defaultdict: (_with_factory, lambda saved: defaultdict(_FACTORIES.get(saved[0]), _mapping(saved[1]))),
}
_READERS = {kind.__name__: read for kind, (_, read) in _CODECS.items()}


def to_json(value: Any) -> Any:
    """Whatever JSON has no type for becomes an object whose one key names its type."""
    kind = type(value)
    if kind in _AS_THEY_ARE:
        return value
    if kind is list:
        return _items(value)
    if kind not in _CODECS:
        raise NotPlain(f"a {kind.__name__}")
    return {kind.__name__: _CODECS[kind][0](value)}


def from_json(saved: Any) -> Any:
    if isinstance(saved, dict):
        [(name, written)] = saved.items()
        return _READERS[name](written)
    return list(map(from_json, saved)) if isinstance(saved, list) else saved
