"""Folders such as `day=2025-03-01/`, as DuckDB and Spark read them. The fields are then not in the files."""

import json
import re
from collections.abc import Collection
from pathlib import Path
from typing import Any, NamedTuple

from agent.connectors.files.writing.drafts import locked_folder, whole_file
from agent.connectors.keys import check_fields
from agent.engine.outputs import BatchId
from agent.errors import AgentError, Misfit, Unavailable
from agent.formats.containers.folders import NO_VALUE, NULL_PARTITION
from agent.schema import Schema
from agent.schema.cells import Refused, within
from agent.schema.paths import path_text
from agent.values import jsontext
from agent.values.columns import Events
from agent.values.jsontext import Event

MOST_PARTITIONS = 10_000
NOTE = ".agent-partitions"

# What Spark escapes, on any system. It would misread an escaped letter beyond ASCII.
_ESCAPED = re.compile(r"""[\x00-\x1f\x7f"#%'*/:=?\\{[\]^<>|]|[ .]\Z""")
_LONGEST_NAME = 255  # bytes
_MOST_SENDERS = 100


class Split(NamedTuple):
    events: list[Event]
    """Those that have a folder, without the fields that name it."""
    places: list[int]
    """Of each, among all the events."""
    folders: list[str]
    refused: Refused

    def without(self, refused: Refused) -> "Split":
        """These are by their places among `events`."""
        rest = [at for at in range(len(self.events)) if at not in refused]
        events, places, folders = self.events, self.places, self.folders
        return Split(
            [events[at] for at in rest],
            [places[at] for at in rest],
            [folders[at] for at in rest],
            self.refused | {places[at]: why for at, why in refused.items()},
        )

    def by_folder(self) -> dict[str, list[int]]:
        """The places among `events`."""
        found: dict[str, list[int]] = {}
        for at, folder in enumerate(self.folders):
            found.setdefault(folder, []).append(at)
        return found


class Partitioning:
    def __init__(self, output: str, fields: list[str]) -> None:
        self.output, self.fields = output, fields
        if odd := [each for each in fields if each[0] in "._" or _ESCAPED.search(each)]:
            raise AgentError(
                f"{output}: other tools would not read a folder for the field {odd[0]!r}. Rename it."
            )

    def inside(self, schema: Schema) -> Schema:
        """That of the files."""
        check_fields(self.output, "partition_by", self.fields, schema)
        for field in self.fields:
            schema = schema.without(path_text([field]))
        if alike := [each for each in schema.top if each.lower() in map(str.lower, self.fields)]:
            raise AgentError(
                f"{self.output}: other tools would take {alike[0]!r} for a partition's field. Rename it."
            )
        if not (schema.unknown or schema.top):
            raise AgentError(f"{self.output}: partition_by leaves no field for the files.")
        return schema

    def split(self, events: Events) -> Split:
        split = Split([], [], [], {})
        for place, event in enumerate(events):
            try:
                split.folders.append("/".join([_folder(field, event.get(field)) for field in self.fields]))
            except Misfit as misfit:
                split.refused[place] = misfit
            else:
                split.places.append(place)
                split.events.append({name: value for name, value in event.items() if name not in self.fields})
        return split

    @property
    def too_many(self) -> str:
        return (
            f"{self.output} would have more than {MOST_PARTITIONS:,} partitions. "
            "Partition by fields with fewer values, such as a day and not a time"
        )

    def note(self, batches: dict[str, int]) -> bytes:
        return json.dumps({"partition_by": self.fields, "batches": batches}).encode()


def _folder(field: str, value: Any) -> str:
    if value is None:
        return f"{field}={NULL_PARTITION}"
    if value == "" or isinstance(value, list | dict):
        raise within(
            field, Misfit.without_values("no folder can be named after empty text, a list or an object")
        )
    text = _ESCAPED.sub(_escaped, jsontext.as_text(value))
    if text.upper() in NO_VALUE:
        text = re.sub(".", _escaped, text, count=1)
    if len((folder := f"{field}={text}").encode()) > _LONGEST_NAME:
        raise within(field, Misfit.without_values("the value is too long for a folder's name"))
    return folder


def _escaped(character: re.Match[str]) -> str:
    return f"%{ord(character[0]):02X}"


class PartitionedFolder:
    """One that is added to. A hidden note in it has each sender's last batch that all its partitions have."""

    def __init__(self, path: Path, partitioning: Partitioning) -> None:
        self.path, self.partitioning, self._note = path, partitioning, path / NOTE
        self._known: set[str] = set()

    def claim(self) -> None:
        """Other tools cannot read a folder that is partitioned in two ways."""
        self.path.mkdir(parents=True, exist_ok=True)
        fields = self.partitioning.fields
        has_others = any(
            not each.name.startswith((".", "_", f"{fields[0]}=")) for each in self.path.iterdir()
        )
        if has_others or self._read().get("partition_by", fields) != fields:
            raise Unavailable(f"{self.path} is not partitioned by {','.join(fields)}. Name a new folder.")

    def make_room_for(self, folders: Collection[str]) -> None:
        if self._known.issuperset(folders):
            return
        if not self._known or len(self._known.union(folders)) > MOST_PARTITIONS:
            # Count anew, as some partitions may have been moved away.
            self._known = {each.relative_to(self.path).as_posix() for each in self.path.glob(self.pattern)}
        if len(self._known.union(folders)) > MOST_PARTITIONS:
            raise Unavailable(f"{self.partitioning.too_many}; or move some away.")
        self._known.update(folders)

    @property
    def pattern(self) -> str:
        return "/".join("*=*" for _ in self.partitioning.fields)

    def last_batch(self, sender: str) -> int:
        return int(self._read().get("batches", {}).get(sender, 0))

    def note(self, batch: BatchId) -> None:
        with locked_folder(self.path):
            others = [each for each in self._read().get("batches", {}).items() if each[0] != batch.sender]
            with whole_file(self._note) as file:
                file.write(self.partitioning.note(dict([*others[-_MOST_SENDERS:], batch])))

    def _read(self) -> dict[str, Any]:
        return dict(json.loads(self._note.read_bytes())) if self._note.exists() else {}
