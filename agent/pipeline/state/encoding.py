"""Plain data as JSON values and back, keeping the types that JSON lacks. Nothing read here can name code."""

import base64
from collections import Counter, OrderedDict, defaultdict, deque
from collections.abc import Callable
from datetime import date, datetime, time, timedelta, timezone
from decimal import Decimal
from typing import Any
from zoneinfo import ZoneInfo

Convert = Callable[[Any], Any]

MUTABLE = (list, set, deque, dict, Counter, OrderedDict, defaultdict)

_AS_THEY_ARE = (str, int, bool, type(None))
_FACTORIES = {kind.__name__: kind for kind in (int, float, str, list, set, dict, Decimal, Counter, deque)}


class NotPlain(TypeError):
    """The value holds something other than data, such as a file or an object of the node's own."""


def _moment_text(moment: datetime) -> str:
    if isinstance(moment.tzinfo, ZoneInfo) and moment.tzinfo.key:
        return f"{moment.isoformat()} {moment.tzinfo.key}"
    if not isinstance(moment.tzinfo, timezone | None):
        raise NotPlain("a time in a zone that is not from zoneinfo")
    return moment.isoformat()


def _moment(text: str) -> datetime:
    iso, _, zone = text.partition(" ")
    return datetime.fromisoformat(iso).astimezone(ZoneInfo(zone)) if zone else datetime.fromisoformat(iso)


def _items(values: Any, convert: Convert) -> list[Any]:
    return list(map(convert, values))


def _pairs(mapping: Any, write: Convert) -> list[Any]:
    return [[write(key), write(item)] for key, item in mapping.items()]


def _mapping(pairs: list[Any], read: Convert) -> dict[Any, Any]:
    return {read(key): read(item) for key, item in pairs}


def _with_factory(mapping: defaultdict[Any, Any], write: Convert) -> list[Any]:
    name = getattr(mapping.default_factory, "__name__", "")
    if _FACTORIES.get(name) is not mapping.default_factory:
        raise NotPlain("a defaultdict with a factory of its own")
    return [name, _pairs(mapping, write)]


# For each type, how it is written and how it is read.
_VALUES: dict[type, tuple[Convert, Convert]] = {
    float: (repr, float),
    Decimal: (str, Decimal),
    bytes: (lambda data: base64.b64encode(data).decode(), base64.b64decode),
    date: (date.isoformat, date.fromisoformat),
    time: (time.isoformat, time.fromisoformat),
    datetime: (_moment_text, _moment),
    timedelta: (lambda span: [span.days, span.seconds, span.microseconds], lambda parts: timedelta(*parts)),
}
# The same, given what writes or reads the things inside.
_CONTAINERS: dict[type, tuple[Callable[[Any, Convert], Any], Callable[[Any, Convert], Any]]] = {
    list: (_items, _items),
    tuple: (_items, lambda items, read: tuple(map(read, items))),
    set: (_items, lambda items, read: set(map(read, items))),
    frozenset: (_items, lambda items, read: frozenset(map(read, items))),
    deque: (
        lambda queue, write: [queue.maxlen, _items(queue, write)],
        lambda saved, read: deque(map(read, saved[1]), saved[0]),
    ),
    dict: (_pairs, _mapping),
    Counter: (_pairs, lambda pairs, read: Counter(_mapping(pairs, read))),
    OrderedDict: (_pairs, lambda pairs, read: OrderedDict(_mapping(pairs, read))),
    defaultdict: (
        _with_factory,
        lambda saved, read: defaultdict(_FACTORIES.get(saved[0]), _mapping(saved[1], read)),
    ),
}
_KINDS = {kind.__name__: kind for kind in (*_VALUES, *_CONTAINERS)}


class Writer:
    """Writes values as JSON. Whatever JSON has no type for becomes an object whose one key names its type.

    A container that it has written before becomes its number, so that it is still one container when it is read.
    """

    def __init__(self) -> None:
        self.numbers: dict[int, int] = {}
        """The number of each container, by its identity, in the order in which they were finished."""
        self.has_shared = False

    def __call__(self, value: Any) -> Any:
        kind = type(value)
        if kind in _AS_THEY_ARE:
            return value
        if kind in _VALUES:
            return {kind.__name__: _VALUES[kind][0](value)}
        if kind not in _CONTAINERS:
            raise NotPlain(f"a {kind.__name__}")
        if id(value) in self.numbers:
            self.has_shared = True
            return {"same": self.numbers[id(value)]}
        written = _CONTAINERS[kind][0](value, self)
        if kind in MUTABLE:
            self.numbers[id(value)] = len(self.numbers)
        return written if kind is list else {kind.__name__: written}

    def each_plain(self, values: dict[str, Any]) -> dict[str, Any]:
        """Writes those of the values that are plain data, and leaves out the others."""
        written = {}
        for name, value in values.items():
            count = len(self.numbers)
            try:
                written[name] = self(value)
            except (NotPlain, RecursionError):
                while len(self.numbers) > count:
                    self.numbers.popitem()
        return written


class Reader:
    def __init__(self) -> None:
        self._containers: list[Any] = []
        self.has_shared = False

    def __call__(self, saved: Any) -> Any:
        if not isinstance(saved, dict | list):
            return saved
        name, written = _tagged(saved)
        if name == "same":
            self.has_shared = True
            return self._containers[written]
        kind = _KINDS[name]
        value = _VALUES[kind][1](written) if kind in _VALUES else _CONTAINERS[kind][1](written, self)
        if kind in MUTABLE:
            self._containers.append(value)
        return value

    def each(self, saved: dict[str, Any]) -> dict[str, Any]:
        return {name: self(written) for name, written in saved.items()}


def _tagged(saved: dict[str, Any] | list[Any]) -> tuple[str, Any]:
    return next(iter(saved.items())) if isinstance(saved, dict) else ("list", saved)


def size_of(saved: Any) -> int:
    """The number of items in a written container that can be emptied; 0 for anything else."""
    if not saved or not isinstance(saved, dict | list):
        return 0
    name, written = _tagged(saved)
    if _KINDS.get(name) not in MUTABLE:
        return 0
    return len(written[1] if name in ("deque", "defaultdict") else written)


def to_json(value: Any) -> Any:
    return Writer()(value)


def from_json(saved: Any) -> Any:
    return Reader()(saved)
