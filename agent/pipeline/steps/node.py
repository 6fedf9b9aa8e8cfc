"""Users' nodes, and the batches that they may be given."""

import re
import time
from collections.abc import Callable, Iterator
from decimal import Decimal
from itertools import count, groupby
from typing import Any

from pydantic import Field as Option

from agent.errors import Misfit, PipelineError, did_you_mean, shown
from agent.limits import Limits
from agent.pipeline.batch import Batch
from agent.pipeline.plain import plain
from agent.pipeline.step import Action, Environment, Name, Step
from agent.plugins.blame import FAULTS, blame, class_name
from agent.plugins.registry import node_class_name
from agent.sdk import Faxe
from agent.sdk.faxe import text_of
from agent.values.jsontext import Event
from agent.values.numbers import is_number

DEFAULT_BATCH = 10_000  # for a node that only takes batches; it bounds memory on an endless input

_FITS: dict[str, Callable[[Any], bool]] = {
    "string": lambda value: isinstance(value, str),
    "integer": lambda value: type(value) is int,
    "float": is_number,
    "double": is_number,
    "number": is_number,
    "bool": lambda value: isinstance(value, bool),
    "duration": lambda value: isinstance(value, str) and bool(re.fullmatch(r"-?\d+(ms|[smhdw])", value)),
}
_LISTS = ("list", "string_list", "integer_list", "float_list", "number_list")


class Batching(Step):
    """Groups events, so that the nodes after it get `handle_batch`. A batch ends with its request."""

    kind = "batch"
    size: int = Option(gt=0, le=1_000_000, description="Events in each batch.")

    def start(self, environment: Environment) -> Action:
        events: list[Event] = []
        origins: list[int] = []
        numbers = count()

        def run(batch: Batch) -> None:
            events.extend(batch.events)
            origins.extend(batch.origins)
            ready = len(events) if batch.last else len(events) - len(events) % self.size
            batch.events, batch.origins = events[:ready], origins[:ready]
            del events[:ready], origins[:ready]
            for start in range(0, ready, self.size):
                batch.groups |= dict.fromkeys(batch.origins[start : start + self.size], next(numbers))
            if origins:
                batch.held_from = origins[0] if batch.held_from is None else min(origins[0], batch.held_from)

        return run


class Node(Step):
    """Runs a [node](plugins.md#a-node) from a `--path` entry."""

    kind = "node"
    runs_plugins = True
    name: Name = Option(description="The node's module. `double` is the class `Double` in `double.py`.")
    options: dict[str, Any] = Option(default={}, description="The options that the node declares.")

    @property
    def label(self) -> str:
        return f"{self.kind} ({node_class_name(self.name)})"

    def keeps_state(self, environment: Environment) -> bool:
        return not environment.registry.node(self.name).stateless

    def needs_batches(self, environment: Environment) -> bool:
        kind = environment.registry.node(self.name)
        return _defines(kind, "handle_batch") and not _defines(kind, "handle_point")

    def check(self, environment: Environment) -> None:
        _checked(declared_options(environment.registry.node(self.name)), self.options)

    def start(self, environment: Environment) -> Action:
        kind = environment.registry.node(self.name)
        arguments = _checked(declared_options(kind), self.options)
        try:
            own_constructor = kind.__init__ is not Faxe.__init__ and kind.__init__.__code__.co_argcount == 1
            node = kind() if own_constructor else kind(arguments)
            if own_constructor:
                Faxe.__init__(node, arguments)
        except FAULTS as error:
            raise PipelineError(
                f"{class_name(kind)} fails to start: {blame(error, kind.__module__)}."
            ) from None
        return _Driver(node, environment.limits).run


def declared_options(kind: type[Faxe]) -> list[list[Any]]:
    try:
        declared = [[text_of(part) for part in option] for option in kind.options() or ()]
    except FAULTS as error:
        raise PipelineError(f"{class_name(kind)}.options fails: {blame(error, kind.__module__)}.") from None
    for option in declared:
        if len(option) not in (2, 3) or option[1] not in (*_FITS, *_LISTS):
            types = ", ".join([*_FITS, *_LISTS])
            raise PipelineError(
                f"{class_name(kind)} declares {option}; an option is (name, type), with a type of {types}."
            )
    return declared


