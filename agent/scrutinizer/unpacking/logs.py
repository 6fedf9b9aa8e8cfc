"""Taking apart a column of log lines: by one tokenizer, by one layout's patterns, or by a layout for each line."""

from dataclasses import replace
from functools import cached_property
from typing import Any

from agent.formats.logs.groups import Group, Sorter
from agent.formats.logs.positional import FEWEST_CELLS
from agent.pipeline.steps.logs.layouts import Layouts
from agent.pipeline.steps.parse import Parse
from agent.scrutinizer.columns.store import ColumnStore
from agent.scrutinizer.unpacking.fieldnames import Namer
from agent.scrutinizer.unpacking.loglines import (
    KnownLayout,
    LayoutEntry,
    known_layouts,
    pattern_entries,
    plain_text_entries,
)
from agent.scrutinizer.unpacking.parts import Role, TextColumn, Unpacking, decoded, roles_of, text_fields
from agent.sdk import FieldTokenizer, Recognizer
from agent.values.names.words import spread
from agent.values.text.pairs import is_mostly_pairs, read_pairs

_LINES_SORTED = 1000
_SENDER = "program"


class LogColumn:
    def __init__(self, column: TextColumn, role: Role) -> None:
        self._column, self._study, self._role = column, column.study, role
        self._registry = column.environment.registry
        self._senders = _senders_beside(column) if role is Role.LINE else {}

    def unpacking(self, tokenizer: type[FieldTokenizer] | None) -> Unpacking | None:
        """`tokenizer` is the one that belongs to the column's meaning."""
        if tokenizer and self._needs_only_its_tokenizer():
            way = self._column.tokenized(tokenizer)
            if way.is_safe:
                return way
        is_inside = self._role is not Role.RECORD
        lines = [
            (text.strip() if is_inside else text, self._senders.get(row, ""))
            for row, text in zip(*self._column.cells, strict=True)
            if isinstance(text, str) and text.strip()
        ]
        some = spread(lines, _LINES_SORTED)
        found = self._by_groups(some)
        if found and found.failures and len(lines) > len(some):  # a rare layout may have been passed over
            failing = [(text, "") for text in found.failures]
            return self._by_groups(some + spread(failing, _LINES_SORTED // 4))
        return found

    def _needs_only_its_tokenizer(self) -> bool:
        cells, meaning = self._study.view.cells, self._study.meaning
        if self._role is Role.CELLS:
            # The tokenizer of pairs would drop the quoted cells before them.
            return not any(cell.startswith('"') for cell in cells)
        # In an envelope, a later line of plain text must not fail.
        is_strict = meaning in self._registry.layouts and self._study.report.meaning != "key_value"
        if self._role is Role.RECORD or (self._role is Role.LINE and is_strict):
            return False
        return set(map(self._registry.known_layout, cells)) <= {None, meaning}

    def _groups(self, lines: list[tuple[str, str]]) -> list[Group]:
        """Sort the lines, each with its sender, into groups of one layout."""
        sorter = Sorter(
            self._known_layout,
            are_messages=self._role is not Role.RECORD,
            fewest_cells=1 if self._role is Role.CELLS else FEWEST_CELLS,
            may_have_headers=self._role not in (Role.MESSAGE, Role.CELLS),
        )
        return sorter.groups([line for line, _ in lines], [sender for _, sender in lines])

    def _known_layout(self, line: str) -> Recognizer | None:
        known = None if self._role is Role.CELLS else self._registry.known_layout(line)
        is_among_words = known and known.short_name == "key_value" and self._role is not Role.RECORD
        return None if is_among_words and self._leaves_pairs_to_params else known

    @cached_property
    def _leaves_pairs_to_params(self) -> bool:
        """Whether only some messages have pairs, or words come first, which a layout of pairs would pass over."""
        cells = filter(is_mostly_pairs, self._study.view.cells)
        return self._study.report.meaning != "key_value" or any(read_pairs(cell)[1] for cell in cells)

    def _by_groups(self, lines: list[tuple[str, str]]) -> Unpacking | None:
        groups, namer = self._groups(lines), Namer(self._registry, self._column.taken)
        known = known_layouts(groups, self._registry)
        patterns = pattern_entries(groups, namer, [each.name for each in known])
        if self._role is Role.RECORD:
            patterns += plain_text_entries([line for line, _ in lines], groups, namer)
        if len(known) + len(patterns) == 1 and (way := self._by_one(known, patterns, namer)):
            return way
        return self._by_layouts(known, patterns, namer) if known or patterns else None

    def _by_one(
        self, known: list[KnownLayout], patterns: list[LayoutEntry], namer: Namer
    ) -> Unpacking | None:
        """An unpacking that need not say which layout a record is in.

        A message does not get one, as it may be in no layout and must not fail for that.
        """
        if self._role is Role.RECORD and known:
            return self._column.tokenized(known[0].kind)._replace(is_safe=True)
        if known or self._role not in (Role.RECORD, Role.COLUMN):
            return None
        options = {"field": self._study.field, "pattern": patterns[0]["pattern"]}
        parts, failures = decoded(Parse.model_validate(options).decoder(), *self._column.cells)
        if failures and self._role is Role.COLUMN:
            return None
        inside, roles = self._column.level.inside(self._study), {namer.message: Role.MESSAGE}
        return Unpacking({"parse": options}, parts, inside, is_safe=True, roles=roles, failures=failures)

    def _by_layouts(self, known: list[KnownLayout], patterns: list[LayoutEntry], namer: Namer) -> Unpacking:
        roles, typed, as_text = {namer.message: Role.MESSAGE}, list[str](), list[str]()
        for each in known:
            each.rename = self._other_names(each, namer)
            roles |= roles_of(each.kind, each.named)
            as_text += text_fields(each.kind, each.named)
            typed += each.typed_names
        are_records = self._role is Role.RECORD
        own = {name for each in known for name in each.parts.names}
        mark = namer.free("layout" if are_records else f"{self._study.keys[-1]}_layout", own)
        options = self._options(mark, [each.entry for each in known] + patterns)
        parts, failures = self._decoded(Layouts.model_validate(options))
        inside = replace(self._column.level.inside(self._study), typed=typed, as_text=as_text)
        # Drift looks for renamed keys among the parts of a field that has one tokenizer.
        noted = {"tokenizer": known[0].entry["tokenizer"]} if len(known) == 1 and not patterns else {}
        is_safe = are_records or not failures
        return Unpacking({"layouts": options}, parts, inside, is_safe, noted, roles, failures, mark)

    def _other_names(self, known: KnownLayout, namer: Namer) -> dict[str, str]:
        """New names for the parts whose own names are taken: those that a pattern's fields would get."""
        names = known.parts.names
        if known.kind.prefixed:
            return {name: namer.free(f"{self._study.keys[-1]}_{name}") for name in names}
        wanted = {
            name: namer.message if name == "message" else name for name in names if name in self._column.taken
        }
        return {name: namer.free(other, names) for name, other in wanted.items()}

    def _options(self, mark: str, entries: list[LayoutEntry]) -> dict[str, Any]:
        options: dict[str, Any] = {"field": self._study.field, "layouts": entries}
        if any("sender" in entry for entry in entries):
            options["by"] = _SENDER
        if mark != "layout":
            options["as"] = mark
        return options if self._role is Role.RECORD else options | {"others": "keep"}

    def _decoded(self, step: Layouts) -> tuple[ColumnStore, dict[str, str]]:
        decode, (rows, values) = step.decoder(self._column.environment), self._column.cells
        senders = map(self._senders.get, rows)
        return decoded(lambda value: decode(value, next(senders)), rows, values)


def _senders_beside(column: TextColumn) -> dict[int, str]:
    """The program that the envelope of each row names."""
    if _SENDER not in column.siblings.names or column.level.prefix:
        return {}
    rows, names = column.siblings.column(_SENDER)
    return {row: name for row, name in zip(rows, names, strict=True) if isinstance(name, str)}
