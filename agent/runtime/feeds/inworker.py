"""A feed's engine, in the worker that hosts it. The server gives it one turn at a time."""

import logging
from contextlib import suppress
from pathlib import Path

from msgspec.structs import replace

from agent.connectors.contract import POSITION, Messages
from agent.connectors.known import is_live, open_output
from agent.drift.watch import Sampler
from agent.engine import Engine
from agent.engine.inputs import Idle, Input
from agent.engine.loads import FileReport, MaxFailed
from agent.engine.outputs import Outputs
from agent.engine.store import Database, Store
from agent.errors import AgentError, Unavailable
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
from agent.runtime.workers.messages import Ran, Turn, Turned

log = logging.getLogger("agent.feed")

_LEVELS = {"held": logging.ERROR, "empty": logging.WARNING}


class HostedFeeds:
    def __init__(self, environment: Environment) -> None:
        self._environment = environment
        self._database: Database | None = None
        self._feeds: dict[str, _Hosted] = {}

    def drop(self, keys: list[str]) -> None:
        for key in self._feeds.keys() & keys:
            self._feeds.pop(key).close()

    def take_turn(self, turn: Turn, body: bytes) -> Turned:
        self._database = self._database or Database(Path(turn.database))
        if (key := turn.feed.key) not in self._feeds:
            try:
                self._feeds[key] = _Hosted(turn.feed, self._database, self._environment)
            except AgentError as error:  # a sender must not take it for a fault of its request
                raise Unavailable(*error.problems) from None
        return self._feeds[key].take_turn(turn, body)


class _Hosted:
    """A revised pipeline, or a mishap, gets a new engine. That goes on from the store, as after a kill."""

    def __init__(self, feed: Feed, database: Database, environment: Environment) -> None:
        self._feed, self._database, self._environment = feed, database, environment
        self._queues = Queues(database, feed_owner(feed.name))
        self._events = (
            Router(feed.routes, self._queues)
            if feed.has_queues and not feed.route
            else open_output((feed.route or feed.routes[0]).target, is_endless=True)
        )
        self._errors, self._spare = (open_errors(each, is_private=True) for each in (feed.errors, feed.spare))
        self._handed = Handed()
        self._texts = b"", b""
        self._running: tuple[Engine, Input] | None = None
        self._lost_states: list[str] = []

    def take_turn(self, turn: Turn, body: bytes) -> Turned:
        if self._running is None or (turn.pipeline, turn.further) != self._texts:
            self._stop()
            self._running, self._texts = self._start(turn), (turn.pipeline, turn.further)
        engine, source = self._running
        if isinstance(turn.arrival, Posted) and isinstance(source, RequestInput):
            return self._answer(turn, engine, source, body)
        self._handed.messages = turn.arrival if isinstance(turn.arrival, Messages) else Messages()
        try:
            done = engine.step()
        except Exception:
            if not engine.is_held_up:
                self._stop()
            raise
        turned = self._report(turn, engine, done if isinstance(done, list) else [])
        turned.idle_seconds = done.seconds if isinstance(done, Idle) else 0
        turned.bytes_left = source.bytes_left if isinstance(source, Follower | FolderInput) else 0
        turned.warnings += [source.loss] if isinstance(source, Follower) and source.loss else []
        turned.held = source.held if isinstance(source, FolderInput | RouteInput) else []
        return turned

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
        feed, store = self._feed, Store(self._database, self._feed.owner)
        pipeline = Pipeline(turn.pipeline, self._environment, only_check=feed.route is not None)
        source: Input
        if feed.route:
            front, pipeline = pipeline, Pipeline(turn.further, self._environment, after=pipeline.schema)
            source = RouteInput(self._queues, feed.route.id, store.entries, front, pipeline)
        else:
            source = self._input(pipeline, store)
        if isinstance(self._events, Router):
            self._events.maker = Maker.of(pipeline)
        limit = MaxFailed.of(feed.max_failed) if feed.max_failed else None
        route = feed.route.shown if feed.route else None
        outputs = Outputs(self._events, self._errors, self._spare, max_failed=limit, route=route)
        engine = Engine(pipeline, source, outputs, store)
        engine.on_file, self._lost_states = self._say, engine.lost_states
        return engine, source

    def _input(self, pipeline: Pipeline, store: Store) -> Input:
        feed = self._feed
        if feed.input is None:
            return RequestInput(feed.shown_input, feed.field, pipeline)
        if is_live(feed.input):
            return MessageInput(self._handed, feed.shown_input, feed.field, pipeline, store.entries(POSITION))
        note_if_absent(Path(feed.input), store)
        if isinstance(source := open_followed(Path(feed.input), pipeline, store.entries), Follower):
            refuse_a_stream(self._events)
        return source

    def _say(self, report: FileReport) -> None:
        if report.why:
            log.log(_LEVELS.get(report.fate, logging.INFO), "The feed %s: %s", self._feed.name, report)

    def _report(self, turn: Turn, engine: Engine, outcomes: list[Outcome]) -> Turned:
        tally, engine.tally = engine.tally, Tally(needs=engine.tally.needs)
        sampler = Sampler(engine.pipeline, turn.first_wanted)
        set_aside = sum(len(sampler.note(outcome).set_aside) for outcome in outcomes)
        escaped, self._events.escaped = self._events.escaped, 0
        lost_states, self._lost_states = self._lost_states, []
        turned = Turned(Ran.of(tally, sampler, lost_states), set_aside, escaped, tally.warnings)
        if self._feed.has_queues:
            with suppress(Unavailable):  # what was committed must be reported
                turned.queued = {
                    route: each.events for route, each in self._queues.waiting().items() if each.bytes
                }
        return turned

    def _stop(self) -> None:
        for each in self._running or ():
            each.close()
        self._running = None

    def close(self) -> None:
        self._stop()
        for output in (self._events, self._errors, self._spare):
            output.close()
