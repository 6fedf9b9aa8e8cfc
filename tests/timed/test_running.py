"""The timed steps in the real agent and the real command."""

import json
import re
import signal
import socket
import sqlite3
import threading
import time
from contextlib import closing

from agent.connectors.contract import Subscriber
from agent.connectors.known import open_receiver
from tests.helpers import EXAMPLES, ROOT
from tests.running import command, eventually, in_background, lines_in
from tests.services import free_port
from tests.timed.common import at, brief, reading, window

WINDOW = "|window().time('ts').size(1m).by('sensor').compute('n', 'count()')"
GUIDES = "".join((ROOT / f"docs/guides/{name}.md").read_text("utf-8") for name in ("sensors", "logs"))


def copy_from_the_guides(folder, name, changes=()):
    text = re.search(rf"(?sm)^# {name}\n.*?(?=^```)", GUIDES)[0]
    for old, new in dict(changes).items():
        assert old in text
        text = text.replace(old, new)
    (folder / name).write_text(text)


def rows(file, query):
    with closing(sqlite3.connect(file)) as database:
        return database.execute(query).fetchall()


def as_lines(events):
    return "".join(json.dumps(event) + "\n" for event in events)


def test_the_guide_for_sensors_with_a_kill_and_an_outage(start, mosquitto, listener, tmp_path):
    broker = mosquitto("persistence true", f"persistence_location {tmp_path}/")
    (tmp_path / "pipelines").mkdir()
    (tmp_path / "pipelines/heat.yaml").write_text("[]")
    copy_from_the_guides(tmp_path, "pipelines/minutes.yaml")
    copy_from_the_guides(tmp_path, "pipelines/silent.yaml")
    copy_from_the_guides(
        tmp_path, "sensors.yaml", {"mqtt://127.0.0.1:1883": broker.url, "http://127.0.0.1:8099": listener.url}
    )

    def send(sensor, *seconds):
        broker.publish(f"plant/{sensor}/heat", [json.dumps({"ts": at(n), "temp": n / 10}) for n in seconds])

    with start("--feeds", "sensors.yaml") as agent:
        eventually(lambda: send(1, 0) or time.sleep(0.1) or agent.feed("heat")["counts"]["received"])
        send(2, 1, 2)
        eventually(lambda: all(each["counts"]["received"] >= 3 for each in agent.feed("heat")["routes"]))
        broker.stop()
        time.sleep(3.5)
    broker.start()
    start("--feeds", "sensors.yaml")
    assert listener.events == []
    eventually(lambda: send(2, 65) or time.sleep(0.1) or listener.events)
    assert [(each["mqtt_topic"], each["silent"]) for each in listener.events] == [("plant/1/heat", True)]
    assert rows(tmp_path / "plant.sqlite", "SELECT start, mqtt_topic, mean FROM minutes") == [
        (at(0), "plant/2/heat", 0.15)
    ]


def test_the_guide_for_failed_logins(start, listener, tmp_path):
    (tmp_path / "pipelines").mkdir()
    command(
        "scrutinize",
        EXAMPLES / "hosts.log",
        "--target",
        "ecs",
        "--save",
        "pipelines/hosts.yaml",
        cwd=tmp_path,
    )
    port = free_port()
    copy_from_the_guides(tmp_path, "pipelines/guessing.yaml")
    copy_from_the_guides(tmp_path, "logins.yaml", {"5514": str(port), "http://127.0.0.1:8099": listener.url})
    start("--feeds", "logins.yaml")
    line = "<38>1 2025-03-17T09:{} gate1 sshd 44 - - Failed password for root from 203.0.113.{} port 39734 ssh2\n"
    attempts = [(f"00:0{n}Z", host) for host, count in ((8, 5), (7, 6)) for n in range(count)]
    with socket.create_connection(("127.0.0.1", port)) as sender:
        sender.sendall(
            "".join(line.format(*each) for each in [*attempts, ("01:05Z", 8), ("01:05Z", 7)]).encode()
        )
    assert eventually(lambda: listener.events) == [
        {
            "start": "2025-03-17T09:00:00Z",
            "end": "2025-03-17T09:01:00Z",
            "source": {"ip": "203.0.113.7"},
            "failures": 6,
        }
    ]


def test_each_kind_of_feed_closes_its_own_last_window_masked_and_revised(feeds, tmp_path):
    steps = [window(size="2s"), {"mask": {"fields": "sensor", "method": "last", "keep": 1}}]
    (tmp_path / "inbox").mkdir()
    (tmp_path / "inbox/a.jsonl").write_text(as_lines([reading(0, "in-1")] * 3))
    (tmp_path / "log").write_text(as_lines([reading(0, "log-2")] * 2))
    inputs = {"inbox": {"from": "inbox"}, "log": {"from": "log"}, "posted": {}}
    agent = feeds(steps, **{name: each | {"to": f"{name}.jsonl"} for name, each in inputs.items()})
    assert agent.post("/feeds/posted", json=[reading(0, "post-3")]).json()["counts"]["windowed"] == 1
    agent.save("p", [*steps, {"set": {"field": "revised", "value": True}}])
    found = [eventually(lambda name=name: lines_in(tmp_path / f"{name}.jsonl")) for name in inputs]
    assert list(map(brief, found)) == [[(0, "***1", 3)], [(0, "***2", 2)], [(0, "***3", 1)]]
    assert (found[2][0]["revised"], agent.feed("inbox")["counts"]["windowed"]) == (True, 3)


