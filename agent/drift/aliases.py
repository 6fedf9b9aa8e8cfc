"""Finding the new names of fields that are gone."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from typing import Any

from agent.drift.answers import DriftAnswers
from agent.drift.conversions import Conversion
from agent.drift.report import Renamed
from agent.drift.revision import Edit, Revision
from agent.errors import AgentError
from agent.pipeline.documents.shape import FieldShape
from agent.pipeline.expectation import Expectation
from agent.schema import Field
from agent.schema.paths import Path, path_text
from agent.scrutinizer.likeness import SWAPPED, Candidate, best_first, likeliest_first, likeness, worth_asking
from agent.scrutinizer.profiles import profile_of
from agent.scrutinizer.report import Choice
from agent.values.jsontext import Event

_CHOICES_SHOWN = 5


@dataclass
class _Unknown:
    """A field that the pipeline does not know, in the records that lack a known one."""

    values: list[Any] = field(default_factory=list)
    records: int = 0
    has_its_place: bool = False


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
        """Give whether any alias was found. If so, more fields may be unpacked, and it is worth looking again."""
        before = len(self.renamed)
        found = self._candidates(events, expectation)
        for old in likeliest_first(found):
            self._seen.add(old)
            taken = {each.now for each in self.renamed if Field(each.field).keys[:-1] == old[:-1]}
            of_others = [own[0] for other, own in found.items() if own and other not in self._seen]
            self._decide(old, [each for each in found[old] if each.new.name not in taken], of_others)
        return len(self.renamed) > before

    def _candidates(self, events: list[Event], expectation: Expectation) -> dict[Path, list[Candidate]]:
        """For each field that is gone, the unknown fields that it may have become, best first."""
        found: defaultdict[Path, dict[str, _Unknown]] = defaultdict(dict)
        for event in events:
            lacking, unknown = expectation.difference(event)
            unknown = [path for path in unknown if self.may_name(path)]
            for old in set(lacking) - self._seen if unknown else ():
                names = {str(path[-1]) for path in unknown if path[:-1] == old[:-1]}
                for holder in _holders(old, event):
                    self._note(old, holder, names, found[old])
        return {
            old: best_first(self._weighed(old, named, events))
            for old, named in found.items()
            if not self._parent_is_gone(old, found)
        }

    def _parent_is_gone(self, old: Path, lacking: dict[Path, Any]) -> bool:
        known = self.shape.get(path_text(old))
        return bool(known and known.from_ and Field(known.from_).keys in lacking)

    def _note(self, old: Path, holder: Event, names: set[str], found: dict[str, _Unknown]) -> None:
        order = [Field(address).keys for address, known in self.shape.items() if not known.from_]
        siblings, keys = [path[-1] for path in order if path[:-1] == old[:-1]], list(holder)
        for place, name in enumerate(keys if old[-1] not in holder else ()):
            if name in names:
                unknown = found.setdefault(name, _Unknown())
                unknown.values += [holder[name]] * (holder[name] is not None)
                unknown.records += 1
                is_at = old[-1] in siblings and _is_at(place, keys, siblings.index(old[-1]), siblings)
                unknown.has_its_place |= is_at

    def _weighed(self, old: Path, unknown: dict[str, _Unknown], events: list[Event]) -> Iterator[Candidate]:
        """A field that ever stands beside the old one is not that field."""
        name, address = str(old[-1]), path_text(old)
        having = [holder for event in events for holder in _holders(old, event) if name in holder]
        values = [holder[name] for holder in having if holder[name] is not None]
        conversion = self.conversions.get(address)
        known_type = conversion.reading.type if conversion else self.shape[address].type
        before = profile_of(name, name, 0, values, len(having))
        before = replace(before, known_type=known_type.replace("mixed", "empty"))
        # With no values to compare, it means little that one number has gone and another has come.
        is_a_swap = (len(unknown) == 1 and bool(values)) or before.family == "moment"
        for other in sorted(unknown.keys() - {key for holder in having for key in holder}):
            now = profile_of(other, other, 0, unknown[other].values, unknown[other].records)
            alike = likeness(before, now, max(unknown[other].has_its_place, SWAPPED * is_a_swap))
            would_fail = bool(conversion and conversion.misfits(unknown[other].values))
            yield Candidate(before, now, alike._replace(has_a_clash=alike.has_a_clash or would_fail))

    def _decide(self, old: Path, candidates: list[Candidate], of_others: list[Candidate]) -> None:
        """`of_others` has the best candidate of each other field that is gone."""
        address, likely = path_text(old), worth_asking(candidates)
        if (answer := self.answers.aliases.get(address)) is not None:
            if answer and answer not in (each.new.name for each in candidates):
                raise AgentError(f"alias.{address}: no record has {answer!r} in its place.")
            self._settle(address, answer)
        elif not likely or _is_clear(likely, of_others):
            self._settle(address, likely[0].new.name if likely else "")
        else:
            self._ask(old, likely)

    def _ask(self, old: Path, likely: list[Candidate]) -> None:
        address, names = path_text(old), [each.new.name for each in likely]
        self.undecided |= {address, *(path_text([*old[:-1], name]) for name in names)}
        choices = [Choice(label=name, query={f"alias.{address}": name}) for name in names[:_CHOICES_SHOWN]]
        gone = Choice(label="None: it is gone", query={f"alias.{address}": ""})
        choices.insert(len(choices) if likely[0].is_likely else 0, gone)
        self.revision.ask(address, f"Which field has {address} become?", choices)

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
    if len(path) == 1:
        return [event]
    found = (holder[key] for holder, key in Field(path_text(path[:-1])).slots(event))
    return [each for each in found if isinstance(each, dict)]


def _is_at(place: int, keys: list[str], old_place: int, old_keys: list[Any]) -> bool:
    return place == old_place or (min(place, old_place) > 0 and keys[place - 1] == old_keys[old_place - 1])


def _is_clear(likely: list[Candidate], of_others: list[Candidate]) -> bool:
    best, *rivals = likely
    rivals += [each for each in of_others if each.new.name == best.new.name]
    return best.is_clear(each.alike for each in rivals)
