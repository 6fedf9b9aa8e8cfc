"""The ways in which the files of one series are written, and which of them a file is in."""

from collections.abc import Iterable
from pathlib import PurePath
from typing import Any, NamedTuple

from agent.errors import AgentError
from agent.formats.abilities import Binary
from agent.formats.format import Format
from agent.formats.keys import Keys, checked_keys, source_of
from agent.formats.known import format_named, signed_format
from agent.formats.reader import Records
from agent.plugins import Registry
from agent.schema.names import Names
from agent.validation import listed
from agent.values.jsontext import Event

_EVENTS_SEEN = 20


class Variant(NamedTuple):
    number: int
    """The variant's place in the source's `variants`, counted from 1. The source itself has 0."""
    source: Format
    files: list[str]
    """Patterns for the names of files that are of this variant, if their content leaves that open."""

    def claims(self, name: str | None) -> bool:
        return any(is_named(name, pattern) for pattern in self.files) if name else False


def is_named(name: str, pattern: str) -> bool:
    """Match the name from the right, so that `2024/*.csv` suits `data/2024/may.csv`."""
    return name == pattern or (bool(PurePath(pattern).parts) and PurePath(name).match(pattern))


def changed(keys: Keys, changes: Keys) -> Keys:
    """A source's keys with a variant's changes. Keys that the variant's format lacks are left out."""
    kind = format_named(str(changes.get("format", keys["format"])), None)
    return {
        key: value for key, value in keys.items() if key != "variants" and key in kind.model_fields
    } | changes


def variants_of(source: Format, registry: Registry, problems: list[str]) -> list[Variant]:
    found = [Variant(0, source, [])]
    for number, written in enumerate(source.variants, start=1):
        changes, own = dict(written), list[str]()
        files = listed(changes.pop("files", []))
        if not (isinstance(files, list) and all(isinstance(pattern, str) for pattern in files)):
            own.append("source: files must be a list of names or patterns.")
        if "variants" in changes:
            own.append("source: a variant has no variants of its own.")
        keys = checked_keys(changed(source.keys, changes), registry, own)
        problems += [problem.replace("source:", f"source, variant {number}:", 1) for problem in own]
        if not own and (variant := source_of(keys, registry)):
            found.append(Variant(number, variant, files))
    return found


def suits(source: Format, data: bytes) -> bool:
    """Whether the data is binary or text as the source is, and the source's encoding garbles none of it."""
    if isinstance(source, Binary):
        return data.startswith(source.signatures)
    if signed_format(data):
        return False
    decoder = source.decoder()
    try:
        return decoder.fault(decoder.decode(data, False)) is None
    except AgentError:
        return False


def first_records(batches: Iterable[Records]) -> Records | None:
    """The first batch that has records, or None if the reader refuses the file."""
    try:
        return next((records for records in batches if records.inputs), Records())
    except AgentError:
        return None


def first_names(events: list[Event]) -> list[str]:
    return list({name: None for event in events[:_EVENTS_SEEN] for name in event})


def merit(records: Records | None, known: Names) -> tuple[Any, ...]:
    """A sort key for how well a variant has read the start of a file."""
    if records is None:
        return (False,)
    names = first_names(records.events)
    matched = len(known.match(names))
    damaged = len(records.faults) + len(records.mended)
    return True, bool(records.events), matched - (len(names) - matched), bool(records.headers), -damaged
