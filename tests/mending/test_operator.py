"""The real process: being told, dealing with failures, and changing things while it runs."""

import json
import signal
import socket
import threading
import time

from tests.connectors.listener import Answer
from tests.extending.plugs import BOXES
from tests.running import eventually, lines_in
from tests.services import free_port

WHOLE, ANY = ([{"cast": {"field": "qty", "type": kind}}] for kind in ("integer", "decimal"))
DAY = [{"timestamp": {"field": "day", "format": "%Y-%m-%d"}}]


def alerts(listener):
    return [(each["state"], *each["causes"]) for each in listener.events]


def metric(agent, name):
    lines = agent.get("/metrics").text.splitlines()
    return float(next(line for line in lines if line.startswith(name)).split()[-1])


def test_from_the_alert_to_the_replay_with_a_kill_between(feeds, start, listener, tmp_path):
    listener.answer_first(Answer(503))
    agent = feeds(WHOLE + DAY, "--no-drift", f={"to": "out.jsonl", "alerts": f"{listener.url}/secret-path"})
    assert agent.get("/feeds/f").json()["state"] == "idle"
    bad = [{"qty": "17.5", "day": "2025-01-01"}] * 3 + [{"qty": "1", "day": "someday"}]
    agent.post("/feeds/f", json=[{"qty": "1", "day": "2025-01-01"}, *bad])
    [alert] = eventually(lambda: listener.events)
    assert alert["text"].startswith("The feed f is failing. 4 of its last 5 records failed.")
    assert not any(value in json.dumps(alert) + agent.log for value in ("17.5", "someday", "secret-path"))
    assert [metric(agent, f"agent_feed_{name}") for name in ("up", "waiting_failures")] == [0, 4]
    assert metric(agent, 'agent_feed_state{feed="f",state="failing"}') == 1
    assert "The feed f runs from /feeds/f through p to" in agent.log
    assert "ipv4" not in agent.log

    agent.stop()
    agent = start("--feeds", "feeds.yaml", "--no-drift")
    [status] = agent.get("/feeds").json()["feeds"]
    assert (status["state"], status["waiting_failures"]) == ("failing", 4)
    listed = agent.get("/feeds/f/failures?limit=3").json()
    assert [(each["count"], each["reason"].partition(":")[0]) for each in listed["reasons"]] == [
        (3, "qty"),
        (1, "day"),
    ]
    [last] = agent.get(f"/feeds/f/failures?after={listed['next']}").json()["failures"]
    assert last["input"] == bad[-1]
    assert agent.post(f"/feeds/f/failures/{last['id']}/trace").json()["steps"][-1]["error"] == last["message"]
    assert len(agent.get("/feeds/f/failures?format=jsonl").text.splitlines()) == 4

    trial = agent.post("/pipelines/p/trial", json=ANY + DAY).json()
    assert (trial["records"], trial["mended"], trial["broken"]) == (2, 1, 0)
    agent.save("p", ANY + DAY)
    assert agent.post("/feeds/f/replay", json={"id": last["id"]}).status_code == 400
    assert agent.post("/feeds/f/replay", json={"ids": []}).json()["counts"]["received"] == 0
    replayed = agent.post("/feeds/f/replay", json={"reasons": [listed["reasons"][0]["id"]]}).json()
    assert (replayed["counts"]["emitted"], replayed["waiting_failures"]) == (3, 1)
    eventually(lambda: len(listener.events) > 1)
    assert alerts(listener) == [("failing", "failing"), ("flowing", "recovered")]

    agent.process.kill()
    agent = start("--feeds", "feeds.yaml", "--no-drift")
    assert agent.post("/feeds/f/replay").json()["counts"] == {
        "received": 1,
        "emitted": 0,
        "failed": 1,
        "dropped": 0,
    }
    assert [each["qty"] for each in lines_in(tmp_path / "out.jsonl")] == [1, 17.5, 17.5, 17.5]
    own_file = tmp_path / "pipelines/.state/failed/f.jsonl"
    assert [each["id"] for each in lines_in(own_file)] == [last["id"]]
    assert agent.delete(f"/feeds/f/failures?id={last['id']}").json() == {
        "discarded": 1,
        "waiting_failures": 0,
    }
    assert lines_in(own_file) == []


