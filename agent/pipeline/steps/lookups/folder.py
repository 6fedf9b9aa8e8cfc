"""A file of the `--lookups` folder, which is the only one that a pipeline may read."""

import logging
from collections.abc import Callable, Hashable
from pathlib import Path
from typing import Generic, TypeVar

from agent.errors import AgentError, PipelineError, did_you_mean
from agent.formats import expand
from agent.limits import Limits
from agent.pipeline.step import Environment

log = logging.getLogger("agent.lookup")

Content = TypeVar("Content")


class LookupFile(Generic[Content]):
    def __init__(self, path: Path, folder: Path, read: Callable[[Path], Content]) -> None:
        self._path, self._folder, self._read = path, folder, read
        self._version = self._current_version()
        self._content = self._content_now()

    def current(self) -> Content:
        """A file that has gone, or is only half written, leaves the last good content in use."""
        version = self._current_version()
        if version != self._version:
            self._version = version
            try:
                self._content = self._content_now()
            except AgentError:
                log.warning(
                    "The lookup file %s has changed but cannot be read; its old rows stay in use.",
                    self._path.name,
                )
        return self._content

    def _current_version(self) -> tuple[int, ...] | None:
        try:
            status = self._path.stat()
        except OSError:
            return None
        return status.st_ino, status.st_mtime_ns, status.st_size

    def _content_now(self) -> Content:
        name = self._path.name
        if self._version is None or not (
            self._path.resolve().is_relative_to(self._folder) and self._path.is_file()
        ):
            hint = did_you_mean(name, [file.name for file in self._folder.glob("*")])
            raise PipelineError(f"there is no file {name!r} in the --lookups folder.{hint}")
        try:
            return self._read(self._path)
        except OSError as error:
            raise PipelineError(f"{name} cannot be read: {error.strerror}.") from None


def lookup_file(
    name: str, way: Hashable, read: Callable[[Path], Content], environment: Environment
) -> LookupFile[Content]:
    """Open a lookup file. It is read once for all the steps that read it in the same `way`."""
    if environment.lookups is None:
        raise PipelineError("no lookup folder is set. Start the agent with --lookups DIR.")
    if Path(name).is_absolute() or ".." in Path(name).parts:
        raise PipelineError("there is no file outside the --lookups folder; give a name inside it.")
    folder = environment.lookups.resolve()
    path = folder / name.replace("\0", "")
    if (path, way) not in environment.indexes:
        environment.indexes[path, way] = LookupFile(path, folder, read)
    found: LookupFile[Content] = environment.indexes[path, way]
    return found


def bytes_of(path: Path, limits: Limits) -> bytes:
    with path.open("rb") as file:
        return expand(file.read(limits.max_body + 1), limits)
