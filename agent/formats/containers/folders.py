"""What the paths of files say, in a folder or an archive."""

import re
from collections.abc import Iterable, Iterator
from pathlib import PurePath
from urllib.parse import unquote

from agent.errors import UnsupportedError
from agent.formats.format import Format
from agent.formats.reader import Records

NULL_PARTITION = "__HIVE_DEFAULT_PARTITION__"
NO_VALUE = (NULL_PARTITION, "NULL", "")
_LOGS_OF_TABLES = {"_delta_log": "Delta Lake", ".hoodie": "Hudi"}


def is_hidden(path: PurePath) -> bool:
    """Whether a system or an editor left the file there, as Office does its locks."""
    return any(part.startswith((".", "~$", "__MACOSX")) and part != ".." for part in path.parts)


def refuse_versioned_table(path: PurePath) -> None:
    """Delta Lake, Hudi and Iceberg keep the files of overwritten rows, and only a log says which those are."""
    by_its_folder = next(filter(None, map(_LOGS_OF_TABLES.get, path.parts)), None)
    if kind := by_its_folder or (path.match("metadata/*.metadata.json") and "Iceberg"):
        raise UnsupportedError(
            f"{path} shows that this is a table of {kind}, whose files also hold rows that were deleted or "
            "overwritten. Export its current rows, to Parquet for example, and send those."
        )


def partitions_in(name: str | None) -> dict[str, str | None]:
    """The folders in a path that are named as `country=DE` is, as Spark and DuckDB name them."""
    folders = (part.partition("=") for part in PurePath(name or "").parts[:-1])
    return {
        unquote(key): None if value in NO_VALUE else unquote(value)
        for key, sign, value in folders
        if key and sign
    }


def add_partitions(records: Records, source: Format, name: str | None) -> Records:
    """Add a field for each `key=value` folder, also for new ones. A record's own field of that name is kept."""
    if source.partitions:
        fields = dict.fromkeys(source.partitions) | partitions_in(name)
        for event in records.events:
            event |= {key: value for key, value in fields.items() if key not in event}
    return records


def lacking_partitions(source: Format, name: str | None) -> set[str]:
    """A warning for each of the source's partitions that the path does not give."""
    lacking = set(source.partitions).difference(partitions_in(name)) if source.partitions else ()
    return {f"A file's path has no folder {key}=..., so that field is null." for key in lacking}


def without_partition_values(name: str) -> str:
    """The path as a pipeline that masks may show it. Partition values are fields too."""
    return re.sub(r"=[^/]*+/", "=***/", name)


def with_partitions(batches: Iterable[Records], source: Format, name: str | None) -> Iterator[Records]:
    return (add_partitions(records, source, name) for records in batches)
