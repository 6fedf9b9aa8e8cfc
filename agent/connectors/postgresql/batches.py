"""A small table beside the events' own, with the number of each sender's last batch."""

import logging
from typing import Any

import psycopg
from psycopg.sql import SQL, Identifier

from agent.connectors.addresses import Address
from agent.engine.outputs import BatchId

log = logging.getLogger("agent.feed")

TABLE = "_agent_batches"

_CREATE = "CREATE TABLE IF NOT EXISTS {} (sender text PRIMARY KEY, batch bigint NOT NULL)"
_MAY_USE = """
SELECT bool_and(has_table_privilege(to_regclass(%s), privilege))
FROM unnest(ARRAY['SELECT', 'INSERT', 'UPDATE', 'DELETE']) AS privilege"""
_ADVANCE = """
INSERT INTO {} AS known VALUES (%s, %s)
ON CONFLICT (sender) DO UPDATE SET batch = excluded.batch WHERE known.batch < excluded.batch"""
# Unlike a SELECT, this waits for a commit that a killed agent has left under way.
_LAST = """
INSERT INTO {} AS known VALUES (%s, 0) ON CONFLICT (sender) DO UPDATE SET batch = known.batch RETURNING batch"""
_FORGET = "DELETE FROM {} WHERE starts_with(sender, %s)"

Connection = psycopg.Connection[Any]


class Batches:
    """A role that may not have the table still loads, and a batch that is in doubt is then sent again."""

    def __init__(self, schema: list[str], address: Address) -> None:
        self._name, self._address = Identifier(*schema, TABLE), address
        self._is_usable: bool | None = None

    def create(self, database: Connection) -> None:
        """Inside a transaction."""
        if (is_usable := self._may_use(database)) is None:
            database.execute("SELECT pg_advisory_xact_lock(hashtext(%s))", [TABLE])
            try:
                with database.transaction():
                    database.execute(SQL(_CREATE).format(self._name))
            except psycopg.errors.InsufficientPrivilege:
                pass
            is_usable = bool(self._may_use(database))
        if not is_usable and self._is_usable is not False:
            log.warning(
                "%s: this role may not create or change the table %s, so a crash may load one batch twice. "
                "Have its owner run: %s; GRANT ALL ON %s TO %s",
                *(self._address, TABLE, _CREATE.format(name := self._name.as_string()), name),
                Identifier(database.info.user).as_string(),
            )
        self._is_usable = is_usable

    def _may_use(self, database: Connection) -> bool | None:
        """None if there is no such table."""
        [[answer]] = database.execute(_MAY_USE, [self._name.as_string()])
        return None if answer is None else bool(answer)

    def advance(self, database: Connection, batch: BatchId) -> bool:
        """False if the batch has been taken before."""
        return not self._is_usable or bool(database.execute(self._sql(_ADVANCE), batch).rowcount)

    def last(self, database: Connection, sender: str) -> int:
        if not self._is_usable:
            return 0
        [[number]] = database.execute(self._sql(_LAST), [sender])
        return int(number)

    def forget(self, database: Connection, sender: str) -> None:
        if self._is_usable:
            database.execute(self._sql(_FORGET), [sender])

    def _sql(self, statement: str) -> str:
        return statement.format(self._name.as_string().replace("%", "%%"))
