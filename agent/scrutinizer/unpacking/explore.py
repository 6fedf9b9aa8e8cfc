"""Studying the columns of a sample, then the columns inside them, and so on down."""

from collections import Counter
from collections.abc import Iterator
from itertools import islice
from typing import Any

from agent.pipeline import Environment
from agent.scrutinizer.columns.meanings import Faults
from agent.scrutinizer.columns.siblings import EACH_ITEM, Level, study_siblings
from agent.scrutinizer.columns.store import Cells, ColumnStore
from agent.scrutinizer.columns.study import Study
from agent.scrutinizer.options import Options
from agent.scrutinizer.report import LayoutReport
from agent.scrutinizer.suggesting.suggestions import suggest
from agent.scrutinizer.unpacking.freetext import Message, free_text_of, messages_among
from agent.scrutinizer.unpacking.layoutcounts import layouts_in, warning_of_partial_headers
from agent.scrutinizer.unpacking.parts import CHUNK, Role, TextColumn, Unpacking
from agent.scrutinizer.unpacking.unpacker import Unpacker
from agent.values.names.words import some_of
from agent.values.text.syntax import is_figure

_MAX_NESTING = 12
_NAMES_LISTED = 6


class Explorer:
    def __init__(
        self,
        environment: Environment,
        options: Options,
        log_field: str | None = None,
        message_field: str | None = None,
    ) -> None:
        self.options, self.faults = options, Faults(environment.registry)
        roles = {name: role for name, role in ((log_field, Role.RECORD), (message_field, Role.LINE)) if name}
        self.unpacker = Unpacker(environment, self.faults, roles, options.settings.apply)
        self.messages: list[Message] = []
        """The columns that are left as a log's free text."""
        self.layouts: list[LayoutReport] = []
        self.taken: set[str] = set()
        """The names at the top of the event, with those that unpacking has added."""
        self._environment, self._most_columns = environment, environment.limits.max_columns
        self._room = 2 * self._most_columns

    def explore(self, store: ColumnStore, level: Level) -> list[Study]:
        studies = study_siblings(store, level, self.options.answers, self.faults)
        self._room -= len(studies)
        if not level.keys:
            self.taken |= {level.prefix + name for name in studies}
        may_unpack = None not in level.keys and len(level.parents) < self.options.settings.depth
        messages = messages_among(studies.values())
        for name, study in studies.items():
            if study.report.type in ("object", "list"):
                self._open(study, store.column(name), level)
            elif study.report.type == "text" and may_unpack and study.keys[-1] is not None:
                if study in messages:
                    self.unpacker.roles.setdefault(study.field, Role.MESSAGE)
                self._take_apart(TextColumn(study, name, store, level, self._environment, self.taken))
        return list(studies.values())

    def _take_apart(self, column: TextColumn) -> None:
        """Unpack the column if there is a way to, and note any free text that is left of a log."""
        study, way = column.study, self.unpacker.propose(column)
        if way and way.parts.names and self._has_room(study, way.parts):
            self._unpack(study, way)
        role, applied = self.unpacker.roles.get(study.field), way if study.parts else None
        if role and not study.answers.type and (message := free_text_of(column, role, applied)):
            self.messages.append(message)

    def _open(self, study: Study, cells: Cells, level: Level) -> None:
        """Study the members of a column's objects, or the items of its lists."""
        pairs: Iterator[tuple[int, Any]] = zip(*cells, strict=True)
        keys, total = study.keys, level.total
        if study.report.type == "list":
            kinds = Counter(type(item) for _, item in _items(cells))
            are_objects, total = kinds.keys() <= {dict}, kinds.total()
            if are_objects:
                keys, pairs = (*keys, None), _items(cells)
            else:
                pairs = ((row, {EACH_ITEM: item}) for row, item in _items(cells))
        inner = _members(pairs)
        # Keys such as addresses or dates are data, not names, and must stay out of the pipeline's shape.
        is_map = any(is_figure(name) and not name.isalnum() for name in inner.names)
        if not is_map and len(keys) < _MAX_NESTING and self._has_room(study, inner):
            study.parts = self.explore(inner, Level(total, study.textual, keys, parents=level.parents))

    def _unpack(self, study: Study, way: Unpacking) -> None:
        names = [way.level.prefix + name for name in way.parts.names]
        text = f"Unpack {study.field} into {some_of(names, _NAMES_LISTED)}"
        study.unpacking = suggest(f"unpack:{study.field}", text, way.step, way.is_safe, self.options)
        if study.unpacking.applied:
            if way.mark or self.unpacker.roles.get(study.field) in (Role.RECORD, Role.LINE):
                self.layouts += (layouts := list(layouts_in(study.field, way)))
                if warning := warning_of_partial_headers(layouts):
                    self.faults.warnings[study] = warning
            study.shape |= way.noted
            self.unpacker.roles |= way.roles
            study.parts = self.explore(way.parts, way.level)

    def _has_room(self, study: Study, inner: ColumnStore) -> bool:
        count = len(inner.names)
        fits = count <= min(self._room, self._most_columns)
        if not fits:
            self.faults.warnings[study] = f"The {count} fields inside {study.field} are too many to study."
        return fits


def _members(pairs: Iterator[tuple[int, Any]]) -> ColumnStore:
    """The members of those values that are objects. Each value comes after the index of its record."""
    store, objects = ColumnStore(), (pair for pair in pairs if isinstance(pair[1], dict))
    while some := list(islice(objects, CHUNK)):
        store.add([row for row, _ in some], [value for _, value in some])
    return store


def _items(lists: Cells) -> Iterator[tuple[int, Any]]:
    """The items of all the lists, each after the index of its record."""
    return (
        (row, item) for row, value in zip(*lists, strict=True) if isinstance(value, list) for item in value
    )
