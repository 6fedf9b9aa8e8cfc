"""The target that ships with the agent."""

import json
import re

import pytest

from agent.pipeline import Environment, Pipeline
from tests.connectors.tables import Sqlite
from tests.connectors.test_syslog import send
from tests.helpers import BUILT_INS, EXAMPLES, ROOT, enrich, scrutinize
from tests.running import eventually, in_background
from tests.services import free_port, is_listening

HOSTS = (EXAMPLES / "hosts.log").read_text()


def flat(value, inside=""):
    if not isinstance(value, dict):
        return {inside[:-1]: value}
    return {name: each for key, item in value.items() for name, each in flat(item, f"{inside}{key}.").items()}


def in_ecs(data, query=None):
    return list(map(flat, scrutinize(data, query, target="ecs")["preview"]))


def as_json(*events):
    return "".join(json.dumps(each) + "\n" for each in events)


@pytest.fixture(scope="module")
def hosts():
    return scrutinize(HOSTS, {"preview": 50}, target="ecs")


@pytest.mark.parametrize(
    ("place", "expected"),
    [
        (
            0,
            {
                "process.name": "sshd",
                "source.ip": "203.0.113.7",
                "source.port": 39734,
                "user.name": "root",
                "event.outcome": "failure",
            },
        ),
        (
            1,
            {
                "source.ip": "192.0.2.44",
                "http.request.method": "GET",
                "http.response.status_code": 200,
                "url.original": "/",
            },
        ),
        (
            2,
            {
                "source.ip": "203.0.113.7",
                "destination.ip": "192.0.2.10",
                "destination.port": 23,
                "network.transport": "tcp",
            },
        ),
        (6, {"process.name": "sudo", "user.name": "deploy", "source.ip": None, "event.outcome": None}),
        (
            8,
            {
                "message": "login failed",
                "log.level": "warn",
                "source.ip": "198.51.100.23",
                "event.category": "authentication",
            },
        ),
        (9, {"user.name": "admin", "host.name": "gate1"}),
        (11, {"url.original": "/jobs/failed", "event.outcome": None}),
        (12, {"event.outcome": "failure", "event.category": None}),
    ],
)
def test_five_programs_in_one_stream_get_the_same_names(hosts, place, expected):
    event = flat(hosts["preview"][place])
    assert {name: event.get(name) for name in expected} == expected
    assert not hosts["questions"]


def test_a_message_that_the_sample_lacked_gets_them_too(hosts):
    line = "<38>1 2025-03-18T01:00:00+00:00 gate2 sshd 7 - - Invalid user guest from 2001:db8::9 port 4022"
    [event] = map(flat, enrich(hosts["pipeline"], line)["events"])
    assert (event["source.ip"], event["source.port"], event["user.name"]) == ("2001:db8::9", 4022, "guest")
    assert "event.outcome" not in event


def test_keys_are_known_however_they_are_spelt_or_wrapped():
    event = {"data": {"SrcIP": "192.0.2.1", "dest-port": "53", "proto": 17}, "dns": {"rrname": "example.org"}}
    assert in_ecs(as_json(event, event))[0] == {
        "source.ip": "192.0.2.1",
        "destination.port": 53,
        "network.transport": "udp",
        "dns.question.name": "example.org",
        "unmapped.data.proto": 17,
    }


def test_an_event_in_ecs_stays_as_it_is():
    event = {
        "@timestamp": "2025-03-17T09:00:00Z",
        "source": {"ip": "192.0.2.1"},
        "log.level": "info",
        "user": {"name": "root"},
    }
    assert in_ecs(as_json(event, event))[0] == flat(event)


def test_a_name_that_means_something_else_here_is_left():
    event = {
        "status": 203,
        "path": "/srv/a",
        "port": 5432,
        "source": "billing",
        "parent": {"pid": 1},
        "result": True,
    }
    assert in_ecs(as_json(event, event))[0] == flat({"unmapped": event})


