"""A node's buffer in state of version 1, which a pipeline's feeds and its requests shared."""

import hashlib
import json
import signal
import sqlite3
from collections import Counter, deque
from contextlib import closing

import pytest

from agent.engine.migration import is_a_buffer
from agent.pipeline.state.encoding import to_json
from agent.pipeline.steps.nodes.state import PERSISTED
from tests.extending.test_node_edits import EVENTS, NODES, hold
from tests.running import eventually, lines_in

NUMBER = {"node": {"name": "number"}}


@pytest.fixture
def upgraded(feeds, plugins, tmp_path):
    """Starts feeds on a pipeline, over the state that `[NUMBER, hold(3)]` left after two events."""
    digest = hashlib.sha256(json.dumps([NUMBER, hold(3)], sort_keys=True).encode()).hexdigest()
    state = json.dumps({"1": {"count": 2}, "2": {"held": to_json(EVENTS)}}).encode()
    (tmp_path / "state").mkdir()
    with closing(sqlite3.connect(tmp_path / "state/state.sqlite")) as database, database:
        database.execute("CREATE TABLE state (pipeline TEXT PRIMARY KEY, steps, revision, state)")
        database.execute("INSERT INTO state VALUES ('p', ?, 1, ?)", [digest, state])
        database.execute("PRAGMA user_version = 1")
    arguments = ("--path", plugins(**NODES), "--state", "state")
    return lambda steps, names="fg": feeds(
        steps, *arguments, **{name: {"to": f"{name}.jsonl"} for name in names}
    )


def test_a_shared_buffer_comes_out_once_and_a_count_goes_on_everywhere(upgraded, tmp_path):
    agent = upgraded([NUMBER, hold(3)])
    agent.post("/feeds/f", json=[{"n": 3}])
    agent.post("/feeds/g", json=[{"n": 3}, {"n": 4}, {"n": 5}])
    by_request = agent.post("/enrich/p", json=[{"n": 3}, {"n": 4}, {"n": 5}]).json()["events"]
    first, second = (lines_in(tmp_path / f"{name}.jsonl") for name in "fg")
    assert first == [*EVENTS, {"n": 3, "number": 3}]
    assert second == by_request == [{"n": n, "number": n} for n in (3, 4, 5)]
    assert ["step 2" in str(agent.feed(name)["warnings"]) for name in "fg"] == [False, True]


def test_a_feed_whose_pipeline_was_edited_before_the_upgrade_has_failures_that_show_no_value(
    upgraded, tmp_path
):
    agent = upgraded([])
    eventually(lambda: agent.feed("f")["waiting_failures"] == 2)
    failures = agent.get("/feeds/f/failures")
    assert ("never came out" in failures.text, "desk" in failures.text) == (True, False)
    with closing(sqlite3.connect(tmp_path / "state/state.sqlite")) as database:
        assert (
            "desk-7" in database.execute("SELECT value FROM entries WHERE scope = 'unclaimed'").fetchone()[0]
        )


def test_a_feed_that_is_added_later_does_not_get_the_buffer_that_requests_have_had(upgraded, tmp_path):
    agent = upgraded([NUMBER, hold(3)], names="")
    assert len(agent.post("/enrich/p", json=[{"n": 3}]).json()["events"]) == 3
    agent.stop()
    upgraded([NUMBER, hold(3)]).post("/feeds/f", json=[{"n": 4}, {"n": 5}, {"n": 6}])
    assert [event["n"] for event in lines_in(tmp_path / "f.jsonl")] == [4, 5, 6]


def test_a_start_with_no_feeds_leaves_the_buffer_to_the_feed_alone(upgraded, tmp_path):
    upgraded([NUMBER, hold(3)], names="").stop()
    agent = upgraded([NUMBER, hold(3)])
    agent.post("/feeds/f", json=[{"n": 3}])
    assert [event["n"] for event in lines_in(tmp_path / "f.jsonl")] == [1, 2, 3]
    events = agent.post("/enrich/p", json=[{"n": 3}, {"n": 4}, {"n": 5}]).json()["events"]
    assert events == [{"n": n, "number": n} for n in (3, 4, 5)]


@pytest.mark.parametrize(
    ("held", "expected"),
    [
        (EVENTS, True),
        ({"a": EVENTS[0]}, True),
        ([("a", EVENTS[0])], True),
        (EVENTS[0], True),
        ([1, 2], True),
        (deque([1.5]), True),
        ("half of a line", True),
        ([], False),
        (deque(maxlen=3), False),
        (3.5, False),
        (Counter(a=3), False),
    ],
)
def test_any_state_but_figures_is_taken_for_a_buffer(held, expected):
    assert is_a_buffer({"held": to_json(held)}) is expected
    assert is_a_buffer(to_json({"held": held})) is expected
    assert is_a_buffer({PERSISTED: to_json({"held": held})}) is expected


def test_a_feed_that_a_reload_adds_takes_the_buffer_from_requests_that_changed_nothing(upgraded, tmp_path):
    agent = upgraded([NUMBER, hold(3)], names="")
    agent.post("/enrich/p", json=[])
    (tmp_path / "feeds.yaml").write_text("f: {pipeline: p, to: f.jsonl}")
    agent.process.send_signal(signal.SIGHUP)
    eventually(lambda: agent.post("/feeds/f", json=[{"n": 3}]).status_code == 200)
    assert [event["n"] for event in lines_in(tmp_path / "f.jsonl")] == [1, 2, 3]
    assert agent.post("/enrich/p", json=[{"n": 8}]).json()["events"] == []
