"""Each batch is one transaction, which also records the batch's number."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from typing import Any

import psycopg
from psycopg.conninfo import make_conninfo
from psycopg.sql import Identifier

from agent.connectors.addresses import Address
from agent.connectors.contract import TIMEOUT_SECONDS
from agent.connectors.postgresql.batches import Batches
from agent.connectors.postgresql.table import Table
from agent.engine.outputs import BatchId, RemembersBatches
from agent.errors import AgentError, Misfit, Unavailable
from agent.export.sql import is_postgresql_name
from agent.schema import Schema
from agent.schema.cells import Refused, refused_by
from agent.values.columns import Events, as_dicts
from agent.values.jsontext import Event

_USUAL = {
    "connect_timeout": TIMEOUT_SECONDS,
    "keepalives_idle": TIMEOUT_SECONDS,
    "keepalives_interval": TIMEOUT_SECONDS,
    "tcp_user_timeout": 6000 * TIMEOUT_SECONDS,
    "fallback_application_name": "scrutinizer-agent",
}
# A lock is not waited for without end, and a commit is on the disk whatever the server's own setting.
_SESSION = f"""
SELECT set_config('lock_timeout', '{TIMEOUT_SECONDS}s', false),
       set_config('synchronous_commit', replace(current_setting('synchronous_commit'), 'off', 'on'), false)"""
# The classes of SQLSTATE that blame a row: its data, a constraint, a view's check, its size, a trigger's RAISE.
_OF_A_ROW = ("22", "23", "44", "54", "P0")


class PostgresqlOutput(RemembersBatches):
    def __init__(self, address: Address) -> None:
        self._address, options = address, dict(address.options)
        table = options.pop("table", "events")
        names = [options.pop("schema"), table] if "schema" in options else table.split(".", 1)
        if not all(map(is_postgresql_name, names)):
            raise AgentError(f"{address}: the table's name is empty, holds a NUL, or has more than 63 bytes.")
        self._name, self._batches = Identifier(*names), Batches(names[:-1], address)
        given = {"dbname": address.path, "user": address.user, "password": address.password}
        settings: dict[str, Any] = _USUAL | {name: value for name, value in given.items() if value} | options
        try:
            self._settings = make_conninfo(
                f"postgresql://{address.hosts}", **settings | {"client_encoding": "utf8"}
            )
        except psycopg.Error as error:
            raise AgentError(address.sentence(error)) from None
        self._database: psycopg.Connection[Any] | None = None
        self._schema = Schema(unknown="it has not been given")
        self._table: Table | None = None  # while a transaction is open

    def prepare(self, schema: Schema) -> None:
        if self._database is None or schema != self._schema:
            self._schema = schema
            with self._connected() as database, database.transaction():
                Table(database, self._name, schema).settle([])
                self._batches.create(database)

    def write(self, events: Events) -> Refused:
        events = as_dicts(events)
        with self._connected() as database:
            if self._table is None:
                database.execute("BEGIN; SET CONSTRAINTS ALL IMMEDIATE")
                self._table = Table(database, self._name, self._schema)
            self._table.settle(events)
            return refused_by(partial(_copy, database, self._table), events)

    def commit(self, batch: BatchId) -> Refused:
        """A batch that the table has already is dropped, as when a cluster runs a piece again."""
        if self._table:
            with self._connected() as database:
                database.execute("COMMIT" if self._batches.advance(database, batch) else "ROLLBACK")
        self._table = None
        return {}

    def rollback(self) -> None:
        if self._table:
            with suppress(Unavailable), self._connected() as database:
                database.execute("ROLLBACK")
        self._table = None

    def last_batch(self, sender: str) -> int:
        with self._connected() as database:
            return self._batches.last(database, sender)

    def forget(self, sender: str) -> None:
        with self._connected() as database:
            self._batches.forget(database, sender)

    def close(self) -> None:
        if self._database:
            self._database.close()
        self._database = self._table = None

    @contextmanager
    def _connected(self) -> Iterator[psycopg.Connection[Any]]:
        try:
            if self._database is None:
                self._database = psycopg.connect(self._settings, autocommit=True)
                self._database.execute(_SESSION)
            yield self._database
        except psycopg.Error as error:
            self.close()
            raise Unavailable(self._address.sentence(error.diag.message_primary or error)) from None


def _copy(database: psycopg.Connection[Any], table: Table, events: list[Event]) -> None:
    try:
        with database.transaction():
            table.copy(events)
    except psycopg.Error as error:
        if not (error.sqlstate or "").startswith(_OF_A_ROW):
            raise
        start = "PostgreSQL refuses the row"
        raise Misfit(f"{start}: {error.diag.message_primary}", f"{start}: {type(error).__name__}") from None
