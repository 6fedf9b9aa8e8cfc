"""What waits for each route, in the database of the state."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import msgspec

from agent.engine.outputs import BatchId
from agent.engine.store import Database
from agent.runtime.routes.revisions import PipelineFacts

_COUNT = "UPDATE routes SET events = events + ?, bytes = bytes + ? WHERE route = ?"
_BATCHES = (
    "SELECT number, token, file, events, bytes FROM routed_batches WHERE route = ? AND number > ? ORDER BY 1"
)
_NEXT_PARCEL = """
SELECT place, parcel FROM routed_parcels WHERE token = ? AND route = ? AND place > ? ORDER BY 1 LIMIT 1"""
_ROUTER, _OPEN = "router", "open"  # a scope, and its key for the token of the parcels that have no batch yet


def route_owner(feed: str, route: str) -> str:
    """Gives the owner of a route's state. `feed` is the owner of the feed's own state."""
    return f"{feed} to {route}"


class Amount(NamedTuple):
    events: int = 0
    bytes: int = 0


class QueuedParcel(NamedTuple):
    route: str
    place: int
    data: bytes


class QueuedBatch(NamedTuple):
    number: int
    token: str
    """The batch's parcels have this token too. They are stored first, as a file's may not fit in memory."""
    file: str | None
    """The `SourceFile` as JSON, if the batch is a whole file."""
    events: int
    size: int


class Queues:
    """The queues of one feed's routes."""

    def __init__(self, database: Database, feed: str) -> None:
        self._database, self._feed = database, feed

    def waiting(self) -> dict[str, Amount]:
        with self._database.reading() as connection:
            rows = connection.execute("SELECT route, events, bytes FROM routes WHERE feed = ?", [self._feed])
            return {route: Amount(*amount) for route, *amount in rows}

    def last_batch(self, sender: str) -> int:
        return int(self._noted(sender) or 0)

    def store(self, token: str, parcels: Iterable[QueuedParcel]) -> None:
        """Stores parcels that no route sees yet. Those of an earlier token that was never committed are deleted."""
        with self._database.transaction(is_synced=False) as connection:
            if (earlier := self._noted(_OPEN)) != token:
                connection.execute("DELETE FROM routed_parcels WHERE token = ?", [earlier])
                self._note(_OPEN, token)
            connection.executemany(
                "INSERT INTO routed_parcels VALUES (?, ?, ?, ?)", ((token, *each) for each in parcels)
            )

    def commit(
        self,
        token: str,
        rest: list[QueuedParcel],
        amounts: dict[str, Amount],
        file: str | None,
        batch: BatchId,
    ) -> None:
        with self._database.transaction() as connection:
            self.store(token, rest)
            for route, amount in amounts.items():
                connection.execute(
                    "INSERT INTO routed_batches VALUES (NULL, ?, ?, ?, ?, ?)", [route, token, file, *amount]
                )
                connection.execute(_COUNT, [*amount, route])
            self._note(_OPEN, "")
            self._note(batch.sender, str(batch.number))

    def note_facts(self, facts: PipelineFacts) -> None:
        self._note(f"version {facts.version}", msgspec.json.encode(facts).decode())

    def facts_of(self, version: str) -> PipelineFacts:
        return msgspec.json.decode(self._noted(f"version {version}") or "", type=PipelineFacts)

    def _noted(self, key: str) -> str | None:
        return self._database.noted(self._feed, _ROUTER, key)

    def _note(self, key: str, value: str) -> None:
        self._database.note(self._feed, _ROUTER, key, value)

    def batches(self, route: str, after: int, most: int) -> list[QueuedBatch]:
        with self._database.reading() as connection:
            return [
                QueuedBatch(*row) for row in connection.execute(f"{_BATCHES} LIMIT {most}", [route, after])
            ]

    def parcels(self, route: str, batch: QueuedBatch) -> Iterator[bytes]:
        place = -1
        while True:
            with self._database.reading() as connection:
                found = connection.execute(_NEXT_PARCEL, [batch.token, route, place]).fetchall()
            if not found:
                return
            [[place, parcel]] = found
            yield parcel

    def remove(self, route: str, numbers: Iterable[int]) -> None:
        """Removes batches from a route's queue. It does no harm if they have been removed before."""
        query = "DELETE FROM routed_batches WHERE number = ? RETURNING token, events, bytes"
        with self._database.transaction(is_synced=False) as connection:
            for number in numbers:
                for token, events, size in connection.execute(query, [number]).fetchall():
                    connection.execute(
                        "DELETE FROM routed_parcels WHERE token = ? AND route = ?", [token, route]
                    )
                    connection.execute(_COUNT, [-events, -size, route])
