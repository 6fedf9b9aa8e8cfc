"""Dropping events that have come before."""

import base64
from collections import OrderedDict
from collections.abc import Callable, Container
from dataclasses import dataclass, field
from hashlib import blake2b
from itertools import takewhile
from typing import Any, NamedTuple

from pydantic import Field as Option

from agent.pipeline.abilities import Remembers
from agent.pipeline.batch import Batch
from agent.pipeline.state.contract import Changes, Entries, Forgetful, Stateful
from agent.pipeline.step import Action, Environment, Example, Texts
from agent.schema import Field, Schema
from agent.values.comparing import canonical
from agent.values.jsontext import Event

_BYTES = 12  # of a digest: among a million keys, a new one is mistaken for one of them once in 10^22 times
_COUNT = "count"


class Dedupe(Remembers):
    """Drops an event whose fields equal those of an earlier one. An event that has none of them passes.

    It [keeps state](operating.md#state): a short digest of the values of each event that it remembers.
    """

    kind = "dedupe"
    examples = [Example({"fields": ["id"]}, {"id": 7}, {"id": 7})]

    fields: Texts = Option(default=[], description="The fields to compare; by default, the whole event.")
    last: int = Option(
        default=100_000,
        gt=0,
        le=1_000_000,
        description="How many of the latest events that were let through are remembered.",
    )

    @property
    def needs(self) -> list[str]:
        return self.fields

    def schema_after(self, schema: Schema, environment: Environment) -> Schema:
        return schema

    @property
    def state_options(self) -> list[Any]:
        return self.fields

    def cluster_problem(self, environment: Environment) -> str | None:
        return "A cluster's workers would each dedupe only their own events. Run without --cluster."

    def start(self, schema: Schema, environment: Environment) -> Action:
        fields = list(map(Field, self.fields))

        def digest_of(event: Event) -> str | None:
            values = [each.get(event) for each in fields] or [event]
            if all(value in (None, []) for value in values):
                return None
            digest = blake2b(canonical(values).encode(errors="surrogatepass"), digest_size=_BYTES)
            return base64.b64encode(digest.digest()).decode()

        return _Recent(digest_of, self.last)


class _Passed(NamedTuple):
    number: int
    """The event's number among all that were let through, from 0."""
    record: int


@dataclass(eq=False)
class _Savepoint:
    """Each savepoint leads to the next, so that those which nobody holds any more are freed."""

    count: int
    next: "_Savepoint | None" = None
    evicted: list[tuple[str, _Passed]] = field(default_factory=list)
    """The digests that were evicted between this savepoint and the next, oldest first."""


class _Recent(Stateful, Forgetful):
    """Each digest is stored under its number, so that a batch adds entries at one end and deletes at the other."""

    def __init__(self, digest_of: Callable[[Event], str | None], last: int) -> None:
        self._digest_of, self._last = digest_of, last
        self.resume({})

    def resume(self, entries: Entries) -> None:
        numbered = sorted((int(key, 16), digest) for key, digest in entries.items() if key != _COUNT)
        self._count = self._first_of_run = int(entries.get(_COUNT, 0))
        oldest = self._count - self._last
        self._passed = OrderedDict(
            (digest, _Passed(number, -1)) for number, digest in numbered if number >= oldest
        )
        self._stored = range(numbered[0][0] if numbered else self._count, self._count)
        """The numbers that may have an entry."""
        self._forgotten: list[int] = []
        self._repeats_of_run: object = None
        self._latest = _Savepoint(self._count)

    def __call__(self, batch: Batch) -> None:
        ledger, passed, wanted = batch.ledger, self._passed, []
        if ledger.repeats is not self._repeats_of_run:
            self._repeats_of_run, self._first_of_run = ledger.repeats, self._count
        for origin, digest in zip(batch.origins, map(self._digest_of, batch.events), strict=True):
            earlier = passed.get(digest) if digest else None
            wanted.append(earlier is None)
            if digest and not earlier:
                self._add(digest, batch.record_of(origin), ledger.refused)
            elif earlier and earlier.number >= self._first_of_run:
                ledger.repeats[batch.record_of(origin)] = earlier.record
        batch.keep(wanted)
        if self._count != self._latest.count:
            self._latest.next = _Savepoint(self._count)
            self._latest = self._latest.next

    def _add(self, digest: str, record: int, refused: Container[int]) -> None:
        """A refused record takes a number too, as it would if it were forgotten only later."""
        passed, oldest = self._passed, self._count + 1 - self._last
        if record not in refused:
            passed[digest] = _Passed(self._count, record)
        self._count += 1
        if oldest > 0 and passed and next(iter(passed.values())).number < oldest:
            self._latest.evicted.append(passed.popitem(last=False))

    def _since(self, number: int) -> list[tuple[str, _Passed]]:
        return list(takewhile(lambda entry: entry[1].number >= number, reversed(self._passed.items())))

    def forget(self, records: Container[int]) -> None:
        for digest, (number, record) in self._since(self._first_of_run):
            if record in records:
                del self._passed[digest]
                self._forgotten += [number] if number in self._stored else []

    def save(self) -> _Savepoint:
        return self._latest

    def restore(self, savepoint: _Savepoint) -> None:
        evicted, each = [], savepoint
        while each.next:
            evicted += each.evicted
            each = each.next
        for digest, _ in self._since(savepoint.count):
            del self._passed[digest]
        for digest, passed in reversed(evicted):
            if passed.number < savepoint.count:
                self._passed[digest] = passed
                self._passed.move_to_end(digest, last=False)
        savepoint.next, savepoint.evicted = None, []
        self._count, self._latest = savepoint.count, savepoint

    def changes(self) -> Changes:
        before, forgotten, self._forgotten = self._stored, self._forgotten, []
        self._stored = range(max(before.start, self._count - self._last), self._count)
        evicted = range(before.start, min(before.stop, self._stored.start))
        changes: Changes = dict.fromkeys(map(_key_of, [*evicted, *forgotten]))
        changes |= {_key_of(each.number): digest for digest, each in reversed(self._since(before.stop))}
        return changes | ({_COUNT: str(self._count)} if self._count != before.stop else {})


def _key_of(number: int) -> str:
    return f"{number:012x}"


def entries_of(digests: list[str]) -> Entries:
    """The stored state of a step that has let the events with these digests through, oldest first."""
    return {_key_of(number): digest for number, digest in enumerate(digests)} | {_COUNT: str(len(digests))}
