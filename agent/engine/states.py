"""Which stored state belongs to which step, when the pipeline may have been edited in between."""

import hashlib
import json
import uuid
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple, TypeVar

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from agent.engine.migration import EARLIER, UNCLAIMED, earlier_states, states_of_nodes
from agent.engine.store import Scoped
from agent.pipeline import Pipeline
from agent.pipeline.abilities import Branches, Remembers, keeps_state
from agent.pipeline.placed import Placed
from agent.pipeline.state.contract import Changes, Entries, HasWindows, RunsUsersCode, Unfinished
from agent.pipeline.steps.nodes.cutshort import StoredNode, entries_as_stored, failure_of, may_hold_events
from agent.pipeline.steps.windows.cutshort import StoredWindow, count_open_windows, cut_short
from agent.values.names.words import counted

INDEX = "steps"
"""The scope that lists the scopes of steps' states, each with the identity of its step."""

_UNKNOWN_LABEL = f"a node whose state is kept in state.sqlite, in the scope {UNCLAIMED!r}"
_UNKNOWN_NODE = StoredNode("node unknown", is_masked_later=True)

Read = Callable[[str], Entries]
"""Gives the entries of a scope."""
One = TypeVar("One")
Other = TypeVar("Other")


class Identity(Struct, frozen=True):
    """A step that keeps state. Its digests are stored, so they must be the same in every release."""

    number: str
    label: str
    meaning: str
    """A digest of its kind, `state_options` and the masks that bear on it. State never goes to a step with another."""
    conditions: str
    """A digest of the expressions that send an event to the step."""
    entry: str
    """A digest of the step as it is written."""
    window: StoredWindow | None = None
    """Is set for a window step that has been started."""
    node: StoredNode | None = None
    """Is set for a node that has been started."""

    def __str__(self) -> str:
        return f"step {self.number}, {self.label}"


class Orphan(NamedTuple):
    """Stored state that no step of today's pipeline goes on from."""

    scope: str
    step: Identity
    is_empty: bool
    open_windows: int
    holds_events: bool
    """Whether it is the state of a node that holds events back."""

    @property
    def is_unfinished(self) -> bool:
        """Whether it stands for records that have not come out. It then becomes failures before it is deleted."""
        return bool(self.open_windows) or self.holds_events

    def __str__(self) -> str:
        if self.open_windows:
            return f"{self.step} ({counted(self.open_windows, 'open window')} cut short; see the failures)"
        return f"{self.step} (what it held is among the failures)" if self.holds_events else str(self.step)


def identities_in(pipeline: Pipeline) -> list[Identity]:
    windows, nodes = _windows_in(pipeline), _nodes_in(pipeline)

    def among(steps: list[Placed], conditions: list[str | None]) -> Iterator[Identity]:
        for number, step, entry, branches in steps:
            own = [*conditions, step.when]
            if isinstance(step, Remembers) and keeps_state(step, pipeline.environment):
                meaning = _digest([step.kind, *step.state_options, *pipeline.masks_in_state[number]])
                condition = _digest(list(filter(None, own)))
                yield Identity(
                    number,
                    step.label,
                    meaning,
                    condition,
                    _digest(entry),
                    windows.get(number),
                    nodes.get(number),
                )
            for place, branch in enumerate(branches):
                assert isinstance(step, Branches)
                yield from among(branch, [*own, step.condition_of(place)])

    return list(among(pipeline.document.steps, []))


def _windows_in(pipeline: Pipeline) -> dict[str, StoredWindow]:
    """The started window steps, by their numbers."""
    return {
        stage.number: StoredWindow(
            name,
            stage.step.model_dump(by_alias=True, exclude_unset=True, exclude={"when"}),
            action.key_paths,
            list(stage.masks_before),
            sorted(_masks_of(pipeline).difference(stage.masks_before)),
        )
        for name, (stage, action, _) in pipeline.emitters.items()
        if isinstance(action, HasWindows)
    }


def _nodes_in(pipeline: Pipeline) -> dict[str, StoredNode]:
    """The started nodes, by their numbers."""
    return {
        stage.number: StoredNode(name, is_masked_later=not _masks_of(pipeline) <= set(stage.masks_before))
        for name, (stage, action, _) in pipeline.emitters.items()
        if isinstance(action, RunsUsersCode)
    }


def _masks_of(pipeline: Pipeline) -> set[str]:
    """The digests of the pipeline's masks. A route's include those of its feed."""
    return {mask.digest for mask in pipeline.schema.masks}


def _digest(value: Any) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True, default=str).encode()).hexdigest()[:16]


def stored_steps(read: Read) -> dict[str, Identity]:
    """Gives the identity of each step that has stored state, by its scope."""
    return {scope: msgspec.json.decode(text, type=Identity) for scope, text in read(INDEX).items()}


def all_of(read: Read) -> dict[str, Entries]:
    """Reads every scope that has to do with steps."""
    return {scope: read(scope) for scope in (INDEX, EARLIER, *read(INDEX))}


def heirs(stored: dict[str, Identity], steps: list[Identity]) -> dict[str, Identity]:
    """Gives each scope the step that goes on from it. Of steps with one meaning, the least edited go first."""
    pairs = [(scope, step) for scope, old in stored.items() for step in steps if step.meaning == old.meaning]

    def difference(scope: str, new: Identity) -> tuple[bool, bool, str, str]:
        old = stored[scope]
        return old.conditions != new.conditions, old.entry != new.entry, old.number, new.number

    return paired(pairs, difference)


def paired(pairs: list[tuple[One, Other]], difference: Callable[[One, Other], Any]) -> dict[One, Other]:
    """Chooses among possible pairs, the least different first, so that nothing is in two."""
    found: dict[One, Other] = {}
    for one, other in sorted(pairs, key=lambda pair: difference(*pair)):
        if one not in found and other not in found.values():
            found[one] = other
    return found


