"""Edits to the steps that convert. Unless the user says otherwise, they only widen what is accepted."""

from typing import Any, NamedTuple

from agent.drift.answers import DriftAnswers
from agent.drift.report import Retyped
from agent.drift.revision import Edit, Revision
from agent.drift.studies import study_values
from agent.errors import Misfit, attempt
from agent.pipeline.abilities import Converts, FieldReading, Renames, WantsText
from agent.pipeline.step import Entry
from agent.scrutinizer.columns.study import Study
from agent.scrutinizer.columns.types.reading import as_query
from agent.scrutinizer.columns.values import TIMES
from agent.scrutinizer.options import Answers, Options
from agent.scrutinizer.report import Choice
from agent.scrutinizer.suggesting.suggestions import conversion
from agent.values.names.words import counted
from agent.values.numeric.numbers import NUMBERS

LATEST = 10  # records, so that a change that has just begun is not lost among the older ones
_STRAYS = Choice(label="They are strays, and go on failing", query={})


class Conversion(NamedTuple):
    place: int
    step: Converts
    reading: FieldReading

    def misfits(self, values: list[Any]) -> list[Any]:
        return [value for value in values if attempt(self.reading.read, value) is Misfit]

    def has_become_text(self, values: list[Any]) -> bool:
        """A spreadsheet's `#VALUE!` is a gap, not text. Dates are never let go unasked, as they would be misread."""
        words = [value for value in self.misfits(values[-LATEST:]) if not str(value).startswith("#")]
        return len(words) == LATEST and self.reading.type not in TIMES