def _checked(declared: list[list[Any]], given: dict[str, Any]) -> dict[str, Any]:
    names = [option[0] for option in declared]
    takes = f" It takes: {', '.join(names) or 'none'}."
    problems = [
        f"there is no option {name!r}.{did_you_mean(name, names) or takes}"
        for name in given
        if name not in names
    ]
    arguments = {}
    for name, type_name, *default in declared:
        if name not in given:
            problems += [] if default else [f"the option {name!r} ({type_name}) is missing."]
            continue
        value, item_type = given[name], type_name.removesuffix("_list")
        items = value if type_name in _LISTS and isinstance(value, list) else [value]
        if item_type in _FITS and not all(map(_FITS[item_type], items)):
            problems.append(f"the option {name!r} must be of the type {type_name}, not {shown(value)}.")
        elif item_type in ("float", "double"):
            items = [float(Decimal(item)) for item in items]
        arguments[name] = items if type_name in _LISTS else items[0]
    if problems:
        raise PipelineError(*problems)
    return arguments


def _defines(kind: type[Faxe], method: str) -> bool:
    return getattr(kind, method) is not getattr(Faxe, method)


class _Driver:
    """Hands a node its points, and works out which record each event that it emits came from."""

    def __init__(self, node: Faxe, limits: Limits) -> None:
        self._node, self._limits = node, limits
        self._takes_batches = _defines(type(node), "handle_batch")
        self._output: list[tuple[int, Event]] = []
        self._allowance = 0
        self._point_like: dict[int, Event] = {}  # events that have just the keys of a point
        node._deliver = self._collect

    def run(self, batch: Batch) -> None:
        now = time.time_ns() // 1_000_000
        events, origins = batch.events, batch.origins
        batch.events, batch.origins = [], []
        self._remember_point_like(events)
        if batch.groups and self._takes_batches:
            for group in _groups(batch.groups, origins):
                points = [{"ts": now, "data": event} for event in events[group]]
                if self._call(self._node.handle_batch, points, origins[group], batch):
                    self._attribute(events[group], origins[group], batch)
            return
        for event, origin in zip(events, origins, strict=True):
            if self._call(self._node.handle_point, {"ts": now, "data": event}, [origin], batch):
                for _, output in self._output:
                    batch.events.append(output)
                    batch.origins.append(origin)

    def _remember_point_like(self, events: list[Event]) -> None:
        if len(self._point_like) > DEFAULT_BATCH:
            self._point_like.clear()
        self._point_like |= {
            id(event): event for event in events if len(event) == 2 and "ts" in event and "data" in event
        }

    def _call(self, handle: Callable[[Any], None], given: Any, origins: list[int], batch: Batch) -> bool:
        self._output, self._allowance = [], self._limits.max_emits * len(origins)
        try:
            handle(given)
        except FAULTS as error:
            kind = type(self._node)
            for origin in origins:
                batch.fail(origin, f"{class_name(kind)}: {blame(error, kind.__module__)}")
            return False
        return True

    def _collect(self, output: Any) -> None:
        for item in output if isinstance(output, list | tuple) else (output,):
            if not isinstance(item, dict):
                raise Misfit(f"emit takes an event, a point or a list of them, not {shown(item)}")
            is_point = len(item) == 2 and "ts" in item and isinstance(item.get("data"), dict)
            event = item["data"] if is_point and id(item) not in self._point_like else item
            if len(self._output) >= self._allowance:
                raise Misfit(f"too many events were emitted. {self._limits.describe('max_emits')}")
            self._output.append((id(event), plain(event)))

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
                group = sorted(set(origins))
                for origin in group:
                    batch.bound.setdefault(origin, []).append(group)
        batch.events += emitted
        batch.origins += owners


def _groups(groups: dict[int, int], origins: list[int]) -> Iterator[slice]:
    start = 0
    for _, members in groupby(origins, groups.get):
        end = start + len(list(members))
        yield slice(start, end)
        start = end
