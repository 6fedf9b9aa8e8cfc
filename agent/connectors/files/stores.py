"""Files at fsspec URLs, such as those of an object store."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, suppress
from pathlib import Path, PurePath, PurePosixPath
from typing import IO, Any, BinaryIO, cast

import fsspec

from agent.connectors.files.places import Place
from agent.connectors.files.writing.drafts import draft_in
from agent.errors import AgentError
from agent.extras import MissingExtra, needing


class InStore(Place):
    def absolute(self) -> "InStore":
        return self

    def is_folder(self) -> bool:
        with self._reaching() as (storage, path):
            return bool(storage.isdir(path))

    def is_file(self) -> bool:
        with self._reaching() as (storage, path):
            return bool(storage.isfile(path))

    def check_room(self) -> None:
        """fsspec would create a bucket that was mistyped. A role may be let into a prefix, and not the bucket."""
        with self._reaching() as (storage, path), suppress(PermissionError):
            try:
                if bucket := path.partition("/")[0]:
                    storage.info(bucket)
            except FileNotFoundError:
                raise AgentError(
                    f"{self.name}: there is no bucket {bucket}. Create it, or mend its name."
                ) from None

    def files_below(self) -> list[PurePath]:
        """The marker that a store's console makes for an empty folder counts as no file."""
        self.check_room()
        with self._reaching() as (storage, path):
            inside = path.rstrip("/") + "/"
            names = (
                name for name in storage.find(path) if name.startswith(inside) and not name.endswith("/")
            )
            return [PurePosixPath(name.removeprefix(inside)) for name in names]

    def size(self) -> int:
        with self._reaching() as (storage, path):
            return int(storage.size(path))

    def open(self) -> BinaryIO:
        with self._reaching() as (storage, path):
            return cast(BinaryIO, storage.open(path, "rb"))

    def read(self, start: int, end: int) -> bytes:
        with self._reaching() as (storage, path):
            return bytes(storage.cat_file(path, start=start, end=end))

    @contextmanager
    def writing(self) -> Iterator[IO[bytes]]:
        """The upload starts once all is written, as fsspec would publish a file that a failure had cut short."""
        self.check_room()
        with draft_in(Path(tempfile.gettempdir()), 0o600) as (draft, file):
            yield file
            file.flush()
            with self._reaching() as (storage, path):
                storage.put_file(str(draft), path)

    def create(self, data: bytes) -> None:
        self.check_room()
        with self._reaching() as (storage, path):
            if path.startswith("/"):  # a file system with no buckets has real folders
                storage.makedirs(str(PurePosixPath(path).parent), exist_ok=True)
            storage.pipe_file(path, data, mode="create")

    def remove(self) -> None:
        with self._reaching() as (storage, path):
            storage.rm_file(path)

    @contextmanager
    def _reaching(self) -> Iterator[tuple[Any, str]]:
        storage, path = self._storage()
        storage.invalidate_cache()  # other processes write there too
        try:
            yield storage, path
        except (AgentError, FileExistsError):
            raise
        except FileNotFoundError:
            raise AgentError(f"{self.name}: there is no such file.") from None
        except Exception as error:  # each store's client has errors of its own
            raise AgentError(f"{self.name}: {str(error).rstrip('.')}.") from None

    def _storage(self) -> tuple[Any, str]:
        scheme = self.name.partition("://")[0]
        try:
            with needing("s3", "An s3:// URL") if scheme.startswith("s3") else nullcontext():
                return cast(tuple[Any, str], fsspec.url_to_fs(self.name))
        except ImportError as error:
            raise MissingExtra(f"{self.name}: {str(error).rstrip('.')}.") from None
        except ValueError:
            raise AgentError(f"There is no connector for {scheme}:// URLs.") from None
