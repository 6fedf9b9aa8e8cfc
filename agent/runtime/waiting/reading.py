"""From waiting failures to records again, or to the reason why they must stay as they are."""

from collections import Counter
from collections.abc import Callable, Iterator
from itertools import groupby
from typing import Any

from agent.errors import LimitError, SourceError
from agent.formats import JSON_EVENTS, Format, Records
from agent.formats.abilities import Mendable
from agent.formats.keys import source_of
from agent.formats.reader import SETTLED, FromFile
from agent.formats.resend import read_again, would_keep_the_same
from agent.pipeline import Pipeline
from agent.pipeline.running.made import CUT_SHORT, MADE_BY, made_again
from agent.runtime.reading.resent import Resent, resent_of, source_for
from agent.runtime.waiting.table import Waiting
from agent.values import jsontext
from agent.values.jsontext import Event

NO_RECORD = (
    "it holds no record, but stands for a file or a part of one. Discard it once you have dealt with that"
)
LATER_FILE = "another version of its file has been loaded since, and may hold the record too"
_NOT_ITS_OWN_FAULT = (
    "it failed for where it stood or for how it came, as a row of totals or half a message does"
)
_FOUND_OTHERWISE = "today's source would find other records in its file, so load the file anew"
_UNREADABLE = "today's source cannot read it, or takes it for no record"
PARTIAL_WINDOW = "an edit cut its window short, and it would come out as if it were whole"
DOUBTS = (LATER_FILE, PARTIAL_WINDOW, _NOT_ITS_OWN_FAULT, _FOUND_OTHERWISE)
"""The reasons to leave a failure as it is that the operator may overrule."""

_Pair = tuple[Waiting, Resent]


class Rereader:
    """Reads one batch of failures. It numbers the records from 0, and knows which failure each is from."""

    def __init__(
        self, pipeline: Pipeline, keys_of: Callable[[str], Event], input_name: str, is_forced: bool
    ) -> None:
        """`keys_of` gives the keys of a source, by its digest."""
        self._pipeline, self._keys_of = pipeline, keys_of
        self._input_name, self._is_forced = input_name, is_forced
        self.failures: list[int] = []
        """The number of each record's failure, by the record's index."""
        self.headers: list[int] = []
        """The numbers of failures that have turned out to be their file's header."""
        self.left = Counter[str]()
        """How many failures stay as they are, by the reason."""

    def records(self, rows: list[Waiting]) -> Iterator[Records]:
        pairs = [(row, resent_of(row.entry, self._pipeline)) for row in rows]

        def circumstances(pair: _Pair) -> Any:
            recall, origin = pair[0].recall, pair[1].origin
            return origin.file, origin.variant, recall.source, recall.is_unread, recall.notes

        for _, group in groupby(pairs, key=circumstances):
            yield from self._of_one_file(list(group))

    def events(self, row: Waiting, events: list[Event]) -> Records:
        return self._placed(Records(inputs=[""] * len(events), held=events), [row] * len(events), JSON_EVENTS)

    def _of_one_file(self, pairs: list[_Pair]) -> Iterator[Records]:
        if maker := pairs[0][0].recall.notes.get(MADE_BY):
            rows = [row for row, _ in pairs]
            maker = maker.removesuffix(CUT_SHORT) if self._is_forced else maker
            yield self._placed(made_again([row.entry["input"] for row in rows], maker), rows, JSON_EVENTS)
            return
        first = source_of(self._keys_of(pairs[0][0].recall.source), self._pipeline.environment.registry)
        try:
            today = self._source_for(pairs, first)
        except (SourceError, LimitError):
            self.left[_UNREADABLE] += len(pairs)
            return
        doubts = [
            None if self._is_forced else self._doubt_about(pair, first or today, today) for pair in pairs
        ]
        self.left.update(filter(None, doubts))
        yield from self._by(today, [pair for pair, doubt in zip(pairs, doubts, strict=True) if not doubt])

    def _source_for(self, pairs: list[_Pair], first: Format | None) -> Format:
        """Events that were posted as JSON stay that, whatever the pipeline reads otherwise."""
        (row, resent), variants = pairs[0], self._pipeline.variants
        were_events = first == JSON_EVENTS and not (
            row.recall.is_unread or any(each.source.typed for each in variants)
        )
        if first and (were_events or not variants):
            return first
        return source_for(self._pipeline, [each.record for _, each in pairs], resent.origin)

    def _doubt_about(self, pair: _Pair, first: Format, today: Format) -> str | None:
        row, resent = pair
        has_its_bytes = "input_base64" in row.entry
        is_garbled = first.encoding != today.encoding and not (has_its_bytes or str(resent.record).isascii())
        if is_garbled or not would_keep_the_same(first, today):
            return _FOUND_OTHERWISE
        may_be_mended = isinstance(first, Mendable) and first.is_fault_of_its_code(row.entry["message"])
        if (
            row.recall.is_unread
            and not (has_its_bytes or may_be_mended)
            and any(each.places() for each in self._read([pair], first))
        ):
            return _NOT_ITS_OWN_FAULT
        return None

    def _by(self, source: Format, wanted: list[_Pair]) -> Iterator[Records]:
        """Reads the failures together, which is quicker, if each then gives just itself; or else one at a time."""
        together = self._read(wanted, source)
        texts = [jsontext.as_text(given) for each in together if not each.faults for given in each.inputs]
        if texts == [jsontext.as_text(resent.record[1]) for _, resent in wanted]:
            rows = (row for row, _ in wanted)
            yield from (self._placed(each, [next(rows) for _ in each.inputs], source) for each in together)
            return
        for row, resent in wanted:
            alone = self._read([(row, resent)], source)
            if not alone and resent.record[0] == resent.record[1]:
                self.headers.append(row.number)
            else:
                self.left[_UNREADABLE] += not alone
            yield from (self._placed(each, [row] * len(each.inputs), source) for each in alone)

    def _read(self, pairs: list[_Pair], source: Format) -> list[Records]:
        """Reads the records as their whole file was: a few rows might decide otherwise whether blanks are padding."""
        kept = (resent.record for _, resent in pairs)
        if pairs and (settled := pairs[0][0].recall.notes.get(SETTLED)):
            source = source.filled(
                **{key: settled[key] for key in settled.keys() & type(source).model_fields}
            )
        try:
            return [
                each for each in read_again(kept, source, self._pipeline.environment.limits) if each.inputs
            ]
        except (SourceError, LimitError):
            return []

    def _placed(self, records: Records, rows: list[Waiting], source: Format) -> Records:
        """Gives records the file, lines, notes and metadata that they had when they first came."""
        file = rows[0].entry.get("file")
        records.first, records.set_aside, records.are_replayed = len(self.failures), [], True
        records.file = FromFile(None if file == self._input_name else file, source)
        records.lines = [row.entry.get("line") for row in rows]
        if MADE_BY not in records.notes:
            records.notes = rows[0].recall.notes
        records.metadata = {
            place: row.entry["beside"]
            for place, row in enumerate(rows)
            if "beside" in row.entry and records.inputs[place] != ""
        }
        self.failures += [row.number for row in rows]
        return records
