"""A small table beside the events' own, with the number of each sender's last batch."""

import logging
from typing import Any

from agent.connectors.tables.database import Database
from agent.engine.outputs import BatchId

log = logging.getLogger("agent.feed")

_CREATE = "CREATE TABLE IF NOT EXISTS {} (sender text PRIMARY KEY, batch bigint NOT NULL)"
_ADVANCE = """
INSERT INTO {} AS known VALUES ($1, $2)
ON CONFLICT (sender) DO UPDATE SET batch = excluded.batch WHERE known.batch < excluded.batch RETURNING batch"""
_LAST = "SELECT batch FROM {} WHERE sender = $1"
# Unlike a SELECT, this waits for a commit that a killed agent has left under way.
_AWAIT_LAST = """
INSERT INTO {} AS known VALUES ($1, 0) ON CONFLICT (sender) DO UPDATE SET batch = known.batch RETURNING batch"""
_FORGET = "DELETE FROM {} WHERE substr(sender, 1, length($1)) = $1"


class OwnTable:
    """A table that the agent keeps for itself. A role that may not use it can still load events."""

    name: str
    creation: tuple[str, ...]
    risk: str
    """What may happen without the table."""

    def __init__(self, database: Database) -> None:
        self._database, self._table = database, database.qualified(self.name)
        self.is_usable: bool | None = None
        self.problem = ""

    def set_up(self) -> None:
        """Create the table if it is missing. No transaction may be open."""
        cure = self._database.set_up(self.name, [each.format(self._table) for each in self.creation])
        if cure and self.is_usable is not False:
            self.problem = (
                f"{self._database.shown}: this role may not create or change the table {self.name}, "
                f"so {self.risk}. Have its owner run: {cure}"
            )
            log.warning("%s", self.problem)
        self.is_usable = not cure

    def _run(self, statement: str, *values: object) -> list[Any]:
        return self._database.execute(statement.format(self._table), *values) if self.is_usable else []


class Batches(OwnTable):
    name, creation, risk = "_agent_batches", (_CREATE,), "a crash may load one batch twice"

    def advance(self, batch: BatchId) -> bool:
        """Record the batch's number. False if the batch has been taken before."""
        return not self.is_usable or bool(self._run(_ADVANCE, *batch))

    def last(self, sender: str) -> int:
        rows = self._run(_AWAIT_LAST if self._database.commits_may_linger else _LAST, sender)
        return int(rows[0][0]) if rows else 0

    def forget(self, sender: str) -> None:
        self._run(_FORGET, sender)
