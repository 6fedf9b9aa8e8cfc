"""Going on from saved state of version 1: one document for a whole pipeline, under a digest of all its steps."""

import hashlib
import json
import re
from typing import Any

from agent.engine.store import Database, Store
from agent.pipeline import Pipeline
from agent.pipeline.placed import walk
from agent.pipeline.state.contract import Entries
from agent.pipeline.state.whole import to_entries
from agent.pipeline.steps import dedupe

EARLIER = "version 1"
"""The scope in which such a document waits until its owner first runs, as only the pipeline can take it apart."""

_DIGEST_CHARACTERS = 16
_DIGESTS = re.compile(rf"(?:[A-Za-z0-9+/]{{{_DIGEST_CHARACTERS}}})*+")
_KEYS_OF_A_YEAR = {"year", "month", "day", "has_crossed", "lag"}
_HAS_TABLE = "SELECT 1 FROM sqlite_master WHERE name = 'state'"


def hand_over(
    database: Database,
    row: str,
    stores: list[Store],
    keeps_row: bool = False,
    are_buffers_taken: bool = False,
) -> None:
    """Gives each new owner a copy of a pipeline's old state, which its feeds and its requests shared.

    Only the first gets the state of a node that holds events, or they would come out once for each owner.
    """
    with database.transaction() as connection:
        if not connection.execute(_HAS_TABLE).fetchone():
            return
        found = connection.execute("SELECT steps, state FROM state WHERE pipeline = ?", [row]).fetchone()
        for place, store in enumerate(store for store in stores if found and store.is_new):
            document = _without_buffers(found[1]) if place or are_buffers_taken else found[1].decode()
            store.commit({EARLIER: {found[0]: document}})
        if not keeps_row:
            connection.execute("DELETE FROM state WHERE pipeline = ?", [row])


def _without_buffers(document: bytes) -> str:
    states = json.loads(document).items()
    return json.dumps({number: state for number, state in states if not _has_a_list_of_events(state)})


def _has_a_list_of_events(stored: Any) -> bool:
    """An event is stored as `{"dict": [[KEY, VALUE], ...]}`."""
    if isinstance(stored, dict):
        return any(map(_has_a_list_of_events, stored.values()))
    if not isinstance(stored, list) or not stored:
        return False
    return (isinstance(stored[0], dict) and "dict" in stored[0]) or any(map(_has_a_list_of_events, stored))


def earlier_rows(database: Database) -> list[str]:
    """Gives the names that have state of version 1: saved pipelines, and commands in brackets."""
    with database.reading() as connection:
        has_table = connection.execute(_HAS_TABLE).fetchone()
        return [name for [name] in connection.execute("SELECT pipeline FROM state")] if has_table else []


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
