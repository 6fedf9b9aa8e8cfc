"""Partitioned JSON lines or CSV for an input that never ends. A file is open only while it is added to."""

from agent.connectors.files.writing.appending import GrowingFile, on_disk
from agent.connectors.files.writing.growing import GrowingCsv, GrowingLines, first_header, growing_file
from agent.connectors.files.writing.partitions import PartitionedFolder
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
        self._schema, self._header = self._folder.partitioning.inside(schema), []
        with on_disk(self._folder.path):
            self._folder.claim()

    def write(self, events: Events) -> Refused:
        split = self._folder.partitioning.split(events)
        refused, by_folder = split.refused, split.by_folder()
        with on_disk(self._folder.path):
            self._folder.make_room_for(by_folder)
            if self._target.kind.is_delimited and not self._header and split.events:
                self._header = self._header_of_all(split.events)
        for folder, places in by_folder.items():
            if folder not in self._files:
                file = GrowingFile(self._folder.path / folder / self._name)
                self._files[folder] = growing_file(file, self._target, self._header)
            own = self._files[folder].write([split.events[at] for at in places])
            refused |= {split.places[places[at]]: why for at, why in own.items()}
        return refused

    def _header_of_all(self, events: list[Event]) -> list[str]:
        """Other tools read all the files by the header of one."""
        files = self._folder.path.glob(f"{self._folder.pattern}/{self._name}")
        headers = (GrowingCsv(GrowingFile(each), self._target).header() for each in files)
        return next(filter(None, headers), None) or first_header(self._schema, events)

    def commit(self, batch: BatchId) -> Refused:
        files, self._files = self._files, {}
        lacking = (each for each in files.values() if each.last_batch(batch.sender) < batch.number)
        for file in for_a_while(lacking, _SECONDS_AT_A_TIME, "Many partitions are being written."):
            file.commit(batch)
            self.escaped += file.escaped
        with on_disk(self._folder.path):
            self._folder.note(batch)
        return {}

    def rollback(self) -> None:
        self._files = {}

    def last_batch(self, sender: str) -> int:
        with on_disk(self._folder.path):
            return self._folder.last_batch(sender)
