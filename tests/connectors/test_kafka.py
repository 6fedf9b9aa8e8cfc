"""Against librdkafka's mock cluster."""

import json
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
import trustme

from agent.cli.enriching.live import name_of_run
from agent.connectors.contract import POSITION, Messages, Subscriber
from agent.connectors.known import open_receiver
from agent.engine import Engine
from agent.engine.store import Store
from agent.errors import Unavailable
from agent.limits import Limits
from agent.pipeline import Environment, Pipeline
from agent.runtime.feeds.arrivals import MessageInput
from agent.runtime.feeds.envelopes import lines_among
from tests import running
from tests.connectors.inprocess import command
from tests.connectors.kafka_door import door
from tests.helpers import BUILT_INS
from tests.running import RunningAgent, eventually, lines_in
from tests.services import PASSWORD, QUICK, free_port

CAST = "|cast('n').type('integer')"


def numbered(numbers):
    return [json.dumps({"n": number}) for number in numbers]


def test_no_offset_is_committed_before_its_batch_is_durable(feeds, kafka, database):
    feed = {"from": f"{kafka.url}/t?group=g&{QUICK}", "to": database.url}
    kafka.publish("t", numbered(range(1000)))
    agent = feeds(CAST, f=feed)
    eventually(lambda: kafka.committed("t", "g") == 1000, 60)
    with database.server.down():
        kafka.publish("t", numbered(range(1000, 3000)))
        eventually(lambda: agent.feed()["problems"] and agent.feed()["backlog"])
        agent.process.kill()
    assert kafka.committed("t", "g") == 1000
    feeds(CAST, f=feed).wait_for(2000)
    assert database.values("SELECT n FROM events ORDER BY n") == list(range(3000))


def test_replicas_share_a_topic(feeds, kafka, database, tmp_path):
    kafka.publish("t", numbered([0]))
    one = feeds(CAST, f={"from": f"{kafka.url}/t?{QUICK}", "to": database.url})
    with RunningAgent(tmp_path, "--feeds", "feeds.yaml", "--state", "other") as other:
        sent = [0]

        def both_have_had_some():
            kafka.publish("t", numbered(more := range(len(sent), len(sent) + 4)))
            sent.extend(more)
            return min(each.feed()["counts"]["emitted"] for each in (one, other)) > 20

        eventually(both_have_had_some, 60)
        eventually(lambda: database.values("SELECT DISTINCT n FROM events ORDER BY n") == sent, 60)


def test_events_are_produced_with_a_key_and_one_that_is_too_large_fails_alone(kafka, tmp_path):
    events = [{"n": 1, "id": "a"}, {"n": 2, "id": "b" * 2_000_000}, {"n": 3}]
    targets = ("--output", f"{kafka.url}/t?key_field=id", "--errors", "failed")
    command("enrich", CAST, *targets, stdin=json.dumps(events).encode(), cwd=tmp_path)
    assert {each.key(): json.loads(each.value()) for each in kafka.messages("t")} == {
        b"a": events[0],
        None: events[2],
    }
    assert [error["index"] for error in lines_in(tmp_path / "failed")] == [1]


def test_a_sample_commits_nothing_and_can_be_of_a_shippers_lines(kafka):
    kafka.publish("t", [json.dumps({"log": f"n={n} took={n}.5", "pod": "a"}) for n in range(40)])
    report = json.loads(
        running.command(
            "scrutinize", f"{kafka.url}/t?group=g", "--wait", "3", "--field", "log", "--json"
        ).stdout
    )
    assert (report["records"], list(report["pipeline"]["shape"])) == (40, ["n", "took", "shipper"])
    assert kafka.committed("t", "g") == 0


def test_tls_and_a_password(kafka, tmp_path):
    authority = trustme.CA()
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    with door(kafka.port, authority.issue_cert("127.0.0.1"), ("loader", PASSWORD)) as port:
        url = f"kafkas://loader:${{SECRET}}@127.0.0.1:{port}/t"

        def run(*arguments, secret=PASSWORD):
            return running.command(*arguments, stdin=b'{"n": "1"}', env={"SECRET": secret}, cwd=tmp_path)

        assert run("enrich", CAST, "--output", f"{url}?ca=ca.pem").stderr.startswith("1 received, 1 emitted")
        with ThreadPoolExecutor() as threads:  # each spends some seconds waiting
            sample = threads.submit(run, "scrutinize", f"{url}?ca=ca.pem", "--wait", "4", "--json")
            wrong = threads.submit(run, "enrich", CAST, f"{url}?ca=ca.pem", secret="hunter2")
            untrusted = run("enrich", CAST, url)
    assert json.loads(sample.result().stdout)["preview"] == [{"n": 1}]
    wrong = wrong.result()
    assert ("SASL authentication error" in wrong.stderr, "hunter2" in wrong.stderr) == (True, False), (
        wrong.stderr
    )
    assert "certificate verify failed" in untrusted.stderr


