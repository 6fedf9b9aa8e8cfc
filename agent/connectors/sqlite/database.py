"""SQLite's way of doing what a table's output needs."""

import sqlite3
import uuid
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from agent.connectors.sqlite.columns import SqliteColumn
from agent.connectors.tables.database import (
    BATCH_LOCK_SECONDS,
    FILE_LOCK_SECONDS,
    Cells,
    Column,
    Database,
    Upsert,
    column_list,
)
from agent.connectors.tables.options import LOADING_OPTIONS, USUAL_TABLE, Loading
from agent.connectors.tables.output import TableOutput
from agent.errors import AgentError, Locked, Misfit, Unavailable
from agent.export.sql import quoted
from agent.values import jsontext
from agent.values.addresses import check_options

_OWN = "/* made by the agent */"  # SQLite keeps a table's definition as it was written
_COLUMNS = 'SELECT name, type, hidden > 0, dflt_value IS NOT NULL, "notnull" FROM pragma_table_xinfo($1)'
_THE_TABLE = "type = 'table' AND name = $1 COLLATE NOCASE"


def open_sqlite(path: Path, options: Mapping[str, str]) -> TableOutput:
    check_options(str(path), options, ["table", *LOADING_OPTIONS])
    if not (table := options.get("table", USUAL_TABLE)) or "\0" in table:
        raise AgentError(f"{path}: the table's name is empty, or holds a NUL.")
    return TableOutput(Sqlite(path, table), Loading.of(str(path), options))


