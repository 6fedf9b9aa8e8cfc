"""The input for a path that is followed: a growing file, or a folder that fills."""

import time
from pathlib import Path

import msgspec

from agent.connectors.files.following.history import History
from agent.engine.states import Read
from agent.engine.store import Store
from agent.errors import Unavailable
from agent.pipeline import Pipeline
from agent.runtime.feeds.files.folders import FolderInput, folder_scope
from agent.runtime.feeds.files.following import HISTORY, MARK, Follower, file_scope


def open_followed(path: Path, pipeline: Pipeline, read: Read) -> Follower | FolderInput:
    if path.is_dir():
        return FolderInput(path, pipeline, read(folder_scope(path)))
    if not (MARK in (position := read(file_scope(path))) or path.exists()):
        raise Unavailable(f"{path}: there is no such file yet.")
    return Follower(path, pipeline, position)


def note_if_absent(path: Path, store: Store) -> None:
    """Notes when a log was first missed, so that it is read whole if it comes and rotates while the agent is away."""
    if not (path.exists() or store.entries(file_scope(path))):
        history = msgspec.json.encode(History(since=time.time_ns())).decode()
        store.commit({file_scope(path): {HISTORY: history}})