def test_brokers_that_do_not_answer_show_in_the_status(feeds):
    agent = feeds(CAST, f={"from": f"kafka://127.0.0.1:{free_port()}/t", "to": "out.jsonl"})
    assert "Connection refused" in eventually(lambda: agent.feed()["problems"])["input"]
    agent.stop()


def opened(kafka, options="", position=None, topic="t"):
    subscriber = Subscriber("g", position=position or {})
    return closing(open_receiver(f"{kafka.url}/{topic}?{options or QUICK}", subscriber))


def read_until(receiver, count, states):
    """The numbers that a feed gets. The group hears of none of them, as if the agent were killed each time."""
    receiver.acknowledge, store = lambda: receiver._unacknowledged.clear(), Store(states, "feed f")
    pipeline, numbers = Pipeline([], Environment(BUILT_INS)), []
    engine = Engine(
        pipeline, MessageInput(receiver, "t", None, pipeline, store.entries(POSITION)), store=store
    )

    def has_enough():
        done = engine.step()
        numbers.extend(
            event["n"] for each in (done if isinstance(done, list) else ()) for event in each.events
        )
        return len(numbers) >= count

    eventually(has_enough, 60)
    return sorted(numbers)


def test_the_store_knows_better_than_the_group_unless_the_group_was_reset(kafka, states):
    kafka.publish("t", numbered(range(8)))
    with opened(kafka) as receiver:
        assert read_until(receiver, 8, states) == list(range(8))
    kafka.publish("t", numbered(range(8, 12)))
    with opened(kafka) as receiver:
        assert (kafka.committed("t", "g"), read_until(receiver, 4, states)) == (0, list(range(8, 12)))
    kafka.reset("t", "g", 0)
    with opened(kafka) as receiver:
        assert read_until(receiver, 12, states) == list(range(12))


def test_a_group_that_has_lost_its_offsets_holds_the_feed(kafka):
    kafka.publish("t", numbered([0]))
    position = {f"{kafka.url}/t g 2": "agent-0 41"}
    with opened(kafka, position=position) as receiver, pytest.raises(Unavailable, match="41 in partition 2"):
        receiver.receive()


@pytest.mark.parametrize("options", [QUICK, "group.protocol=consumer"])
def test_a_group_that_starts_at_the_end_misses_nothing_after_a_restart(kafka, states, options):
    kafka.publish("t", numbered([-1] * 4))
    with opened(kafka, f"auto.offset.reset=latest&{options}") as receiver:
        eventually(lambda: not receiver.receive().payloads and kafka.committed("t", "g") == 4, 60)
    kafka.publish("t", numbered(range(4)))
    with opened(kafka, f"auto.offset.reset=latest&{options}") as receiver:
        assert read_until(receiver, 4, states) == list(range(4))


def test_what_retention_took_is_counted(kafka, caplog):
    kafka.publish("t", [b""] * 4)
    kafka.reset("t", "g", 0)
    for _ in range(10):
        kafka.publish("t", [b"x" * 900_000] * 4)
    with opened(kafka, f"auto.offset.reset=latest&{QUICK}") as receiver:
        count = 0
        while count + receiver.lost < 44:
            count += len(eventually(lambda: receiver.receive().payloads, 30))
            receiver.acknowledge()
    assert (count + receiver.lost, 0 < count < 44, "retention took" in caplog.text) == (44, True, True)


def test_keys_are_partitioned_as_java_does(kafka):
    """Kafka's own tests give murmur2 of these keys: -973932308, -790332482, -985981536 and 479470107."""
    keys = {"21": 0, "foobar": 2, "a-little-bit-long-string": 0, "abc": 3}
    events = json.dumps([{"id": key} for key in keys]).encode()
    command("enrich", "|keep('id')", "--output", f"{kafka.url}/t?key_field=id", stdin=events)
    assert {each.key().decode(): each.partition() for each in kafka.messages("t")} == keys


def test_confluents_wire_format_is_named(kafka):
    kafka.publish("t", [b"\0\0\0\0\x07\x06abc"])
    assert "Confluent's wire format" in running.command("scrutinize", f"{kafka.url}/t", "--wait", "2").stderr


def test_a_message_with_a_fault_fails_whole_although_its_line_is_in_a_field():
    messages = Messages([b"\0\0\0\0\n\x06a\nb"], faults={0: "not read"})
    lines = lines_among(messages, "log", Limits())
    assert (lines.payloads, lines.faults) == (messages.payloads, messages.faults)


def test_targets_that_differ_in_an_option_do_not_share_a_group():
    options = ["", "schema=a", "schema=b", "table=t", "table=t&schema=a"]
    names = [name_of_run("kafka://k/t", f"postgresql://db/shop?{each}") for each in options]
    assert len(set(names)) == len(options)
    reconnected = "postgresql://me:new@db/shop?sslmode=require&connect_timeout=9&table=t"
    assert name_of_run("kafka://k/t", reconnected) == names[3]
