"""All that the agent remembers, in one SQLite file. A commit changes a position, steps' state and batches as one."""

import sqlite3
import threading
import uuid
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from agent.errors import AgentError, Refusal, Unavailable
from agent.pipeline.state.contract import Changes, Entries

VERSION = 3

_TABLES = f"""
PRAGMA journal_mode = WAL;
BEGIN IMMEDIATE;
CREATE TABLE IF NOT EXISTS owners (owner TEXT PRIMARY KEY, id TEXT NOT NULL, number INTEGER NOT NULL);
CREATE TABLE IF NOT EXISTS entries (
    owner TEXT, scope TEXT, key TEXT, value TEXT NOT NULL, PRIMARY KEY (owner, scope, key)
) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS outbox (
    owner TEXT, number INTEGER, output TEXT, place INTEGER, parcel BLOB NOT NULL,
    PRIMARY KEY (owner, number, output, place)
);
CREATE TABLE IF NOT EXISTS routes (
    route TEXT PRIMARY KEY, feed TEXT NOT NULL, place TEXT, choice TEXT, shown TEXT,
    events INTEGER NOT NULL DEFAULT 0, bytes INTEGER NOT NULL DEFAULT 0
);
CREATE TABLE IF NOT EXISTS routed_batches (
    number INTEGER PRIMARY KEY AUTOINCREMENT, route TEXT, token TEXT, file TEXT, events INTEGER, bytes INTEGER
);
CREATE INDEX IF NOT EXISTS routed_in_order ON routed_batches (route, number);
CREATE TABLE IF NOT EXISTS routed_parcels (
    token TEXT, route TEXT, place INTEGER, parcel BLOB NOT NULL, PRIMARY KEY (token, route, place)
);
CREATE TABLE IF NOT EXISTS failures (
    number INTEGER PRIMARY KEY AUTOINCREMENT, feed TEXT NOT NULL, id TEXT NOT NULL, route TEXT NOT NULL,
    reason TEXT NOT NULL, file TEXT, digest TEXT, is_superseded INTEGER NOT NULL, entry BLOB NOT NULL,
    UNIQUE (feed, id)
);
CREATE INDEX IF NOT EXISTS failures_in_order ON failures (feed);
CREATE INDEX IF NOT EXISTS failures_by_reason ON failures (feed, reason);
CREATE TABLE IF NOT EXISTS reasons (
    feed TEXT, id TEXT, route TEXT, output TEXT, step TEXT, text TEXT, count INTEGER, bytes INTEGER,
    PRIMARY KEY (feed, id)
);
CREATE TABLE IF NOT EXISTS settled_failures (feed TEXT, id TEXT, PRIMARY KEY (feed, id)) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS files (
    number INTEGER PRIMARY KEY AUTOINCREMENT, feed TEXT, file TEXT, output TEXT, fate TEXT, report TEXT
);
CREATE INDEX IF NOT EXISTS files_in_order ON files (feed);
CREATE INDEX IF NOT EXISTS held_files ON files (feed, file) WHERE fate = 'held';
CREATE TABLE IF NOT EXISTS versions (
    pipeline TEXT, number INTEGER, time TEXT, origin TEXT, digest TEXT, text BLOB, PRIMARY KEY (pipeline, number)
);
PRAGMA user_version = {VERSION};
COMMIT"""
_ADVANCE = """
INSERT INTO owners VALUES (:owner, :id, :next)
ON CONFLICT DO UPDATE SET number = :next WHERE id = :id AND number = :number"""
_LOCK_SECONDS = 5
_LARGEST_LOG = 32 << 20  # bytes that the write-ahead log keeps after a large commit

Scoped = Mapping[str, Changes | None]
"""Changes by scope. None deletes the whole scope."""
Parcels = Mapping[tuple[int, str], list[bytes]]
"""All that an output has yet to take of a batch, by the batch's number and the output."""


class StoreUnavailable(Unavailable):
    status = 507


