"""What a node still held when its step was edited or removed. No node can emit it any more, so it fails."""

from collections import deque
from collections.abc import Set
from typing import Any

from msgspec import Struct

from agent.errors import Misfit, attempt
from agent.pipeline.running.made import UNFINISHED
from agent.pipeline.state.contract import Entries, Unfinished
from agent.pipeline.state.encoding import Reader, to_json
from agent.pipeline.state.whole import from_entries, to_entries
from agent.values.plain import plain

HOLDS_BACK = "holds back"
"""The key of the entry that says whether a node may owe events and, if so, how its state is to be read."""
NOTHING, BY_NAME, ONE_VALUE = "nothing", "state by name", "state as one value"

_WHY = "an edit or the deletion of the pipeline removed this node's state, which may hold events that never came out"
_LEFT_OUT = "the state is left out, as a mask that came after the node may have gone"


class StoredNode(Struct, frozen=True):
    """What is stored beside a node's state, so that the state can fail once the step has gone."""

    maker: str
    """The step's name among the pipeline's `Emitters`."""
    is_masked_later: bool


def entries_as_stored(stored: Any) -> Entries:
    """The entries for a state whose node is not known. Its failure can show it only as it was stored."""
    return to_entries(to_json(stored)) | {HOLDS_BACK: ONE_VALUE}


def may_hold_events(entries: Entries) -> bool:
    return entries.get(HOLDS_BACK, NOTHING) != NOTHING and _has_a_value(_state_in(entries))


def _state_in(entries: Entries) -> Any:
    saved, reader = from_entries(entries), Reader()
    return _as_json(reader.each(saved) if entries[HOLDS_BACK] == BY_NAME else reader(saved))


def _as_json(value: Any) -> Any:
    """Any collection becomes a list or an object, and what else JSON cannot hold becomes text."""
    if isinstance(value, dict):
        members = {str(key): _as_json(item) for key, item in value.items()}
        return members if len(members) == len(value) else _as_json(list(value.items()))
    if isinstance(value, list | tuple | set | frozenset | deque):
        return list(map(_as_json, value))
    return str(value) if (converted := attempt(plain, value)) is Misfit else converted


def _has_a_value(state: Any) -> bool:
    if isinstance(state, dict | list):
        return any(map(_has_a_value, state.values() if isinstance(state, dict) else state))
    return state is not None


def failure_of(node: StoredNode, label: str, entries: Entries, masks: Set[str]) -> tuple[str, Unfinished]:
    """Gives one failure with the whole state, as only the node could tell its buffer from its history."""
    if node.is_masked_later and not masks:
        return node.maker + UNFINISHED, Unfinished(Misfit.without_values(f"{label}: {_WHY}; {_LEFT_OUT}"))
    state = {"state": _state_in(entries)}
    return node.maker + UNFINISHED, Unfinished(Misfit.without_values(f"{label}: {_WHY}"), state)
