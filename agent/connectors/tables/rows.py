"""Events as a table's rows. They are written together, with the result that one after the other would give."""

from collections.abc import Collection
from typing import Any

from agent.connectors.tables.database import Cells, Database, Upsert, column_list
from agent.connectors.tables.layout import TAG, Layout
from agent.errors import Misfit, shown
from agent.export.sql import quoted
from agent.formats.writer import EXTRA, extras_of
from agent.schema.cells import within
from agent.values.columns import Columns, Events, as_dicts, fields_among, values_of
from agent.values.jsontext import Event


class Rows:
    def __init__(self, database: Database, layout: Layout, key: list[str], tag: int | None) -> None:
        """With a key, rows are upserted. `tag` is the number of their file."""
        self._database, self._key, self._tag = database, key, tag
        self._columns, self._names = layout.columns, layout.names
        self._layout = layout
        self._not_extra = layout.names.keys() | layout.left_out

    def write(self, events: Events) -> None:
        """Write all the events; or write none, and raise `Misfit`."""
        self._layout.refuse_new_fields_left_out(events)
        with self._database.all_or_none():
            for group in self._grouped_by_fields(self._merged_by_key(events) if self._key else events):
                cells = self._cells(group)
                self._database.insert(cells, self._upsert(cells) if self._key else None)

    def _merged_by_key(self, events: Events) -> Events:
        """Join the events that have the same key, as one statement cannot change a row twice."""
        keys = list(zip(*(self._comparable(field, events) for field in self._key), strict=True))
        if len(set(keys)) == len(keys):
            return events
        # A value that does not fit fails its record, even if a later event would replace the value.
        self._cells(events)
        merged: dict[tuple[Any, ...], Event] = {}
        for key, event in zip(keys, events, strict=True):
            merged[key] = merged.get(key, {}) | event
        return list(merged.values())

    def _comparable(self, field: str, events: Events) -> list[Any]:
        return self._columns[self._names[field]].comparable(self._of_field(field, events))

    def _grouped_by_fields(self, events: Events) -> list[Events]:
        """Events that lack the same fields go together, as such a field keeps its old value or gets its default."""
        deciding = {
            field for field, name in self._names.items() if self._key or self._columns[name].has_default
        }
        if isinstance(events, Columns) or not deciding:
            return [events]
        groups: dict[frozenset[str], list[Event]] = {}
        for event in events:
            groups.setdefault(frozenset(deciding.intersection(event)), []).append(event)
        return list(groups.values())

    def _cells(self, events: Events) -> Cells:
        present = fields_among(events)
        cells = {
            name: self._of_field(field, events) for field, name in self._names.items() if field in present
        }
        if not cells or not present <= self._not_extra:
            cells |= self._extras(events)
        if self._tag is not None and TAG in self._columns:
            cells[TAG] = [self._tag] * len(events)
        return cells

    def _extras(self, events: Events) -> Cells:
        """A row needs one cell at least, so events with no field get a null."""
        extras = extras_of(as_dicts(events), self._not_extra)
        if EXTRA not in self._columns and (other := next(filter(None, extras), None)):
            lack = f"no column that can be written, and this role may not add {EXTRA} JSONB to the table"
            raise Misfit.about(shown(next(iter(other))), "a field", f"has {lack}")
        name = EXTRA if EXTRA in self._columns else next(iter(self._names.values()))
        return {name: self._converted(name, name, extras)}

    def _of_field(self, field: str, events: Events) -> list[Any]:
        return self._converted(field, self._names[field], values_of(field, events))

    def _converted(self, field: str, name: str, values: list[Any]) -> list[Any]:
        try:
            return self._database.cells(self._columns[name], values)
        except Misfit as misfit:
            raise within(field, misfit) from None

    def _upsert(self, written: Collection[str]) -> Upsert:
        key = [self._names[field] for field in self._key]
        changes = ", ".join(
            f"{quoted(name)} = {self._new_value(name)}" for name in written if name not in key
        )
        action = f"UPDATE SET {changes}" if changes else "NOTHING"
        needed = (name for name in self._names.values() if self._columns[name].is_required)
        carried = [name for name in needed if name not in written and not self._columns[name].has_default]
        return Upsert(key, f"ON CONFLICT ({column_list(key)}) DO {action}", carried)

    def _new_value(self, name: str) -> str:
        old, new = f"known.{quoted(name)}", f"excluded.{quoted(name)}"
        return f"coalesce({self._database.merged(old, new)}, {old})" if name == EXTRA else new
