"""State that is kept for each key, and stored and undone key by key."""

from abc import abstractmethod
from collections.abc import Container, Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar, Generic, TypeVar

import msgspec

from agent.errors import Misfit
from agent.pipeline.batch import Batch
from agent.pipeline.state.contract import Changes, Entries, Stateful, TakesInOrder
from agent.values import jsontext

Held = TypeVar("Held")

_SHARED = "shared"  # no key's text is a bare word


def shared_in(entries: Entries) -> dict[str, Any]:
    """Reads, from a `Keyed` action's stored entries, the figures that belong to no key."""
    return dict(jsontext.decode(entries.get(_SHARED, "{}")))


@dataclass(eq=False)
class _Savepoint:
    """Each savepoint refers to the next, so the oldest are freed once nobody holds them."""

    shared: dict[str, Any]
    made: int
    replaced: dict[str, Any] = field(default_factory=dict)
    """What each key held at this savepoint, if it has changed before the next. None for a new key."""
    next: "_Savepoint | None" = None


class Keyed(Stateful, TakesInOrder, Generic[Held]):
    """An action with a value for each key. A value is replaced with `put`, and never changed after a savepoint."""

    held_type: ClassVar[Any] = Any
    """The type of `Held`, which is stored as JSON."""

    def __init__(self, max_keys: int) -> None:
        self.max_keys = max_keys
        self._start({}, {})
        self._changed: set[str] | None = None  # with no store, nobody asks
        self._last_records: Sequence[int] = []  # for each event of the last batch
        self._refused: set[int] = set()  # the places of those that left no trace

    def _start(self, by_key: dict[str, Held], shared: dict[str, Any]) -> None:
        self.by_key, self.shared = by_key, shared
        """`shared` has the few figures that belong to no key."""
        self.made: list[Any] = []
        """The events of an `Emitter`. They leave with their batch, and so are never stored."""
        self._stored_shared = dict(shared)
        self._latest = _Savepoint(dict(shared), 0)

    def __call__(self, batch: Batch) -> None:
        self._last_records, self._refused = batch.records, set()
        self.save()  # or with no other savepoint, what keys held long ago would be kept for ever
        if batch:
            self.take(batch)

    @abstractmethod
    def take(self, batch: Batch) -> None: ...

    def refuse(self, batch: Batch, place: int, fault: Misfit) -> None:
        """Fails the record of an event that has left no trace."""
        self._refused.add(place)
        batch.ledger.fail(batch.origins[place], fault)

    def has_taken(self, records: Container[int]) -> bool:
        return any(
            place not in self._refused and record in records
            for place, record in enumerate(self._last_records)
        )

    def check_room_for(self, key: str) -> None:
        if len(self.by_key) >= self.max_keys and key not in self.by_key:
            raise Misfit.without_values(
                f"its key is new, and the step has {self.max_keys:,} keys already. Raise max_keys"
            )

    def put(self, key: str, held: Held) -> None:
        self._note(key)
        self.by_key[key] = held

    def remove(self, key: str) -> None:
        self._note(key)
        del self.by_key[key]

    def _note(self, key: str) -> None:
        self._latest.replaced.setdefault(key, self.by_key.get(key))
        if self._changed is not None:
            self._changed.add(key)

    def save(self) -> _Savepoint:
        latest = self._latest
        if latest.replaced or (latest.shared, latest.made) != (self.shared, len(self.made)):
            self._latest = latest.next = _Savepoint(dict(self.shared), len(self.made))
        return self._latest

    def restore(self, savepoint: _Savepoint) -> None:
        before, each = dict(savepoint.replaced), savepoint
        while each.next:
            each = each.next
            before = each.replaced | before
        for key, held in before.items():
            if held is None:
                self.by_key.pop(key, None)
            else:
                self.by_key[key] = held
        del self.made[savepoint.made :]
        savepoint.replaced, savepoint.next = {}, None
        self.shared, self._latest = dict(savepoint.shared), savepoint

    def resume(self, entries: Entries) -> None:
        values = {key: jsontext.decode(text) for key, text in entries.items() if key != _SHARED}
        by_key = msgspec.convert(values, dict[str, self.held_type], str_keys=True)  # type: ignore[name-defined]
        self._start(by_key, shared_in(entries))
        self._changed = set()

    def changes(self) -> Changes:
        changed, self._changed = self._changed or (), set()
        changes: Changes = {
            key: jsontext.encode(self.by_key[key]).decode() if key in self.by_key else None for key in changed
        }
        if self.shared != self._stored_shared:
            changes[_SHARED], self._stored_shared = jsontext.as_text(self.shared), dict(self.shared)
        self.save()
        return changes
