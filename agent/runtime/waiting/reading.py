"""From waiting failures to records again, or to the reason why they must stay as they are."""

from collections import Counter
from collections.abc import Iterator
from itertools import groupby
from typing import Any

from agent.connectors.contract import GIVEN_UP
from agent.engine.waiting import Recall
from agent.errors import LimitError, SourceError
from agent.formats import JSON_EVENTS, Format, Records
from agent.formats.keys import source_digest, source_of
from agent.formats.messages import INPUT_FAULTS
from agent.formats.reader import FromFile
from agent.formats.resend import read_again
from agent.pipeline import Pipeline
from agent.runtime.resent import Resent, resent_of, source_for
from agent.runtime.waiting.table import Waiting
from agent.values import jsontext
from agent.values.jsontext import Event

_FORCE = "Give force to replay it all the same"
NO_RECORD = (
    "it holds no record, but stands for a file or a part of one. Discard it once you have dealt with that"
)
SUPERSEDED = f"another version of its file has been loaded since, and may hold the record too. {_FORCE}"
_SAME_SOURCE = f"the source could not read it, and has not changed. Alone, it might be misread. {_FORCE}"
_NOT_WHOLE = f"its message did not come whole, or had no line in it. {_FORCE}"
_UNREADABLE = "today's source cannot read it, or takes it for no record"


class Rereader:
    """For one batch. It numbers the records from 0, and knows which failure each is from."""

    def __init__(self, pipeline: Pipeline, input_name: str, is_forced: bool) -> None:
        self._pipeline, self._input_name, self._is_forced = pipeline, input_name, is_forced
        self.failures: list[int] = []
        """By the index of each record, the number of its failure."""
        self.left = Counter[str]()
        """Why failures stay as they are."""

    def records(self, rows: list[Waiting]) -> Iterator[Records]:
        pairs = [(row, resent_of(row.entry, self._pipeline)) for row in rows]

        def circumstances(pair: tuple[Waiting, Resent]) -> Any:
            row, resent = pair
            return resent.origin.file, resent.origin.variant, row.recall.source, row.recall.notes

        for _, group in groupby(pairs, key=circumstances):
            yield from self._of_one_file(list(group))

    def events(self, row: Waiting, events: list[Event]) -> Records:
        return self._placed(Records(inputs=[""] * len(events), held=events), [row] * len(events), JSON_EVENTS)

    def _of_one_file(self, pairs: list[tuple[Waiting, Resent]]) -> Iterator[Records]:
        try:
            source = self._source_for(pairs)
        except (SourceError, LimitError):
            self.left[_UNREADABLE] += len(pairs)
            return
        digest = source_digest(source)
        doubts = [None if self._is_forced else _doubt_about(row.recall, digest) for row, _ in pairs]
        self.left.update(filter(None, doubts))
        wanted = [pair for pair, doubt in zip(pairs, doubts, strict=True) if not doubt]
        together = self._read(wanted, source)
        texts = [jsontext.as_text(resent.record[1]) for _, resent in wanted]
        if texts == [jsontext.as_text(given) for records in together for given in records.inputs]:
            rows = (row for row, _ in wanted)
            yield from (self._placed(each, [next(rows) for _ in each.inputs], source) for each in together)
            return
        for row, resent in wanted:  # or it could not be told which record is from which failure
            alone = self._read([(row, resent)], source)
            self.left[_UNREADABLE] += not alone
            yield from (self._placed(each, [row] * len(each.inputs), source) for each in alone)

    def _source_for(self, pairs: list[tuple[Waiting, Resent]]) -> Format:
        row, resent = pairs[0]
        known = None if self._pipeline.variants else source_of(row.recall.source)
        return known or source_for(self._pipeline, [each.record for _, each in pairs], resent.origin)

    def _read(self, pairs: list[tuple[Waiting, Resent]], source: Format) -> list[Records]:
        kept = (resent.record for _, resent in pairs)
        try:
            return [
                each for each in read_again(kept, source, self._pipeline.environment.limits) if each.inputs
            ]
        except (SourceError, LimitError):
            return []

    def _placed(self, records: Records, rows: list[Waiting], source: Format) -> Records:
        """With all that they had around them when they first came."""
        file = rows[0].entry.get("file")
        records.first, records.set_aside, records.are_replayed = len(self.failures), [], True
        records.file = FromFile(None if file == self._input_name else file, source)
        records.lines, records.notes = [row.entry.get("line") for row in rows], rows[0].recall.notes
        records.metadata = {
            place: row.entry["beside"]
            for place, row in enumerate(rows)
            if "beside" in row.entry and records.inputs[place] != ""
        }
        self.failures += [row.number for row in rows]
        return records


def _doubt_about(recall: Recall, source: str) -> str | None:
    """A row of totals, or half a message, may well pass once it is read by itself."""
    if recall.reason in recall.notes.get(INPUT_FAULTS, ()):
        return None if recall.reason.startswith(GIVEN_UP) else _NOT_WHOLE
    return _SAME_SOURCE if recall.unread_by == source else None
