"""A feed's engine, in the worker that hosts it. The server gives it one turn at a time."""

from pathlib import Path

from msgspec.structs import replace

from agent.connectors.contract import POSITION, Messages
from agent.connectors.known import is_live, open_output
from agent.drift.watch import Sampler
from agent.engine import Engine
from agent.engine.inputs import Idle, Input
from agent.engine.outputs import Outputs
from agent.engine.store import Database, Store
from agent.errors import AgentError, Unavailable
from agent.pipeline import Environment, Outcome, Pipeline
from agent.pipeline.tally import Tally
from agent.runtime.failures import open_errors
from agent.runtime.feeds.arrivals import Handed, MessageInput, RequestInput
from agent.runtime.feeds.feed import Feed
from agent.runtime.feeds.folders import FolderInput
from agent.runtime.feeds.followed import note_if_absent, open_followed
from agent.runtime.feeds.following import Follower
from agent.runtime.feeds.reading import Posted, is_senders_fault
from agent.runtime.states import feed_owner
from agent.runtime.workers.messages import Ran, Turn, Turned


class HostedFeeds:
    def __init__(self, environment: Environment) -> None:
        self._environment = environment
        self._database: Database | None = None
        self._feeds: dict[str, _Hosted] = {}

    def take_turn(self, turn: Turn, body: bytes) -> Turned:
        for name in self._feeds.keys() & turn.left:
            self._feeds.pop(name).close()
        self._database = self._database or Database(Path(turn.database))
        if turn.feed.name not in self._feeds:
            try:
                self._feeds[turn.feed.name] = _Hosted(turn.feed, self._database, self._environment)
            except AgentError as error:  # a sender must not take it for a fault of its request
                raise Unavailable(*error.problems) from None
        return self._feeds[turn.feed.name].take_turn(turn, body)


class _Hosted:
    """A revised pipeline, or a mishap, gets a new engine. That goes on from the store, as after a kill."""

    def __init__(self, feed: Feed, database: Database, environment: Environment) -> None:
        self._feed, self._database, self._environment = feed, database, environment
        self._events = open_output(feed.output, is_endless=True)
        self._errors, self._spare = (open_errors(each, is_private=True) for each in (feed.errors, feed.spare))
        self._handed = Handed()
        self._text = b""
        self._running: tuple[Engine, Input] | None = None
        self._lost_states: list[str] = []

    def take_turn(self, turn: Turn, body: bytes) -> Turned:
        if self._running is None or turn.pipeline != self._text:
            self._stop()
            self._running, self._text = self._start(turn.pipeline), turn.pipeline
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

    def _start(self, text: bytes) -> tuple[Engine, Input]:
        feed, pipeline = self._feed, Pipeline(text, self._environment)
        store = Store(self._database, feed_owner(feed.name))
        source: Input
        if feed.input is None:
            source = RequestInput(feed.shown_input, feed.field, pipeline)
        elif is_live(feed.input):
            source = MessageInput(
                self._handed, feed.shown_input, feed.field, pipeline, store.entries(POSITION)
            )
        else:
            note_if_absent(Path(feed.input), store)
            source = open_followed(Path(feed.input), pipeline, store.entries)
        engine = Engine(pipeline, source, Outputs(self._events, self._errors, self._spare), store)
        self._lost_states = engine.lost_states
        return engine, source

    def _report(self, turn: Turn, engine: Engine, outcomes: list[Outcome]) -> Turned:
        tally, engine.tally = engine.tally, Tally(needs=engine.tally.needs)
        sampler = Sampler(engine.pipeline, turn.first_wanted)
        set_aside = sum(len(sampler.note(outcome).set_aside) for outcome in outcomes)
        escaped, self._events.escaped = self._events.escaped, 0
        lost_states, self._lost_states = self._lost_states, []
        return Turned(Ran.of(tally, sampler, lost_states), set_aside, escaped, tally.warnings)

    def _stop(self) -> None:
        for each in self._running or ():
            each.close()
        self._running = None

    def close(self) -> None:
        self._stop()
        for output in (self._events, self._errors, self._spare):
            output.close()
