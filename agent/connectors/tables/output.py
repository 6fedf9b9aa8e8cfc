"""Each batch, or each whole file, is one transaction. That also records the batch's number, and the file."""

import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from itertools import groupby
from typing import Any

from agent.connectors.contract import TIMEOUT_SECONDS
from agent.connectors.files.reading import absolute_name
from agent.connectors.keys import check_key, without_a_key
from agent.connectors.tables.admission import Admission, Admitter, verdict_on_all
from agent.connectors.tables.batches import Batches
from agent.connectors.tables.database import Database
from agent.connectors.tables.description import described
from agent.connectors.tables.layout import TAG, Layout
from agent.connectors.tables.ledger import Ledger
from agent.connectors.tables.options import REPLACE_FILE, UPSERT, Loading
from agent.connectors.tables.rows import Rows
from agent.engine.loads import Load, SourceFile, Verdict
from agent.engine.outputs import BatchId, LoadsFiles
from agent.errors import Busy, Misfit, Unavailable
from agent.pipeline import Outcome
from agent.pipeline.running.outcome import excerpt_with
from agent.schema import Schema
from agent.schema.cells import Refused, refused_by
from agent.values.columns import Events, kept


@dataclass
class _OpenFile:
    file: SourceFile
    number: int
    is_tagged: bool
    has_rows: bool
    member_numbers: Sequence[int | None] = ()
    """For each of the file's members, its number if the ledger has an earlier version."""


