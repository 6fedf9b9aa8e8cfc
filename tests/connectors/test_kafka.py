"""Against librdkafka's mock cluster."""

import json

import trustme

from tests.connectors.kafka_door import door
from tests.running import RunningAgent, command, eventually, lines_in
from tests.services import PASSWORD, free_port

CAST = "|cast('n').type('integer')"
QUICK = "session.timeout.ms=3000&heartbeat.interval.ms=300"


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
        command("scrutinize", f"{kafka.url}/t?group=g", "--wait", "3", "--field", "log", "--json").stdout
    )
    assert (report["records"], list(report["pipeline"]["shape"])) == (40, ["n", "took", "shipper"])
    assert kafka.committed("t", "g") == 0


def test_tls_and_a_password(kafka, tmp_path):
    authority = trustme.CA()
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    with door(kafka.port, authority.issue_cert("127.0.0.1"), ("loader", PASSWORD)) as port:
        url = f"kafkas://loader:${{SECRET}}@127.0.0.1:{port}/t"

        def run(*arguments, secret=PASSWORD):
            return command(*arguments, stdin=b'{"n": "1"}', env={"SECRET": secret}, cwd=tmp_path)

        assert run("enrich", CAST, "--output", f"{url}?ca=ca.pem").stderr.startswith("1 received, 1 emitted")
        assert json.loads(run("scrutinize", f"{url}?ca=ca.pem", "--wait", "4", "--json").stdout)[
            "preview"
        ] == [{"n": 1}]
        wrong, untrusted = run("enrich", CAST, f"{url}?ca=ca.pem", secret="hunter2"), run("enrich", CAST, url)
    assert ("SASL authentication error" in wrong.stderr, "hunter2" in wrong.stderr) == (True, False), (
        wrong.stderr
    )
    assert "certificate verify failed" in untrusted.stderr


def test_brokers_that_do_not_answer_show_in_the_status(feeds):
    agent = feeds(CAST, f={"from": f"kafka://127.0.0.1:{free_port()}/t", "to": "out.jsonl"})
    assert "Connection refused" in eventually(lambda: agent.feed()["problems"])["input"]
    agent.stop()
