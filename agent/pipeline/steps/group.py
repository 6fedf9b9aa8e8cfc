"""The `batch` step. In the code a batch is what the runner handles, so what this step makes is called a group."""

from itertools import count

from pydantic import Field as Option

from agent.pipeline.batch import Batch
from agent.pipeline.step import Action, Environment, Example, Step
from agent.schema import Schema
from agent.values.jsontext import Event


class Group(Step):
    """Groups events, so that the nodes after it get `handle_batch`. A group ends with its request."""

    kind = "batch"
    groups_events = True
    examples = [Example({"size": 100}, {"n": 1}, {"n": 1})]

    size: int = Option(gt=0, le=1_000_000, description="Events in each group.")

    @property
    def needs(self) -> list[str]:
        return []

    def schema_after(self, schema: Schema, environment: Environment) -> Schema:
        return schema

    def start(self, environment: Environment) -> Action:
        events: list[Event] = []
        origins: list[int] = []
        numbers = count()

        def run(batch: Batch) -> None:
            events.extend(batch.events)
            origins.extend(batch.origins)
            ready = len(events) if batch.last else len(events) - len(events) % self.size
            batch.replace(events[:ready], origins[:ready])
            del events[:ready], origins[:ready]
            for start in range(0, ready, self.size):
                batch.groups |= dict.fromkeys(batch.origins[start : start + self.size], next(numbers))
            if origins:
                batch.held_from = origins[0] if batch.held_from is None else min(origins[0], batch.held_from)

        return run
