"""Handing a node its points, and working out which record each event that it emits came from."""

import threading
from collections import deque
from collections.abc import Callable, Iterator
from functools import partial
from itertools import groupby
from typing import Any, NoReturn

from agent.errors import Misfit, PipelineError, PluginError, attempt
from agent.limits import Limits
from agent.pipeline.batch import Batch
from agent.pipeline.state.contract import Emitter, Unfinished
from agent.pipeline.steps.nodes.forms import points_for
from agent.pipeline.steps.nodes.leftovers import StartedThreads, Unanswered
from agent.plugins.blame import FAULTS, as_misfit, blame, class_name, in_this_process
from agent.sdk import Faxe
from agent.sdk.faxe import Host
from agent.values.jsontext import Event, copy_of
from agent.values.numeric.numbers import is_number
from agent.values.plain import plain

_RECORDS_WORTH = 100  # of events, that a timer or the end may emit
_STRAY = (
    "it emits from a thread or from init, where nothing takes the event. "
    "Emit in handle_point, handle_batch, handle_timer or handle_end"
)
_STILL_HELD = (
    "it still holds this event at the end of the input. Give the node a handle_end, to emit or to drop it"
)


def defines(kind: type[Faxe], method: str) -> bool:
    return getattr(kind, method) is not getattr(Faxe, method)


