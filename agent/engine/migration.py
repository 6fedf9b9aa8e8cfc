"""Going on from saved state of version 1: one document for a whole pipeline, under a digest of all its steps."""

import hashlib
import json
import re
from typing import Any

from agent.engine.store import Database
from agent.pipeline import Pipeline
from agent.pipeline.placed import walk
from agent.pipeline.state.contract import Entries
from agent.pipeline.state.encoding import MUTABLE, size_of
from agent.pipeline.state.whole import to_entries
from agent.pipeline.steps import dedupe
from agent.pipeline.steps.nodes.state import PERSISTED

EARLIER = "version 1"
"""The scope in which such a document waits until its owner first runs, as only the pipeline can take it apart."""
UNCLAIMED = "unclaimed"
"""The scope that keeps such a document for good, if its pipeline was edited first and a node had state."""

_DIGEST_CHARACTERS = 16
_DIGESTS = re.compile(rf"(?:[A-Za-z0-9+/]{{{_DIGEST_CHARACTERS}}})*+")
_TYPES_OF_FIGURES = {"float", "Decimal", "Counter", "date", "time", "datetime", "timedelta"}
_KEYS_OF_A_YEAR = {"year", "month", "day", "has_crossed", "lag"}
_HAS_TABLE = "SELECT 1 FROM sqlite_master WHERE name = 'state'"


def earlier_rows(database: Database) -> dict[str, Entries]:
    """Gives each old document under the digest of its steps, by name: saved pipelines, and commands in brackets."""
    with database.reading() as connection:
        has_table = connection.execute(_HAS_TABLE).fetchone()
        rows = connection.execute("SELECT pipeline, steps, state FROM state") if has_table else []
        return {name: {steps: state.decode()} for name, steps, state in rows}


def delete_earlier_row(database: Database, row: str) -> None:
    with database.transaction() as connection:
        if connection.execute(_HAS_TABLE).fetchone():
            connection.execute("DELETE FROM state WHERE pipeline = ?", [row])


def without_buffers(earlier: Entries) -> Entries:
    """The old document without the states of the nodes that seem to hold events."""
    kept = {}
    for steps, document in earlier.items():
        states = {number: state for number, state in json.loads(document).items() if not is_a_buffer(state)}
        kept[steps] = json.dumps(states)
    return kept


def is_a_buffer(state: Any) -> bool:
    """Whether a step's state could hold events or parts of them. Counts, sums and times cannot."""
    return not _is_of_a_built_in_step(state) and any(map(_could_hold_events, _named_values(state)))


def _named_values(state: Any) -> list[Any]:
    """A node's attributes, and the members of a dict that the node has saved or persisted itself."""
    if not isinstance(state, dict):
        return [state]
    if state.keys() == {"dict"}:
        return [value for _, value in state["dict"]]
    attributes = [value for name, value in state.items() if name != PERSISTED]
    return attributes + _named_values(state.get(PERSISTED))


def _could_hold_events(stored: Any) -> bool:
    """A stored value is as JSON has it, or else is an object with its type's name as the one key."""
    if not isinstance(stored, dict):
        return isinstance(stored, str | list) and bool(stored)
    if not stored.keys().isdisjoint(_TYPES_OF_FIGURES):
        return False
    can_be_emptied = any(kind.__name__ in stored for kind in MUTABLE)
    return size_of(stored) > 0 or not can_be_emptied


def earlier_states(earlier: Entries, pipeline: Pipeline) -> dict[str, Entries] | None:
    """Takes an old document apart into each step's entries, by number. None if the steps have been edited."""
    steps = json.dumps(pipeline.document.written.get("steps"), sort_keys=True, default=str)
    if (document := earlier.get(hashlib.sha256(steps.encode()).hexdigest())) is None:
        return None
    deduping = {each.number for each in walk(pipeline.document.steps) if isinstance(each.step, dedupe.Dedupe)}
    return {
        number: dedupe.entries_of(_digests_in(state)) if number in deduping else to_entries(state)
        for number, state in json.loads(document).items()
    }


def states_of_nodes(earlier: Entries) -> dict[str, Any]:
    """The nodes' states in an old document, by step number. With no pipeline, only their form tells them."""
    return {
        number: state
        for document in earlier.values()
        for number, state in json.loads(document).items()
        if not _is_of_a_built_in_step(state)
    }


def _is_of_a_built_in_step(state: Any) -> bool:
    if isinstance(state, str):
        return _DIGESTS.fullmatch(state) is not None
    return isinstance(state, dict) and state.keys() == _KEYS_OF_A_YEAR


def _digests_in(text: str) -> list[str]:
    return [text[start : start + _DIGEST_CHARACTERS] for start in range(0, len(text), _DIGEST_CHARACTERS)]
