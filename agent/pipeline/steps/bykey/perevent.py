"""The action of a step that takes one event at a time, and remembers something of it for its key."""

from abc import abstractmethod

from agent.errors import Misfit
from agent.pipeline.batch import Batch
from agent.pipeline.state.keyed import Held, Keyed
from agent.pipeline.steps.bykey.keys import Keys
from agent.values.jsontext import Event


class PerEvent(Keyed[Held]):
    def __init__(self, keys: Keys, max_keys: int) -> None:
        super().__init__(max_keys)
        self._keys = keys

    @abstractmethod
    def follow(self, event: Event, held: Held | None) -> Held | None:
        """Gives what the key is to hold now; None to drop the event. `held` is None for the key's first event."""

    def follow_replayed(self, event: Event) -> None:
        """A replayed event has lost its place among its key's, so it gets nothing from them, and leaves no trace."""
        self.follow(event, None)

    def take(self, batch: Batch) -> None:
        wanted = [True] * len(batch)
        for place, (key, event) in enumerate(zip(self._keys.of(batch), batch.events, strict=True)):
            try:
                if batch.ledger.is_replay:
                    self.follow_replayed(event)
                    continue
                self.check_room_for(key)
                if (held := self.follow(event, self.by_key.get(key))) is None:
                    wanted[place] = False
                else:
                    self.put(key, held)
            except Misfit as misfit:
                self.refuse(batch, place, misfit)
        if not all(wanted):
            batch.keep(wanted)