def test_a_late_feed_a_held_file_and_drift_are_each_said_once(feeds, listener, tmp_path):
    (inbox := tmp_path / "inbox").mkdir()
    (inbox / "a.jsonl").write_text('{"qty": "1"}\n')
    (inbox / "<!here>.jsonl").write_text('{"qty": "seventeen"}\n')
    told = {"alerts": listener.url, "max_failed": "5%"}
    pipeline = {"steps": WHOLE, "shape": {"qty": {"type": "integer"}}}
    agent = feeds(
        pipeline,
        f={"from": "inbox", "to": "out.jsonl"} | told,
        g={"to": "g.jsonl", "expect_every": "1s", "pipeline": "q"} | told,
        clean={"to": "clean.jsonl", "pipeline": "q"},
    )

    def said(feed):
        return [each for each in listener.events if each["feed"] == feed]

    assert "no saved pipeline 'q'" in eventually(lambda: said("g"))[0]["text"]
    agent.save("q", pipeline)
    eventually(lambda: said("g")[-1]["state"] == "late")
    agent.post("/feeds/clean", json=[{"qty": "1"}] * 20)
    agent.post("/feeds/g", json=[{"qty": "1", "colour": "crimson"}] * 20)
    eventually(lambda: any(each["causes"] == ["drift"] for each in said("g")))
    assert [agent.feed(name)["drift"] for name in ("g", "clean")] == [["colour is new."], []]

    [held] = [each for each in eventually(lambda: said("f")) if each["causes"] != ["drift"]]
    assert (held["state"], held["causes"]) == ("held", ["file held"])
    assert not any(text in json.dumps(listener.events) for text in ("<!here>", "seventeen", "crimson"))
    files = agent.get("/feeds/f/files").json()["files"]
    assert sorted((each["fate"], each["counts"]["emitted"]) for each in files) == [("held", 0), ("loaded", 1)]
    assert "a.jsonl is loaded. Its records: 1 received, 1 emitted, 0 failed, 0 dropped." in agent.log
    (inbox / "<!here>.jsonl").unlink()
    eventually(lambda: said("f")[-1]["causes"] == ["recovered"])


def test_failures_of_a_pipeline_that_masks_show_no_value_unless_asked(feeds):
    agent = feeds([*WHOLE, {"mask": {"fields": ["card"]}}], f={"to": "out.jsonl"})
    agent.post("/feeds/f", json=[{"card": "ace of spades", "qty": "many"}])
    [failure] = agent.get("/feeds/f/failures").json()["failures"]
    agent.save("p", WHOLE)
    for method, path in (
        ("GET", "failures?"),
        ("GET", "failures?format=jsonl&"),
        ("POST", f"failures/{failure['id']}/trace?"),
    ):
        hidden, raw = (agent.http.request(method, f"/feeds/f/{path}raw={flag}") for flag in ("false", "true"))
        assert hidden.status_code == 200
        assert "spades" not in hidden.text and "many" not in hidden.text
        assert "spades" in raw.text


def test_a_replay_to_an_output_that_is_down_is_delivered_once_it_is_back(feeds, listener):
    agent = feeds(WHOLE, f={"to": listener.url})
    agent.post("/feeds/f", json=[{"qty": "2.5"}])
    agent.save("p", ANY)
    listener.answer = lambda request: Answer(503)
    assert [agent.post("/feeds/f/replay").status_code for _ in range(2)] == [503, 503]
    assert agent.get("/feeds/f/failures").json()["waiting_failures"] == 1
    listener.answer = lambda request: Answer()
    eventually(lambda: agent.feed()["waiting_failures"] == 0)
    agent.post("/feeds/f/replay")
    assert listener.events == [{"qty": 2.5}]


