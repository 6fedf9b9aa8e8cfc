"""The fields of a sample's events, as sources for a target: their names and some of their values."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

from agent.errors import Misfit
from agent.pipeline import Outcome
from agent.pipeline.steps.mapping.rule import Rule
from agent.schema import Schema
from agent.schema.model import EMPTY
from agent.schema.names import name_key
from agent.schema.paths import path_text
from agent.scrutinizer.columns.study import Study, reachable
from agent.scrutinizer.columns.types.columntype import read_column
from agent.scrutinizer.columns.values import CONTAINERS, TIMES, Values
from agent.scrutinizer.profiles import Profile, family_of, profile_of
from agent.scrutinizer.suggesting.proof import Prover
from agent.values.jsontext import Event, as_text
from agent.values.names.words import spread, words_of
from agent.values.nulls import is_null_marker
from agent.values.numeric.numbers import NUMBERS

Keys = tuple[str, ...]

_KEPT_OF_A_FORM, _KEPT_OF_A_BATCH, _MOST_KEPT = 5, 200, 5000  # events
_VALUES_TRIED, _DEEPEST = 40, 12
_WRAPPER = re.compile(
    r"(?i)params|fields|attributes|properties|record|message|msg|log"
    r"|(?:structured|event)?_?data|(?:json|proto)?_?payload|[^@]*@.*"
)
"""Objects that only hold a record's fields, and add nothing to their names. In syslog, those have an `@`."""
_CONVERTED = (*NUMBERS, *TIMES, "boolean")
_TOLD_APART = re.compile(r"_\d+$")


@dataclass
class Collector(Prover):
    """Keeps some events from all over the sample, and a few of each form, so that no rare field is missed."""

    events: list[Event] = field(default_factory=list)
    _usual: list[Event] = field(default_factory=list)
    _forms: dict[tuple[Any, ...], int] = field(default_factory=dict)

    def note(self, outcome: Outcome, where: dict[str, str]) -> None:
        self._usual = spread(self._usual + spread(outcome.events, _KEPT_OF_A_BATCH), _MOST_KEPT)
        for event in outcome.events if len(self.events) < _MOST_KEPT else ():
            form = _form_of(event)
            self._forms[form] = self._forms.get(form, 0) + 1
            if self._forms[form] <= _KEPT_OF_A_FORM:
                self.events.append(event)

    @property
    def has_its_preview(self) -> bool:
        """Never, as every field of every batch is wanted."""
        return False

    @property
    def kept(self) -> list[Event]:
        return self.events + spread(self._usual, _KEPT_OF_A_BATCH)


def _form_of(event: Event) -> tuple[Any, ...]:
    return tuple(
        (key, _form_of(value)) if type(value) is dict else key
        for key, value in event.items()
        if value is not None
    )


class Fit(NamedTuple):
    share: float
    """The share of a source's values that a field takes."""
    type: str | None = None
    """The type that the column must be given to fit so well."""
    why_not: str = ""


