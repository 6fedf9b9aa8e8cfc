"""A batch: the events that go through the steps together."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import compress
from typing import Any, NamedTuple

from agent.errors import Misfit
from agent.formats import Format
from agent.limits import Limits
from agent.schema.paths import Field, refuse_overwriting
from agent.sdk import Entries
from agent.values.columns import FEWEST_TOGETHER, Columns, Events, are_texts, as_dicts, kept
from agent.values.jsontext import Event, copy_of

_USUAL_LIMITS = Limits()

ConvertAll = Callable[[list[str]], list[Any] | None]
DecodeAll = Callable[[list[str]], Entries | None]


class Failure(NamedTuple):
    step: str
    message: str
    redacted: str
    """The message for a pipeline that masks. It holds nothing from the record."""


class Unparsed(NamedTuple):
    """What a mask needs to know of an event that failed a `try`."""

    texts: list[str]
    """The texts that the tried steps were to make fields of."""
    had: Callable[[Field], bool]
    """Whether a field was there before the tried steps, so that it cannot be hidden in those texts."""


class Exploded(NamedTuple):
    """What a mask needs to know of an event whose list was exploded, as some items may be dropped on the way."""

    event: Event
    items: Field


class GrowthAllowance:
    """What steps may still add to a batch, so that a few short records cannot fill a worker's memory."""

    def __init__(self, limits: Limits) -> None:
        self._limits, self._left = limits, limits.max_growth

    def take(self, size: int) -> None:
        if size > self._left:
            raise Misfit.without_values(f"the events grow too large. {self._limits.describe('max_growth')}")
        self._left -= size


@dataclass
class Ledger:
    """What has become of records, by their origins. Steps write in the ledger; only the runner acts on it."""

    step: str = ""
    """The kind of step that is running."""
    failures: dict[int, Failure] = field(default_factory=dict)
    bound: dict[int, list[list[int]]] = field(default_factory=dict)
    """Records whose events a node has mixed. If one of them fails, all do."""
    unparsed: dict[int, list[Unparsed]] = field(default_factory=dict)
    """Each `try` that a record has failed, by the record's index. Only a pipeline that masks notes them."""
    exploded: dict[int, list[Exploded]] = field(default_factory=dict)
    """Each list of a record that has been exploded, by the record's index. Only a pipeline that masks notes them."""
    earlier: dict[int, list[tuple[str, Any]]] = field(default_factory=dict)
    """The values that masked fields had before some step, each after the field's name, by the record's index."""
    repeats: dict[int, int] = field(default_factory=dict)
    """The record of the same run that each dropped repeat repeats, by the repeat's index."""
    windowed: set[int] = field(default_factory=set)
    """The indexes of records with an event that has gone into a window."""
    refused: set[int] = field(default_factory=set)
    """The indexes of records that the output is known to refuse."""
    notes: dict[str, Any] = field(default_factory=dict)
    """The notes of the records in hand, which are kept with their failures for a replay."""
    is_replay: bool = False
    """Whether the records in hand are failures that are being sent again."""
    line_of: Callable[[int], int | None] = lambda record: None
    """Gives the line on which a record starts, by the record's index."""
    growth: GrowthAllowance = field(default_factory=lambda: GrowthAllowance(_USUAL_LIMITS))

    def fail(self, origin: int, misfit: Misfit, where: str = "") -> None:
        """Fail a record. `where` opens the message, and is a field or a class that the pipeline names."""
        lead = f"{where}: " if where else ""
        redacted = misfit.redacted or "the record does not fit this step"
        self.enter(origin, Failure(self.step, lead + str(misfit), lead + redacted))

    def enter(self, origin: int, failure: Failure) -> None:
        waiting, seen = [origin], set()
        while waiting:
            index = waiting.pop()
            self.failures.setdefault(index, failure)
            for group in self.bound.pop(index, ()):
                if id(group) not in seen:
                    seen.add(id(group))
                    waiting += group

    def close_before(self, end: int) -> None:
        """Forget the records before this index, whose accounts are closed."""
        self.bound = {origin: groups for origin, groups in self.bound.items() if origin >= end}
        self.unparsed = {index: texts for index, texts in self.unparsed.items() if index >= end}
        self.exploded = {index: lists for index, lists in self.exploded.items() if index >= end}
        self.earlier = {index: values for index, values in self.earlier.items() if index >= end}

    def bind(self, origins: Iterable[int]) -> None:
        group = sorted(set(origins))
        for origin in group:
            self.bound.setdefault(origin, []).append(group)


