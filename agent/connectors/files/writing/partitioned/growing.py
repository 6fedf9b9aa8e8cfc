"""Partitioned JSON lines or CSV for an input that never ends. A file is open only while it is added to."""

from agent.connectors.files.writing.appending import GrowingFile, on_disk
from agent.connectors.files.writing.growing import GrowingCsv, GrowingLines, first_header, growing_file
from agent.connectors.files.writing.partitioned.folder import PartitionedFolder
from agent.connectors.files.writing.suffixes import FileTarget, new_part_name
from agent.engine.outputs import BatchId, RemembersBatches
from agent.engine.retry import for_a_while
from agent.schema import Schema
from agent.schema.cells import Refused
from agent.values.columns import Events
from agent.values.jsontext import Event

_SECONDS_AT_A_TIME = 5


class GrowingPartitions(RemembersBatches):
    """Each file has its own last batch's number, so a batch that a kill has cut short goes only to the others."""

    def __init__(self, folder: PartitionedFolder, target: FileTarget) -> None:
        self._folder, self._target, self._name = folder, target, new_part_name(target.kind)
        self._schema, self._header = Schema(), list[str]()
        self._files: dict[str, GrowingCsv | GrowingLines] = {}  # of the open transaction

    def prepare(self, schema: Schema) -> None:
        self._schema, self._header = self._folder.claim(schema), []

    def write(self, events: Events) -> Refused:
        split = self._folder.split(events)
        refused = split.refused
        if self._target.kind.is_delimited and not self._header and split.events:
            self._header = self._shared_header(split.events)
        for folder, places in split.by_folder().items():
            if folder not in self._files:
                file = GrowingFile(self._folder.path / folder / self._name)
                self._files[folder] = growing_file(file, self._target, self._header)
            own = self._files[folder].write([split.events[at] for at in places])
            refused |= {split.places[places[at]]: why for at, why in own.items()}
        return refused

    def _shared_header(self, events: list[Event]) -> list[str]:
        """One header for all partitions, as other tools read all the files by the header of one."""
        with on_disk(self._folder.path):
            for partition in self._folder.partitions():
                if header := GrowingCsv(GrowingFile(partition / self._name), self._target).header():
                    return header
        return first_header(self._schema, events)

    def commit(self, batch: BatchId) -> Refused:
        files, self._files = self._files, {}
        lacking = (each for each in files.values() if each.last_batch(batch.sender) < batch.number)
        for file in for_a_while(lacking, _SECONDS_AT_A_TIME, "Many partitions are being written."):
            file.commit(batch)
            self.escaped += file.escaped
        self._folder.note_batch(batch)
        return {}

    def rollback(self) -> None:
        self._files = {}

    def last_batch(self, sender: str) -> int:
        return self._folder.last_batch(sender)
