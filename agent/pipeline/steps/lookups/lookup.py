"""Joining events to a file."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any, Literal, Self

from pydantic import Field as Option
from pydantic import model_validator

from agent.errors import Misfit, PipelineError, did_you_mean
from agent.pipeline.abilities import ReadsFiles
from agent.pipeline.batch import Batch
from agent.pipeline.step import Action, Environment, Example, Name, Overwrite, Prefix, Texts
from agent.pipeline.steps.lookups import tables
from agent.pipeline.steps.lookups.folder import LookupFile, lookup_file
from agent.pipeline.steps.lookups.maxmind import read_database
from agent.pipeline.steps.lookups.tables import Find, Index
from agent.schema import FieldType, Schema
from agent.schema.model import EMPTY
from agent.schema.paths import Field, add
from agent.schema.paths import Path as FieldPath
from agent.values.jsontext import Event
from agent.values.plain import plain


class Lookup(ReadsFiles):
    """Adds the columns of the row that a field's value [finds in a file](lookups.md). A miss leaves the event as it is.

    Values from a CSV file arrive as text; follow with `cast` for numbers.
    """

    kind = "lookup"
    examples = [
        Example(
            {"field": "site", "file": "sites.csv", "key": "code"},
            {"site": 7},
            {"site": 7, "network": "10.7.0.0/16", "town": "Leeds"},
        ),
        Example(
            {"field": "client", "file": "sites.csv", "key": "network", "match": "cidr", "columns": ["town"]},
            {"client": "10.7.0.9"},
            {"client": "10.7.0.9", "town": "Leeds"},
        ),
    ]

    field: Name = Option(description="The event's field that holds the key.")
    file: Name = Option(
        description="A CSV, JSON or `.mmdb` file in the `--lookups` folder. It is read again when it changes."
    )
    key: Name | None = Option(
        default=None,
        description="The file's column that holds the key, or starts the range; by default, `field`.",
    )
    match: Literal["exact", "cidr", "range"] = Option(
        default="exact",
        description="How a value finds its row: by equal text, by the longest network, or by a range.",
    )
    to: Name | None = Option(default=None, description="The column with the last value of each range.")
    until: Name | None = Option(
        default=None, description="The column with the first value past each range, instead of `to`."
    )
    columns: Texts | dict[Name, Name] = Option(
        default=[],
        description="The columns to add, or a map of new fields to them; by default, all but the key.",
    )
    prefix: Prefix = ""
    overwrite: Overwrite = False

    @model_validator(mode="after")
    def _is_usable(self) -> Self:
        if (self.match == "range") != bool(self.to or self.until) or (self.to and self.until):
            raise ValueError("match: range goes with either to or until, the column that ends each range")
        return self

    @property
    def needs(self) -> list[str]:
        return [self.field]

    @property
    def files(self) -> list[str]:
        return [self.file]

    @property
    def _is_a_database(self) -> bool:
        return self.file.lower().endswith(".mmdb")

    @property
    def _keys(self) -> dict[str, str]:
        named = {"key": self.key or self.field, "to": self.to, "until": self.until}
        return {} if self._is_a_database else {option: name for option, name in named.items() if name}

    @property
    def _chosen(self) -> dict[str, str]:
        """Each name to add, with its column."""
        return self.columns if isinstance(self.columns, dict) else {name: name for name in self.columns}

    def schema_after(self, schema: Schema, environment: Environment) -> Schema:
        index = self._file(environment).current()
        at_the_top = [name for name in index.columns if not self._is_a_database or Field(name).name]
        chosen = self._chosen or {name: name for name in at_the_top if name not in self._keys.values()}
        added: dict[FieldPath, FieldType] = {
            (self.prefix + name,): index.columns.get(column, EMPTY) for name, column in chosen.items()
        }
        if index.could_have and (not self.columns or EMPTY in added.values()):
            schema = schema.with_unknown(f"not every record of {self.file} has been looked at")
        if not isinstance(self.columns, dict):
            return schema.with_added(added, self.overwrite)
        for (address,), kind in added.items():
            schema = schema.with_value(str(address), kind.either(schema.type_of(str(address))))
        return schema

    def _file(self, environment: Environment) -> LookupFile[Index]:
        read: Callable[[Path], Index] = read_database
        if not self._is_a_database:
            read = partial(tables.read_table, keys=self._keys, index=self._indexed, environment=environment)
        return lookup_file(self.file, (self.match, *self._keys.items()), read, environment)

    def _indexed(self, rows: list[Event]) -> Find:
        first, *last = self._keys.values()
        if last:
            return tables.by_range(rows, first, last[0], includes_last=bool(self.to))
        return (tables.by_network if self.match == "cidr" else tables.by_key)(rows, first)

    def _entries(self) -> Callable[[Event], Event]:
        keys, prefix = set(self._keys.values()), self.prefix
        if not self.columns:
            return lambda row: {prefix + name: value for name, value in row.items() if name not in keys}
        fields = {prefix + name: Field(column) for name, column in self._chosen.items()}
        return lambda row: {
            name: row.get(each.text) if each.text in row else each.get(row) for name, each in fields.items()
        }

    def _putter(self) -> Callable[[Event, Event], None]:
        """A column's own name is just a name. One that the step gives is an address."""
        if not isinstance(self.columns, dict):
            return lambda event, entries: add(event, entries, self.overwrite)
        targets = {self.prefix + name: Field(self.prefix + name) for name in self.columns}

        def put(event: Event, entries: Event) -> None:
            for address, value in entries.items():
                targets[address].put(event, value, self.overwrite, "prefix")

        return put

    def start(self, schema: Schema, environment: Environment) -> Action:
        file, source, entries_of = self._file(environment), Field(self.field), self._entries()
        index, put = file.current(), self._putter()
        if unknown := list(filter(index.lacks, self._chosen.values())):
            raise PipelineError(
                *(
                    f"{self.file} has no column {name!r}.{did_you_mean(name, index.columns)}"
                    for name in unknown
                )
            )

        def join(find: Find, event: Event) -> None:
            if (value := source.get(event)) is not None and (row := find(value)):
                put(event, _as_json(entries_of(row)))

        def run(batch: Batch) -> None:
            batch.each(partial(join, file.current().find), self.field)

        return run


def _as_json(entries: Event) -> Any:
    try:
        return plain(entries)
    except UnicodeDecodeError:
        raise Misfit.without_values("the row holds bytes that are not text; leave their column out") from None
