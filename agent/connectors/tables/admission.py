"""What a table does with a file, given the ledger: skip it, add it, add its new records, replace rows, or hold it."""

import json
from functools import partial
from typing import NamedTuple

from agent.connectors.tables.ledger import Entry
from agent.connectors.tables.options import APPEND, UPSERT, Loading
from agent.engine.loads import LOADED, Load, Verdict

_AGAIN = "again=true loads it all the same"
_MODES = (
    "Give the output mode=replace_file to swap that file's rows, or mode=upsert&key=... to update them by key"
)
_BY_HAND = "Use mode=upsert&key=..., or delete them and load the file with again=true"
_GROWN = Verdict("loaded", "it has grown, and only its new records are added")


class Admission(NamedTuple):
    verdict: Verdict
    earlier: Entry | None = None
    """The version whose place in the ledger it takes."""


def admit(load: Load, entries: list[Entry], loading: Loading) -> Admission:
    file, current = load.file, [each for each in entries if each.is_current]
    own = _current_version(load, entries)
    if not loading.again and (why := _why_it_is_a_duplicate(load, entries, own)):
        return Admission(Verdict("skipped", f"{why}; {_AGAIN}"))
    if shorter := next((each for each in current if each.holds(file.grown_from, file)), None):
        return Admission(_GROWN, shorter)
    if loading.again and loading.mode == APPEND:
        return Admission(LOADED)
    return _after(own or next(filter(partial(_is_from_another_folder, load), current), None), load, loading)


def _current_version(load: Load, entries: list[Entry]) -> Entry | None:
    """Of the file that has been at this path. It may have come from elsewhere."""
    files = {each.file for each in entries if each.is_at_path_of(load.file)}
    return next((each for each in entries if each.is_current and each.file in files), None)


def _after(earlier: Entry | None, load: Load, loading: Loading) -> Admission:
    file = load.file
    if earlier and not loading.again and load.original and load.original.has_grown_from(earlier.extent):
        file.grown_from, file.known_records = earlier.digest, earlier.records
        return Admission(_GROWN, earlier)
    if earlier or (file.predates_ledger and not file.is_partial):
        return Admission(_correction(load, earlier, loading), earlier)
    return Admission(LOADED)


def _why_it_is_a_duplicate(load: Load, entries: list[Entry], own: Entry | None) -> str | None:
    """A file that goes back to an earlier version of its own is none."""
    file = load.file
    same = [each for each in entries if each.holds(file.digest, file)]
    if current := next((each for each in same if each.is_current), None):
        where = "it" if current.is_at_path_of(file) else f"the same from {current.path}"
        return f"the table has had {where}, at {current.loaded_at}"
    if same and not (own and own.is_at_path_of(file)):
        return "the table has had it, and then a later version"
    return f"it holds the same as {file.same_as}, which has been read" if file.same_as and not own else None


def _is_from_another_folder(load: Load, entry: Entry) -> bool:
    """`fixed/may.csv` shares records with `may.csv`, while `june/sales.csv` shares none with `may/sales.csv`.

    Under a mask there are no sketches, so the name alone must do.
    """
    if not entry.has_name_of(load.file):
        return False
    theirs = set(json.loads(entry.sketch))
    ours = set(load.file.sketch or (load.original.sketch() if load.original else ()))
    return not (theirs and ours) or 4 * len(theirs & ours) >= min(len(theirs), len(ours))


def _correction(load: Load, earlier: Entry | None, loading: Loading) -> Verdict:
    file = load.file
    elsewhere = earlier if earlier and not earlier.is_at_path_of(file) else None
    known = f"the table has other content from {elsewhere.path if elsewhere else 'this file'}"
    if loading.mode == UPSERT:
        return Verdict("loaded", f"{known}, whose rows are updated by key")
    if loading.mode == APPEND:
        return Verdict("held", f"{known}. {_MODES}. If it is no correction, {_AGAIN}")
    if elsewhere and file.is_masked:
        return Verdict("held", f"{known}. If it is a correction, put it there. If not, give it another name")
    if not (earlier and earlier.is_tagged):
        why = f"{known}, in rows that do not say which file they are from. {_BY_HAND}"
        return LOADED if loading.again else Verdict("held", why)
    if file.lacks_repeats:
        why = "dedupe would drop the records that have not changed. Take that step out, or use mode=upsert&key=..."
        return Verdict("held", f"{known}, and {why}")
    if file.is_partial:
        return Verdict("held", f"{known}, and only its end is new to this feed. Load it with agent enrich")
    return Verdict(
        "loaded", f"it replaces the rows from {elsewhere.path if elsewhere else 'its earlier version'}", True
    )
