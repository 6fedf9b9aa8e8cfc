"""The output for a path, by its suffix and its options."""

from pathlib import Path

from agent.connectors.files.appending import GrowingFile
from agent.connectors.files.growing import GrowingLines, growing_file
from agent.connectors.files.growingpartitions import GrowingPartitions
from agent.connectors.files.partitions import PartitionedFolder, Partitioning
from agent.connectors.files.reading import place_of
from agent.connectors.files.suffixes import FileTarget
from agent.connectors.files.whole import Encode, WholeFile, WholeTable
from agent.connectors.files.wholepartitions import WholePartitions
from agent.connectors.names import local_path
from agent.engine.outputs import Output
from agent.extras import needing


def whole_output(target: FileTarget) -> Output:
    place = place_of(target.name)
    if target.partition_by:
        return WholePartitions(place, target)
    return WholeTable(place, target) if target.kind.table_writer else WholeFile(place)


def growing_output(path: Path, target: FileTarget) -> Output:
    fields = target.partition_by
    partitions = PartitionedFolder(path, Partitioning(target.name, fields)) if fields else None
    if target.kind.suffix == ".parquet":
        with needing("parquet", "Parquet"):
            from agent.connectors.files.parts import GrowingParquet
        return GrowingParquet(path, partitions)
    if partitions:
        return GrowingPartitions(partitions, target)
    return growing_file(GrowingFile(path, is_guarded=True), target)


def output_in_own_format(name: str, encode: Encode, is_endless: bool) -> Output:
    if is_endless:
        return GrowingLines(GrowingFile(local_path(name), is_guarded=True), encode)
    return WholeFile(place_of(name), encode)
