"""The --state folder. One agent holds it, and everything in it belongs to one feed, pipeline or command."""

import logging
import os
import threading
import time
from pathlib import Path
from typing import IO

from agent.connectors.files.writing.drafts import lock
from agent.engine.migration import EARLIER, delete_earlier_row
from agent.engine.states import Identity, Orphan, buffers_as_orphans, orphans, without, without_heirs
from agent.engine.store import Database, Store
from agent.errors import Refusal

log = logging.getLogger("agent.state")

_KEPT = (
    "The %s may still hold records that never came out (%s). "
    "They become failures when a pipeline of the same name next runs."
)
_OPENING = threading.Lock()
_HANDOVER_SECONDS = 2  # for an agent that has just been killed to let go


def feed_owner(name: str) -> str:
    return f"feed {name}"


def requests_owner(pipeline: str) -> str:
    return f"pipeline {pipeline}"


def say_lost(owner: str, steps: list[str]) -> None:
    for step in steps:
        log.warning("The %s had state in %s. That state was reset by an edit or an upgrade.", owner, step)


class StateFolder:
    """The folder's methods wait for the disk, so the server calls those that write from a thread."""

    def __init__(self, path: Path) -> None:
        self.path, self.file = path.absolute(), path / "state.sqlite"
        self.problem = _why_unwritable(self.file)
        """Why the state is only in memory, if it is."""
        self._lock: IO[bytes] | None = None
        self._database: Database | None = None

    def hold(self) -> Database:
        """Gives the folder's database. From the first call on, no other agent can use the folder."""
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
        """Deletes the state that a pipeline has outside its feeds, as `delete_all` does."""
        self.delete_all(requests_owner(pipeline))
        delete_earlier_row(self.hold(), pipeline)

    def delete_all(self, owner: str) -> None:
        """Deletes the state of all an owner's steps, and logs what was lost.

        Unfinished states are kept, and become failures once the owner has a pipeline again.
        """
        with self.hold().transaction():  # so that a feed's worker cannot move on meanwhile
            store = self.store(owner)
            if earlier := store.entries(EARLIER):
                scopes = buffers_as_orphans(earlier)
                store.commit({EARLIER: None, **{scope: dict(each) for scope, each in scopes.items()}})
            gone = orphans(store.entries, [])
            if changes := without_heirs(gone):
                store.commit(changes)
        say_lost(owner, [str(each.step) for each in gone if not each.is_empty and not each.is_unfinished])
        for each in gone:
            if each.is_unfinished:
                log.warning(_KEPT, owner, each.step)

    def keep_only(self, owner: str, steps: list[Identity]) -> list[Orphan]:
        """Deletes the states that none of these steps goes on from, and gives those that held anything.

        An unfinished state stays, until the owner's next run makes failures of it.
        """
        store = self.store(owner)
        gone = orphans(store.entries, steps)
        if changes := without([each for each in gone if not each.is_unfinished]):
            store.commit(changes)
        return [each for each in gone if not each.is_empty]

    def would_lose(self, owner: str, steps: list[Identity]) -> list[Orphan]:
        """The states that hold anything, and that none of these steps would go on from."""
        return [each for each in orphans(self.store(owner).entries, steps) if not each.is_empty]

    def close(self) -> None:
        if self._database:
            self._database.close()
        if self._lock:
            self._lock.close()


def _held(folder: Path) -> IO[bytes]:
    """Locks the folder. The system lets go of the lock however this process ends."""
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
