"""All that comes before a route, for the records that are replayed to that route alone."""

import time
from collections.abc import Iterator
from typing import cast

from agent.engine.inputs import Delivery
from agent.engine.states import Read, StepStates
from agent.engine.waiting import for_waiting_list, recalled, stamped
from agent.errors import Misfit
from agent.formats import JSON_EVENTS, Records
from agent.formats.reader import numbered
from agent.pipeline import Outcome, Pipeline, Run
from agent.pipeline.batch import Provenance
from agent.pipeline.expressions import parsed
from agent.pipeline.running.outcome import Routed
from agent.pipeline.state.contract import Forgetful, Stateful
from agent.runtime.routes.parcels import RoutedParcel
from agent.runtime.routes.queues import Queues
from agent.runtime.routes.revisions import PipelineFacts
from agent.runtime.routes.route import Route
from agent.runtime.waiting.reading import Rereader
from agent.runtime.waiting.table import Waiting
from agent.schema.cells import Refused, Unwanted, within
from agent.values import jsontext
from agent.values.jsontext import Event

_NOT_WANTED = Misfit.without_values(
    "the route's when no longer holds for it, and a replay is for that route alone"
)


class Upstream:
    """Runs a copy of the feed's pipeline, whose state is never stored: the feed has seen these records.

    For the same reason, its `dedupe` starts afresh with each record.
    """

    def __init__(self, front: Pipeline, read: Read, route: Route, route_masks: bool, queues: Queues) -> None:
        self._front, self._route, self._route_masks, self._queues = front, route, route_masks, queues
        self._facts = PipelineFacts.of(front)
        self._is_wanted = parsed(route.when).condition(front.schema) if route.when else lambda event: True
        StepStates(front, read)
        queues.note_facts(self._facts)

    def may_follow(self, version: str) -> bool:
        return self._facts.may_follow(self._queues.facts_of(version), self._route_masks)

    def as_routed(self, events: Records, made_by: str) -> Routed:
        provenance = Provenance(events.file.name if events.file else None, is_masked=self._route_masks)
        return Routed(
            **vars(events), provenance=provenance, given=jsontext.encode(events.held), made_by=made_by
        )

    def delivery_of(self, rows: list[Waiting], reader: Rereader, counts: dict[str, int]) -> Delivery:
        """Gives the route's events for these failures. Records that end before the route are added to `counts`."""
        routed, failures = list[Routed](), list[Event]()
        for outcome in Run(self._front).over(self._records(rows, reader), ends=False):
            outcome.refuse(self._unwanted(outcome))
            wanted = [True] * len(outcome.origins)
            parcel = RoutedParcel.of(outcome, outcome.held, wanted, self._facts.version)
            routed += RoutedParcel.unpack(jsontext.encode(parcel)).batches(self._route_masks)
            failures += self._failures_in(outcome)
            counts["received"] += len(outcome.failed) + outcome.dropped
            counts["failed"] += len(outcome.failed)
            counts["dropped"] += outcome.dropped
        for records in routed:
            records.are_replayed, records.ordinals = True, []
        return Delivery(JSON_EVENTS, list(numbered(routed)), for_waiting_list=failures)

    def _records(self, rows: list[Waiting], reader: Rereader) -> Iterator[Records]:
        deduping = [action for action in self._front.states.values() if isinstance(action, Forgetful)]
        for some in [[row] for row in rows] if deduping else [rows]:
            for action in deduping:
                cast(Stateful, action).resume({})
            yield from reader.records(some)

    def _unwanted(self, outcome: Outcome) -> Refused:
        """A record that the route no longer wants at all goes on waiting, as it may have reached no output."""
        refused = Refused()
        for place, event in enumerate(outcome.events):
            try:
                if not self._is_wanted(event):
                    refused[place] = Unwanted()
            except Misfit as misfit:
                refused[place] = within(f"the when of {self._route.shown}", misfit)
        wanted = {
            origin
            for place, origin in enumerate(outcome.origins)
            if not isinstance(refused.get(place), Unwanted)
        }
        return refused | {place: _NOT_WANTED for place in refused if outcome.origins[place] not in wanted}

    def _failures_in(self, outcome: Outcome) -> list[Event]:
        entries, recalls = recalled(outcome, steps_remember=False)
        for recall in recalls:  # they have yet to go through the route's pipeline
            recall.before_route, recall.finished, recall.made_by = recall.finished, [], self._facts.version
        return for_waiting_list(outcome, stamped(entries, time.time(), self._front.version), recalls)
