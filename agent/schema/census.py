"""The columns of a file: those that the schema declares, made wide enough for the values that really come."""

from dataclasses import dataclass, field
from decimal import Decimal
from itertools import chain
from types import NoneType
from typing import Any

from agent.errors import Misfit
from agent.schema.cells import (
    TIMES,
    Refused,
    are_times,
    places_of_seconds,
    refused_by,
    unfit,
    within,
)
from agent.schema.model import FieldType, Schema
from agent.schema.paths import Path
from agent.values import jsontext
from agent.values.columns import Events, are_texts, fields_among, kept, values_of
from agent.values.jsontext import type_name
from agent.values.numeric.numbers import FLOAT_DIGITS, NUMBERS
from agent.values.times.moments import has_distant

# An object with more keys than that is a map, whose keys are data. Each member of one takes a column in the file.
_MOST_COLUMNS, _MOST_MEMBERS, _MOST_INNER_COLUMNS = 2000, 100, 300
_DEEPEST = 16  # Parquet's readers give up on deep schemas
_LARGEST_INTEGER = 2**63 - 1
_SIGNS, _DIGITS = bytes.maketrans(b"[-E", b",,e"), bytes.maketrans(b"012345678", b"999999999")


@dataclass
class Census:
    """The kind and the size of the values so far in one field, or in whole events."""

    kind: str = "empty"
    is_declared: bool = False
    """Whether the schema gave the kind. A value of another kind is then refused, or else makes it `mixed`."""
    whole_digits: int = 0
    places: int = 0
    """The most digits after the point, in a number or in a time's seconds."""
    beyond_integers: bool = False
    beyond_floats: bool = False
    """Whether some number is beyond a 64-bit float, as `beyond_integers` says it for a 64-bit integer."""
    distant: bool = False
    has_non_objects: bool = False
    """Whether a mixed field holds anything but objects."""
    has_non_texts: bool = False
    """Whether a field that is declared as text has had other values, which it holds as their JSON."""
    members: dict[str, "Census"] = field(default_factory=dict)
    item: "Census | None" = None
    depth: int = 0
    inner_columns: list[str] = field(default_factory=list)
    """The names of all nested members that the schema did not declare. The censuses of one table share the list."""
    has_unlisted: bool = False
    """Whether members have come for which there was no room."""

    @classmethod
    def of(cls, schema: Schema) -> "Census":
        events = cls("object", is_declared=True)
        events.declare(schema)
        return events

    def declare(self, schema: Schema) -> None:
        """Add the schema's fields. A column that has a kind keeps it."""
        for path, kind in sorted(schema.fields.items(), key=lambda entry: len(entry[0])):
            self._declare(path, "mixed" if kind.holds_pieces else kind.name)

    def _declare(self, path: Path, kind: str) -> None:
        """A schema need not list the objects and lists on the way to a field."""
        own = kind if not path else "object" if isinstance(path[0], str) else "list"
        if self.kind == "empty":
            self.kind, self.is_declared = own, own != "empty"
        if path and self.kind == own:
            inner = (
                self.members.setdefault(path[0], self._inner()) if isinstance(path[0], str) else self._items()
            )
            inner._declare(path[1:], kind)

    def leave_mixed_open(self) -> None:
        """Let the values decide the kind of each field that the schema says may hold anything."""
        if self.is_declared and self.kind == "mixed":
            self.kind, self.is_declared = "empty", False
        for inner in filter(None, [*self.members.values(), self.item]):
            inner.leave_mixed_open()

    def _inner(self) -> "Census":
        return Census(
            "mixed" if self.depth >= _DEEPEST else "empty",
            depth=self.depth + 1,
            inner_columns=self.inner_columns,
        )

    def _items(self) -> "Census":
        self.item = self.item or self._inner()
        return self.item

    def admit(self, events: Events) -> tuple[Events, Refused]:
        """Makes room for the events that fit, and gives them, with the reasons why the others do not fit."""
        if refused := refused_by(self._check_members, events):
            events = kept(events, [place not in refused for place in range(len(events))])
        self._count_members(events)
        return events, refused

    def check(self, values: list[Any]) -> None:
        """Raises `Misfit` for a value that is not of its declared kind. Text holds any."""
        if not self.is_declared or self.kind in ("text", "mixed"):
            return
        if not self._takes_all(values):
            raise unfit(next(value for value in values if not self._takes_all([value])), self.kind)
        if self.kind == "list":
            self._items().check(list(chain.from_iterable(_without_nulls(values))))
        elif self.kind == "object":
            self._check_members(_without_nulls(values))

    def _check_members(self, objects: Events) -> None:
        for name, member in self.members.items():
            try:
                member.check(values_of(name, objects))
            except Misfit as misfit:
                raise within(name, misfit) from None

    def _takes_all(self, values: list[Any]) -> bool:
        if self.kind in TIMES:
            return are_times(values, self.kind)
        return _kinds_of(values) <= (set(NUMBERS) if self.kind in NUMBERS else {self.kind})

    def count(self, values: list[Any]) -> None:
        """Make room for values that have passed the check."""
        if not (values := _without_nulls(values)):
            return
        if self.is_declared and self.kind == "text":
            self.has_non_texts |= not are_texts(values)
        if not self.is_declared or self.kind in ("integer", "mixed"):
            for kind in _kinds_of(values):
                self._take_kind(kind)
        self._count_sizes(values)

    def _count_sizes(self, values: list[Any]) -> None:
        if self.kind in NUMBERS:
            self._count_digits(values)
        elif self.kind in TIMES:
            self.places = max(self.places, places_of_seconds(" ".join(values)))
            self.distant |= self.kind != "time" and has_distant(values)
        elif self.kind == "list":
            self._items().count(list(chain.from_iterable(values)))
        elif self.kind == "object":
            self._count_members(values)

    def _take_kind(self, kind: str) -> None:
        kinds, self.kind = {self.kind, kind}, _either(self.kind, kind)
        self.has_non_objects |= self.kind == "mixed" and not kinds <= {"empty", "object", "mixed"}

    def _count_digits(self, numbers: list[Any]) -> None:
        if self._has_room_for(numbers):
            return
        extremes = min(numbers), max(numbers)
        self.whole_digits = max(
            self.whole_digits, *(Decimal(str(each)).adjusted() + 1 for each in extremes if each), 0
        )
        self.beyond_integers |= extremes[0] < -_LARGEST_INTEGER or extremes[1] > _LARGEST_INTEGER
        self.beyond_floats |= any(
            type(number) is Decimal or abs(number) > 2**53 for number in numbers if type(number) is not float
        )
        if self.kind == "decimal":
            self.places = max(self.places, *map(places_of, set(numbers)))

    def _has_room_for(self, numbers: list[Any]) -> bool:
        """Whether the numbers have no more digits than were counted, and so few that any column type holds them."""
        if self.whole_digits + self.places > FLOAT_DIGITS:
            return False
        # [-12.5,0.25] has the outline ,,99.9,.99]
        outline = jsontext.encode(numbers).translate(_SIGNS).replace(b",0", b",").translate(_DIGITS)
        too_long = (b"e", b"," + b"9" * (self.whole_digits + 1), b"." + b"9" * (self.places + 1))
        return not any(each in outline for each in too_long)

    def _count_members(self, objects: Events) -> None:
        if not fields_among(objects) <= self.members.keys():
            for name in dict.fromkeys(chain.from_iterable(objects)):
                self._member(name)
        is_json = self.has_unlisted and self.depth
        for name, member in () if is_json else self.members.items():
            member.count(values_of(name, objects))

    def _member(self, name: str, has_limit: bool = True) -> "Census | None":
        if name not in self.members:
            if has_limit and not self._has_room():
                self.has_unlisted = True
                return None
            self.inner_columns += [name] if self.depth else []
            self.members[name] = self._inner()
        return self.members[name]

    def _has_room(self) -> bool:
        if not self.depth:
            return len(self.members) < _MOST_COLUMNS
        return len(self.members) < _MOST_MEMBERS and len(self.inner_columns) < _MOST_INNER_COLUMNS

    def add(self, other: "Census", has_limit: bool = True) -> None:
        """Make room for what another has counted. With no limit, each of its columns is kept, however many."""
        self._take_kind(other.kind)
        self.has_non_objects |= other.has_non_objects
        self.whole_digits = max(self.whole_digits, other.whole_digits)
        self.places = max(self.places, other.places)
        self.beyond_integers |= other.beyond_integers
        self.beyond_floats |= other.beyond_floats
        self.distant |= other.distant
        self.has_unlisted |= other.has_unlisted
        if other.item:
            self._items().add(other.item, has_limit)
        for name, theirs in other.members.items():
            if ours := self._member(name, has_limit):
                ours.add(theirs, has_limit)


def places_of(number: int | float | Decimal) -> int:
    digits, _, exponent = str(number).lower().partition("e")
    return max(0, len(digits.partition(".")[2].rstrip("0")) - int(exponent or 0))


def _without_nulls(values: list[Any]) -> list[Any]:
    return [value for value in values if value is not None] if None in values else values


def _kinds_of(values: list[Any]) -> set[str]:
    return set(map(type_name, set(map(type, values)) - {NoneType}))


def _either(one: str, other: str) -> str:
    return FieldType(one).either(FieldType(other)).name