class Database:
    """One connection, which threads take in turn.

    With no file, it is in memory; or if it is temporary, in a file that is gone with the process.
    """

    def __init__(self, file: Path | None, is_temporary: bool = False) -> None:
        self.file, self.is_temporary, self._lock = file, is_temporary, threading.RLock()
        try:
            if file:
                file.touch(mode=0o600)  # it may hold what a later step masks
            self._connection = sqlite3.connect(
                file or ("" if is_temporary else ":memory:"),
                _LOCK_SECONDS,
                isolation_level=None,
                check_same_thread=False,
            )
            self._set_up()
        except (sqlite3.OperationalError, OSError) as error:
            raise self._unavailable(error) from None
        except sqlite3.Error as error:
            raise AgentError(
                f"{file} cannot be read: {error}. Restore it; or move it away, and all feeds start afresh."
            ) from None

    def _set_up(self) -> None:
        if self.is_temporary:  # it holds large parcels, and nobody can read it afterwards
            self._connection.executescript("PRAGMA page_size = 65536; PRAGMA secure_delete = OFF")
        [version] = self._connection.execute("PRAGMA user_version").fetchone()
        if version > VERSION:
            raise AgentError(f"{self.file} has version {version}, from a later release. Upgrade the agent.")
        if version < VERSION:
            self._connection.executescript(_TABLES)
        self._connection.execute(f"PRAGMA journal_size_limit = {_LARGEST_LOG}")

    @contextmanager
    def reading(self) -> Iterator[sqlite3.Connection]:
        with self._lock:
            try:
                yield self._connection
            except sqlite3.Error as error:
                raise self._unavailable(error) from None

    @contextmanager
    def transaction(self, is_synced: bool = True) -> Iterator[sqlite3.Connection]:
        """Unless synced, a transaction outlasts a kill but perhaps not a power cut. Inner ones join the outer."""
        with self.reading() as connection:
            if connection.in_transaction:
                yield connection
                return
            connection.execute(f"PRAGMA synchronous = {'FULL' if is_synced else 'NORMAL'}")
            connection.execute("BEGIN IMMEDIATE")
            with connection:
                yield connection

    def noted(self, owner: str, scope: str, key: str) -> str | None:
        """Reads one entry that `note` has written. Such entries are no part of an owner's batches."""
        query = "SELECT value FROM entries WHERE owner = ? AND scope = ? AND key = ?"
        with self.reading() as connection:
            return next(
                (str(value) for [value] in connection.execute(query, [owner, scope, key]).fetchall()), None
            )

    def note(self, owner: str, scope: str, key: str, value: str, is_synced: bool = True) -> None:
        with self.transaction(is_synced) as connection:
            connection.execute(
                "INSERT OR REPLACE INTO entries VALUES (?, ?, ?, ?)", [owner, scope, key, value]
            )

    def _unavailable(self, error: Exception) -> StoreUnavailable:
        if getattr(error, "sqlite_errorcode", None) == sqlite3.SQLITE_BUSY:
            return StoreUnavailable(f"{self.file} is locked by another program. End that, or let it finish.")
        folder = (
            "The folder for temporary files, which TMPDIR sets,"
            if self.is_temporary
            else "The --state folder"
        )
        return StoreUnavailable(f"{folder} cannot be written to: {error}.")

    def close(self) -> None:
        with self._lock:
            self._connection.close()


class Store:
    """What one owner has stored: a feed, a saved pipeline's requests, or a command."""

    def __init__(self, database: Database, owner: str) -> None:
        self._database, self.owner = database, owner
        with database.reading() as connection:
            row = connection.execute("SELECT id, number FROM owners WHERE owner = ?", [owner]).fetchone()
        self.is_new = row is None
        self.id: str = row[0] if row else uuid.uuid4().hex
        """Outputs know the owner by this, so an owner that starts afresh is not taken for the old one."""
        self.number: int = row[1] if row else 0
        """The number of the last batch that was committed."""
        self.is_lasting = not database.is_temporary
        self.has_strays = False

    def entries(self, scope: str) -> Entries:
        query = "SELECT key, value FROM entries WHERE owner = ? AND scope = ?"
        with self._database.reading() as connection:
            return dict(connection.execute(query, [self.owner, scope]))

    def waiting(self) -> list[int]:
        """The committed batches that some output has yet to take."""
        query = "SELECT DISTINCT number FROM outbox WHERE owner = ? AND number <= ? ORDER BY number"
        with self._database.reading() as connection:
            return [number for [number] in connection.execute(query, [self.owner, self.number])]

    def parcels(self, number: int, output: str) -> list[bytes]:
        query = "SELECT parcel FROM outbox WHERE owner = ? AND number = ? AND output = ? ORDER BY place"
        with self._database.reading() as connection:
            return [parcel for [parcel] in connection.execute(query, [self.owner, number, output])]

    def disown_uncommitted(self) -> None:
        """Has the next commit delete the parcels of a file that never got to its end."""
        query = "SELECT 1 FROM outbox WHERE owner = ? AND number > ? LIMIT 1"
        with self._database.reading() as connection:
            self.has_strays = bool(connection.execute(query, [self.owner, self.number]).fetchall())

    def commit(
        self,
        changes: Scoped,
        parcels: Parcels | None = None,
        number: int | None = None,
        is_synced: bool = True,
    ) -> None:
        """Stores the changes, and commits the batches up to `number`. `parcels` replace those that were there."""
        following = self.number if number is None else number
        numbers = {"owner": self.owner, "id": self.id, "number": self.number, "next": following}
        with self._database.transaction(is_synced) as connection:
            if not connection.execute(_ADVANCE, numbers).rowcount:
                raise Refusal(503, f"Another process has changed the state of the {self.owner}.")
            for scope, changed in changes.items():
                self._change(connection, scope, changed)
            if self.has_strays:
                connection.execute(
                    "DELETE FROM outbox WHERE owner = ? AND number > ?", [self.owner, self.number]
                )
            for key, waiting in (parcels or {}).items():
                where = (self.owner, *key)
                connection.execute("DELETE FROM outbox WHERE owner = ? AND number = ? AND output = ?", where)
                rows = ((*where, *each) for each in enumerate(waiting))
                connection.executemany("INSERT INTO outbox VALUES (?, ?, ?, ?, ?)", rows)
        self.number, self.has_strays = following, False

    def _change(self, connection: sqlite3.Connection, scope: str, changes: Changes | None) -> None:
        where = (self.owner, scope)
        if changes is None:
            connection.execute("DELETE FROM entries WHERE owner = ? AND scope = ?", where)
            return
        gone = ((*where, key) for key, value in changes.items() if value is None)
        connection.executemany("DELETE FROM entries WHERE owner = ? AND scope = ? AND key = ?", gone)
        changed = ((*where, key, value) for key, value in changes.items() if value is not None)
        connection.executemany("INSERT OR REPLACE INTO entries VALUES (?, ?, ?, ?)", changed)