@dataclass(eq=False)
class Source:
    keys: Keys
    type: str
    study: Study | None
    is_in_a_message: bool
    """Whether the source is one of a message's `params`, whose values have no steady type."""
    place: int = 0
    values: dict[int, Any] = field(default_factory=dict)
    """The source's value in each kept event that has one, by that event's place."""
    _fits: dict[tuple[str, bool], Fit] = field(default_factory=dict)

    @cached_property
    def address(self) -> str:
        return path_text(self.keys)

    @property
    def meaning(self) -> str | None:
        return self.study.report.meaning if self.study else None

    @property
    def is_in_doubt(self) -> bool:
        """Whether the source's values stay as written until a question is answered."""
        return bool(self.study and self.study.ambiguity)

    @property
    def unit(self) -> str | None:
        """The unit that the column's cast takes off its numbers."""
        return self.study.reading.options.get("unit") if self.study and self.study.reading else None

    @property
    def parents(self) -> list[str]:
        """The fields that the source was unpacked from."""
        return [each.field for each in self.study.unpacked_from] if self.study else []

    @cached_property
    def names(self) -> Keys:
        """The names, from the outermost to the source's own.

        `params.user`, `msg_user` and `user_2` have just `user`.
        """
        names, parents = list(self.keys), self.study.unpacked_from if self.study else ()
        if parents or self.is_in_a_message:
            names[0] = _TOLD_APART.sub("", names[0])
        elif self.study and len(names) == 1 and self.study.view.header:
            names = [self.study.view.header]  # as it was written, which two columns may share
        if parents and names[0].startswith(stem := "_".join(map(str, parents[-1].keys)) + "_"):
            names[:1] = [stem[:-1], names[0].removeprefix(stem)]
        while len(names) > 1 and _WRAPPER.fullmatch(names[0]):
            del names[0]
        return tuple(names)

    @cached_property
    def name(self) -> str:
        return " ".join(self.names)

    @cached_property
    def endings(self) -> list[str]:
        """The keys of the name without the objects around it, as long as two words are left to say what it is."""
        shorter = (" ".join(self.names[start:]) for start in range(1, len(self.names)))
        return [name_key(name) for name in shorter if len(words_of(name)) > 1]

    @cached_property
    def distinct(self) -> list[Any]:
        """Some of the source's distinct values, without null markers."""
        by_text = {as_text(value): value for value in self.values.values()}
        return spread([value for text, value in by_text.items() if not is_null_marker(text)], _VALUES_TRIED)

    @cached_property
    def profile(self) -> Profile:
        return profile_of(self.address, "", self.place, self.distinct, len(self.distinct))

    def meets(self, other: "Source") -> bool:
        """Whether some event has a value in both sources."""
        return not self.values.keys().isdisjoint(other.values)

    def disagrees_with(self, other: "Source") -> bool:
        both = self.values.keys() & other.values.keys()
        return any(as_text(self.values[place]) != as_text(other.values[place]) for place in both)

    def fit(self, rule: Rule, may_retype: bool) -> Fit:
        """The result is remembered, as many fields of a wide target have the same rule."""
        key = (rule.as_text, may_retype)
        if key not in self._fits:
            self._fits[key] = self._fit_if_retyped(rule) if may_retype else self._plain_fit(rule)
        return self._fits[key]

    def _plain_fit(self, rule: Rule) -> Fit:
        """The fit of the values as they are. A column that is asked about is judged by its type to be."""
        reading = self.study and self.study.reading
        if reading and reading.ambiguity and rule.type != "text":
            return Fit(float(rule.type in ("any", "json") or family_of(reading.type) == family_of(rule.type)))
        return _fit_of(self.distinct, rule)

    def _fit_if_retyped(self, rule: Rule) -> Fit:
        """The column may be read again as the type that the rule wants: `20240313` as a date, or as text."""
        plain, study = self._plain_fit(rule), self.study
        if not study or study.answers.type or study.report.type in CONTAINERS or not study.view.cells:
            return plain
        if rule.type != "text":
            return plain if self.is_in_doubt and plain.share == 1 else _as_another_type(study, rule, plain)
        is_converted_unasked = study.reading and not study.is_told
        return _fit_of(list(study.view.cells), rule)._replace(type="text") if is_converted_unasked else plain


def _as_another_type(study: Study, rule: Rule, plain: Fit) -> Fit:
    """A column with some misfits is converted only once it is given its type."""
    is_of_its_family = family_of(study.report.type) == family_of(rule.type)
    is_converted = is_of_its_family and not study.report.misfit_count
    if rule.type not in _CONVERTED or (is_converted and plain.share == 1):
        return plain
    kind = study.report.type if is_of_its_family and family_of(rule.type) == "moment" else rule.type
    retyped = _fit_as(study, kind, rule)
    is_no_worse = retyped.share >= plain.share or study.report.misfit_count
    return retyped if retyped.share > 0 and is_no_worse else plain


def _fit_as(study: Study, kind: str, rule: Rule) -> Fit:
    answers = study.answers.model_copy(update={"type": kind})
    try:
        reading = read_column(Values.of(study.view.cells), study.view, answers, textual=True)
    except Misfit:
        return Fit(0)
    read = 1 - len(reading.misfits) / len(study.view.cells)
    found = Fit(1) if reading.ambiguity else _fit_of(list(reading.values.values()), rule)
    return Fit(read * found.share, kind, found.why_not)


def _fit_of(values: list[Any], rule: Rule) -> Fit:
    reasons = []
    for value in values:
        try:
            rule.fitted(value)
        except Misfit as misfit:
            reasons.append(str(misfit))
    return Fit(1 - len(reasons) / max(1, len(values)), None, next(iter(reasons), ""))


def sources_of(events: list[Event], schema: Schema, studies: list[Study]) -> list[Source]:
    """The fields of these events as sources. Those that their schema lists come first, in its order."""
    studied = {each.keys: each for each in reachable(studies)}
    found: dict[Keys, Source] = {}

    def source_at(keys: Keys) -> Source:
        if keys not in found:
            outermost = schema.fields.get((_TOLD_APART.sub("", keys[0]),), EMPTY)
            is_in_a_message = len(keys) > 1 and outermost.holds_pieces
            kind = schema.fields.get(keys, EMPTY).name
            found[keys] = Source(keys, kind, studied.get(keys), is_in_a_message, place=len(found))
        return found[keys]

    for path in schema.fields:
        if None not in path:
            source_at(tuple(map(str, path)))
    for place, event in enumerate(events):
        for keys, value in _fields_in(event, ()):
            source_at(keys).values[place] = value
    return [each for each in found.values() if schema.may_have(each.address)]


def _fields_in(holder: Event, inside: Keys) -> Iterator[tuple[Keys, Any]]:
    for key, value in holder.items():
        if value is not None:
            yield (*inside, key), value
        if type(value) is dict and len(inside) < _DEEPEST:
            yield from _fields_in(value, (*inside, key))
