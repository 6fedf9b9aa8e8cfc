"""No client can hold the service, by sending slowly, by not reading, or by leaving."""

import json
import select
import socket
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from http.client import HTTPResponse, parse_headers

import psutil
import pytest

from tests.running import RunningAgent, eventually

WAITS = """
import pathlib, subprocess, time
from faxe import Faxe

class Waits(Faxe):
    stateless = True

    def handle_point(self, point):
        name = point["data"]["name"]
        child = subprocess.Popen(["sleep", "60"]).pid if name == "parent" else 0
        pathlib.Path(name).write_text(str(child))
        while not pathlib.Path("go").exists():
            time.sleep(0.02)
        self.emit(point)
"""
EVENTS = b'{"text":"%s"}\n' % (b"x" * 1000)


@pytest.fixture
def connect():
    """Opens a connection that takes in little unless it is read, and sends something."""
    with ExitStack() as stack:

        def opened(agent, data=b""):
            client = stack.enter_context(socket.socket())
            client.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 1 << 16)
            client.settimeout(20)
            client.connect(("127.0.0.1", int(agent.url.rpartition(":")[2])))
            client.sendall(data)
            return client

        yield opened


@pytest.fixture
def serving(start, plugins):
    def started(*arguments):
        agent = start("--path", plugins(waits=WAITS), *arguments)
        agent.save("as-is", "|drop('none')")
        agent.save("waits", "@waits()")
        return agent

    return started


@pytest.fixture
def usual(served):
    served.save("as-is", "|drop('none')")
    return served


@pytest.fixture(scope="module")
def impatient(tmp_path_factory):
    with RunningAgent(tmp_path_factory.mktemp("impatient"), "--timeout", 1) as agent:
        agent.save("as-is", "|drop('none')")
        yield agent


def request(body, name="as-is", length=None):
    head = f"POST /enrich/{name} HTTP/1.1\r\nHost: localhost\r\nContent-Length: {length or len(body)}\r\n\r\n"
    return head.encode() + body


def waiting(name):
    return request(json.dumps({"name": name}).encode(), "waits")


def reply_on(client):
    with HTTPResponse(client) as reply:
        reply.begin()
        return reply.status, json.load(reply)


def bytes_until_closed(client):
    size = 0
    with suppress(ConnectionResetError):
        while data := client.recv(1 << 20):
            size += len(data)
    return size


def in_hand(agent):
    return agent.get("/status").json()["requests_in_hand"]


def test_uploads_take_no_place_in_the_queue(usual, connect):
    uploads = [connect(usual, request(b"{", length=2)) for _ in range(80)]
    assert usual.post("/enrich/as-is", content="{}").status_code == 200
    uploads[-1].sendall(b"}")
    assert reply_on(uploads[-1])[1]["events"] == [{}]


def test_a_trickling_header_or_body_has_a_deadline_and_a_steady_body_has_not(impatient, connect):
    silent, header, body = (connect(impatient, data) for data in (b"", b"POST /en", request(b"", length=999)))
    steady = connect(impatient, request(b"", length=len(EVENTS) * 30 * 25))
    for _ in range(25):
        steady.sendall(EVENTS * 30)
        for client in (header, body) if not select.select([header, body], [], [], 0)[0] else ():
            client.sendall(b"a")
        time.sleep(0.1)
    assert select.select([header, body], [], [], 0)[0]
    assert [reply_on(client)[0] for client in (header, body, steady)] == [408, 408, 200]
    assert bytes_until_closed(silent) == bytes_until_closed(body) == 0


def test_an_endless_header_is_refused(served, connect):
    status, problem = reply_on(connect(served, b"GET / HTTP/1.1\r\nCookie: " + b"a" * (128 << 10)))
    assert (status, "128 KiB" in problem["detail"]) == (431, True)


def test_an_unread_reply_has_a_deadline(impatient, connect):
    body = EVENTS * 2000
    client = connect(impatient, request(body).replace(b"Host:", b"X-Request-Id: unread\r\nHost:"))
    eventually(lambda: '"request_id":"unread"' in impatient.log)
    assert client.recv(12) == b"HTTP/1.1 200"
    assert 0 < bytes_until_closed(client) < len(body)


def test_bodies_are_held_within_a_limit_and_a_stalled_one_gives_way(serving, connect):
    agent, body = serving("--max-held", "8M", "--workers", 1), EVENTS * 4000
    connect(agent, waiting("first"))
    eventually((agent.folder / "first").exists)
    held = connect(agent, request(body))
    eventually(lambda: in_hand(agent) == 2)
    refused, small = agent.post("/enrich/as-is", content=body), connect(agent, request(b"{}"))
    assert (refused.status_code, refused.headers["retry-after"], "--max-held" in refused.text) == (
        503,
        "1",
        True,
    )
    (agent.folder / "go").touch()
    assert [reply_on(client)[0] for client in (held, small)] == [200, 200]
    stalled = connect(agent, request(body, length=len(body) + 1))
    time.sleep(1.5)
    assert agent.post("/enrich/as-is", content=body).status_code == 200
    assert reply_on(stalled)[0] == 408


def test_unread_replies_count_and_give_way(serving, connect):
    agent, body = serving("--max-held", "8M"), EVENTS * 16_000
    unread = connect(agent, request(body))
    unread.recv(1)
    eventually(lambda: agent.post("/enrich/as-is", content=EVENTS * 4000).status_code == 200)
    assert bytes_until_closed(unread) < len(body)


