"""A feed's engine, in the worker that hosts it. The server gives it one turn at a time."""

import logging
from contextlib import suppress
from pathlib import Path

from msgspec.structs import replace

from agent.connectors.contract import Messages
from agent.drift.watch import Sampler
from agent.engine import Engine
from agent.engine.inputs import Ended, Idle, Input
from agent.engine.loads import FileReport
from agent.engine.store import Database
from agent.errors import AgentError, Busy, Unavailable
from agent.pipeline import Environment, Outcome
from agent.pipeline.running.tally import Tally, counts_text
from agent.runtime.feeds.arrivals import PolledInput, RequestInput
from agent.runtime.feeds.engines import Engines, Purpose, StartedEngine
from agent.runtime.feeds.feed import Feed
from agent.runtime.feeds.files.folders import FolderInput
from agent.runtime.feeds.files.following import Follower
from agent.runtime.feeds.reading import Posted, is_senders_fault
from agent.runtime.routes.input import RouteInput
from agent.runtime.states import feed_owner
from agent.runtime.waiting.replay import ReplayInput
from agent.runtime.waiting.requests import Replay
from agent.runtime.watching.files import note_file
from agent.runtime.workers.messages import Ran, Suspicion, Turn, Turned

log = logging.getLogger("agent.feed")

_LEVELS = {"held": logging.ERROR, "empty": logging.WARNING}


class HostedFeeds:
    def __init__(self, environment: Environment) -> None:
        self._environment = environment
        self._database: Database | None = None
        self._feeds: dict[str, HostedFeed] = {}

    def drop(self, keys: list[str]) -> None:
        for key in self._feeds.keys() & keys:
            self._feeds.pop(key).close()

    def take_turn(self, turn: Turn, body: bytes) -> Turned:
        self._database = self._database or Database(Path(turn.database))
        if (key := turn.feed.key) in self._feeds and self._feeds[key].feed != turn.feed:
            self.drop([key])  # the file of feeds has been read again
        if key not in self._feeds:
            try:
                self._feeds[key] = HostedFeed(turn.feed, self._database, self._environment)
            except AgentError as error:  # a sender must not take it for a fault of its request
                raise Unavailable(*error.problems) from None
        return self._feeds[key].take_turn(turn, body)