class Sqlite(Database):
    dialect = "sqlite"
    _connection: sqlite3.Connection | None

    def __init__(self, path: Path, table: str) -> None:
        super().__init__(str(path), None, table)
        self.table_name, self._path = self.folded(table), path
        self._inode = 0

    @contextmanager
    def connected(self) -> Iterator[None]:
        try:
            if self._has_been_moved:
                raise Unavailable(f"{self._path} has been moved or removed.")
            if self._connection is None:
                self._connect()
            yield
        except (sqlite3.Error, OSError) as error:
            self.close()
            if getattr(error, "sqlite_errorname", "").startswith("SQLITE_BUSY"):
                raise Locked(f"{self._path} is locked by another feed, command or program.") from None
            raise Unavailable(f"{self._path} cannot be written: {error}.") from None

    @property
    def _has_been_moved(self) -> bool:
        """SQLite would go on writing to a file that nobody can open."""
        return self.is_connected and not (self._path.exists() and self._path.stat().st_ino == self._inode)

    def _connect(self) -> None:
        self._path.parent.mkdir(parents=True, exist_ok=True)
        self._connection = sqlite3.connect(
            self._path, BATCH_LOCK_SECONDS, isolation_level=None, check_same_thread=False
        )
        self._connection.create_function("agent_merged", 2, _merged, deterministic=True)
        if self.execute("PRAGMA page_count") == [(0,)]:
            self.execute("PRAGMA journal_mode = WAL")  # so that a query need not wait for a load
        self.execute("PRAGMA synchronous = FULL")
        self.execute("PRAGMA foreign_keys = ON")
        self._inode = self._path.stat().st_ino

    def execute(self, statement: str, *values: Any) -> list[Any]:
        assert self._connection
        by_name = {str(number): value for number, value in enumerate(values, start=1)}
        return self._connection.execute(statement, by_name).fetchall()

    def begin(self, is_for_a_file: bool) -> None:
        self._wait_for_locks(FILE_LOCK_SECONDS if is_for_a_file else BATCH_LOCK_SECONDS)
        self.execute("BEGIN IMMEDIATE")
        self._wait_for_locks(BATCH_LOCK_SECONDS)

    def _wait_for_locks(self, seconds: float) -> None:
        self.execute(f"PRAGMA busy_timeout = {round(1000 * seconds)}")

    def lock_for_changes(self, table: str) -> None:
        """The first change takes the only lock that there is."""

    def blame_on_a_row(self, error: Exception) -> Misfit | None:
        """SQLite's messages quote no value, unless a trigger's does."""
        is_of_a_row = isinstance(error, sqlite3.IntegrityError | sqlite3.DataError)
        if not (is_of_a_row and self._connection and self._connection.in_transaction):
            return None
        start = "SQLite refuses the row"
        return Misfit(
            f"{start}: {error}", f"{start}: {getattr(error, 'sqlite_errorname', 'it is too large')}"
        )

    def set_up(self, table: str, statements: list[str]) -> None:
        for statement in statements:
            self.execute(statement)

    def can_use(self, table: str) -> bool:
        return bool(self.execute(f"SELECT 1 FROM sqlite_master WHERE {_THE_TABLE}", table))

    def _definition(self) -> str:
        rows = self.execute(f"SELECT sql FROM sqlite_master WHERE {_THE_TABLE}", self.table_name)
        return str(rows[0][0]) if rows else ""

    def columns(self) -> dict[str, Column]:
        definition = self._definition()
        return {
            name: SqliteColumn(name, declared, *map(bool, [*facts, _own(name) in definition]))
            for name, declared, *facts in self.execute(_COLUMNS, self.table_name)
        }

    def column_notes(self) -> Iterator[tuple[str, dict[str, Any]]]:
        """A lone INTEGER PRIMARY KEY is the row's number, which SQLite fills in."""
        key = self.execute("SELECT name, upper(type) FROM pragma_table_xinfo($1) WHERE pk", self.table_name)
        if len(key) == 1 and key[0][1] == "INTEGER":
            yield key[0][0], {"default": None}

    def constraints(self) -> str:
        return self._definition()

    def names_for(self, fields: Collection[str], taken: Collection[str]) -> dict[str, str]:
        return {field: field + "_" * (field in taken) for field in fields if field and "\0" not in field}

    def folded(self, name: str) -> str:
        """SQLite ignores the case of ASCII letters alone."""
        return name.encode().lower().decode()

    def add_columns(self, types: Mapping[str, str], is_new: bool) -> None:
        columns = [f"{_own(name)} {kind}" for name, kind in types.items()]
        if is_new:
            self.execute(f"CREATE TABLE {self.table} ({', '.join(columns)})")
            return
        for column in columns:
            self.execute(f"ALTER TABLE {self.table} ADD COLUMN {column}")

    def widen(self, name: str) -> None:
        """INTEGER and NUMERIC store values alike, so the definition itself is edited, as SQLite's manual advises."""
        wider = self._definition().replace(f"{_own(name)} INTEGER", f"{_own(name)} NUMERIC")
        [[version]] = self.execute("PRAGMA schema_version")
        self.execute("PRAGMA writable_schema = ON")
        self.execute(f"UPDATE sqlite_master SET sql = $2 WHERE {_THE_TABLE}", self.table_name, wider)
        self.execute(f"PRAGMA schema_version = {version + 1}")
        self.execute("PRAGMA writable_schema = RESET")

    def make_unique(self, key: list[str]) -> None:
        """An upsert of no rows shows whether an index will do."""
        names, nulls = column_list(key), ", ".join("NULL" for _ in key)
        try:
            self.execute(
                f"INSERT INTO {self.table} ({names}) SELECT {nulls} WHERE 0 ON CONFLICT ({names}) DO NOTHING"
            )
        except sqlite3.OperationalError:
            name = quoted(f"{self.table_name}_key_{uuid.uuid4().hex[:8]}")
            try:
                self.execute(f"CREATE UNIQUE INDEX {name} ON {self.table} ({column_list(key)})")
            except sqlite3.IntegrityError:
                raise self.has_repeats_of(key) from None

    def insert(self, cells: Cells, upsert: Upsert | None) -> None:
        assert self._connection
        values = {name: f"?{number}" for number, name in enumerate(cells, start=1)}
        if upsert:
            values |= zip(
                upsert.carried,
                self.carried_values(upsert, [values[name] for name in upsert.key]),
                strict=True,
            )
        statement = (
            f"INSERT INTO {self.table} AS known ({column_list(values)}) VALUES ({', '.join(values.values())})"
        )
        statement += f" {upsert.on_conflict}" if upsert else ""
        self._connection.executemany(statement, zip(*cells.values(), strict=True))

    def merged(self, old: str, new: str) -> str:
        return f"agent_merged({old}, {new})"


def _own(name: str) -> str:
    return f"{quoted(name)} {_OWN}"


def _merged(old: str | None, new: str | None) -> str | None:
    """SQLite's own `json_patch` would drop the members that are null."""
    return new and jsontext.as_json(jsontext.decode(old or "{}") | jsontext.decode(new))
