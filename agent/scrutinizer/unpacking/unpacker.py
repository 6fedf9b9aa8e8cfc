"""How one column of text could be taken apart: by a tokenizer, as a log line, or by a split."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

from agent.errors import Misfit, PluginError
from agent.formats.logs.layout import find_layout
from agent.pipeline import Environment
from agent.pipeline.steps.unpack import Split, guarded
from agent.plugins.blame import class_name
from agent.scrutinizer.columns.meanings import Faults
from agent.scrutinizer.columns.siblings import Level, study_siblings
from agent.scrutinizer.columns.splits import is_better_in_parts, worth_trying
from agent.scrutinizer.columns.store import Cells
from agent.scrutinizer.columns.study import Study
from agent.scrutinizer.report import Choice, Question
from agent.scrutinizer.unpacking.logs import LogColumn
from agent.scrutinizer.unpacking.parts import Role, Unpacking, decoded, free_prefix, offered, tokenized
from agent.sdk import FieldTokenizer
from agent.values.names.words import spread

_TRIAL_VALUES = 100
_LOG_LINE_SHARE = 0.9  # of the cells, for a column of text to be parsed as log lines


@dataclass
class Unpacker:
    environment: Environment
    faults: Faults
    roles: dict[str, Role]
    """The fields that are known to be part of a log."""
    asked_for: list[str]
    """The ids of the suggestions that the user has switched on."""
    taken: set[str] = field(default_factory=set)
    """The names at the top of the event, with those that unpacking has added."""
    questions: list[Question] = field(default_factory=list)

    def propose(
        self, study: Study, cells: Callable[[], Cells], level: Level, senders: Callable[[], Mapping[int, str]]
    ) -> Unpacking | None:
        if study.answers.unpack == "none" or study.answers.type:
            return None
        if study.answers.unpack:
            kind = self.environment.registry.tokenizer(study.answers.unpack)
            return tokenized(study, kind, cells(), level, self.environment, self.taken)._replace(is_safe=True)
        if self.roles.get(study.field) in (None, Role.MESSAGE) and _holds_log_lines(study):
            self.roles[study.field] = Role.COLUMN
        role, tokenizer = self.roles.get(study.field), self._tokenizer(study)
        if role:
            by_row = senders() if role is Role.LINE else {}
            column = LogColumn(study, role, cells(), level, self.environment, self.taken, by_row)
            if way := column.unpacking(tokenizer):
                return way
        if tokenizer:
            return self._tokenize(study, tokenizer, cells(), level)
        split = None if role is Role.RECORD else worth_trying(study, self.faults)
        return self._split(study, split.name, split.count, cells(), level) if split else None

    def _tokenizer(self, study: Study) -> type[FieldTokenizer] | None:
        registry, ways = self.environment.registry, {}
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
        if kind.on_request and f"unpack:{study.field}" not in self.asked_for:
            return offered(study, kind, level, self.taken)
        way = tokenized(study, kind, cells, level, self.environment, self.taken)
        if self.roles.get(study.field) is Role.RECORD:
            return way._replace(is_safe=True)
        if way.failures:
            reason = next(iter(way.failures.values()))
            self.faults.warnings[study] = (
                f"{study.field} is not unpacked, as {len(way.failures)} values fail: {reason}"
            )
        return way

    def _split(self, study: Study, counter: str, size: int, cells: Cells, level: Level) -> Unpacking | None:
        numbers = [str(number) for number in range(1, size + 1)]
        names = [free_prefix(study, numbers, self.taken, always=True) + number for number in numbers]
        options = {"field": study.field, "counter": counter, "into": names}
        decode = Split.model_validate(options).decoder(self.environment)
        inside = level.inside(study, headers=dict.fromkeys(names, ""))
        self.environment.registry.announce_plugin(self.environment.registry.split_counter(counter))
        # A few values show whether the parts are worth having, before all of them are split.
        trial, _ = decoded(decode, spread(cells[0], _TRIAL_VALUES), spread(cells[1], _TRIAL_VALUES))
        is_better = is_better_in_parts(study, list(study_siblings(trial, inside, {}, self.faults).values()))
        if not (is_better or f"unpack:{study.field}" in self.asked_for):
            by_blanks = counter in ("space", "whitespace")
            return None if by_blanks else Unpacking({"split": options}, trial, inside, is_safe=False)
        parts, failures = decoded(decode, *cells)
        is_steady = not failures and all(
            2 * len(parts.column(name)[1]) >= len(cells[1]) for name in parts.names
        )
        return Unpacking({"split": options}, parts, inside, is_steady)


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
