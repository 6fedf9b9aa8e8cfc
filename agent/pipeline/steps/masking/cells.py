"""A batch's values, gathered by their path. A mask works on one such column at a time."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from decimal import Decimal
from itertools import compress
from types import NoneType
from typing import Any, NamedTuple, cast

from agent.schema.paths import Field, Path
from agent.values.columns import Columns, Events, are_texts, as_columns

_NUMBERS = (int, float, Decimal)

Slot = tuple[Any, Any]
"""An object or a list, with a key in it."""
Cell = tuple[Any, int, Any, Any]
"""A value, the place of its event in the batch, the object or list that holds the value, and its key there."""


class Cells(NamedTuple):
    """Some cells, with a sequence for each of their four parts."""

    values: Sequence[Any] = ()
    events: Sequence[int] = ()
    holders: Sequence[Any] = ()
    keys: Sequence[Any] = ()

    @classmethod
    def of(cls, cells: Iterable[Cell]) -> "Cells":
        return cls(*zip(*cells, strict=True))

    def at(self, place: int) -> Cell:
        return self.values[place], self.events[place], self.holders[place], self.keys[place]

    def where(self, wanted: list[bool]) -> "Cells":
        return self if all(wanted) else Cells(*(list(compress(part, wanted)) for part in self))

    def without_nulls(self) -> "Cells":
        return self.where([value is not None for value in self.values])

    def put(self, values: list[Any]) -> None:
        if isinstance(self.keys, range) and self.keys:  # a whole column
            self.holders[0][:] = values
            return
        for holder, key, value in zip(self.holders, self.keys, values, strict=True):
            holder[key] = value


def cells_in(slots_by_event: Iterable[list[Slot] | None]) -> Cells:
    """The cells that are not null, given the slots of each event. An event that has failed has None."""
    return Cells.of(
        (holder[key], event, holder, key)
        for event, slots in enumerate(slots_by_event)
        for holder, key in slots or ()
        if holder[key] is not None
    )


def columns_at(fields: list[Field], events: Columns) -> list[Cells]:
    """The cells of each field that are not null. Their values stay as they are when the columns are changed."""
    columns = [events.by_name[str(field.name)] for field in fields]
    return [_column(values)._replace(values=values[:]).without_nulls() for values in columns]


def _column(values: list[Any]) -> Cells:
    places = range(len(values))
    return Cells(values, places, [values] * len(values), places)


def rows_of(columns: list[Cells], events: int) -> list[str]:
    """For each of so many events, all its texts in these columns, joined."""
    full = [cells.values for cells in columns if cells.events == range(events)]
    sparse = [cells for cells in columns if cells.events != range(events)]
    if sparse or not full:
        others: list[list[str]] = [[] for _ in range(events)]
        for cells in sparse:
            for event, text in zip(cells.events, cells.values, strict=True):
                others[event].append(text)
        full.append(list(map("\0".join, others)))
    return list(map("\0".join, zip(*full, strict=True)))


class Leaves:
    """The texts, numbers and keys of a batch, at any depth. A column of numbers may have nulls."""

    def __init__(self, events: Events, is_searched_key: Callable[[Path], bool]) -> None:
        self._is_searched_key = is_searched_key
        self.texts: list[tuple[Path, Cells]] = []
        self.numbers: list[tuple[Path, Cells]] = []
        self.keys: list[Cells] = []
        self._add_objects((), events, range(len(events)))

    def _add_objects(self, path: Path, objects: Any, events: Sequence[int]) -> None:
        fields = _fields_of(objects, events)
        for name, cells in fields.items():
            self._add((*path, name), cells)
        if searched := {name for name in fields if self._is_searched_key((*path, name))}:
            keys = (
                (key, event, holder, key)
                for holder, event in zip(objects, events, strict=True)
                for key in holder
                if key in searched
            )
            self.keys.append(Cells.of(keys))

    def _add(self, path: Path, cells: Cells) -> None:
        kinds = {str} if are_texts(cast(list[Any], cells.values)) else set(map(type, cells.values))
        if kinds <= {*_NUMBERS, NoneType}:
            self.numbers.append((path, cells))
            return
        for kind in kinds:
            own = cells.where([type(value) is kind for value in cells.values]) if len(kinds) > 1 else cells
            if issubclass(kind, dict):
                self._add_objects(path, own.values, own.events)
            elif issubclass(kind, list):
                self._add((*path, None), _items_of(own))
            elif issubclass(kind, str):
                self.texts.append((path, own))
            elif kind in _NUMBERS:
                self.numbers.append((path, own))


def _fields_of(objects: Any, events: Sequence[int]) -> dict[str, Cells]:
    """The cells of some objects, by name. `events` has the place of each object's event."""
    if isinstance(objects, Columns):
        return {name: _column(values) for name, values in objects.by_name.items()}
    if alike := as_columns(objects):
        return {
            name: Cells(values, events, objects, [name] * len(values))
            for name, values in alike.by_name.items()
        }
    by_name = defaultdict[str, list[Cell]](list)
    for holder, event in zip(objects, events, strict=True):
        for name, value in holder.items():
            by_name[name].append((value, event, holder, name))
    return {name: Cells.of(cells) for name, cells in by_name.items()}


def _items_of(lists: Cells) -> Cells:
    return Cells.of(
        (item, event, items, place)
        for items, event in zip(lists.values, lists.events, strict=True)
        for place, item in enumerate(items)
    )
