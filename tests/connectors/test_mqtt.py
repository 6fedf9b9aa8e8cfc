import json
import re
import subprocess
from contextlib import closing
from pathlib import Path

import pytest
import trustme

from agent.connectors.contract import Subscriber
from agent.connectors.known import open_output, open_receiver
from agent.connectors.mqtt.link import Link
from agent.schema import Schema
from agent.values.addresses import Address
from tests.connectors.test_files import deliver
from tests.running import command, eventually, in_background, lines_in
from tests.services import PASSWORD, free_port, program

CAST = "|cast('n').type('integer')"
FATAL = """
import os
from faxe import Faxe

class Fatal(Faxe):
    stateless = True

    def handle_point(self, point):
        if point["data"]["n"] == 13:
            os._exit(1)
        self.emit(point)
"""


def numbered(numbers):
    return [json.dumps({"n": number}) for number in numbers]


def subscribed(feeds, *arguments, **named):
    """The output is first tried once the subscription stands."""
    agent = feeds(*arguments, **named)
    eventually(lambda: any(worker["feed"] for worker in agent.get("/status").json()["workers"]))
    return agent


@pytest.mark.parametrize("version", ["5", "3.1.1"])
def test_nothing_is_acknowledged_before_it_is_durable(feeds, mosquitto, database, version):
    broker = mosquitto()
    feed = {"from": f"{broker.url}/plant/+/heat?version={version}", "to": database.url}
    agent = subscribed(feeds, CAST, f=feed)
    broker.publish("plant/a/heat", numbered(range(100)))
    agent.wait_for(100)
    with database.server.down():
        broker.publish("plant/b/heat", numbered(range(100, 200)))
        eventually(lambda: agent.feed()["problems"] and agent.feed()["backlog"])
        agent.process.kill()
        broker.publish("plant/c/heat", numbered(range(200, 300)))
    feeds(CAST, f=feed).wait_for(200)
    assert database.rows("SELECT n, mqtt_topic FROM events ORDER BY n") == [
        (number, f"plant/{'abc'[number // 100]}/heat") for number in range(300)
    ]


def test_a_bad_message_and_one_that_ends_its_worker_fail_alone(feeds, mosquitto, plugins, tmp_path):
    broker = mosquitto()
    feed = {"from": f"{broker.url}/t", "to": "out.jsonl", "errors": "failed.jsonl"}
    agent = subscribed(feeds, "@fatal()", "--path", plugins(fatal=FATAL), f=feed)
    broker.publish("t", ['{"n": [', b"\xff", '[{"n": -2},\n {"n": -1}]', *numbered(range(20))])
    agent.wait_for(24)
    assert [event["n"] for event in lines_in(tmp_path / "out.jsonl")] == [*range(-2, 13), *range(14, 20)]
    errors = lines_in(tmp_path / "failed.jsonl")
    assert [error["input"] for error in errors] == ['{"n": [', "\\xff", '{"n": 13}']
    assert "process ended in" in errors[2]["message"]


def test_from_topic_to_topic_across_a_restart_of_the_broker(feeds, mosquitto, tmp_path):
    broker = mosquitto(f"persistence_location {tmp_path}/", "persistence true", "max_packet_size 2000")
    pipeline = [{"set": {"field": "twice", "to": "pad + pad", "when": "pad != None"}}]
    agent = subscribed(feeds, pipeline, f={"from": f"{broker.url}/in", "to": f"{broker.url}/out"})
    broker.stop()
    eventually(lambda: agent.feed()["problems"])
    broker.start()
    with broker.listening("out") as payloads:
        broker.publish("in", [json.dumps({"pad": "x" * 1000}), *numbered(range(500))])
        eventually(lambda: len(payloads) >= 500)
    assert [json.loads(payload)["n"] for payload in payloads] == list(range(500))
    [error] = eventually(lambda: lines_in(tmp_path / "pipelines/.state/failed/f.jsonl"))
    assert "at most" in error["message"]


def test_tls_and_a_password(mosquitto, tmp_path):
    authority, port = trustme.CA(), free_port()
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    authority.issue_cert("127.0.0.1").private_key_and_cert_chain_pem.write_to_path(
        server := tmp_path / "server.pem"
    )
    subprocess.run(
        [program("mosquitto_passwd"), "-c", "-b", tmp_path / "users", "loader", PASSWORD], check=True
    )
    broker = mosquitto(
        f"listener {port} 127.0.0.1",
        f"certfile {server}",
        f"keyfile {server}",
        f"password_file {tmp_path}/users",
    )
    url = f"mqtts://loader:${{SECRET}}@127.0.0.1:{port}/t"

    def publish(target, secret):
        return command(
            "enrich", CAST, "--output", target, stdin=b'{"n": "1"}', env={"SECRET": secret}, cwd=tmp_path
        )

    with broker.listening("t") as payloads:
        assert publish(f"{url}?ca=ca.pem", PASSWORD).returncode == 0
        assert eventually(lambda: payloads) == [b'{"n":1}']
    wrong, untrusted = publish(f"{url}?ca=ca.pem", "hunter2"), publish(url, PASSWORD)
    assert ("Not authorized" in wrong.stderr, "hunter2" in wrong.stderr) == (True, False), wrong.stderr
    assert "certificate verify failed" in untrusted.stderr


