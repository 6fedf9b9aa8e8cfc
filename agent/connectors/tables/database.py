"""What a table's output asks of a database."""

import re
from abc import ABC, abstractmethod
from collections.abc import Collection, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol

from agent.errors import AgentError, Misfit, Unavailable
from agent.export.sql import quoted

BATCH_LOCK_SECONDS, FILE_LOCK_SECONDS = 0.4, 0.01
"""How long one attempt waits for a lock. The lock's holder may need this very process, so both are short."""

Cells = dict[str, list[Any]]
"""Rows, by column."""


@dataclass(frozen=True)
class Column(ABC):
    name: str
    declared: str
    """The column's type, with any limits, such as `numeric(8,2)`."""
    is_generated: bool
    has_default: bool
    is_required: bool
    is_own: bool
    """Whether the agent made the column."""

    @abstractmethod
    def cells(self, values: list[Any]) -> list[Any]:
        """The values as the client must be given them. Raises `Misfit` for a value that the column would change."""

    @property
    @abstractmethod
    def keywords(self) -> dict[str, Any]:
        """The column's type, in JSON Schema's keywords."""

    @property
    def limits(self) -> list[int]:
        return [int(each) for each in re.findall(r"(?<=[(,])\s*(-?[0-9]{1,8})\b", self.declared)]

    def comparable(self, cells: list[Any]) -> list[Any]:
        """Two cells come out equal if the database takes them for one key."""
        return cells


class Upsert(NamedTuple):
    key: list[str]
    on_conflict: str
    """In this clause, the row that is there already is called `known`."""
    carried: list[str]
    """Columns that cannot be null, and that the rows lack. A database checks that before it looks for the key."""


class _Connection(Protocol):
    def close(self) -> None: ...


class Database(ABC):
    """A connection, for one table. All its methods but `close` are called inside `connected`."""

    dialect: str
    commits_may_linger = False
    """Whether a commit may still be under way after the process that asked for it was killed."""

    def __init__(self, shown: str, schema: str | None, table: str) -> None:
        if table.lower().startswith("_agent_"):
            raise AgentError(f"{shown}: tables named _agent_... are the agent's own. Choose another name.")
        self.shown, self.table_name, self._schema = shown, table, schema
        self.table = self.qualified(table)
        self._connection: _Connection | None = None

    def qualified(self, table: str) -> str:
        """The quoted name of a table in this table's schema."""
        return ".".join(map(quoted, filter(None, [self._schema, table])))

    @abstractmethod
    def connected(self) -> AbstractContextManager[None]:
        """Connects if need be. An error of the client closes the connection, and becomes `Unavailable`."""

    @property
    def is_connected(self) -> bool:
        return self._connection is not None

    def close(self) -> None:
        if self._connection:
            self._connection.close()
        self._connection = None

    @abstractmethod
    def execute(self, statement: str, *values: Any) -> list[Any]:
        """Run a statement, in which `$1`, `$2` and so on stand for the values. Gives the rows."""

    @abstractmethod
    def begin(self, is_for_a_file: bool) -> None:
        """Begin a transaction. A file's transaction has the table to itself. Raises `Locked`."""

    @abstractmethod
    def lock_for_changes(self, table: str) -> None:
        """Take the lock that is needed before a table is created or altered."""

    @contextmanager
    def all_or_none(self) -> Iterator[None]:
        """If a row is to blame for an error, undoes the block's statements and raises `Misfit`."""
        self.execute("SAVEPOINT attempt")
        try:
            yield
        except Exception as error:
            if not (misfit := error if isinstance(error, Misfit) else self.blame_on_a_row(error)):
                raise
            self.execute("ROLLBACK TO attempt")
            self.execute("RELEASE attempt")
            raise misfit from None
        self.execute("RELEASE attempt")

    @abstractmethod
    def blame_on_a_row(self, error: Exception) -> Misfit | None: ...

    @abstractmethod
    def set_up(self, table: str, statements: list[str]) -> str | None:
        """Create one of the agent's own tables, if it is missing. If this role cannot use it, gives the SQL to run."""

    @abstractmethod
    def can_use(self, table: str) -> bool:
        """Whether one of the agent's own tables is there, for this role to read and change."""

    @abstractmethod
    def columns(self) -> dict[str, Column]:
        """The table's columns, by name. Empty if there is no such table."""

    @abstractmethod
    def column_notes(self) -> Iterator[tuple[str, dict[str, Any]]]:
        """What else the database knows of some columns, such as a comment, in JSON Schema's keywords."""

    @abstractmethod
    def constraints(self) -> str:
        """SQL that holds each of the table's CHECK constraints."""

    @abstractmethod
    def names_for(self, fields: Collection[str], taken: Collection[str]) -> dict[str, str]:
        """For each field that can have a column, its name."""

    def folded(self, name: str) -> str:
        """The name as the database compares it. No two columns can have the same folded name."""
        return name

    def may_alter(self) -> bool:
        return True

    @abstractmethod
    def add_columns(self, types: Mapping[str, str], is_new: bool) -> None:
        """Add the columns; or if the table is new, create it with them."""

    @abstractmethod
    def widen(self, name: str) -> None:
        """Change a column of whole numbers to one of decimals."""

    @abstractmethod
    def make_unique(self, key: list[str]) -> None:
        """Add a unique index on the key, unless the table has one that will do."""

    def has_repeats_of(self, key: list[str]) -> Unavailable:
        return Unavailable(
            f"{self.shown}: some rows of {self.table} have the same {column_list(key)}. "
            "Remove those, or choose another key."
        )

    def is_empty(self) -> bool:
        """Whether the table has no rows. False also if the role cannot see them all."""
        return self.may_read_all() and not self.execute(f"SELECT 1 FROM {self.table} LIMIT 1")

    def may_read_all(self) -> bool:
        return True

    def cells(self, column: Column, values: list[Any]) -> list[Any]:
        return column.cells(values)

    @abstractmethod
    def insert(self, cells: Cells, upsert: Upsert | None) -> None: ...

    def carried_values(self, upsert: Upsert, key_values: list[str]) -> list[str]:
        """SQL for each carried column's value in the row that has this key."""
        same = " AND ".join(
            f"old.{quoted(name)} = {value}" for name, value in zip(upsert.key, key_values, strict=True)
        )
        return [
            f"(SELECT old.{quoted(name)} FROM {self.table} AS old WHERE {same})" for name in upsert.carried
        ]

    @abstractmethod
    def merged(self, old: str, new: str) -> str:
        """SQL for a JSON object with the members of two others, of which the first may be null."""


def column_list(names: Collection[str]) -> str:
    return ", ".join(map(quoted, names))
