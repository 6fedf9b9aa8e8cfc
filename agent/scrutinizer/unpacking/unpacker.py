"""How one column of text could be taken apart: by a tokenizer, as a log line, or by a split."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from itertools import count
from typing import Any

from agent.errors import Misfit, PluginError
from agent.formats.logs.layout import find_layout
from agent.pipeline import Environment
from agent.pipeline.steps.unpack import Decode, Parse, Split, guarded
from agent.plugins.blame import class_name
from agent.scrutinizer.columns.meanings import Faults
from agent.scrutinizer.columns.siblings import Level, study_siblings
from agent.scrutinizer.columns.splits import is_better_in_parts, worth_trying
from agent.scrutinizer.columns.store import Cells, ColumnStore
from agent.scrutinizer.columns.study import Study
from agent.scrutinizer.report import Choice, Question
from agent.scrutinizer.unpacking.loglines import patterns_for
from agent.sdk import FieldTokenizer
from agent.values.words import spread

_CHUNK = 2000  # values that are unpacked before their parts are packed away
_LAYOUT_LINES = 2000
_TRIAL_VALUES = 100
_LOG_LINE_SHARE = 0.9  # of the cells, for a column of text to be parsed as log lines


@dataclass(frozen=True)
class Unpacking:
    step: dict[str, Any]
    parts: ColumnStore
    level: Level
    is_safe: bool
    """Whether to apply it unasked."""
    noted: dict[str, str] = field(default_factory=dict)
    """For the column's entry in the shape."""


@dataclass
class Unpacker:
    environment: Environment
    faults: Faults
    log_field: str | None
    """The field that is a whole log record. Its lines may fail, where a cell's may not."""
    asked_for: list[str]
    """The ids of the suggestions that the user has switched on."""
    taken: set[str] = field(default_factory=set)
    """The names at the top of the event, with those that unpacking has added."""
    questions: list[Question] = field(default_factory=list)

    def propose(self, study: Study, cells: Callable[[], Cells], level: Level) -> Unpacking | None:
        if study.answers.unpack == "none" or study.answers.type:
            return None
        if tokenizer := self._tokenizer(study):
            return self._tokenize(study, tokenizer, cells(), level)
        if study.field == self.log_field or _holds_log_lines(study):
            return self._parse(study, cells(), level)
        split = worth_trying(study, self.faults)
        return self._split(study, split.name, split.count, cells(), level) if split else None

    def _tokenizer(self, study: Study) -> type[FieldTokenizer] | None:
        registry, ways = self.environment.registry, {}
        if study.answers.unpack:
            return registry.tokenizer(study.answers.unpack)
        if study.meaning:
            with self.faults.guarding(study.meaning, study):
                ways = {
                    label: registry.tokenizer(way)
                    for label, way in study.meaning.tokenizers(study.view).items()
                }
        if len(ways) > 1:
            self.questions.append(_which_way(study, ways))
        return next(iter(ways.values())) if len(ways) == 1 else None

    def _tokenize(self, study: Study, kind: type[FieldTokenizer], cells: Cells, level: Level) -> Unpacking:
        self.environment.registry.announce(f"the tokenizer {class_name(kind)}")
        try:
            parts, failures = _decoded(guarded(kind), *cells)
        except PluginError as error:
            parts, failures = ColumnStore(), error.problems
        is_safe = not failures or study.field == self.log_field or bool(study.answers.unpack)
        if not is_safe:
            self.faults.warnings[study] = (
                f"{study.field} is not unpacked, as {len(failures)} values fail: {failures[0]}"
            )
        prefix = self._prefix(study, parts.names, always=kind.prefixed)
        prefixed = {"prefix": prefix} if prefix else {}
        step = {"tokenizer enricher": {"tokenizers": {study.field: class_name(kind)}} | prefixed}
        inside = level.inside(study, not kind.typed, prefix)
        return Unpacking(step, parts, inside, is_safe, {"tokenizer": class_name(kind)} | prefixed)

    def _parse(self, study: Study, cells: Cells, level: Level) -> Unpacking | None:
        lines = [value for value in cells[1] if isinstance(value, str)]
        layout = find_layout(spread(lines, _LAYOUT_LINES))
        patterns = layout and patterns_for(layout, lines, self.environment.registry, self.taken.__contains__)
        if not patterns:
            return None
        options = {"field": study.field, "pattern": patterns[0] if len(patterns) == 1 else patterns}
        parts, failures = _decoded(Parse.model_validate(options).decoder(), *cells)
        return Unpacking(
            {"parse": options}, parts, level.inside(study), study.field == self.log_field or not failures
        )

    def _split(self, study: Study, counter: str, size: int, cells: Cells, level: Level) -> Unpacking | None:
        numbers = [str(number) for number in range(1, size + 1)]
        names = [self._prefix(study, numbers, always=True) + number for number in numbers]
        options = {"field": study.field, "counter": counter, "into": names}
        decode = Split.model_validate(options).decoder(self.environment)
        inside = level.inside(study, headers=dict.fromkeys(names, ""))
        self.environment.registry.announce_plugin(self.environment.registry.split_counter(counter))
        # A few values show whether the parts are worth having, before all of them are split.
        trial, _ = _decoded(decode, spread(cells[0], _TRIAL_VALUES), spread(cells[1], _TRIAL_VALUES))
        is_better = is_better_in_parts(study, list(study_siblings(trial, inside, {}, self.faults).values()))
        if not (is_better or f"unpack:{study.field}" in self.asked_for):
            by_blanks = counter in ("space", "whitespace")
            return None if by_blanks else Unpacking({"split": options}, trial, inside, is_safe=False)
        parts, failures = _decoded(decode, *cells)
        is_steady = not failures and all(
            2 * len(parts.column(name)[1]) >= len(cells[1]) for name in parts.names
        )
        return Unpacking({"split": options}, parts, inside, is_steady)

    def _prefix(self, study: Study, names: list[str], always: bool) -> str:
        stem = "_".join(map(str, study.keys))
        prefixes = (stem + "_" * length if length else "" for length in count(int(always)))
        return next(prefix for prefix in prefixes if self.taken.isdisjoint(prefix + name for name in names))


