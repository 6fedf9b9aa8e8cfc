"""All that comes before a route, for the records that are replayed to that route alone."""

import time

from agent.engine.inputs import Delivery
from agent.engine.states import Read, StepStates
from agent.engine.waiting import RECALL, new_ids, recalled, time_text
from agent.errors import Misfit
from agent.formats import JSON_EVENTS, Records
from agent.formats.reader import numbered
from agent.pipeline import Outcome, Pipeline, Run
from agent.pipeline.batch import Provenance
from agent.pipeline.expressions import parsed
from agent.pipeline.outcome import Routed
from agent.pipeline.state.contract import Forgetful
from agent.runtime.routes.makers import Maker
from agent.runtime.routes.parcels import RoutedParcel
from agent.runtime.routes.queues import Queues
from agent.runtime.routes.route import Route
from agent.schema.cells import Refused, Unwanted, within
from agent.values import jsontext
from agent.values.jsontext import Event


class Upstream:
    """It runs a copy of the feed's pipeline, whose state is never stored: the feed has seen these records.

    For the same reason, its `dedupe` starts afresh.
    """

    def __init__(self, front: Pipeline, read: Read, route: Route, route_masks: bool, queues: Queues) -> None:
        self._front, self._route, self._route_masks, self._queues = front, route, route_masks, queues
        self._maker = Maker.of(front)
        self._is_wanted = parsed(route.when).condition(front.schema) if route.when else lambda event: True
        StepStates(front, read)
        for action in front.states.values():
            if isinstance(action, Forgetful):
                action.resume({})
        queues.note_maker(self._maker)

    def may_follow(self, version: str) -> bool:
        return self._maker.may_follow(self._queues.maker(version), self._route_masks)

    def as_routed(self, events: Records, made_by: str) -> Routed:
        provenance = Provenance(events.file.name if events.file else None, is_masked=self._route_masks)
        return Routed(
            **vars(events), provenance=provenance, given=jsontext.encode(events.held), made_by=made_by
        )

    def delivery_of(self, batches: list[Records], counts: dict[str, int]) -> Delivery:
        """The records that fail or are dropped before the route are added to `counts`."""
        routed, failures = list[Routed](), list[Event]()
        for outcome in Run(self._front).over(batches):
            outcome.refuse(self._unwanted(outcome.events))
            wanted = [True] * len(outcome.origins)
            parcel = RoutedParcel.of(outcome, outcome.held, wanted, self._maker.version)
            routed += RoutedParcel.unpack(jsontext.encode(parcel)).batches(self._route_masks)
            failures += self._failures_in(outcome)
            counts["received"] += len(outcome.failed) + outcome.dropped
            counts["failed"] += len(outcome.failed)
            counts["dropped"] += outcome.dropped
        for records in routed:
            records.are_replayed, records.ordinals = True, []
        return Delivery(JSON_EVENTS, list(numbered(routed)), for_the_list=failures)

    def _unwanted(self, events: list[Event]) -> Refused:
        refused = Refused()
        for place, event in enumerate(events):
            try:
                if not self._is_wanted(event):
                    refused[place] = Unwanted()
            except Misfit as misfit:
                refused[place] = within(f"the when of {self._route.shown}", misfit)
        return refused

    def _failures_in(self, outcome: Outcome) -> list[Event]:
        found = recalled(outcome, self._front, steps_remember=False)
        for _, recall in found:  # they have yet to go through the route's pipeline
            recall.before_route, recall.finished, recall.made_by = recall.finished, [], self._maker.version
        stamp = {"time": time_text(time.time()), "version": self._front.version}
        return [
            entry | stamp | {"id": id_, RECALL: recall}
            for (entry, recall), id_ in zip(found, new_ids(), strict=False)
        ]