def test_versions_are_kept_and_restored_and_a_trial_says_what_a_save_would_cost(feeds, tmp_path):
    first = "# by hand\n- dedupe: {fields: n}\n"
    agent = feeds(first, f={"to": "out.jsonl"})
    agent.post("/feeds/f", json=[{"n": 1, "qty": "1"}, {"n": 2, "qty": "x"}, {"n": 3, "qty": "3"}])
    agent.save("p", first + "# and a remark\n")
    agent.post("/pipelines/p/versions/1/restore")
    trial = agent.post("/pipelines/p/trial", json=[*WHOLE, {"filter": {"where": "n < 3"}}]).json()
    assert trial["lost_states"] == [{"owner": "the feed f", "step": "step 1, dedupe", "open_windows": 0}]
    assert [trial[key] for key in ("records", "broken", "dropped", "changed")] == [3, 1, 1, 1]
    assert trial["fields"] == [{"field": "qty", "change": "changed", "count": 1}]

    (tmp_path / "pipelines/p.yaml").write_text(edited := first + "- drop: {fields: qty}\n")
    read = agent.get("/pipelines/p", headers={"Accept": "text/plain"})
    assert (read.text, agent.get("/pipelines/p").headers["ETag"]) == (edited, read.headers["ETag"])
    assert agent.put("/pipelines/p", content="[]", headers={"If-None-Match": "*"}).status_code == 412
    assert (
        agent.put("/pipelines/p", content="[]", headers={"If-Match": read.headers["ETag"]}).status_code == 200
    )
    agent.delete("/pipelines/p")
    assert agent.post("/pipelines/p/versions/9/restore").status_code == 404
    assert agent.post("/pipelines/p/versions/4/restore").status_code == 200
    versions = agent.get("/pipelines/p/versions").json()["versions"]
    assert [(each["number"], each["origin"], each["text"], each["running"]) for each in versions] == [
        (1, "on disk", first, False),
        (2, "saved", first + "# and a remark\n", False),
        (3, "restored", first, False),
        (4, "on disk", edited, False),
        (5, "saved", "[]", False),
        (6, "restored", edited, True),
    ]
    assert versions[3]["difference"][-1] == "+- drop: {fields: qty}"
    assert (tmp_path / "pipelines/p.yaml").read_text() == edited


def test_the_file_of_feeds_is_read_again(feeds, tmp_path):
    steady, moved = {"pipeline": "p", "to": "steady.jsonl"}, {"pipeline": "p", "to": "second.jsonl"}
    agent = feeds([{"dedupe": {}}], steady=steady, moved={"to": "first.jsonl"}, gone={"to": "gone.jsonl"})

    def reload(text, said):
        (tmp_path / "feeds.yaml").write_text(text if isinstance(text, str) else json.dumps(text))
        agent.process.send_signal(signal.SIGHUP)
        eventually(lambda: said in agent.log)

    def post(*names, n):
        return [agent.post(f"/feeds/{name}", json=[{"n": 1}, {"n": n}]).status_code for name in names]

    post("steady", "moved", n=1)
    reload("steady: {", "the feeds stay as they were")
    assert agent.get("/status").json()["reload_problems"]
    assert post("steady", "moved", "gone", n=2) == [200, 200, 200]
    with socket.create_server(("127.0.0.1", 0)) as taken:
        listening = moved | {"from": f"syslog://127.0.0.1:{taken.getsockname()[1]}"}
        reload({"steady": steady, "moved": listening}, "in use")
    eventually(lambda: post("moved", n=2) == [200])
    reload({"steady": steady, "moved": moved, "new": steady | {"to": "new.jsonl"}}, "The feed new runs")
    eventually(
        lambda: agent.log.count("The feed moved runs") == 3 and "The feed gone has stopped" in agent.log
    )
    assert post("steady", "moved", "new", "gone", n=3) == [200, 200, 200, 404]
    found = {
        name: [each["n"] for each in lines_in(tmp_path / f"{name}.jsonl")]
        for name in ("first", "second", "new")
    }
    assert found == {"first": [1, 2], "second": [3], "new": [1, 3]}
    assert (agent.feed("steady")["counts"]["received"], agent.log.count("The feed steady runs")) == (6, 1)
    assert agent.get("/status").json()["reload_problems"] == []


