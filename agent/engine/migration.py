"""Going on from saved state of version 1: one document for a whole pipeline, under a digest of all its steps."""

import hashlib
import json

from agent.engine.store import Database, Store
from agent.pipeline import Pipeline
from agent.pipeline.placed import walk
from agent.pipeline.state.contract import Entries
from agent.pipeline.state.whole import to_entries
from agent.pipeline.steps import dedupe

EARLIER = "version 1"
"""The scope in which such a document waits until its owner first runs, as only the pipeline can take it apart."""

_DIGEST_CHARACTERS = 16
_HAS_TABLE = "SELECT 1 FROM sqlite_master WHERE name = 'state'"


def hand_over(database: Database, row: str, stores: list[Store], keeps_row: bool = False) -> None:
    """Gives each new owner a copy of a pipeline's old state, which its feeds and its requests shared."""
    with database.transaction() as connection:
        if not connection.execute(_HAS_TABLE).fetchone():
            return
        found = connection.execute("SELECT steps, state FROM state WHERE pipeline = ?", [row]).fetchone()
        for store in stores if found else ():
            if store.is_new:
                store.commit({EARLIER: {found[0]: found[1].decode()}})
        if not keeps_row:
            connection.execute("DELETE FROM state WHERE pipeline = ?", [row])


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


def _digests_in(text: str) -> list[str]:
    return [text[start : start + _DIGEST_CHARACTERS] for start in range(0, len(text), _DIGEST_CHARACTERS)]