class HostedFeed:
    """A feed or a route in a worker. A revision, a replay or an error gets a new engine, started from the store."""

    def __init__(self, feed: Feed, database: Database, environment: Environment) -> None:
        self.feed, self._database, self._engines = feed, database, Engines(feed, database, environment)
        self._running: StartedEngine | None = None
        self._lost_states: list[str] = []
        self._loaded: list[str] = []

    def take_turn(self, turn: Turn, body: bytes) -> Turned:
        running, is_replay = self._running, isinstance(turn.arrival, Replay)
        if is_replay and running and not running.purpose.is_replay and running.engine.has_a_batch_in_hand:
            return self._report(turn, [])  # or the next engine could get the same messages again
        purpose = Purpose(turn.pipeline, turn.further, is_replay)
        if not running or running.purpose != purpose:
            running = self._start(purpose)
        engine, source, *_ = running
        self._engines.list.feed_masks, engine.is_behind = turn.feed_masks, lambda: turn.is_behind
        if isinstance(turn.arrival, Replay) and isinstance(source, ReplayInput):
            return self._replay(turn, turn.arrival, engine, source)
        self._check_room(engine)
        if isinstance(source, RequestInput) and isinstance(turn.arrival, Posted):
            return self._answer(turn, engine, source, body)
        return self._follow(turn, engine, source)

    def _start(self, purpose: Purpose) -> StartedEngine:
        self._stop()
        running = self._running = self._engines.start(purpose)
        running.engine.on_file, self._lost_states = self._note_file, running.engine.lost_states
        return running

    def _follow(self, turn: Turn, engine: Engine, source: Input) -> Turned:
        self._engines.handed.messages = turn.arrival if isinstance(turn.arrival, Messages) else Messages()
        if isinstance(source, PolledInput):
            if isinstance(turn.arrival, Messages):  # the server only asks whether the engine starts
                return self._report(turn, [])
            source.heed(turn.arrival if isinstance(turn.arrival, Suspicion) else None)
        try:
            done = self._step(engine)
        except Unavailable:
            if isinstance(source, RequestInput) and engine.has_a_batch_in_hand:
                engine.give_up()  # or the next request would be answered with this batch
            raise
        turned = self._report(turn, done if isinstance(done, list) else [])
        turned.idle_seconds = done.seconds if isinstance(done, Idle) else 0
        self._add_news_of_files(turned, source)
        return turned

    def _add_news_of_files(self, turned: Turned, source: Input) -> None:
        if isinstance(source, Follower | FolderInput):
            turned.bytes_left = source.bytes_left
        if isinstance(source, Follower) and source.loss:
            turned.warnings.append(source.loss)
        if isinstance(source, FolderInput | RouteInput):
            turned.held = [each._replace(route=self.feed.shown_route) for each in source.held]

    def _step(self, engine: Engine) -> list[Outcome] | Idle | Ended:
        try:
            return engine.step()
        except Exception:
            if not engine.is_held_up:
                self._stop()
            raise

    def _check_room(self, engine: Engine) -> None:
        """Holds the feed if its failures fill their room; only between batches and files, so that a replay can run."""
        records, size = self._engines.failures.usage()
        if size >= self.feed.failure_room and not (
            engine.has_a_batch_in_hand or engine.is_inside_a_whole_file
        ):
            engine.deliver_what_is_committed()
            raise Unavailable(
                f"The room for failures is full: {records:,} wait. Replay or discard some, or raise failure_room."
            )

    def _replay(self, turn: Turn, request: Replay, engine: Engine, source: ReplayInput) -> Turned:
        """A batch that the output holds up is left to the store, as the next replay may ask for other failures."""
        source.request = request
        try:
            self._step(engine)
        except Unavailable as hindrance:
            if not isinstance(hindrance, Busy):
                self._stop()
            raise
        engine.tally.add(Tally(source.counts))
        turned = replace(self._report(turn, []), replayed=source.replayed)
        if source.replayed.is_done:
            self._stop()  # the next replay starts from the feed's state as it is by then
        return turned

    def _answer(self, turn: Turn, engine: Engine, source: RequestInput, body: bytes) -> Turned:
        assert isinstance(turn.arrival, Posted)
        source.request = turn.arrival, body
        try:
            outcomes = engine.step()
        except Unavailable as problem:
            if (committed := engine.give_up()) is None:
                raise
            return replace(self._report(turn, committed), problem=str(problem))
        except Exception as error:
            if not is_senders_fault(error):
                self._stop()
            raise
        finally:
            source.request = None
        assert isinstance(outcomes, list)
        return self._report(turn, outcomes)

    def _note_file(self, report: FileReport) -> None:
        text = f"{report} Its records: {counts_text(report.counts)}." if report.fate == "loaded" else report
        facts = {"feed": self.feed.name, "fate": report.fate, **report.counts}
        level = _LEVELS.get(report.fate, logging.INFO)
        log.log(level, "The feed %s: %s", self.feed.name, text, extra={"facts": facts})
        if report.fate != "held":
            self._loaded.append(report.file)
        with suppress(Unavailable):  # the file has been committed
            note_file(self._database, feed_owner(self.feed.name), report)

    def _report(self, turn: Turn, outcomes: list[Outcome]) -> Turned:
        assert self._running
        engine, events = self._running.engine, self._engines.events
        tally, engine.tally = engine.tally, Tally(needs=engine.tally.needs)
        sampler = Sampler(engine.pipeline, turn.first_wanted)
        set_aside = sum(len(sampler.note(outcome).set_aside) for outcome in outcomes)
        escaped, events.escaped = events.escaped, 0
        lost_states, self._lost_states = self._lost_states, []
        turned = Turned(Ran.of(tally, sampler, lost_states), set_aside, escaped, tally.warnings)
        turned.version, turned.loaded, self._loaded = self._running.version, self._loaded, []
        turned.is_caught_up, turned.waits_for_time = engine.is_caught_up, engine.waits_for_time
        with suppress(Unavailable):  # what was committed must be reported
            turned.waiting_failures = self._engines.failures.usage().records
            waiting = self._engines.queues.waiting() if self.feed.has_queues else {}
            turned.queued = {route: each.events for route, each in waiting.items() if each.bytes}
        return turned

    def _stop(self) -> None:
        if self._running:
            self._running.engine.close()
            self._running.source.close()
        self._running = None

    def close(self) -> None:
        self._stop()
        self._engines.close()
