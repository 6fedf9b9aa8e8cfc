"""The columns of a folder of Parquet parts. A column may be added or get more digits, but it keeps its kind."""

import copy
from collections.abc import Iterator
from typing import Any

import pyarrow as pa

from agent.errors import Misfit
from agent.formats.arrow.tables import arrow_table
from agent.formats.arrow.types import arrow_type
from agent.formats.writer import extra_name
from agent.schema import Schema
from agent.schema.cells import Refused, refused_by
from agent.schema.census import Census
from agent.values.jsontext import Event


class FolderColumns:
    def __init__(self, of_parts: Census | None, schema: Schema) -> None:
        self.census = copy.deepcopy(of_parts) or Census("object")
        # Only the first events bring columns that the pipeline does not declare.
        self._is_open = of_parts is None
        self._extra = extra_name(schema.top)
        _fix_kinds(self.census)
        self.census.declare(schema)

    @property
    def schema(self) -> pa.Schema:
        return arrow_table([], self.census).schema

    def add(self, of_parts: Census) -> None:
        self.census = combined(self.census, of_parts)

    def table_of(self, events: list[Event]) -> tuple[pa.Table, Refused]:
        """The rows of the events that fit, after widening the columns for them; and why the other events do not."""
        if self._is_open:
            self._open_columns_for(events)
        if not all(_has_room_for(self.census, event) for event in events):
            self.census.members.setdefault(self._extra, Census("mixed", is_declared=True))
        events = list(map(self._in_columns, events))
        refused = refused_by(self._make_room, events)
        taken = [event for place, event in enumerate(events) if place not in refused]
        return arrow_table(taken, self.census), refused

    def _open_columns_for(self, events: list[Event]) -> None:
        seen = copy.deepcopy(self.census)
        seen.admit(events)
        for name in [name for name in seen.members if name not in (*self.census.members, self._extra)]:
            self.census.members[name] = Census(depth=1)
        self._is_open = False

    def _in_columns(self, event: Event) -> Event:
        """A field for which there is no column goes to `_extra`; so does an object with a member that has none."""
        members = self.census.members
        if self._extra not in members:
            return event
        others = {
            name: value
            for name, value in event.items()
            if name == self._extra or name not in members or not _has_room_for(members[name], value)
        }
        if not others:
            return event
        known = {name: _known_part(members[name], value) for name, value in event.items() if name in members}
        return known | {self._extra: others}

    def _make_room(self, events: list[Event]) -> None:
        self.census.check(events)
        wider = copy.deepcopy(self.census)
        wider.count(events)
        for name, member in self.census.members.items():
            _open_objects_to_json(member, wider.members[name])
        _check_types(self.census, wider)
        _fix_kinds(wider)
        self.census = wider


def combined(one: Census, other: Census) -> Census:
    """A census with room for the values of both. Raises `Misfit` if a column of either would turn into text."""
    both = copy.deepcopy(one)
    both.add(other, has_limit=False)
    _check_types(one, both)
    _check_types(other, both)
    return both


def _check_types(before: Census, after: Census) -> None:
    for name, member in before.members.items():
        if any(_turns_to_text(member, after.members[name])):
            raise Misfit.without_values(
                f"{name}: no type of Parquet holds this value beside those that the folder has"
            )


def _fix_kinds(census: Census) -> None:
    census.is_declared = census.kind != "empty"
    for inner in filter(None, [census.item, *census.members.values()]):
        _fix_kinds(inner)


def _open_objects_to_json(before: Census, after: Census) -> None:
    """An object whose members nobody declared would widen the folder with each new key."""
    if after.kind == "object" and not before.members:
        after.kind, after.members, after.has_unlisted = "mixed", {}, False
    elif after.item:
        _open_objects_to_json(before.item or Census(), after.item)
    for name, member in before.members.items():
        _open_objects_to_json(member, after.members[name])


def _turns_to_text(before: Census, after: Census) -> Iterator[bool]:
    has_values = before.whole_digits or before.places or before.kind in ("time", "timestamp", "instant")
    yield bool(has_values) and arrow_type(before) != pa.string() and arrow_type(after) == pa.string()
    if before.item and after.item:
        yield from _turns_to_text(before.item, after.item)
    for name, member in before.members.items():
        yield from _turns_to_text(member, after.members[name])


def _has_room_for(census: Census, value: Any) -> bool:
    if type(value) is dict and (census.members or not census.depth):
        return all(
            name in census.members
            and (type(inner) not in (dict, list) or _has_room_for(census.members[name], inner))
            for name, inner in value.items()
        )
    return (
        type(value) is not list or not census.item or all(_has_room_for(census.item, item) for item in value)
    )


def _known_part(census: Census, value: Any) -> Any:
    if type(value) is dict and census.members:
        return {
            name: _known_part(census.members[name], value[name]) for name in value if name in census.members
        }
    if type(value) is list and census.item:
        return [_known_part(census.item, item) for item in value]
    return value