def orphans(read: Read, steps: list[Identity]) -> list[Orphan]:
    """The stored states that none of these steps would go on from."""
    stored, found = stored_steps(read), []
    for scope in sorted(stored.keys() - heirs(stored, steps).keys(), key=lambda each: stored[each].number):
        step, entries = stored[scope], read(scope)
        open_windows = count_open_windows(entries) if step.window else 0
        found.append(
            Orphan(scope, step, not entries, open_windows, bool(step.node) and may_hold_events(entries))
        )
    return found


def without(states: list[Orphan]) -> dict[str, Changes | None]:
    """The changes that delete these states."""
    scopes = [each.scope for each in states]
    return dict.fromkeys(scopes) | {INDEX: dict.fromkeys(scopes)} if scopes else {}


def without_heirs(states: list[Orphan]) -> dict[str, Changes | None]:
    """The changes that delete these states. An unfinished one stays until it has failed, and no step inherits it."""
    kept: Changes = {
        each.scope: msgspec.json.encode(replace(each.step, meaning="")).decode()
        for each in states
        if each.is_unfinished
    }
    changes = without([each for each in states if not each.is_unfinished])
    return changes | {INDEX: (changes.get(INDEX) or {}) | kept} if kept else changes


def buffers_as_orphans(earlier: Entries) -> dict[str, Entries]:
    """Makes orphans of the nodes' buffers in state of version 1 that no pipeline can take apart any more.

    A mask may have come after such a node, so its failure may not show the state. The document is kept instead.
    """
    scopes: dict[str, Entries] = {INDEX: {}}
    for number, state in states_of_nodes(earlier).items():
        if may_hold_events(entries := entries_as_stored(state)):
            scope, step = (
                f"{EARLIER} {number}",
                Identity(number, _UNKNOWN_LABEL, "", "", "", node=_UNKNOWN_NODE),
            )
            scopes[scope], scopes[INDEX][scope] = entries, msgspec.json.encode(step).decode()
    return scopes | {UNCLAIMED: earlier} if scopes[INDEX] else scopes


def _failures_of(step: Identity, entries: Entries, masks: set[str]) -> Iterator[tuple[str, Unfinished]]:
    if step.window:
        yield from cut_short(step.window, entries, masks)
    elif step.node:
        yield failure_of(step.node, step.label, entries, masks)


class StepStates:
    """Has a pipeline's steps go on from what was stored, and gathers their changes.

    A state that no step goes on from is deleted, but an unfinished one only by `fail_unfinished`.
    """

    def __init__(self, pipeline: Pipeline, read: Read) -> None:
        self._pipeline, self._read = pipeline, read
        self._actions, steps, stored = pipeline.states, identities_in(pipeline), stored_steps(read)
        kept, gone = heirs(stored, steps), orphans(read, steps)
        self.lost = [str(each) for each in gone if not each.is_empty]
        """The steps of an earlier version whose state no step goes on from."""
        self._steps = kept | {uuid.uuid4().hex[:8]: step for step in steps if step not in kept.values()}
        self._unfinished = [each for each in gone if each.is_unfinished]
        self._unsaved = without([each for each in gone if not each.is_unfinished])
        self._index: Changes = {
            scope: msgspec.json.encode(step).decode()
            for scope, step in self._steps.items()
            if stored.get(scope) != step
        }
        self._take_over(read(EARLIER), pipeline)
        self._resume()

    def _resume(self) -> None:
        for scope, step in self._steps.items():
            self._actions[step.number].resume(self._entries_in(scope))

    def _entries_in(self, scope: str) -> Entries:
        taken_over = self._unsaved.get(scope) or {}
        return {key: text for key, text in taken_over.items() if text is not None} or self._read(scope)

    def _take_over(self, earlier: Entries, pipeline: Pipeline) -> None:
        if not earlier:
            return
        self._unsaved[EARLIER] = None
        if (states := earlier_states(earlier, pipeline)) is None:
            self.lost.append("every step")
            scopes = buffers_as_orphans(earlier)
            self._unfinished += orphans(scopes.__getitem__, [])
            self._index |= scopes.pop(INDEX)
            self._unsaved |= {scope: dict(entries) for scope, entries in scopes.items()}
            return
        for scope, step in self._steps.items():
            self._unsaved[scope] = dict(states.get(step.number, {}))
            if step.node and step.number not in states:  # its buffer went to another owner
                self.lost.append(str(step))

    def fail_unfinished(self) -> bool:
        """Has the pipeline's next run fail the windows and buffers that no step can finish. False if there are none.

        The next `changes` delete their states, so they must be committed together with that run's failures.
        """
        if not self._unfinished:
            return False
        gone, self._unfinished, masks = self._unfinished, [], _masks_of(self._pipeline)
        self._pipeline.emitters.cut_short = [
            failure
            for each in gone
            for failure in _failures_of(each.step, self._entries_in(each.scope), masks)
        ]
        self._unsaved |= dict.fromkeys(each.scope for each in gone)
        self._index |= dict.fromkeys(each.scope for each in gone)
        return True

    @property
    def is_of_version_1(self) -> bool:
        """Whether state of version 1 has been taken over, and its changes have yet to be asked for."""
        return EARLIER in self._unsaved

    def changes(self) -> Scoped:
        """Takes the changes since the last call. If they are not then stored, this object is of no more use."""
        changes, self._unsaved = self._unsaved, {}
        if self._index:
            changes[INDEX], self._index = (changes.get(INDEX) or {}) | self._index, {}
        for scope, step in self._steps.items():
            if changed := self._actions[step.number].changes():
                changes[scope] = (changes.get(scope) or {}) | changed
        return changes
