"""Studying the columns that stand side by side, as a meaning can depend on the neighbours."""

import re
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from functools import partial

from agent.schema.paths import Key, path_text
from agent.scrutinizer.columns.meanings import Faults, find_matches, find_meaning
from agent.scrutinizer.columns.mentions import mentioned_in
from agent.scrutinizer.columns.splits import find_splits
from agent.scrutinizer.columns.store import Cells, ColumnStore
from agent.scrutinizer.columns.study import Study
from agent.scrutinizer.columns.types.measures import allow_fractions
from agent.scrutinizer.columns.types.neighbours import evident_answer, offer_year_first
from agent.scrutinizer.options import Answers
from agent.sdk import Column
from agent.validation import DayZero
from agent.values.numeric.numbers import NUMBERS
from agent.values.text.syntax import RESCALED

EACH_ITEM = "[*]"  # the name of the one column inside a list of plain values

_NEARLY_ALL = 0.9  # of the records must have an object, for its fields to be expected wherever it stands


@dataclass(frozen=True)
class Level:
    """Where a set of sibling columns stands."""

    total: int
    textual: bool
    keys: tuple[Key, ...] = ()
    prefix: str = ""
    parents: tuple[Study, ...] = ()
    """The columns that the siblings were unpacked from, outermost first."""
    headers: Mapping[str, str] | None = None
    machine_written: bool = True
    """Whether a point in a number is a decimal point unless something shows otherwise."""
    day_zero: DayZero = 1900
    as_text: Collection[str] = ()
    typed: Collection[str] = ()
    """The columns that come with types of their own, among others that do not."""

    def is_textual(self, name: str) -> bool:
        return self.textual and name not in self.typed

    def inside(
        self, study: Study, textual: bool = True, prefix: str = "", headers: Mapping[str, str] | None = None
    ) -> "Level":
        """The level of the parts that one of the siblings is unpacked into."""
        return Level(self.total, textual, (), prefix, (*self.parents, study), headers)


def study_siblings(
    store: ColumnStore, level: Level, answers: Mapping[str, Answers], faults: Faults
) -> dict[str, Study]:
    """Each column's study, by its name in the store."""
    studies: dict[str, Study] = {}
    views: list[Column] = []
    for position, name in enumerate(store.names):
        keys = (*level.keys, None if name == EACH_ITEM and level.keys else level.prefix + name)
        told = _answers_for(keys, answers, level)
        header = (level.headers or {}).get(name, name)
        views.append(Column(header, table=views, position=position, is_a_part=bool(level.parents)))
        study = studies[name] = Study(keys, views[-1], told, level.is_textual(name), level.parents)
        rows, cells = store.column(name)
        study.examine(rows, cells, level.total)
        if not level.parents and study.report.type == "text":
            study.mentions = mentioned_in(cells, faults.registry.recognizers.values())
    _settle_by_one_another(studies, store, level)
    for study in studies.values():
        find_matches(study, faults)
    marks = set(map(_decimal_mark, studies.values()))
    point_is_decimal = "," not in marks and (level.machine_written or "." in marks)
    for name, study in studies.items():
        find_meaning(study, faults)
        find_splits(study, faults)
        _reconsider(study, partial(store.column, name), level, point_is_decimal)
        if store.size < _NEARLY_ALL * level.total or not store.is_in_every_event(name):
            study.shape["optional"] = True
    allow_fractions(list(studies.values()))
    return studies


def _answers_for(keys: tuple[Key, ...], answers: Mapping[str, Answers], level: Level) -> Answers:
    told = answers.get(path_text(keys)) or answers.get(".".join(map(str, keys))) or Answers()
    return told if told.day_zero or level.day_zero == 1900 else told.model_copy(update={"day_zero": 1904})


def _settle_by_one_another(studies: dict[str, Study], store: ColumnStore, level: Level) -> None:
    names = {study: name for name, study in studies.items()}

    def cells_of(study: Study) -> Cells:
        return store.column(names[study])

    for study in [each for each in names if each.ambiguity]:
        others = [other for other in names if other is not study]
        while answer := evident_answer(study, others, cells_of):
            study.answers = study.answers.model_copy(update=answer)
            study.examine(*cells_of(study), level.total)
        offer_year_first(study, others, cells_of)


def _reconsider(study: Study, cells: Callable[[], Cells], level: Level, point_is_decimal: bool) -> None:
    """Read the column again if its meaning or its neighbours settle what its own values could not."""
    keeps_text = (study.meaning and study.meaning.keeps_text) or _cannot_be_cast(study, level)
    is_code = bool(keeps_text and study.reading and not study.answers.type)
    has_a_decimal_point = point_is_decimal or study.report.meaning in ("latitude", "longitude")
    if is_code or (study.asks_about_its_point and has_a_decimal_point):
        found = {key: getattr(study.report, key) for key in ("matches", "meaning", "splits")}
        study.answers = study.answers.model_copy(update={"decimal": "."})
        study.examine(*cells(), level.total, as_written=is_code)
        study.report = study.report.model_copy(update=found)


def _cannot_be_cast(study: Study, level: Level) -> bool:
    """Whether the column must stay as written.

    A program's 12ms may be 1.5s next, and the items of a list have no place for their flags.
    """
    if study.keys[-1] in level.as_text and (study.report.type in NUMBERS or not level.textual):
        return True
    options = study.reading.options if study.reading else {}
    is_rescaled = level.machine_written and re.fullmatch(RESCALED, options.get("unit", ""))
    return bool(is_rescaled) or ("flags" in options and None in study.keys)


def _decimal_mark(study: Study) -> str | None:
    """The decimal mark that this column proves, if it proves one."""
    reading = study.reading
    if reading is None or reading.type != "decimal" or reading.ambiguity:
        return None
    return str(reading.options.get("decimal", "."))
