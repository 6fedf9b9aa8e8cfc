"""The `batch` step. In the code a batch is what the runner handles, so what this step makes is called a group."""

from itertools import count
from typing import Any

from pydantic import Field as Option

from agent.pipeline.abilities import MakesGroups
from agent.pipeline.batch import Batch
from agent.pipeline.state.contract import Undoable
from agent.pipeline.state.encoding import from_json, to_json
from agent.pipeline.step import Action, Environment, Example
from agent.schema import Schema
from agent.values.jsontext import Event

LARGEST_GROUP = 10_000  # where the pipeline gives no size; it bounds memory on an endless input

_NUMBERS = count()


class Group(MakesGroups):
    """Groups events, so that the nodes after it get `handle_batch`. A group ends with its request."""

    kind = "batch"
    examples = [Example({"size": 100}, {"n": 1}, {"n": 1})]

    size: int = Option(gt=0, le=1_000_000, description="Events in each group.")

    @property
    def needs(self) -> list[str]:
        return []

    def schema_after(self, schema: Schema, environment: Environment) -> Schema:
        return schema

    def start(self, schema: Schema, environment: Environment) -> Action:
        return _Grouper(self.size)


class Gather(Group):
    """Nothing can be held back inside a branch. So events wait before one that makes groups, and enter it together."""

    size: int = LARGEST_GROUP

    def start(self, schema: Schema, environment: Environment) -> Action:
        return _Grouper(self.size, makes_groups=False)


class _Grouper(Undoable):
    """The action holds nothing once a delivery has ended, so it has no state to store."""

    def __init__(self, size: int, makes_groups: bool = True) -> None:
        self._size, self._makes_groups = size, makes_groups
        self._events: list[Event] = []
        self._origins: list[int] = []

    def __call__(self, batch: Batch) -> None:
        events, origins = self._events + batch.events, self._origins + batch.origins
        ready = len(events) if batch.last else len(events) - len(events) % self._size
        batch.replace(events[:ready], origins[:ready])
        self._events, self._origins = events[ready:], origins[ready:]
        if self._makes_groups:
            for start in range(0, ready, self._size):
                batch.groups |= dict.fromkeys(batch.origins[start : start + self._size], next(_NUMBERS))
        if self._origins:
            batch.hold_from(self._origins[0])

    def save(self) -> list[Any]:
        return [to_json(self._events), list(self._origins)]

    def restore(self, savepoint: Any) -> None:
        self._events, self._origins = from_json(savepoint[0]), list(savepoint[1])
