"""A feed's real engines and outputs in this process, with a state that may crash at any commit."""

import json
import sqlite3
from contextlib import closing, suppress

from msgspec.structs import replace

from agent.connectors.known import SHIPPED
from agent.errors import Unavailable
from agent.limits import Limits
from agent.pipeline import Environment
from agent.runtime.feeds.feed import read_feeds
from agent.runtime.feeds.inworker import HostedFeed
from agent.runtime.feeds.reading import Posted
from agent.runtime.routes.registry import with_ids
from agent.runtime.states import feed_owner
from agent.runtime.waiting.failures import ReplayResult
from agent.runtime.waiting.requests import Replay
from agent.runtime.waiting.table import FailureTable, Selection
from agent.runtime.workers.messages import Turn
from tests.engine.world import Crash, Fate, UnsteadyState
from tests.helpers import BUILT_INS
from tests.running import lines_in


class Hosted:
    def __init__(self, folder, pipelines, state=None, **options):
        self.folder, self.pipelines, self.state = folder, pipelines, state or UnsteadyState(Fate())
        folder.mkdir(exist_ok=True)
        self.table, self._engines = FailureTable(self.state, feed_owner("f")), {}
        self.reload(**options)

    def reload(self, **options):
        """Starts the feed with these options, and gives its warnings."""
        self.restart()
        (self.folder / "feeds.json").write_text(json.dumps({"f": {"pipeline": "p"} | options}))
        [feed] = read_feeds(self.folder / "feeds.json", self.folder / "state", Limits(), SHIPPED)
        routes, warnings = with_ids(feed.routes, self.state, feed.owner)
        feed = replace(feed, routes=routes)
        self.parts = [feed, *(replace(feed, route=each) for each in feed.routes if each.id)]
        return warnings

    def _turn(self, part, arrival=None, body=b""):
        if part.key not in self._engines:
            self._engines[part.key] = HostedFeed(part, self.state, Environment(BUILT_INS, mask_key="k"))
        front, further = (
            json.dumps(self.pipelines.get(name, [])).encode() for name in ("p", part.own_pipeline)
        )
        return self._engines[part.key].take_turn(Turn(part, "", front, arrival, None, further=further), body)

    def post(self, data, settles=True):
        text = data if isinstance(data, str) else json.dumps(data)
        self._turn(self.parts[0], Posted("text/plain" if text is data else "application/json"), text.encode())
        if settles:
            self.settle()

    def settle(self):
        for part in (each for each in self.parts if each.route or each.input):
            while not self._turn(part).idle_seconds:
                pass

    def replay(self, force=False, **some):
        result, until = ReplayResult(), self.table.until_now(Selection()).until
        for part in self.parts:
            selection = Selection(**some, route=part.route.id if part.route else "", until=until)
            while not (turned := self._turn(part, Replay(selection, force))).replayed.is_done:
                result.add(turned)
                selection = replace(selection, after=turned.replayed.after)
        self.settle()
        return result

    def replay_despite(self, fate):
        """As an operator would, who presses the button until it works."""
        self.state.fate = fate
        while True:
            with suppress(Crash, Unavailable):
                return self.replay()
            self.restart()

    def restart(self):
        while self._engines:
            self._engines.popitem()[1].close()

    @property
    def waiting(self):
        return self.table.first(Selection())

    def lines(self, name="out.jsonl"):
        return lines_in(self.folder / name)

    def sql(self, statement):
        with closing(sqlite3.connect(self.folder / "out.sqlite", isolation_level=None)) as database:
            return database.execute(statement).fetchall()

    def close(self):
        self.restart()
        self.state.close()