def test_a_saved_pipeline_keeps_its_windows_open_until_told(served):
    served.save("by-minute", [window()])
    first = served.post("/enrich/by-minute", json=[reading(0)]).json()
    last = served.post("/enrich/by-minute?end=true", json=[reading(1)]).json()
    assert (first["events"], "end=true" in first["warnings"][0]) == ([], True)
    assert (brief(last["events"]), last["warnings"]) == ([(0, "a", 2)], [])
    assert brief(served.enrich([window()], [reading(0)]).json()["events"]) == [(0, "a", 1)]
    assert "needs a feed" in served.enrich([{"silence": {"after": "1m"}}], []).text
    served.delete("/pipelines/by-minute")


def test_a_table_takes_files_and_their_windows_together(tmp_path):
    def load(*files, options=""):
        return command("enrich", WINDOW, *files, "--output", f"o.sqlite{options}", cwd=tmp_path)

    def counts():
        return [n for [n] in rows(tmp_path / "o.sqlite", "SELECT n FROM events ORDER BY start")]

    for name, seconds in {"a": (0, 60), "b": (61, 120), "c": (121, 180)}.items():
        (tmp_path / name).write_text(as_lines(map(reading, seconds)))
    assert (load("a", "b").returncode, counts()) == (0, [1, 2, 1])
    assert "is skipped" in load("b").stderr
    assert ("rows from a already" in load("a", "b", "c").stderr, counts()) == (True, [1, 2, 1])
    assert (load("a", "b", "c", options="?mode=upsert&key=start,sensor").returncode, counts()) == (
        0,
        [1, 2, 2, 1],
    )


def test_a_failed_window_is_sent_again_from_the_file_of_errors(tmp_path):
    steps = f"{WINDOW} |set('x').to('1 / (n - 1)')"
    command("enrich", steps, "--errors", "e.jsonl", stdin=as_lines([reading(0)]).encode(), cwd=tmp_path)
    done = command("enrich", WINDOW, "e.jsonl", cwd=tmp_path)
    assert brief(map(json.loads, done.stdout.splitlines())) == [(0, "a", 1)]


def test_an_endless_command_with_no_state_ends_its_input_when_it_is_stopped(tmp_path):
    (tmp_path / "log").write_text(as_lines([reading(0), reading(60)]))
    line = ["enrich", WINDOW, "log", "--follow"]
    assert "--state" in command(*line, "--output", "o.jsonl", cwd=tmp_path).stderr
    with in_background(*line, cwd=tmp_path) as process:
        first = process.stdout.readline()
        process.terminate()
        assert brief(map(json.loads, [first, process.stdout.read()])) == [(0, "a", 1), (1, "a", 1)]


def test_a_cluster_is_refused(tmp_path):
    (tmp_path / "a").write_text(as_lines([reading(0)]))
    done = command("enrich", WINDOW, "a", "--cluster", "local", "--output", "out", cwd=tmp_path)
    assert "a cluster would part them" in done.stderr


def test_a_broker_that_hangs_has_not_gone_quiet(mosquitto):
    broker = mosquitto()
    with closing(open_receiver(f"{broker.url}/plant", Subscriber())) as receiver:

        def is_caught_up():
            return receiver.is_caught_up_with(receiver.receive())

        receiver.checks_the_line, until = True, time.monotonic() + 2.5
        while time.monotonic() < until:
            assert is_caught_up()
        broker.process.send_signal(signal.SIGSTOP)
        try:
            eventually(lambda: not is_caught_up(), 5)
        finally:
            broker.process.send_signal(signal.SIGCONT)
        eventually(is_caught_up)


def test_a_broker_that_gives_its_backlog_in_pieces_is_behind_until_the_last(mosquitto, monkeypatch):
    monkeypatch.setattr("agent.connectors.mqtt.input.MOST_MESSAGES", 20)
    monkeypatch.setattr("agent.connectors.mqtt.input._NO_BACKLOG_SECONDS", 0.45)  # the machine may be busy
    broker, reader = mosquitto(), Subscriber("reader")
    with closing(open_receiver(url := f"{broker.url}/plant?version=3.1.1", reader)) as receiver:
        receiver.receive()
    broker.publish("plant", ["{}"] * 50)
    with closing(open_receiver(url, reader)) as receiver:
        left, verdicts = 50, set()
        while left:
            left -= len((messages := receiver.receive()).payloads)
            verdicts |= {receiver.is_caught_up_with(messages)} if left else set()
            receiver.acknowledge()
        assert verdicts == {False}
        eventually(lambda: receiver.is_caught_up_with(receiver.receive()))


def test_a_window_leaves_each_batch_its_room_to_grow(tmp_path):
    (tmp_path / "a").write_text(as_lines([reading(0, note="x" * 200)] * 4000))
    steps = f"|set('copy').to('note') {WINDOW}"
    done = command("enrich", steps, "a", "--max-growth", 300_000, cwd=tmp_path)
    assert brief([json.loads(done.stdout)]) == [(0, "a", 4000)]


def test_a_full_batch_that_had_to_be_waited_for_is_no_backlog(mosquitto, monkeypatch):
    # A batch ends at the burst's last message, however slowly the network delivers the burst.
    monkeypatch.setattr("agent.connectors.mqtt.input.MOST_MESSAGES", 10)
    monkeypatch.setattr("agent.connectors.mqtt.input._LINGER_SECONDS", 5)
    broker = mosquitto()
    with closing(open_receiver(f"{broker.url}/plant", Subscriber())) as receiver, broker.client() as client:
        receiver.receive()
        receiver.acknowledge()

        def is_caught_up_with_a_burst():
            threading.Timer(0.1, lambda: [client.publish("plant", "{}") for _ in range(10)]).start()
            batches = []
            while sum(size for size, _ in batches) < 10:
                if (messages := receiver.receive()).payloads:
                    batches.append((len(messages.payloads), receiver.is_caught_up_with(messages)))
                receiver.acknowledge()
            return batches == [(10, True)]

        eventually(is_caught_up_with_a_burst)
