"""The suite for outputs."""

import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import closing, contextmanager, suppress
from typing import Any
from unittest.mock import patch

from agent.connectors.known import open_output
from agent.engine import Engine
from agent.engine.inputs import Finite, InputFile
from agent.engine.outputs import Output, Outputs, RemembersBatches
from agent.engine.store import Database, Store
from agent.formats import JSON_EVENTS
from agent.formats.documents.jsonreader import read_events
from agent.testing.common import Contract, Killed, check_found, events_numbered, kill, lacking
from agent.values import jsontext

Stored = Callable[[], Iterable[Mapping[str, Any]]]


class OutputContract(Contract):
    """Derive a class whose name starts with `Test`, and give it two fixtures.

    `url` names a new, empty place. `stored` is a function that gives the events which that place holds.
    Each event has a whole number `n`, and a `text`.
    """

    is_exactly_once = False
    """True allows no doubles after a kill, even if the agent finds no `last_batch` in the output."""

    def test_events_arrive_as_they_are(self, url: str, stored: Stored) -> None:
        with closing(Database(None)) as state:
            self._send(url, range(20), Store(state, "feed"))
        self._check(stored, range(20))

    def test_many_batches_arrive_once(self, url: str, stored: Stored) -> None:
        with closing(Database(None)) as state:
            self._send(url, range(2500), Store(state, "feed"))
        self._check(stored, range(2500))

    def test_a_restart_adds_to_what_is_there(self, url: str, stored: Stored) -> None:
        with closing(Database(None)) as state:
            self._send(url, range(5), Store(state, "feed"))
            self._send(url, range(5, 9), Store(state, "feed"))
        self._check(stored, range(9))

    def test_two_feeds_share_it(self, url: str, stored: Stored) -> None:
        """Each feed numbers its batches from 1, and is killed before the output has the first."""
        with closing(Database(None)) as state:
            for feed, numbers in (("one", range(5)), ("other", range(5, 9))):
                with self._opened(url) as output, patch.object(output, "commit", lambda batch: kill()):
                    self._run(output, numbers, Store(state, feed))
                self._send(url, range(0), Store(state, feed))
        self._check(stored, range(9))

    def test_what_is_never_committed_never_arrives(self, url: str, stored: Stored) -> None:
        with closing(Database(None)) as state, self._opened(url) as output:
            with patch.object(store := Store(state, "feed"), "commit", lambda *_: kill()):
                self._run(output, range(100, 105), store)
            self._run(output, range(5), Store(state, "feed"))
        self._check(stored, range(5))

    def test_a_kill_just_after_a_commit_loses_nothing(self, url: str, stored: Stored) -> None:
        """If the output keeps the numbers of its batches, the kill must double nothing either."""
        with closing(Database(None)) as state:
            with self._opened(url) as output:
                commit = output.commit
                with patch.object(output, "commit", lambda batch: (commit(batch), kill())):
                    self._run(output, range(5), Store(state, "feed"))
            self._send(url, range(5, 9), Store(state, "feed"))
        self._check(
            stored, range(9), may_repeat=not (self.is_exactly_once or isinstance(output, RemembersBatches))
        )

    @contextmanager
    def _opened(self, url: str) -> Iterator[Output]:
        with closing(open_output(str(url), is_endless=True, connectors=self._connectors)) as output:
            yield output

    def _send(self, url: str, numbers: range, store: Store) -> None:
        with self._opened(url) as output:
            self._run(output, numbers, store)

    def _run(self, output: Output, numbers: range, store: Store) -> None:
        texts = list(map(jsontext.as_json, events_numbered(numbers)))
        given = InputFile(JSON_EVENTS, read_events(texts, self._pipeline.environment.limits))
        with (
            closing(Engine(self._pipeline, Finite([given]), Outputs(output), store)) as engine,
            suppress(Killed),
        ):
            for outcome in engine.run():
                if outcome.failed:
                    raise AssertionError(f"The output refuses a plain event: {outcome.errors[0]}")

    def _check(self, stored: Stored, numbers: range, may_repeat: bool = False) -> None:
        deadline = time.monotonic() + self.patience
        while lacking(found := list(stored()), numbers) and time.monotonic() < deadline:
            time.sleep(0.1)
        check_found(found, numbers, may_repeat)
