import json
import logging
import socket
import sqlite3
import threading
import time
from base64 import b64decode
from contextlib import closing
from itertools import pairwise
from logging.handlers import SysLogHandler

import httpx
import pytest
from hypothesis import given
from hypothesis import strategies as st

from agent.connectors.contract import Subscriber
from agent.connectors.syslog.framing import LONGEST, Framer
from agent.connectors.syslog.listener import SyslogReceiver
from agent.values.addresses import Address
from tests.connectors.shared import agent_with
from tests.connectors.test_requests import access_line, access_pipeline
from tests.helpers import needs
from tests.running import command, eventually, in_background, lines_in
from tests.services import free_port, is_listening, program, serving

DECODE = [{"tokenizer enricher": {"tokenizers": {"line": "agent.tokenizers.Syslog3164Decoder"}}}]
NGINX = """
daemon off; master_process off; pid {folder}/nginx.pid;
events {{}}
http {{
  client_body_temp_path {folder}; proxy_temp_path {folder}; fastcgi_temp_path {folder};
  uwsgi_temp_path {folder}; scgi_temp_path {folder};
  access_log syslog:server=127.0.0.1:{relay},tag=nginx combined;
  server {{ listen 127.0.0.1:{port}; return 200 ok; }}
}}
"""
RSYSLOG = """
global(workDirectory="{folder}")
module(load="imudp")
module(load="imtcp")
input(type="imudp" address="127.0.0.1" port="{relay}")
input(type="imtcp" address="127.0.0.1" port="{relay}")
"""
FORWARDING = """
if $programname == "nginx" then action(type="omfwd" target="127.0.0.1" port="{port}" {way}
  queue.type="LinkedList" queue.filename="{name}" queue.saveOnShutdown="on"
  action.resumeRetryCount="-1" action.resumeInterval="1")
"""
WAYS = {
    "lines": 'protocol="tcp"',
    "counted": 'protocol="tcp" TCP_Framing="octet-counted" template="RSYSLOG_SyslogProtocol23Format"',
    "datagrams": 'protocol="udp"',
}


@pytest.fixture(scope="module")
def feed_named(tmp_path_factory):
    feeds = {"decoded": {"pipeline": DECODE}, "wrapped": {"field": "message"}, "plain": {}}
    for options in feeds.values():
        options["from"] = f"syslog://127.0.0.1:{free_port()}"
    with agent_with(tmp_path_factory.mktemp("ports"), feeds) as named:
        yield lambda name: (named(name), int(feeds[name]["from"].rpartition(":")[2]))


def message(number):
    return f"<13>Mar 17 09:00:00 gate1 app: number {number}".encode()


def send(port, data):
    with socket.create_connection(("127.0.0.1", port)) as connection:
        connection.sendall(data)


def test_nginx_through_rsyslog_into_postgresql(feeds, database, tmp_path):
    ports = {name: free_port() for name in ("port", "relay", *WAYS)}
    forwardings = [FORWARDING.format(name=name, port=ports[name], way=way) for name, way in WAYS.items()]
    (tmp_path / "nginx").write_text(NGINX.format(folder=tmp_path, **ports))
    (tmp_path / "rsyslog").write_text("".join([RSYSLOG.format(folder=tmp_path, **ports), *forwardings]))
    rsyslog = [
        needs(program("rsyslogd"), "rsyslog"),
        "-n",
        "-f",
        tmp_path / "rsyslog",
        "-i",
        tmp_path / "pid",
    ]
    nginx = [needs(program("nginx"), "nginx"), "-c", tmp_path / "nginx", "-e", "stderr"]
    named = {
        name: {
            "from": f"syslog://127.0.0.1:{ports[name]}",
            "field": "message",
            "to": f"{database.url}?table={name}",
        }
        for name in WAYS
    }
    agent = feeds(access_pipeline(), **named)
    with (
        serving(rsyslog, ports["relay"]),
        serving(nginx, ports["port"]),
        httpx.Client(trust_env=False) as client,
    ):
        for number in range(50):
            client.get(f"http://127.0.0.1:{ports['port']}/item/{number}")
        for name in WAYS:
            agent.wait_for(50, name)
    for name in WAYS:
        rows = database.rows(f"SELECT path, status, _extra->'shipper'->>'program' FROM {name}")
        assert sorted(rows) == sorted((f"/item/{number}", 200, "nginx") for number in range(50))