class Conversions:
    def __init__(self, revision: Revision, answers: DriftAnswers) -> None:
        self._revision, self._answers = revision, answers
        self._environment = revision.pipeline.environment
        self.by_field: dict[str, Conversion] = {}
        """The conversions, by the name that each field has before any step renames it."""
        first_names: dict[str, str] = {}
        for place, step in enumerate(revision.pipeline.steps):
            if isinstance(step, Renames):
                first_names |= {new: first_names.get(old, old) for new, old in step.renames.items()}
            if isinstance(step, Converts) and (reading := revision.pipeline.field_reading(place)):
                name = first_names.get(reading.address, reading.address)
                self.by_field[name] = Conversion(place, step, reading)

    def for_new(self, study: Study) -> list[Entry] | None:
        """The steps for a new field, or None if it needs an answer.

        Of a typed source's text, only times are converted.
        """
        source = self._revision.pipeline.document.source
        if study.field in self.by_field or not (study.report.type in TIMES or (source and not source.typed)):
            return []
        if any(step.wants_as_written(study.field) for step in self._revision.pipeline.steps_that(WantsText)):
            return []
        if choices := _choices(study.field, study):
            self._ask(study.field, f"How is the new field {study.field} to be read?", choices)
            return None
        return [entry] if (entry := _safe_step(study)) else []

    def mend(self, name: str, values: list[Any], shape: dict[str, Any]) -> Retyped | None:
        """Edit the field's conversion if some values fail it, or else ask; and say what changed."""
        known = self.by_field[name]
        failing = known.misfits(values)
        if not failing:
            return None
        told = self._answers.columns.get(name, Answers())
        answers = Answers(**known.reading.answers | told.model_dump(exclude_none=True))
        with_any_mark = answers.model_copy(update={"decimal": told.decimal})
        study = study_values(failing, with_any_mark, self._environment)
        entry = (
            self._widened(known, values, answers)
            or self._widened(known, failing, answers, allows_strays=bool(told.year))
            or (self._replaced(known, study) if told.model_fields_set else None)
        )
        now = self._reading_after(known, entry).type if entry else study.report.type
        if entry or (now == "text" and (told.type or known.has_become_text(values))):
            text = f"Read {name} in its new form" if now == known.reading.type else f"Read {name} as {now}"
            edit = Edit(name, text, steps={known.place: entry}, shape={name: shape})
            self._revision.edits.append(edit)
        else:
            self._ask_about(name, failing, study, answers)
        return Retyped(field=name, was=known.reading.type, now=now, count=len(failing), revised=False)

    def _widened(
        self, known: Conversion, values: list[Any], answers: Answers, allows_strays: bool = False
    ) -> Entry | None:
        """The step, if it can be made to take these values as well as those that it did."""
        entry, taken = self._widened_for_some(known, values, answers)
        return entry if allows_strays or taken == len(values) else None

    def _widened_for_some(
        self, known: Conversion, values: list[Any], answers: Answers
    ) -> tuple[Entry | None, int]:
        """The step, if it can be made to take any of these values as well; and how many it then takes."""
        suggested = _safe_step(study_values(values, answers, self._environment)).get(known.step.kind)
        if not (changes := suggested and known.step.widened(suggested)):
            return None, 0
        entry = {kind: options | changes for kind, options in self._revision.entries[known.place].items()}
        wider = known._replace(reading=self._reading_after(known, entry))
        taken = len(values) - len(wider.misfits(values))
        return entry if taken else None, taken

    def _ask_about(self, name: str, failing: list[Any], study: Study, answers: Answers) -> None:
        known, years = self.by_field[name], _years_in_question(study)
        text = f"{name} has {counted(len(failing), 'value')} that its {known.step.kind} cannot take. What are they?"
        if not years:
            self._ask(name, text, _choices(name, study) or _instead(name, study, known))
        elif working := self._years_that_work(known, failing, answers, years):
            labels = {"arrival": "The year in which each arrives"}
            choices = [Choice(label=labels.get(year, year), query={f"year.{name}": year}) for year in working]
            self._ask(name, f"{name} now has dates with no year. Which year are they in?", choices)
        else:
            self._ask(name, text, [_STRAYS])

    def _years_that_work(
        self, known: Conversion, failing: list[Any], answers: Answers, years: list[int | str]
    ) -> list[str]:
        """Not every year has 29 February, and no date arrives early."""
        taken = {
            str(year): self._widened_for_some(known, failing, answers.model_copy(update={"year": year}))[1]
            for year in years
        }
        return [year for year, count in taken.items() if count == max(1, *taken.values())]

    def _replaced(self, known: Conversion, study: Study) -> Entry | None:
        suggested = _safe_step(study).get(known.step.kind)
        return suggested and {known.step.kind: suggested | {"field": known.reading.address}}

    def _reading_after(self, known: Conversion, entry: Entry) -> FieldReading:
        schema = self._revision.pipeline.schemas[known.place]
        return known.step.model_validate(entry[known.step.kind]).field_reading(schema) or known.reading

    def _ask(self, name: str, text: str, choices: list[Choice]) -> None:
        as_text = Choice(label="Keep the field as text", query={f"type.{name}": "text"})
        self._revision.ask(name, text, [*choices, as_text])


def _choices(name: str, study: Study) -> list[Choice]:
    """The choices of the scrutinizer's question, with other labels, as its own show values."""
    choices = []
    for answer in study.reading.open_answers if study.reading else ():
        label = ", ".join(f"{option} {value!r}" for option, value in answer.items())
        choices.append(Choice(label=label, query=as_query(answer, name)))
    return choices


def _years_in_question(study: Study) -> list[int | str]:
    answers = study.reading.open_answers if study.reading else []
    return [answer["year"] for answer in answers if "year" in answer]


def _instead(name: str, study: Study, known: Conversion) -> list[Choice]:
    """The choices for failing values that leave no question of their own."""
    choices = [_STRAYS]
    if study.report.type in TIMES and study.report.format:
        label = f"The feed now has the format {study.report.format}"
        choices.append(Choice(label=label, query={f"format.{name}": study.report.format}))
    if study.reading and study.report.type in NUMBERS and known.reading.type in NUMBERS:
        mark = study.reading.options.get("decimal", ".")
        label = f"The feed now has the decimal mark {mark!r}"
        choices.append(Choice(label=label, query={f"decimal.{name}": mark}))
    return choices


def _safe_step(study: Study) -> Entry:
    suggestion = conversion(study, Options())
    return suggestion.step if suggestion and suggestion.applied else {}