class TableOutput(LoadsFiles):
    def __init__(self, database: Database, loading: Loading) -> None:
        self._database, self._loading = database, loading
        self.takes_only_files = loading.mode == REPLACE_FILE
        self._batches, self._ledger = Batches(database), Ledger(database)
        self._schema = Schema(unknown="it has not been given")
        self._layout: Layout | None = None  # while a transaction is open
        self._file: _OpenFile | None = None
        self._outcome = Outcome()
        self._has_ledger = False  # whether the ledger has been set up since the output was prepared
        self._busy_since: float | None = None

    def prepare(self, schema: Schema) -> None:
        check_key(self._database.shown, self._loading.key, schema)
        self._schema, self._has_ledger = schema, False
        with self._connected() as database:
            database.execute("BEGIN")
            self._new_layout().add_missing_columns([])
            database.execute("COMMIT")
            self._batches.set_up()

    def described(self) -> dict[str, Any]:
        """The table as a target."""
        return described(self._database)

    def _new_layout(self) -> Layout:
        return Layout(self._database, self._schema, self._loading.key, self._ledger)

    def begin(self, load: Load) -> Verdict:
        with self._connected() as database:
            self._set_up_ledger()
            if self._loading.mode == REPLACE_FILE and not self._ledger.is_usable:
                raise Unavailable(self._ledger.problem)
            if self._add_tag(layout := self._begin(is_for_a_file=True)):
                database.execute("COMMIT")  # or no query could run until the file is loaded
                layout = self._begin(is_for_a_file=True)
            if not layout.columns or database.is_empty():  # whoever empties a table wants to load it anew
                self._ledger.forget_all()
            if load.members:
                return self._admit_together(load)
            return self._act_on(self._admission_of(load), load.file)

    def _admission_of(self, load: Load) -> Admission:
        return Admitter(load, self._ledger.related_to(load.file), self._loading).decide()

    def _admit_together(self, load: Load) -> Verdict:
        admissions = list(map(self._admission_of, load.members))
        numbers = [each.earlier.file if each.earlier else None for each in admissions]
        self._file = _OpenFile(load.file, self._ledger.next_number(), False, False, numbers)
        return verdict_on_all(load, admissions, self._loading)

    def _enter(self, opened: _OpenFile) -> None:
        for member, number in zip(opened.file.members, opened.member_numbers, strict=True):
            self._ledger.enter(member, number or self._ledger.next_number(), False, opened.has_rows)
        if not opened.file.members:
            self._ledger.enter(opened.file, opened.number, opened.is_tagged, opened.has_rows)

    def _set_up_ledger(self) -> None:
        if not self._has_ledger:
            self._ledger.set_up()
            self._has_ledger = True

    def _add_tag(self, layout: Layout) -> bool:
        is_wanted = self._loading.mode != UPSERT and self._ledger.is_usable
        return bool(is_wanted) and layout.add_tag(to_any_table=self._loading.mode == REPLACE_FILE)

    def _act_on(self, admission: Admission, file: SourceFile) -> Verdict:
        verdict, earlier = admission.verdict, admission.earlier
        if verdict.fate == "skipped" and earlier:
            return self._note_copy(file, earlier.file, admission)
        if earlier and admission.has_grown:  # so that the verdict can be given again without the file
            file.previous, file.has_grown = earlier.digest, True
        file.known_records = admission.known_records
        start_is_tagged = earlier.is_tagged if earlier and admission.has_grown else not file.is_partial
        # A window may come with a later file.
        start_is_tagged &= file.ends_the_input or not file.is_held_by_steps
        number = earlier.file if earlier else self._ledger.next_number()
        has_rows = bool(earlier and earlier.has_rows and not verdict.replaces)
        self._file = _OpenFile(file, number, start_is_tagged and self._loading.mode != UPSERT, has_rows)
        return self._remove_rows(number, verdict) if verdict.replaces else verdict

    def _note_copy(self, file: SourceFile, original: int, admission: Admission) -> Verdict:
        if outdated := admission.outdated:
            if (verdict := self._remove_rows(outdated.file, admission.verdict)).fate == "held":
                return verdict
            self._ledger.merge(outdated.file, into=original)
        self._ledger.enter_copy(file, original)
        self._database.execute("COMMIT")
        self._layout = None
        return admission.verdict

    def _remove_rows(self, number: int, verdict: Verdict) -> Verdict:
        try:
            with self._database.all_or_none():
                self._database.execute(f"DELETE FROM {self._database.table} WHERE {TAG} = $1", number)
        except Misfit as misfit:
            return Verdict("held", f"the rows of its earlier version cannot be removed: {misfit.redacted}")
        return verdict

    def _begin(self, is_for_a_file: bool) -> Layout:
        self._database.begin(is_for_a_file)
        self._database.execute("SAVEPOINT last_write")
        self._layout, self._busy_since = self._new_layout(), None
        return self._layout

    def locate(self, outcome: Outcome) -> None:
        self._outcome = outcome

    def write(self, events: Events) -> Refused:
        refused = without_a_key(events, self._loading.key)
        places = [place for place in range(len(events)) if place not in refused]
        if refused:
            events = kept(events, [place not in refused for place in range(len(events))])
        with self._connected() as database:
            layout = self._layout or self._open_for_a_batch()
            layout.add_missing_columns(events)
            if self._file and places:
                self._add_tag(layout)
                self._file.is_tagged &= TAG in layout.columns
                self._file.has_rows = True
            database.execute("RELEASE last_write")
            database.execute("SAVEPOINT last_write")
            for tag, start, end in self._runs_by_file(places, layout):
                rows = Rows(database, layout, self._loading.key, tag)
                for at, why in refused_by(rows.write, events[start:end], start).items():
                    refused[places[at]] = why
        return refused

    def _open_for_a_batch(self) -> Layout:
        if self._has_resent_failures:
            self._set_up_ledger()
        return self._begin(is_for_a_file=False)

    @property
    def _has_resent_failures(self) -> bool:
        """Whether some records are failures that are sent again: they name a file that is not the input, nor in it."""
        names, own = (each.provenance.name for each in self._outcome.excerpts), self._outcome.input_name
        return any(name and not f"{name}/".startswith(f"{own}/") for name in names)

    def _runs_by_file(self, places: list[int], layout: Layout) -> Iterator[tuple[int | None, int, int]]:
        """The number of each file that these events are from, with the start and the end of its events."""
        outcome, own = self._outcome, self._file.number if self._file else None
        names: list[str | None] = [None] * len(places)
        if TAG in layout.columns and self._has_resent_failures:
            names = [
                excerpt_with(outcome.origins[place], outcome.excerpts).provenance.name for place in places
            ]
        end = 0
        for name, group in groupby(names):
            start, end = end, end + len(list(group))
            yield (self._ledger.file_at(absolute_name(name)) if name else None) or own, start, end

    def unwrite(self) -> None:
        with self._connected() as database:
            database.execute("ROLLBACK TO last_write")

    def commit(self, batch: BatchId) -> Refused:
        """A batch that the table has already is dropped, as when a cluster runs a piece again."""
        if self._layout:
            with self._connected() as database:
                if (opened := self._file) and not opened.file.is_void:
                    self._enter(opened)
                database.execute("COMMIT" if self._batches.advance(batch) else "ROLLBACK")
        self._layout = self._file = None
        return {}

    def rollback(self) -> None:
        if self._layout and self._database.is_connected:
            with suppress(Unavailable), self._connected() as database:
                database.execute("ROLLBACK")
        self._layout = self._file = None

    def last_batch(self, sender: str) -> int:
        with self._connected():
            return self._batches.last(sender)

    def forget(self, sender: str) -> None:
        with self._connected():
            self._batches.forget(sender)

    def close(self) -> None:
        self._database.close()
        self._layout = self._file = None

    @contextmanager
    def _connected(self) -> Iterator[Database]:
        """A lock is a problem only once it has lasted."""
        try:
            with self._database.connected():
                yield self._database
        except Unavailable as error:
            self.close()
            if isinstance(error, Busy):
                self._busy_since = self._busy_since or time.monotonic()
                if time.monotonic() - self._busy_since > TIMEOUT_SECONDS:
                    raise Unavailable(*error.problems) from None
            raise
