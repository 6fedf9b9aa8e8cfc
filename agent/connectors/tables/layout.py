"""A table's columns: creating it, adding and widening columns, and finding the column of each field."""

from collections.abc import Collection

from agent.connectors.tables.database import Column, Database
from agent.connectors.tables.ledger import Ledger
from agent.errors import Misfit, Unavailable, shown
from agent.export.sql import JSON_TYPES, SYSTEM_COLUMNS, column_types
from agent.formats.writer import EXTRA
from agent.pipeline.expectation import Expectation
from agent.schema import Field, Schema
from agent.schema.model import EMPTY
from agent.schema.paths import path_text
from agent.values.columns import Events, fields_among, values_of

TAG = "_agent_file"
"""The column with the number that the ledger has for each row's file."""

_OURS = (EXTRA, TAG)
_MOST_COLUMNS = 1500  # of PostgreSQL's 1600, which also counts those that were dropped
_WHOLE = ("BIGINT", "INTEGER")


class Layout:
    """A table's columns, as one transaction sees them."""

    def __init__(self, database: Database, schema: Schema, key: list[str], ledger: Ledger) -> None:
        self._database, self._schema, self._key, self._ledger = database, schema, key, ledger
        self._types = column_types(schema, database.dialect)
        self._without_columns = {name for name, kind in schema.top.items() if kind.needs_no_column}
        self._has_its_index = not key
        self._read()

    def _read(self) -> None:
        self.columns: dict[str, Column] = self._database.columns()
        self.names = self._names_among([name for name, each in self.columns.items() if not each.is_generated])
        """For each field that has a column, the column's name."""
        self.left_out = (
            self._without_columns - self.names.keys() if self.columns and EXTRA not in self.columns else set()
        )
        """The fields that are not written."""

    def add_missing_columns(self, events: Events) -> None:
        """Have a column for each of the schema's fields, and one for any others that these events bring."""
        lacking = self._lacking(events)
        if lacking.keys() - {EXTRA} or ((lacking or self._too_narrow()) and self._may_alter):
            self._database.lock_for_changes(self._database.table)
            self._read()  # a replica may just have been here
            if lacking := self._lacking(events):
                self._database.add_columns(lacking, is_new=not self.columns)
                if not self.columns:  # what a table of this name had has gone with it
                    self._ledger.forget_all()
            for name in self._too_narrow():
                self._database.widen(name)
            self._read()
        if self.columns and not self._has_its_index:
            self._index_the_key()

    def refuse_new_fields_left_out(self, events: Events) -> None:
        """The report named the fields that the table has no place for. Nobody has agreed to lose any other."""
        if self._schema.unknown:
            return
        for name in self.left_out:
            known = Expectation(
                {path[1:]: kind for path, kind in self._schema.fields.items() if path[1:] and path[0] == name}
            )
            for rest in filter(None, values_of(name, events)):
                new = (path_text(path) for path in known.difference(rest).unknown)
                if address := next((each for each in new if Field(each).get(rest) is not None), None):
                    lack = f"is new, and the table has no place for it. Revise the pipeline, or drop {name}"
                    raise Misfit.about(shown(address), "a field", lack)

    def add_tag(self, to_any_table: bool) -> bool:
        """Add the column `TAG`, and say whether that was done. Unasked, only a table that the agent made gets it."""
        if TAG in self.columns or not self.columns:
            return False
        if not (to_any_table or (all(each.is_own for each in self.columns.values()) and self._may_alter)):
            return False
        self._database.add_columns({TAG: "BIGINT"}, is_new=False)
        self._ledger.untag_all()  # the column may have been dropped
        self._read()
        return True

    @property
    def _may_alter(self) -> bool:
        return not self.columns or self._database.may_alter()

    def _index_the_key(self) -> None:
        if lacking := [each for each in self._key if each not in self.names]:
            raise Unavailable(
                f"{self._database.shown}: the table has no column for the key's field {lacking[0]!r}."
            )
        self._database.make_unique([self.names[field] for field in self._key])
        self._has_its_index = True

    def _too_narrow(self) -> list[str]:
        own = {field: self.columns[name] for field, name in self.names.items() if self.columns[name].is_own}
        return [
            column.name
            for field, column in own.items()
            if column.declared.upper() in _WHOLE and self._types.get(field) == "NUMERIC"
        ]

    def _lacking(self, events: Events) -> dict[str, str]:
        """The missing columns, with their types. Only a new table with an open schema takes columns from the events."""
        is_new, types = not self.columns, self._types
        if is_new and self._schema.unknown:
            if not events:
                return {}
            types = self._guessed_types(events)
        lacking, taken = dict[str, str](), set(map(self._database.folded, [*self.columns, *_OURS]))
        for field, name in self._database.names_for(types, _OURS).items():
            is_wanted = is_new or field not in self._without_columns
            if is_wanted and self._database.folded(name) not in taken and len(taken) <= _MOST_COLUMNS:
                lacking[name] = types[field]
                taken.add(self._database.folded(name))
        if EXTRA not in self.columns:
            coming = self._names_among([*self.names.values(), *lacking])
            if is_new or not coming.keys() >= fields_among(events) - self.left_out:
                lacking[EXTRA] = JSON_TYPES[self._database.dialect]
        return lacking

    def _names_among(self, columns: Collection[str]) -> dict[str, str]:
        """A column that has the very name of one field is not that of another."""
        folded, present = self._database.folded, [name for name in columns if name not in _OURS]
        wanted = self._database.names_for(
            dict.fromkeys([*self._types, *self._key, *SYSTEM_COLUMNS, *_OURS]), _OURS
        )
        alike = {folded(name): field for field, name in reversed(wanted.items())}
        exact = {name: field for field, name in wanted.items()}
        return {exact.get(name, alike.get(folded(name), name)): name for name in present}

    def _guessed_types(self, events: Events) -> dict[str, str]:
        """The columns' types, with a guess from the events for each field that the schema lacks or has no type for.

        A few events cannot show that a number is always whole. A copy that is still null has its original's type.
        """
        seen, schema = Schema().observing(events), self._schema
        untyped = [name for name, kind in schema.top.items() if kind.name == "empty"]
        for name in untyped:
            originals = schema.made_from.get((name,), ())
            if len(originals) == 1 and seen.top.get(name, EMPTY).name == "empty":
                seen = seen.with_field(path_text([name]), seen.fields.get(next(iter(originals)), EMPTY))
        types = column_types(seen, self._database.dialect)
        guessed = {field: "NUMERIC" if kind in _WHOLE else kind for field, kind in types.items()}
        return guessed | self._types | {name: guessed[name] for name in untyped if name in guessed}
