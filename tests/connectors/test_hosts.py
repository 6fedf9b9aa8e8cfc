"""Feeds share workers, and a plug-in in one costs the others nothing."""

import threading

from tests.connectors.followed import add
from tests.running import eventually, lines_in
from tests.service.plugins import TALLY


def workers_of_feeds(agent):
    return {each["feed"]: each["pid"] for each in agent.get("/status").json()["workers"] if each["feed"]}


def test_many_feeds_take_few_workers(feeds, tmp_path):
    for number in range(20):
        add(tmp_path / f"{number}.log", [number])
    agent = feeds("[]", **{f"f{n}": {"from": f"{n}.log", "to": "out.jsonl"} for n in range(20)})
    eventually(lambda: len(lines_in(tmp_path / "out.jsonl")) == 20)
    assert sorted(event["n"] for event in lines_in(tmp_path / "out.jsonl")) == list(range(20))
    assert len(set(workers_of_feeds(agent).values())) < 6


def test_a_plug_in_that_hangs_or_crashes_costs_no_other_feed_a_record(feeds, plugins, tmp_path):
    log, out = tmp_path / "app.log", tmp_path / "out.jsonl"
    add(log, [0])
    named = {"bad": {"to": "bad.jsonl"}, "f": {"from": "app.log", "to": "out.jsonl"}, "g": {"to": "g.jsonl"}}
    agent = feeds("@tally()", "--path", plugins(tally=TALLY), "--workers", 1, **named)
    agent.wait_for(1)
    assert len(set(eventually(lambda: len(found := workers_of_feeds(agent)) == 3 and found).values())) == 1
    event = {"started": str(tmp_path / "started"), "until": str(tmp_path / "until")}
    hanging = threading.Thread(target=agent.post, args=["/feeds/bad"], kwargs={"json": event})
    hanging.start()
    eventually((tmp_path / "started").exists)
    add(log, [1])
    assert agent.post("/feeds/g", json={}).status_code == 200
    agent.wait_for(2)
    assert hanging.is_alive()
    (tmp_path / "until").touch()
    hanging.join()
    assert agent.post("/feeds/g", json={"crash": 1}).status_code == 503
    add(log, [2])
    agent.wait_for(3)
    assert lines_in(out) == [{"seen": 1}, {"seen": 2}, {"seen": 3}]
