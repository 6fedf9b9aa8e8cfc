"""Studying the columns of a sample, then the columns inside them, and so on down."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from agent.errors import Misfit, PluginError
from agent.pipeline import Environment
from agent.pipeline.fields import Key
from agent.pipeline.steps.unpack import Decode, Parse, Split, guarded
from agent.plugins.blame import class_name
from agent.scrutinizer.loglines import patterns_for
from agent.scrutinizer.meanings import Faults, find_matches, find_meaning
from agent.scrutinizer.options import Answers, Options
from agent.scrutinizer.report import Choice, Question, Suggestion
from agent.scrutinizer.splits import find_splits, is_better_in_parts, worth_trying
from agent.scrutinizer.store import ColumnStore
from agent.scrutinizer.study import Study
from agent.sdk import Column
from agent.sources.cells import is_figure
from agent.sources.layout import find_layout
from agent.values.words import spread

_CHUNK = 2000
_MAX_NESTING = 12


@dataclass(frozen=True)
class Level:
    """Where a set of sibling columns stands."""

    total: int
    textual: bool
    keys: tuple[Key, ...] = ()
    prefix: str = ""
    parents: tuple[Study, ...] = ()
    """The columns that these were unpacked from, outermost first."""
    machine_written: bool = True
    """Whether a point in a number is surely a decimal point."""


class Explorer:
    def __init__(self, environment: Environment, options: Options, log_field: str | None = None) -> None:
        self.environment, self.options = environment, options
        self.faults = Faults(environment.registry)
        self.questions: list[Question] = []
        self.taken: set[str] = set()
        """The names at the top of the event, with those that unpacking adds."""
        self.log_field = log_field
        self._room = 2 * environment.limits.max_columns

    def explore(self, store: ColumnStore, level: Level, headers: dict[str, str] | None = None) -> list[Study]:
        studies = self._study(store, level, headers)
        self._descend(studies, store, level)
        return studies

    def _study(self, store: ColumnStore, level: Level, headers: dict[str, str] | None = None) -> list[Study]:
        studies = []
        views: list[Column] = []
        for position, name in enumerate(store.names):
            view = Column((headers or {}).get(name, name), table=views, position=position)
            study = Study(
                (*level.keys, level.prefix + name if name != "[*]" else None), view, Answers(), level.textual
            )
            answers = self.options.answers
            study.answers = (
                answers.get(study.field) or answers.get(".".join(map(str, study.keys))) or study.answers
            )
            study.unpacked_from = list(level.parents)
            study.examine(*store.column(name), level.total)
            views.append(view)
            studies.append(study)
            find_matches(study, self.faults)
        marks = set(map(_decimal_mark, studies))
        point_is_decimal = "," not in marks and (level.machine_written or "." in marks)
        for study, name in zip(studies, store.names, strict=True):
            find_meaning(study, self.faults)
            find_splits(study, self.faults)
            if study.meaning and study.meaning.keeps_text and study.reading and not study.answers.type:
                _examine_again(study, store, name, level, as_written=True)
            elif study.lone_point and (point_is_decimal or study.report.meaning in ("latitude", "longitude")):
                study.answers = study.answers.model_copy(update={"decimal": "."})
                _examine_again(study, store, name, level)
        return studies

    def _descend(self, studies: list[Study], store: ColumnStore, level: Level) -> None:
        self._room -= len(studies)
        if not level.keys:
            self.taken |= {str(study.keys[0]) for study in studies}
        for study, name in zip(studies, store.names, strict=True):
            if study.report.type in ("object", "list"):
                self._open(study, *store.column(name), level)
            elif (
                study.report.type == "text"
                and None not in study.keys
                and len(level.parents) < self.options.settings.depth
            ):
                self._unpack(study, store, name, level)

    def _open(self, study: Study, rows: Sequence[int], values: list[Any], level: Level) -> None:
        """The members of objects, or the items of lists."""
        if study.report.type == "list":
            items = [
                (row, item)
                for row, value in zip(rows, values, strict=True)
                if isinstance(value, list)
                for item in value
            ]
            objects = all(isinstance(item, dict) for _, item in items)
            pairs = items if objects else [(row, {"[*]": item}) for row, item in items]
            keys = (*study.keys, None) if objects else study.keys
        else:
            pairs = [(row, value) for row, value in zip(rows, values, strict=True) if isinstance(value, dict)]
            keys = study.keys
        inner = ColumnStore()
        inner.add([row for row, _ in pairs], [value for _, value in pairs])
        # Keys such as addresses or dates are data, not names, and must stay out of the pipeline's shape.
        is_map = any(is_figure(name) and not name.isdigit() and not name.isalpha() for name in inner.names)
        if not is_map and len(keys) < _MAX_NESTING and self._has_room(study, inner):
            total = len(pairs) if study.report.type == "list" else level.total
            study.parts = self.explore(inner, Level(total, level.textual, keys, parents=level.parents))

    def _has_room(self, study: Study, inner: ColumnStore) -> bool:
        if len(inner.names) > min(self._room, self.environment.limits.max_columns):
            self.faults.warnings[study] = (
                f"The {len(inner.names)} fields inside {study.field} were not studied; they pass through as they are."
            )
            return False
        return True

    def _unpack(self, study: Study, store: ColumnStore, name: str, level: Level) -> None:
        if study.answers.unpack == "none" or study.answers.type:
            return
        if tokenizer := self._tokenizer(study):
            self._tokenize(study, tokenizer, *store.column(name), level)
        elif not self._parse(study, store, name, level) and (split := worth_trying(study, self.faults)):
            self._split(study, split.name, split.count, *store.column(name), level)

    def _tokenizer(self, study: Study) -> Any:
        if study.answers.unpack:
            return self.environment.registry.tokenizer(study.answers.unpack)
        ways = {}
        if study.meaning:
            with self.faults.guarding(study.meaning, study):
                ways = {
                    label: self.environment.registry.tokenizer(way)
                    for label, way in study.meaning.tokenizers(study.view).items()
                }
        if len(ways) > 1:
            example = study.view.cells[0]
            choices = [
                Choice(
                    label=f"{label}: {_shown_parts(kind, example)}",
                    query={f"unpack.{study.field}": class_name(kind)},
                )
                for label, kind in ways.items()
            ]
            self.questions.append(
                Question(
                    column=study.report.name,
                    text=f"How is {example} in {study.field} to be read?",
                    choices=choices,
                )
            )
        return next(iter(ways.values())) if len(ways) == 1 else None

    def _tokenize(
        self, study: Study, kind: Any, rows: Sequence[int], values: list[Any], level: Level
    ) -> None:
        self.environment.registry.announce(f"the tokenizer {class_name(kind)}")
        try:
            inner, failures = _decoded(guarded(kind), rows, values)
        except PluginError as error:
            inner, failures = ColumnStore(), error.problems
        if failures and study.field != self.log_field:
            self.faults.warnings[study] = (
                f"{study.field} is not unpacked by default, as {len(failures)} of its values fail: {failures[0]}"
            )
        prefix = self._prefix(study, inner.names, always=kind.prefixed)
        step = {
            "tokenizer enricher": {"tokenizers": {study.field: class_name(kind)}}
            | ({"prefix": prefix} if prefix else {})
        }
        applied = not failures or study.field == self.log_field or bool(study.answers.unpack)
        self._adopt(
            study,
            inner,
            Level(level.total, not kind.typed, (), prefix, (*level.parents, study)),
            step,
            applied,
        )

    def _parse(self, study: Study, store: ColumnStore, name: str, level: Level) -> bool:
        """A log line of unknown layout, as a whole record or inside a cell."""
        is_record, cells = study.field == self.log_field, study.view.cells
        if not is_record and (
            study.meaning or study.reading or len(cells) < 2 or not all(" " in cell for cell in cells[:5])
        ):
            return False
        if not is_record and not (
            (layout := find_layout(list(cells))) and layout.share > 0.9 and layout.parts[0].kind != "name"
        ):
            return False
        rows, values = store.column(name)
        lines = [value for value in values if isinstance(value, str)]
        layout = find_layout(spread(lines, 2000))
        if layout is None or not (
            is_record or (layout.message_at is None and layout.through("time", "level"))
        ):
            return False
        patterns = patterns_for(layout, lines, self.environment.registry, self.taken.__contains__)
        if not patterns:
            return False
        options = {"field": study.field, "pattern": patterns[0] if len(patterns) == 1 else patterns}
        inner, failures = _decoded(Parse.model_validate(options).decoder(), rows, values)
        self._adopt(
            study,
            inner,
            Level(level.total, True, parents=(*level.parents, study)),
            {"parse": options},
            is_record or not failures,
        )
        return True

    def _split(
        self, study: Study, counter: str, count: int, rows: Sequence[int], values: list[Any], level: Level
    ) -> None:
        prefix = self._prefix(study, [str(number) for number in range(1, count + 1)], always=True)
        options = {
            "field": study.field,
            "counter": counter,
            "into": [f"{prefix}{number}" for number in range(1, count + 1)],
        }
        decode = Split.model_validate(options).decoder(self.environment)
        inner_level = Level(level.total, True, parents=(*level.parents, study))
        self.environment.registry.announce_plugin(self.environment.registry.split_counter(counter))
        # A few values show whether the parts are worth having, before all of them are split.
        trial, _ = _decoded(decode, spread(rows, 100), spread(values, 100))
        if wanted := is_better_in_parts(
            study, self._study(trial, inner_level, dict.fromkeys(trial.names, ""))
        ):
            inner, failures = _decoded(decode, rows, values)
            steady = not failures and all(
                len(inner.column(name)[1]) >= 0.5 * len(values) for name in inner.names
            )
            self._adopt(study, inner, inner_level, {"split": options}, steady, dict.fromkeys(inner.names, ""))
        if not wanted and counter not in ("space", "whitespace"):
            self._offer(study, f"Split {study.field} into {count} parts", {"split": options}, False)

    def _prefix(self, study: Study, names: list[str], always: bool) -> str:
        stem = "_".join(map(str, study.keys))
        prefixes = _prefixes(stem, always)
        return next(prefix for prefix in prefixes if self.taken.isdisjoint(prefix + name for name in names))

    def _offer(self, study: Study, text: str, step: dict[str, Any], by_default: bool) -> bool:
        study.unpacking = suggest(f"unpack:{study.field}", text, step, by_default, self.options)
        return study.unpacking.applied

    def _adopt(
        self,
        study: Study,
        inner: ColumnStore,
        level: Level,
        step: dict[str, Any],
        by_default: bool,
        headers: dict[str, str] | None = None,
    ) -> None:
        if not inner.names or not self._has_room(study, inner):
            return
        names = [level.prefix + name for name in inner.names]
        listed = ", ".join(names[:6]) + (f" and {len(names) - 6} more" if len(names) > 6 else "")
        study.parts = self._study(inner, level, headers)
        if self._offer(study, f"Unpack {study.field} into {listed}", step, by_default):
            self._descend(study.parts, inner, level)


def suggest(name: str, text: str, step: dict[str, Any], by_default: bool, options: Options) -> Suggestion:
    applied = name not in options.settings.skip and (by_default or name in options.settings.apply)
    return Suggestion.model_construct(id=name, text=text, step=step, applied=applied)


def _prefixes(stem: str, always: bool) -> Iterator[str]:
    if not always:
        yield ""
    while True:
        stem += "_"
        yield stem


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


def _shown_parts(kind: Any, example: str) -> str:
    try:
        return ", ".join(f"{name} {value}" for name, value in (guarded(kind)(example) or {}).items())
    except (Misfit, PluginError):
        return "not this value"


def _decimal_mark(study: Study) -> str | None:
    """The mark that this column proves, if it proves one."""
    reading = study.reading
    return (
        reading.options.get("decimal", ".")
        if reading and reading.type == "decimal" and not reading.doubt
        else None
    )


def _examine_again(
    study: Study, store: ColumnStore, name: str, level: Level, as_written: bool = False
) -> None:
    before = study.report
    study.examine(*store.column(name), level.total, as_written)
    study.report.matches, study.report.meaning, study.report.splits = (
        before.matches,
        before.meaning,
        before.splits,
    )
