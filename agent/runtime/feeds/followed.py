"""The input for a path that is followed: a growing file, or a folder that fills."""

from pathlib import Path

from agent.engine.states import Read
from agent.errors import Unavailable
from agent.pipeline import Pipeline
from agent.runtime.feeds.folders import FolderInput, folder_scope
from agent.runtime.feeds.following import Follower, file_scope


def open_followed(path: Path, pipeline: Pipeline, read: Read) -> Follower | FolderInput:
    if path.is_dir():
        return FolderInput(path, pipeline, read(folder_scope(path)))
    if not ((position := read(file_scope(path))) or path.exists()):
        raise Unavailable(f"{path}: there is no such file yet.")
    return Follower(path, pipeline, position)
