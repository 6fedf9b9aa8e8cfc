"""Events held by field. A table goes from its lines to JSON that way, and no dict is made for any row."""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import compress, repeat
from typing import Any, cast, overload

import msgspec

from agent.values import jsontext
from agent.values.jsontext import Event

FEWEST_TOGETHER = 8  # rows or events; fewer are quicker one by one
_BLOCK = 2048  # values: they stay in the processor's cache, and one misfit has no more read one by one


class Columns(Sequence[Event]):
    """Events that have the same fields, at least one, in the same order. Each event that it gives is a copy."""

    def __init__(self, by_name: dict[str, list[Any]]) -> None:
        self.by_name = by_name

    def __len__(self) -> int:
        return len(next(iter(self.by_name.values())))

    def __iter__(self) -> Iterator[Event]:
        if len(self.by_name) == 1:
            [(name, values)] = self.by_name.items()
            return iter([{name: value} for value in values])
        return map(dict, map(zip, repeat(list(self.by_name)), zip(*self.by_name.values(), strict=True)))

    @overload
    def __getitem__(self, place: int) -> Event: ...
    @overload
    def __getitem__(self, place: slice) -> "Columns": ...
    def __getitem__(self, place: int | slice) -> "Event | Columns":
        picked = {name: values[place] for name, values in self.by_name.items()}
        return Columns(picked) if isinstance(place, slice) else picked


Events = list[Event] | Columns


def as_dicts(events: Events) -> list[Event]:
    return events if isinstance(events, list) else list(events)


def as_columns(events: Events) -> Columns | None:
    """The events by field, or None unless all have the same fields in the same order."""
    if isinstance(events, Columns):
        return events
    names = tuple(events[0]) if events else ()
    if not (names and all(map(names.__eq__, map(tuple, events)))):
        return None
    return Columns(dict(zip(names, map(list, zip(*map(dict.values, events), strict=True)), strict=True)))


def fields_among(events: Events) -> set[str]:
    return set(events.by_name) if isinstance(events, Columns) else set[str]().union(*events)


def values_of(field: str, events: Events) -> list[Any]:
    """The field's value in each event, with None where an event lacks the field."""
    if isinstance(events, Columns):
        return events.by_name.get(field) or [None] * len(events)
    return [event.get(field) for event in events]


def extended(events: Events, more: Events) -> Events:
    """`events` followed by `more`, still by field if either was. The result may be either of them, changed."""
    if not (events and more):
        return events or more
    if isinstance(events, Columns) or isinstance(more, Columns):
        first, second = as_columns(events), as_columns(more)
        if first and second and list(first.by_name) == list(second.by_name):
            for name, values in first.by_name.items():
                values += second.by_name[name]
            return first
    events = as_dicts(events)
    events += more
    return events


def kept(events: Events, wanted: Sequence[bool]) -> Events:
    if isinstance(events, list):
        return list(compress(events, wanted))
    return Columns({name: list(compress(values, wanted)) for name, values in events.by_name.items()})


def are_texts(values: list[Any]) -> bool:
    try:
        "".join(values)  # far quicker than a look at each one's type
    except TypeError:
        return False
    return True


def writable(events: Sequence[Event]) -> list[Any]:
    """Objects that `jsontext` writes as these events. Rows of a struct cost less than a dict each."""
    if isinstance(events, Columns) and (row := _row_type(tuple(events.by_name))):
        return list(map(row, *events.by_name.values()))
    return events if isinstance(events, list) else list(events)


@lru_cache(maxsize=64)
def _row_type(names: tuple[str, ...]) -> type[msgspec.Struct] | None:
    """A struct with these fields, or None if JSON must escape a name, which a struct cannot have."""
    renamed = {f"field{place}": name for place, name in enumerate(names)}
    try:
        return msgspec.defstruct("Row", list(renamed), rename=renamed, gc=False)
    except ValueError:
        return None


def blocks_of(values: Sequence[Any]) -> Iterator[list[Any]]:
    """The values in lists that fit the processor's cache. A slice of `values` must be a list."""
    return (cast(list[Any], values[start : start + _BLOCK]) for start in range(0, len(values), _BLOCK))


def packed(events: Events) -> bytes:
    """The events as JSON, and still by field if they were."""
    return jsontext.encode(events.by_name if isinstance(events, Columns) else events)


def unpacked(data: bytes | msgspec.Raw) -> Events:
    events = jsontext.decode(data)
    return Columns(events) if isinstance(events, dict) else cast(list[Event], events)
