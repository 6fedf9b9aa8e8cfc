"""The action of a step that does something once a key has been quiet for a while."""

from abc import abstractmethod
from collections.abc import Iterable
from typing import Any, Generic, Protocol, TypeVar

from agent.errors import Misfit
from agent.pipeline.state.contract import Emitter, Entries, Unfinished
from agent.pipeline.state.keyed import Keyed
from agent.schema.model import Masking
from agent.values.jsontext import Event

_LISTENED, _MASKS = "listened", "masks"
_UNSEEN_BY_A_MASK = "its key has not come since a mask was added or changed, and may hold what that hides"


class Heard(Protocol):
    heard: int | None
    """When the key's last event came, by `listened`. None once its quiet has been dealt with."""
    values: list[Any]
    """The values of the key's `by` fields."""
    predates_a_mask: bool
    """Whether a mask was added or changed since the key last came. If it comes again, the masks leave it as it is."""


Held = TypeVar("Held", bound=Heard)


class WaitsForQuiet(Keyed[Held], Emitter, Generic[Held]):
    def __init__(self, max_keys: int, milliseconds: int, masks: Iterable[Masking]) -> None:
        """`masks` are the masks that come before the step."""
        super().__init__(max_keys)
        self._quiet, self._masks = milliseconds, sorted(mask.digest for mask in masks)
        self._earliest: int | None = None
        """No key that waits was last heard before this. It spares a look at each of them."""

    @abstractmethod
    def on_quiet(self, key: str) -> None: ...

    @abstractmethod
    def from_before_a_mask(self, held: Held) -> Held:
        """Gives a copy that `predates_a_mask`, and holds no value but its key that a mask might hide."""

    def emit(self, made: Event | Unfinished, held: Held) -> None:
        """Emits an event for a key that has no event in hand. It fails if no mask has seen that key."""
        if held.predates_a_mask and held.values and isinstance(made, dict):
            made = Unfinished(Misfit.without_values(_UNSEEN_BY_A_MASK), made)
        self.made.append(made)

    @property
    def listened(self) -> int:
        """The milliseconds for which the feed has listened while some key waited, over all restarts."""
        return int(self.shared.get(_LISTENED, 0))

    def hear(self) -> int:
        """Notes that a key has an event now, and gives the key's new `heard`."""
        if self._earliest is None:
            self._earliest = self.listened
        return self.listened

    def resume(self, entries: Entries) -> None:
        """What is held from before a new mask is neither dropped nor shown."""
        super().resume(entries)
        if (earlier := self.shared.get(_MASKS, [])) != self._masks:
            self.shared[_MASKS] = self._masks
            for key, held in [] if set(self._masks) <= set(earlier) else list(self.by_key.items()):
                self.put(key, self.from_before_a_mask(held))
        self._find_earliest()

    def _find_earliest(self) -> None:
        heard = (each.heard for each in self.by_key.values() if each.heard is not None)
        self._earliest = min(heard, default=None)

    @property
    def due_in(self) -> int | None:
        return None if self._earliest is None else self._earliest + self._quiet - self.listened

    def pass_time(self, milliseconds: int) -> None:
        if self._earliest is not None:
            self.shared[_LISTENED] = self.listened + milliseconds

    def wake(self) -> None:
        latest = self.listened - self._quiet
        waiting = ((each.heard, key) for key, each in self.by_key.items() if each.heard is not None)
        for _, key in sorted(each for each in waiting if each[0] <= latest):
            self.on_quiet(key)
        self._find_earliest()

    def take_made(self) -> list[Event | Unfinished]:
        made, self.made = self.made, []
        return made
