"""A partitioned folder that is added to. A hidden note has each sender's last batch that all partitions have."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from agent.connectors.files.writing.appending import on_disk
from agent.connectors.files.writing.drafts import locked_folder, whole_file
from agent.connectors.files.writing.partitioned.partitioning import MOST_PARTITIONS, NOTE, Partitioning, Split
from agent.engine.outputs import BatchId
from agent.errors import Unavailable
from agent.schema import Schema
from agent.values.columns import Events

_MOST_SENDERS = 100


class PartitionedFolder:
    def __init__(self, path: Path, partitioning: Partitioning) -> None:
        self.path, self._partitioning, self._note = path, partitioning, path / NOTE
        self._partitions: set[str] = set()

    def claim(self, schema: Schema) -> Schema:
        """Create the folder, and give its files' schema. Other tools cannot read one that is partitioned two ways."""
        of_files, fields = self._partitioning.schema_of_files(schema), self._partitioning.fields
        with on_disk(self.path):
            self.path.mkdir(parents=True, exist_ok=True)
            strangers = [
                each for each in self.path.iterdir() if not each.name.startswith((".", "_", f"{fields[0]}="))
            ]
        if strangers or self._noted().get("partition_by", fields) != fields:
            raise Unavailable(f"{self.path} is not partitioned by {','.join(fields)}. Name a new folder.")
        return of_files

    def split(self, events: Events) -> Split:
        """Raises `Unavailable` if the events would make too many partitions."""
        split = self._partitioning.split(events)
        if self._partitions.issuperset(split.folders):
            return split
        if not self._partitions or len(self._partitions.union(split.folders)) > MOST_PARTITIONS:
            with on_disk(self.path):  # count anew, as some partitions may have been moved away
                self._partitions = {each.relative_to(self.path).as_posix() for each in self.partitions()}
        if len(self._partitions.union(split.folders)) > MOST_PARTITIONS:
            raise Unavailable(f"{self._partitioning.too_many}; or move some away.")
        self._partitions.update(split.folders)
        return split

    def partitions(self) -> Iterator[Path]:
        return self.path.glob("/".join("*=*" for _ in self._partitioning.fields))

    def last_batch(self, sender: str) -> int:
        return int(self._noted().get("batches", {}).get(sender, 0))

    def note_batch(self, batch: BatchId) -> None:
        with on_disk(self.path), locked_folder(self.path):
            others = [each for each in self._noted().get("batches", {}).items() if each[0] != batch.sender]
            with whole_file(self._note) as file:
                file.write(self._partitioning.note(dict([*others[-_MOST_SENDERS:], batch])))

    def _noted(self) -> dict[str, Any]:
        with on_disk(self.path):
            return dict(json.loads(self._note.read_bytes())) if self._note.exists() else {}
