"""Taking apart a column of log lines: by one tokenizer, by one layout's patterns, or by a layout for each line."""

from collections.abc import Container, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from agent.formats.logs.groups import Group, Sorter
from agent.formats.logs.positional import FEWEST_CELLS
from agent.pipeline import Environment
from agent.pipeline.steps.logs.layouts import Layouts
from agent.pipeline.steps.parse import Parse
from agent.scrutinizer.columns.siblings import Level
from agent.scrutinizer.columns.store import Cells, ColumnStore
from agent.scrutinizer.columns.study import Study
from agent.scrutinizer.unpacking.fieldnames import Namer
from agent.scrutinizer.unpacking.loglines import (
    Entry,
    Known,
    known_layouts,
    pattern_entries,
    plain_text_entries,
)
from agent.scrutinizer.unpacking.parts import (
    Role,
    Unpacking,
    decoded,
    roles_of,
    text_fields,
    tokenized,
)
from agent.sdk import FieldTokenizer, Recognizer
from agent.values.names.words import spread
from agent.values.text.pairs import is_mostly_pairs, read_pairs

_LINES_SORTED = 1000
_SENDER = "program"


def senders_in(store: ColumnStore, level: Level) -> dict[int, str]:
    """By row, the program that an envelope names."""
    rows, names = store.column(_SENDER) if _SENDER in store.names and not level.prefix else ((), [])
    return {row: name for row, name in zip(rows, names, strict=True) if isinstance(name, str)}


