"""An edit that takes a node's state away makes a failure of it, if it may hold events."""

import json

import pytest

from agent.pipeline import Environment, Pipeline
from agent.pipeline.state.encoding import to_json
from agent.pipeline.state.whole import to_entries
from agent.pipeline.steps.nodes.cutshort import may_hold_events
from tests.later import test_rollback
from tests.running import eventually

NODES = {
    "buffer": test_rollback.NODES["buffer"],
    "own": """
        from collections import deque
        from datetime import timedelta

        from faxe import Faxe

        class Own(Faxe):
            def init(self, args):
                self.queue = deque()

            def handle_point(self, point):
                self.queue.append((point["data"]["n"], timedelta(hours=1)))

            def save_state(self):
                return {("all", 1): self.queue}

            def restore_state(self, state):
                self.queue = state["all", 1]
        """,
    "pairs": """
        from faxe import Faxe

        class Pairs(Faxe):
            def init(self, args):
                self.odd = []

            def handle_batch(self, points):
                events = self.odd + [point["data"] for point in points]
                self.odd = [events.pop()] if len(events) % 2 else []
                self.emit(events)
        """,
    "number": """
        from faxe import Faxe

        class Number(Faxe):
            def init(self, args):
                self.count = 0

            def handle_point(self, point):
                self.count += 1
                self.emit(point["data"] | {"number": self.count})
        """,
}
EVENTS = [{"n": 1, "who": "desk-7"}, {"n": 2, "who": "desk-7"}]
MASK = {"mask": {"fields": "who"}}


def hold(size):
    return {"node": {"name": "buffer", "options": {"size": size}}}


@pytest.mark.parametrize("edited", [[hold(4)], []])
def test_each_feed_gets_its_own_buffer_once_even_after_kills(feeds, start, plugins, edited):
    path = ("--path", plugins(**NODES))
    agent = feeds([hold(3)], *path, f={"to": "f.jsonl"}, g={"to": "g.jsonl"})
    agent.post("/feeds/f", json=EVENTS)
    agent.post("/feeds/g", json=EVENTS[:1])
    agent.process.kill()
    agent = start("--feeds", "feeds.yaml", *path)
    agent.save("p", edited)
    eventually(lambda: agent.feed("f")["waiting_failures"] and agent.feed("g")["waiting_failures"])
    agent.process.kill()
    agent = start("--feeds", "feeds.yaml", *path)
    for name, held in {"f": EVENTS, "g": EVENTS[:1]}.items():
        agent.post(f"/feeds/{name}", json=[])
        agent.post(f"/feeds/{name}/replay", json={"force": True})
        [failure] = agent.get(f"/feeds/{name}/failures").json()["failures"]
        assert failure["input"] == {"state": {"held": held}}
        assert agent.feed(name)["counts"]["emitted"] == 0


def test_only_a_state_that_may_hold_events_fails_and_no_masked_value_shows(start, plugins):
    agent = start("--path", plugins(**NODES))

    def errors_after_an_edit(steps, edited, *requests):
        agent.save("p", steps)
        for events in requests:
            agent.post("/enrich/p", json=events)
        agent.save("p", edited)
        return agent.post("/enrich/p", json=[]).json()["errors"]

    assert errors_after_an_edit([{"node": {"name": "number"}}], [], EVENTS) == []
    assert errors_after_an_edit([hold(2)], [], EVENTS[:1], EVENTS[1:]) == []
    [failure] = errors_after_an_edit([{"node": {"name": "own"}}], [], EVENTS)
    assert failure["input"] == {"state": {"('all', 1)": [[1, "1:00:00"], [2, "1:00:00"]]}}
    [failure] = errors_after_an_edit([{"node": {"name": "pairs"}}], [], [*EVENTS, {"n": 3}])
    assert failure["input"] == {"state": {"odd": [{"n": 3}]}}
    for steps, edited in [([hold(3)], [MASK]), ([MASK, hold(3)], []), ([hold(3), MASK], [])]:
        [failure] = errors_after_an_edit(steps, edited, EVENTS)
        assert ("never came out" in failure["message"], "desk" in json.dumps(failure)) == (True, False)


@pytest.mark.parametrize(
    "before", [[hold(3)], [hold(3), MASK], [{"switch": [{"when": "n > 100", "steps": [MASK]}]}, hold(3)]]
)
def test_a_buffer_does_not_get_past_a_mask_that_is_put_in_front_of_it(start, plugins, before):
    agent = start("--path", plugins(**NODES))
    agent.save("p", before)
    agent.post("/enrich/p", json=EVENTS)
    agent.save("p", [MASK, hold(3)])
    reply = agent.post("/enrich/p", json=[*EVENTS, *EVENTS[:1]])
    assert "desk" not in reply.text
    assert (len(reply.json()["events"]), len(reply.json()["errors"])) == (3, 1)


def test_state_that_does_not_say_what_it_holds_is_taken_to_hold_events(load):
    """Such is the state of version 1, which may meet an edit before the node has had another event."""
    pipeline = Pipeline(json.dumps([hold(3)]).encode(), Environment(load(**NODES)))
    [driver], stored = pipeline.states.values(), to_entries({"held": [to_json(EVENTS[0])]})
    driver.resume(stored)
    assert may_hold_events(stored | driver.changes())


def test_a_requests_buffer_outlasts_the_deletion_of_its_pipeline_and_fails_once(start, plugins):
    path = ("--path", plugins(**NODES))
    agent = start(*path)
    agent.save("p", [hold(3)])
    agent.post("/enrich/p", json=EVENTS)
    assert agent.delete("/pipelines/p").status_code == 204
    agent.process.kill()
    agent = start(*path)
    agent.save("p", [hold(3)])
    reply = agent.post("/enrich/p", json=[{"n": 3}]).json()
    assert (reply["events"], [each["input"] for each in reply["errors"]]) == (
        [],
        [{"state": {"held": EVENTS}}],
    )
    assert agent.post("/enrich/p", json=[]).json()["errors"] == []
