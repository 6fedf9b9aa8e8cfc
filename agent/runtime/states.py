"""What saved pipelines remember, kept in SQLite. Only the server's own process opens the file."""

import logging
import os
import sqlite3
import threading
from pathlib import Path
from typing import NamedTuple

from agent.errors import AgentError, Refusal

log = logging.getLogger("agent.state")

FILE, VERSION = "state.sqlite", 1

_TABLE = """
CREATE TABLE IF NOT EXISTS state (
    pipeline TEXT PRIMARY KEY, steps TEXT NOT NULL, revision INTEGER NOT NULL, state BLOB NOT NULL
)"""
_WRITE = """
INSERT INTO state VALUES (:name, :steps, :revision, :state)
ON CONFLICT (pipeline) DO UPDATE SET steps = :steps, revision = :revision, state = :state
WHERE revision = :revision - 1"""


class State(NamedTuple):
    steps: str
    """A digest of the steps that it belongs to."""
    revision: int
    state: bytes
    """JSON, by the number of each step."""


class States:
    """Its methods wait for the disk, so the server calls those that write from a thread."""

    def __init__(self, folder: Path) -> None:
        self.file = folder / FILE
        self.problem = _why_unwritable(self.file)
        """Why the state is only in memory, if it is."""
        self._kept: dict[str, State] = {}
        self._database: sqlite3.Connection | None = None
        self._lock = threading.Lock()
        if self.problem:
            log.warning("State stays in memory, and is lost when the agent stops: %s.", self.problem)
        elif self.file.exists():
            try:
                rows = self._opened().execute("SELECT * FROM state")
                self._kept = {name: State(*others) for name, *others in rows}
            except sqlite3.Error as error:
                raise AgentError(
                    f"{self.file} cannot be read: {error}. Move it away to start afresh."
                ) from None

    def get(self, name: str) -> State | None:
        return self._kept.get(name)

    def put(self, name: str, steps: str, state: bytes) -> None:
        """It is on the disk when this returns."""
        kept = State(steps, self._kept[name].revision + 1 if name in self._kept else 1, state)
        if not self.problem and not self._write(_WRITE, kept._asdict() | {"name": name}):
            with self._lock:
                row = self._opened().execute("SELECT * FROM state WHERE pipeline = ?", [name]).fetchone()
            self._kept[name] = State(*row[1:])
            detail = "Another agent has changed this pipeline's state. Send again, and to one agent only."
            raise Refusal(503, detail)
        self._kept[name] = kept

    def forget(self, name: str) -> None:
        if name in self._kept and not self.problem:
            self._write("DELETE FROM state WHERE pipeline = :name", {"name": name})
        self._kept.pop(name, None)

    def close(self) -> None:
        with self._lock:
            if self._database:
                self._database.close()

    def _write(self, statement: str, values: dict[str, object]) -> int:
        try:
            with self._lock:
                return self._opened().execute(statement, values).rowcount
        except (sqlite3.Error, OSError, OverflowError) as error:
            detail = f"The --state folder cannot be written to: {error}. Nothing was changed; send again."
            raise Refusal(507, detail) from None

    def _opened(self) -> sqlite3.Connection:
        """The file is made only when there is something to keep. It may hold what a later step masks."""
        if self._database is None:
            self.file.parent.mkdir(parents=True, exist_ok=True)
            self.file.touch(mode=0o600)
            database = sqlite3.connect(self.file, isolation_level=None, check_same_thread=False)
            if (version := database.execute("PRAGMA user_version").fetchone()[0]) > VERSION:
                raise AgentError(
                    f"{self.file} has version {version}, from a later release. Upgrade the agent."
                )
            database.executescript(
                f"PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; {_TABLE}; PRAGMA user_version = {VERSION}"
            )
            self._database = database
        return self._database


def _why_unwritable(file: Path) -> str | None:
    folder = next(each for each in file.absolute().parents if os.path.exists(each))  # noqa: PTH110
    can_write = folder.is_dir() and os.access(folder, os.W_OK | os.X_OK)
    if can_write and (not file.exists() or os.access(file, os.W_OK)):
        return None
    return f"{file} cannot be written; --state sets its folder"
