"""A table that takes events: creating it, adding columns to it, and copying rows into it."""

from collections.abc import Collection
from typing import Any

import psycopg
from psycopg.sql import SQL, Identifier

from agent.connectors.postgresql.columns import Column
from agent.errors import Misfit, shown
from agent.export.sql import SYSTEM_COLUMNS, column_types, postgresql_names
from agent.formats.writer import EXTRA, extras_of
from agent.schema import Schema
from agent.schema.cells import within
from agent.values.jsontext import Event

_MOST_COLUMNS = 1500  # of PostgreSQL's 1600, which also counts those that were dropped
# Each column's type, followed through any domains and into an array's items.
_COLUMNS = """
WITH RECURSIVE typed (place, name, is_generated, depth, type, modifier, is_array) AS (
    SELECT attnum, attname, attgenerated <> '', 0, atttypid, atttypmod, false FROM pg_attribute
    WHERE attrelid = to_regclass(%s) AND attnum > 0 AND NOT attisdropped
  UNION ALL
    SELECT place, name, is_generated, depth + 1, CASE typtype WHEN 'd' THEN typbasetype ELSE typelem END,
           greatest(modifier, typtypmod), is_array OR typtype <> 'd'
    FROM typed JOIN pg_type ON pg_type.oid = type WHERE typtype = 'd' OR typcategory = 'A'
)
SELECT DISTINCT ON (place) name, format_type(type, NULL), format_type(type, modifier), is_array, is_generated
FROM typed ORDER BY place, depth DESC"""
_IS_OURS = "SELECT pg_has_role(relowner, 'USAGE') FROM pg_class WHERE oid = to_regclass(%s)"


class Table:
    """It lasts for one transaction."""

    def __init__(self, database: psycopg.Connection[Any], name: Identifier, schema: Schema) -> None:
        self._database, self._name, self._schema = database, name, schema
        self._columns: dict[str, Column] = {}

    def settle(self, events: list[Event]) -> None:
        """Have a column for each of the schema's fields, and one for any others that these events bring."""
        self._columns = self._columns or self._read_columns()
        if not self._lacking(events):
            return
        if self._lacking(events).keys() == {EXTRA} and self._columns and not self._is_ours():
            return  # the events that need it are refused
        self._database.execute("SELECT pg_advisory_xact_lock(hashtext(%s))", [self._name.as_string()])
        self._columns = self._read_columns()  # a replica may just have been here
        if lacking := self._lacking(events):
            columns = [SQL("{} {}").format(Identifier(name), SQL(kind)) for name, kind in lacking.items()]
            if self._columns:
                added = SQL(", ").join(SQL("ADD COLUMN {}").format(column) for column in columns)
                self._database.execute(SQL("ALTER TABLE {} {}").format(self._name, added))
            else:
                self._database.execute(
                    SQL("CREATE TABLE {} ({})").format(self._name, SQL(", ").join(columns))
                )
            self._columns = self._read_columns()

    def _is_ours(self) -> bool:
        [[answer]] = self._database.execute(_IS_OURS, [self._name.as_string()])
        return bool(answer)

    def _read_columns(self) -> dict[str, Column]:
        rows = self._database.execute(_COLUMNS, [self._name.as_string()])
        return {row[0]: Column(*row) for row in rows}

    def _lacking(self, events: list[Event]) -> dict[str, str]:
        """Each with its type. Only a new table takes columns from the events, and only if the schema is open."""
        is_new = not self._columns
        if is_new and self._schema.unknown and not events:
            return {}
        types = column_types(self._schema, "postgresql")
        if is_new and self._schema.unknown:
            types = _guessed_types(events) | types
        names = postgresql_names(types, taken=[EXTRA])
        wanted = [(name, types[field]) for field, name in names.items() if name not in self._columns]
        lacking = dict(wanted[: max(0, _MOST_COLUMNS - len(self._columns))])
        if EXTRA not in self._columns and (is_new or any(extras_of(events, self._fields(lacking)))):
            lacking[EXTRA] = "JSONB"
        return lacking

    def _fields(self, coming: Collection[str] = ()) -> dict[str, str]:
        """For each field that has a column, the column's name."""
        writable = (name for name, column in self._columns.items() if not column.is_generated)
        present = {*writable, *coming} - {EXTRA}
        renamed = postgresql_names({*self._schema.top, *SYSTEM_COLUMNS, EXTRA}, taken=[EXTRA])
        by_column = {name: name for name in present} | {
            name: field for field, name in renamed.items() if name in present
        }
        return {field: name for name, field in by_column.items()}

    def copy(self, events: list[Event]) -> None:
        """Columns that none of the events has a field for are left to their defaults."""
        fields = self._fields()
        present = set[str]().union(*events)
        cells = {
            name: self._cells(field, name, [event.get(field) for event in events])
            for field, name in fields.items()
            if field in present
        }
        if not cells or not present <= fields.keys():
            extras = extras_of(events, fields)
            if EXTRA not in self._columns and (other := next(filter(None, extras), None)):
                lack = f"no column that can be written, and this role may not add {EXTRA} JSONB to the table"
                raise Misfit(f"{shown(next(iter(other)))} has {lack}", f"a field has {lack}")
            name = EXTRA if EXTRA in self._columns else next(iter(fields.values()))
            cells[name] = self._cells(name, name, extras)
        statement = SQL("COPY {} ({}) FROM STDIN").format(self._name, SQL(", ").join(map(Identifier, cells)))
        with self._database.cursor().copy(statement) as copy:
            for row in zip(*cells.values(), strict=True):
                copy.write_row(row)

    def _cells(self, field: str, name: str, values: list[Any]) -> list[Any]:
        column = self._columns[name]
        try:
            convert = column.converter
            cells = [None if value is None else convert(value) for value in values]
            if query := column.query_for_changed:
                texts = [None if cell is None else str(cell) for cell in cells]
                for [changed] in self._database.execute(query, [texts]):
                    raise column.would_change(changed)
        except Misfit as misfit:
            raise within(field, misfit) from None
        return cells


def _guessed_types(events: list[Event]) -> dict[str, str]:
    """A few events cannot show that a number is always whole."""
    types = column_types(Schema().observing(events), "postgresql")
    return {field: "NUMERIC" if kind == "BIGINT" else kind for field, kind in types.items()}
