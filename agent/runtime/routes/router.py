"""The output of a feed that has routes: it puts each event into the queue of every route that takes it."""

import uuid
from collections.abc import Callable

import msgspec

from agent.engine.loads import LOADED, Load, SourceFile, Verdict, verdict_without_ledger
from agent.engine.outputs import BatchId, LoadsFiles
from agent.errors import Misfit, PipelineError, Unavailable
from agent.pipeline import Outcome
from agent.pipeline.expressions import parsed
from agent.runtime.routes.parcels import RoutedParcel
from agent.runtime.routes.queues import Amount, QueuedParcel, Queues
from agent.runtime.routes.revisions import PipelineFacts
from agent.runtime.routes.route import Route
from agent.schema import Schema
from agent.schema.cells import Refused, Unwanted, within
from agent.values import jsontext
from agent.values.columns import Events, as_dicts
from agent.values.jsontext import Event

MOST_WAITING = 1 << 30  # bytes, for one route

_UNWANTED = Unwanted()


class Router(LoadsFiles):
    def __init__(self, routes: list[Route], queues: Queues) -> None:
        self._routes, self._queues = routes, queues
        self.facts = PipelineFacts("", None, [])
        """The version of the pipeline whose events the router gets."""
        self.is_known: Callable[[Load], bool] = lambda load: False
        """Whether every route would skip a file, if that can be asked beforehand."""
        self._conditions: dict[str, Callable[[Event], object]] = {}
        self._outcome = Outcome()
        self.rollback()

    def rollback(self) -> None:
        self._token, self._writes = "", 0
        self._file: SourceFile | None = None
        self._amounts: dict[str, Amount] = {}
        self._unstored: list[QueuedParcel] = []
        self._last_write: list[tuple[QueuedParcel, int]] = []
        """The parcels of the last write, each with the number of its events."""

    def prepare(self, schema: Schema) -> None:
        self._queues.note_facts(self.facts)
        for route in self._routes:
            if route.when:
                if absent := [each for each in parsed(route.when).fields if not schema.may_have(each)]:
                    raise PipelineError(f"{route.shown}: when: {schema.lack_of(absent[0])}")
                self._conditions[route.id] = parsed(route.when).condition(schema)

    def begin(self, load: Load) -> Verdict:
        """Each route's output judges the file for itself. Only a plain copy is not worth reading."""
        if load.file.same_as and not load.file.has_changed:
            return verdict_without_ledger(load.file)
        if self.is_known(load):
            return Verdict("skipped", "every table has had it; again=true loads it all the same")
        self._open()
        self._file = load.file
        # Each route hears of the file, even with no events for it. That too counts towards MOST_WAITING.
        self._amounts = {route.id: Amount(bytes=len(load.file.path)) for route in self._routes}
        return LOADED

    def _open(self) -> None:
        waiting = self._queues.waiting()
        if full := [each for each in self._routes if waiting[each.id].bytes >= MOST_WAITING]:
            raise Unavailable(
                f"{MOST_WAITING >> 20:,} MiB wait for {full[0].shown}, so nothing more is taken."
            )
        self._token = uuid.uuid4().hex

    def locate(self, outcome: Outcome) -> None:
        self._outcome = outcome

    def write(self, events: Events) -> Refused:
        if not self._token:
            self._open()
        self._keep_last_write()
        if self._file:
            self._queues.store(self._token, self._unstored)
            self._unstored = []
        wanted, refused = self._choose(events)
        for route, chosen in wanted.items():
            if any(chosen):
                data = jsontext.encode(RoutedParcel.of(self._outcome, events, chosen, self.facts.version))
                self._last_write.append((QueuedParcel(route, self._writes, data), sum(chosen)))
        self._writes += 1
        return refused

    def _choose(self, events: Events) -> tuple[dict[str, list[bool]], Refused]:
        """Gives, for each route, whether it takes each event. If any `when` fails for an event, no route takes it."""
        wanted, refused = {route.id: [True] * len(events) for route in self._routes}, Refused()
        shown = {route.id: route.shown for route in self._routes}
        for place, event in enumerate(as_dicts(events)) if self._conditions else ():
            for route, holds in self._conditions.items():
                try:
                    wanted[route][place] = bool(holds(event))
                except Misfit as misfit:
                    refused[place] = within(f"the when of {shown[route]}", misfit)
            if place in refused or not any(chosen[place] for chosen in wanted.values()):
                refused.setdefault(place, _UNWANTED)
                for chosen in wanted.values():
                    chosen[place] = False
        return wanted, refused

    def _keep_last_write(self) -> None:
        for parcel, count in self._last_write:
            events, size = self._amounts.get(parcel.route, Amount())
            self._amounts[parcel.route] = Amount(events + count, size + len(parcel.data))
            self._unstored.append(parcel)
        self._last_write = []

    def unwrite(self) -> None:
        self._last_write = []

    def commit(self, batch: BatchId) -> Refused:
        self._keep_last_write()
        if self._token:
            file = msgspec.json.encode(self._file).decode() if self._file else None
            self._queues.commit(self._token, self._unstored, self._amounts, file, batch)
        self.rollback()
        return {}

    def last_batch(self, sender: str) -> int:
        return self._queues.last_batch(sender)
