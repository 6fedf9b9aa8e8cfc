"""The suite for inputs."""

import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path
from typing import NamedTuple
from unittest.mock import patch

from agent.connectors.contract import POSITION, Subscriber
from agent.connectors.known import open_receiver
from agent.connectors.names import is_live
from agent.engine import Engine
from agent.engine.inputs import Idle, Input
from agent.engine.store import Database, Store
from agent.pipeline import Outcome
from agent.runtime.feeds.arrivals import MessageInput
from agent.runtime.feeds.files.followed import open_followed
from agent.testing.common import Contract, Killed, check_found, events_numbered, kill, lacking
from agent.values import jsontext
from agent.values.jsontext import Event

Publish = Callable[[list[bytes]], object]

_LOOK_SECONDS, _QUIET_SECONDS = 0.02, 0.5


class _Running(NamedTuple):
    """A feed, from its start to its stop."""

    engine: Engine
    source: Input
    events: list[Event]
    """All the events that have been through the feed's steps."""


class InputContract(Contract):
    """Derive a class whose name starts with `Test`, and give it two fixtures.

    `url` names a new, empty source. `publish` is a function that adds a list of messages to it, each as bytes.
    """

    has_positions = True
    """False for a queue that knows only what has been acknowledged, and so may repeat messages after a kill."""

    def test_messages_come_once_and_as_they_are(self, url: str, publish: Publish, tmp_path: Path) -> None:
        with self._running(url, tmp_path) as feed:
            for numbers in (range(10), range(10, 500)):
                _publish(publish, numbers)
                self._read(feed, numbers)
        check_found(feed.events, range(500))

    def test_an_empty_source_holds_nothing_up(self, url: str, publish: Publish, tmp_path: Path) -> None:
        with self._running(url, tmp_path) as feed:
            self._read(feed, range(0))
        check_found(feed.events, range(0))

    def test_a_restart_goes_on_from_where_it_was(self, url: str, publish: Publish, tmp_path: Path) -> None:
        events = []
        for numbers in (range(5), range(5, 9)):
            with self._running(url, tmp_path) as feed:
                _publish(publish, numbers)
                self._read(feed, numbers)
            events += feed.events
        check_found(events, range(9))

    def test_what_was_read_and_not_delivered_comes_again(
        self, url: str, publish: Publish, tmp_path: Path
    ) -> None:
        with self._running(url, tmp_path) as feed:
            feed.engine.on_outcome = lambda outcome: kill() if outcome.received else None
            _publish(publish, range(5))
            self._read(feed, range(5))
        with self._running(url, tmp_path) as feed:
            self._read(feed, range(5))
        check_found(feed.events, range(5))

    def test_a_kill_before_the_acknowledgement_loses_nothing(
        self, url: str, publish: Publish, tmp_path: Path
    ) -> None:
        with self._running(url, tmp_path) as first:
            acknowledge = first.source.acknowledge
            with patch.object(first.source, "acknowledge", lambda: kill() if first.events else acknowledge()):
                _publish(publish, range(5))
                self._read(first, range(5))
        with self._running(url, tmp_path) as second:
            second.events.extend(first.events)
            _publish(publish, range(5, 9))
            self._read(second, range(9))
        check_found(second.events, range(9), may_repeat=not self.has_positions)

    @contextmanager
    def _running(self, url: str, folder: Path) -> Iterator[_Running]:
        with ExitStack() as stack:
            store = Store(stack.enter_context(closing(Database(folder / ".state.sqlite"))), "feed")
            source = self._input(str(url), store, folder, stack)
            feed = _Running(
                stack.enter_context(closing(Engine(self._pipeline, source, store=store))), source, []
            )
            feed.engine.on_outcome = lambda outcome: feed.events.extend(_events_of(outcome))
            feed.engine.step()  # a broker keeps messages only for a reader that it knows
            with suppress(Killed):
                yield feed

    def _input(self, url: str, store: Store, folder: Path, stack: ExitStack) -> Input:
        if not is_live(url):
            return stack.enter_context(closing(open_followed(Path(url), self._pipeline, store.entries)))
        position = store.entries(POSITION)
        subscriber = Subscriber("agent-contract", position=position, spool=folder / ".spool.sqlite")
        receiver = stack.enter_context(closing(open_receiver(url, subscriber, self._connectors)))
        return MessageInput(receiver, url, None, self._pipeline, position)

    def _read(self, feed: _Running, numbers: range) -> None:
        """Read until those events have come, and for a moment more, in which any double would follow."""
        deadline = time.monotonic() + self.patience
        while time.monotonic() < deadline:
            if not lacking(feed.events, numbers):
                deadline = min(deadline, time.monotonic() + _QUIET_SECONDS)
            if isinstance(feed.engine.step(), Idle):
                time.sleep(_LOOK_SECONDS)


def _publish(publish: Publish, numbers: range) -> None:
    publish(list(map(jsontext.encode, events_numbered(numbers))))


def _events_of(outcome: Outcome) -> list[Event]:
    if outcome.failed:
        raise AssertionError(f"A message has come damaged: {outcome.errors[0]}")
    return outcome.events
