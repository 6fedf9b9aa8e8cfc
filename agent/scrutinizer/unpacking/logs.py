"""Taking apart a column of log lines: by one tokenizer, by one layout's patterns, or by a layout for each line."""

from collections.abc import Callable, Container, Mapping
from dataclasses import dataclass, replace

from agent.formats.logs.groups import Group, Sorter
from agent.formats.logs.positional import FEWEST_CELLS
from agent.pipeline import Environment
from agent.pipeline.steps.logs.layouts import Layouts
from agent.pipeline.steps.unpack import Parse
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
    free_prefix,
    roles_of,
    text_fields,
    tokenized,
)
from agent.sdk import FieldTokenizer, Recognizer
from agent.values.words import spread

_LINES_SORTED = 1000


def senders_in(store: ColumnStore) -> dict[int, str]:
    """By row, the program that an envelope names."""
    rows, names = store.column("program") if "program" in store.names else ((), [])
    return dict(zip(rows, map(str, names), strict=True))


@dataclass
class LogColumn:
    study: Study
    role: Role
    cells: Cells
    level: Level
    environment: Environment
    taken: Container[str]

    def unpacking(
        self, tokenizer: type[FieldTokenizer] | None, senders: Callable[[], Mapping[int, str]]
    ) -> Unpacking | None:
        """`tokenizer` is that of the column's meaning."""
        if tokenizer and self.role is not Role.RECORD and not self._needs_more_than(tokenizer):
            way = tokenized(self.study, tokenizer, self.cells, self.level, self.environment, self.taken)
            if way.is_safe:
                return way
        by_row = senders() if self.role is Role.LINE else {}
        rows = zip(*self.cells, strict=True)
        lines = [(text.rstrip("\r\n"), by_row.get(row, "")) for row, text in rows if isinstance(text, str)]
        some = spread(lines, _LINES_SORTED)
        found = self._by_groups(some)
        if found and found.failures and len(lines) > len(some):  # a rare layout may have been passed over
            failing = [(text.rstrip("\r\n"), "") for text in found.failures]
            return self._by_groups(some + spread(failing, _LINES_SORTED // 4))
        return found

    def _needs_more_than(self, tokenizer: type[FieldTokenizer]) -> bool:
        """The tokenizer of pairs would drop the quoted values before them, and misread another layout."""
        cells = self.study.view.cells
        if self.role is Role.CELLS:
            return any(cell.startswith('"') for cell in cells)
        known = set(map(self.environment.registry.known_layout, cells)) - {None, self.study.meaning}
        return bool(known)

    def _groups(self, lines: list[tuple[str, str]]) -> list[Group]:
        """Each line comes with its sender."""
        sorter = Sorter(
            self._known_layout,
            are_messages=self.role is not Role.RECORD,
            fewest_cells=1 if self.role is Role.CELLS else FEWEST_CELLS,
            may_have_headers=self.role not in (Role.MESSAGE, Role.CELLS),
        )
        return sorter.groups([line for line, _ in lines if line.strip()], dict(lines))

    def _known_layout(self, line: str) -> Recognizer | None:
        """Pairs in only some messages are left to `params`."""
        known = None if self.role is Role.CELLS else self.environment.registry.known_layout(line)
        is_among_words = known and known.short_name == "key_value" and self.role is not Role.RECORD
        return None if is_among_words and known is not self.study.meaning else known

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
            each.prefix = free_prefix(self.study, each.parts.names, self.taken, always=each.kind.prefixed)
            roles |= roles_of(each.kind, each.prefix)
            as_text += text_fields(each.kind, each.prefix)
            typed += each.typed_names
        are_records = self.role is Role.RECORD
        own = {name for each in known for name in each.parts.names}
        mark = namer.free("layout" if are_records else f"{self.study.keys[-1]}_layout", own)
        options = {"field": self.study.field, "layouts": [each.entry for each in known] + patterns}
        options |= ({} if mark == "layout" else {"as": mark}) | ({} if are_records else {"others": "keep"})
        parts, failures = decoded(Layouts.model_validate(options).decoder(self.environment), *self.cells)
        inside = replace(self.level.inside(self.study), typed=typed, as_text=as_text)
        return Unpacking(
            {"layouts": options}, parts, inside, are_records or not failures, {}, roles, failures, mark
        )
