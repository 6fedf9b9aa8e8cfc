"""A feed's engine, in the worker that hosts it. The server gives it one turn at a time."""

import logging
from contextlib import suppress
from pathlib import Path

from msgspec.structs import replace

from agent.connectors.contract import POSITION, Messages
from agent.connectors.known import is_live, open_output
from agent.drift.watch import Sampler
from agent.engine import Engine
from agent.engine.inputs import Ended, Idle, Input
from agent.engine.loads import FileReport, MaxFailed
from agent.engine.outputs import Outputs
from agent.engine.store import Database, Store
from agent.errors import AgentError, Busy, Unavailable
from agent.pipeline import Environment, Outcome, Pipeline
from agent.pipeline.tally import Tally
from agent.runtime.ends import refuse_a_stream
from agent.runtime.failures import open_errors
from agent.runtime.feeds.arrivals import Handed, MessageInput, RequestInput
from agent.runtime.feeds.feed import Feed
from agent.runtime.feeds.folders import FolderInput
from agent.runtime.feeds.followed import note_if_absent, open_followed
from agent.runtime.feeds.following import Follower
from agent.runtime.feeds.reading import Posted, is_senders_fault
from agent.runtime.routes.input import RouteInput
from agent.runtime.routes.makers import Maker
from agent.runtime.routes.queues import Queues
from agent.runtime.routes.router import Router
from agent.runtime.states import feed_owner
from agent.runtime.waiting.output import ListOutput
from agent.runtime.waiting.replay import ReplayInput
from agent.runtime.waiting.requests import Replay
from agent.runtime.waiting.table import FailureTable
from agent.runtime.waiting.upstream import Upstream
from agent.runtime.watching.files import note_file
from agent.runtime.workers.messages import Ran, Turn, Turned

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
    """A revised pipeline, a replay or a mishap gets a new engine. That goes on from the store, as after a kill."""

    def __init__(self, feed: Feed, database: Database, environment: Environment) -> None:
        self.feed, self._database, self._environment = feed, database, environment
        self._queues, self._failures = (
            Queues(database, feed_owner(feed.name)),
            FailureTable(database, feed_owner(feed.name)),
        )
        self._events = (
            Router(feed.routes, self._queues)
            if feed.has_queues and not feed.route
            else open_output((feed.route or feed.routes[0]).target, is_endless=True)
        )
        self._errors, self._spare = (open_errors(each, is_private=True) for each in (feed.errors, feed.spare))
        self._list = ListOutput(self._failures, feed.route.id if feed.route else "")
        self._handed, self._route = Handed(), feed.route.shown if feed.route else None
        self._purpose, self._version = (b"", b"", False), ""
        self._running: tuple[Engine, Input] | None = None
        self._lost_states: list[str] = []
        self._loaded: list[str] = []

    def take_turn(self, turn: Turn, body: bytes) -> Turned:
        is_replay = isinstance(turn.arrival, Replay)
        if is_replay and self._running and self._has_a_batch_of_its_input:
            return self._report(turn, self._running[0], [])
        if self._running is None or (turn.pipeline, turn.further, is_replay) != self._purpose:
            self._stop()
            self._running, self._purpose = self._start(turn), (turn.pipeline, turn.further, is_replay)
        engine, source = self._running
        if isinstance(turn.arrival, Replay) and isinstance(source, ReplayInput):
            return self._replay(turn, turn.arrival, engine, source)
        self._check_room(engine)
        if isinstance(turn.arrival, Posted) and isinstance(source, RequestInput):
            return self._answer(turn, engine, source, body)
        self._handed.messages = turn.arrival if isinstance(turn.arrival, Messages) else Messages()
        done = self._step(engine)
        turned = self._report(turn, engine, done if isinstance(done, list) else [])
        turned.idle_seconds = done.seconds if isinstance(done, Idle) else 0
        turned.bytes_left = source.bytes_left if isinstance(source, Follower | FolderInput) else 0
        turned.warnings += [source.loss] if isinstance(source, Follower) and source.loss else []
        held = source.held if isinstance(source, FolderInput | RouteInput) else []
        turned.held = [each._replace(route=self._route) for each in held]
        return turned

    @property
    def _has_a_batch_of_its_input(self) -> bool:
        """Then a new engine could get the same messages again."""
        assert self._running
        engine, source = self._running
        return engine.has_a_batch_in_hand and not isinstance(source, ReplayInput)

    def _step(self, engine: Engine) -> list[Outcome] | Idle | Ended:
        try:
            return engine.step()
        except Exception:
            if not engine.is_held_up:
                self._stop()
            raise

    def _check_room(self, engine: Engine) -> None:
        """Only between batches and whole files, so that a replay can make room."""
        records, size = self._failures.taken()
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
        return replace(self._report(turn, engine, []), replayed=source.replayed)

    def _answer(self, turn: Turn, engine: Engine, source: RequestInput, body: bytes) -> Turned:
        assert isinstance(turn.arrival, Posted)
        source.request = turn.arrival, body
        try:
            outcomes = engine.step()
        except Unavailable as problem:
            if (committed := engine.give_up()) is None:
                raise
            return replace(self._report(turn, engine, committed), problem=str(problem))
        except Exception as error:
            if not is_senders_fault(error):
                self._stop()
            raise
        finally:
            source.request = None
        assert isinstance(outcomes, list)
        return self._report(turn, engine, outcomes)

    def _start(self, turn: Turn) -> tuple[Engine, Input]:
        feed, store = self.feed, Store(self._database, self.feed.owner)
        is_replay = isinstance(turn.arrival, Replay)
        front = pipeline = Pipeline(
            turn.pipeline, self._environment, only_check=bool(feed.route) and not is_replay
        )
        if feed.route:
            pipeline = Pipeline(turn.further, self._environment, after=front.schema)
        self._version = f"{front.version} {pipeline.version}"
        self._list.masks = [*{*Maker.of(front).masks, *Maker.of(pipeline).masks}]
        source: Input
        if is_replay:
            source = self._replay_input(front, pipeline)
        elif feed.route:
            source = RouteInput(self._queues, feed.route.id, store.entries, front, pipeline)
        else:
            source = self._input(pipeline, store)
        if isinstance(self._events, Router):
            self._events.maker = Maker.of(pipeline)
        limit = MaxFailed.of(feed.max_failed) if feed.max_failed else None
        outputs = Outputs(
            self._events, self._errors, self._spare, max_failed=limit, route=self._route, waiting=self._list
        )
        engine = Engine(pipeline, source, outputs, store)
        engine.on_file, self._lost_states = self._note_file, engine.lost_states
        return engine, source

    def _replay_input(self, front: Pipeline, own: Pipeline) -> ReplayInput:
        feed, read = self.feed, Store(self._database, feed_owner(self.feed.name)).entries
        upstream = Upstream(front, read, feed.route, own.masks, self._queues) if feed.route else None
        return ReplayInput(self._failures, front, feed.stream_name, self._list.masks, upstream)

    def _input(self, pipeline: Pipeline, store: Store) -> Input:
        feed = self.feed
        if feed.input is None:
            return RequestInput(feed.shown_input, feed.field, pipeline)
        if is_live(feed.input):
            return MessageInput(self._handed, feed.shown_input, feed.field, pipeline, store.entries(POSITION))
        note_if_absent(Path(feed.input), store)
        if isinstance(source := open_followed(Path(feed.input), pipeline, store.entries), Follower):
            refuse_a_stream(self._events)
        return source

    def _note_file(self, report: FileReport) -> None:
        counts = ", ".join(f"{count:,} {name}" for name, count in report.counts.items())
        text = f"{report} Its records: {counts}." if report.fate == "loaded" else report
        facts = {"feed": self.feed.name, "fate": report.fate, **report.counts}
        log.log(
            _LEVELS.get(report.fate, logging.INFO),
            "The feed %s: %s",
            self.feed.name,
            text,
            extra={"facts": facts},
        )
        self._loaded += [report.file] * (report.fate != "held")
        with suppress(Unavailable):  # the file has been committed
            note_file(self._database, feed_owner(self.feed.name), report)

    def _report(self, turn: Turn, engine: Engine, outcomes: list[Outcome]) -> Turned:
        tally, engine.tally = engine.tally, Tally(needs=engine.tally.needs)
        sampler = Sampler(engine.pipeline, turn.first_wanted)
        set_aside = sum(len(sampler.note(outcome).set_aside) for outcome in outcomes)
        escaped, self._events.escaped = self._events.escaped, 0
        lost_states, self._lost_states = self._lost_states, []
        turned = Turned(Ran.of(tally, sampler, lost_states), set_aside, escaped, tally.warnings)
        turned.version, turned.loaded, self._loaded = self._version, self._loaded, []
        with suppress(Unavailable):  # what was committed must be reported
            turned.waiting_failures = self._failures.taken().records
            waiting = self._queues.waiting() if self.feed.has_queues else {}
            turned.queued = {route: each.events for route, each in waiting.items() if each.bytes}
        return turned

    def _stop(self) -> None:
        for each in self._running or ():
            each.close()
        self._running = None

    def close(self) -> None:
        self._stop()
        for output in (self._events, self._errors, self._spare):
            output.close()
