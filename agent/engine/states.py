"""Which stored state belongs to which step, when the pipeline may have been edited in between."""

import hashlib
import json
import uuid
from collections.abc import Callable, Iterator
from typing import Any

import msgspec
from msgspec import Struct

from agent.engine.migration import EARLIER, earlier_states
from agent.engine.store import Scoped
from agent.pipeline import Pipeline
from agent.pipeline.abilities import Branches, Remembers, keeps_state
from agent.pipeline.placed import Placed
from agent.pipeline.state.contract import Changes, Entries

INDEX = "steps"
"""The scope that lists the others: for each, the identity of its step."""

Read = Callable[[str], Entries]
"""Gives the entries of a scope."""


class Identity(Struct, frozen=True):
    """The last three are digests. They are stored, so they must be the same in every release."""

    number: str
    label: str
    meaning: str
    """Of the step's kind, `state_options` and the masks that bear on it. State never goes to a step with another."""
    conditions: str
    """Of what sends an event to the step."""
    entry: str

    def __str__(self) -> str:
        return f"step {self.number}, {self.label}"


def identities_in(pipeline: Pipeline) -> list[Identity]:
    def among(steps: list[Placed], conditions: list[str | None]) -> Iterator[Identity]:
        for number, step, entry, branches in steps:
            own = [*conditions, step.when]
            if isinstance(step, Remembers) and keeps_state(step, pipeline.environment):
                meaning = [step.kind, *step.state_options, *pipeline.masks_in_state[number]]
                yield Identity(number, step.label, *map(_digest, (meaning, list(filter(None, own)), entry)))
            for place, branch in enumerate(branches):
                assert isinstance(step, Branches)
                yield from among(branch, [*own, step.condition_of(place)])

    return list(among(pipeline.document.steps, []))


def _digest(value: Any) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True, default=str).encode()).hexdigest()[:16]


def stored_steps(read: Read) -> dict[str, Identity]:
    """By scope."""
    return {scope: msgspec.json.decode(text, type=Identity) for scope, text in read(INDEX).items()}


def all_of(read: Read) -> dict[str, Entries]:
    """Every scope that has to do with steps."""
    return {scope: read(scope) for scope in (INDEX, EARLIER, *read(INDEX))}


def heirs(stored: dict[str, Identity], steps: list[Identity]) -> dict[str, Identity]:
    """By scope, the step that goes on from it. Among steps of one meaning, those that were edited least go first."""
    pairs = [(scope, step) for scope, old in stored.items() for step in steps if step.meaning == old.meaning]

    def difference(pair: tuple[str, Identity]) -> tuple[bool, bool, str, str]:
        old, new = stored[pair[0]], pair[1]
        return old.conditions != new.conditions, old.entry != new.entry, old.number, new.number

    found: dict[str, Identity] = {}
    for scope, step in sorted(pairs, key=difference):
        if scope not in found and step not in found.values():
            found[scope] = step
    return found


def without(scopes: set[str]) -> dict[str, Changes | None]:
    """The changes that delete the state of some steps."""
    return dict.fromkeys(scopes) | {INDEX: dict.fromkeys(scopes)} if scopes else {}


class StepStates:
    """Has a pipeline's steps go on from what was stored, and gathers their changes."""

    def __init__(self, pipeline: Pipeline, read: Read) -> None:
        self._actions, steps, stored = pipeline.states, identities_in(pipeline), stored_steps(read)
        kept = heirs(stored, steps)
        self.lost = [str(step) for scope, step in stored.items() if scope not in kept and read(scope)]
        """The steps of an earlier version whose state no step goes on from."""
        self._steps = kept | {uuid.uuid4().hex[:8]: step for step in steps if step not in kept.values()}
        self._unsaved = without(stored.keys() - kept.keys())
        self._index: Changes = {
            scope: msgspec.json.encode(step).decode()
            for scope, step in self._steps.items()
            if stored.get(scope) != step
        }
        self._take_over(read(EARLIER), pipeline)
        for scope, step in self._steps.items():
            taken_over = self._unsaved.get(scope) or {}
            entries = {key: text for key, text in taken_over.items() if text is not None}
            self._actions[step.number].resume(entries or read(scope))

    def _take_over(self, earlier: Entries, pipeline: Pipeline) -> None:
        if not earlier:
            return
        self._unsaved[EARLIER] = None
        if (states := earlier_states(earlier, pipeline)) is None:
            self.lost.append("every step")
            return
        for scope, step in self._steps.items():
            self._unsaved[scope] = dict(states.get(step.number, {}))

    @property
    def is_of_version_1(self) -> bool:
        """Until its changes have been asked for."""
        return EARLIER in self._unsaved

    def changes(self) -> Scoped:
        """Since this was last asked. If they are not stored, this object is of no more use."""
        changes, self._unsaved = self._unsaved, {}
        if self._index:
            changes[INDEX], self._index = (changes.get(INDEX) or {}) | self._index, {}
        for scope, step in self._steps.items():
            if changed := self._actions[step.number].changes():
                changes[scope] = (changes.get(scope) or {}) | changed
        return changes
