"""Folders such as `day=2025-03-01/`, as DuckDB and Spark read them. The fields are then not in the files."""

import json
import re
from typing import Any, NamedTuple

from agent.connectors.keys import check_fields
from agent.errors import AgentError, Misfit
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


class Split(NamedTuple):
    events: list[Event]
    """The events that have a folder, without the fields that name it."""
    places: list[int]
    """The place of each of those events in its batch."""
    folders: list[str]
    refused: Refused

    def without(self, refused: Refused) -> "Split":
        """This split, with further events refused, which are given by their places in `events`."""
        rest = [at for at in range(len(self.events)) if at not in refused]
        events, places, folders = self.events, self.places, self.folders
        return Split(
            [events[at] for at in rest],
            [places[at] for at in rest],
            [folders[at] for at in rest],
            self.refused | {places[at]: why for at, why in refused.items()},
        )

    def by_folder(self) -> dict[str, list[int]]:
        """For each folder, the places of its events in `events`."""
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

    def schema_of_files(self, schema: Schema) -> Schema:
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
