"""What counts as quiet, on an engine whose clock and input the test holds."""

import json

import pytest

from agent.engine import Engine
from agent.engine.inputs import Delivery, Idle, Input
from agent.engine.outputs import Outputs
from agent.engine.store import Store
from agent.errors import PipelineError, Unavailable
from agent.formats import JSON_EVENTS
from agent.formats.documents.jsonreader import read_events
from agent.pipeline import Environment, Pipeline
from tests.engine.world import Fate, Table
from tests.helpers import BUILT_INS, enrich
from tests.timed.common import brief, reading, window

SILENCE = {"silence": {"after": "30s", "by": "sensor"}}


class Live(Input):
    def __init__(self, steps, states, registry=BUILT_INS):
        self.steps, self._states, self._environment = steps, states, Environment(registry)
        self.now, self._waiting, self.is_caught_up, self.is_down = 1e9, [], True, False
        self.table, self.errors = (Table(Fate(), lambda event: False) for _ in range(2))
        self.restart()

    def restart(self):
        pipeline, store = Pipeline(self.steps, self._environment), Store(self._states, "feed f")
        self.engine = Engine(pipeline, self, Outputs(self.table, self.errors), store, lambda: self.now)

    def take(self):
        if self.is_down:
            raise Unavailable("down")
        texts, self._waiting = list(map(json.dumps, self._waiting)), []
        if not texts:
            return Idle(60, self.is_caught_up)
        return Delivery(
            JSON_EVENTS, read_events(texts, self._environment.limits), is_caught_up=self.is_caught_up
        )

    def send(self, *events):
        self._waiting = events
        self.engine.step()

    def wait(self, seconds, *each_second):
        """Gives what has come out since it was last asked."""
        for _ in range(seconds):
            self.now += 1
            try:
                self.send(*each_second)
            except Unavailable:
                assert self.is_down
        rows, self.table.rows = self.table.rows, []
        return rows


def silent(events):
    return [each["sensor"] for each in events if each.get("silent")]


def test_a_window_closes_once_its_key_has_been_quiet_for_its_size_and_grace(states):
    feed = Live([window(grace="5s")], states)
    feed.send(reading(1), reading(2))
    assert (feed.wait(64), brief(feed.wait(1)), feed.wait(200)) == ([], [(0, "a", 2)], [])
    feed.restart()
    feed.send(reading(3), reading(61))
    assert brief(feed.wait(65)) == [(1, "a", 1)]
    assert ["went quiet" in each["message"] for each in feed.errors.rows] == [True]


def test_a_far_window_that_quiet_has_closed_makes_nothing_late(states):
    feed = Live([window()], states)
    feed.send(reading(1), reading(86_400 + 420))
    assert brief(feed.wait(60)) == [(0, "a", 1), (7, "a", 1)]
    feed.send(reading(61), reading(86_400 + 421))
    assert (brief(feed.wait(60)), len(feed.errors.rows)) == ([(1, "a", 1)], 1)


def test_silence_fires_once_and_again_only_after_a_return_while_others_keep_the_feed_busy(states):
    feed, other = Live([SILENCE], states), reading(0, "b")
    feed.send(reading(0))
    assert [silent(feed.wait(seconds, other)) for seconds in (29, 1, 100)] == [[], ["a"], []]
    feed.restart()
    assert silent(feed.wait(100, other)) == []
    feed.send(reading(1))
    assert silent(feed.wait(30, other)) == ["a"]


def backlog(feed):
    feed.is_caught_up = False
    assert feed.wait(200, reading(0, "b", 0)) == []
    feed.is_caught_up = True


def outage(feed):
    feed.is_down = True
    feed.wait(200)
    feed.is_down = False


def downtime(feed):
    feed.now += 200
    feed.restart()


def suspension(feed):
    feed.now += 200


def slow_output(feed):
    def commit_slowly(batch):
        feed.now, feed.table.commit = feed.now + 200, commit
        return commit(batch)

    commit, feed.table.commit = feed.table.commit, commit_slowly
    feed.send(reading(0, "b"), reading(30, "b"))
    feed.send()
    feed.table.rows.clear()


@pytest.mark.parametrize("mishap", [backlog, outage, downtime, suspension, slow_output])
@pytest.mark.parametrize("step", [SILENCE, window(size="30s")])
def test_only_time_spent_listening_is_quiet(mishap, step, states):
    feed = Live([{"filter": {"where": "temp"}}, step], states)
    feed.send(reading(0))
    feed.wait(20)
    mishap(feed)
    assert [len(feed.wait(seconds)) for seconds in (7, 5)] == [0, 1]


def test_open_windows_outlast_an_edit_of_other_steps_and_of_compute(states):
    feed = Live([window()], states)
    feed.send(reading(1))
    feed.steps = [{"drop": {"fields": "x"}}, window(grace="1s", compute={"n": "count()", "sum": "sum(temp)"})]
    feed.restart()
    feed.send(reading(2), reading(60), reading(200))
    assert [(each["n"], each["sum"]) for each in feed.wait(0)] == [(2, None), (1, 1)]


def test_silence_needs_a_feed():
    with pytest.raises(PipelineError, match="needs a feed"):
        enrich([SILENCE], [])


