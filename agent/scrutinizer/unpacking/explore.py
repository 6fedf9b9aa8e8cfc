"""Studying the columns of a sample, then the columns inside them, and so on down."""

from collections import Counter
from collections.abc import Callable, Iterator
from functools import partial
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
from agent.scrutinizer.unpacking.logs import senders_in
from agent.scrutinizer.unpacking.parts import CHUNK, Role, Unpacking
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
        self._most_columns = environment.limits.max_columns
        self._room = 2 * self._most_columns

    def explore(self, store: ColumnStore, level: Level) -> list[Study]:
        studies = study_siblings(store, level, self.options.answers, self.faults)
        self._room -= len(studies)
        if not level.keys:
            self.unpacker.taken |= {level.prefix + name for name in studies}
        may_unpack = None not in level.keys and len(level.parents) < self.options.settings.depth
        messages = messages_among(studies.values())
        for name, study in studies.items():
            cells = partial(store.column, name)
            if study.report.type in ("object", "list"):
                self._open(study, cells(), level)
            elif study.report.type == "text" and may_unpack and study.keys[-1] is not None:
                if study in messages:
                    self.unpacker.roles.setdefault(study.field, Role.MESSAGE)
                way = self.unpacker.propose(study, cells, level, partial(senders_in, store, level))
                self._unpack(study, way)
                self._note_free_text(study, cells, way if study.parts else None)
        return list(studies.values())

    def _note_free_text(self, study: Study, cells: Callable[[], Cells], way: Unpacking | None) -> None:
        role = self.unpacker.roles.get(study.field)
        if role and not study.answers.type and (message := free_text_of(study, role, cells, way)):
            self.messages.append(message)

    def _open(self, study: Study, cells: Cells, level: Level) -> None:
        """The members of objects, or the items of lists."""
        pairs: Iterator[tuple[int, Any]] = zip(*cells, strict=True)
        keys, total = study.keys, level.total
        if study.report.type == "list":
            kinds = Counter(type(item) for _, item in _items(cells))
            are_objects, total = kinds.keys() <= {dict}, kinds.total()
            keys = (*keys, None) if are_objects else keys
            pairs = (
                _items(cells) if are_objects else ((row, {EACH_ITEM: item}) for row, item in _items(cells))
            )
        inner = _members(pairs)
        # Keys such as addresses or dates are data, not names, and must stay out of the pipeline's shape.
        is_map = any(is_figure(name) and not name.isalnum() for name in inner.names)
        if not is_map and len(keys) < _MAX_NESTING and self._has_room(study, inner):
            study.parts = self.explore(inner, Level(total, study.textual, keys, parents=level.parents))

    def _unpack(self, study: Study, way: Unpacking | None) -> None:
        if way is None or not way.parts.names or not self._has_room(study, way.parts):
            return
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
        fits = len(inner.names) <= min(self._room, self._most_columns)
        if not fits:
            self.faults.warnings[study] = (
                f"The {len(inner.names)} fields inside {study.field} are too many to study."
            )
        return fits


def _members(pairs: Iterator[tuple[int, Any]]) -> ColumnStore:
    """Of those values that are objects. Each comes after its record's index."""
    store, objects = ColumnStore(), (pair for pair in pairs if isinstance(pair[1], dict))
    while some := list(islice(objects, CHUNK)):
        store.add([row for row, _ in some], [value for _, value in some])
    return store


def _items(lists: Cells) -> Iterator[tuple[int, Any]]:
    """Each after its record's index."""
    return (
        (row, item) for row, value in zip(*lists, strict=True) if isinstance(value, list) for item in value
    )