class Provenance(NamedTuple):
    """What is known of the file that some events are from."""

    name: str | None = None
    source: Format | None = None
    variant: int | None = None
    is_masked: bool = False
    """Whether the pipeline masks, so that no message that quotes a value may get into an event."""


class Batch:
    """Steps that work on one field use `column`, `convert` and `unpack`, and never see how the events are held.

    A batch that came by field stays so until a step asks for its `events`.
    """

    def __init__(
        self, events: Events, origins: list[int], ledger: Ledger | None = None, last: bool = True
    ) -> None:
        self.held = events
        self.origins = origins
        """For each event, the index of the record that it came from."""
        self.ledger = ledger or Ledger()
        self.last = last
        """Whether a step that holds events back must let them go now."""
        self.groups: dict[int, int] = {}
        """The group that a node is to get each event in, by the event's origin."""
        self.provenance = Provenance()
        self.held_from: int | None = None
        """The first record that a step has held back for the next batch."""
        self.branches: Sequence[Callable[[Batch], None]] = ()
        """For each branch of the step in hand, the function that runs a part of the batch through it."""
        self.reasons: dict[int, str] = {}
        """Why each event failed the `try` whose `else` it is in, by the event's origin."""
        self._records: list[int] | None = None

    def __len__(self) -> int:
        return len(self.origins)

    @property
    def events(self) -> list[Event]:
        self.held = as_dicts(self.held)
        return self.held

    def replace(self, events: Events, origins: list[int]) -> None:
        self.held, self.origins = events, origins

    def record_of(self, origin: int) -> int:
        """The index in the input of the record with this origin. In a branch's part, the two differ."""
        return origin if self._records is None else self._records[origin]

    @property
    def records(self) -> list[int]:
        """For each event, the index of its record in the input."""
        return self.origins if self._records is None else list(map(self._records.__getitem__, self.origins))

    def hold_from(self, origin: int) -> None:
        self.held_from = origin if self.held_from is None else min(origin, self.held_from)

    def keep(self, wanted: Sequence[bool]) -> None:
        self.replace(kept(self.held, wanted), list(compress(self.origins, wanted)))

    def fail(self, place: int, misfit: Misfit, where: str = "") -> None:
        """Fail the record of the event at that place."""
        self.ledger.fail(self.origins[place], misfit, where)

    def drop_failed(self) -> None:
        failures = self.ledger.failures
        self.keep([origin not in failures for origin in self.origins])

    def each(self, change: Callable[[Event], Any], where: str = "") -> list[Any]:
        """Call `change` on each event, and give the results. A misfit fails the record, and gives None."""
        results = []
        for event, origin in zip(self.events, self.origins, strict=True):
            try:
                results.append(change(event))
            except Misfit as misfit:
                self.ledger.fail(origin, misfit, where)
                results.append(None)
        return results

    def remember(self, name: str, masked: Field) -> None:
        """Note a field's values for a later mask, which calls it `name`, as the next step may change or move it."""
        for origin, value in zip(self.origins, self.column(masked), strict=True):
            if value is not None:
                self.ledger.earlier.setdefault(self.record_of(origin), []).append((name, copy_of(value)))

    def has(self, wanted: Field) -> bool:
        """Whether any event has the field."""
        return bool(self._own_column(wanted)) or any(map(wanted.slots, self.events))

    def column(self, source: Field) -> list[Any]:
        """The field's value in each event. The caller must not change the list."""
        return self._own_column(source) or source.column(self.events)

    def _own_column(self, source: Field) -> list[Any] | None:
        return self.held.by_name.get(source.name) if isinstance(self.held, Columns) and source.name else None

    def convert(self, target: Field, convert: Callable[[Any], Any]) -> None:
        """Replace each value of a field that is not null."""
        if target.name is None:
            self.each(partial(_convert_inside, target, convert), target.text)
            return
        values = self.column(target)[:]
        for place, value in enumerate(values):
            try:
                if value is not None:
                    values[place] = convert(value)
            except Misfit as misfit:
                self.fail(place, misfit, target.text)
        self.put(target.name, values)

    def convert_together(self, target: Field, convert_all: ConvertAll) -> bool:
        """Do `convert` in one call, for a column of text at the top. False if it is none, or the call declines."""
        if target.name is None or len(self) < FEWEST_TOGETHER:
            return False
        given = values = self.column(target)
        if not are_texts(given) and not are_texts(given := [value for value in values if value is not None]):
            return False
        if not (converted := given and convert_all(given)):
            return False
        if converted is given:  # they were in the wanted form already
            return True
        if len(given) < len(values):
            following = iter(converted).__next__
            converted = [None if value is None else following() for value in values]
        self.put(target.name, converted)
        return True

    def put(self, name: str, values: list[Any]) -> None:
        """Replace a field's values. An event that lacks the field does not gain it."""
        if isinstance(self.held, Columns) and name in self.held.by_name:
            self.held = Columns(self.held.by_name | {name: values})
            return
        for event, value in zip(self.events, values, strict=True):
            if name in event:
                event[name] = value

    def unpack(
        self,
        source: Field,
        decode: Callable[[Any], Event | None],
        overwrite: bool,
        fit: Callable[[Event, Event], Event] | None = None,
    ) -> None:
        """Add the parts of each value of a field that is not null. `fit` may rename parts that clash."""
        values, events = self.column(source), self.events
        for place, value in enumerate(values):
            try:
                if value is None or not (entries := decode(value)):
                    continue
                event = events[place]
                merged = events[place] = event | entries
                if len(merged) < len(event) + len(entries) and not overwrite:
                    entries = fit(event, entries) if fit else entries
                    refuse_overwriting(event, entries)
                    events[place] = event | entries
            except Misfit as misfit:
                self.fail(place, misfit, source.text)

    def unpack_together(self, source: Field, decode_all: DecodeAll) -> bool:
        """Do `unpack` in one call. False if the values are not all texts, the call declines, or a name is taken."""
        if len(self) < FEWEST_TOGETHER or not are_texts(texts := self.column(source)):
            return False
        entries, held = decode_all(texts), self.held
        names_of_events = [held.by_name] if isinstance(held, Columns) else held
        if entries is None or not all(map(set(entries).isdisjoint, names_of_events)):
            return False
        whole = {name: values for name, values in entries.items() if isinstance(values, list)}
        if isinstance(held, Columns) and len(whole) == len(entries):
            self.held = Columns(held.by_name | whole)
            return True
        events = self.events
        for name, values in entries.items():
            for place, value in enumerate(values) if isinstance(values, list) else values.items():
                events[place][name] = value
        return True

    def parted(self, branches: Sequence[int], count: int) -> list["Batch"]:
        """A batch for each of `count` branches, given the branch of each event.

        In a part, an event's origin is its place in this batch, and nothing may be held back.
        """
        parts = [Batch([], [], replace(self.ledger, failures={}, bound={})) for _ in range(count)]
        for place, branch in enumerate(branches):
            parts[branch].origins.append(place)
        origins, records = self.origins, self.records
        for part in parts:
            part.provenance, part._records = self.provenance, records
            part.held = list(map(self.events.__getitem__, part.origins))
            part.groups, part.reasons = (
                _by_place(known, part, origins) for known in (self.groups, self.reasons)
            )
        return parts

    def join(self, parts: Sequence["Batch"]) -> None:
        """Take back what became of the parts, with the events in the order that they left in."""
        origins = self.origins
        for part in parts:
            self._take_account_of(part)
        places = [place for part in parts for place in part.origins]
        events = [event for part in parts for event in part.events]
        order = sorted(range(len(places)), key=places.__getitem__)
        self.replace([events[at] for at in order], [origins[places[at]] for at in order])

    def _take_account_of(self, part: "Batch") -> None:
        origins = self.origins
        for group in {id(group): group for groups in part.ledger.bound.values() for group in groups}.values():
            self.ledger.bind(origins[place] for place in group)
        for place, failure in part.ledger.failures.items():
            self.ledger.enter(origins[place], failure)
        self.groups |= {origins[place]: group for place, group in part.groups.items()}


def _convert_inside(target: Field, convert: Callable[[Any], Any], event: Event) -> None:
    for holder, key in target.slots(event):
        if holder[key] is not None:
            holder[key] = convert(holder[key])


def _by_place(by_origin: dict[int, Any], part: Batch, origins: list[int]) -> dict[int, Any]:
    if not by_origin:
        return {}
    return {place: by_origin[origins[place]] for place in part.origins if origins[place] in by_origin}