def test_an_address_with_no_direction_is_asked_about_even_beside_sure_ones():
    data = as_json({"src_ip": "192.0.2.1"}, {"ip": "192.0.2.2"}, {"src_ip": "192.0.2.3"}, {"ip": "192.0.2.4"})
    report = scrutinize(data, target="ecs")
    assert [each.get("source") for each in report["preview"][:2]] == [{"ip": "192.0.2.1"}, None]
    yes, no = (each["query"] for each in report["questions"][0]["choices"])
    assert (yes, no) == ({"map.source.ip": "src_ip or ip"}, {"map.source.ip": "src_ip"})
    assert in_ecs(data, yes)[1] == {"source.ip": "192.0.2.2"}


def test_a_mask_leaves_no_address_in_the_targets_fields_or_in_the_rest():
    events = in_ecs(HOSTS, {"apply": "mask:ipv4", "preview": 50})
    assert events[0]["source.ip"] == events[1]["source.ip"] == "***"
    assert not any(start in json.dumps(events) for start in ("203.0.113", "198.51.100", "192.0.2"))


def test_a_user_can_write_such_a_target():
    target = """
        x-sparse: true
        properties:
          class_uid: {const: 3002}
          src_endpoint:
            properties:
              ip: {type: string, format: ip, x-names: ["src|from|client ip?"]}
          status: {type: string, x-phrases: {Failure: [failed]}}
          message: {type: string, x-names: [msg]}
        required: [class_uid]
    """
    event = scrutinize(HOSTS, {"apply": "drop:unmapped"}, target=target)["preview"][0]
    assert flat(event) == {
        "class_uid": 3002,
        "src_endpoint.ip": "203.0.113.7",
        "status": "Failure",
        "message": event["message"],
    }


def test_the_recipe_runs_on_a_port_and_outlasts_a_kill(feeds, tmp_path):
    port = free_port()
    url, rows = f"syslog://127.0.0.1:{port}", Sqlite(tmp_path / "logs.sqlite").rows
    with in_background(
        "scrutinize", url, "--wait", "2", "--target", "ecs", "--save", "s.yaml", cwd=tmp_path
    ) as process:
        eventually(lambda: is_listening(port))
        send(port, HOSTS.encode())
        assert process.wait(60) == 0
    for _ in range(2):
        agent = feeds((tmp_path / "s.yaml").read_text(), f={"from": url, "to": "logs.sqlite"})
        send(port, HOSTS.encode())
        agent.wait_for(25)
        agent.process.kill()
        agent.process.wait()
    query = re.search(r"(?s)-- failed.sql(.*?)```", (ROOT / "docs/guides/logs.md").read_text())[1]
    assert rows(query) == [("203.0.113.7", 8), ("198.51.100.23", 6)]


def test_a_column_that_tells_records_apart_may_become_an_object():
    report = scrutinize(as_json({"msg": "hi", "user": "ops"}, {"msg": "hi", "user": "web"}), target="ecs")
    assert (report["preview"][1]["user"], report["keys"]) == ({"name": "web"}, [])


def test_a_host_beside_a_client_may_be_the_site_and_is_asked_about():
    event = {"host": "shop.example.org", "remote_addr": "192.0.2.1"}
    report = scrutinize(as_json(event, event), target="ecs")
    assert "host" not in report["preview"][0]
    assert report["questions"][0]["choices"][0]["query"] == {"map.host.name": "host"}
    assert in_ecs(as_json({"host": "gate1"}, {"host": "gate2"}))[0] == {"host.name": "gate1"}


def test_a_programs_own_time_with_no_offset_does_not_make_the_time_text():
    errors = (
        f"<187>1 2025-03-17T09:10:0{n}+00:00 web1 nginx - - - 2025/03/17 09:10:0{n} [error] 7#7: *{n} no upstream\n"
        for n in range(5)
    )
    report = scrutinize(HOSTS + "".join(errors), target="ecs")
    assert Pipeline(report["pipeline"], Environment(BUILT_INS)).schema.type_of("@timestamp").name == "instant"


def test_a_peers_address_and_an_orders_id_are_not_taken_for_the_host_and_the_code():
    lines = (
        f"2025-03-17T09:00:{n:02}Z INFO [ORD-{15000 + 37 * n}] host=192.0.2.{n} fd=4\n" for n in range(1, 31)
    )
    event = in_ecs("".join(lines))[0]
    assert (event["log.level"], event.get("host.name"), event.get("event.code")) == ("INFO", None, None)
