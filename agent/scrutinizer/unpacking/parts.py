"""A way to take a column apart, with the parts that it gives."""

from collections.abc import Callable, Collection, Container, Mapping, Sequence
from dataclasses import replace
from enum import Enum, auto
from itertools import count
from typing import Any, NamedTuple

from agent.errors import Misfit, PluginError
from agent.pipeline import Environment
from agent.pipeline.steps.unpack import Decode, guarded
from agent.plugins.blame import class_name
from agent.scrutinizer.columns.siblings import Level
from agent.scrutinizer.columns.store import Cells, ColumnStore
from agent.scrutinizer.columns.study import Study
from agent.sdk import FieldTokenizer, LogLayout
from agent.values.jsontext import as_text

CHUNK = 2000  # values that are unpacked before their parts are packed away


class Role(Enum):
    """What a column is to a log."""

    RECORD = auto()  # the whole of it, which fails if it is in no layout
    LINE = auto()  # a program's own line, out of an envelope
    COLUMN = auto()  # the same in a table or JSON, which only its values show to be so
    MESSAGE = auto()  # what follows a header
    CELLS = auto()  # values that follow those of a known layout


class Unpacking(NamedTuple):
    step: dict[str, Any]
    parts: ColumnStore
    level: Level
    is_safe: bool
    """Whether to apply it unasked."""
    noted: Mapping[str, str] = {}
    """For the column's entry in the shape."""
    roles: Mapping[str, Role] = {}
    failures: Mapping[str, str] = {}
    """Each value that it cannot take, with the reason."""
    mark: str | None = None
    """If it leaves some values as they are, the field that the others get."""


def tokenized(
    study: Study,
    kind: type[FieldTokenizer],
    cells: Cells,
    level: Level,
    environment: Environment,
    taken: Container[str],
) -> Unpacking:
    environment.registry.announce(f"the tokenizer {class_name(kind)}")
    try:
        parts, failures = decoded(guarded(kind), *cells)
    except PluginError as error:
        parts, failures = ColumnStore(), dict.fromkeys(map(as_text, cells[1]), str(error))
    way = _by_tokenizer(study, kind, parts, level, taken)
    return way._replace(is_safe=not (failures or kind.on_request), failures=failures)


def offered(study: Study, kind: type[FieldTokenizer], level: Level, taken: Container[str]) -> Unpacking:
    """With the names of its parts alone, as the tokenizer is too slow to run for an offer."""
    parts = ColumnStore()
    parts.add([0], [dict.fromkeys(kind.declared_fields)])
    return _by_tokenizer(study, kind, parts, level, taken)


def _by_tokenizer(
    study: Study, kind: type[FieldTokenizer], parts: ColumnStore, level: Level, taken: Container[str]
) -> Unpacking:
    prefix = free_prefix(study, parts.names, taken, always=kind.prefixed)
    prefixed = {"prefix": prefix} if prefix else {}
    step = {"tokenizer enricher": {"tokenizers": {study.field: class_name(kind)}} | prefixed}
    inside = replace(level.inside(study, not kind.typed, prefix), as_text=text_fields(kind, prefix.__add__))
    noted = {"tokenizer": class_name(kind)} | prefixed
    return Unpacking(step, parts, inside, False, noted, roles_of(kind, prefix.__add__))


def roles_of(kind: type[FieldTokenizer], named: Callable[[str], str]) -> dict[str, Role]:
    roles = (
        {kind.message_field: Role.LINE, kind.cells_field: Role.CELLS} if issubclass(kind, LogLayout) else {}
    )
    return {named(name): role for name, role in roles.items() if name}


def text_fields(kind: type[FieldTokenizer], named: Callable[[str], str]) -> list[str]:
    return list(map(named, kind.text_fields)) if issubclass(kind, LogLayout) else []


def free_prefix(study: Study, names: Collection[str], taken: Container[str], always: bool) -> str:
    stem = "_".join(map(str, study.keys))
    prefixes = (stem + "_" * length if length else "" for length in count(int(always)))
    return next(prefix for prefix in prefixes if not any(prefix + name in taken for name in names))


def decoded(decode: Decode, rows: Sequence[int], values: Sequence[Any]) -> tuple[ColumnStore, dict[str, str]]:
    """The parts of every value, and why some values gave none."""
    store, failures = ColumnStore(), {}
    for start in range(0, len(values), CHUNK):
        found_rows, found = [], []
        for row, value in zip(rows[start : start + CHUNK], values[start : start + CHUNK], strict=True):
            try:
                if entries := decode(value):
                    found_rows.append(row)
                    found.append(entries)
            except Misfit as misfit:
                failures[as_text(value)] = str(misfit)
        store.add(found_rows, found)
    return store, failures
