"""A partitioned folder for an input that ends. The events wait in one file, so that one part is open at a time."""

import shutil
import tempfile
from array import array
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import IO

from agent.connectors.files.places import OnDisk, Place
from agent.connectors.files.writing.drafts import locked_folder, move
from agent.connectors.files.writing.partitioned.partitioning import MOST_PARTITIONS, NOTE, Partitioning
from agent.connectors.files.writing.suffixes import FileTarget, new_part_name
from agent.connectors.files.writing.whole import write_table, writing
from agent.engine.outputs import BatchId, Buffered
from agent.errors import AgentError, LimitError
from agent.schema import Schema
from agent.schema.cells import Refused
from agent.schema.census import Census
from agent.values import jsontext
from agent.values.columns import Events


class WholePartitions(Buffered[tuple[str, bytes]]):
    """All the folder's files have the same columns."""

    _census: Census

    def __init__(self, place: Place, target: FileTarget) -> None:
        super().__init__()
        self._place, self._target = place, target
        self._partitioning = Partitioning(target.name, target.partition_by)
        self._stack = ExitStack()
        self._spool: IO[bytes] | None = None
        self._spans: dict[str, array[int]] = {}
        """By folder, the start and the length of each run of its events in the spool."""

    def prepare(self, schema: Schema) -> None:
        if self._spool is None:
            self._census = self._target.kind.census_of(self._partitioning.schema_of_files(schema))
            self._check_room()
            scratch = self._place.path.resolve().parent if isinstance(self._place, OnDisk) else None
            self._spool = self._stack.enter_context(tempfile.TemporaryFile(dir=scratch))  # noqa: SIM115

    def _check_room(self) -> None:
        if self._place.is_file() or self._place.files_below():
            raise AgentError(
                f"{self._target.name} is not an empty folder. Give --append, or remove it first."
            )
        if not self._place.is_folder():
            self._place.check_room()

    def write(self, events: Events) -> Refused:
        split = self._partitioning.split(events)
        if self._target.kind.table_writer:
            split = split.without(self._census.admit(split.events)[1])
        for folder, places in split.by_folder().items():
            self.written.append((folder, jsontext.encode_lines([split.events[at] for at in places])))
        return split.refused

    def send(self, written: list[tuple[str, bytes]], batch: BatchId) -> None:
        assert self._spool
        for folder, lines in written:
            self._spans.setdefault(folder, array("Q")).extend((self._spool.tell(), len(lines)))
            self._spool.write(lines)
        if len(self._spans) > MOST_PARTITIONS:
            raise LimitError(f"{self._partitioning.too_many}.")

    def finish(self) -> None:
        kind, name = self._target.kind, new_part_name(self._target.kind)
        self._census.has_unlisted |= not self._census.members  # a row needs one column at least
        with self._whole_folder() as root:
            for folder in self._spans:
                if isinstance(place := root / folder / name, OnDisk):
                    place.path.parent.mkdir(parents=True)
                if kind.table_writer:
                    self.escaped += write_table(
                        self._lines_of(folder), self._census, place, self._target.apostrophes
                    )
                else:
                    with writing(place) as file:
                        file.writelines(self._lines_of(folder))
            (root / NOTE).create(self._partitioning.note({}))

    def _lines_of(self, folder: str) -> Iterator[bytes]:
        assert self._spool
        spans = self._spans[folder]
        for start, length in zip(spans[::2], spans[1::2], strict=True):
            self._spool.seek(start)
            yield self._spool.read(length)

    @contextmanager
    def _whole_folder(self) -> Iterator[Place]:
        """On a disk, the folder appears only when it is whole. An object store cannot rename a folder."""
        if not isinstance(self._place, OnDisk):
            yield self._place
            return
        path = self._place.path.resolve()
        draft = path.with_name(f".{path.name}.draft")
        with locked_folder(path.parent):
            self._check_room()
            shutil.rmtree(draft, ignore_errors=True)  # of a run that was killed
            try:
                yield OnDisk(str(draft))
                move(draft, path)
            finally:
                shutil.rmtree(draft, ignore_errors=True)

    def close(self) -> None:
        self._stack.close()
