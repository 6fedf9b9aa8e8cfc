"""Which stored queue belongs to which route, when the feed may have been edited in between."""

import logging
import uuid
from typing import NamedTuple

from msgspec.structs import replace

from agent.engine.states import orphans, paired
from agent.engine.store import Database, Store
from agent.runtime.routes.queues import route_owner
from agent.runtime.routes.route import Route, need_queues, place_of_output
from agent.values.digests import digest_of

log = logging.getLogger("agent.feed")

_STORED = """
SELECT route, place, choice, shown,
       EXISTS (SELECT 1 FROM routed_batches WHERE route = routes.route)
       OR EXISTS (SELECT 1 FROM outbox WHERE owner = feed || ' to ' || route)
       OR EXISTS (SELECT 1 FROM reasons WHERE feed = routes.feed AND route = routes.route)
FROM routes WHERE feed = ? ORDER BY rowid"""
_NOTE = """
INSERT INTO routes (feed, route, place, choice, shown) VALUES (?, ?, ?, ?, ?)
ON CONFLICT DO UPDATE SET place = excluded.place, choice = excluded.choice, shown = excluded.shown"""
_ORPHANED = "Events wait under --state for {}, which is no longer an output. Put it back to have them sent."


class _Queue(NamedTuple):
    id: str
    place: str
    """A digest of the output's URL, which may hold a secret."""
    choice: str
    """A digest of the route's `when` and its pipeline."""
    shown: str
    has_events: bool = False
    """Whether anything waits for the route: events, failures, open windows or a node's buffer."""


def with_ids(routes: list[Route], database: Database, feed: str) -> tuple[list[Route], list[str]]:
    """Gives each route the id of its queue, if it needs one; and a warning for each queue that lost its route."""
    queues, unused = _going_on_from(_stored_queues(database, feed), list(map(_new_queue, routes)))
    warnings = [_ORPHANED.format(each.shown) for each in unused if each.has_events]
    has_queues = need_queues(routes) or queues[0].has_events
    if has_queues or unused:
        _store(database, feed, queues if has_queues else [], unused)
    if not has_queues:
        return routes, warnings
    return [replace(route, id=queue.id) for route, queue in zip(routes, queues, strict=True)], warnings


def _stored_queues(database: Database, feed: str) -> list[_Queue]:
    def has_unfinished_state(route: str) -> bool:
        store = Store(database, route_owner(feed, route))
        return any(each.is_unfinished for each in orphans(store.entries, []))

    with database.reading() as connection:
        stored = [_Queue(*row) for row in connection.execute(_STORED, [feed])]
    return [each._replace(has_events=each.has_events or has_unfinished_state(each.id)) for each in stored]


def _store(database: Database, feed: str, queues: list[_Queue], unused: list[_Queue]) -> None:
    """From now on an unused queue is known by its output alone, or any route that is added would get its events."""
    kept = [*queues, *(each._replace(choice="") for each in unused if each.has_events)]
    with database.transaction() as connection:
        needless = [[each.id] for each in unused if not each.has_events]
        connection.executemany("DELETE FROM routes WHERE route = ?", needless)
        connection.executemany(_NOTE, [(feed, each.id, each.place, each.choice, each.shown) for each in kept])


def _new_queue(route: Route) -> _Queue:
    place, choice = place_of_output(route.target.name), repr([route.when, route.pipeline])
    return _Queue(
        uuid.uuid4().hex[:8], digest_of(place.encode())[:16], digest_of(choice.encode())[:16], route.shown
    )


def _going_on_from(stored: list[_Queue], new: list[_Queue]) -> tuple[list[_Queue], list[_Queue]]:
    """Gives each new queue the id of the stored one that is most like it. Also gives the stored ones that are left."""
    # The choice alone is the same when the output has moved to another host.
    alike = [
        (queue, old)
        for queue in new
        for old in stored
        if queue.place == old.place or queue.choice == old.choice
    ]
    forerunners = paired(alike, lambda queue, old: (queue.place != old.place, queue.choice != old.choice))
    heirs = {}
    for queue, old in forerunners.items():
        heirs[queue] = queue._replace(id=old.id, has_events=old.has_events)
        if old.has_events and old.place != queue.place:
            log.warning("What waited for %s now goes to %s.", old.shown, queue.shown)
    return [heirs.get(each, each) for each in new], [
        each for each in stored if each not in forerunners.values()
    ]
