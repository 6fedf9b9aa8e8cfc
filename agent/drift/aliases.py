"""Finding the new names of fields that are gone."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from agent.drift.answers import DriftAnswers
from agent.drift.conversions import Conversion
from agent.drift.report import Renamed
from agent.drift.revision import Edit, Revision
from agent.drift.studies import study_values
from agent.errors import AgentError
from agent.pipeline.documents.shape import FieldShape
from agent.pipeline.expectation import Expectation
from agent.schema import Field
from agent.schema.names import are_alike, symbols_agree
from agent.schema.paths import Path, path_text
from agent.scrutinizer.options import Answers
from agent.scrutinizer.report import Choice, Question
from agent.values.jsontext import Event

_FAMILIES = {"integer": "number", "decimal": "number", "date": "time", "timestamp": "time"}
_CHOICES_SHOWN = 5


@dataclass
class _Candidate:
    """An unknown field, in the records that lack a known one."""

    name: str
    values: list[Any] = field(default_factory=list)
    has_its_place: bool = False
    has_its_name: bool = False
    fits: bool = False
    is_a_swap: bool = False
    """Whether as many fields came as went. If not, places may have moved."""

    @property
    def signs(self) -> int:
        """A name or a place is the stronger sign, as values of one type are common."""
        return 2 * self.has_its_name + 2 * self.has_its_place + self.fits


@dataclass
class Aliases:
    revision: Revision
    shape: dict[str, FieldShape]
    conversions: dict[str, Conversion]
    answers: DriftAnswers
    may_name: Callable[[Path], bool]
    renamed: list[Renamed] = field(default_factory=list)
    undecided: set[str] = field(default_factory=set)
    """The fields, old and new, that a question is about."""
    _seen: set[Path] = field(default_factory=set)

    def find(self, events: list[Event], expectation: Expectation) -> bool:
        """Whether any alias was found, after which more fields may be unpacked."""
        before = len(self.renamed)
        found = self._candidates(events, expectation)
        for old in sorted(found, key=lambda old: -max((each.signs for each in found[old]), default=0)):
            self._seen.add(old)
            taken = {each.now for each in self.renamed if Field(each.field).keys[:-1] == old[:-1]}
            self._decide(old, [each for each in found[old] if each.name not in taken])
        return len(self.renamed) > before

    def _candidates(self, events: list[Event], expectation: Expectation) -> dict[Path, list[_Candidate]]:
        """Best first. A field that ever stands beside the old one is not that field."""
        found: defaultdict[Path, dict[str, _Candidate]] = defaultdict(dict)
        for event in events:
            lacking, unknown = expectation.difference(event)
            unknown = [path for path in unknown if self.may_name(path)]
            for old in set(lacking) - self._seen if unknown else ():
                names = {str(path[-1]) for path in unknown if path[:-1] == old[:-1]}
                for holder in _holders(old, event):
                    self._note(old, holder, names, found[old])
        return {
            old: sorted(self._weighed(old, list(named.values()), events), key=lambda each: -each.signs)
            for old, named in found.items()
            if not self._parent_is_gone(old, found)
        }

    def _parent_is_gone(self, old: Path, lacking: dict[Path, Any]) -> bool:
        known = self.shape.get(path_text(old))
        return bool(known and known.from_ and Field(known.from_).keys in lacking)

    def _note(self, old: Path, holder: Event, names: set[str], found: dict[str, _Candidate]) -> None:
        order = [Field(address).keys for address, known in self.shape.items() if not known.from_]
        siblings, keys = [path[-1] for path in order if path[:-1] == old[:-1]], list(holder)
        for place, name in enumerate(keys if old[-1] not in holder else ()):
            if name in names:
                candidate = found.setdefault(name, _Candidate(name))
                candidate.values += [holder[name]] * (holder[name] is not None)
                candidate.is_a_swap |= len(names) == len(set(siblings) - set(keys))
                candidate.has_its_place |= old[-1] in siblings and _is_at(
                    place, keys, siblings.index(old[-1]), siblings
                )

    def _weighed(self, old: Path, candidates: list[_Candidate], events: list[Event]) -> list[_Candidate]:
        beside = {
            key for event in events for holder in _holders(old, event) if old[-1] in holder for key in holder
        }
        candidates = [each for each in candidates if each.name not in beside]
        for each in candidates:
            each.has_its_name = are_alike(str(old[-1]), each.name)
            each.fits = self._fit(path_text(old), each.values)
        return candidates

    def _fit(self, address: str, values: list[Any]) -> bool:
        if address in self.conversions:
            return not self.conversions[address].misfits(values)
        if not values or address not in self.shape:
            return True
        study = study_values(values, Answers(), self.revision.pipeline.environment)
        known, now = self.shape[address].type, study.report.type
        return known in ("empty", "mixed") or _FAMILIES.get(known, known) == _FAMILIES.get(now, now)

    def _decide(self, old: Path, candidates: list[_Candidate]) -> None:
        address, likely = path_text(old), [each for each in candidates if each.signs]
        if (answer := self.answers.aliases.get(address)) is not None:
            if answer and answer not in (each.name for each in candidates):
                raise AgentError(f"alias.{address}: no record has {answer!r} in its place.")
            self._settle(address, answer)
        elif not likely or _is_clear(str(old[-1]), likely):
            self._settle(address, likely[0].name if likely else "")
        else:
            self.undecided |= {address, *(path_text([*old[:-1], each.name]) for each in likely)}
            choices = [
                Choice(label=each.name, query={f"alias.{address}": each.name})
                for each in likely[:_CHOICES_SHOWN]
            ]
            choices.append(Choice(label="None: it is gone", query={f"alias.{address}": ""}))
            self.revision.questions.append(
                Question(column=address, text=f"Which field has {address} become?", choices=choices)
            )

    def _settle(self, address: str, alias: str) -> None:
        if alias:
            self.renamed.append(Renamed(field=address, now=alias))
            edit = Edit(f"alias:{address}", f"Take {alias} for {address}", aliases={address: alias})
        else:
            keys = self.shape[address].written | {"optional": True}
            edit = Edit(f"optional:{address}", f"Make {address} optional", shape={address: keys})
        self.revision.edits.append(edit)


def _holders(path: Path, event: Event) -> list[Event]:
    """The objects in which this field would stand."""
    found = (
        [holder[key] for holder, key in Field(path_text(path[:-1])).slots(event)] if path[:-1] else [event]
    )
    return [each for each in found if isinstance(each, dict)]


def _is_at(place: int, keys: list[str], old_place: int, old_keys: list[Any]) -> bool:
    return place == old_place or (min(place, old_place) > 0 and keys[place - 1] == old_keys[old_place - 1])


def _is_clear(old: str, likely: list[_Candidate]) -> bool:
    """The values fit, and it alone has a like name; or it has the place, and no other field's values fit."""
    best, *others = likely
    competitors = [other for other in others if other.fits]
    by_name = best.has_its_name and not any(other.has_its_name for other in competitors)
    by_place = best.has_its_place and best.is_a_swap and not competitors
    return best.fits and (by_name or by_place) and symbols_agree(old, best.name)
