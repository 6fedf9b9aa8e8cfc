"""How one column of text could be taken apart: by a tokenizer, as a log line, or by a split."""

from dataclasses import dataclass, field

from agent.errors import Misfit, PluginError
from agent.formats.logs.layout import find_layout
from agent.pipeline import Environment
from agent.pipeline.steps.unpack import Split, guarded
from agent.plugins.blame import class_name
from agent.scrutinizer.columns.meanings import Faults
from agent.scrutinizer.columns.siblings import study_siblings
from agent.scrutinizer.columns.splits import BY_BLANKS, is_better_in_parts, worth_trying
from agent.scrutinizer.columns.study import Study
from agent.scrutinizer.report import Choice, Question, SplitReport
from agent.scrutinizer.unpacking.logs import LogColumn
from agent.scrutinizer.unpacking.parts import Role, TextColumn, Unpacking, decoded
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
    questions: list[Question] = field(default_factory=list)

    def propose(self, column: TextColumn) -> Unpacking | None:
        study = column.study
        if study.answers.unpack == "none" or study.answers.type:
            return None
        if study.answers.unpack:
            kind = self.environment.registry.tokenizer(study.answers.unpack)
            return column.tokenized(kind)._replace(is_safe=True)
        if self.roles.get(study.field) in (None, Role.MESSAGE) and _holds_log_lines(study):
            self.roles[study.field] = Role.COLUMN
        role, tokenizer = self.roles.get(study.field), self._tokenizer(study)
        if role and (way := LogColumn(column, role).unpacking(tokenizer)):
            return way
        if tokenizer:
            return self._tokenize(column, tokenizer)
        split = None if role is Role.RECORD else worth_trying(study, self.faults)
        return self._split(column, split) if split else None

    def _tokenizer(self, study: Study) -> type[FieldTokenizer] | None:
        """The tokenizer of the column's meaning. If that has several, the report asks."""
        registry, ways = self.environment.registry, {}
        if study.meaning:
            with self.faults.guarding(study.meaning, study):
                named = study.meaning.tokenizers(study.view)
                ways = {label: registry.tokenizer(name) for label, name in named.items()}
        if len(ways) > 1:
            self.questions.append(_which_way(study, ways))
        return next(iter(ways.values())) if len(ways) == 1 else None

    def _tokenize(self, column: TextColumn, kind: type[FieldTokenizer]) -> Unpacking:
        study = column.study
        if kind.on_request and f"unpack:{study.field}" not in self.asked_for:
            return column.offered(kind)
        way = column.tokenized(kind)
        if self.roles.get(study.field) is Role.RECORD:
            return way._replace(is_safe=True)
        if way.failures:
            reason = next(iter(way.failures.values()))
            self.faults.warnings[study] = (
                f"{study.field} is not unpacked, as {len(way.failures)} values fail: {reason}"
            )
        return way

    def _split(self, column: TextColumn, split: SplitReport) -> Unpacking | None:
        study, registry, (rows, texts) = column.study, self.environment.registry, column.cells
        numbers = [str(number) for number in range(1, split.count + 1)]
        names = [column.free_prefix(numbers, always=True) + number for number in numbers]
        options = {"field": study.field, "counter": split.name, "into": names}
        decode = Split.model_validate(options).decoder(self.environment)
        inside = column.level.inside(study, headers=dict.fromkeys(names, ""))
        registry.announce_plugin(registry.split_counter(split.name))
        # A few values show whether the parts are worth having, before all of them are split.
        trial, _ = decoded(decode, spread(rows, _TRIAL_VALUES), spread(texts, _TRIAL_VALUES))
        is_better = is_better_in_parts(study, list(study_siblings(trial, inside, {}, self.faults).values()))
        if not (is_better or f"unpack:{study.field}" in self.asked_for):
            offer = Unpacking({"split": options}, trial, inside, is_safe=False)
            return None if split.name in BY_BLANKS else offer
        parts, failures = decoded(decode, rows, texts)
        are_mostly_filled = all(2 * len(parts.column(name)[1]) >= len(texts) for name in parts.names)
        return Unpacking({"split": options}, parts, inside, is_safe=are_mostly_filled and not failures)


def _holds_log_lines(study: Study) -> bool:
    """Whether the cells open with a time or a level. Prose that only mentions one is left whole."""
    cells = list(study.view.cells)
    if study.meaning or study.reading or len(cells) < 2 or not all(" " in cell for cell in cells[:5]):
        return False
    layout = find_layout(cells)
    if layout is None or layout.message_at is not None or not layout.through("time", "level"):
        return False
    opens_with_a_header = layout.parts[0].anchor is not None or not layout.parts[0].is_field
    return layout.share > _LOG_LINE_SHARE and opens_with_a_header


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