def test_a_changed_feed_keeps_its_port_and_waits_for_no_other(feeds, listener, tmp_path):
    is_answering, port = threading.Event(), free_port()
    listener.answer = lambda request: is_answering.wait(60) and Answer()
    written = {
        "log": {"pipeline": "p", "from": f"syslog://127.0.0.1:{port}", "to": "log.jsonl"},
        "slow": {"pipeline": "p", "to": [listener.url, "slow.jsonl"]},
    }
    agent = feeds([], **written)
    agent.post("/feeds/slow", json=[{"n": 1}])
    with socket.create_connection(("127.0.0.1", port)) as connection:
        connection.sendall(b"before\n")
        changed = {name: each | {"expect_every": "1h"} for name, each in written.items()}
        (tmp_path / "feeds.yaml").write_text(json.dumps(changed))
        agent.process.send_signal(signal.SIGHUP)
        eventually(lambda: agent.log.count("The feed log runs") == 2)
        connection.sendall(b"after\n")
    eventually(lambda: [each["line"] for each in lines_in(tmp_path / "log.jsonl")] == ["before", "after"])
    eventually(lambda: agent.feed("slow")["state"] == "held")
    is_answering.set()
    eventually(lambda: agent.post("/feeds/slow", json=[{"n": 2}]).status_code == 200)
    eventually(lambda: listener.events == [{"n": 1}, {"n": 2}])
    (tmp_path / "feeds.yaml").write_text(json.dumps({"renamed": written["log"]}))
    agent.process.send_signal(signal.SIGHUP)
    eventually(lambda: "The feed renamed runs" in agent.log)
    agent.delete("/pipelines/p")
    eventually(lambda: agent.feed("renamed")["state"] == "held")


CRASHES_AT_ITS_START = """
import os
from faxe import Faxe

class Crashes(Faxe):
    def init(self, args):
        os._exit(1)

    def handle_point(self, point):
        self.emit(point)
"""


def test_no_message_of_a_users_input_is_blamed_for_a_pipeline_that_cannot_start(feeds, plugins, tmp_path):
    (tmp_path / "in.box").write_text('{"n": 1}\n')
    path = plugins(**BOXES, crashes=CRASHES_AT_ITS_START)
    ends = {"from": f"lines://{tmp_path}/in.box", "to": "out.jsonl"}
    agent = feeds([{"node": {"name": "crashes"}}], "--path", path, f=ends)
    eventually(lambda: agent.feed()["retries"] > 4)
    agent.save("p", [])
    agent.wait_for(1)
    assert lines_in(tmp_path / "out.jsonl") == [{"n": 1}]


def test_a_held_file_has_recovered_only_once_a_good_version_has_been_read(feeds, tmp_path):
    (inbox := tmp_path / "inbox").mkdir()
    (inbox / "a.jsonl").write_text('{"qty": "seventeen"}\n')
    agent = feeds(WHOLE, f={"from": "inbox", "to": "out.jsonl", "max_failed": "5%"})
    eventually(lambda: agent.feed()["problems"])
    for _ in range(16):  # an upload that outlasts a scan of the folder
        (inbox / "a.jsonl").write_text('{"qty": "17"}\n')
        time.sleep(0.25)
        assert agent.feed()["problems"] or lines_in(tmp_path / "out.jsonl")
    eventually(lambda: not agent.feed()["problems"])
    assert lines_in(tmp_path / "out.jsonl") == [{"qty": 17}]