def test_a_port_is_scrutinized_and_its_pipeline_runs_on_it(feeds, tmp_path):
    port = free_port()
    lines = "".join(
        f"<190>Mar 17 09:00:00 web1 nginx: {access_line(number)}\n" for number in range(1, 9)
    ).encode()
    with in_background(
        "scrutinize", f"syslog://127.0.0.1:{port}", "--wait", "2", "--save", "s.yaml", cwd=tmp_path
    ) as process:
        eventually(lambda: is_listening(port))
        send(port, lines)
        assert process.wait(60) == 0
    agent = feeds(
        (tmp_path / "s.yaml").read_text(), f={"from": f"syslog://127.0.0.1:{port}", "to": "out.jsonl"}
    )
    send(port, lines)
    agent.wait_for(8)
    assert [(event["host"], event["status"]) for event in lines_in(tmp_path / "out.jsonl")] == [
        ("web1", 200)
    ] * 8


def test_a_message_stays_one_record_and_a_torn_one_fails(feed_named):
    (feed, port), trace = feed_named("decoded"), message(1) + b"\nTraceback\n  here"
    send(port, b"%d %s%s\n99 %s" % (len(trace), trace, message(2), message(3)))
    feed.wait_for(3)
    assert [event["message"] for event in feed.events] == ["number 1\nTraceback\n  here", "number 2"]
    assert [error["input"] for error in feed.failures] == [message(3).decode()]


@pytest.mark.parametrize("ending", ["kill", "terminate"])
def test_what_has_come_outlasts_the_agent_while_the_output_is_down(feeds, tmp_path, ending):
    port, nowhere = free_port(), f"postgresql://127.0.0.1:{free_port()}/d"
    agent = feeds(DECODE, f={"from": f"syslog://127.0.0.1:{port}", "to": nowhere})
    send(port, b"\n".join(map(message, range(12_000))))
    eventually(lambda: agent.feed()["backlog"] == 12_000)
    if ending == "kill":
        time.sleep(1)  # a kill may lose the last second
    getattr(agent.process, ending)()
    agent.process.wait(40)
    agent = feeds(DECODE, f={"from": f"syslog://127.0.0.1:{port}", "to": "out.jsonl"})
    agent.wait_for(12_000)
    agent.stop()
    assert [event["message"] for event in lines_in(tmp_path / "out.jsonl")] == [
        f"number {n}" for n in range(12_000)
    ]
    assert b"number" not in (tmp_path / "pipelines/.state/syslog/f.sqlite").read_bytes()


def test_a_message_needs_no_header_and_keeps_every_byte(feed_named):
    feed, port = feed_named("wrapped")
    with closing(SysLogHandler(("127.0.0.1", port))) as handler:
        handler.emit(logging.makeLogRecord({"msg": "disk full", "levelname": "ERROR"}))
    feed.wait_for(1)
    data, tabs = b'<14>1 - gate1 app - - [job@1 id="7"]', b"<13>Mar 17 09:00:00 gate1 app: \ta\t\xc3\xa0\t"
    send(port, b"%s\n%s\nno priority \xc2\xa0\n6 <1>a\0\0" % (data, tabs))
    feed.wait_for(5)
    events = feed.events
    assert [event["line"] for event in events] == ["disk full", "", "\ta\tà\t", "no priority \xa0", "a\0"]
    assert events[0]["shipper"] == {"priority": 11, "facility": 1, "severity": "err"}
    assert events[1]["shipper"]["structured_data"] == {"job@1": {"id": "7"}}


