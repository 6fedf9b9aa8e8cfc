"""Going on from saved state of version 1: one document for a whole pipeline, under a digest of all its steps."""

import hashlib
import json
import re
from typing import Any

from agent.engine.store import Database
from agent.pipeline import Pipeline
from agent.pipeline.placed import walk
from agent.pipeline.state.contract import Entries
from agent.pipeline.state.whole import to_entries
from agent.pipeline.steps import dedupe

EARLIER = "version 1"
"""The scope in which such a document waits until its owner first runs, as only the pipeline can take it apart."""
UNCLAIMED = "unclaimed"
"""The scope that keeps such a document for good, if its pipeline was edited first and a node had state."""

_DIGEST_CHARACTERS = 16
_DIGESTS = re.compile(rf"(?:[A-Za-z0-9+/]{{{_DIGEST_CHARACTERS}}})*+")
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


def is_a_buffer(stored: Any, is_a_member: bool = False) -> bool:
    """Whether some collection in a node's state has a dict in it. A collection's members are stored in a list."""
    if isinstance(stored, list):
        return any(is_a_buffer(member, is_a_member=True) for member in stored)
    if not isinstance(stored, dict):
        return False
    return (is_a_member and "dict" in stored) or any(
        is_a_buffer(each, is_a_member) for each in stored.values()
    )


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
