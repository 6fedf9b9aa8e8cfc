"""Waiting failures, as the input of a feed's engine or of a route's."""

from collections import Counter
from itertools import takewhile
from typing import Literal

from agent.engine.inputs import ENDED_FOR_NOW, Delivery, Ended, Input
from agent.engine.waiting import REPLAYED
from agent.formats import JSON_EVENTS
from agent.pipeline import Pipeline
from agent.pipeline.running.made import CUT_SHORT, MADE_BY, ORPHANED
from agent.pipeline.running.tally import no_counts
from agent.runtime.waiting.reading import LATER_FILE, NO_RECORD, PARTIAL_WINDOW, Rereader
from agent.runtime.waiting.requests import Replay, Replayed
from agent.runtime.waiting.table import FailureTable, Selection, Waiting
from agent.runtime.waiting.upstream import Upstream

_NAME = "(replay)"
_UNMASKED = (
    "its event was made before a mask was added or changed, and its record cannot go again. Discard it"
)
_LACKS_ITS_STEP = (
    "an edit cut its window short, and today's steps are not those that followed that window. "
    "Discard it; or restore the version that had the window, and replay it by force"
)
_HELD_UPSTREAM = (
    "a step of the feed's own pipeline would hold its record, as a window does, and not give it to the route"
)


class ReplayInput(Input):
    is_a_replay = True

    def __init__(
        self,
        table: FailureTable,
        pipeline: Pipeline,
        own: Pipeline,
        name: str,
        masks: list[str],
        upstream: Upstream | None,
    ) -> None:
        """`pipeline` is the feed's, and `own` the engine's: in a route, they differ, and there is an `upstream`.

        `name` is that of the feed's input, unless it reads files.
        """
        self._table, self._pipeline, self._own, self._name = table, pipeline, own, name
        self._masks, self._upstream = masks, upstream
        self._no_steps = Pipeline(b"[]", pipeline.environment)
        self.request, self.replayed = Replay(Selection()), Replayed()
        self.counts = no_counts()
        """The counts of the records in the last delivery that never got to the engine."""

    def take(self) -> Delivery | Ended:
        """Gives the next failures, which are all of one kind."""
        self.counts = no_counts()
        if not (rows := self._table.first(self.request.selection)):
            self.replayed = Replayed(is_done=True)
            return ENDED_FOR_NOW
        kind = _kind_of(rows[0])
        rows = list(takewhile(lambda row: _kind_of(row) == kind, rows))
        reader = Rereader(self._pipeline, self._table.source, self._name, self.request.is_forced)
        obstacles = list(map(self._obstacle_to, rows))
        free = [row for row, obstacle in zip(rows, obstacles, strict=True) if not obstacle]
        delivery = self._delivery(kind, free, reader)
        self.counts["received"] += len(reader.headers)
        self.counts["dropped"] += len(reader.headers)
        tried = reader.failures + reader.headers
        left = reader.left + Counter(filter(None, obstacles))
        self.replayed = Replayed(rows[-1].number, left=dict(left))
        return delivery._replace(
            name=self._name or _NAME,
            for_waiting_list=[{REPLAYED: tried}, *delivery.for_waiting_list] if tried else [],
        )

    def _obstacle_to(self, row: Waiting) -> str | None:
        recall = row.recall
        if recall.finished and not set(self._masks) <= set(recall.masks):
            return _UNMASKED
        if recall.before_route and not (self._upstream and self._upstream.may_follow(recall.made_by)):
            return _UNMASKED
        if (kind := _kind_of(row)) == "made":
            return self._obstacle_to_a_made_event(recall.notes[MADE_BY])
        return self._obstacle_to_a_record(row) if kind == "record" else self._doubt_about(row)

    def _obstacle_to_a_made_event(self, maker: str) -> str | None:
        has_its_step = maker.removesuffix(CUT_SHORT) in self._own.emitters
        if not maker.endswith(CUT_SHORT):
            return None if has_its_step else ORPHANED
        if not has_its_step:
            return _LACKS_ITS_STEP
        return None if self.request.is_forced else PARTIAL_WINDOW

    def _obstacle_to_a_record(self, row: Waiting) -> str | None:
        if row.entry["input"] == "":
            return NO_RECORD
        return _HELD_UPSTREAM if self._upstream and self._pipeline.holds_records else self._doubt_about(row)

    def _doubt_about(self, row: Waiting) -> str | None:
        return LATER_FILE if row.is_superseded and not self.request.is_forced else None

    def _delivery(self, kind: str, rows: list[Waiting], reader: Rereader) -> Delivery:
        if kind == "finished":
            finished = [reader.events(row, row.recall.finished) for row in rows]
            return Delivery(JSON_EVENTS, finished, instead=self._no_steps)
        if kind == "made" or not self._upstream:
            return Delivery(JSON_EVENTS, list(reader.records(rows)))
        if kind == "record":
            return self._upstream.delivery_of(rows, reader, self.counts)
        events = [(reader.events(row, row.recall.before_route), row.recall.made_by) for row in rows]
        return Delivery(JSON_EVENTS, [self._upstream.as_routed(*each) for each in events])


def _kind_of(row: Waiting) -> Literal["finished", "before the route", "made", "record"]:
    """Says where a failure goes again from. A "made" one is an event of a step's own, such as a window."""
    if row.recall.finished or row.recall.before_route:
        return "finished" if row.recall.finished else "before the route"
    return "made" if MADE_BY in row.recall.notes else "record"
