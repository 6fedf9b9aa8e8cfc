"""The output for a path, by its suffix and its options."""

from collections.abc import Mapping
from pathlib import Path

from agent.connectors.files.following.marks import open_unpacked
from agent.connectors.files.places import note_beside
from agent.connectors.files.reading import place_of
from agent.connectors.files.writing.appending import GrowingFile, on_disk
from agent.connectors.files.writing.growing import GrowingLines, growing_file
from agent.connectors.files.writing.partitioned.folder import PartitionedFolder
from agent.connectors.files.writing.partitioned.growing import GrowingPartitions
from agent.connectors.files.writing.partitioned.partitioning import Partitioning
from agent.connectors.files.writing.partitioned.whole import WholePartitions
from agent.connectors.files.writing.suffixes import FileTarget, suffix_of
from agent.connectors.files.writing.whole import Encode, WholeFile, WholeTable
from agent.connectors.names import local_path
from agent.connectors.targets import is_sqlite
from agent.engine.outputs import Output
from agent.errors import AgentError
from agent.extras import needing
from agent.values.addresses import check_options, path_and_options

_OF_JSON_LINES = ("", ".jsonl", ".ndjson", ".json", ".log", ".txt")


def open_file(name: str, is_endless: bool, writers: Mapping[str, Encode]) -> Output:
    """`writers` are those of users' formats, by suffix."""
    path, options = path_and_options(name)
    if is_sqlite(name):
        from agent.connectors.sqlite.database import open_sqlite

        return open_sqlite(local_path(path), options)
    if encode := writers.get(suffix_of(path)):
        check_options(path, options, ())
        if is_endless:
            return GrowingLines(GrowingFile(local_path(path), is_guarded=True), encode)
        return WholeFile(place_of(path), encode)
    target = FileTarget.of(name)
    return _growing_output(local_path(target.name), target) if is_endless else _whole_output(target)


def _whole_output(target: FileTarget) -> Output:
    place = place_of(target.name)
    if target.partition_by:
        return WholePartitions(place, target)
    if target.kind.suffix == ".parquet":
        with needing("parquet", "Parquet"):
            from agent.connectors.files.writing.parquet.whole import WholeParquet
        return WholeParquet(place)
    return WholeTable(place, target) if target.kind.table_writer else WholeFile(place)


def _growing_output(path: Path, target: FileTarget) -> Output:
    fields = target.partition_by
    partitions = PartitionedFolder(path, Partitioning(target.name, fields)) if fields else None
    if target.kind.suffix == ".parquet":
        with needing("parquet", "Parquet"):
            from agent.connectors.files.writing.parquet.output import GrowingParquet
        return GrowingParquet(path, partitions)
    if partitions:
        return GrowingPartitions(partitions, target)
    if not target.kind.is_delimited:
        _refuse_another_format(path)
    return growing_file(GrowingFile(path, is_guarded=True), target)


def _refuse_another_format(path: Path) -> None:
    """An unknown suffix means JSON lines, but it may be that of a user's format whose plug-in is not loaded."""
    if suffix_of(str(path)) not in _OF_JSON_LINES and path.is_file() and note_beside(path).exists():
        with on_disk(path), open_unpacked(path) as file:
            if file.read(1) not in (b"", b"{"):
                raise AgentError(
                    f"{path} was written in another format than JSON lines. Load that format's plug-in."
                )