def _holds_log_lines(study: Study) -> bool:
    """Cells that open with a time or a level. Prose that only mentions one is left whole."""
    cells = list(study.view.cells)
    if study.meaning or study.reading or len(cells) < 2 or not all(" " in cell for cell in cells[:5]):
        return False
    layout = find_layout(cells)
    if layout is None or layout.message_at is not None or not layout.through("time", "level"):
        return False
    return layout.share > _LOG_LINE_SHARE and (
        layout.parts[0].anchor is not None or not layout.parts[0].is_field
    )


def _decoded(decode: Decode, rows: Sequence[int], values: list[Any]) -> tuple[ColumnStore, list[str]]:
    """The parts of every value, and why some values gave none."""
    store, failures = ColumnStore(), []
    for start in range(0, len(values), _CHUNK):
        found_rows, found = [], []
        for row, value in zip(rows[start : start + _CHUNK], values[start : start + _CHUNK], strict=True):
            try:
                if entries := decode(value):
                    found_rows.append(row)
                    found.append(entries)
            except Misfit as misfit:
                failures.append(str(misfit))
        store.add(found_rows, found)
    return store, failures


def _which_way(study: Study, ways: dict[str, type[FieldTokenizer]]) -> Question:
    example = study.view.cells[0]

    def choice(label: str, kind: type[FieldTokenizer]) -> Choice:
        try:
            parts = ", ".join(f"{name} {value}" for name, value in (guarded(kind)(example) or {}).items())
        except (Misfit, PluginError):
            parts = "not this value"
        return Choice(label=f"{label}: {parts}", query={f"unpack.{study.field}": class_name(kind)})

    text = f"How is {example} in {study.field} to be read?"
    return Question(column=study.report.name, text=text, choices=[choice(*way) for way in ways.items()])
