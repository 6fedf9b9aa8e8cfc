"""Where a file is: on this machine, or at an fsspec URL. No name is ever taken for a pattern."""

import io
from abc import ABC, abstractmethod
from contextlib import AbstractContextManager
from dataclasses import dataclass
from pathlib import Path, PurePath
from typing import IO, BinaryIO, Self

from agent.connectors.files.writing.drafts import whole_file
from agent.errors import AgentError
from agent.values.text.printable import writer_to


@dataclass(frozen=True)
class Place(ABC):
    name: str
    """The path or the URL, as the user gave it."""

    def __truediv__(self, inside: str) -> Self:
        return type(self)(f"{self.name.rstrip('/')}/{inside}")

    @abstractmethod
    def absolute(self) -> "Place":
        """The same place, by a name that another process can use."""

    @abstractmethod
    def is_folder(self) -> bool: ...

    @abstractmethod
    def is_file(self) -> bool: ...

    @abstractmethod
    def check_room(self) -> None:
        """Raise `AgentError` unless a file can be written here, as when its folder or its bucket is missing."""

    @abstractmethod
    def files_below(self) -> list[PurePath]: ...

    @abstractmethod
    def size(self) -> int: ...

    @abstractmethod
    def open(self) -> BinaryIO:
        """Open the file for reading."""

    @abstractmethod
    def read(self, start: int, end: int) -> bytes: ...

    @abstractmethod
    def writing(self) -> AbstractContextManager[IO[bytes]]:
        """A file that appears under its name only once everything has been written."""

    @abstractmethod
    def create(self, data: bytes) -> None:
        """Create the file, and the folders above it. Raises `FileExistsError` if the file is there."""

    @abstractmethod
    def remove(self) -> None: ...

    @property
    def scratch(self) -> Path | None:
        """A folder on this machine with room for a temporary copy of the file, if one is known."""
        return None


class OnDisk(Place):
    def __truediv__(self, inside: str) -> Self:
        return type(self)(str(self.path / inside))

    @property
    def path(self) -> Path:
        return Path(self.name)

    def absolute(self) -> "OnDisk":
        return OnDisk(str(self.path.absolute()))

    def is_folder(self) -> bool:
        return self.path.is_dir()

    def is_file(self) -> bool:
        return self.path.is_file()

    def check_room(self) -> None:
        if self.is_folder():
            raise AgentError(
                f"{self.name} is a folder. Name a file; or to add to a feed's parts, give --append."
            )
        if self.path.exists() and note_beside(self.path).exists():
            raise AgentError(f"{self.name} is what a feed has written. Give --append, or remove it first.")
        if not (self.is_special() or (folder := self.path.resolve().parent).is_dir()):
            raise AgentError(f"{self.name}: there is no folder {folder}.")

    def files_below(self) -> list[PurePath]:
        return [path.relative_to(self.path) for path in self.path.rglob("*") if path.is_file()]

    def size(self) -> int:
        return self.path.stat().st_size

    def open(self) -> BinaryIO:
        return self.path.open("rb", buffering=0)

    def read(self, start: int, end: int) -> bytes:
        with self.path.open("rb") as file:
            file.seek(start)
            return file.read(end - start)

    def writing(self) -> AbstractContextManager[IO[bytes]]:
        """A device or a pipe is written to directly."""
        self.check_room()
        return writer_to(io.FileIO(self.path, "w")) if self.is_special() else whole_file(self.path.resolve())

    def is_special(self) -> bool:
        return self.path.exists() and not self.path.is_file()

    def create(self, data: bytes) -> None:
        self.path.parent.mkdir(parents=True, exist_ok=True)
        with self.path.open("xb") as file:
            file.write(data)

    def remove(self) -> None:
        self.path.unlink(missing_ok=True)

    @property
    def scratch(self) -> Path | None:
        return None if self.is_special() else self.path.resolve().parent


def note_beside(path: Path) -> Path:
    """The hidden note that says which batches a growing file has."""
    return path.with_name(f".{path.name}.adding")