@dataclass
class LogColumn:
    study: Study
    role: Role
    cells: Cells
    level: Level
    environment: Environment
    taken: Container[str]
    senders: Mapping[int, str]

    def unpacking(self, tokenizer: type[FieldTokenizer] | None) -> Unpacking | None:
        """`tokenizer` is that of the column's meaning."""
        if tokenizer and self._is_all_that_it_needs():
            way = tokenized(self.study, tokenizer, self.cells, self.level, self.environment, self.taken)
            if way.is_safe:
                return way
        is_inside = self.role is not Role.RECORD
        lines = [
            (text.strip() if is_inside else text, self.senders.get(row, ""))
            for row, text in zip(*self.cells, strict=True)
            if isinstance(text, str) and text.strip()
        ]
        some = spread(lines, _LINES_SORTED)
        found = self._by_groups(some)
        if found and found.failures and len(lines) > len(some):  # a rare layout may have been passed over
            failing = [(text, "") for text in found.failures]
            return self._by_groups(some + spread(failing, _LINES_SORTED // 4))
        return found

    def _is_all_that_it_needs(self) -> bool:
        """Whether the tokenizer of the column's meaning will do alone."""
        cells, meaning = self.study.view.cells, self.study.meaning
        if self.role is Role.CELLS:
            # That of pairs would drop what is before them.
            return not any(cell.startswith('"') for cell in cells)
        # In an envelope, a later line of plain text must not fail.
        is_strict = meaning in self.environment.registry.layouts and self.study.report.meaning != "key_value"
        if self.role is Role.RECORD or (self.role is Role.LINE and is_strict):
            return False
        return set(map(self.environment.registry.known_layout, cells)) <= {None, meaning}

    def _groups(self, lines: list[tuple[str, str]]) -> list[Group]:
        """Each line comes with its sender."""
        sorter = Sorter(
            self._known_layout,
            are_messages=self.role is not Role.RECORD,
            fewest_cells=1 if self.role is Role.CELLS else FEWEST_CELLS,
            may_have_headers=self.role not in (Role.MESSAGE, Role.CELLS),
        )
        return sorter.groups([line for line, _ in lines], [sender for _, sender in lines])

    def _known_layout(self, line: str) -> Recognizer | None:
        known = None if self.role is Role.CELLS else self.environment.registry.known_layout(line)
        is_among_words = known and known.short_name == "key_value" and self.role is not Role.RECORD
        return None if is_among_words and self._leaves_pairs_to_params else known

    @cached_property
    def _leaves_pairs_to_params(self) -> bool:
        """If only some messages have them; or if words come first, which a layout of pairs would pass over."""
        cells = filter(is_mostly_pairs, self.study.view.cells)
        return self.study.report.meaning != "key_value" or any(read_pairs(cell)[1] for cell in cells)

    def _by_groups(self, lines: list[tuple[str, str]]) -> Unpacking | None:
        groups, namer = self._groups(lines), Namer(self.environment.registry, self.taken)
        known = known_layouts(groups, self.environment.registry)
        patterns = pattern_entries(groups, namer, [each.name for each in known])
        if self.role is Role.RECORD:
            patterns += plain_text_entries([line for line, _ in lines], groups, namer)
        if len(known) + len(patterns) == 1 and (way := self._by_one(known, patterns, namer)):
            return way
        return self._by_layouts(known, patterns, namer) if known or patterns else None

    def _by_one(self, known: list[Known], patterns: list[Entry], namer: Namer) -> Unpacking | None:
        """With no need to say which layout a record is in. A message may be in none, and must not fail for that."""
        if self.role is Role.RECORD and known:
            way = tokenized(self.study, known[0].kind, self.cells, self.level, self.environment, self.taken)
            return way._replace(is_safe=True)
        if known or self.role not in (Role.RECORD, Role.COLUMN):
            return None
        options = {"field": self.study.field, "pattern": patterns[0]["pattern"]}
        parts, failures = decoded(Parse.model_validate(options).decoder(), *self.cells)
        if failures and self.role is Role.COLUMN:
            return None
        roles = {namer.message: Role.MESSAGE}
        return Unpacking({"parse": options}, parts, self.level.inside(self.study), True, {}, roles, failures)

    def _by_layouts(self, known: list[Known], patterns: list[Entry], namer: Namer) -> Unpacking:
        roles, typed, as_text = {namer.message: Role.MESSAGE}, list[str](), list[str]()
        for each in known:
            each.rename = self._other_names(each, namer)
            roles |= roles_of(each.kind, each.named)
            as_text += text_fields(each.kind, each.named)
            typed += each.typed_names
        are_records = self.role is Role.RECORD
        own = {name for each in known for name in each.parts.names}
        mark = namer.free("layout" if are_records else f"{self.study.keys[-1]}_layout", own)
        options = self._options(mark, [each.entry for each in known] + patterns)
        parts, failures = self._decoded(Layouts.model_validate(options))
        inside = replace(self.level.inside(self.study), typed=typed, as_text=as_text)
        # Drift looks for renamed keys among the parts of a field that has one tokenizer.
        noted = {"tokenizer": known[0].entry["tokenizer"]} if len(known) == 1 and not patterns else {}
        return Unpacking(
            {"layouts": options}, parts, inside, are_records or not failures, noted, roles, failures, mark
        )

    def _other_names(self, known: Known, namer: Namer) -> dict[str, str]:
        """For the parts whose own are taken: those that a pattern's fields would get."""
        names = known.parts.names
        if known.kind.prefixed:
            return {name: namer.free(f"{self.study.keys[-1]}_{name}") for name in names}
        wanted = {name: namer.message if name == "message" else name for name in names if name in self.taken}
        return {name: namer.free(other, names) for name, other in wanted.items()}

    def _options(self, mark: str, entries: list[Entry]) -> dict[str, Any]:
        options: dict[str, Any] = {"field": self.study.field, "layouts": entries}
        if any("sender" in entry for entry in entries):
            options["by"] = _SENDER
        if mark != "layout":
            options["as"] = mark
        return options if self.role is Role.RECORD else options | {"others": "keep"}

    def _decoded(self, step: Layouts) -> tuple[ColumnStore, dict[str, str]]:
        decode, (rows, values) = step.decoder(self.environment), self.cells
        senders = map(self.senders.get, rows)
        return decoded(lambda value: decode(value, next(senders)), rows, values)