BUFFER = """
import threading
from faxe import Faxe

class Plain(Faxe):
    def init(self, args):
        self.held = []

    def handle_point(self, point):
        self.held.append(point)
        if len(self.held) == 3:
            self.flush()

    def flush(self):
        self.emit(self.held)
        self.held = []

class Buffer(Plain):
    timer_seconds = 10
    handle_timer = handle_end = Plain.flush
"""
NODES = {
    "buffer": BUFFER,
    "plain": "from buffer import Plain",
    "broken": """
        from buffer import Buffer
        class Broken(Buffer):
            def handle_end(self):
                self.flush()
                1 / 0
    """,
    "spikes": """
        from faxe import Faxe
        class Spikes(Faxe):
            history = []
            def handle_point(self, point):
                self.history = [*self.history[-1:], point]
    """,
    "pairs": """
        from faxe import Faxe
        class Pairs(Faxe):
            def init(self, args):
                self.held = {}
            def handle_point(self, point):
                key = point["data"]["n"] in (1, 2, 3)
                self.held.setdefault(key, []).append(point)
                if len(self.held[key]) == 2:
                    self.emit(self.held.pop(key))
    """,
    "changed": """
        from faxe import Faxe
        class Changed(Faxe):
            def init(self, args):
                self.history = {}
            def handle_point(self, point):
                self.history.setdefault("a", []).append(point)
                if point["data"]["n"] == 2:
                    self.emit(point)
    """,
    "threaded": """
        from concurrent.futures import ThreadPoolExecutor
        from faxe import Faxe
        class Threaded(Faxe):
            def handle_point(self, point):
                with ThreadPoolExecutor() as threads:
                    threads.submit(self.emit, point)
    """,
    "delayed": """
        import contextlib, threading
        from faxe import Faxe
        class Delayed(Faxe):
            def handle_point(self, point):
                if point["data"]["n"] == 4:
                    threading.Timer(0.1, self.later, [point]).start()
            def later(self, point):
                with contextlib.suppress(ValueError):
                    self.emit(point)
    """,
    "eager": "from faxe import Faxe\nclass Eager(Faxe):\n    def init(self, args): self.emit({})",
    "careless": "from buffer import Buffer\nclass Careless(Buffer):\n    stateless = True",
}
NUMBERS = [{"n": n} for n in range(5)]


@pytest.fixture
def nodes(load):
    return load(**NODES)


def test_a_node_emits_from_its_timer_after_a_restart(nodes, states):
    feed = Live([{"node": {"name": "buffer"}}, {"set": {"field": "seen", "value": 1}}], states, nodes)
    feed.send({"n": 1})
    feed.restart()
    assert (feed.wait(10), feed.wait(1)) == ([], [{"n": 1, "seen": 1}])
    feed.restart()
    assert feed.wait(30) == []


@pytest.mark.parametrize(
    ("name", "emitted", "failures"),
    [
        ("buffer", 5, []),
        ("broken", 5, [("handle_end: ZeroDivisionError", "")]),
        ("plain", 3, [("still holds", each) for each in NUMBERS[3:]]),
        ("spikes", 0, []),
        ("delayed", 0, [("from a thread", NUMBERS[4])]),
        ("threaded", 0, [("from a thread", each) for each in NUMBERS]),
    ],
)
def test_nothing_of_a_node_is_lost_unnoticed(nodes, name, emitted, failures):
    result = enrich([{"node": {"name": name}}], NUMBERS, nodes)
    assert result["events"] == NUMBERS[:emitted]
    pairs = zip(failures, result["errors"], strict=True)
    assert all(words in error["message"] and error["input"] == event for (words, event), error in pairs)


@pytest.mark.parametrize(("name", "emitted", "failed"), [("pairs", [1, 2, 0, 4], [3]), ("changed", [2], [])])
def test_a_buffer_for_each_key_is_noticed_and_a_history_is_not(nodes, name, emitted, failed):
    result = enrich([{"node": {"name": name}}], NUMBERS, nodes)
    assert [each["n"] for each in result["events"]] == emitted
    assert [each["input"]["n"] for each in result["errors"]] == failed


@pytest.mark.parametrize(("name", "problem"), [("eager", "from init"), ("careless", "cannot be stateless")])
def test_a_node_that_would_lose_events_does_not_start(nodes, name, problem):
    with pytest.raises(PipelineError, match=problem):
        enrich([{"node": {"name": name}}], [], nodes)


def test_a_mask_of_a_replaced_field_must_come_before_a_node_that_emits_later(nodes):
    steps = [{"set": {"field": "who", "to": "who[:1]"}}, {"node": {"name": "buffer"}}]
    with pytest.raises(PipelineError, match="Put the mask before node"):
        enrich([*steps, {"mask": {"fields": "who"}}], [], nodes)


@pytest.mark.parametrize(
    ("step", "shown"),
    [
        (SILENCE, {"sensor": "a", "silent": True}),
        (
            window(compute={"n": "count()", "most": "max(temp)", "note": "first(note)"}),
            {"n": 2, "most": 5, "note": None},
        ),
    ],
)
def test_what_is_held_from_before_a_mask_is_neither_lost_nor_shown(step, shown, states):
    def send():
        feed.send(
            *(reading(1, sensor, temp, who="desk-7", note="by desk-7") for sensor in ("a", "of desk-7"))
        )

    feed, temp = Live([step], states), 5
    send()
    feed.wait(1)
    feed.steps, temp = [{"mask": {"fields": "who"}}, step], 1
    feed.restart()
    send()
    events = feed.wait(61)
    assert ("desk" in str(events), events[-2].items() >= shown.items()) == (False, True)
    assert [(each["input"]["sensor"], "a mask" in each["message"]) for each in feed.errors.rows] == [
        ("of desk-7", True)
    ]