def test_a_topic_is_scrutinized_and_then_enriched_by_the_command(mosquitto, tmp_path):
    broker = mosquitto()
    with broker.client() as client:
        for number in range(20):
            client.publish(
                f"plant/{number}", f"2025-03-01T10:00:{number:02}Z;{number},5", 1, retain=True
            ).wait_for_publish()
    assert (
        command(
            "scrutinize", f"{broker.url}/plant/#", "--wait", "1", "--save", "p.yaml", cwd=tmp_path
        ).returncode
        == 0
    )
    assert '"mqtt_topic" TEXT' in command("export", "p.yaml", "--format", "postgresql", cwd=tmp_path).stdout
    with in_background("enrich", "p.yaml", f"{broker.url}/plant/3", cwd=tmp_path) as process:
        assert list(json.loads(process.stdout.readline()).values()) == ["2025-03-01T10:00:03Z", 3.5]
        process.terminate()
        assert (process.wait(30), process.stderr.read()) == (
            0,
            "1 received, 1 emitted, 0 failed, 0 dropped\n",
        )


def test_an_event_past_a_limit_that_the_broker_does_not_announce_fails_alone(mosquitto):
    broker, events = mosquitto("message_size_limit 100"), json.dumps([{"n": 1}, {"n": "x" * 500}, {"n": 3}])
    with broker.listening("t") as payloads:
        done = command("enrich", "|keep('n')", "--output", f"{broker.url}/t", stdin=events.encode())
        eventually(lambda: set(payloads) == {b'{"n":1}', b'{"n":3}'})
    assert "3 received, 2 emitted, 1 failed" in done.stderr


def test_retained_messages_come_once_under_the_old_protocol(feeds, mosquitto, tmp_path):
    broker = mosquitto()
    with broker.client() as client:
        client.publish("t", '{"n": -1}', 1, retain=True).wait_for_publish()
    for number in range(3):
        agent = subscribed(feeds, CAST, f={"from": f"{broker.url}/t?version=3.1.1", "to": "out.jsonl"})
        broker.publish("t", numbered([number]))
        eventually(lambda number=number: {"n": number} in lines_in(tmp_path / "out.jsonl"))
        agent.stop()
    assert [event["n"] for event in lines_in(tmp_path / "out.jsonl")] == [-1, 0, 1, 2]


def received(url, position, until=()):
    """The sound payloads of one delivery, or of as many as bring these. The notes go into `position`."""
    subscriber, payloads = Subscriber("s", position=position, spool=Path("unused")), set()

    def has_them():
        messages = receiver.receive()
        payloads.update(each for place, each in enumerate(messages.payloads) if place not in messages.faults)
        position.update(messages.notes)
        receiver.acknowledge()
        return payloads.issuperset(until)

    with closing(open_receiver(url, subscriber)) as receiver:
        eventually(has_them)
    return payloads


@pytest.mark.parametrize("options", ["", "client=own", "client=own&version=3.1.1"])
def test_a_changed_topic_ends_the_old_subscription(mosquitto, tmp_path, options):
    broker, position = mosquitto(f"log_dest file {tmp_path}/broker.log", "log_type all"), {}
    old, new = (f"{broker.url}/{topic}?{options}" for topic in ("old", "new"))
    assert received(old, position) == set()
    broker.publish("old", ["first"])
    assert received(old, position, until=[b"first"]) == {b"first"}
    broker.publish("old", ["left over"])
    assert received(new, position) == set()
    broker.publish("old", ["late"])
    broker.publish("new", ["second"])
    assert received(new, position, until=[b"second"]) == {b"second"}
    broker.stop()
    log = (tmp_path / "broker.log").read_text()
    assert "Received UNSUBSCRIBE from own" in log if options else re.search(r"as s-\w+ \(p5, c1", log)


def test_retained_messages_that_a_stop_left_with_the_broker_are_not_skipped(mosquitto):
    broker, position, payloads = mosquitto(), {}, {b"%d" % number for number in range(100)}
    with broker.client() as client:
        for payload in payloads:
            client.publish(f"t/{int(payload)}", payload, 1, retain=True).wait_for_publish()
    rest = payloads - received(url := f"{broker.url}/t/#?version=3.1.1", position)
    assert (len(rest) > 50, received(url, position, until=rest) >= rest) == (True, True)


def test_a_session_that_has_lost_its_subscription_gets_it_again(mosquitto):
    broker, position = mosquitto(), {}
    received(url := f"{broker.url}/t?version=3.1.1&client=own", position)
    broker.publish("t", ["first"])
    received(url, position, until=[b"first"])
    with closing(Link(Address.of(url), "client")) as link:
        link.connect("own")
        link.unsubscribe("t")
    received(url, position)
    broker.publish("t", ["new"])
    assert b"new" in received(url, position, until=[b"new"])


def test_what_an_unknown_subscription_of_the_session_brings_fails(mosquitto):
    broker = mosquitto()
    received(f"{broker.url}/old?client=own", {})
    broker.publish("old", ["left over"])
    with closing(open_receiver(f"{broker.url}/new?client=own", Subscriber("s"))) as receiver:
        assert "of the topic 'old'" in receiver.receive().faults[0]


def test_an_output_at_qos_0_notices_a_connection_that_has_ended(mosquitto):
    broker = mosquitto("max_qos 0")
    with closing(open_output(f"{broker.url}/out", is_endless=True)) as output:
        output.prepare(Schema())
        broker.stop()
        broker.start()
        with broker.listening("out") as payloads:
            assert not deliver(output, [{"n": 1}])
            assert eventually(lambda: payloads) == [b'{"n":1}']


def test_a_broker_with_only_qos_0_is_used_and_reported(feeds, mosquitto):
    broker = mosquitto("max_qos 0")
    agent = subscribed(feeds, CAST, f={"from": f"{broker.url}/in", "to": f"{broker.url}/out"})
    with broker.listening("out") as payloads, broker.client() as client:
        client.publish("in", '{"n": "1"}').wait_for_publish()
        assert eventually(lambda: payloads) == [b'{"n":1}']
    assert "grants only QoS 0" in agent.feed()["problems"]["receipt"]
    assert "takes only QoS 0" in agent.log
