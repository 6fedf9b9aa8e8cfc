"""Putting a feed's engine together: its pipeline, its input and its outputs."""

from pathlib import Path
from typing import NamedTuple

from agent.connectors.contract import POSITION, Subscriber
from agent.connectors.known import Connectors, open_output, open_receiver
from agent.connectors.names import is_a_users, is_live
from agent.engine import Engine
from agent.engine.inputs import Input
from agent.engine.loads import MaxFailed
from agent.engine.outputs import Outputs
from agent.engine.store import Database, Store
from agent.pipeline import Environment, Pipeline
from agent.runtime.ends import refuse_a_stream
from agent.runtime.failures import open_errors
from agent.runtime.feeds.arrivals import HandedMessages, MessageInput, PolledInput, RequestInput
from agent.runtime.feeds.feed import Feed
from agent.runtime.feeds.files.followed import note_if_absent, open_followed
from agent.runtime.feeds.files.following import Follower
from agent.runtime.routes.input import RouteInput
from agent.runtime.routes.queues import Queues
from agent.runtime.routes.revisions import PipelineFacts
from agent.runtime.routes.router import Router
from agent.runtime.states import feed_owner
from agent.runtime.waiting.output import ListOutput
from agent.runtime.waiting.replay import ReplayInput
from agent.runtime.waiting.table import FailureTable
from agent.runtime.waiting.upstream import Upstream


class Purpose(NamedTuple):
    """What an engine was started for. It serves for as long as this stays the same."""

    pipeline: bytes
    further: bytes
    is_replay: bool


class StartedEngine(NamedTuple):
    engine: Engine
    source: Input
    purpose: Purpose
    version: str
    """The versions of the pipelines that the engine runs."""


class Engines:
    """Starts the engines of a feed, or of one of its routes. They come one after the other, and share the outputs."""

    def __init__(self, feed: Feed, database: Database, environment: Environment) -> None:
        self._feed, self._database, self._environment = feed, database, environment
        connectors = self._connectors = Connectors.of(environment.registry)
        self.queues = Queues(database, feed_owner(feed.name))
        self.failures = FailureTable(database, feed_owner(feed.name))
        self.events = (
            Router(feed.routes, self.queues)
            if feed.has_queues and not feed.route
            else open_output((feed.route or feed.routes[0]).target, is_endless=True, connectors=connectors)
        )
        self._errors, self._spare = (
            open_errors(each, connectors, is_private=True) for each in (feed.errors, feed.spare)
        )
        self.list = ListOutput(self.failures, feed.route.id if feed.route else "")
        self.handed = HandedMessages()

    def start(self, purpose: Purpose) -> StartedEngine:
        feed, store = self._feed, Store(self._database, self._feed.owner)
        only_check = bool(feed.route) and not purpose.is_replay
        front = own = Pipeline(purpose.pipeline, self._environment, only_check=only_check)
        if feed.route:
            own = Pipeline(purpose.further, self._environment, after=front.schema)
        self.list.masks = [*{*PipelineFacts.of(front).masks, *PipelineFacts.of(own).masks}]
        if isinstance(self.events, Router):
            self.events.facts = PipelineFacts.of(own)
        source = self._replay_input(front, own) if purpose.is_replay else self._input(front, own, store)
        outputs = Outputs(
            self.events,
            self._errors,
            self._spare,
            max_failed=MaxFailed.of(feed.max_failed) if feed.max_failed else None,
            route=feed.shown_route,
            waiting=self.list,
        )
        return StartedEngine(
            Engine(own, source, outputs, store), source, purpose, f"{front.version} {own.version}"
        )

    def _replay_input(self, front: Pipeline, own: Pipeline) -> Input:
        feed, read = self._feed, Store(self._database, feed_owner(self._feed.name)).entries
        upstream = Upstream(front, read, feed.route, own.masks, self.queues) if feed.route else None
        return ReplayInput(self.failures, front, own, feed.stream_name, self.list.masks, upstream)

    def _input(self, front: Pipeline, own: Pipeline, store: Store) -> Input:
        feed = self._feed
        if feed.route:
            return RouteInput(self.queues, feed.route.id, store.entries, front, own)
        if feed.input is None:
            return RequestInput(feed.shown_input, feed.field, own)
        if is_a_users(feed.input):
            position = store.entries(POSITION)
            receiver = open_receiver(feed.input, Subscriber(position=position), self._connectors)
            return PolledInput(receiver, feed.shown_input, feed.field, own, position)
        if is_live(feed.input):
            return MessageInput(self.handed, feed.shown_input, feed.field, own, store.entries(POSITION))
        note_if_absent(Path(feed.input), store)
        if isinstance(source := open_followed(Path(feed.input), own, store.entries), Follower):
            refuse_a_stream(self.events)
        return source

    def close(self) -> None:
        for output in (self.events, self._errors, self._spare):
            output.close()
