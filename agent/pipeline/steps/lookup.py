"""Joining events to a file."""

import logging
from pathlib import Path

from pydantic import Field as Option

from agent.errors import AgentError, PipelineError, did_you_mean, shown
from agent.formats import expand, source_in
from agent.pipeline.batch import Batch
from agent.pipeline.plain import plain
from agent.pipeline.step import Action, Environment, Example, Name, Overwrite, Prefix, Step, Texts
from agent.schema import TEXT, FieldType, Schema
from agent.schema.paths import Field, add
from agent.schema.paths import Path as FieldPath
from agent.values.jsontext import Event, as_text

log = logging.getLogger("agent.lookup")


class Lookup(Step):
    """Adds the columns of the row whose key equals a field. A miss leaves the event as it is.

    Keys compare as text. Values from a CSV file arrive as text; follow with `cast` for numbers.
    """

    kind = "lookup"
    examples = [
        Example(
            {"field": "site", "file": "sites.csv", "key": "code"}, {"site": 7}, {"site": 7, "town": "Leeds"}
        )
    ]

    field: Name = Option(description="The event's field that holds the key.")
    file: Name = Option(
        description="A CSV or JSON file in the `--lookups` folder. It is read again when it changes."
    )
    key: Name | None = Option(
        default=None, description="The file's column that holds the key; by default, `field`."
    )
    columns: Texts = Option(default=[], description="The columns to add; by default, all but the key.")
    prefix: Prefix = ""
    overwrite: Overwrite = False

    @property
    def needs(self) -> list[str]:
        return [self.field]

    @property
    def files(self) -> list[str]:
        return [self.file]

    def schema_after(self, schema: Schema, environment: Environment) -> Schema:
        index = self._index(environment)
        names = self.columns or [name for name in index.columns if name != index.key]
        added: dict[FieldPath, FieldType] = {
            (self.prefix + name,): index.columns.get(name, TEXT) for name in names
        }
        return schema.with_added(added, self.overwrite)

    def _entries(self, row: Event, key: str) -> Event:
        names = self.columns or [name for name in row if name != key]
        return {self.prefix + name: plain(row.get(name)) for name in names}

    def _index(self, environment: Environment) -> "_Index":
        if environment.lookups is None:
            raise PipelineError("no lookup folder is set. Start the agent with --lookups DIR.")
        if Path(self.file).is_absolute() or ".." in Path(self.file).parts:
            raise PipelineError("there is no file outside the --lookups folder; give a name inside it.")
        folder = environment.lookups.resolve()
        name = (folder / self.file.replace("\0", ""), self.key or self.field)
        if name not in environment.indexes:
            environment.indexes[name] = _Index(*name, folder, environment)
        index: _Index = environment.indexes[name]
        index.refresh()
        return index

    def start(self, schema: Schema, environment: Environment) -> Action:
        index, source = self._index(environment), Field(self.field)
        if unknown := [name for name in self.columns if name not in index.columns]:
            raise PipelineError(
                *(
                    f"{self.file} has no column {name!r}.{did_you_mean(name, index.columns)}"
                    for name in unknown
                )
            )

        def join(event: Event) -> None:
            value = source.get(event)
            if value is not None and (row := index.rows.get(as_text(value))):
                add(event, self._entries(row, index.key), self.overwrite)

        def run(batch: Batch) -> None:
            index.refresh()
            batch.each(join)

        return run


class _Index:
    def __init__(self, path: Path, key: str, folder: Path, environment: Environment) -> None:
        self.key, self._path, self._folder, self._environment = key, path, folder, environment
        self._version = self._current_version()
        self.rows, self.columns = self._read()

    def refresh(self) -> None:
        """A file that has gone, or is only half written, leaves the last good index in use."""
        version = self._current_version()
        if version != self._version:
            self._version = version
            try:
                self.rows, self.columns = self._read()
            except AgentError:
                log.warning(
                    "The lookup file %s has changed but cannot be read; its old rows stay in use.",
                    self._path.name,
                )

    def _current_version(self) -> tuple[int, ...] | None:
        try:
            status = self._path.stat()
        except OSError:
            return None
        return status.st_ino, status.st_mtime_ns, status.st_size

    def _read(self) -> tuple[dict[str, Event], dict[str, FieldType]]:
        name, limits = self._path.name, self._environment.limits
        if self._version is None or not (
            self._path.resolve().is_relative_to(self._folder) and self._path.is_file()
        ):
            hint = did_you_mean(name, [file.name for file in self._folder.glob("*")])
            raise PipelineError(f"there is no file {name!r} in the --lookups folder.{hint}")
        try:
            with self._path.open("rb") as file:
                data = expand(file.read(limits.max_body + 1), limits)
        except OSError as error:
            raise PipelineError(f"{name} cannot be read: {error.strerror}.") from None
        rows: dict[str, Event] = {}
        schema = Schema()
        for records in source_in(data, {}, self._environment.registry, limits).read(data, limits):
            for place, fault in records.faults.items():
                raise PipelineError(f"{name}, record {records.first + place}: {fault}.")
            schema = schema.observing(records.events)
            for row in records.events:
                if row.get(self.key) is not None and rows.setdefault(as_text(row[self.key]), row) != row:
                    raise PipelineError(f"{name} has two different rows for the key {shown(row[self.key])}.")
        columns = {str(path[0]): kind for path, kind in schema.fields.items()}
        if self.key not in columns:
            raise PipelineError(
                f"{name} has no column {self.key!r}; set the option key.{did_you_mean(self.key, columns)}"
            )
        return rows, columns
