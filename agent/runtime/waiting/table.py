"""The failures that wait, in the database of the state."""

import json
import sqlite3
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import msgspec
from msgspec import Struct
from msgspec.structs import asdict, replace

from agent.engine.store import Database
from agent.engine.waiting import RECALL, Recall
from agent.values import jsontext
from agent.values.digests import digest_of
from agent.values.jsontext import Event

_MOST_ROWS, _MOST_BYTES = 1000, 4 << 20  # in hand at a time
_SOURCES = "failures' sources"  # a scope
LAST = 1 << 52  # a number that no failure has, and that JavaScript can hold

_ADD = "INSERT OR IGNORE INTO failures VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)"
_SELECT = """
SELECT {columns} FROM failures
WHERE feed = :feed AND route = coalesce(:route, route) AND number > :after AND number <= :until {conditions}
ORDER BY number LIMIT :most"""
_COUNT = """
INSERT INTO reasons VALUES (?, ?, ?, ?, ?, ?, ?, ?)
ON CONFLICT DO UPDATE SET count = count + excluded.count, bytes = bytes + excluded.bytes"""
_REMOVE = """
DELETE FROM failures WHERE feed = ? AND number IN (SELECT value FROM json_each(?))
RETURNING id, reason, length(entry)"""
_UNCOUNT = "UPDATE reasons SET count = count - ?, bytes = bytes - ? WHERE feed = ? AND id = ?"
_SUPERSEDE = """
UPDATE failures SET is_superseded = 1
WHERE feed = :feed AND route = :route
AND (instr(file || '/', :file || '/') = 1 OR (:digest != '' AND digest = :digest))"""


class Selection(Struct, frozen=True):
    """Some of a feed's failures. By default, all."""

    ids: list[str] | None = None
    reasons: list[str] | None = None
    """The ids of reasons."""
    numbers: list[int] | None = None
    route: str | None = None
    """The id of a route, or "" for the failures of the feed's own pipeline and output."""
    after: int = 0
    until: int = LAST
    """The failures' numbers are above `after`, and at most `until`."""


class Waiting(NamedTuple):
    number: int
    route: str
    reason: str
    is_superseded: bool
    """Whether another version of the record's file has been loaded since."""
    entry: Event
    """The failure as `errors` has it."""
    recall: Recall


class NewEntry(NamedTuple):
    entry: Event
    """The failure, with its `Recall`."""
    number: int | None = None
    is_superseded: bool = False
    """`number` and `is_superseded` are set for a failure that has failed again."""


class Reason(NamedTuple):
    id: str
    route: str
    output: str | None
    step: str
    text: str
    records: int


class Usage(NamedTuple):
    records: int
    bytes: int