class Driver(Host, Emitter):
    def __init__(self, kind: type[Faxe], arguments: dict[str, Any], limits: Limits) -> None:
        super().__init__()
        self._kind, self._arguments, self._limits = kind, arguments, limits
        self._takes_groups, self._takes_points = (
            defines(kind, name) for name in ("handle_batch", "handle_point")
        )
        self._points = points_for(kind)
        self._output: list[tuple[int, Event]] = []
        self._errors: list[str] = []
        self._allowance = 0
        self._thread: int | None = None  # of the call in hand
        self._made: deque[Event | Unfinished] = deque()  # any thread may add to it
        self._since_timer = 0
        self._unanswered, self._threads = Unanswered(self._points), StartedThreads()
        self.holds_back = defines(kind, "handle_timer") or defines(kind, "handle_end")
        """Whether the node may owe events for those that it has had."""
        self._start_node()

    def _start_node(self) -> None:
        kind = self._kind
        try:
            self._node = node = kind.__new__(kind)
            node._faxe_host, self.emitted = self, node.emitted
            in_this_process(partial(_initialise, node), copy_of(self._arguments))
            self._period = _period_of(node) if defines(kind, "handle_timer") else None
        except FAULTS as error:
            raise PipelineError(
                f"{class_name(kind)} fails to start: {blame(error, kind.__module__)}."
            ) from None

    def __call__(self, batch: Batch) -> None:
        with self._threads.watching():
            self._hand_over(batch)

    def _hand_over(self, batch: Batch) -> None:
        events, origins = batch.events, batch.origins
        batch.replace([], [])
        self._points.arrive(events)
        if self._takes_groups and (batch.groups or not self._takes_points):
            for group in _groups(batch.groups, origins):
                if self._call(
                    self._node.handle_batch, self._points.batch(events[group]), origins[group], batch
                ):
                    self._attribute(events[group], origins[group], batch)
                    self._unanswered.note(self._node, events[group], bool(self._output))
            return
        for event, origin in zip(events, origins, strict=True):
            if self._call(self._node.handle_point, self._points.point(event), [origin], batch):
                self._unanswered.note(self._node, [event], bool(self._output))
                for _, output in self._output:
                    batch.events.append(output)
                    batch.origins.append(origin)

    def _call(self, handle: Callable[[Any], None], given: Any, origins: list[int], batch: Batch) -> bool:
        fault = self._fault_of(handle, given, self._limits.max_emits * len(origins))
        self.holds_back |= fault is None and len(self._output) < len(origins)
        if fault is not None:
            for origin in origins:
                batch.ledger.fail(origin, fault, class_name(self._kind))
        return fault is None

    def _fault_of(self, handle: Callable[[Any], None], given: Any, allowance: int) -> Misfit | None:
        self._output, self._allowance, self._thread, fault = [], allowance, threading.get_ident(), None
        try:
            in_this_process(handle, given)
        except FAULTS as error:
            fault = as_misfit(error, self._kind.__module__)
        self._thread = None
        if self._errors:
            fault = fault or self._reported()
            self._errors.clear()
        return fault

    @property
    def due_in(self) -> int | None:
        return None if self._period is None else self._period - self._since_timer

    def pass_time(self, milliseconds: int) -> None:
        self._since_timer += milliseconds

    def wake(self) -> None:
        self._since_timer %= self._period or 1
        self._call_for_no_record(self._node.handle_timer)

    def end(self) -> None:
        self._threads.wait()
        if defines(self._kind, "handle_end"):
            self._call_for_no_record(self._node.handle_end)
        elif not self._kind.stateless:
            for event in self._unanswered.held_by(self._node):
                self._fail_on_its_own(Misfit.without_values(_STILL_HELD), event)

    def _call_for_no_record(self, hook: Callable[[], None]) -> None:
        """Call the timer or the end. What the node emits before a fault goes on, as the node may no longer have it."""
        self._points.arrive([])
        fault = self._fault_of(lambda _: hook(), None, self._limits.max_emits * _RECORDS_WORTH)
        self._made.extend(event for _, event in self._output)
        self._unanswered.note(self._node, [], bool(self._output))
        if fault:
            self._fail_on_its_own(fault.after(f"{hook.__name__}: "))

    def _fail_on_its_own(self, fault: Misfit, event: Event | None = None) -> None:
        known = attempt(plain, event)
        fault = fault.after(f"{class_name(self._kind)}: ")
        self._made.append(Unfinished(fault, None if known is Misfit else known))

    def take_made(self) -> list[Event | Unfinished]:
        return [self._made.popleft() for _ in range(len(self._made))]

    def _reported(self) -> Misfit | None:
        """A node that calls `error` and emits nothing has not dropped its record on purpose."""
        if not self._output:
            return Misfit("; ".join(self._errors), "it reports an error, and emits nothing")
        for text in self._errors:
            self._node.log(text, "error")
        return None

    def note_error(self, text: str) -> None:
        if self._thread != threading.get_ident():
            self._node.log(text, "error")
        else:
            self._errors.append(text)

    def deliver(self, output: Any) -> None:
        if self._thread != threading.get_ident():
            self._refuse_stray(output)
        for identity, event in self._points.events_in(output):
            if len(self._output) >= self._allowance:
                raise Misfit.without_values(
                    f"too many events were emitted. {self._limits.describe('max_emits')}"
                )
            self._output.append((identity, plain(event)))

    def _refuse_stray(self, output: Any) -> NoReturn:
        """The exception may end no more than a thread, so each event also becomes a failure."""
        for _, event in self._points.events_in(output):
            self._fail_on_its_own(Misfit.without_values(_STRAY), event)
        raise Misfit.without_values(_STRAY)

    def _hook(self, name: str, call: Callable[[], Any]) -> Any:
        try:
            return call()
        except FAULTS as error:
            kind = type(self._node)
            raise PluginError(f"{class_name(kind)}.{name} fails: {blame(error, kind.__module__)}.") from None

    def _attribute(self, handed: list[Event], origins: list[int], batch: Batch) -> None:
        """An event is its record's if it was handed in, or if it extends the one handed in at its place."""
        by_identity = dict(zip(map(id, handed), origins, strict=True))
        emitted = [event for _, event in self._output]
        if all(identity in by_identity for identity, _ in self._output):
            owners = [by_identity[identity] for identity, _ in self._output]
        else:
            # Dealt out in turn, so that the counts add up. If that is only a guess, the batch stands or falls as one.
            owners = [origins[min(place, len(origins) - 1)] for place in range(len(emitted))]
            if len(emitted) != len(handed) or not all(
                old.items() <= new.items() for old, new in zip(handed, emitted, strict=True)
            ):
                batch.ledger.bind(origins)
        batch.events.extend(emitted)
        batch.origins.extend(owners)


def _period_of(node: Faxe) -> int:
    if not (is_number(node.timer_seconds) and 0.1 <= node.timer_seconds < 10**9):
        raise ValueError("timer_seconds must be a number, and 0.1 at least")
    return round(node.timer_seconds * 1000)


def _initialise(node: Faxe, arguments: dict[str, Any]) -> None:
    constructor: Any = type(node).__init__
    if constructor is not Faxe.__init__ and constructor.__code__.co_argcount == 1:
        constructor(node)
        constructor = Faxe.__init__
    constructor(node, arguments)


def _groups(groups: dict[int, int], origins: list[int]) -> Iterator[slice]:
    start = 0
    for _, members in groupby(origins, groups.get):
        end = start + len(list(members))
        yield slice(start, end)
        start = end
