"""A way to take a column apart, with the parts that it gives."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from enum import Enum, auto
from functools import cached_property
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

    RECORD = auto()  # a whole record, which fails if it is in no layout
    LINE = auto()  # a program's own line, out of an envelope
    COLUMN = auto()  # such a line in a table or in JSON, where only the values show what it is
    MESSAGE = auto()  # what follows a header
    CELLS = auto()  # values that follow those of a known layout


class Unpacking(NamedTuple):
    step: dict[str, Any]
    parts: ColumnStore
    level: Level
    is_safe: bool
    """Whether to apply the step unasked."""
    noted: Mapping[str, str] = {}
    """Keys to add to the column's entry in the shape."""
    roles: Mapping[str, Role] = {}
    failures: Mapping[str, str] = {}
    """Each value that the step cannot take, with the reason."""
    mark: str | None = None
    """If the step leaves some values as they are, the field that marks the others."""


@dataclass
class TextColumn:
    """A column of text that may be taken apart, among its siblings."""

    study: Study
    name: str
    siblings: ColumnStore
    level: Level
    environment: Environment
    taken: Collection[str]
    """The names that its parts must not have."""

    @cached_property
    def cells(self) -> Cells:
        return self.siblings.column(self.name)

    def tokenized(self, kind: type[FieldTokenizer]) -> Unpacking:
        self.environment.registry.announce(f"the tokenizer {class_name(kind)}")
        try:
            parts, failures = decoded(guarded(kind), *self.cells)
        except PluginError as error:
            parts, failures = ColumnStore(), dict.fromkeys(map(as_text, self.cells[1]), str(error))
        way = self._by_tokenizer(kind, parts)
        return way._replace(is_safe=not (failures or kind.on_request), failures=failures)

    def offered(self, kind: type[FieldTokenizer]) -> Unpacking:
        """An unpacking that has only the names of its parts, as the tokenizer is too slow to run for an offer."""
        return self._by_tokenizer(kind, ColumnStore.of([dict.fromkeys(kind.declared_fields)]))

    def _by_tokenizer(self, kind: type[FieldTokenizer], parts: ColumnStore) -> Unpacking:
        prefix = self.free_prefix(parts.names, always=kind.prefixed)
        prefixed = {"prefix": prefix} if prefix else {}
        step = {"tokenizer enricher": {"tokenizers": {self.study.field: class_name(kind)}} | prefixed}
        inside = self.level.inside(self.study, not kind.typed, prefix)
        inside = replace(inside, as_text=text_fields(kind, prefix.__add__))
        noted = {"tokenizer": class_name(kind)} | prefixed
        return Unpacking(step, parts, inside, False, noted, roles_of(kind, prefix.__add__))

    def free_prefix(self, names: Collection[str], always: bool) -> str:
        """The shortest of no prefix, `column_`, `column__` and so on with which none of the names is taken."""
        stem = "_".join(map(str, self.study.keys))
        prefixes = (stem + "_" * length if length else "" for length in count(int(always)))
        return next(prefix for prefix in prefixes if not any(prefix + name in self.taken for name in names))


def roles_of(kind: type[FieldTokenizer], named: Callable[[str], str]) -> dict[str, Role]:
    if not issubclass(kind, LogLayout):
        return {}
    roles = {kind.message_field: Role.LINE, kind.cells_field: Role.CELLS}
    return {named(name): role for name, role in roles.items() if name}


def text_fields(kind: type[FieldTokenizer], named: Callable[[str], str]) -> list[str]:
    return list(map(named, kind.text_fields)) if issubclass(kind, LogLayout) else []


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
