"""What a table does with a file, given the ledger: skip it, add it, add its new records, replace rows, or hold it."""

import json
from pathlib import Path
from typing import NamedTuple

from agent.connectors.tables.ledger import Entry
from agent.connectors.tables.options import APPEND, REPLACE_FILE, UPSERT, Loading
from agent.engine.loads import LOADED, Load, Verdict

_AGAIN = "again=true loads it all the same"
_MODES = (
    "Give the output mode=replace_file to swap that file's rows, or mode=upsert&key=... to update them by key"
)
_GROWN = Verdict("loaded", "it has grown, and only its new records are added")
_CLEARLY_THE_SAME = 0.5  # of the first records of two files


class Admission(NamedTuple):
    verdict: Verdict
    earlier: Entry | None = None
    """The version whose place in the ledger the file takes; or for a skipped file, the one that it is a copy of."""
    has_grown: bool = False
    known_records: int = 0
    outdated: Entry | None = None
    """For a copy of another file: the earlier version at the copy's own path, whose rows are to go."""


class Admitter:
    def __init__(self, load: Load, entries: list[Entry], loading: Loading) -> None:
        self._load, self._file, self._entries, self._loading = load, load.file, entries, loading
        self._current = [each for each in entries if each.is_current]
        self._at_own_path = next((each for each in self._current if each.is_at_path_of(load.file)), None)

    def decide(self) -> Admission:
        file, mode, again = self._file, self._loading.mode, self._loading.again
        if duplicate := None if again and mode != REPLACE_FILE else self._as_a_duplicate():
            return duplicate
        if file.has_grown and (shorter := self._current_entry_with(file.previous)):
            return Admission(_GROWN, shorter, has_grown=True, known_records=file.known_records)
        if again and mode == APPEND:
            return Admission(LOADED)
        if earlier := self._at_own_path or self._version_at_another_path():
            return self._as_grown(earlier) or Admission(self._as_a_correction(earlier), earlier)
        return Admission(self._as_a_correction(None) if file.predates_ledger else LOADED)

    def _current_entry_with(self, digest: str) -> Entry | None:
        return next((each for each in self._current if each.holds(digest, self._file)), None)

    def _as_a_duplicate(self) -> Admission | None:
        """None unless the content is known. A file that goes back to its own earlier version is no duplicate."""
        file, same = self._file, self._current_entry_with(self._file.digest)
        if same and self._at_own_path and same != self._at_own_path and self._loading.mode != UPSERT:
            return self._as_a_correction_that_came_twice(self._at_own_path, same)
        if same:
            return self._as_a_copy_of(same)
        if self._at_own_path:
            return None
        if earlier := {each.file for each in self._entries if each.holds(file.digest, file)}:
            return self._as_an_earlier_version(next(each for each in self._current if each.file in earlier))
        why = f"it holds the same as {file.same_as}, which has been read"
        return Admission(Verdict("skipped", why)) if file.same_as and not self._loading.again else None

    def _as_a_correction_that_came_twice(self, own: Entry, same: Entry) -> Admission:
        known = f"the table has other content from this file, and it now holds the same as {same.path}"
        if self._loading.mode == APPEND:
            return Admission(Verdict("held", f"{known}. If that is its correction, use mode=replace_file"))
        if not (self._loading.again or (self._overlap(own) or 0) >= _CLEARLY_THE_SAME):
            return Admission(Verdict("held", f"{known}. If that is its correction, give again=true"))
        if not (verdict := self._as_a_replacement(own, known)).replaces:
            return Admission(verdict)
        why = f"it now holds the same as {same.path}, and the rows of its earlier version are removed"
        return Admission(Verdict("skipped", why), same, outdated=own)

    def _as_an_earlier_version(self, later: Entry) -> Admission:
        """The file has the content of a replaced version. It may have been renamed to make way for another file."""
        if self._loading.mode == UPSERT or self._overlap(later) != 0:
            return Admission(Verdict("skipped", "the table has had it, and then a later version"))
        why = f"its rows were replaced by those of {later.path}, which shares no record with it"
        return Admission(
            LOADED if self._loading.again else Verdict("held", f"{why}. Move it away; or {_AGAIN}")
        )

    def _as_a_copy_of(self, same: Entry) -> Admission:
        if self._loading.again:  # its rows are replaced, so a copy makes no doubles
            return Admission(self._as_a_replacement(same, "the table has had it"), same)
        where = "it" if same == self._at_own_path else f"the same from {same.path}"
        is_known = any(each.file == same.file and each.is_at_path_of(self._file) for each in self._entries)
        verdict = Verdict("skipped", f"the table has had {where}, at {same.loaded_at}; {_AGAIN}")
        return Admission(verdict, None if is_known else same)

    def _version_at_another_path(self) -> Entry | None:
        """A file that has been at this path; or one of this name that shares records, as `june/sales.csv` does not."""
        file = self._file
        here = {
            each.file for each in self._entries if each.is_at_path_of(file) or each.holds(file.previous, file)
        }
        named = {each.file for each in self._entries if each.has_name_of(file)}
        related = (
            each
            for each in self._current
            if each.file in here or (each.file in named and self._overlap(each) != 0)
        )
        return next(related, None)

    def _overlap(self, entry: Entry) -> float | None:
        """The share of first records that the file and the entry both have. None under a mask: it leaves no sketch."""
        if not (self._file.sketch or self._file.is_masked) and self._load.original:
            self._file.sketch = self._load.original.sketch()
        theirs, ours = set(json.loads(entry.sketch)), set(self._file.sketch)
        if self._file.is_masked or not theirs:
            return None
        return len(theirs & ours) / min(len(theirs), len(ours) or 1)

    def _as_grown(self, earlier: Entry) -> Admission | None:
        """A grown file with windows counts as corrected, as the table has its last windows without the new records."""
        original = None if self._file.is_held_by_steps else self._load.original
        if self._loading.again or not (original and original.has_grown_from(earlier.extent)):
            return None
        return Admission(_GROWN, earlier, has_grown=True, known_records=earlier.records)

    def _as_a_correction(self, earlier: Entry | None) -> Verdict:
        other = earlier if earlier != self._at_own_path else None
        known = f"the table has other content from {other.path if other else 'this file'}"
        if self._loading.mode == APPEND:
            return Verdict("held", f"{known}. {_MODES}. If it is no correction, {_AGAIN}")
        if self._loading.mode == REPLACE_FILE:
            if other and not self._is_clearly_a_version_of(other):
                cure = "If it corrects that file, put it in its place. If not, give it another name"
                return Verdict("held", f"{known}, and it is not clear that this is the same file. {cure}")
            return self._as_a_replacement(earlier, known)
        if self._file.remembers_repeats and not self._loading.again:
            return Verdict(
                "held", f"{known}, and dedupe may drop the corrected records. Take that step out; or {_AGAIN}"
            )
        return Verdict("loaded", f"{known}, whose rows are updated by key")

    def _is_clearly_a_version_of(self, other: Entry) -> bool:
        """Two files that were once alike, and are both still there, may each go their own way."""
        has_been_renamed = Path(self._file.path).name != Path(other.path).name
        return (self._overlap(other) or 0) >= _CLEARLY_THE_SAME and not (
            has_been_renamed and Path(other.path).exists()
        )

    def _as_a_replacement(self, earlier: Entry | None, known: str) -> Verdict:
        if not (earlier and earlier.is_tagged):
            cure = "Use mode=upsert&key=...; or delete them, and load the file with mode=append&again=true"
            return Verdict("held", f"{known}, in rows that do not say which file they are from. {cure}")
        if self._file.drops_repeats and not self._loading.again:
            risk = "a record that dedupe has dropped, or will drop, might be lost"
            return Verdict(
                "held", f"{known}, and {risk}. Use mode=upsert&key=... in place of that step; or {_AGAIN}"
            )
        if self._file.is_partial:
            return Verdict(
                "held", f"{known}, and only its end is new to this feed. Load it with agent enrich"
            )
        source = "its earlier version" if earlier == self._at_own_path else earlier.path
        return Verdict("loaded", f"it replaces the rows from {source}", replaces=True)


def verdict_on_all(load: Load, admissions: list[Admission], loading: Loading) -> Verdict:
    """One verdict for files that are loaded together, as windows span them. No row is then any one file's."""
    verdicts = [each.verdict for each in admissions]
    if all(each.fate == "skipped" for each in verdicts):
        return Verdict("skipped", f"the table has had them all; {_AGAIN}")
    known = [member.file.shown for member, each in zip(load.members, verdicts, strict=True) if each != LOADED]
    if not known or loading.mode == UPSERT:
        return LOADED
    return Verdict(
        "held",
        f"the table has rows from {known[0]} already, and a step holds records from one file to the next. "
        "Give only the new files; or use mode=upsert&key=..., to load all again; or follow the folder with --state",
    )
