"""The --state folder. One agent holds it, and everything in it belongs to one feed, pipeline or command."""

import logging
import os
import threading
import time
from pathlib import Path
from typing import IO

from agent.connectors.files.writing.drafts import lock
from agent.engine.migration import EARLIER, earlier_rows, hand_over
from agent.engine.states import Identity, heirs, stored_steps, without
from agent.engine.store import Database, Store
from agent.errors import Refusal

log = logging.getLogger("agent.state")

_OPENING = threading.Lock()
_HANDOVER_SECONDS = 2  # for an agent that has just been killed to let go


def feed_owner(name: str) -> str:
    return f"feed {name}"


def requests_owner(pipeline: str) -> str:
    return f"pipeline {pipeline}"


def say_lost(owner: str, steps: list[str]) -> None:
    for step in steps:
        log.warning(
            "The %s had state in %s. That state was reset, as the step has changed or gone.", owner, step
        )


class StateFolder:
    """Its methods wait for the disk, so the server calls those that write from a thread."""

    def __init__(self, path: Path) -> None:
        self.path, self.file = path.absolute(), path / "state.sqlite"
        self.problem = _why_unwritable(self.file)
        """Why the state is only in memory, if it is."""
        self._lock: IO[bytes] | None = None
        self._database: Database | None = None

    def hold(self) -> Database:
        """From the first call on, no other agent can."""
        with _OPENING:
            if self._database is None:
                self._lock = self._lock or (None if self.problem else _held(self.file.parent))
                self._database = Database(None if self.problem else self.file)
        return self._database

    def store(self, owner: str) -> Store:
        return Store(self.hold(), owner)

    def spool(self, name: str) -> Path:
        return self.path / "syslog" / f"{name}.sqlite"

    def forget(self, pipeline: str) -> None:
        """All that it has stored outside its feeds."""
        self.keep_only(requests_owner(pipeline), None)
        if pipeline in earlier_rows(self.hold()):
            hand_over(self.hold(), pipeline, stores=[])

    def keep_only(self, owner: str, steps: list[Identity] | None) -> list[str]:
        """Delete the state that none of these steps would go on from; with None, all. Gives the steps that had some."""
        with self.hold().reading():
            store = self.store(owner)
            orphans, lost = _orphans(store, steps or [])
            changes = without(orphans) | ({EARLIER: None} if steps is None and store.entries(EARLIER) else {})
            if changes:
                with self.hold().transaction():  # a feed's worker may have moved on since
                    self.store(owner).commit(changes)
        return lost

    def would_lose(self, owner: str, steps: list[Identity]) -> list[str]:
        """The steps with state that none of these would go on from."""
        return _orphans(self.store(owner), steps)[1]

    def close(self) -> None:
        if self._database:
            self._database.close()
        if self._lock:
            self._lock.close()


def _orphans(store: Store, steps: list[Identity]) -> tuple[set[str], list[str]]:
    """The scopes that none of these steps would go on from, and the steps of those that hold anything."""
    stored = stored_steps(store.entries)
    orphans = stored.keys() - heirs(stored, steps).keys()
    return orphans, [str(stored[scope]) for scope in sorted(orphans) if store.entries(scope)]


def _held(folder: Path) -> IO[bytes]:
    """The system lets go of the lock however this process ends."""
    folder.mkdir(parents=True, exist_ok=True)
    file, deadline = (folder / "lock").open("ab"), time.monotonic() + _HANDOVER_SECONDS
    while True:
        try:
            lock(file, waits=False)
            return file
        except BlockingIOError:
            if time.monotonic() > deadline:
                file.close()
                raise Refusal(
                    409,
                    f"Another agent is using {folder}. Stop that one, or give this one its own folder with --state.",
                ) from None
        time.sleep(0.05)


def _why_unwritable(file: Path) -> str | None:
    folder = next(each for each in file.absolute().parents if os.path.exists(each))  # noqa: PTH110
    can_write = folder.is_dir() and os.access(folder, os.W_OK | os.X_OK)
    if can_write and (not file.exists() or os.access(file, os.W_OK)):
        return None
    return f"{file} cannot be written; --state sets its folder"