class FailureTable:
    """The failures of one feed. Each has a number, by which they are in the order that they came in."""

    def __init__(self, database: Database, feed: str) -> None:
        self.database, self.feed = database, feed

    def usage(self) -> Usage:
        query = "SELECT coalesce(sum(count), 0), coalesce(sum(bytes), 0) FROM reasons WHERE feed = ?"
        with self.database.reading() as connection:
            return Usage(*connection.execute(query, [self.feed]).fetchall()[0])

    def until_now(self, selection: Selection) -> Selection:
        """Narrows a selection, to leave out the failures that come from now on."""
        with self.database.reading() as connection:
            [[last]] = connection.execute("SELECT coalesce(max(number), 0) FROM failures").fetchall()
        return replace(selection, until=min(selection.until, last))

    def reasons(self) -> list[Reason]:
        """Gives the failures' reasons, the most frequent first."""
        query = (
            "SELECT id, route, output, step, text, count FROM reasons WHERE feed = ? ORDER BY count DESC, id"
        )
        with self.database.reading() as connection:
            return [Reason(*row) for row in connection.execute(query, [self.feed])]

    def latest_reason(self) -> Reason | None:
        query = "SELECT reason FROM failures WHERE feed = ? ORDER BY number DESC LIMIT 1"
        with self.database.reading() as connection:
            latest = [id_ for [id_] in connection.execute(query, [self.feed])]
        return next((each for each in self.reasons() if each.id in latest), None)

    def first(self, selection: Selection, most: int = _MOST_ROWS) -> list[Waiting]:
        """Gives the first `most` of the selected failures; or fewer, if they are large."""
        found, size = list[Waiting](), 0
        with self.database.reading() as connection:
            rows = self._select(connection, "number, route, reason, is_superseded, entry", selection, most)
            while size < _MOST_BYTES and (row := rows.fetchone()):
                *facts, data = row
                entry, size = jsontext.decode(data), size + len(data)
                found.append(Waiting._make([*facts, entry, msgspec.convert(entry.pop(RECALL), Recall)]))
            rows.close()
        return found

    def routes_among(self, selection: Selection) -> set[str]:
        routes = {each.route for each in self.reasons()}
        return {route for route in routes if self.first(replace(selection, route=route), 1)}

    def pages(self, selection: Selection) -> Iterator[list[Waiting]]:
        while page := self.first(selection):
            yield page
            selection = replace(selection, after=page[-1].number)

    def _select(
        self, connection: sqlite3.Connection, columns: str, selection: Selection, most: int
    ) -> sqlite3.Cursor:
        lists = {"id": selection.ids, "reason": selection.reasons, "number": selection.numbers}
        among = {column: json.dumps(values) for column, values in lists.items() if values is not None}
        conditions = [f"AND {column} IN (SELECT value FROM json_each(:{column}))" for column in among]
        query = _SELECT.format(columns=columns, conditions=" ".join(conditions))
        return connection.execute(query, asdict(selection) | among | {"feed": self.feed, "most": most})

    def add(self, route: str, entries: Iterable[NewEntry]) -> None:
        reasons: dict[tuple[str | None, str, str], str] = {}  # the id of each cause
        records, sizes = Counter[str](), Counter[str]()
        with self.database.transaction() as connection:
            for entry, number, is_superseded in entries:
                recall, data = entry[RECALL], jsontext.encode(entry)
                if (cause := (entry.get("output"), entry["step"], recall.reason)) not in reasons:
                    reasons[cause] = digest_of(repr([route, cause]).encode())[:12]
                reason, origin = reasons[cause], (entry.get("file"), recall.digest)
                row = (number, self.feed, entry["id"], route, reason, *origin, is_superseded, data)
                if connection.execute(_ADD, row).rowcount:
                    records[reason] += 1
                    sizes[reason] += len(data)
            for cause, reason in reasons.items():
                connection.execute(_COUNT, (self.feed, reason, route, *cause, records[reason], sizes[reason]))

    def remove(self, numbers: Iterable[int]) -> list[str]:
        """Removes failures, and gives the ids of those that were there."""
        records, sizes = Counter[str](), Counter[str]()
        with self.database.transaction() as connection:
            gone = connection.execute(_REMOVE, [self.feed, json.dumps(list(numbers))]).fetchall()
            for _, reason, size in gone:
                records[reason] += 1
                sizes[reason] += size
            connection.executemany(_UNCOUNT, ((records[id_], sizes[id_], self.feed, id_) for id_ in records))
            connection.execute("DELETE FROM reasons WHERE feed = ? AND count = 0", [self.feed])
        return [id_ for id_, _, _ in gone]

    def settle(self, numbers: Iterable[int]) -> int:
        """Removes failures for good, and notes that their copies in the feed's own file are to go too."""
        with self.database.transaction() as connection:
            gone = [(self.feed, id_) for id_ in self.remove(numbers)]
            connection.executemany("INSERT OR IGNORE INTO settled_failures VALUES (?, ?)", gone)
        return len(gone)

    def discard(self, selection: Selection) -> int:
        """Removes failures a few at a time, so that no feed waits long for the database."""
        discarded = 0
        while True:
            with self.database.transaction() as connection:
                rows = self._select(connection, "number", selection, _MOST_ROWS).fetchall()
                discarded += self.settle(number for [number] in rows)
            if not rows:
                return discarded
            selection = replace(selection, after=rows[-1][0])

    def keep_sources(self, sources: dict[str, Event]) -> None:
        for digest, keys in sources.items():
            self.database.note(self.feed, _SOURCES, digest, jsontext.encode(keys).decode())

    def source(self, digest: str) -> Event:
        """Gives the keys of a source that read failures; none if it is not known."""
        return dict(jsontext.decode(self.database.noted(self.feed, _SOURCES, digest) or "{}"))

    def supersede(self, route: str, file: str, digest: str) -> None:
        """Marks the failures from a file of this name, or from one with this content, as it may have been renamed."""
        with self.database.transaction() as connection:
            connection.execute(
                _SUPERSEDE, {"feed": self.feed, "route": route, "file": file, "digest": digest}
            )
