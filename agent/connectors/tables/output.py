"""Each batch, or each whole file, is one transaction. That also records the batch's number, and the file."""

import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from itertools import groupby

from agent.connectors.contract import TIMEOUT_SECONDS
from agent.connectors.files.reading import absolute_name
from agent.connectors.keys import check_fields, without_a_key
from agent.connectors.tables.admission import admit
from agent.connectors.tables.batches import Batches
from agent.connectors.tables.database import Database
from agent.connectors.tables.layout import TAG, Layout
from agent.connectors.tables.ledger import Ledger
from agent.connectors.tables.options import REPLACE_FILE, UPSERT, Loading
from agent.connectors.tables.rows import Rows
from agent.engine.loads import Load, SourceFile, Verdict
from agent.engine.outputs import BatchId, LoadsFiles
from agent.errors import Busy, Misfit, Unavailable
from agent.pipeline import Outcome
from agent.pipeline.outcome import excerpt_with
from agent.schema import Schema
from agent.schema.cells import Refused, refused_by
from agent.values.columns import Events, kept


@dataclass
class _OpenFile:
    file: SourceFile
    number: int
    is_tagged: bool


class TableOutput(LoadsFiles):
    def __init__(self, database: Database, loading: Loading) -> None:
        self._database, self.loading = database, loading
        self.takes_only_files = loading.mode == REPLACE_FILE
        self._batches, self._ledger = Batches(database), Ledger(database)
        self._schema = Schema(unknown="it has not been given")
        self._layout: Layout | None = None  # while a transaction is open
        self._file: _OpenFile | None = None
        self._outcome = Outcome()
        self._has_ledger = False  # whether it has been looked for, since the output was prepared
        self._busy_since: float | None = None

    def prepare(self, schema: Schema) -> None:
        check_fields(self._database.shown, "key", self.loading.key, schema)
        self._schema, self._has_ledger = schema, False
        with self._connected() as database:
            database.execute("BEGIN")
            Layout(database, schema, self.loading.key).settle([])
            database.execute("COMMIT")
            self._batches.set_up()

    def begin(self, load: Load) -> Verdict:
        with self._connected():
            self._set_up_ledger()
            if self.loading.mode == REPLACE_FILE and not self._ledger.is_usable:
                raise Unavailable(self._ledger.problem)
            self._forget_files_if_empty(self._begin(is_for_a_file=True))
            verdict, earlier = admit(load, self._ledger.related_to(load.file), self.loading)
            has_only_tagged_rows = earlier.is_tagged if earlier else not load.file.is_partial
            is_tagged = self.loading.mode != UPSERT and (has_only_tagged_rows or not load.file.grown_from)
            self._file = _OpenFile(
                load.file, earlier.file if earlier else self._ledger.next_number(), is_tagged
            )
            return self._remove_rows(self._file.number, verdict) if verdict.replaces else verdict

    def _set_up_ledger(self) -> None:
        if not self._has_ledger:
            self._ledger.set_up()
            self._has_ledger = True

    def _forget_files_if_empty(self, layout: Layout) -> None:
        """Whoever drops or empties a table wants to load it anew."""
        if not layout.columns or self._database.is_empty():
            self._ledger.forget_all()

    def _remove_rows(self, number: int, verdict: Verdict) -> Verdict:
        assert self._layout
        if TAG not in self._layout.columns:
            return Verdict("held", f"it has changed, and the table no longer has the column {TAG}")
        try:
            with self._database.all_or_none():
                self._database.execute(f"DELETE FROM {self._database.table} WHERE {TAG} = $1", number)
        except Misfit as misfit:
            return Verdict("held", f"the rows of its earlier version cannot be removed: {misfit.redacted}")
        return verdict

    def _begin(self, is_for_a_file: bool) -> Layout:
        self._database.begin(is_for_a_file)
        self._database.execute("SAVEPOINT last_write")
        self._layout, self._busy_since = Layout(self._database, self._schema, self.loading.key), None
        return self._layout

    def locate(self, outcome: Outcome) -> None:
        self._outcome = outcome

    def write(self, events: Events) -> Refused:
        refused = without_a_key(events, self.loading.key)
        places = [place for place in range(len(events)) if place not in refused]
        if refused:
            events = kept(events, [place not in refused for place in range(len(events))])
        with self._connected() as database:
            layout = self._layout or self._open_for_a_batch()
            layout.settle(events)
            if self._file and places:
                self._tag_rows(self._file, layout)
            database.execute("RELEASE last_write")
            database.execute("SAVEPOINT last_write")
            for tag, start, end in self._files_of(places, layout):
                rows = Rows(database, layout, self.loading.key, tag)
                refused |= {
                    places[at]: why for at, why in refused_by(rows.write, events[start:end], start).items()
                }
        return refused

    def _open_for_a_batch(self) -> Layout:
        if self._has_failures_of_files:
            self._set_up_ledger()
        return self._begin(is_for_a_file=False)

    def _tag_rows(self, opened: _OpenFile, layout: Layout) -> None:
        if opened.is_tagged and self._ledger.is_usable:
            layout.add_tag(to_any_table=self.loading.mode == REPLACE_FILE)
        opened.is_tagged &= TAG in layout.columns

    @property
    def _has_failures_of_files(self) -> bool:
        """Records that are sent again name another file than the input, or than one inside it."""
        names, own = (each.provenance.name for each in self._outcome.excerpts), self._outcome.input_name
        return any(name and not f"{name}/".startswith(f"{own}/") for name in names)

    def _files_of(self, places: list[int], layout: Layout) -> Iterator[tuple[int | None, int, int]]:
        """The number of each file that these events are from, with the start and the end of its events."""
        outcome, start, own = self._outcome, 0, self._file.number if self._file else None
        if not (TAG in layout.columns and self._has_failures_of_files):
            yield from [(own, 0, len(places))] if places else ()
            return
        names = (excerpt_with(outcome.origins[place], outcome.excerpts).provenance.name for place in places)
        for name, group in groupby(names):
            number = self._ledger.file_at(absolute_name(name)) if name else None
            yield number or own, start, (start := start + len(list(group)))

    def unwrite(self) -> None:
        with self._connected() as database:
            database.execute("ROLLBACK TO last_write")

    def commit(self, batch: BatchId) -> Refused:
        """A batch that the table has already is dropped, as when a cluster runs a piece again."""
        if self._layout:
            with self._connected() as database:
                if (opened := self._file) and not opened.file.is_void:
                    self._ledger.enter(opened.file, opened.number, opened.is_tagged)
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
