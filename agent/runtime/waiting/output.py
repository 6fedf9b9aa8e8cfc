"""The list of waiting failures, as the last output of a feed's engine.

So a replayed failure leaves the list only after the events' output has committed, and exactly once.
"""

from collections import defaultdict
from collections.abc import Iterator

import msgspec

from agent.engine.outputs import BatchId, BufferedEvents, WaitingList
from agent.engine.waiting import RECALL, REPLAYED, SOURCES, SUPERSEDED, Recall
from agent.runtime.waiting.table import FailureTable, NewEntry, Selection, Waiting
from agent.values import jsontext
from agent.values.jsontext import Event

_BATCHES, _REPLAYED_FILES = "failures' batches", "replayed files"  # scopes
_OF_THE_LAST_TRY = ("step", "message", "time", "version", RECALL)


class ListOutput(BufferedEvents, WaitingList):
    def __init__(self, table: FailureTable, route: str) -> None:
        super().__init__()
        self._table, self._route = table, route
        self.masks: list[str] = []
        """A digest of each mask on the way to the engine's output."""
        self.feed_masks = False
        """Whether any of the feed's pipelines masks, on the way to whichever output."""

    def last_batch(self, sender: str) -> int:
        return int(self._table.database.noted(self._table.feed, _BATCHES, sender) or 0)

    def has_replayed(self, digest: str) -> bool:
        return self._table.database.noted(self._table.feed, _REPLAYED_FILES, digest) is not None

    def send(self, written: list[Event], batch: BatchId) -> None:
        table = self._table
        failures = [self._with_masks(entry) for entry in written if RECALL in entry]
        replayed = next((entry[REPLAYED] for entry in written if REPLAYED in entry), None)
        with table.database.transaction():
            for entry in written:
                table.keep_sources(entry.get(SOURCES, {}))
                if SUPERSEDED in entry:
                    table.supersede(self._route, *entry[SUPERSEDED])
            if replayed:  # an event that a step has made meanwhile has no index, and fails for the first time
                self._settle(replayed, [each for each in failures if each["index"] is not None])
                failures = [each for each in failures if each["index"] is None]
            table.add(self._route, map(NewEntry, failures))
            table.database.note(table.feed, _BATCHES, batch.sender, str(batch.number))

    def _with_masks(self, entry: Event) -> Event:
        recall = msgspec.convert(entry[RECALL], Recall)
        recall.masks = self.masks if recall.finished else []
        recall.is_masked |= self.feed_masks
        return entry | {RECALL: recall}

    def _settle(self, replayed: list[int], failures: list[Event]) -> None:
        """Takes replayed failures off the list. Those that failed again keep their ids and places, unless discarded."""
        table, again = self._table, defaultdict[int, list[Event]](list)
        for entry in failures:
            again[replayed[entry["index"]]].append(entry)
        numbers = set(replayed)
        pages = table.pages(Selection(numbers=sorted(numbers)))
        rows = [row for page in pages for row in page]
        delivered = [row for row in rows if row.number not in again or _is_split(again[row.number])]
        for digest in {row.recall.digest for row in delivered if row.recall.digest}:
            table.database.note(table.feed, _REPLAYED_FILES, digest, "")
        table.settle(numbers - again.keys())
        table.remove(again)
        table.add(self._route, (each for row in rows for each in _tried_again(row, again[row.number])))


def _is_split(failures: list[Event]) -> bool:
    return any(each[RECALL].finished or each[RECALL].before_route for each in failures)


def _tried_again(row: Waiting, failures: list[Event]) -> Iterator[NewEntry]:
    """Gives the entries for a failure that failed again: several, if today's source cuts it up. All keep its origin."""
    for place, failure in enumerate(failures):
        entry = row.entry | {key: failure[key] for key in _OF_THE_LAST_TRY}
        recall, first = failure[RECALL], row.recall
        if failure["input"] != "" and jsontext.as_text(failure["input"]) != jsontext.as_text(entry["input"]):
            entry.pop("input_base64", None)
            entry |= {key: failure[key] for key in ("input", "input_base64", "encoding") if key in failure}
        recall.source, recall.is_unread, recall.digest = first.source, first.is_unread, first.digest
        recall.is_masked |= first.is_masked
        if place:
            entry["id"] = failure["id"]
        yield NewEntry(entry, None if place else row.number, row.is_superseded)