def test_a_last_byte_that_is_not_utf8_is_kept_in_the_failure(feed_named):
    feed, port = feed_named("plain")
    send(port, b"<14>caf\xe9\n")
    feed.wait_for(1)
    [failure] = feed.failures
    assert b64decode(failure["input_base64"]) == b"<14>caf\xe9"


def test_a_spool_that_cannot_be_emptied_goes_on_and_says_so(tmp_path):
    address, file = Address.of(f"syslog://127.0.0.1:{(port := free_port())}"), tmp_path / "spool"
    with closing(SyslogReceiver(address, Subscriber(spool=file))) as source:
        send(port, b"one\n")
        assert eventually(lambda: source.receive().payloads) == [b"one"]
        with closing(sqlite3.connect(file)) as other:
            other.executescript(
                "CREATE TRIGGER t BEFORE DELETE ON chunks BEGIN SELECT RAISE(FAIL, 'full'); END"
            )
            source.acknowledge()
            assert ("full" in source.problem, source.receive().payloads, source.backlog) == (True, [], 0)
            other.executescript("DROP TRIGGER t")
            source.acknowledge()
            assert (source.problem, other.execute("SELECT * FROM chunks").fetchall()) == (None, [])


def test_a_sender_is_held_up_while_nothing_is_taken():
    port, count = free_port(), 3000
    source = SyslogReceiver(Address.of(f"syslog://127.0.0.1:{port}"), Subscriber())
    sender = threading.Thread(target=send, args=[port, (b"x" * 30_000 + b"\n") * count])
    sender.start()
    sender.join(2)
    assert (sender.is_alive(), source.backlog < count / 2) == (True, True)
    while count:
        count -= len(source.receive().payloads)
        source.acknowledge()
    source.close()


@given(
    st.lists(st.tuples(st.binary(max_size=30), st.sampled_from(["counted", "line"])), max_size=6),
    st.lists(st.integers(0, 250), max_size=5),
)
def test_frames_are_the_same_however_the_stream_is_cut(given_messages, cuts):
    payloads = [
        b"<1>" + (text if way == "counted" else text.translate(None, b"\n\0")) for text, way in given_messages
    ]
    stream = b"".join(
        b"%d %s" % (len(payload), payload) if way == "counted" else payload + b"\n"
        for payload, (_, way) in zip(payloads, given_messages, strict=True)
    )
    framer, pieces = Framer(), (stream[a:b] for a, b in pairwise([0, *sorted(cuts), None]))
    assert [frame for piece in pieces for frame in framer.feed(piece)] == [(each, None) for each in payloads]


@pytest.mark.parametrize("frame", [b"%s\n", b"%d %%s" % (3 * LONGEST)])
def test_a_message_past_the_limit_fails_in_pieces_and_spares_the_next(frame):
    long, framer = b"<1>" + b"x" * (3 * LONGEST - 3), Framer()
    stream = frame % long + b"<1>next\n"
    *pieces, last = (
        each for at in range(0, len(stream), 60_000) for each in framer.feed(stream[at : at + 60_000])
    )
    assert (b"".join(piece.payload for piece in pieces), last) == (long, (b"<1>next", None))
    assert all(piece.fault for piece in pieces)


def test_a_command_with_no_state_fails_what_waits_at_its_stop(database, tmp_path):
    port = free_port()
    (tmp_path / "p.json").write_text(json.dumps(access_pipeline()))
    ends = (f"syslog://127.0.0.1:{port}", "--output", database.url, "--errors", "failed.jsonl")
    with in_background("enrich", "p.json", *ends, "--field", "message", cwd=tmp_path) as process:
        eventually(lambda: is_listening(port))
        with database.server.down():
            send(port, f"<190>Mar 17 09:00:00 web1 nginx: {access_line(1)}\n".encode())
            assert "Trying again" in process.stderr.readline()
            process.terminate()
            assert process.wait(30) == 1
    event = json.loads(command("enrich", "p.json", "failed.jsonl", cwd=tmp_path).stdout)
    assert (event["status"], event["shipper"]["host"]) == (200, "web1")