def test_a_waiting_request_is_dropped_when_its_client_leaves(serving, connect):
    agent = serving("--workers", 1)
    first = connect(agent, waiting("first"))
    eventually((agent.folder / "first").exists)
    padded = request(b'{"name": "padded"}' + b" " * 500_000, "waits")
    leaving = [connect(agent, data) for data in (waiting("second"), padded, request(b"{}"))]
    eventually(lambda: in_hand(agent) == 4)
    for client in leaving:
        client.close()
    eventually(lambda: in_hand(agent) == 1)
    (agent.folder / "go").touch()
    assert reply_on(first)[0] == reply_on(connect(agent, waiting("last")))[0] == 200
    assert not any((agent.folder / name).exists() for name in ("second", "padded"))


def test_requests_that_are_sent_ahead_are_answered_in_turn(usual, connect):
    bodies = [b'{"n": %d}' % number + b" " * (number % 3 * 50_000) for number in range(20)]
    with connect(usual, b"".join(map(request, bodies))).makefile("rb") as replies:
        for number in range(20):
            assert b" 200 " in replies.readline()
            size = int(parse_headers(replies)["content-length"])
            assert json.loads(replies.read(size))["events"] == [{"n": number}]


def test_small_requests_that_share_a_worker_each_get_their_own_reply(serving):
    agent = serving("--workers", 1)

    def post(number):
        form = {"content-type": "multipart/form-data; boundary=b"} if number % 5 == 0 else {}
        reply = agent.post("/enrich/as-is", content=json.dumps({"n": number}), headers=form)
        return reply.json().get("events", reply.status_code)

    with ThreadPoolExecutor(16) as clients:
        assert list(clients.map(post, range(200))) == [[{"n": n}] if n % 5 else 400 for n in range(200)]


def test_a_slow_pipeline_holds_up_no_small_request_for_another(serving, connect):
    agent = serving("--workers", 2, "--timeout", 4)
    agent.save("slow", "[{parse: {field: line, regex: '(?P<w>(a|aa|a?)+)+(?P=w)b$'}}]")
    busy = [connect(agent, waiting(name)) for name in ("one", "two")]
    eventually(lambda: (agent.folder / "one").exists() and (agent.folder / "two").exists())
    slow, other = (
        connect(agent, request(b'{"line":"%sc b"}' % (b"a" * 60), "slow")),
        connect(agent, request(b"{}")),
    )
    eventually(lambda: in_hand(agent) == 4)
    (agent.folder / "go").touch()
    assert [reply_on(client)[0] for client in (*busy, other)] == [200, 200, 200]
    assert "will be replaced" not in agent.log
    assert reply_on(slow)[0] == 504
    eventually(lambda: "will be replaced" in agent.log)
    assert agent.log.count("will be replaced") == 1


def test_a_small_requests_large_reply_counts_as_held(serving, connect):
    agent, body = (
        serving("--max-held", "4M", "--workers", 1),
        json.dumps({"a": [0] * 50, "b": [0] * 50, "p": "x" * 3000}),
    )
    agent.save("grows", "[{explode: {field: a}}, {explode: {field: b}}]")
    unread = connect(agent, request(body.encode(), "grows"))
    unread.recv(1)
    eventually(lambda: len(agent.post("/enrich/grows", content=body).json().get("events", ())) == 2500)
    assert bytes_until_closed(unread) < 2500 * 3000


def test_a_steady_reader_gets_all_of_a_long_reply(impatient, connect):
    client = connect(impatient, request(EVENTS * 2000))
    with HTTPResponse(client) as reply:
        reply.begin()
        start = b"".join(time.sleep(0.1) or reply.read(40_000) for _ in range(20))
        assert len(json.loads(start + reply.read())["events"]) == 2000


def test_a_connection_that_was_refused_early_has_a_deadline(impatient, connect):
    client = connect(impatient, request(b"", "nosuch", length=2))
    assert reply_on(client)[0] == 404
    client.sendall(b"{}")
    assert bytes_until_closed(client) == 0


def test_a_request_that_names_its_pipeline_in_its_body_is_dropped_too(serving, plugins, connect):
    plugins(waits=WAITS, keeps=WAITS.replace("stateless = True", "").replace("Waits", "Keeps"))
    agent = serving()
    agent.save("keeps", "@keeps()")
    first = connect(agent, request(b'{"name": "first"}', "keeps"))
    eventually((agent.folder / "first").exists)
    body = b'{"pipeline": "keeps", "events": [{"name": "second"}]}'
    with connect(agent, request(body).replace(b"/as-is", b"")):
        eventually(lambda: in_hand(agent) == 2)
    eventually(lambda: in_hand(agent) == 1)
    (agent.folder / "go").touch()
    assert reply_on(first)[0] == reply_on(connect(agent, request(b'{"name": "last"}', "keeps")))[0] == 200
    assert not (agent.folder / "second").exists()


def test_sigterm_ends_the_service_whatever_its_clients_do(serving, connect):
    agent = serving("--timeout", 3, "--workers", 1)
    connect(agent, request(EVENTS * 12_000)).recv(1)
    connect(agent, request(b"{", length=99))
    queued = [connect(agent, waiting(f"hangs-{number}")) for number in range(20)]
    eventually(lambda: in_hand(agent) == 20)
    agent.process.terminate()
    assert agent.process.wait(10) == 0  # they would take a minute
    assert reply_on(queued[-1])[0] == 503
    assert "Traceback" not in agent.log and "will be replaced" not in agent.log


@pytest.mark.parametrize("end", ["timeout", "kill"])
def test_a_plugins_subprocess_ends_with_its_worker(serving, connect, end):
    agent, note = serving("--timeout", 1 if end == "timeout" else 30), "parent"
    connect(agent, waiting(note))
    child = psutil.Process(
        int(eventually(lambda: (agent.folder / note).exists() and (agent.folder / note).read_text()))
    )
    if end == "kill":
        agent.process.kill()

    def has_ended():
        try:
            return child.status() == psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return True

    eventually(has_ended)
